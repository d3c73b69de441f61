"""People with several ids, from their profile to their erasure. tests/lifecycle mixes this with all else."""

import shutil

import pytest

import interest_tasks as it
from interest_tasks.operations.privacy import erasure, scrub
from interest_tasks.storage.workspace import Workspace
from tests.lifecycle import searches, shop
from tests.lifecycle.ad_server import users_in
from tests.lifecycle.project import SETTINGS, Project
from tests.lifecycle.searches import REGULARS
from tests.traces import traces
from tests.workspaces import rows

CYCLIST, GARDENER, CUSTOMER = REGULARS[4], REGULARS[5], shop.customer(4)
PHONES = [shop.link(device, n) for n in range(0, 40, 4) for device in (REGULARS[n], f"phone{n:02d}x")]
LINKS = [*PHONES, shop.link(GARDENER, 4), *(shop.link(shop.KIOSK, n) for n in range(0, 24, 4))]


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("linked") / "published")
    Workspace.create(project.workspace, SETTINGS.replace("sources.events", "# sources.events"))
    project.deliver("searches.csv", [row for day in range(5) for row in searches.of_day(day)])
    project.deliver("links.csv", LINKS)
    project.run("run")
    project.run("audience", "cycling", "--save", "first")
    project.run("saved", "export")
    return project


@pytest.fixture
def project(published, tmp_path):
    return Project(shutil.copytree(published.folder, tmp_path / "copy"))


def exported(project):
    return users_in(project.exports / "first/members.csv")


def test_a_persons_devices_share_a_profile_and_count_once(published):
    ws = published.open()
    found = rows(ws, "SELECT list(user_id ORDER BY user_id) FROM profiles WHERE label = 'cycling'")[0][0]
    assert {CYCLIST, GARDENER, "phone04x"} <= set(found) == exported(published)
    people = [one for one in found if not one.startswith("phone") and one != GARDENER]
    assert rows(ws, "SELECT users FROM labels WHERE label = 'cycling'") == [(len(people),)]
    with pytest.raises(it.UserError, match=f"has {len(people)} users"):
        it.members(Workspace.open(ws.location, [f"audiences.min_size={len(people) + 1}"]), "cycling")
    by_address = it.explain(ws, " Buyer04x@EXAMPLE.com")
    assert {"cycling", "gardening"} <= {one.label for one in by_address.affinities if one.member}
    assert by_address.affinities == it.explain(ws, CUSTOMER).affinities


def test_a_persons_devices_are_on_one_side_of_a_control_group(project):
    project.run("audience", "cycling", "--save", "split", "--control-share", 0.5)
    ws = Workspace.open(project.workspace, ["audiences.min_size=1"])
    control = it.members(ws, it.read_saved(ws, "split"), control=True)["user_id"].to_pylist()
    assert len({(link.person_id, link.user_id in control) for link in PHONES}) == len(PHONES) / 2
    assert 0 < len({link.user_id for link in PHONES} & set(control)) < len(PHONES)


def test_an_address_forgets_every_id_and_so_does_a_later_link(project, tmp_path):
    (tmp_path / "ids.csv").write_text("Name,E-mail\nAnn, Buyer04x @Example.com\n")
    before, content = exported(project), project.content()
    said = project.run("forget", "--file", tmp_path / "ids.csv", "--dry-run")
    assert "1 of 1 id(s) matched. Their links lead to 4 more" in said and project.content() == content

    project.run("forget", "--file", tmp_path / "ids.csv")
    assert before - exported(project) == {CYCLIST, GARDENER, "phone04x"}
    assert project.run("forget", CUSTOMER).startswith("1 id(s) were already forgotten.")

    late = searches.visitor(0)
    project.deliver("late.csv", [shop.link(late, 4)])
    project.run("ingest")
    assert before - exported(project) == {CYCLIST, GARDENER, "phone04x", late}
    gone = [CYCLIST, GARDENER, late]
    hashed = shop.hashed(shop.email(4))
    assert traces(project.workspace, *gone, *map(searches.private_word, gone), CUSTOMER, hashed, "@ex") == []


def test_forgetting_a_crowds_id_erases_no_one_else(project):
    before = exported(project)
    assert "1 id(s) are linked to a crowd" in project.run("forget", shop.KIOSK)
    assert exported(project) == before and traces(project.workspace, shop.KIOSK) == []


def test_an_erasure_that_died_after_taking_the_links_away_is_finished(project, monkeypatch):
    paths = scrub._paths

    def dying(ws, rule):
        monkeypatch.setattr(scrub, "_paths", lambda *_: 1 / 0)
        return [path for path in paths(ws, rule) if "identities" in path]

    monkeypatch.setattr(scrub, "_paths", dying)
    with pytest.raises(ZeroDivisionError):
        erasure.erase(project.open(), [CUSTOMER])
    monkeypatch.undo()
    erasure.erase(project.open(), [CUSTOMER])
    assert traces(project.workspace, CYCLIST, GARDENER, CUSTOMER) == []


def test_rows_that_were_merged_under_a_link_that_has_gone_are_erased_too(project):
    project.deliver("links.csv", PHONES)
    project.run("ingest")
    project.run("forget", GARDENER)
    assert traces(project.workspace, GARDENER, searches.private_word(GARDENER)) == []
    assert rows(project.open(), f"FROM searches WHERE user_id = '{CYCLIST}'")


def test_links_expire_with_their_person_and_come_back_with_them(tmp_path):
    project, away = Project(tmp_path), searches.visitor(0)
    settings = SETTINGS.replace("sources.events", "# sources.events")
    ws = Workspace.create(project.workspace, settings)
    project.deliver("searches.csv", searches.of_day(0) + searches.of_day(1))
    at_the_kiosk = [shop.link(shop.KIOSK, n) for n in (0, 90, 91, 92, 93, 94)]
    project.deliver("links.csv", [*PHONES[:2], shop.link(away, 90), *at_the_kiosk])
    project.run("ingest")
    project.run("expire", "--set", "privacy.retention_days=1")
    assert traces(project.workspace, away, shop.customer(90), shop.hashed(shop.email(90))) == []
    assert rows(ws, "SELECT user_id FROM links ORDER BY ALL") == [
        (shop.customer(0),),
        ("phone00x",),
        (REGULARS[0],),
    ]

    project.deliver("more.csv", [searches.of_day(1)[0]._replace(user_id=away)])
    project.run("ingest", "--set", "privacy.retention_days=1")
    assert rows(ws, f"SELECT person_id FROM identities WHERE user_id = '{away}'") == [(shop.customer(90),)]
