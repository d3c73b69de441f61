from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from interest_tasks import ragged
from interest_tasks.interests.histories import Histories
from interest_tasks.interests.keywords import match, match_texts
from interest_tasks.interests.labels import persistence
from interest_tasks.interests.profiles import affinity, tastes
from interest_tasks.interests.profiles.evidence import Evidence
from tests.workspaces import rows


def histories(searches, width):
    """From (user, day, terms). Each search is a session and a theme of its own."""
    searches = sorted(searches)
    user, day, terms = zip(*searches, strict=True)
    number = [i - user.index(one) for i, one in enumerate(user)]
    columns = {
        "user_id": [str(one) for one in user],
        "session": number,
        "theme_id": number,
        "day": pa.array(day, pa.int32()),
        "latest": [True] * len(user),
        "terms": pa.array(terms, pa.list_(pa.int32())),
    }
    return Histories.of(pa.table(columns), width)


def test_a_phrase_matches_only_in_order_and_within_one_text():
    texts = ["real estate agents", "estate real", "is it real", "estate sales"]
    found = match_texts(texts, [["real estate"], ["estate", "unknown"]], "en").toarray().tolist()
    assert found == [[True, True], [False, True], [False, False], [False, True]]


@given(
    st.lists(st.lists(st.integers(0, 4), max_size=5), max_size=8),
    st.lists(
        st.lists(st.lists(st.integers(0, 5), min_size=1, max_size=3).map(tuple), max_size=3), max_size=4
    ),
)
def test_matching_finds_what_a_plain_search_does(texts, groups):
    def holds(text, group):
        return any(tuple(text[at : at + len(one)]) == one for one in group for at in range(len(text)))

    offsets = ragged.offsets_of(np.array([len(text) for text in texts], int))
    terms = np.array([term for text in texts for term in text], np.int32)
    assert match(offsets, terms, groups).toarray().tolist() == [[holds(t, g) for g in groups] for t in texts]
    twos = [[any(holds(t, g) for t in texts[at : at + 2]) for g in groups] for at in range(0, len(texts), 2)]
    assert match(offsets, terms, groups, np.arange(len(texts)) // 2).toarray().tolist() == twos


def test_a_label_is_lasting_when_people_come_back_weeks_later():
    rng = np.random.default_rng(0)
    searches = []
    for user in range(200):
        start = rng.integers(0, 50)
        searches += [(user, int(day), [2]) for day in rng.integers(0, 63, 30)]
        if user % 4 == 0:
            searches += [(user, int(day), [0]) for day in rng.integers(0, 63, 6)]
        if user % 4 == 1:
            searches += [(user, int(day), [1]) for day in rng.integers(start, start + 12, 6)]
    h = histories(searches, 3)
    lasting, passing = persistence.persistence(h, match(h.offsets, h.terms, [[(0,)], [(1,)]]))
    assert lasting > 0.8
    assert passing < 0.2


def test_old_evidence_fades_faster_for_a_passing_label():
    h = histories([(user, day + age, [0]) for user, age in enumerate((0, 40)) for day in (0, 2, 4)], 1)
    evidence = Evidence.of(h, [[(0,)], [(0,)]], sparse.csr_array((6, 2), dtype=np.float32), 45)
    traits = affinity.Traits(np.full(2, -3), np.zeros(2), np.array([1, 0.1]))
    old, recent = affinity.predict(affinity.untrained(), evidence, np.zeros((2, 2)), traits)[1]
    assert (old / recent)[1] < (old / recent)[0] < 1


def test_the_ridge_finds_users_by_their_other_words_and_never_by_the_labels_own():
    liked = [(user, 0, [0, 1] if user % 2 else [2, 3]) for user in range(200)]
    model = tastes.fit(histories(liked, 4), [[(0,)]], np.zeros(4, bool))
    assert model.weights[0, 0] == pytest.approx(0, abs=1e-3)
    akin, unlike = tastes.predict(model, histories([(0, 0, [1]), (1, 0, [2])], 4))[:, 0]
    assert akin > 0 > unlike


def test_a_member_must_stand_out_from_the_median_user_and_be_likely_enough():
    strengths = np.array([[0.9, 0.9], [0.8, 0.8], [0.1, 0], [0.1, 0], [0.1, 0]])
    assert affinity.thresholds(strengths) == pytest.approx([5 / (9 + 5), 2 * 1.7 / (2 + 1.7) / 4])


def test_members_have_the_interest_even_if_they_never_typed_the_label(built, small_log):
    truth = Path(small_log["searches"]).parent / "truth" / "user_interests.parquet"
    [(precision, silent)] = rows(
        built,
        f"""SELECT avg((interest IS NOT NULL)::INT), avg((NOT types_label)::INT)
        FROM profiles LEFT JOIN '{truth}' AS t ON t.user_id = profiles.user_id AND interest = label
        WHERE label IN (SELECT interest FROM '{truth}')""",
    )
    assert precision > 0.6
    assert silent > 0.12
