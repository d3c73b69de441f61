"""Several destinations at once. Those that need a server are in tests/servers/test_destinations.py."""

import shutil
from pathlib import Path

import pytest

import interest_tasks as it
from interest_tasks import settings
from interest_tasks.audiences import impact
from interest_tasks.audiences.browse import overview
from interest_tasks.audiences.define import definitions
from interest_tasks.audiences.export import deliveries, exports
from interest_tasks.audiences.export.destinations.ad_manager import AdManager
from interest_tasks.operations.privacy.erasure import erase
from interest_tasks.operations.privacy.retention import expire
from interest_tasks.storage.workspace import Workspace
from tests.audiences.export.receivers import (  # noqa: F401
    ADDRESS,
    accounts,
    ad_manager,
    column,
    configure,
    customers,
    devices,
    hashes,
    shop_with_accounts,
)
from tests.commands import command
from tests.traces import traces

GAM = {"type": "ad_manager", "path": "../gam"}
ADS = {"type": "customer_match", "path": "../ads"}
CRM = {"type": "files", "path": "../crm", "ids": "person_id"}


def uploads(ws, folder="gam"):
    return {path.name: path.read_bytes() for path in Path(ws.root, "..", folder).iterdir()}


def listed(ws, folder, name="user_id"):
    return column(Path(ws.root, "..", folder, "members.csv").read_text(), name)


@pytest.fixture
def ws(workspace):
    ws = configure(workspace, export_to="../out", gam=GAM)
    it.save(ws, "Riders", "cycling", size=60, control_share=0.2, destinations={"files": None, "gam": 123})
    it.export_saved(ws)
    return ws


def test_each_audience_goes_where_it_was_sent_and_leaves_where_it_no_longer_is(ws):
    it.save(ws, "Anglers", "fishing", size=30)
    it.save(ws, "Riders", "gardening", size=50, replace=True)
    it.export_saved(ws)
    riders = devices(ws, "Riders")
    assert ad_manager(uploads(ws)) == {"123": riders}
    assert (listed(ws, "out/riders"), listed(ws, "out/anglers")) == (riders, devices(ws, "Anglers"))

    it.send_to(ws, "Riders", ["gam=456"])
    waiting = overview.entry(ws, it.read_saved(ws, "Riders")).exports
    assert {(str(one.slot), one.additions, one.removals) for one in waiting} == {
        ("456 at gam", len(riders), 0),
        ("123 at gam", 0, len(riders)),
        ("riders", 0, len(riders)),
    }
    it.export_saved(ws, only=["gam"])
    assert (ad_manager(uploads(ws)), listed(ws, "out/riders")) == ({"123": set(), "456": riders}, riders)
    it.export_saved(configure(ws, export_to="../out"))
    assert (ad_manager(uploads(ws)), listed(ws, "out/riders")) == ({"123": set(), "456": set()}, set())


def test_ad_manager_gets_everyone_again_each_week_and_never_an_add_that_is_out_of_date(ws, monkeypatch):
    it.export_saved(ws)
    [first] = uploads(ws)
    with monkeypatch.context() as patch:
        patch.setattr(deliveries, "TRUSTED_SECONDS", 0)
        it.export_saved(ws)
    assert list(uploads(ws).values()) == [uploads(ws)[first]] * 2

    before = devices(ws, "Riders")
    it.save(ws, "Riders", "fishing", size=60, replace=True)
    user = min(devices(ws, "Riders") - before)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="123 at gam"):
        patch.setattr(AdManager, "send", lambda *_: 1 / 0)
        it.export_saved(ws)
    assert listed(ws, "out/riders") == devices(ws, "Riders")
    erase(ws, [user])
    assert ad_manager(uploads(ws)) == {"123": listed(ws, "out/riders")}
    assert f"\n{user},123,0" not in b"".join(uploads(ws).values()).decode()


def test_a_copy_without_a_destination_leaves_it_alone_and_a_lost_one_can_be_given_up(workspace, tmp_path):
    ws = configure(workspace, gam=GAM | {"path": str(tmp_path / "gam")})
    it.save(ws, "Riders", "cycling", size=60, destinations=["gam=1"])
    it.export_saved(ws)
    it.export_saved(configure(Workspace.open(shutil.copytree(ws.root, tmp_path / "copy"))))
    assert len(uploads(ws)) == 1
    with pytest.raises(it.UserError, match="taken out of the settings"):
        exports.abandon(ws, "gam")

    shutil.rmtree(tmp_path / "gam")
    (tmp_path / "gam").touch()
    ws = configure(ws)
    with pytest.raises(OSError, match="1 at gam"):
        it.export_saved(ws)
    command("saved", "abandon", "gam", "-w", ws.root)
    assert it.export_saved(ws) == {}


