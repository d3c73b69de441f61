from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from interest_tasks.interests.histories import Histories
from interest_tasks.interests.keywords import encode
from interest_tasks.interests.labels import readings
from interest_tasks.interests.labels.screen import Readings, Screen
from interest_tasks.interests.labels.sensitive import TOPICS
from interest_tasks.text.tokens import keys_of
from tests.interests.searches import Log

THEMES = [
    ["hotel", "hotel beach", "motel"],
    ["rug", "rug bedroom", "carpet"],
    ["zorbex", "zorbex plus", "quillafen"],
    ["velmora", "insulin", "diabetes recipe", "glucose"],
    ["loan", "auto loan", "bank"],
] * 20


def screen_of(themes):
    """With no encoder. Each theme is a user of its own."""
    log = Log(themes)
    ids = [[log.space.index[term] for term in key.split()] for key in keys_of(log.queries, "en")]
    zeros = np.zeros(len(ids), np.int32)
    columns = dict.fromkeys(("session", "theme_id", "day"), zeros) | {
        "user_id": log.user.astype(str),
        "latest": zeros == 0,
        "terms": pa.array(ids, pa.list_(pa.int32())),
    }
    queries = Histories.of(pa.table(columns), len(log.space.terms))
    return Screen(queries, log.space.terms, log.space, readings.with_lists(log.space, None))


def verdict(screen, word):
    return screen.verdicts(encode([word], screen.space.index))[0]


@pytest.mark.parametrize(
    ("word", "finding", "reason"),
    [
        ("rug", "harmless", ""),
        ("zorbex", "unknown", "not recognisably"),
        ("velmora", "suspect", "look sensitive (health)"),
        ("insulin", "sensitive", "listed as sensitive (health)"),
    ],
)
def test_only_a_recognisably_harmless_keyword_is_cleared(word, finding, reason):
    found = verdict(screen_of(THEMES), word)
    assert found.finding == finding
    assert reason in found.reason


def test_lone_sensitive_queries_do_not_taint_the_ordinary_words_in_them():
    screen = screen_of([*THEMES, *[["hotel"], ["hotel beach"], ["casino hotel"]] * 500])
    assert verdict(screen, "hotel").finding == "harmless"
    assert (screen.space.index["hotel"],) not in screen.barred


def test_an_ordinary_word_is_held_when_it_is_only_typed_on_a_sensitive_topic():
    assert verdict(screen_of([*THEMES, *[["stoma bag", "ostomy"]] * 20]), "bag").finding == "suspect"


def test_a_brand_in_sensitive_company_is_no_evidence_and_taints_nothing_in_turn():
    screen = screen_of([*THEMES, *[["velmora", "zorbex"]] * 3])
    barred = {screen.terms[keyword[0]] for keyword in screen.barred if len(keyword) == 1}
    assert barred == {"velmora", "insulin", "diabetes", "glucose"}


def test_misspellings_and_compounds_read_as_the_listed_word():
    words = ["lezbian", "schuldenfrei", "hundebett", "zorbex"]
    space = Log([words] * 3).space
    risk, harmless, _ = (
        column[[space.index[word] for word in words]] for column in readings.with_lists(space, None)
    )
    assert (risk.tolist(), harmless.tolist()) == ([1, 1, 0, 0], [0, 0, 1, 0])


def test_unknown_brands_in_its_company_do_not_hold_a_harmless_word():
    screen = screen_of([*THEMES, *[["tennis", "zorbex", "quillafen"]] * 20])
    assert verdict(screen, "tennis").finding == "harmless"


def test_unknown_brands_in_its_company_hold_a_phrase_that_is_only_made_of_harmless_words():
    screen = screen_of([*THEMES, *[["blue jacket", "zorbex", "quillafen"]] * 20])
    assert verdict(screen, "blue jacket").finding == "unknown"


@pytest.mark.parametrize(("companion", "finding"), [("quillafen", "harmless"), ("cannabis", "unknown")])
def test_ordinary_words_do_not_vouch_for_each_other_beside_a_sensitive_one(companion, finding):
    theme = ["zorbex cake", "tent", "cookies", "zorbex", "velmora", companion]
    assert verdict(screen_of([theme] * 20), "zorbex cake").finding == finding


def test_the_harmless_use_of_a_word_does_not_vouch_for_another():
    themes = [["cookie cutter", "cake pan", "whisk"], ["cookie zorbex", "quillafen", "plimtor"]] * 20
    assert verdict(screen_of(themes), "cookie").finding == "unknown"


def test_one_persons_sensitive_company_holds_nothing():
    themes = [*THEMES, *[["plimtor", "tent", "quillafen"]] * 19, ["plimtor", "insulin"]]
    assert verdict(screen_of(themes), "plimtor").finding == "harmless"


def test_where_nobody_searches_twice_an_ordinary_word_does_not_vouch_for_an_unknown_one():
    queries = ["inogen battery", "battery charger", "car battery", "barrier ring", "gold ring"]
    screen = screen_of([[query] for query in queries] * 20)
    found = [verdict(screen, key).finding for key in ("inogen", "barrier ring", "battery", "gold ring")]
    assert found == ["unknown", "unknown", "harmless", "harmless"]


@pytest.mark.parametrize(
    ("queries", "keyword", "finding"),
    [
        (["sleeping in car"], "car", "unknown"),
        (["golden teacher", "golden teacher spores"], "golden teacher", "unknown"),
        (["barrier rings", "barrier rings", "gold ring"], "ring", "unknown"),
        (["fish scale"], "fish scale", "unknown"),
        (["fish scale"], "scale", "unknown"),
        (["black box"], "box", "unknown"),
        (["ohio credit"], "ohio credit", "unknown"),
        (["arm pump", "bike pump"], "pump", "unknown"),
        (["arm pump", "bike pump"], "bike pump", "harmless"),
        (["makita drill"], "makita drill", "harmless"),
        (["stuhlprobe"], "stuhlprobe", "unknown"),
        (["round jute rug", "jute rug sale"], "jute rug", "harmless"),
        (["zorbex coffee mug"] * 3 + ["coffee"] * 2, "coffee", "harmless"),
        (["zorbex coffee mug"] * 3 + ["coffee"], "coffee", "unknown"),
        (["french press", "small french press"], "french press", "harmless"),
        ([f"zorbex{letter} sofa" for letter in "abcdefghijklmno"] + ["sofa"] * 8, "sofa", "harmless"),
    ],
)
def test_with_no_company_a_keyword_is_held_for_a_strange_word_that_keeps_coming(queries, keyword, finding):
    assert verdict(screen_of([[query] for query in queries] * 20), keyword).finding == finding


def test_one_sensitive_word_in_a_long_brief_is_noticed():
    def read(text):
        return Readings(np.array([float(text == "lonely")]), np.zeros(1), np.array([TOPICS.index("health")]))

    screen = replace(screen_of(THEMES), read=read)
    assert screen.suggested_by("people who feel lonely and sad") == "health"
    assert screen.suggested_by("people who go fishing") is None
