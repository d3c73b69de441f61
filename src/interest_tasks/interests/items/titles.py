"""How close each item of a catalogue is to each label, and whether it is the thing that the label names."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse
from scipy.special import expit

from interest_tasks import ragged
from interest_tasks.interests import parameters
from interest_tasks.interests.keywords import match_texts
from interest_tasks.interests.label import Label
from interest_tasks.interests.meaning.judge import Judge, Verdicts
from interest_tasks.text import wordlists
from interest_tasks.text.tokens import keys_of, listed_keys

SCHEMA = pa.schema(
    {
        "item_id": pa.string(),
        "label_id": pa.string(),
        "strength": pa.float32(),
        "on_topic": pa.bool_(),
        "is_one": pa.bool_(),  # NULL if it does not mention the label.
        "filed": pa.bool_(),  # Its category is under the label.
        "advertiser": pa.bool_(),
    }
)
_LISTS = re.compile(r"[,&+]|\s(?:and|und|et|y)\s", re.IGNORECASE)
_CLAUSES = re.compile(r"[,;:()|–—]|\s-\s|\s(?:with|mit|avec|con)\s", re.IGNORECASE)
_MEANT_FOR = re.compile(r"\s(?:for|fits|compatible|für|pour|para)\s", re.IGNORECASE)


class Wording(NamedTuple):
    """An item's words, as terms joined by spaces."""

    clauses: list[str]
    """Of the title, up to any "for"."""
    meant_for: str
    shelf: str
    """The category's last step, unless it lists several things."""


def judge_items(judge: Judge, items: pa.RecordBatch) -> pa.Table:
    """`items` has item_id, title, category, and stand_ins: the log's terms for the words that it lacks."""
    titles, categories, stand_ins = (items[name].to_pylist() for name in ("title", "category", "stand_ins"))
    shelves = [_shelf(category) for category in categories]
    found = judge.judge([" ".join(texts) for texts in zip(titles, shelves, stand_ins, strict=True)])
    named = found.named & (found.closeness >= parameters.NAMED_TITLE)
    filed = _filed_under(judge, items["category"].dictionary_encode())
    sure = ((_matrix(judge, found, named) + filed) @ lineage(judge.labels)).sign()
    on_topic = sure.maximum(_matrix(judge, found, found.on_topic))
    strengths = sure.maximum(_matrix(judge, found, strength(found)))

    whole = [" ".join(texts) for texts in zip(titles, categories, stand_ins, strict=True)]
    kept = (strengths - strengths.multiply(_barred(judge, whole))).tocoo()
    item, label, values = (
        one[kept.data >= parameters.FAINTEST_ITEM] for one in (kept.row, kept.col, kept.data)
    )
    counts, is_filed = (_at(matrix, item, label) > 0 for matrix in (on_topic, filed))
    language = judge.space.language
    wordings, names = _wordings(titles, shelves, language), [_names(one, language) for one in judge.labels]
    ones: list[bool | None] = [None] * len(item)
    for at in np.flatnonzero(counts):
        ones[at] = is_one(wordings[item[at]], names[label[at]], bool(is_filed[at]), language)
    ids = pa.array([one.label_id for one in judge.labels])
    advertiser = np.array([one.is_topic for one in judge.labels])[label]
    columns = [items["item_id"].take(item), ids.take(label), values, counts, ones, is_filed, advertiser]
    return pa.table(columns, schema=SCHEMA)


def strength(found: Verdicts) -> np.ndarray:
    """From 0 to 1, for each of the verdicts."""
    return expit(parameters.SHARPNESS * (found.closeness - parameters.HALF_CLOSE))


def lineage(labels: list[Label]) -> sparse.csr_array:
    """Labels x labels: 1 for each label itself and for those above it."""
    column, pairs = {label.label_id: i for i, label in enumerate(labels)}, []
    for i in range(len(labels)):
        at: int | None = i
        while at is not None:
            pairs.append((i, at))
            at = column.get(labels[at].parent or "")
    rows, columns = np.array(pairs).T
    return ragged.incidence(rows, columns, (len(labels),) * 2)


def is_one(item: Wording, names: Sequence[str], filed: bool, language: str) -> bool | None:
    """Whether it is a sofa, and not a sofa cover, a sofa table or a throw for sofas. None if its words do not say.

    `filed` says that its category is under the label: "shampoo for dogs" may well be under Dogs.
    """
    accessories, head = listed_keys("accessories", language), " ".join(item.clauses)
    if _after(item.meant_for, names) is not None and _after(head, names) is None:
        return None if filed and accessories.isdisjoint(head.split()) else False
    for text in (*item.clauses, item.shelf):
        if (after := _after(text, names)) is not None:
            describes_another = item.shelf.rpartition(" ")[2] in after
            return accessories.isdisjoint(after) and not describes_another
    return None


