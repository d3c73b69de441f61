from itertools import permutations

import pytest

from tests.interests.searches import Log, label, on_topic

DOGS = ["dog food", "dog bed", "dog leash", "puppy food"]
HOT_DOGS = ["hot dog buns", "hot dog maker", "ketchup"]
WOMEN = ["womens running shoes", "womens boots", "high heels"]
MEN = ["mens running shoes", "mens boots", "mens loafers"]


@pytest.fixture(scope="module", params=["encoder", "no encoder"])
def shop(request):
    """Most people search once, and half of those who type "dog" want a sausage."""
    aisles = [DOGS, HOT_DOGS, WOMEN, MEN, ["tent", "sleeping bag"], ["laptop", "printer ink"]]
    themes = [[query] for aisle in aisles for query in aisle] * 20
    themes += [list(pair) for aisle in aisles for pair in permutations(aisle, 2)] * 4
    return Log(themes, request.getfixturevalue("encoder") if request.param == "encoder" else None)


def test_a_common_other_sense_does_not_draw_the_label_to_itself(shop):
    judge = shop.judge(label("dog"))
    assert on_topic(judge, DOGS[:3] + HOT_DOGS) == DOGS[:3]
    assert judge.other_senses[0] == ["hot dog"]


def test_a_seed_brings_back_a_phrase_that_was_another_sense(shop):
    assert "hot dog buns" in on_topic(shop.judge(label("dog", "hot dog")), HOT_DOGS)


def test_a_look_alike_that_other_people_search_for_stays_out(shop):
    found = on_topic(shop.judge(label("womens running shoes")), WOMEN + MEN)
    assert "womens running shoes" in found
    assert not set(found) & set(MEN)


def test_a_keyword_that_has_only_unlike_senses_counts_in_all_of_them():
    aisles = [
        [f"{name} lessons", f"{name} shop", f"used {name}"] for name in ("piano", "tennis", "salsa", "ski")
    ]
    lessons = [aisle[0] for aisle in aisles]
    assert on_topic(Log(aisles * 20).judge(label("lessons")), [*lessons, "piano shop"]) == lessons
