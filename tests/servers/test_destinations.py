"""Deliveries to a real PostgreSQL, Redis and S3 server equal the members, whatever happens."""

import json
import multiprocessing
import os
import shutil
import uuid
from pathlib import Path

import psycopg
import pytest
import redis
import s3fs
from playwright.sync_api import expect

import interest_tasks as it
from interest_tasks.audiences.browse import overview
from interest_tasks.operations.privacy.erasure import erase
from interest_tasks.runtime.launcher import free_port
from interest_tasks.storage.folder import Folder
from interest_tasks.storage.workspace import Workspace
from tests.audiences.export.receivers import (  # noqa: F401
    accounts,
    ad_manager,
    column,
    configure,
    customers,
    devices,
    hashes,
    shop_with_accounts,
)
from tests.servers.cluster import BUCKET, HOST, Cluster
from tests.traces import traces

pytestmark = pytest.mark.servers

EVERYWHERE = ["files", "db", "cache=hot", "gam=123", "ads"]


@pytest.fixture(scope="module")
def logins(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("destinations")) as cluster, pytest.MonkeyPatch.context() as patch:
        for name, value in cluster.aws.items():
            patch.setenv(name, value)
        cluster.start_s3()
        found = {"db": cluster.start_postgres(), "cache": cluster.start_redis()}
        s3fs.S3FileSystem.clear_instance_cache()
        s3fs.S3FileSystem().mkdir(BUCKET)
        yield found
        s3fs.S3FileSystem.clear_instance_cache()


class Platforms:
    """Five destinations, read as their own users would."""

    def __init__(self, ws, db, cache):
        self.name, self.db, self.cache = f"t{uuid.uuid4().hex}", db, cache
        self.s3, self.root = s3fs.S3FileSystem(use_listings_cache=False), f"s3://{BUCKET}/{self.name}"
        self.settings = {
            "db": {"type": "postgres", "path": "postgresql://", "connection": "db", "ids": "person_id"}
            | {"table": f"public.{self.name} Members"},
            "cache": {"type": "redis", "path": "redis://", "connection": "cache", "prefix": f"{self.name}:"},
            "gam": {"type": "ad_manager", "path": f"{self.root}/gam"},
            "ads": {"type": "customer_match", "path": f"{self.root}/ads"},
        }
        self.ws = configure(ws, export_to=f"{self.root}/out", **self.settings)
        self.table = f'"{self.name} Members"'

    def holdings(self):
        in_redis = self.cache.smembers(f"{self.name}:segment:hot")
        by_user = [key for key in self.cache.keys(f"{self.name}:user:*") if self.cache.sismember(key, "hot")]
        assert {key.rpartition(":")[2] for key in by_user} == in_redis
        rows = self.db.execute(f"SELECT user_id FROM {self.table} WHERE segment_id = 'fans'")
        return {
            "files": column(self.s3.read_text(f"{self.root}/out/fans/members.csv"), "user_id"),
            "db": {user for (user,) in rows},
            "cache": in_redis,
            "gam": ad_manager(self.s3.cat(f"{self.root}/gam/*"))["123"],
            "ads": column(self.s3.read_text(f"{self.root}/ads/fans/members.csv"), "Email"),
        }

    def due(self, **instead):
        users = devices(self.ws, "Fans")
        assert len(hashes(users)) >= 10
        return {
            "files": users,
            "db": accounts(users),
            "cache": users,
            "gam": users,
            "ads": hashes(users),
        } | instead

    def export(self, expression=None):
        if expression:
            it.save(self.ws, "Fans", expression, replace=True)
        it.export_saved(self.ws)


def connect(monkeypatch, name, login):
    fields = {"login" if key == "user" else key: value for key, value in login.items()}
    monkeypatch.setenv(f"AIRFLOW_CONN_{name.upper()}", json.dumps(fields))


@pytest.fixture
def out(logins, customers, monkeypatch):  # noqa: F811
    for name, login in logins.items():
        connect(monkeypatch, name, login)
    with (
        psycopg.connect(**logins["db"], autocommit=True) as db,
        redis.Redis(**logins["cache"], decode_responses=True) as cache,
    ):
        out = Platforms(customers, db, cache)
        it.save(out.ws, "Fans", "sofa", control_share=0.2, destinations=EVERYWHERE)
        out.export()
        yield out


def test_edits_erasure_and_every_kind_of_removal_reach_them_all(out):
    assert out.holdings() == out.due()
    out.export("guitar")
    assert out.holdings() == out.due()
    control = devices(configure(out.ws, 1, out.root + "/out", **out.settings), "Fans", control=True)
    assert not (control | accounts(control) | hashes(control)) & set().union(*out.holdings().values())

    user = max(user for user in out.holdings()["files"] if hashes([user]))
    assert erase(out.ws, [user]).removals == 5
    assert out.holdings() == out.due()
    assert user not in out.due()["files"]

    out.db.execute(f"DROP TABLE {out.table}")
    out.cache.sadd(f"{out.name}:segment:hot", "stranger")
    out.export()
    assert out.holdings() == out.due()

    it.send_to(out.ws, "Fans", [one for one in EVERYWHERE if one != "db"])
    del out.settings["cache"]
    out.ws = configure(out.ws, export_to=out.root + "/out", **out.settings)
    out.export()
    assert out.holdings() == out.due(db=set(), cache=set())
    assert out.cache.keys(f"{out.name}:*") == []
    it.delete_saved(out.ws, "Fans")
    out.export()
    assert not any(out.holdings().values())


