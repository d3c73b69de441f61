"""Sessionize a day: give each search its session, and each ad event its search."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path

from interest_tasks.database import create_table, create_view, query, write_parquet
from interest_tasks.logs import inputs, workers
from interest_tasks.logs.schema import EVENTS, FIELDS, scan, view_select
from interest_tasks.workspace import Facts, Manifest, Workspace


def sessionize(ws: Workspace, day: date) -> Manifest | None:
    """Store the sessions that close on `day`, and apart from them those still open at its end.

    Reads the two days before, and never a later one. Returns None for a day with no rows.
    """
    days = {one: manifest for one in inputs.window(day) if (manifest := ws.manifest(f"days/{one}"))}
    if day not in days:
        return None
    return ws.commit(f"sessions/{day}", inputs.of_sessions(ws, day, days), _write, ws, day, days)


def _write(folder: Path, ws: Workspace, day: date, days: Mapping[date, Manifest]) -> Facts:
    when = {"day": day, "gap": ws.settings.sessions.gap_minutes}
    urls = {
        name: [ws.url(manifest, f"{name}.parquet") for manifest in days.values() if name in manifest.facts]
        for name in EVENTS
    }
    with workers.database(ws) as con:
        for name in EVENTS:
            view_select(con, name, scan(urls[name], FIELDS[name]))
        for table in ("users", "runs", "pieces"):
            create_table(con, table, f"sessions/{table}", **when)
        create_view(con, "placed", "sessions/placed")
        write_parquet(con, folder / "searches.parquet", "sessions/stored_searches")
        if urls["clicks"] or urls["impressions"]:
            create_table(con, "claims", "sessions/claims", gap=when["gap"])
        if urls["clicks"]:
            view_select(con, "ad_events", "FROM clicks")
            write_parquet(con, folder / "clicks.parquet", "sessions/place_ad_events", **when)
        if urls["impressions"]:
            view_select(
                con, "ad_events", "SELECT *, CASE WHEN clicked THEN ts END AS clicked_at FROM impressions"
            )
            if urls["clicks"]:
                create_table(con, "folded", "sessions/fold_clicks")
                view_select(con, "ad_events", "FROM folded")
            write_parquet(con, folder / "impressions.parquet", "sessions/place_ad_events", **when)
        shared = query(con, "sessions/shared_users").fetchall() if "searches" in days[day].facts else []
    searches = [manifest.facts.get("searches", {}).get("digest") for manifest in days.values()]
    return {
        "searches_from": [when["gap"], *filter(None, searches)],
        "shared_users": {row[0]: row[1:] for row in shared},
    }
