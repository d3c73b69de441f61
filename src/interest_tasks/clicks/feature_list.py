"""Every feature by name: its level, and what a log must hold for it to mean anything."""

from dataclasses import dataclass

TOPICS = 14
"""How many categories, and how many intent types, the paper has."""
VOCABULARY = 20_000
"""The most terms, locations or domains that get an id."""
ENSEMBLE_SIZES = (15, 25, 35, 45)
"""How many random halves of the features the paper's ensembles have."""


@dataclass(frozen=True)
class Feature:
    name: str
    level: str
    needs: str | None = None
    ids: bool = False
    """A list of ids in the vocabulary, not a number or a vector."""


def _previous(n: int) -> list[Feature]:
    return [
        Feature(f"previous_{n}_page", "previous", "pages"),
        Feature(f"previous_{n}_seconds", "previous"),
        Feature(f"previous_{n}_ads", "previous"),
        Feature(f"previous_{n}_clicked", "previous"),
        Feature(f"previous_{n}_clicks", "previous"),
        Feature(f"previous_{n}_clicks_by_rank", "previous", "positions"),
        Feature(f"previous_{n}_domains", "previous", "domains", ids=True),
        Feature(f"previous_{n}_ad_categories", "previous", "ads"),
        Feature(f"previous_{n}_ad_intents", "previous", "ads"),
    ]


def _level(level: str, names: str, needs: str | None = None) -> list[Feature]:
    return [Feature(name, level, needs) for name in names.split()]


PAPER = [
    *_level("current", "step term_count is_url query_type similarity overlap query_intents"),
    Feature("query_terms", "current", ids=True),
    Feature("query_categories", "current", "ads"),
    Feature("location", "current", "locations", ids=True),
    Feature("first_terms", "first", ids=True),
    Feature("first_seconds", "first"),
    *_previous(1),
    *_previous(2),
    Feature("repeated_ads", "previous"),
    *_level("context", "session_ads session_clicks session_click_rate session_query_intents"),
    *_level("context", "streak_clicks streak_searches searches_since_click"),
    *_level("context", "ads_by_rank clicks_by_rank click_rate_by_rank", "positions"),
    *_level("context", "session_query_categories session_ad_categories session_ad_intents trail", "ads"),
]
GUO = [
    "query_terms",
    "term_count",
    "query_length",
    "is_url",
    "previous_1_clicked",
    "previous_1_clicks",
    "previous_1_seconds",
    "session_clicks",
]
"""Guo and Agichtein's Query and Click groups, as far as a server's log records them."""

HISTORY = [
    Feature("query_length", "current"),
    Feature("page", "current", "pages"),
    *_level("history", "user_history user_recent own_query own_terms own_pairs"),
    *_level("history", "query_history term_history pair_history"),
]
FEATURES = {feature.name: feature for feature in (*PAPER, *HISTORY)}


def names(features: list[Feature]) -> list[str]:
    return [feature.name for feature in features]


def left_out(lacking: list[str]) -> list[str]:
    return [feature.name for feature in FEATURES.values() if feature.needs in lacking]
