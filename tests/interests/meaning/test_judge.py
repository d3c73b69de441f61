from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from interest_tasks.interests import parameters
from interest_tasks.interests.meaning.judge import Judge
from tests.interests.searches import THEMES, Log, label, on_topic


@pytest.fixture(scope="module")
def log(encoder):
    return Log(THEMES, encoder)


def test_a_query_counts_by_its_meaning_without_the_keyword(log):
    queries = ["puppy", "piano lessons", "dog unheardof", "unheardof", ""]
    assert on_topic(log.judge(label("dog")), queries) == ["puppy", "dog unheardof"]


def test_another_sense_of_a_keyword_does_not_count(log):
    judge = log.judge(label("garden"))
    assert on_topic(judge, ["olive garden", "olive garden menu", "flower garden"]) == ["flower garden"]
    assert "olive garden" in judge.other_senses[0]


def test_another_languages_topics_are_learnt_from_the_log_and_kept_apart(log):
    judge = log.judge(label("hundefutter"), label("bicycle"))
    queries = ["hundeleine", "fahrradhelm", "rasenmäher kaufen"]
    assert [on_topic(judge, queries, column) for column in (0, 1)] == [["hundeleine"], ["fahrradhelm"]]


def test_an_exclusion_holds_for_its_own_label_only(log):
    judge = log.judge(label("dog", exclusions=["Collars", "puppy"]), label("dog"))
    queries = ["dog collar", "puppy", "dog food"]
    assert [on_topic(judge, queries, column) for column in (0, 1)] == [["dog food"], queries]


def test_a_sensitive_query_is_no_evidence_even_if_nobody_typed_the_word_before(log):
    judge = log.judge(label("dog"), sensitive=["epilepsy", "food stamp"])
    assert len(judge.judge(["dog for epilepsy", "dog food stamps"]).label) == 0


def test_an_allowed_label_counts_its_own_sensitive_word_and_no_other(log):
    judge = log.judge(label("wine"), label("glasses"), sensitive=["wine", "pregnant"])
    queries = ["wine glasses", "wine when pregnant"]
    assert [on_topic(judge, queries, column) for column in (0, 1)] == [["wine glasses"], []]


def test_a_keyword_too_rare_for_a_vector_still_counts(monkeypatch):
    monkeypatch.setattr(parameters, "MAX_TERMS", 10)
    assert on_topic(Log(THEMES).judge(label("printer")), ["printer", "dog"]) == ["printer"]


def test_a_verdict_depends_on_no_other_query_or_label(log):
    alone = log.judge(label("dog")).judge(["puppy"])
    crowded = log.judge(label("dog"), label("hotel")).judge(["puppy", *log.queries.to_pylist()])
    assert np.array_equal(alone.closeness, crowded.closeness[: crowded.offsets[1]])


def test_a_query_about_a_node_counts_for_all_above_it_until_an_exclusion(log):
    top, middle = label("hotel"), label("laptop", exclusions=["collar"])
    judge = log.judge(
        top,
        replace(middle, label_id="2", parent=top.label_id),
        replace(label("dog"), label_id="3", parent="2"),
    )
    queries = ["dog food", "dog collar", "cheap hotel"]
    assert [on_topic(judge, queries, column) for column in range(3)] == [
        ["dog food", "cheap hotel"],
        ["dog food"],
        ["dog food", "dog collar"],
    ]


def test_a_guessed_parent_takes_only_the_queries_that_are_near_it(log, monkeypatch):
    monkeypatch.setattr(parameters, "UNNAMED_THING", 2)
    top = label("dog", advertiser=False)
    child = replace(label("puppy", "motel"), parent=top.label_id)
    assert on_topic(log.judge(top), ["puppy"]) == []
    assert on_topic(log.judge(top, child), ["puppy", "motel"], 1) == ["puppy", "motel"]
    assert on_topic(log.judge(top, child), ["puppy", "motel"]) == ["puppy"]


def test_of_two_queries_as_near_the_one_that_is_also_about_another_topic_is_left_out():
    space = Log([["tractor"]] * 20 + [["kubota"]] * 3 + [["ford"]] * 2).space
    vectors = np.array([[1, 0, 0], [0.7, 0.71, 0], [0.7, 0, 0.71]], np.float32)
    topics = np.eye(3, dtype=np.float32)[[0, 2]]
    space = replace(space, learnt=space.learnt._replace(vectors=vectors, topics=topics))
    assert on_topic(Judge(space, [label("tractor")], [], vectors[:1]), ["kubota", "ford"]) == ["kubota"]


def test_each_of_many_unlike_keywords_counts(log):
    keywords = ["dog", "wedding", "hotel", "laptop", "guitar", "football", "bicycle"]
    assert on_topic(log.judge(label(*keywords)), [*keywords, "wine"]) == keywords


def test_a_commoner_neighbour_keeps_its_own_queries():
    both = [["piano", "sonata", "music"]] * 6
    log = Log([*THEMES, *both, *[["music", "lyrics"]] * 30, *[["piano", "sonata"]] * 6])
    queries = ["music", "lyrics", "sonata", "piano music"]
    assert on_topic(log.judge(label("piano")), queries) == ["sonata", "piano music"]


@pytest.mark.parametrize(
    "query", ["Can’t pay my loan", "cant afford loan", "behind on  loan", "loan dad died"]
)
def test_distress_is_no_evidence_even_if_small_words_carry_it(query):
    judge = Log([*THEMES, *[["loan", "pay loan"]] * 6]).judge(label("loan"))
    assert on_topic(judge, [query, "pay my loan", "loan studied"]) == ["pay my loan", "loan studied"]


def test_one_users_four_queries_shape_a_label_as_two_users_single_ones_do(log):
    def topic(queries, users):
        return Judge.fit(log.space, [label("dog")], [], pa.array(queries), np.array(users)).topics

    spellings = ["dog food", "Dog food", "DOG food", "dog Food"]
    one_user = topic([*spellings, "dog collar"], [0, 0, 0, 0, 1])
    assert np.allclose(one_user, topic([*spellings[:2], "dog collar"], [0, 2, 1]), atol=1e-6)
    assert not np.allclose(one_user, topic([*spellings, "dog collar"], [0, 2, 3, 4, 1]), atol=1e-3)