def test_a_choice_that_cannot_be_delivered_is_refused(ws):
    for choice, message in [
        (["dsp"], "No destination is called “dsp”. The settings have files, gam"),
        (["gam"], "the number that Ad Manager gave"),
        (["gam=123"], "“Riders” already goes to gam as 123"),
        (["gam=0123"], "no leading zero"),
        (["files=riders"], "already goes to files"),
        (["files=../up"], "letters, digits"),
    ]:
        with pytest.raises(it.UserError, match=message):
            it.save(ws, "Anglers", "fishing", destinations=choice)
    command("audience", "fishing", "--save", "Anglers", "--to", "gam=7", "--to", "files", "-w", ws.root)
    assert it.read_saved(ws, "Anglers").destinations == {"gam": "7", "files": ""}
    command("saved", "send", "Anglers", "--nowhere", "-w", ws.root)
    assert "anglers" not in it.export_saved(ws)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('a = { type = "redis", path = "redis://:hunter2@cache" }', "take the password out"),
        ('a = { type = "postgres", path = "postgresql://db/x?password=hunter2" }', "take the password out"),
        ('a = { type = "redis", path = "redis://cache", password = "hunter2" }', "no setting called"),
        ('a = { type = "files", path = "redis://cache" }', 'must be "redis"'),
        ('a = { type = "postgres", path = "../db" }', "must start with postgresql://"),
        ('a = { type = "customer_match", path = "../a", ids = "user_id" }', "only ids"),
        ('a = { type = "customer_match", path = "../a", format = "jsonl" }', "only for"),
        ('a = { type = "files", path = "../out/" }', "files and a are one place"),
        ('files = { type = "files", path = "../a" }', "name of export_to"),
    ],
)
def test_a_wrong_destination_is_refused_without_showing_its_password(text, message):
    with pytest.raises(it.UserError, match=message) as refusal:
        settings.load(f'[audiences]\nexport_to = "../out"\n[audiences.destinations]\n{text}')
    assert "hunter2" not in str(refusal.value)


@pytest.mark.slow
def test_people_go_out_as_the_ids_that_each_destination_takes(customers):  # noqa: F811
    def check():
        assert listed(ws, "ads/all", "Email") == hashes(users)
        assert listed(ws, "crm/all") == accounts(users)
        assert ad_manager(uploads(ws), "cookie_adid") == {"9": users}

    ws = configure(customers, ads=ADS, crm=CRM, gam=GAM | {"identifier": "cookie_adid"})
    it.save(ws, "All", "sofa OR NOT sofa", control_share=0.2, destinations=["ads", "crm", "gam=9"])
    it.export_saved(ws)
    users = devices(ws, "All")
    check()
    assert Path(ws.root, "../ads/all/members.csv").read_text().startswith("Email\n")
    assert not hashes(devices(ws, "All", control=True)) & listed(ws, "ads/all", "Email")

    user = max(user for user in users if hashes([user]) and int(user[1:]) > 20)
    [person], [hashed] = accounts([user]), hashes([user])
    erase(ws, [ADDRESS[person]])
    users -= {user}
    check()
    assert traces(Path(ws.root), hashed) == []

    expired = expire(Workspace.open(ws.root, ["privacy.retention_days=10"]))
    left = {row["user_id"] for row in it.sql(ws, "SELECT user_id FROM identities").to_pylist()}
    gone, users = users, ad_manager(uploads(ws), "cookie_adid")["9"]
    assert expired.users and hashes(gone - users) and not (gone - users) & left
    check()
    assert not [path for one in hashes(gone - users) for path in traces(Path(ws.root), one)]


@pytest.mark.slow
def test_the_minimum_counts_the_people_who_have_the_destinations_id(customers):  # noqa: F811
    ws = configure(customers, min_size=40, export_to="../out", ads=ADS)
    before = it.save(ws, "Shoppers", "sofa OR NOT sofa", destinations=["files", "ads"])
    it.export_saved(ws)
    assert len(listed(ws, "ads/shoppers", "Email")) >= 40

    [change] = impact.of_saving(ws, before, definitions.draft(ws, "Shoppers", before, 50, None, before))
    assert change.empties and "that ads takes" in change.warning(40)
    it.save(ws, "Shoppers", before, size=50, replace=True)
    assert it.export_saved(ws) == {"shoppers": 50}
    assert 0 < len(hashes(listed(ws, "out/shoppers"))) < 40
    assert listed(ws, "ads/shoppers", "Email") == set()
