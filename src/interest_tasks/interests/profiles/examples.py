"""What may be shown of the searches that count for a label: nothing rare, and nothing that may be sensitive."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks import ragged
from interest_tasks.interests.keywords import Keyword
from interest_tasks.interests.labels import phrases
from interest_tasks.interests.labels.word_usage import Survey
from interest_tasks.interests.model import Model
from interest_tasks.interests.parameters import MIN_PEOPLE
from interest_tasks.text.tokens import tokenise

MOST = 40
TELLING_SHARE = 0.04
"""A phrase is shown when this share of its users typed it in a search that counts. "new york" turns up anywhere."""


@dataclass(frozen=True)
class Examples:
    survey: Survey
    model: Model

    def queries(self, typed: pa.Array, user: np.ndarray, counts: np.ndarray) -> dict[str, int]:
        """The queries of the searches where `counts` is true, with how many people ever typed each, most first."""
        texts = pc.utf8_lower(typed)
        rows = pa.table({"text": texts, "user": user}).filter(pc.is_in(texts, texts.filter(counts).unique()))
        users = {row["text"]: row["users"] for row in _commonest(rows, ["text"], MIN_PEOPLE)}
        return {text: users[text] for text in self._harmless(list(users))}

    def phrases(self, typed: pa.Array, user: np.ndarray) -> list[str]:
        """The pairs of words that recur most in the searches. They show what the many rare queries are about."""
        tokens = tokenise(typed, self.survey.language)
        terms = np.array([self.survey.index.get(term, -1) for term in tokens.terms], np.int32)[tokens.ids]
        query, first, second = ragged.owners(tokens.offsets), terms[:-1], terms[1:]
        pairs = pa.table({"first": first, "second": second, "user": user[query[:-1]]})
        known = (query[:-1] == query[1:]) & (np.minimum(first, second) >= 0)
        recurring = _commonest(pairs.filter(known), ["first", "second"], 2)
        keywords: list[Keyword] = [(row["first"], row["second"]) for row in recurring]
        counted = np.array([row["users"] for row in recurring])
        telling = counted >= TELLING_SHARE * self.survey.users([[keyword] for keyword in keywords])
        return self.spell(list(compress(keywords, telling)))

    def spell(self, keywords: list[Keyword]) -> list[str]:
        users = self.survey.users([[keyword] for keyword in keywords])
        return self._harmless(self.survey.spell(list(compress(keywords, users >= MIN_PEOPLE))))

    def _harmless(self, texts: list[str]) -> list[str]:
        if not texts:
            return []
        shown = phrases.plain(pa.array(texts)).to_numpy(zero_copy_only=False) & ~self.model.sensitive(texts)
        doubtful = phrases.suspect(self.survey, texts)
        return [text for text in compress(texts, shown) if text not in doubtful][:MOST]


def _commonest(rows: pa.Table, by: list[str], min_users: int) -> list[dict]:
    """More than are shown, since some will be hidden."""
    counts = rows.group_by(by).aggregate([("user", "count_distinct")]).rename_columns([*by, "users"])
    order = [("users", "descending"), *((column, "ascending") for column in by)]
    return counts.filter(pc.field("users") >= min_users).sort_by(order)[: 3 * MOST].to_pylist()
