import pandas as pd
import pytest

from interest_tasks.evaluation import measures
from interest_tasks.storage import database

TABLES = {
    "people_impressions": "user_id TEXT, ad_id TEXT, clicked BOOL, ts TIMESTAMP",
    "people_searches": "user_id TEXT, query TEXT, ts TIMESTAMP",
    "ads": "ad_id TEXT, keywords TEXT, campaign TEXT",
    "text_labels": "text TEXT, label_id TEXT",
    "scores": "user_id TEXT, label_id TEXT, score FLOAT, member BOOL",
    "users": "user_id TEXT, searches INT, recent_searches INT, active BOOL",
    "keyword_counts": "user_id TEXT, label_id TEXT, sessions INT",
    "previous_members": "user_id TEXT, label_id TEXT",
    "label_outcomes": "user_id TEXT, label_id TEXT, impressions BIGINT, clicks BIGINT",
    "label_searchers": "user_id TEXT, label_id TEXT",
    "held_out_users": "user_id TEXT",
    "people_events": "user_id TEXT, event TEXT, item_id TEXT, value DOUBLE, ts TIMESTAMP",
    "items": "item_id TEXT, title TEXT, category TEXT, price DOUBLE",
    "item_labels": "item_id TEXT, label_id TEXT",
    "leads": "item_id TEXT, query TEXT",
    "item_texts": "item_id TEXT, text TEXT",
    "recent_events": "user_id TEXT, events BIGINT",
    "held_out_events": "user_id TEXT, item_id TEXT, purchases BIGINT, revenue DECIMAL(38, 3)",
    "held_out_buyers": "user_id TEXT, purchases BIGINT, revenue DECIMAL(38, 3)",
    "label_purchases": "user_id TEXT, label_id TEXT, purchases BIGINT, revenue DECIMAL(38, 3)",
}


@pytest.fixture
def con():
    with database.connect() as con:
        yield con


@pytest.fixture
def given(con):
    """Fill the named input tables with rows, and empty the others."""

    def fill(**tables):
        for name, columns in TABLES.items():
            con.execute(f"CREATE OR REPLACE TEMP TABLE {name} ({columns})")
            rows = pd.DataFrame(tables.get(name, []))
            if len(rows):
                con.from_df(rows).insert_into(name)

    return fill


@pytest.fixture
def run(con):
    """Keep a SQL file's rows under its name, and return them sorted."""

    def rows(name, **params):
        database.create_table(con, name, f"evaluation/{name}", **params)
        return con.execute(f"FROM {name} ORDER BY ALL").fetchall()

    return rows


@pytest.fixture
def measure(con):
    def facts_and_tables(label_ids, has_ads=True):
        labels = pd.DataFrame({"label_id": label_ids, "label": label_ids, "advertiser": False})
        return measures.measure(con, labels, has_ads)

    return facts_and_tables
