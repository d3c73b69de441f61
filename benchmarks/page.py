"""How long the Audiences page takes to answer, with 2 million users and 500 labels.

    python -m benchmarks.page [--users N] [--keep FOLDER]

Profiles are random: up to 20 labels a user, five of them memberships, with label sizes that fall off as a
power law. Each user also has 5 searches, 10 impressions and 25 events, and each item two labels.
All go through the real publishing SQL. Requests go through the real routes and templates in this process, so the
times leave out the network and Airflow's check of the login.
A rule's answer is kept, so its first time is what a user waits for.
"""

import argparse
import logging
import os
import resource
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path
from types import SimpleNamespace
from typing import TypeVar
from unittest import mock
from urllib.parse import urlencode

from interest_tasks.audiences.artifacts import BACKTEST, MEMBERS, BacktestFacts, MemberFacts
from interest_tasks.audiences.define import definitions, lookalikes
from interest_tasks.audiences.export import exports, members
from interest_tasks.audiences.rankings import publish
from interest_tasks.audiences.rankings.publish_activity import write_activity, write_month
from interest_tasks.audiences.rankings.publish_traffic import write_traffic
from interest_tasks.evaluation.artifacts import EVALUATION, Evaluation
from interest_tasks.interests.artifacts import LABELS, LabelFacts
from interest_tasks.interests.edits import Edits
from interest_tasks.interests.label import Label, label_id
from interest_tasks.interests.labels.sensitive import listed
from interest_tasks.interests.model import Model
from interest_tasks.interests.plan import Plan
from interest_tasks.sessions.snapshot import Log
from interest_tasks.settings.pinned import InterestSettings
from interest_tasks.storage import database, pointers
from interest_tasks.storage.workspace import Workspace

LABEL_COUNT = 500
TODAY = date(2026, 3, 1)
DAYS = [TODAY - timedelta(n) for n in reversed(range(42))]
VERSION = "random"
REPEATS = 9
T = TypeVar("T")

RANDOM_PROFILES = """
CREATE MACRO draw(a, b, c) AS hash(a, b, c) % 1000003 / 1000003;
CREATE VIEW users AS
SELECT md5(n::VARCHAR) AS user_id, n, true AS active, (1 + 40 * draw(n, 0, 0))::INT AS recent_searches
FROM range(getvariable('users')) AS t (n);
CREATE TABLE picks AS
SELECT n, floor(500 * draw(n, k, 1) ** 2.5)::INT AS place, min(k) AS k
FROM users, range(20) AS t (k) GROUP BY ALL;
CREATE VIEW scores AS
SELECT md5(n::VARCHAR) AS user_id, label_id, (1 - (k + draw(n, k, 2)) / 20)::FLOAT AS score, k < 5 AS member,
    getvariable('today') - (40 * draw(n, k, 3))::INT AS last_seen, n, k, place
FROM picks JOIN labels USING (place);
CREATE VIEW label_outcomes AS
SELECT user_id, label_id, 3 AS impressions, (draw(n, k, 4) < 0.2 * score)::INT AS clicks
FROM scores WHERE k % 4 = 0;
CREATE VIEW label_searchers AS SELECT user_id, label_id FROM scores WHERE k % 4 = 1;
CREATE VIEW campaign_outcomes AS
SELECT user_id, 'campaign ' || place AS campaign, 3 AS impressions, (draw(n, k, 5) < 0.1)::INT AS clicks
FROM scores WHERE k % 8 = 0;
CREATE VIEW people_impressions AS
SELECT user_id, getvariable('today') - (42 * draw(n, k, 13))::INT AS ts, 'ad' || place AS ad_id
FROM scores WHERE k % 2 = 0;
CREATE VIEW ads AS
SELECT 'ad' || place AS ad_id, 'topic' || place AS keywords, 'campaign ' || place AS campaign FROM labels;
CREATE VIEW people_searches AS
SELECT user_id, getvariable('today') - (60 * draw(n, k, 6))::INT AS ts,
    'place' || (50 * draw(n, 0, 7) ** 3)::INT AS location,
    'word' || (50000 ** draw(n, k, 8))::INT || ' word' || (50000 ** draw(n, k, 9))::INT AS query
FROM users, range(5) AS t (k);
CREATE VIEW people_events AS
SELECT user_id, getvariable('today') - (60 * draw(n, k, 10))::INT AS ts,
    'item' || (100000 * draw(n, k, 11))::INT AS item_id,
    CASE WHEN k < 21 THEN 'view' WHEN k < 24 THEN 'cart' ELSE 'purchase' END AS event
FROM users, range(25) AS t (k);
CREATE VIEW links AS SELECT user_id, user_id AS key FROM users LIMIT 0;
CREATE VIEW item_labels AS
SELECT DISTINCT 'item' || n AS item_id, label_id
FROM range(100001) AS t (n), range(2) AS u (k), labels WHERE place = floor(500 * draw(n, k, 12) ** 2.5)::INT;
"""
LABEL_ROWS = """
SELECT label_id, 1.5e0 AS ctr_lift, 1.2e0 AS ctr_lift_low, 1.9e0 AS ctr_lift_high,
    50 AS audience_searchers, 500 AS searchers
FROM labels
"""
CURVES = """
SELECT label_id, (1.3 ** n)::INT AS users, 1 / n AS precision, 0.01::DOUBLE AS base_rate
FROM labels, range(1, 50) AS t (n)
"""