def export_until_killed(root, where, calls):
    """Dies with no cleanup, after so many calls of a function that writes."""
    from interest_tasks.audiences.export.destinations import redis as adapter

    adapter._BATCH = 3
    owner, name = {"files": (Folder, "write"), "db": (psycopg.Connection, "execute")}.get(
        where, (redis.client.Pipeline, "execute")
    )
    real, left = getattr(owner, name), iter(range(calls - 1))

    def dying(*args, **kwargs):
        result = real(*args, **kwargs)
        counts = {"files": "-remove." in str(args[1:2]), "db": "DELETE" in str(args[1:2])}.get(where, True)
        if counts and next(left, None) is None:
            os._exit(9)
        return result

    setattr(owner, name, dying)
    it.export_saved(Workspace.open(root))


def test_an_export_that_is_killed_half_way_is_mended_by_the_next(out):
    for where, calls, expression in [("db", 1, "guitar"), ("cache", 2, "tent"), ("files", 2, "sofa")]:
        before = out.holdings()
        it.save(out.ws, "Fans", expression, replace=True)
        process = multiprocessing.get_context("spawn").Process(
            target=export_until_killed, args=(out.ws.root, where, calls)
        )
        process.start()
        process.join()
        assert process.exitcode == 9
        shutil.rmtree(Path(out.ws.root, "locks"), ignore_errors=True)
        assert out.holdings() != out.due()
        assert out.holdings()["db"] in (before["db"], out.due()["db"])
        out.export(f"NOT {expression}")
        assert out.holdings() == out.due()


def test_a_restored_workspace_takes_over_what_it_has_no_record_of_and_nothing_else(out, tmp_path):
    shutil.copytree(out.ws.root, tmp_path / "backup")
    it.save(out.ws, "Later", "tent", destinations=["db", "cache"])
    out.export("guitar")
    user = min(devices(out.ws, "Fans") & devices(out.ws, "Later"))
    erase(out.ws, [user])
    out.db.execute(f"INSERT INTO {out.table} VALUES ('theirs', 'x', 'another workspace')")
    shutil.rmtree(out.ws.root)
    (tmp_path / "backup").rename(out.ws.root)
    out.export("tent")
    held = out.holdings()
    assert held == out.due(gam=held["gam"])  # Ad Manager cannot say what it was sent since the backup.
    assert user not in held["cache"]
    assert set(out.db.execute(f"SELECT segment_id FROM {out.table}")) == {("fans",), ("theirs",)}
    assert not out.cache.exists(f"{out.name}:segment:later")


def test_a_server_that_is_down_or_refuses_stops_no_other_and_catches_up(out, logins, monkeypatch):
    before = out.holdings()
    user = max(user for user in before["files"] if hashes([user]))
    [person] = accounts([user])
    with monkeypatch.context() as patch:
        connect(patch, "db", logins["db"] | {"port": free_port(), "host": HOST})
        connect(patch, "cache", logins["cache"] | {"password": "hunter2"})
        with pytest.raises(OSError, match="fans at db: Cannot reach") as failure:
            out.export("guitar")
        with pytest.raises(OSError, match="hot at cache: Cannot log in"):
            erase(out.ws, [user])
    assert out.holdings() == out.due(db=before["db"], cache=before["cache"])
    [entry] = overview.entries(out.ws)
    assert {one.slot.destination for one in entry.exports if one.failure} == {"db", "cache"}
    for secret in ("hunter2", logins["db"]["password"]):
        assert secret not in str(failure.value) and traces(Path(out.ws.root), secret) == []

    erase(out.ws, [user])
    assert not {user, person} & set().union(*out.holdings().values())
    out.export()
    assert out.holdings() == out.due()


def test_a_seller_chooses_destinations_and_sees_how_each_stands(out, browse, logins, monkeypatch):
    def place(name):
        return page.locator(f"[data-destination={name}]")

    def click(name):
        page.get_by_role("button", name=name, exact=True).click()

    page = browse(out.ws, "/builder?expression=tent")
    page.get_by_label("Name", exact=True).fill("Campers")
    page.get_by_role("checkbox", name="files Files").uncheck()
    page.get_by_role("checkbox", name="db PostgreSQL").check()
    page.get_by_role("checkbox", name="gam Google").check()
    page.reload()
    click("Save audience")
    expect(page.get_by_text("the number that Ad Manager gave")).to_be_visible()
    page.get_by_label("Segment id at gam").fill("77")
    click("Save audience")
    expect(place("gam")).to_contain_text("saved, not yet exported")
    assert it.read_saved(out.ws, "Campers").destinations == {"db": "", "gam": "77"}
    out.export()
    page.reload()
    people = len(accounts(devices(out.ws, "Campers")))
    expect(place("db")).to_contain_text(f"{people} exported")

    click("Choose destinations")
    page.get_by_role("checkbox", name="db PostgreSQL").uncheck()
    page.get_by_role("checkbox", name="cache Redis").check()
    click("See what would change")
    expect(page.locator("#review")).to_contain_text(f"removes the {people} users of campers at db")
    click("Save the change")
    expect(place("db")).to_contain_text("removal pending")
    connect(monkeypatch, "cache", logins["cache"] | {"password": "hunter2"})
    with pytest.raises(it.UserError):
        out.export()
    page.reload()
    expect(place("db")).to_have_count(0)
    expect(place("cache")).to_contain_text("Cannot log in")
    expect(place("gam")).to_contain_text("Last export")
