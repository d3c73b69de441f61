"""How much each user searched, and which ads they saw: the files that forecasts read."""

import statistics
from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path

import pyarrow as pa

from interest_tasks.audiences.artifacts import TrafficFacts
from interest_tasks.audiences.rankings import periods
from interest_tasks.interests.model import Model
from interest_tasks.sessions.snapshot import Log
from interest_tasks.storage import database
from interest_tasks.storage.database import Connection

TOTALS_DAYS = 84
"""How far back everyone's daily totals go. Forecasts are tried out on them."""
OUTAGE = 0.2
"""A day with under this share of the usual searches is left out."""
KEYWORDS_AT_ONCE = 500_000
_AD_LABELS = pa.schema({"ad_id": pa.string(), "label_id": pa.string()})
_PERIODS = pa.schema({"day": pa.date32(), "recent": pa.int32(), "early": pa.int32(), "late": pa.int32()})


def write_traffic(
    folder: Path,
    con: Connection,
    model: Model,
    as_of: date,
    search_days: Sequence[date],
    ad_days: Sequence[date],
) -> TrafficFacts:
    """From the folder's `users.parquet` and the views `people_searches`, `people_impressions` and `ads`.

    Only the given days count. Those after `as_of` are a backtest's held-out window.
    """
    database.view_parquet(con, "numbered_users", [str(folder / "users.parquet")])
    for view, days in {"search_periods": search_days, "ad_periods": ad_days}.items():
        leads = periods.leads(days, as_of)
        con.register(view, pa.table([days, *periods.weights(leads)], schema=_PERIODS))
    database.create_table(con, "ad_events", "audiences/traffic/ad_days")
    con.register("ad_labels", _ad_labels(con, model))
    database.create_table(con, "ad_topics", "audiences/traffic/ad_topics")
    for name in ("traffic", "totals"):
        database.write_parquet(con, folder / f"{name}.parquet", f"audiences/traffic/{name}")
    return TrafficFacts(search_days=list(search_days), ad_days=list(ad_days))


def first_day(as_of: date, with_totals: bool) -> date:
    return as_of - timedelta((TOTALS_DAYS if with_totals else periods.RECENT_DAYS) - 1)


def counted_days(log: Log) -> tuple[list[date], list[date]]:
    """The days that count for searches, and for ads. On the others the log broke off, not the traffic."""
    usual = statistics.median([day.searches for day in log.stored if day.searches] or [1])
    whole = [day for day in log.stored if day.searches >= OUTAGE * usual]
    return [day.day for day in whole], [day.day for day in whole if day.covered] if log.has_ads else []


def _ad_labels(con: Connection, model: Model) -> pa.Table:
    """The labels that each ad carries, by the same rule as in the evaluation."""
    label_ids = pa.array([label.label_id for label in model.labels], pa.string())
    found = [_AD_LABELS.empty_table()]
    for batch in database.query(con, "evaluation/ad_keywords").to_arrow_reader(KEYWORDS_AT_ONCE):
        rows, columns = model.match(batch["keyword"]).nonzero()
        found.append(pa.table([batch["ad_id"].take(rows), label_ids.take(columns)], schema=_AD_LABELS))
    return pa.concat_tables(found)
