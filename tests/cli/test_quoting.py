import interest_tasks as it
from interest_tasks.cli.estimates import print_estimate


def test_the_terminal_shows_the_verdict_and_the_forecast_for_the_chosen_dates(built, capsys):
    print_estimate(built, "cycling OR golf", None, "2026-02-09", "2026-02-15", 0.1)
    said = " ".join(capsys.readouterr().out.split())
    found = it.estimate(built, "cycling OR golf", start="2026-02-09", end="2026-02-15", control_share=0.1)
    assert f"Verdict {found.verdict.headline}" in said
    assert "Forecast, 2026-02-09 to 2026-02-15" in said
    assert "relevant ads {:,} {:,} to {:,}".format(*found.forecast.relevant_ads) in said