def make_workspace(folder: Path, users: int) -> Workspace:
    ws = Workspace.create(folder / "workspace", "audiences.export_to = '../exports'")
    names = [f"topic{place}" for place in range(LABEL_COUNT)]
    ids = [label_id(name) for name in names]
    words = [[f"word{place}x{n}" for n in range(10)] for place in range(LABEL_COUNT)]
    table = [
        Label(ids[n], name, [name], [name], description=words[n], related=ids[:5])
        for n, name in enumerate(names)
    ]

    def write_labels(out: Path) -> LabelFacts:
        (out / "pointers.json").write_text("{}")
        (out / "sensitive.json").write_text("[]")
        return LabelFacts(table=table, language="en", cutoffs={}, refused={}, cut={})

    def write_evaluation(out: Path) -> Evaluation:
        for view in ("label_evaluation", "coverage", "coverage_by_activity"):
            con.sql(LABEL_ROWS).write_parquet(str(out / f"{view}.parquet"))
        con.sql(CURVES).write_parquet(str(out / "curves.parquet"))
        counts = ("labels", "members", "members_gained", "members_lost", "users", "impressions", "clicks")
        unread: dict = {"summary": "", "findings": {}, "paper": None, "searching": None, "coverage": {}}
        window = {"first_day": TODAY, "last_day": TODAY, "uncovered_days": []}
        named = {"verdict": "lift", "version": VERSION, "method": "default"}
        return Evaluation.model_validate(dict.fromkeys(counts, 0) | unread | window | named)

    def write_backtest(out: Path) -> BacktestFacts:
        # Users have the same numbers in both, so today's activity can stand in for the backtest's.
        for name in ("words.parquet", "places.parquet", "events.parquet", "devices.parquet"):
            shutil.copy(ws.url(ws.require(MEMBERS.at("today")), name), out)
        facts = publish.write_backtest(out, con, TODAY - timedelta(14), TODAY, {})
        traffic = write_traffic(out, con, Model.open(ws, VERSION), facts.as_of, DAYS, DAYS)
        return facts.model_copy(update={"traffic": traffic})

    def write_members(out: Path) -> MemberFacts:
        facts = once("Publish the rankings", lambda: publish.write_members(out, con, VERSION, TODAY, 28, 30))
        once("Index the searches", lambda: write_month(out, con, TODAY, "en", sorted(listed("en"))))
        activity = once("Publish for rules", lambda: write_activity(out, ws, con, TODAY, []))
        activity = activity.model_copy(update={"located": True})
        model = Model.open(ws, VERSION)
        traffic = once("Publish for forecasts", lambda: write_traffic(out, con, model, TODAY, DAYS, DAYS))
        print(f"Peak memory so far: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")
        return facts.model_copy(update={"activity": activity, "traffic": traffic})

    with database.connect(ws) as con, tempfile.TemporaryDirectory() as scratch:
        con.execute("SET VARIABLE users = $1", [users]).execute("SET VARIABLE today = $1", [TODAY])
        con.execute(
            "CREATE TABLE labels AS SELECT unnest($1) AS label_id, unnest(range(500)) AS place", [ids]
        )
        con.execute(RANDOM_PROFILES)
        # Publishing reads stored tables. Left as views, making up their rows would be timed with it.
        for view in ("scores", "users", "label_outcomes", "campaign_outcomes", "people_impressions"):
            con.table(view).order("user_id").write_parquet(f"{scratch}/{view}.parquet")
        for view in ("people_searches", "people_events", "item_labels", "label_searchers", "ads"):
            con.table(view).write_parquet(f"{scratch}/{view}.parquet")
        con.execute("DROP TABLE picks")
        for stored in Path(scratch).iterdir():
            database.view_parquet(con, stored.stem, [str(stored)])
        ws.commit(LABELS.at(VERSION), 0, write_labels)
        ws.commit(EVALUATION.at(VERSION), 0, write_evaluation)
        ws.commit(MEMBERS.at("today"), 0, write_members)
        once(
            "Publish the backtest's rankings",
            lambda: ws.commit(BACKTEST.at(VERSION), 0, write_backtest),
        )
    # The page reads links between devices, and held-out purchases, from a plan's log. This one is empty.
    build = Plan(
        name=VERSION,
        kind="build",
        version=VERSION,
        corpus=VERSION,
        until=TODAY,
        as_of=TODAY,
        historic=False,
        previous=None,
        kept=[],
        settings=InterestSettings.of(ws.settings),
        edits=Edits(),
        log=Log.read(ws),
        shards=1,
    ).store(ws)
    build.model_copy(update={"name": "today", "kind": "assignment"}).store(ws)
    pointers.set_publication(ws, "today")
    for n in range(20):
        definitions.save(
            ws, f"Audience {n}", f"topic{10 * n + 5} AND NOT topic1", control_share=0.1 * (n == 1)
        )
    return ws


