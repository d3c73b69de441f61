"""Tables in a real PostgreSQL, and logins from Connections on a real S3 server."""

import json
import os
import subprocess
import sys
import uuid
from datetime import date
from unittest.mock import patch

import psycopg
import pyarrow as pa
import pytest
import s3fs
import tomlkit
from deltalake import DeltaTable, write_deltalake

from interest_tasks import api
from interest_tasks.audiences.export import files
from interest_tasks.errors import UserError
from interest_tasks.ingest import ingest, listing
from interest_tasks.ingest.artifacts import FILE
from interest_tasks.ingest.init import init
from interest_tasks.operations.privacy import erasure
from interest_tasks.runtime.launcher import free_port
from interest_tasks.sessions.refresh import refresh
from interest_tasks.storage.folder import locate
from interest_tasks.storage.workspace import Workspace
from tests.servers.cluster import HOST, Cluster

pytestmark = pytest.mark.servers

SEARCHES = """
CREATE TABLE searches AS
SELECT 'u' || n AS user_id, timestamptz '2026-03-01Z' + n * interval '8 hours' AS ts, 'sofa ' || n AS query
FROM generate_series(0, 14) AS n
"""
BUCKETS = ("lake", "work", "out")
SAME = "SELECT user_id, ts, query FROM searches ORDER BY user_id"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("warehouses")) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def server(cluster):
    return cluster.start_postgres()


@pytest.fixture
def db(server, site, monkeypatch):
    """A new database in an odd time zone and date style, whose table `searches` is the site's source."""
    name = f"db_{uuid.uuid4().hex}"
    with psycopg.connect(**server, autocommit=True) as con:
        con.execute(f"CREATE DATABASE {name}")
        con.execute(f"ALTER DATABASE {name} SET TimeZone = 'Pacific/Auckland'")
        con.execute(f"ALTER DATABASE {name} SET DateStyle = 'SQL, DMY'")
    login = {"conn_type": "postgres", "host": HOST, "port": server["port"], "schema": name}
    login |= {"login": server["user"], "password": server["password"]}
    monkeypatch.setenv("AIRFLOW_CONN_DB", json.dumps(login))
    site.settings["sources"]["searches"] = {"path": "postgresql://", "connection": "db", "table": "searches"}
    options = "-c TimeZone=UTC -c DateStyle=ISO"
    with psycopg.connect(**server | {"dbname": name}, options=options, autocommit=True) as con:
        con.execute(SEARCHES)
        yield con


def held(db):
    return db.execute(SAME.replace("ts,", "ts::timestamp,") + ' COLLATE "C"').fetchall()


def read_from(site, **source):
    site.settings["sources"]["searches"] = {"path": "postgresql://", "connection": "db", **source}
    return site


def test_the_views_equal_the_table_after_every_kind_of_change(site, db):
    for change in (
        "UPDATE searches SET query = e'\"it''s\",\\t50% \\\\N é' WHERE user_id = 'u1'",
        "UPDATE searches SET ts = ts + interval '3 days' WHERE user_id = 'u4'",
        "DELETE FROM searches WHERE user_id = 'u0'",
        "DELETE FROM searches WHERE ts::date IN ('2026-03-03', '2026-03-05')",
        "MERGE INTO searches USING (VALUES ('u2'), ('new')) AS s (id) ON id = user_id WHEN MATCHED THEN "
        "UPDATE SET query = 'bed' WHEN NOT MATCHED THEN INSERT VALUES (id, '2026-02-27 23:59:59.999999Z', 'x')",
        "TRUNCATE searches",
    ):
        db.execute(change)
        assert site.load().rows(SAME) == held(db)


def test_an_unchanged_table_is_not_read_again(site, db):
    before = site.load().ws.manifests()
    db.execute("UPDATE searches SET query = query")
    db.execute("VACUUM FULL searches")
    assert site.load().ws.manifests() == before


def test_a_run_for_one_day_reads_that_day_and_leaves_the_others(site, db):
    day = date(2026, 3, 2)
    assert ingest.arrived(site.ws, day) and not ingest.arrived(site.ws, date(2026, 3, 9))
    assert [found for one in site.ws.manifests(FILE) for found in one.facts.days] == [str(day)]
    site.load()
    db.execute("DELETE FROM searches WHERE ts::date = '2026-03-02'")
    refresh(site.ws, day, day)
    assert site.rows(SAME) == held(db)


