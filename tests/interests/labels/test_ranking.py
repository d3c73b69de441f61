import pytest

from interest_tasks.interests.label import Label, label_id
from tests.interests.labels.surveys import THEMES, Log
from tests.interests.searches import label


@pytest.fixture(scope="module")
def log(encoder):
    return Log(THEMES, encoder, old=[["sled", "wooden sled"]] * 8)


@pytest.fixture(scope="module")
def found(log):
    return log.labels()


def keywords(labels):
    return {key for one in labels.values() for key in one.keys}


@pytest.mark.parametrize("with_encoder", [True, False])
def test_fragments_go_and_whole_phrases_stay(log, with_encoder):
    published = keywords((log if with_encoder else Log(THEMES)).labels())
    assert {"real estate", "hotel", "chandelier", "golf"} <= published
    assert not published & {"hotel near", "size chandelier", "estate"}


def test_two_fragments_of_a_longer_name_give_way_to_it():
    published = keywords(Log([*THEMES, *[["robot vacuum cleaner"]] * 8]).labels())
    assert {key for key in published if "vacuum" in key} == {"robot vacuum cleaner"}


def test_twins_merge_and_rivals_do_not(found):
    [tv] = (one for one in found.values() if "tv" in one.keys)
    assert {label_id("tv"), label_id("television")} <= tv.ids
    assert found["ford"].ids.isdisjoint(found["toyota"].ids)


@pytest.mark.parametrize("name", ["tv", "television"])
def test_the_twin_that_named_the_label_before_still_does(log, name):
    assert log.labels([label(name, advertiser=False)])[name].label_id == label_id(name)


def test_two_labels_that_become_twins_keep_both_ids(log):
    after = log.labels([label(name, advertiser=False) for name in ("tv", "television")])
    assert sum({label_id("tv"), label_id("television")} <= one.ids for one in after.values()) == 1


def test_two_labels_that_saved_audiences_use_do_not_become_twins(log):
    before = [label(name, advertiser=False) for name in ("tv", "television")]
    after = log.labels(before, kept=[one.label_id for one in before])
    assert [after[one.label].ids for one in before] == [one.ids for one in before]


def test_a_twin_that_a_saved_audience_uses_stays_when_the_two_part(log):
    before = label("golf", "sled", advertiser=False)
    before.aliases.append(label_id("sled"))
    assert log.labels([before], kept=[label_id("sled")])["sled"].label_id == label_id("sled")


def test_a_word_of_two_senses_is_left_out_unless_a_saved_audience_uses_it(log, found):
    assert "apple" not in found
    apple = label("apple", advertiser=False)
    assert "apple" not in log.labels([apple])
    assert "apple" in log.labels([apple], kept=[apple.label_id])


def test_a_word_whose_evidence_has_expired_is_no_label(log, found):
    assert not any("sled" in key for key in keywords(found))
    assert "sled" not in log.labels([label("sled", advertiser=False)])


def test_a_rebuild_of_the_same_log_changes_no_id_or_parent(log, found):
    again = log.labels(found.values())
    assert {(x.label_id, x.parent) for x in again.values()} == {
        (x.label_id, x.parent) for x in found.values()
    }


def test_makes_go_under_cars_and_topics_under_nothing(found):
    assert found["ford"].parent == found["car"].label_id
    assert [found[name].parent for name in ("car", "golf", "dog", "chandelier")] == [None] * 4


def test_each_interest_is_named_before_any_is_named_again(found):
    ranked = list(found)
    assert max(map(ranked.index, ["golf", "dog", "fishing", "wedding"])) < ranked.index("golf putter")


def test_a_phrase_goes_under_its_word(found):
    assert found["golf putter"].parent == found["golf"].label_id


def test_a_parent_is_always_a_published_label(log):
    assert log.labels(drop=["car"])["ford"].parent is None
    merged = log.labels(merge={"golf": ["car"]})
    assert {one.parent for one in merged.values()} <= {None, *(one.label_id for one in merged.values())}


def test_a_description_holds_only_common_plain_and_harmless_queries():
    odd = [["dog", "dog diabetes", "dog call 555 123 4567", "=dog food", "dog food"]] * 5
    description = Log([*THEMES, *odd, *[["dog sweater"]] * 4]).labels()["dog"].description
    assert description[0] == "dog food"
    assert set(description) == {"dog food", "dog collar", "dog leash"}


def test_a_label_keeps_its_children_when_seeds_are_added_under_its_name(log, found):
    assert log.labels(add={"car": ["toyota"]})["ford"].parent == found["car"].label_id


def test_a_label_takes_in_its_translation():
    found = Log([*THEMES, *[["hund"]] * 12]).labels()
    assert "hund" not in found
    assert "hund" in found["dog"].keywords


def test_a_word_that_only_describes_others_is_no_label():
    things = [[f"cordless {thing}", thing] for thing in ("drill", "sander", "saw", "grinder")] * 8
    found = Log([*THEMES, *things]).labels()
    assert "cordless drill" in found
    assert "cordless" not in found


def test_a_description_pools_the_people_who_typed_the_same_words():
    spread = [["dog", query] for query in ("dog sweater", "sweaters for dogs", "red dog sweater") * 2]
    assert "dog sweater" in Log([*THEMES, *spread]).labels()["dog"].description


def test_a_topic_that_only_ever_starts_its_queries_is_a_label(encoder):
    themes = [[f"guitar {thing}" for thing in ("strings", "chords", "lessons", "capo")]] * 12
    assert "guitar" in keywords(Log([*THEMES, *themes], encoder).labels())


def test_added_names_that_differ_in_a_digit_are_two_labels_and_take_no_other_ones_place():
    found = Log(THEMES).labels(add={"golf 1": ["putter"], "golf 2": ["bait"]})
    assert (found["golf 1"].keywords[-1], found["golf 2"].keywords[-1]) == ("putter", "bait")
    assert len({found[name].label_id for name in ("golf", "golf 1", "golf 2")}) == 3


def test_an_added_label_still_answers_to_its_stored_id():
    stored = Label(label_id("wave"), "wave 1", ["putter"], ["putter"], advertiser=True)
    assert stored.label_id in Log(THEMES).labels([stored], add={"wave 1": ["putter"]})["wave 1"].ids


def test_a_found_label_with_a_lone_letter_in_its_name_is_edited_by_that_name():
    log = Log([*THEMES, *[["rock n roll"]] * 8, *[["rock n roll", "guitar", "piano"]] * 8])
    assert "rock n roll" in log.labels()
    assert "rock n roll" not in log.labels(drop=["Rock n Roll"])