def once(what: str, work: Callable[[], T]) -> T:
    started, cpu = time.perf_counter(), time.process_time()
    result = work()
    print(f"{what:<44}{time.perf_counter() - started:>7.1f} s ({time.process_time() - cpu:.1f} s of CPU)")
    return result


def time_pages(ws: Workspace) -> None:
    from fastapi.testclient import TestClient

    from plugins.audiences_page import access, runs
    from plugins.audiences_page.app import app

    operator = SimpleNamespace(name="benchmark", seller=True, curator=True, exporter=True, operator=True)
    app.dependency_overrides[access.viewer] = lambda: operator
    three = "(topic0 OR topic7 in the last 14 days) AND NOT topic1"
    ten = " OR ".join(f"(topic{n} AND NOT topic{n + 1})" for n in range(0, 10, 2))
    builder: dict[str, dict] = {
        "Builder, the largest label": {"expression": "topic0"},
        "Builder, 3 labels": {"expression": three},
        "Builder, 3 labels, a size and a campaign": {
            "expression": three,
            "size": 250_000,
            "campaign": "campaign 3",
        },
        "Builder, the 10 largest labels": {"expression": ten},
        "Builder, a common word": {"expression": 'topic0 AND searched "word9"'},
        "Builder, the 2 commonest words": {"expression": 'topic0 AND searched "word1 word2"'},
        "Builder, carted and not bought": {
            "expression": "carted topic3 in the last 7 days AND NOT bought topic3"
        },
        "Builder, views of the largest label": {"expression": "viewed topic0 at least 3 times"},
        "Builder, the largest place": {"expression": "topic0 AND located in place0"},
        "Builder, an audience with a control group": {"expression": 'topic0 OR audience "Audience 1"'},
    }
    pages = {
        "All 500 labels": "/",
        "Search": "/?search=word42",
        "The largest label's page": f"/labels/{label_id('topic0')}",
        **{name: f"/builder?{urlencode(query)}" for name, query in builder.items()},
        "20 saved audiences": "/saved",
        "An audience's card": "/saved/audience-0",
    }
    print(f"\n{'':<44}{'first':>10}{'its CPU':>10}{'median':>10}{'its CPU':>10}")
    with TestClient(app) as client, mock.patch.object(runs, "unsettled", return_value=None):
        for name, path in pages.items():
            times = []
            for _ in range(REPEATS + 1):
                started, cpu = time.perf_counter(), time.process_time()
                _, *problems = client.get(path).raise_for_status().text.split('role="alert"')
                assert not problems, problems[0][:300]
                times.append((time.perf_counter() - started, time.process_time() - cpu))
            figures = [*times[0], *map(statistics.median, zip(*times[1:], strict=True))]
            print(f"{name:<44}" + "".join(f"{1000 * seconds:>7.0f} ms" for seconds in figures))
    print()
    logging.disable()
    seeds = members.members(ws, "topic3 OR topic30", size=10_000)["user_id"].to_pylist()
    once("Lookalikes of 10,000 seeds", lambda: lookalikes.lookalike(ws, seeds))
    once("Export the 20 audiences", lambda: exports.export_saved(ws))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=2_000_000)
    parser.add_argument(
        "--keep", type=Path, help="Keep the workspace in this folder, and reuse it if it is there"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        kept = folder / "workspace"
        ws = Workspace.open(kept) if kept.exists() else make_workspace(folder, options.users)
        os.environ |= {"INTEREST_TASKS_WORKSPACE": ws.location, "AIRFLOW_HOME": scratch}
        time_pages(ws)


if __name__ == "__main__":
    main()