@pytest.mark.parametrize(
    ("kind", "first"), [("timestamptz", "00:00"), ("timestamp", "07:00"), ("text", "00:00")]
)
def test_only_a_time_with_no_zone_is_in_the_sources(site, db, kind, first):
    db.execute(f"ALTER TABLE searches ALTER ts TYPE {kind}")
    read_from(site, table="public.searches", timezone="Asia/Tokyo")
    refresh(site.ws, date(2026, 3, 2), date(2026, 3, 2))
    assert (len(site.times()), site.times()[0]) == (3, f"2026-03-02 {first}:00")


def test_rows_with_no_usable_time_are_rejected_however_many(site, db):
    times = "unnest('{NULL,infinity,1970-01-01,2999-01-01}'::timestamptz[]) AS ts, generate_series(1, 30)"
    db.execute(f"INSERT INTO searches SELECT 'u', ts, 'x' FROM {times}")
    assert (len(site.load().rejects()), len(site.queries())) == (120, 15)


def test_all_days_are_read_as_they_were_when_they_were_listed(site, db):
    parts = listing.find(site.ws.location, "searches", site.ws.settings.sources.searches)
    db.execute("DELETE FROM searches")
    assert sum(len(batch) for part in parts for batch in part.table().read(["query"])) == 15
    del parts
    db.execute("SET lock_timeout = '10s'; DROP TABLE searches")


def test_names_and_queries_stay_text(site, db):
    db.execute('ALTER TABLE searches RENAME ts TO "50% ""when""; --"')
    db.execute('ALTER TABLE searches RENAME TO "Odd""; %s --"')
    columns = {"ts": '50% "when"; --'}
    assert len(read_from(site, table='Odd"; %s --', columns=columns).load().queries()) == 15
    query = """SELECT *, '{}' AS source FROM "Odd""; %s --" WHERE query LIKE '% 1_' -- Two digits."""
    assert len(read_from(site, query=query, columns=columns).load().queries()) == 5


def test_a_catalog_is_the_whole_table_and_no_more(site, db):
    db.execute("CREATE TABLE ads AS SELECT * FROM (VALUES (1, 'sofa'), (2, 'bed')) AS _ (ad_id, keywords)")
    site.settings["sources"]["ads"] = site.settings["sources"]["searches"] | {"table": "ads"}
    assert len(site.load().rows("FROM ads")) == 2
    db.execute("DELETE FROM ads WHERE ad_id = 1")
    assert site.load().rows("SELECT ad_id, keywords FROM ads") == [("2", "bed")]


def test_a_reload_undoes_neither_erasure_nor_retention(site, db):
    site.settings["privacy"] = {"retention_days": 2}
    erasure.erase(site.load().ws, ["u10"])
    db.execute("UPDATE searches SET query = 'bed'")
    assert site.load().column("SELECT user_id FROM searches ORDER BY ts") == [
        "u9",
        "u11",
        "u12",
        "u13",
        "u14",
    ]
    assert min(path.stem for path in site.root.rglob("2026-*.parquet")) == "2026-03-04"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"table": "missing"}, 'sources.searches.table: relation "missing" does not exist'),
        ({"query": "SELEC 1"}, "sources.searches.query: syntax error"),
        ({"query": "SELECT *, nextval('counter') FROM searches"}, "read-only transaction"),
        (
            {"query": "SELECT 1) AS a; COMMIT; DELETE FROM searches; SELECT * FROM (SELECT 1"},
            "multiple commands",
        ),
        ({"query": "SELECT user_id, ts, query::int FROM searches"}, r"22P02, InvalidTextRepresentation\.$"),
        ({"query": "SELECT *, ts FROM searches"}, "same name"),
        ({"query": "SELECT user_id, ts FROM searches"}, "no column for query"),
        ({"table": "searches", "path": "postgresql://nobody@"}, "Cannot log in.*Check the Connection db"),
        ({"table": "searches", "path": "postgresql:///missing"}, 'database "missing" does not exist'),
        ({"table": "searches", "path": "postgresql://?table=searches"}, "is not like postgresql://"),
    ],
)
def test_what_cannot_be_read_is_explained_and_nothing_changes(site, db, server, source, message):
    db.execute("CREATE SEQUENCE counter")
    with pytest.raises(UserError, match=message) as raised:
        read_from(site, **source).load()
    assert server["password"] not in str(raised.value)
    assert len(held(db)) == 15


def test_a_server_that_is_down_is_worth_a_retry(site, db):
    with pytest.raises(ConnectionError, match="Cannot reach"):
        read_from(site, table="searches", path=f"postgresql://{HOST}:{free_port()}").load()


