"""What may be shown of the searches that count for a label: nothing rare, and nothing that may be sensitive."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks import ragged
from interest_tasks.interests.histories import Histories
from interest_tasks.interests.keywords import Keyword
from interest_tasks.interests.labels import phrases
from interest_tasks.interests.labels.word_usage import Survey
from interest_tasks.interests.model import Model
from interest_tasks.interests.parameters import MIN_PEOPLE

MOST = 40

Counted = list[tuple[str, int]]
"""Texts with the number of people who typed each, commonest first."""


@dataclass(frozen=True)
class Examples:
    survey: Survey
    model: Model

    def queries(self, searches: Histories, typed: pa.Array) -> Counted:
        """`typed` is beside `searches`."""
        texts = pc.utf8_lower(typed)
        common = _common(pa.table({"text": texts, "user": searches.user}), ["text"])
        return self._harmless([(row["text"], row["users"]) for row in common])

    def phrases(self, searches: Histories) -> Counted:
        """Pairs of adjacent words, which show what the many rare queries are about."""
        query = ragged.owners(searches.offsets)
        first, second = searches.terms[:-1], searches.terms[1:]
        pairs = pa.table({"first": first, "second": second, "user": searches.user[query[:-1]]})
        known = (query[:-1] == query[1:]) & (np.maximum(first, second) < searches.width)
        common = _common(pairs.filter(known), ["first", "second"])
        spelt = self.survey.spell([(row["first"], row["second"]) for row in common])
        return self._harmless([(text, row["users"]) for text, row in zip(spelt, common, strict=True)])

    def keywords(self, keywords: list[Keyword]) -> list[str]:
        users = self.survey.users([[keyword] for keyword in keywords]).tolist()
        counted = sorted(zip(self.survey.spell(keywords), users, strict=True), key=lambda pair: -pair[1])
        return [text for text, _ in self._harmless([pair for pair in counted if pair[1] >= MIN_PEOPLE])]

    def _harmless(self, counted: Counted) -> Counted:
        if not counted:
            return []
        texts = [text for text, _ in counted]
        shown = phrases.plain(pa.array(texts)).to_numpy(zero_copy_only=False) & ~self.model.sensitive(texts)
        doubtful = phrases.suspect(self.survey, texts)
        return [pair for pair, ok in zip(counted, shown, strict=True) if ok and pair[0] not in doubtful][
            :MOST
        ]


def _common(rows: pa.Table, by: list[str]) -> list[dict]:
    """Twice as many as are shown, since some will be hidden."""
    counts = rows.group_by(by).aggregate([("user", "count_distinct")]).rename_columns([*by, "users"])
    order = [("users", "descending"), *((column, "ascending") for column in by)]
    return counts.filter(pc.field("users") >= MIN_PEOPLE).sort_by(order)[: 2 * MOST].to_pylist()
