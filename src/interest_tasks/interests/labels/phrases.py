"""A label's description: its commonest on-topic queries, those with a keyword first. None is rare or sensitive."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from interest_tasks import ragged
from interest_tasks.interests import parameters
from interest_tasks.interests.histories import Histories
from interest_tasks.interests.keywords import encode
from interest_tasks.interests.label import Label
from interest_tasks.interests.labels import sensitive
from interest_tasks.interests.labels.word_usage import Survey
from interest_tasks.interests.meaning.judge import Judge
from interest_tasks.interests.meaning.space import Space
from interest_tasks.text.tokens import keys_of

_PLAIN = r"^[\pL\pM\d'&-]+( [\pL\pM\d'&-]+){0,5}$"
"""A few words: no address, markup or formula."""
_NUMBER = r"^-|\d(\D?\d){4}"


def describe(survey: Survey, space: Space, labels: list[Label]) -> list[list[str]]:
    """Parts of queries may be fragments, so they only serve a label that has no whole query to show."""
    found = _best_of(_common_texts(survey), survey, space, labels)
    bare = [label for label, texts in zip(labels, found, strict=True) if not texts]
    parts = _best_of(_common_pairs(survey, space, bare), survey, space, labels)
    return [texts or others for texts, others in zip(found, parts, strict=True)]


def _best_of(texts: list[str], survey: Survey, space: Space, labels: list[Label]) -> list[list[str]]:
    if not texts:
        return [[] for _ in labels]
    keys = keys_of(texts, survey.language)
    hidden = {*sensitive.listed(survey.language), *map(survey.key, survey.screen.barred)}
    verdicts = Judge.fit(space, labels, hidden, pa.array(texts), np.arange(len(texts))).judge(texts)
    # An example should be a clear one, so holding the label's keyword is not enough.
    clear = verdicts.on_topic & (verdicts.closeness >= parameters.IN_FOCUS)
    order = np.flatnonzero(clear)[np.argsort(~verdicts.named[clear], kind="stable")]
    found: list[dict[frozenset[str], str]] = [{} for _ in labels]
    for text, label in zip(ragged.owners(verdicts.offsets)[order], verdicts.label[order], strict=True):
        if (terms := frozenset(keys[text].split())) != set(labels[label].keys[0].split()):
            found[label].setdefault(terms, texts[text])
    best = [list(one.values())[: parameters.DESCRIPTION_PHRASES] for one in found]
    doubtful = suspect(survey, sorted({text for some in best for text in some}))
    return [[text for text in some if text not in doubtful] for some in best]


def plain(texts: pa.Array) -> pa.Array:
    """Whether each text is a few words, with no long number."""
    return pc.and_not(pc.match_substring_regex(texts, _PLAIN), pc.match_substring_regex(texts, _NUMBER))


def suspect(survey: Survey, texts: list[str]) -> set[str]:
    """Those that might be sensitive. As a label they would be held, but no one reviews a description."""
    known = {
        text: keywords[0]
        for text, key in zip(texts, keys_of(texts, survey.language), strict=True)
        if (keywords := encode([key], survey.index))
    }
    verdicts = zip(known, survey.screen.verdicts(list(known.values())), strict=True)
    return set(texts) - {text for text, verdict in verdicts if verdict.finding in ("harmless", "unknown")}


def _common_texts(survey: Survey) -> list[str]:
    """Whole queries that enough people typed, commonest first: letter for letter, or then the same words.

    Those words may be in any form and order, and among others. Such a query has one or two terms.
    """
    h = survey.synopses.histories
    typed = pc.utf8_lower(survey.queries.filter(survey.histories.latest))
    counted = (
        pa.table({"query": typed, "user": h.user, "row": np.arange(len(typed))})
        .group_by("query")
        .aggregate([("user", "count_distinct"), ("row", "min")])
        .sort_by([("user_count_distinct", "descending"), ("query", "ascending")])
    )
    counted = counted.filter(plain(counted["query"].combine_chunks()))
    row, common = (
        counted["row_min"].to_numpy(),
        counted["user_count_distinct"].to_numpy() >= parameters.MIN_PEOPLE,
    )
    short = np.flatnonzero(~common & np.isin(np.diff(h.offsets)[row], (1, 2)))
    first, last = h.terms[h.offsets[row[short]]], h.terms[h.offsets[row[short] + 1] - 1]
    known = np.maximum(first, last) < h.width
    common[short[known]] = _typed_together(h, first[known], last[known]) >= parameters.MIN_PEOPLE
    return counted["query"].filter(common)[: parameters.DESCRIBING_QUERIES].to_pylist()


def _common_pairs(survey: Survey, space: Space, labels: list[Label]) -> list[str]:
    """Two adjacent words, one of them the labels', that enough people typed inside any query. Commonest first."""
    users, own = space.learnt.users, {term for label in labels for term in " ".join(label.keys).split()}
    parts = len(space.terms) + np.argsort(-users[len(space.terms) :], kind="stable")
    pairs = map(space.terms_of, parts[users[parts] >= parameters.MIN_PEOPLE].tolist())
    wanted = [pair for pair in pairs if any(survey.terms[term] in own for term in pair)]
    texts = pa.array(survey.spell(wanted) if wanted else [], pa.string())
    return texts.filter(plain(texts)).to_pylist()


def _typed_together(queries: Histories, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each pair of terms, how many people typed both in a query, with at most one term between them."""

    def code(one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return np.minimum(one, other).astype(np.int64) << 32 | np.maximum(one, other)

    wanted, pair = np.unique(code(first, second), return_inverse=True)
    query = ragged.owners(queries.offsets)
    users = sparse.csr_array((len(wanted), queries.users), dtype=np.float32)
    for gap in range(3):
        at = np.flatnonzero(query[gap:] == query[: max(len(query) - gap, 0)])
        codes = code(queries.terms[at], queries.terms[at + gap])
        known = np.isin(codes, wanted)
        users += ragged.incidence(
            np.searchsorted(wanted, codes[known]), queries.user[query[at[known]]], users.shape
        )
    return np.diff(users.indptr)[pair]