def test_the_commands_log_in_without_airflow_and_keep_no_password(site, db, server):
    def run(*arguments):
        command = [sys.executable, "-m", "interest_tasks", *arguments]
        return subprocess.check_output(command, cwd=site.root, stderr=subprocess.STDOUT, text=True)

    settings = [f"--set=sources.searches.{one}" for one in ("table=searches", "connection=db")]
    said = run("init", "new", "--searches", f"postgresql://{HOST}/{db.info.dbname}", *settings)
    said += run("ingest", "-w", "new")
    assert "searches: a table" in said and "5 day(s) loaded" in said
    stored = b"".join(path.read_bytes() for path in (site.root / "new").rglob("*") if path.is_file())
    assert server["password"].encode() not in stored + said.encode()


@pytest.fixture(scope="module")
def s3(cluster):
    """Each of these accounts can reach only the bucket of its name."""
    cluster.start_s3({name: [f"{right}:{name}" for right in ("Read", "List", "Write")] for name in BUCKETS})
    with patch.dict(os.environ, cluster.aws):
        admin = s3fs.S3FileSystem(skip_instance_cache=True)
        for name in BUCKETS:
            admin.mkdir(name)


@pytest.fixture
def stores(s3, cluster, monkeypatch):
    """A Connection for each account. The environment's own keys and endpoint do not work."""
    wrong = dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"), "wrong")
    wrong["AWS_ENDPOINT_URL"] = f"http://{HOST}:{free_port()}"
    for name, value in (cluster.aws | wrong).items():
        monkeypatch.setenv(name, value)
    for name in BUCKETS:
        extra = json.dumps({"endpoint_url": cluster.aws["AWS_ENDPOINT_URL"]})
        login = {"conn_type": "aws", "login": name, "password": name, "extra": extra}
        monkeypatch.setenv(f"AIRFLOW_CONN_{name.upper()}", json.dumps(login))
    monkeypatch.setenv("INTEREST_TASKS_WORKSPACE_CONNECTION", "work")


def test_sources_the_workspace_and_exports_each_have_their_own_login(stores, tmp_path):
    rows = {"user_id": ["a", "b"], "ts": ["2026-03-01 10:00:00"] * 2, "query": ["sofa", "bed"]}
    write_deltalake(tmp_path / "searches", pa.table(rows))
    DeltaTable(tmp_path / "searches").delete("user_id = 'a'")
    lake = locate("s3://lake", "lake")[0]
    lake.put(str(tmp_path / "searches"), "lake/searches", recursive=True)
    lake.pipe_file("lake/ads.csv", b"ad_id,keywords\n1,sofa\n")
    paths = {"searches": "s3://lake/searches", "ads": "s3://lake/ads.csv"}
    logins = [f"sources.{name}.connection=lake" for name in paths]
    with pytest.raises(UserError, match="denied"):
        init("s3://work/ws", paths, overrides=[one.replace("=lake", "=work") for one in logins])
    init("s3://work/ws", paths, overrides=[*logins, "audiences.export_connection=out"])
    refresh(ws := Workspace.open("s3://work/ws"))
    found = api.sql(ws, "SELECT user_id, keywords FROM searches, ads")
    files.write(ws, found, "s3://out/found.csv")
    assert locate("s3://out", "out")[0].cat("out/found.csv") == b"user_id,keywords\nb,sofa\n"


def test_tasks_and_the_page_use_the_connections_in_airflows_database(
    site, db, stores, start_airflow, monkeypatch
):
    ws = Workspace.create("s3://work/scheduled", tomlkit.dumps(site.settings))
    logins = {name: json.loads(os.environ[f"AIRFLOW_CONN_{name.upper()}"]) for name in ("db", "work")}
    for name in logins:
        monkeypatch.delenv(f"AIRFLOW_CONN_{name.upper()}")
    with start_airflow(ws) as airflow:
        assert "no Connection called work" in airflow.request("GET", "/audiences/").text
        for name, login in logins.items():
            airflow.api("POST", "connections", json={"connection_id": name, **login})
        assert "build_interests" in airflow.request("GET", "/audiences/").text  # Nothing is built yet.
        airflow.finish(run := airflow.trigger("ingest_logs", drain=True))
        assert logins["db"]["password"] not in "".join(map(airflow.log, airflow.tasks(run)))
    assert [tuple(row.values()) for row in api.sql(ws, SAME).to_pylist()] == held(db)
