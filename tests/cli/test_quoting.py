import interest_tasks as it
from interest_tasks.audiences.rankings.traffic import Traffic
from interest_tasks.cli.estimates import print_estimate


def test_the_terminal_shows_the_verdict_and_the_forecast_for_the_chosen_dates(built, capsys):
    print_estimate(built, "cycling OR golf", None, "2026-02-09", "2026-02-15", 0.1)
    said = " ".join(capsys.readouterr().out.split())
    found = it.estimate(built, "cycling OR golf", start="2026-02-09", end="2026-02-15", control_share=0.1)
    assert f"Verdict {found.verdict.headline}" in said
    assert "Forecast, 2026-02-09 to 2026-02-15" in said
    assert "matching ads {:,} {:,} to {:,}".format(*found.forecast.relevant_ads) in said
    assert "only those whose keywords name cycling or golf. Ads on the same topics" in said


def test_the_forecast_names_a_label_that_no_ad_matches(built, monkeypatch):
    [golf] = it.estimate(built, "golf").definition.label_ids(positive_only=True)
    totals, unseen = Traffic.totals, [f"label/{golf}"]
    monkeypatch.setattr(Traffic, "totals", lambda self, some: totals(self, some) * (some != unseen))
    assert it.estimate(built, "cycling OR golf").forecast.counted == (
        "Matching ads are only those whose keywords name cycling. No recent ad's keywords name golf. "
        "Ads on the same topics in other words are missed, so there may be far more. "
        "To count an advertiser's own ads, choose their campaign."
    )
