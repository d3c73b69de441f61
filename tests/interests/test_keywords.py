import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from interest_tasks import ragged
from interest_tasks.interests.keywords import match, match_texts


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
