from interest_tasks.ingest.artifacts import FILE
from interest_tasks.ingest.drops import drop, restore
from interest_tasks.ingest.files import file_versions
from interest_tasks.storage.artifacts import ANY
from interest_tasks.storage.migrations import replaced_rows


def store(ws, number, times, **facts):
    """A version as format 1 stored it, with a piece of two rows for each (first, last)."""
    days = {
        first[:10]: {"rows": 2, "distinct": 2, "digest": first, "first": first, "last": last}
        for first, last in times
    }
    span = [times[0][0], times[-1][1]]
    counts = {"rows": 2 * len(days), "skipped": 0, "suppressed": 0, "rejected": 0}
    facts = (
        {"file": "a", "stamp": str(number), "reading": "r", "days": days, "span": span, "bulk_from": span[0]}
        | counts
        | facts
    )
    ws.record(ANY.at(f"files/searches/a/{number:08d}"), number, facts)


def test_the_same_rows_stand_and_a_second_upgrade_changes_nothing(site):
    ws, corrected = site.ws, ("2026-03-01 10:00", "2026-03-01 20:00")
    store(ws, 1, [("2026-03-01 09:00", "2026-03-01 23:00")])
    store(ws, 2, [corrected])
    store(ws, 3, [("2026-03-02 09:00", "2026-03-02 23:00")])
    replaced_rows.record(ws)
    history = ws.manifests(FILE)
    standing = [file_versions.standing(version, history[-1]) for version in history]
    assert [piece.replaced for days in standing for piece in days.values()] == [[corrected], [], []]
    replaced_rows.record(ws)
    assert ws.manifests(FILE) == history


def test_days_that_had_expired_are_noted(site):
    store(
        site.ws, 1, [("2026-03-05 09:00", "2026-03-05 23:00")], span=["2026-03-01 09:00", "2026-03-05 23:00"]
    )
    replaced_rows.record(site.ws)
    assert site.ws.manifests("files")[0].facts["expired"] == "2026-03-04"


def test_a_day_dropped_under_an_old_digest_stays_dropped_when_its_file_grows(site):
    rows = ["u,2026-03-01,bad", "u,2026-03-02,a"]
    ws = site.searches(*rows).load().ws
    path = f"manifests/{ws.manifests('files')[0].key}.json"
    stored = ws.read_json(path)
    stored["facts"]["days"]["2026-03-01"]["digest"] = "0F1"
    ws.write_json(path, stored)
    drop(ws, "2026-03-01")
    assert site.searches(*rows, "u,2026-03-03,b").load().queries() == ["a", "b"]
    restore(ws, "2026-03-01")
    assert site.load().queries() == ["bad", "a", "b"]


def test_a_rotated_log_outlives_the_loss_of_the_format_record(site):
    site.searches("u,2026-03-01,a").load().searches("u,2026-03-02,b").load().ws.delete("format.json")
    assert site.queries() == ["a", "b"]
