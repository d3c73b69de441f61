import numpy as np
import pytest

from interest_tasks.interests import parameters
from interest_tasks.interests.meaning import briefs
from interest_tasks.text import wordlists
from interest_tasks.text.tokens import tokenise
from tests.interests.searches import THEMES, Log, label


class Recorder:
    def __init__(self):
        self.texts = []

    def knows(self, words):
        return np.ones(len(words), bool)

    def encode(self, texts):
        self.texts += texts
        return np.eye(len(texts), 128, dtype=np.float32)


def test_with_no_encoder_words_of_the_same_themes_are_close():
    compost, vegetables, guitar, unknown = Log(THEMES).space.of_texts(
        ["compost", "vegetable garden", "guitar", "zebra"]
    )
    assert compost @ vegetables > 0.6 > 0.2 > compost @ guitar
    assert not unknown.any()


def test_nothing_that_one_person_typed_is_encoded_or_counted():
    recorder = Recorder()
    space = Log([*THEMES, ["dog zebra", "compost piano"]], recorder).space
    assert {"dog", "dog food"} <= set(recorder.texts)
    assert not {"zebra", "dog zebra", "compost piano"} & set(recorder.texts)
    assert space.learnt.popularity[:-1].min() > space.learnt.popularity[-1]
    assert space.learnt.company[:, 2].min() > 1
    tokens = tokenise(["dog food", "Dogs, food", "dog zebra", "compost piano", ""], "en")
    popularity = space.popularity(tokens.offsets, space.ids(tokens))
    assert popularity / popularity[-1] == pytest.approx(np.log2([13, 13, 2, 2, 2]))


@pytest.mark.parametrize("times", [1, 20])
def test_the_average_search_has_a_popularity_of_one_in_a_log_of_any_size(times):
    log = Log(THEMES * times)
    assert log.judge(label("dog")).judge(log.queries).popularity.mean() == pytest.approx(1)


def test_the_encoders_work_is_bounded(monkeypatch):
    monkeypatch.setattr(parameters, "MAX_TERMS", 20)
    monkeypatch.setattr(parameters, "MAX_PHRASES", 3)
    recorder = Recorder()
    Log(THEMES, recorder)
    assert len(recorder.texts) == 23 + len(wordlists.lines("topics"))


@pytest.mark.parametrize(
    ("brief", "wanted"),
    [
        ("people planning a wedding", "wedding"),
        ("guitarists", "guitar"),
        ("cyclists", "bicycle"),
        ("quantum chromodynamics", None),
    ],
)
def test_a_brief_gets_keywords_that_people_type(encoder, brief, wanted):
    space = Log(THEMES, encoder).space
    found = [space.terms[term] for keyword in briefs.keywords(space, brief, encoder) for term in keyword]
    assert wanted in found if wanted else found == []


@pytest.mark.parametrize(
    ("brief", "wanted"), [("anglers", "fishing"), ("golfers", "golf"), ("Zqvx enthusiasts", "zqvx")]
)
def test_a_brief_that_names_people_gets_what_they_search_for(encoder, brief, wanted):
    more = [["fishing", "bait"], ["angle", "triangle"], ["golf", "golfers", "putter"], ["zqvx", "zqvx kit"]]
    space = Log(THEMES + more * 6, encoder).space
    found = [space.terms[term] for keyword in briefs.keywords(space, brief, encoder) for term in keyword]
    assert wanted in found
    assert not {"angle", "putter"} & set(found)
