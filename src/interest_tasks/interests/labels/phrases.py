"""A label's description: its commonest on-topic queries, those with a keyword first. None is rare or sensitive."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks import ragged
from interest_tasks.interests import parameters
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
    texts = _common_texts(survey, space)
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
        if keys[text] != labels[label].keys[0]:
            found[label].setdefault(frozenset(keys[text].split()), texts[text])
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


def _common_texts(survey: Survey, space: Space) -> list[str]:
    """Queries that enough people typed, commonest first: letter for letter, or then inside longer ones."""
    h = survey.histories
    typed = pa.table({"query": pc.utf8_lower(survey.queries.filter(h.latest)), "user": h.user[h.latest]})
    counted = typed.group_by("query").aggregate([("user", "count_distinct")])
    common = counted.filter(pc.field("user_count_distinct") >= parameters.MIN_PEOPLE)
    whole = common.sort_by([("user_count_distinct", "descending"), ("query", "ascending")])["query"]

    users = space.learnt.users[len(space.terms) :]
    pairs = space.pairs[np.argsort(-users, kind="stable")[: np.count_nonzero(users >= parameters.MIN_PEOPLE)]]
    inside = pa.array([" ".join(survey.spellings[term] for term in pair) for pair in pairs], pa.string())
    # A pair that is nobody's whole query is a fragment, such as "estate contract".
    inside = inside.filter(pc.is_in(inside, counted["query"].combine_chunks().cast(pa.string())))

    texts = pa.array(whole[: parameters.DESCRIBING_QUERIES].to_pylist() + inside.to_pylist(), pa.string())
    return texts.filter(plain(texts)).to_pylist()
