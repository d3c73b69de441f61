"""Random sequences of what users do. After each step the workspace is compared with a naive model of it.

A long, unseeded search: `pytest tests/lifecycle --hypothesis-profile long`.
"""

import copy
import functools
import shutil
import tempfile
from datetime import time, timedelta
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from interest_tasks import UserError, views
from interest_tasks.storage import database
from interest_tasks.storage.workspace import Workspace
from tests.lifecycle import model, searches, shop
from tests.lifecycle.ad_server import AdServer, users_in
from tests.lifecycle.project import MIN_SIZE, SETTINGS, Project
from tests.lifecycle.searches import LABELS, REGULARS, WORDS, day
from tests.traces import traces

FIRST_DAYS = 7
RETENTION = 6
STRAY_DAY = 150
EDITS = {
    ("drop", "fishing"): (),
    ("rename", "guitar"): ("strumming",),
    ("add", "green fingers"): ("compost", "mulch"),
}
FIRST_FILES = {f"{day(n)}.csv": searches.of_day(n) for n in range(FIRST_DAYS)} | {
    f"{day(3)}-shop.csv": shop.of_day(3),
    "customers.csv": shop.LASTING_LINKS,
}
TO_FORGET = [
    *REGULARS[1:9],
    *map(searches.visitor, range(4, 9)),
    *(shop.customer(1), shop.customer(20), shop.email(3), shop.email(21), "phone1x"),
]
SEGMENTS = ["first", "second"]

days_back = st.integers(0, 4)


