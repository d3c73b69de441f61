import pytest

from interest_tasks.errors import UserError
from interest_tasks.settings import Settings, load


def test_an_override_beats_the_environment_which_beats_the_file(monkeypatch):
    monkeypatch.setenv("INTEREST_TASKS_HOLDOUT_DAYS", "2")
    monkeypatch.setenv("INTEREST_TASKS_THEMES__THRESHOLD", "2")
    text = "holdout_days = 1\n[themes]\nthreshold = 1\nmax_queries = 10"
    settings = load(text, ["themes.threshold=3", 'labels.allow=["wine"]', "memory_limit=12GB"])
    assert (settings.holdout_days, settings.themes.threshold, settings.themes.max_queries) == (2, 3, 10)
    assert (settings.labels.allow, settings.memory_limit) == (["wine"], 12 * 10**9)


@pytest.mark.parametrize(
    ("text", "overrides", "message"),
    [
        ("holdout_day = 3", [], "Did you mean holdout_days"),
        ("[themes]\ntreshold = 1", [], "Did you mean themes.threshold"),
        ("max_queries = 5", [], "Did you mean themes.max_queries"),
        ("", ["holdout_days=0"], "holdout_days: Input should be greater than or equal to 1"),
        ("", ["holdout_days"], "key=value"),
        ("holdout_days = ", [], "not valid TOML"),
    ],
)
def test_a_mistake_is_named(text, overrides, message):
    with pytest.raises(UserError, match=message):
        load(text, overrides)


def test_pinned_settings_are_read_back_with_no_regard_to_the_environment(monkeypatch):
    monkeypatch.setenv("INTEREST_TASKS_SOURCES__SEARCHES__TIMEZONE", "Europe/Paris")
    monkeypatch.setenv("INTEREST_TASKS_LABELS__MIN_USERS", "7")
    assert load("[sources.searches]\npath = 'a.csv'").sources.searches.timezone == "Europe/Paris"
    assert Settings(labels={"max_labels": 9}).labels.min_users is None


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("LABELS__ALLOW", "INTEREST_TASKS_LABELS. Write a list as JSON"),
        ("PRIVACY_RETENTION_DAYS", "mean INTEREST_TASKS_PRIVACY__RETENTION_DAYS"),
        ("PRIVCY__RETENTION_DAYS", "mean INTEREST_TASKS_PRIVACY__RETENTION_DAYS"),
        ("RETENTION_DAYS", "mean INTEREST_TASKS_PRIVACY__RETENTION_DAYS"),
        ("HOLDOUT_DAY", "mean INTEREST_TASKS_HOLDOUT_DAYS"),
    ],
)
def test_a_mistyped_variable_is_an_error(monkeypatch, name, message):
    monkeypatch.setenv(f"INTEREST_TASKS_{name}", "poker")
    with pytest.raises(UserError, match=message):
        load("")


def test_variables_that_only_share_our_prefix_are_left_alone(monkeypatch):
    before = load("")
    for name in ("WORKSPACE", "SUPPRESSION_KEY", "SERVICE_HOST", "PORT_80_TCP", "AUDIENCES_PORT", "IMAGE"):
        monkeypatch.setenv(f"INTEREST_TASKS_{name}", "x")
    assert load("") == before