def steps(category: str) -> list[str]:
    return [step.strip() for step in category.split("/") if step.strip()]


def paths(category: str) -> list[str]:
    """Those of the category and of each one above it, from the top: A, A/B, A/B/C."""
    return list(accumulate(steps(category), "{}/{}".format))


def _shelf(category: str) -> str:
    last = "".join(steps(category)[-1:])
    return "" if _LISTS.search(last) else last


def _filed_under(judge: Judge, categories: pa.DictionaryArray) -> sparse.csr_array:
    """Items x labels: 1 where a step of the category is the label, or names it and lists nothing else.

    So "Sofas & Couches" is under sofa, but "Home & Garden" is not under garden.
    """
    distinct = categories.dictionary.to_pylist()
    every = [(row, step) for row, category in enumerate(distinct) for step in steps(category)]
    parts = [[part for part in _LISTS.split(step) if part.strip()] for _, step in every]
    texts, language = [part for some in parts for part in some], judge.space.language
    found = judge.judge(texts)
    synonym = match_texts(texts, [_names(one, language)[len(one.keys) :] for one in judge.labels], language)
    of_step = ragged.grouping(ragged.owners(ragged.offsets_of(np.array(list(map(len, parts))))), len(every))
    on_topic = (of_step @ _matrix(judge, found, found.on_topic).maximum(synonym)).tocoo()
    named = _at(of_step @ _matrix(judge, found, found.named), on_topic.row, on_topic.col) > 0
    wholly = named & (on_topic.data == of_step.sum(axis=1)[on_topic.row])
    pairs = [
        (every[step][0], label)
        for step, label in zip(on_topic.row[wholly], on_topic.col[wholly], strict=True)
    ]
    column = {id_: i for i, label in enumerate(judge.labels) for id_ in label.ids}
    pairs += [
        (row, column[path]) for row, one in enumerate(distinct) for path in paths(one) if path in column
    ]
    rows, columns = np.array(pairs, int).reshape(-1, 2).T
    under = ragged.incidence(rows, columns, (len(distinct), len(judge.labels)))
    return under[categories.indices.to_numpy()]


def _barred(judge: Judge, texts: list[str]) -> sparse.csr_array:
    """Texts x labels: true where the text holds an exclusion, or a sensitive word that is not the label's own."""
    language, labels = judge.space.language, judge.labels
    hits = match_texts(texts, [[key] for key in judge.sensitive], language).astype(np.float32)
    own = match_texts(
        [" ; ".join(label.keywords) for label in labels], [[k] for k in judge.sensitive], language
    )
    rows = np.flatnonzero(hits.sum(axis=1))
    row, label = np.nonzero((hits[rows] @ own.T).toarray() < hits[rows].sum(axis=1)[:, None])
    excluded = match_texts(texts, [keys_of(one.exclusions, language) for one in labels], language)
    return (ragged.incidence(rows[row], label, excluded.shape) + excluded).sign()


def _wordings(titles: list[str], shelves: list[str], language: str) -> list[Wording]:
    texts = []
    for title, shelf in zip(titles, shelves, strict=True):
        head, *rest = _MEANT_FOR.split(title, maxsplit=1)
        texts.append([*_CLAUSES.split(head), "".join(rest), shelf])
    keys = iter(keys_of([text for some in texts for text in some], language))
    return [Wording([next(keys) for _ in some[2:]], next(keys), next(keys)) for some in texts]


def _names(label: Label, language: str) -> list[str]:
    """Its keywords, and then their listed synonyms."""
    groups = (group for group in _synonyms(language) if not set(group).isdisjoint(label.keys))
    return list(dict.fromkeys([*label.keys, *(key for group in groups for key in group)]))


@cache
def _synonyms(language: str) -> list[list[str]]:
    return [keys_of(line, language) for line in wordlists.lines("synonyms") if line]


def _after(text: str, names: Sequence[str]) -> list[str] | None:
    """The terms that follow the last of the names in a text. None if it has none of them."""
    rests = [rest for name in names for _, found, rest in [f" {text} ".rpartition(f" {name} ")] if found]
    return min(rests, key=len).split() if rests else None


def _matrix(judge: Judge, found: Verdicts, values: np.ndarray) -> sparse.csr_array:
    """Texts x labels."""
    shape = (len(found.offsets) - 1, len(judge.labels))
    return sparse.csr_array((values.astype(np.float32), found.label, found.offsets), shape=shape, copy=True)


def _at(matrix: sparse.csr_array, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return matrix[rows, columns] if len(rows) else np.zeros(0)