class Sequences(RuleBasedStateMachine):
    def __init__(self, published):
        super().__init__()
        self.scratch = Path(tempfile.mkdtemp(dir=published.parent))
        self.project = Project(shutil.copytree(published, self.scratch / "0"))
        self.files, self.last = dict(FIRST_FILES), FIRST_DAYS - 1
        self.model, self.ad_server = model.Model(saved={"first": ["cycling"]}), AdServer()
        self.model.ingest(self.files)
        self.ad_server.collect(self.project.exports)
        self.backup = None
        self.numbers_known_twice = True
        """The workspace and the destination both know the last delivery, so that either may be lost."""
        self.left_behind = {}
        """The content of each folder that the project was copied or moved from."""

    def teardown(self):
        shutil.rmtree(self.scratch)

    # Files arrive.

    def put(self, name, rows, load):
        self.files[name] = sorted(set(rows))
        self.project.deliver(name, self.files[name])
        if load:
            self.ingest()

    @rule(load=st.booleans(), spills=st.booleans())
    def deliver_a_day(self, load, spills):
        self.last += 1
        past_midnight = searches.at(self.last + 1, time(0, 0), spills)
        self.put(f"{day(self.last)}.csv", searches.of_day(self.last) + past_midnight, load)

    @rule(back=days_back, edition=st.integers(0, 2), flood=st.booleans(), load=st.booleans())
    def correct_a_day(self, back, edition, flood, load):
        number = self.last - back
        rows = searches.of_day(number, edition) + searches.at(number, time(23, 59), 30 * flood)
        self.put(f"{day(number)}.csv", rows, load)

    @rule(back=days_back, load=st.booleans())
    def append_late_rows(self, back, load):
        # At a new time after each rotation: a file that starts with an earlier one's first row corrects it.
        late = searches.at(self.last - back, time(9, self.last + 1), 3)
        self.put(model.ROTATED, self.files.get(model.ROTATED, []) + late, load)

    @rule()
    def rotate_the_late_rows(self):
        self.deliver_a_day(load=True, spills=False)
        self.put(model.ROTATED, searches.at(self.last, time(9, 0), 3), load=True)

    @rule(flood=st.booleans(), load=st.booleans())
    def export_the_last_days(self, flood, load):
        # The flood is the smaller part of its day. A version that lacked most of a day would be a rotation.
        rows = [row for back in range(3) for row in searches.at(self.last - back, time(15, 45), 12)]
        self.put(model.ROLLING, rows + searches.at(self.last, time(23, 58), 6 * flood), load)

    @rule(count=st.sampled_from([1, 15]))
    def deliver_rows_from_a_wrong_clock(self, count):
        name = f"{day(self.last)}.csv"
        self.put(name, self.files[name] + searches.at(STRAY_DAY, time(10, 0), count), load=True)

    @rule(back=st.integers(1, 4), edition=st.integers(0, 2), load=st.booleans())
    def deliver_or_correct_events(self, back, edition, load):
        self.put(f"{day(self.last - back)}-shop.csv", shop.of_day(self.last - back, edition), load)

    @rule(links=st.sets(st.sampled_from(shop.OTHER_LINKS)), load=st.booleans())
    def deliver_or_correct_links(self, links, load):
        self.put("sign-ins.csv", [shop.LASTING_LINKS[0], *links], load)

    @rule()
    def ingest(self):
        self.project.run("ingest")
        self.model.ingest(self.files)

    @precondition(lambda self: not self.model.dropped_days and not self.model.dropped_files)
    @rule(back=st.integers(0, 3), as_file=st.booleans())
    def drop(self, back, as_file):
        self.ingest()
        dropped = day(self.last - back)
        if as_file:
            self.project.run("ingest", "--drop", f"{dropped}.csv")
            self.model.drop_file(f"{dropped}.csv", self.files[f"{dropped}.csv"])
        else:
            self.project.run("ingest", "--drop", dropped)
            self.model.drop_day(dropped)

    @precondition(lambda self: self.model.dropped_days or self.model.dropped_files)
    @rule()
    def undo_the_drop(self):
        if self.model.dropped_days:
            name, _ = self.model.dropped_days.popitem()
        else:
            self.model.restore_file(name := min(self.model.dropped_files))
        self.project.run("ingest", "--restore", name)
        self.model.ingest(self.files)

    # Results go live.

    @rule()
    def build(self):
        before = self.status("Current version")
        self.project.run("build", "--force")
        self.assign()
        if self.model.held:
            assert self.status("Current version") == before
        else:
            self.labels_follow_the_edits()

    @rule()
    def build_for_comparison(self):
        before = self.select("FROM labels", "FROM profiles")
        self.project.run("build", "--method", "paper")
        assert self.select("FROM labels", "FROM profiles") == before

    @rule()
    def assign(self):
        self.project.run("assign", "--force")
        self.exports_are_the_members()
        (members,) = self.select(
            "SELECT user_id, label FROM profiles WHERE label IN ('cycling', 'gardening')"
        )
        person = functools.cache(self.model.person)
        searched = {(person(row.user_id), word) for row in self.model.rows() for word in row.query.split()}
        assert {label for _, label in members} == {"cycling", "gardening"}
        assert all(
            any((person(user), word) in searched for word in [label, *WORDS[label]])
            for user, label in members
        )
        devices = {row.user_id for row in self.model.links | self.model.events()}
        assert {(one, label) for user, label in members for one in person(user) & devices} <= set(members)

    @precondition(lambda self: not self.model.held)
    @rule(edit=st.sampled_from(sorted(EDITS)))
    def edit_a_label_or_undo_it(self, edit):
        words = ("undo", *edit) if edit in self.model.edits else (*edit, *EDITS[edit])
        if self.model.retention:  # What the version learnt from may have expired.
            self.build()
        self.model.edits ^= {edit}
        self.run_past_the_gate("labels", *words, otherwise=self.build)
        self.labels_follow_the_edits()
        self.exports_are_the_members()

    @rule()
    def roll_back_or_release(self):
        before = self.status("Current version")
        if self.model.held:
            self.project.run("rollback", "--release")
            self.model.held = False
        elif (earlier := self.status("Can roll back to").split(", ")[0]) == "none":
            with pytest.raises(UserError, match="no version before"):
                self.project.run("rollback")
        else:
            self.run_past_the_gate("rollback", "--to", earlier, otherwise=self.assign)
            self.model.held = True
            assert earlier != before and earlier in self.status("Published")
            self.exports_are_the_members()

    @rule(segment=st.sampled_from(SEGMENTS), labels=st.lists(st.sampled_from(LABELS[:2]), unique=True))
    def save_or_delete(self, segment, labels):
        if labels:
            self.project.run("audience", " OR ".join(labels), "--save", segment, "--replace", "--force")
            self.model.saved[segment] = labels
        elif self.model.saved.pop(segment, None):
            self.project.run("saved", "delete", segment)

    @rule()
    def export(self):
        self.project.run("saved", "export")
        self.exports_are_the_members()

    @rule()
    def delete_the_loaded_deliveries(self):
        for path in self.project.exports.glob("*/0*-*.csv"):
            path.unlink()

    @precondition(lambda self: self.numbers_known_twice)
    @rule()
    def empty_the_destination(self):
        shutil.rmtree(self.project.exports)
        self.project.exports.mkdir()
        self.numbers_known_twice = False

    # People leave.

    @precondition(lambda self: len(self.model.forgotten & set(REGULARS)) < 4)
    @rule(user_id=st.sampled_from(TO_FORGET))
    def forget(self, user_id):
        self.project.run("forget", user_id)
        self.model.forget(user_id)

    @rule(as_the_dags_do=st.booleans())
    def expire(self, as_the_dags_do):
        self.project.keep_days(RETENTION)
        self.model.retention = RETENTION
        if as_the_dags_do:
            self.ingest()
            self.assign()
        self.project.run("expire")
        first = self.model.first_kept()
        self.model.pass_retention()
        expired = [number for number in range(self.last) if day(number) < first]
        gone = [*map(searches.days_word, expired), *map(searches.visitor, expired)]
        gone += [shop.customer(90), shop.hashed(shop.email(90))] * (0 in expired)
        assert traces(self.project.workspace, *gone) == []

    # The folder changes hands.

    @rule(keep_the_original=st.booleans())
    def move(self, keep_the_original):
        old, new = self.project, self.scratch / str(len(self.left_behind) + 1)
        self.project = Project((shutil.copytree if keep_the_original else shutil.move)(old.folder, new))
        self.left_behind[old.folder] = old.content()

    @rule()
    def back_up(self):
        shutil.rmtree(self.scratch / "backup", ignore_errors=True)
        shutil.copytree(self.project.workspace, self.scratch / "backup")
        self.backup = copy.deepcopy(self.model)

    @precondition(lambda self: self.backup and self.numbers_known_twice)
    @rule()
    def restore_the_backup(self):
        forgotten, self.model = self.model.forgotten, copy.deepcopy(self.backup)
        shutil.rmtree(self.project.workspace)
        shutil.copytree(self.scratch / "backup", self.project.workspace)
        self.numbers_known_twice = False
        for user_id in sorted(forgotten - self.model.forgotten):
            self.forget(user_id)

    # What must hold.

    @invariant()
    def the_views_hold_the_models_rows(self):
        rows, sessions, events, links = self.select(
            "SELECT ts, user_id, query FROM searches",
            "SELECT user_id, started_at, searches FROM sessions",
            "SELECT ts, user_id, event, item_id, coalesce(order_id, '') FROM events",
            "FROM identities WHERE user_id NOT LIKE 'visitor%'",
        )
        expected, first = self.model.rows(), self.model.kept_from
        assert len(rows) == len(set(rows)) and set(rows) <= expected
        assert {row for row in expected if row.ts.date() >= first} <= set(rows)
        assert {row for row in self.model.events() if row.ts.date() >= first} <= set(events)
        assert len(events) == len(set(events)) and set(events) <= self.model.events()
        kept = (one for one in self.model.links if self.model.forgotten.isdisjoint(one))
        assert set(links) == {
            (*one[:2], shop.hashed(one.email)) for one in kept if "visitor" not in one.user_id
        }
        whole = first + timedelta(1)  # Expiry may cut a session at midnight.
        assert {one for one in sessions if one[1].date() >= whole} == {
            one for one in model.sessions(expected) if one[1].date() >= whole
        }

    @invariant()
    def the_forgotten_are_nowhere(self):
        self.ad_server.collect(self.project.exports)
        forgotten = self.model.forgotten
        words = [searches.private_word(one) for one in forgotten if one.startswith(("regular", "visitor"))]
        assert (
            traces(self.project.workspace, "@example", *forgotten, *map(shop.hashed, forgotten), *words) == []
        )
        assert not any(users & forgotten for users in self.ad_server.targeted.values())
        assert not any(users_in(path) & forgotten for path in self.project.exports.glob("*/members.csv"))

    @invariant()
    def earlier_folders_are_left_alone(self):
        for folder, content in self.left_behind.items():
            assert Project(folder).content() == content and folder.exists() == bool(content)

    def exports_are_the_members(self):
        self.ad_server.collect(self.project.exports)
        self.numbers_known_twice = True
        (profiles,) = self.select("SELECT user_id, label FROM profiles")
        for segment in SEGMENTS:
            members = {user_id for user_id, label in profiles if label in self.model.saved.get(segment, ())}
            expected = members if len(set(map(self.model.person, members))) >= MIN_SIZE else set()
            whole = self.project.exports / segment / "members.csv"
            assert self.ad_server.targeted[segment] == expected
            assert (users_in(whole) if whole.exists() else set()) == expected

    def labels_follow_the_edits(self):
        labels, done = {row[0] for row in self.select("SELECT label FROM labels")[0]}, dict(self.model.edits)
        assert ("fishing" in labels) == ("drop" not in done)
        assert labels & {"guitar", "strumming"} == {"strumming" if "rename" in done else "guitar"}
        assert ("green fingers" in labels) == ("add" in done)

    def run_past_the_gate(self, *words, otherwise):
        """For commands that have no --force. A dropped file may have left a day empty."""
        try:
            self.project.run(*words)
        except UserError as error:
            assert "The gate stopped" in str(error)
            otherwise()

    def select(self, *statements):
        ws = self.project.open()
        with database.connect(ws) as con:
            views.attach(ws, con)
            return [con.sql(statement).order("ALL").fetchall() for statement in statements]

    def status(self, heading):
        lines = (line.partition(":") for line in self.project.run("status").splitlines())
        return next(text.strip() for name, _, text in lines if name == heading)


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("lifecycle") / "published")
    Workspace.create(project.workspace, SETTINGS)
    for name, rows in FIRST_FILES.items():
        project.deliver(name, rows)
    project.run("run")
    project.run("audience", "cycling", "--save", "first")
    project.run("saved", "export")
    return project.folder


