"""Rows logged while a query is typed: sql/sessions/sessionize/keystrokes.sql on literal rows."""

from datetime import datetime, timedelta

START = datetime(2026, 3, 1, 10, 0, 1)
MEANT = "SELECT user_id, list(query ORDER BY ts, query) FROM people_searches GROUP BY 1"


def keys(text, first=1):
    return [text[:length] for length in range(first, len(text) + 1)]


def rows(user, *steps, whole_seconds=False):
    """Each text follows the last by 0.3 seconds, and a number adds a pause."""
    second, found = 0.0, []
    for step in steps:
        if isinstance(step, str):
            found.append(
                f"{user},{START + timedelta(seconds=int(second) if whole_seconds else second)},{step}"
            )
        second += 0.3 if isinstance(step, str) else step
    return found


def test_typing_is_folded_into_the_query_that_was_meant(site):
    cases = {
        "plain": (keys("rain jacket"), ["rain jacket"]),
        "backspace": ([*keys("tenr"), "ten", *keys("tent pegs", 4)], ["tent pegs"]),
        "last backspace": ([*keys("tents"), "tent"], ["tent"]),
        "insertion": ([*keys("bke lock"), 2, "bike lock"], ["bike lock"]),
        "hesitation": ([*keys("kay"), 7, *keys("kayak", 4)], ["kayak"]),
        "suggestion": ([*keys("jakc"), 4, "Rain Jacket"], ["Rain Jacket"]),
        "enter": ([*keys("sofa"), 5, "sofa"], ["sofa"]),
        "debounced": (["wat", 1, "waterpr", 1, "waterproof"], ["waterproof"]),
        "composed": (["k", "か", "かb", "かば", "かばn", "かばん", "鞄"], ["鞄"]),
        "korean": (["ㅈ", "자", "잦", "자저", "자전", "자전ㄱ", "자전거"], ["자전거"]),
        "korean refined": (["자전거", 2, "자전거 헬멧", 2, "소파"], ["자전거", "자전거 헬멧", "소파"]),
        "refined": ([*keys("bike"), 30, *keys("bike lock", 6)], ["bike", "bike lock"]),
        "cleared": ([*keys("tent"), 5, "ten", "te", "t", *keys("stove")], ["tent", "stove"]),
        "replaced": ([*keys("road bike"), 2, *keys("stove")], ["road bike", "stove"]),
        "not typed": (["bike", 2, "bike lock", 8, "bike locks"], ["bike", "bike lock", "bike locks"]),
    }
    site.searches(*(row for user, (steps, _) in cases.items() for row in rows(user, *steps))).load()
    assert dict(site.rows(MEANT)) == {user: meant for user, (_, meant) in cases.items()}


def test_whole_seconds_lose_the_order_of_keys_but_not_the_query(site):
    typed = rows("u", *keys("watrp"), "watr", *keys("waterproof jacket", 3), whole_seconds=True)
    assert site.searches(*reversed(typed)).load().rows(MEANT) == [("u", ["waterproof jacket"])]


def test_searches_in_one_tick_of_a_coarse_clock_are_not_typing(site):
    site.searches(*(f"u,2026-03-01 10:01,{query}" for query in ("sofa", "tent", "tents"))).load()
    assert site.rows(MEANT) == [("u", ["sofa", "tent", "tents"])]


def test_keystrokes_stay_in_the_views_with_their_ads_and_the_session_counts_one_search(site):
    site.searches(*rows("u", *keys("rain jacket"), whole_seconds=True))
    site.put(
        "impressions/a.csv", ["user_id,ts,ad_id", *rows("u", "early", 3, "last", whole_seconds=True)]
    ).load()
    assert site.rows("SELECT (SELECT count(*) FROM searches), count(*) FROM keystrokes") == [(11, 10)]
    assert site.rows("SELECT searches, bot_rule FROM sessions") == [(1, None)]
    shown = dict(site.rows("SELECT ad_id, query FROM people_impressions JOIN searches USING (search_id)"))
    assert shown.keys() == {"early", "last"}
    assert shown["last"] == "rain jacket"


def test_typing_over_midnight_is_one_search_whichever_day_comes_first(site):
    site.searches("u,2026-03-02 00:00:00.2,tent", file="b.csv").load()
    site.searches("u,2026-03-01 23:59:59.5,te", "u,2026-03-01 23:59:59.8,ten").load()
    assert site.rows(MEANT) == [("u", ["tent"])]
    assert site.queries() == ["te", "ten", "tent"]


def test_folding_can_be_turned_off(site):
    site.settings["sessions"] = {"fold_keystrokes": False}
    assert site.searches(*rows("u", *keys("rug"))).load().rows(MEANT) == [("u", ["r", "ru", "rug"])]
