import re
from dataclasses import replace
from datetime import date
from pathlib import Path

import pandas as pd
import pytest

from interest_tasks import pipeline
from interest_tasks.cli.interests import print_result
from interest_tasks.evaluation import evaluate
from interest_tasks.evaluation.artifacts import EVALUATION
from interest_tasks.interests.model import Model
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.profiles import profile
from interest_tasks.sessions.refresh import refresh
from interest_tasks.simulate.logs import simulate
from interest_tasks.simulate.scenario import SMALL
from interest_tasks.storage import pointers
from tests.workspaces import create, rows


def evaluation(ws):
    manifest = ws.require(EVALUATION.at(pointers.require_version(ws)))
    return manifest.facts, Path(ws.url(manifest, "report.html")).read_text(encoding="utf-8")


def build(folder, sources):
    ws = create(folder, sources)
    refresh(ws)
    pipeline.build(ws)
    return ws


def test_a_simulated_lift_is_reported_with_the_papers_figures(built):
    facts, page = evaluation(built)
    assert facts.verdict == "lift"
    assert all(figure in page for figure in ("Figure 4", "Figure 5", "Figure 6"))
    assert not re.search(r"<script|src=|href=\"[^#]|\bnan\b", page)


def test_the_views_agree_with_a_plain_count_from_the_log(built, con):
    plan = Plan.open(built, pointers.require_version(built))
    plan.log.attach(con)
    profile.attach(built, con, plan)
    evaluate.attach(built, con, plan.version)
    shown = con.sql(f"FROM people_impressions JOIN ads USING (ad_id) WHERE ts::DATE > '{plan.as_of}'").df()
    members = con.sql("FROM scores WHERE member").df()
    table = con.table("label_evaluation").df().set_index("label_id")
    model = Model.open(built, plan.version)
    carries = model.match(shown["keywords"].str.replace(",", " nought").tolist()).toarray()
    for label, carried in zip(model.labels, carries.T, strict=True):
        users = shown[carried].groupby("user_id")["clicked"].any()
        audience = users[users.index.isin(members["user_id"][members["label_id"] == label.label_id])]
        found = table.loc[label.label_id, ["impressed", "clicked", "audience_impressed", "audience_clicked"]]
        assert found.tolist() == [len(users), users.sum(), len(audience), audience.sum()]
    assert con.table("coverage").columns == ["k", "share"]


def test_the_report_names_no_user_and_no_sensitive_keyword(built, con):
    Plan.open(built, pointers.require_version(built)).log.attach(con)
    users = {user for (user,) in con.sql("SELECT DISTINCT user_id FROM people_searches").fetchall()}
    _, page = evaluation(built)
    words = set(re.findall(r"[\w-]+", re.sub(r"<svg.*?</svg>", "", page, flags=re.DOTALL)))
    assert re.search(r"Sensitive ones \([1-9]", page)
    assert not words & (users | {"poker", "diabetes", "insulin", "glucose"})


def test_a_new_version_reports_what_changed_and_keeps_an_advertisers_text_as_text(workspace, con):
    evaluate.attach(workspace, con, pointers.require_version(workspace))
    (members,) = con.execute("SELECT members FROM label_evaluation WHERE label = 'wedding'").fetchone()
    workspace.write("labels.toml", b'drop = ["wedding"]\n[add]\n"<i>crew" = ["helmet"]\n"<u>" = ["zzzz"]')
    pipeline.relabel(workspace)
    facts, page = evaluation(workspace)
    assert '"badge bad">wedding<' in page and '"badge good">&lt;i&gt;crew<' in page
    assert facts.members_lost >= members > 0
    assert "&lt;i&gt;crew" in page and "&lt;u&gt;" in page and "<i>crew" not in page and "<u>" not in page


def test_clicks_that_ignore_interests_earn_no_claim_and_a_day_without_clicks_is_left_out(tmp_path):
    sources = simulate(tmp_path / "log", replace(SMALL, clicks_follow_interests=False, robots=False))
    shown = pd.read_csv(sources["impressions"], dtype={"user_id": str})
    late = shown["ts"].str.startswith("2026-01-29")
    shown[shown["clicked"].astype(bool) & ~late].drop(columns="clicked").to_csv(
        tmp_path / "c.csv", index=False
    )
    shown.drop(columns="clicked").to_csv(sources["impressions"], index=False)
    facts, page = evaluation(build(tmp_path / "ws", sources | {"clicks": tmp_path / "c.csv"}))
    assert facts.verdict == "no lift" and "lift" not in facts.findings
    assert facts.uncovered_days == [date(2026, 1, 29)] and "2026-01-29" in page
    assert facts.impressions == pytest.approx(((shown["ts"] >= str(facts.first_day)) & ~late).sum(), rel=0.01)


def test_without_an_ad_log_the_report_has_coverage_and_searches(tmp_path, small_log):
    facts, page = evaluation(build(tmp_path / "ws", {"searches": small_log["searches"]}))
    assert (facts.verdict, facts.uncovered_days) == ("no ad log", [])
    assert facts.searching.precision["audience"] > facts.searching.precision["chance"]
    assert "Figure 5" in page and "Click-through" not in page


def test_impressions_without_an_ads_file_say_what_is_missing(tmp_path, small_log):
    sources = {name: small_log[name] for name in ("searches", "impressions")}
    facts, page = evaluation(build(tmp_path / "ws", sources))
    assert facts.verdict == "too little data" and "sources.ads" in page


def test_a_shop_without_ads_is_judged_by_purchases_that_a_plain_count_confirms(tmp_path, capsys):
    scenario = replace(SMALL, searches=8_000, users=600, days=12, interests=8, events=40_000)
    sources = simulate(tmp_path / "log", scenario, format="parquet")
    events = pd.read_parquet(sources["events"])
    events[events["ts"].dt.day != 14].to_parquet(sources["events"])
    ws = build(tmp_path / "ws", {name: sources[name] for name in ("searches", "events", "items")})
    facts, page = evaluation(ws)
    assert (facts.verdict, facts.sales.verdict) == ("no ad log", "lift")
    assert "The audiences buy more" in page and "No events have arrived for 2026-01-14" in page
    assert not re.search(r"Click-through|\bnan\b", page)

    [(purchases, revenue)] = rows(
        ws,
        f"SELECT count(*), sum(value) FROM events WHERE event = 'purchase' "
        f"AND ts >= '{facts.first_day}' AND bot_rule IS NULL",
    )
    assert (facts.purchases, facts.revenue) == (purchases, pytest.approx(revenue))
    [(conversion,)] = rows(
        ws, "SELECT sum(audience_buyers) / sum(members) FROM label_evaluation WHERE buyers > 0"
    )
    print_result(ws, facts.version)
    printed = capsys.readouterr().out
    assert f"{conversion:.2%}" in printed and "placebo" in printed and "click" not in printed