def test_no_sequence_of_steps_loses_leaks_or_changes_a_row(published):
    short = {"max_examples": 3, "stateful_step_count": 20} if settings().derandomize else {}
    # Shrinking takes hours at a second a step. The failing sequence is printed as it was found.
    chosen = settings(phases=[Phase.generate], suppress_health_check=list(HealthCheck), **short)
    run_state_machine_as_test(lambda: Sequences(published), settings=chosen)


def test_a_tour_of_every_step(published):
    machine = Sequences(published)
    tour = [
        ("back_up",),
        ("correct_a_day", 0, 1, True, True),
        ("correct_a_day", 0, 1, False, True),
        ("append_late_rows", 2, True),
        ("export_the_last_days", True, True),
        ("deliver_rows_from_a_wrong_clock", 15),
        ("deliver_or_correct_events", 1, 0, False),
        ("deliver_or_correct_links", shop.OTHER_LINKS[2:], False),
        ("drop", 1, False),
        ("forget", shop.email(3)),
        ("undo_the_drop",),
        ("save_or_delete", "second", ["cycling", "gardening"]),
        ("edit_a_label_or_undo_it", ("drop", "fishing")),
        ("build_for_comparison",),
        ("move", False),
        ("deliver_or_correct_links", shop.OTHER_LINKS[:3], True),
        ("forget", REGULARS[8]),
        ("forget", shop.customer(20)),
        ("rotate_the_late_rows",),
        ("export_the_last_days", False, True),
        ("deliver_a_day", False, True),
        ("expire", True),
        ("roll_back_or_release",),
        ("empty_the_destination",),
        ("build",),
        ("move", True),
        ("restore_the_backup",),
        ("export",),
    ]
    for step, *arguments in tour:
        getattr(machine, step)(*arguments)
        machine.the_views_hold_the_models_rows()
        machine.the_forgotten_are_nowhere()
        machine.earlier_folders_are_left_alone()
