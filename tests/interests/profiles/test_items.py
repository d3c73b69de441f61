"""Events as evidence, from a tiny shop's files to its profiles."""

import shutil
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

import interest_tasks as it
from interest_tasks import pipeline, stages
from interest_tasks.interests import fit
from interest_tasks.interests.model import read_held, read_labels
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.profiles import profile
from interest_tasks.operations.privacy import erasure
from interest_tasks.storage import database, pointers
from interest_tasks.storage.workspace import Workspace
from tests.commands import command
from tests.workspaces import create, rows

TOPICS = {
    "sofa": ["sofa", "{} sofa"],
    "golf": ["golf", "{} golf"],
    "pillow": ["pillow", "{} pillow"],
    "secret": ["pregnancy"],
}
ITEMS = {
    "oslo": ("Oslo 3-seater sofa, grey", "Home & Garden"),
    "harlow": ("Harlow", "Seating/Sofas & Couches"),
    "cover": ("Sofa cover", "Textiles"),
    "pro": ("Titleist Pro V1", "Golf/Balls"),
    "down": ("Down pillow", None),
    "bump": ("Pregnancy pillow", None),
    "wedge": ("Wedge pillow", "Health/Sleep"),
    "body": ("Body pillow", None),
    "tent": ("Alpine 2", "Camping"),
    "zorb": ("Zorb 9", "Zorbex"),
}
OWN_ADDRESS = "shop.example/lists/ann-lee"
DAYS = ["2026-01-01", "2026-01-02", "2026-01-03"]
"""The last is held out."""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder, searches, events = tmp_path_factory.mktemp("shop"), [], []
    for topic, queries in TOPICS.items():
        result = {"golf": "links.example", "secret": "body"}.get(topic)
        for user in (f"{topic}{number}" for number in range(12)):
            for day in DAYS:
                searches += [
                    (user, f"{day} 10:0{step}", query.format(f"zq{user}"))
                    for step, query in enumerate(queries)
                ]
                events += [(user, f"{day} 10:05", "view", item) for item in (result, "home") if item]
    events += [("sofa0", f"{DAYS[0]} 10:06", "view", OWN_ADDRESS)]
    events += [
        (f"carts-{item}", f"{DAYS[1]} 12:00", "cart", item) for item in (*ITEMS, "links.example", "home")
    ]
    events += [
        (f"tourist{n}", f"{DAYS[1]} 12:00", "view", item) for n in range(5) for item in ("tent", "zorb")
    ]
    events += [
        ("glances", f"{DAYS[1]} 12:00", "view", "oslo"),
        ("late", f"{DAYS[2]} 12:00", "purchase", "oslo"),
    ]
    # Only the held-out window shows what this one is about.
    events += [(f"sofa{number}", f"{DAYS[2]} 10:06", "view", "launch") for number in range(12)]
    events += [("carts-launch", f"{DAYS[1]} 12:00", "cart", "launch")]
    tables = {
        "searches": pd.DataFrame(searches, columns=["user_id", "ts", "query"]),
        "events": pd.DataFrame(events, columns=["user_id", "ts", "event", "item_id"]),
        "items": pd.DataFrame(
            [(id_, *row) for id_, row in ITEMS.items()], columns=["item_id", "title", "category"]
        ),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    ws = create(folder / "workspace", {name: folder / f"{name}.csv" for name in tables}, "holdout_days=1")
    pipeline.run(ws, force=True)
    return ws


@pytest.fixture
def copy(shop, tmp_path):
    return Workspace.open(shutil.copytree(shop.root, tmp_path / "workspace"))


def stored(ws, plan, statement):
    with database.connect(ws) as con:
        profile.attach(ws, con, plan)
        return con.sql(statement).fetchall()


def browsers(ws, label, view="profiles"):
    """Its members who never searched."""
    found = rows(ws, f"SELECT user_id FROM {view} ANTI JOIN searches USING (user_id) WHERE label = '{label}'")
    return {user for (user,) in found}


def test_people_who_never_search_are_members_by_title_category_or_other_peoples_queries(shop):
    assert browsers(shop, "sofa") == {"carts-oslo", "carts-harlow", "carts-cover", "carts-launch", "late"}
    assert browsers(shop, "golf") == {"carts-pro", "carts-links.example"}
    assert rows(shop, "FROM profiles WHERE user_id = 'carts-home'") == []
    scores = dict(rows(shop, "SELECT user_id, score FROM affinities WHERE label = 'sofa'"))
    assert 0 < scores["glances"] < scores["carts-oslo"]


def test_an_item_that_is_sensitive_by_title_category_or_queries_is_no_evidence(shop):
    assert browsers(shop, "pillow", "affinities") & {f"carts-{item}" for item in ITEMS} == {"carts-down"}


def test_the_held_out_window_reaches_no_backtest_profile(shop):
    assert browsers(shop, "sofa", "backtest_profiles") == {"carts-oslo", "carts-harlow", "carts-cover"}


def test_a_cover_does_not_belong_to_sofa(shop):
    plan = Plan.open(shop, pointers.publication(shop))
    [sofa] = [label.label_id for label in read_labels(shop, plan.version) if label.label == "sofa"]
    found = stored(shop, plan, f"SELECT item_id FROM item_labels WHERE label_id = '{sofa}'")
    assert {item for (item,) in found} == {"oslo", "harlow", "launch", OWN_ADDRESS}


def test_why_shows_the_items_that_count(shop):
    assert "carted Oslo 3-seater" in command("why", "carts-oslo", "-w", shop.root)


def test_a_preview_counts_those_who_never_search(shop):
    [(members,)] = rows(shop, "SELECT users FROM labels WHERE label = 'golf'")
    assert it.preview(shop, it.Change("add", "golf", ())).brief.users == members == 14


def test_shards_change_nothing(copy):
    one = Plan.open(copy, pointers.publication(copy))
    two = one.model_copy(update={"name": "two", "shards": 2}).store(copy)
    stages.run(fit.APPLY, copy, two)
    for view in ("scores", "users", "item_verdicts"):
        assert stored(copy, one, f"FROM {view} ORDER BY ALL") == stored(
            copy, two, f"FROM {view} ORDER BY ALL"
        )


def test_an_address_goes_with_the_one_person_who_opened_it(copy):
    erasure.erase(copy, ["sofa0"])
    for path in Path(copy.root).rglob("*.parquet"):
        assert OWN_ADDRESS not in str(pq.read_table(path).to_pydict()), path


def test_categories_can_be_the_taxonomy_even_if_no_one_searches_for_them(copy):
    ws = Workspace.open(copy.root, ["labels.categories=true"])
    plan = pipeline.plan_build(ws, relabel=True)
    stages.run(fit.LEARN, ws, plan)
    assert {"Golf", "Camping"} <= {label.label_id for label in read_labels(ws, plan.version)}
    assert stored(ws, plan, "SELECT user_id FROM scores WHERE member AND label_id = 'Camping'") == [
        ("carts-tent",)
    ]
    assert "Zorbex" in [one.label for one in read_held(ws, plan.version)]
