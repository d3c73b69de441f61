from interest_tasks.interests import parameters
from interest_tasks.interests.plan import plan_build
from interest_tasks.interests.profiles.read_events import read_events
from interest_tasks.sessions.refresh import refresh
from interest_tasks.storage import database
from tests.audiences.define.conftest import write_shop
from tests.workspaces import create


def test_the_number_of_shards_changes_neither_leads_nor_opened_items(tmp_path, monkeypatch):
    monkeypatch.setattr(parameters, "MAX_VOTERS", 5)
    sources = write_shop(tmp_path)
    header, *events = sources["events"].read_text().splitlines()
    few = [row for row in events if len(row.partition(",")[0]) == 2]  # Some shards then have none.
    sources["events"].write_text("\n".join([header, *few]))
    ws = create(tmp_path / "workspace", sources)
    refresh(ws)
    plan = plan_build(ws)

    def read(shards):
        folder = tmp_path / str(shards)
        folder.mkdir()
        with database.connect(ws) as con:
            read_events(con, plan, shards, folder, folder / "days.parquet")
            days = con.read_parquet(str(folder / "days.parquet"))
            [(most,)] = con.sql(
                "SELECT max(n) FROM (SELECT count(DISTINCT user_id) AS n FROM all_leads GROUP BY item_id)"
            ).fetchall()
            return most, con.table("all_leads").order("ALL").fetchall(), days.order("ALL").fetchall()

    most, leads, days = read(1)
    assert most == 5 and len(days) > 50
    assert read(12) == (most, leads, days)
