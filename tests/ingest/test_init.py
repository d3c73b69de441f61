"""`init`, and the outside logs that must load whole."""

import json

import pytest
from typer.testing import CliRunner

from interest_tasks.cli import app
from interest_tasks.errors import UserError
from interest_tasks.ingest.init import init
from interest_tasks.sessions.health import day_health
from interest_tasks.sessions.refresh import refresh


def test_init_shows_rows_as_understood_and_writes_settings_that_ingest_follows(site, monkeypatch):
    monkeypatch.chdir(site.root)
    site.searches("007;2026-03-01T12:00+02:00;[red]tea", header="AnonID;QueryTime;search_term")
    shown = (
        CliRunner()
        .invoke(app, ["init", "new", "--searches", "searches/*.csv"], catch_exceptions=False)
        .output
    )
    assert all(text in shown for text in ("AnonID", "007", "2026-03-01 10:00:00", "[red]tea"))
    assert 'query = "search_term"' in (site.root / "new/interest-tasks.toml").read_text()
    monkeypatch.chdir("/")
    assert CliRunner().invoke(app, ["ingest", "-w", str(site.root / "new")]).exit_code == 0
    assert (site.root / "new/manifests/robots/2026-03-01.json").exists()


def test_init_writes_nothing_when_it_cannot_tell_and_takes_the_answer_as_a_setting(site):
    paths = {"searches": str(site.searches("u,01/02/2026 10:00,tea").root / "searches")}
    with pytest.raises(UserError, match=r"ambiguous.*time_format"):
        init(site.root / "new", paths)
    assert not (site.root / "new").exists()
    ws, _ = init(
        site.root / "new", paths, overrides=["sources.searches.time_format=%d/%m/%Y %H:%M", "holdout_days=3"]
    )
    assert [str(day) for day in refresh(ws)] == ["2026-02-01"]
    assert ws.settings.holdout_days == 3


def test_init_records_the_order_of_day_and_month_that_any_file_proves(site):
    site.searches("u,01/02/2026 10:00,tea").searches("u,13/02/2026 10:00,tea", file="b.csv")
    ws, _ = init(site.root / "new", {"searches": str(site.root / "searches")})
    assert [str(day) for day in refresh(ws)] == ["2026-02-01", "2026-02-13"]


def test_a_preset_is_not_forced_on_an_ad_servers_csv(site):
    site.put(
        "searches/a.json", [json.dumps({"client_id": "u", "timestamp": "2026-03-01", "user_query": "tea"})]
    )
    site.put("impressions/a.csv", ["user_id,timestamp,ad_id", "u,2026-03-01,x"])
    site.put("categories/a.csv", ["domain,category", "tea.example,Food"])
    ws, _ = init(site.root / "new", {name: str(site.root / name) for name in site.settings["sources"]}, "ubi")
    assert (ws.settings.sources.searches.preset, ws.settings.sources.impressions.preset) == ("ubi", None)


def test_a_mistyped_setting_gets_a_suggestion(site):
    with pytest.raises(UserError, match=r"Did you mean sources\.searches\.timezone"):
        init(site.root / "new", {"searches": "x"}, overrides=["sources.searches.time_zone=UTC"])


def test_a_raw_log_with_no_header_loads_whole(site, outside_data):
    raw = (outside_data / "excite/excite.log").read_text(encoding="utf-8")
    site.put("searches/excite.log", raw, header=["user_id", "ts", "query"], time_format="%y%m%d%H%M%S").load()
    rows = [tuple(line.split("\t")) for line in raw.removesuffix("\n").split("\n")]
    assert sorted(site.queries()) == sorted(query for _, _, query in set(rows) if query.strip())
    assert sum(day.searches + day.duplicates + day.rejected for day in day_health(site.ws)) == len(rows)


def test_a_ubi_export_loads_whole(tmp_path, outside_data):
    export = str(outside_data / "ubi/chorus.ndjson.gz")
    ws, _ = init(tmp_path, dict.fromkeys(("searches", "impressions", "clicks"), export), "ubi")
    refresh(ws)
    read = {version.key.split("/")[1]: version.facts for version in ws.manifests("files")}
    assert {name: facts["rows"] for name, facts in read.items()} == {
        "searches": 473,
        "impressions": 1999,
        "clicks": 287,
    }
    assert {facts["rows"] + facts["skipped"] for facts in read.values()} == {2 * (473 + 3448)}


@pytest.mark.parametrize("more", [["b.csv"], ["--searches", "b.csv"]])
def test_a_second_path_for_a_source_is_not_passed_over(tmp_path, more):
    result = CliRunner().invoke(app, ["init", str(tmp_path), "--searches", "a.csv", *more])
    assert "a glob in quotes" in str(result.exception)


def test_init_does_not_adopt_a_data_folder(site):
    site.searches("u,2026-03-01,tea")
    (site.root / "data").mkdir()
    with pytest.raises(UserError, match="folder called data"):
        init(site.root, {"searches": str(site.root / "searches")})


def test_logs_inside_the_workspace_are_named_relative_to_it(site, monkeypatch):
    monkeypatch.chdir(site.searches("u,2026-03-01,tea").root / "searches")
    ws, _ = init("..", {"searches": "*.csv"})
    assert ws.settings.sources.searches.path == "searches/*.csv"


def test_a_later_file_may_lack_an_optional_column_that_init_found(site):
    site.searches("u,2026-03-01,tea,Rome", header="user_id,ts,query,City")
    ws, _ = init(site.root / "new", {"searches": str(site.root / "searches")})
    site.searches("u,2026-03-02,tea", file="b.csv")
    assert len(refresh(ws)) == 2


def test_text_settings_are_taken_as_typed_or_refused(site):
    paths = {"searches": str(site.searches("u\t2026-03-01\ttea", header="user\tts\tq").root / "searches")}
    with pytest.raises(UserError, match="not an encoding"):
        init(site.root / "new", paths, overrides=["sources.searches.encoding=base64"])
    _, (preview,) = init(site.root / "new", paths, overrides=[r"sources.searches.delimiter=\t"])
    assert preview.rows[0]["query"] == "tea"


def test_init_reads_only_the_start_of_a_log_that_is_still_being_written(site, monkeypatch):
    monkeypatch.setattr("interest_tasks.ingest.formats.reading._BLOCK_CHARACTERS", 500)
    site.put("searches/a.csv", "user_id,ts,query\n" + "u,2026-03-01 10:00:00,tea\n" * 1000 + "u,2026-03")
    _, [preview] = init(site.root / "new", {"searches": str(site.root / "searches")})
    assert preview.rows[0]["query"] == "tea"
