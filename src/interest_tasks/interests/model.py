"""A model version's labels, as the rest of the product sees them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from interest_tasks.interests.artifacts import LABELS, LabelFacts
from interest_tasks.interests.label import Held, Label
from interest_tasks.storage.workspace import Workspace

if TYPE_CHECKING:
    import numpy as np
    from scipy import sparse

    from interest_tasks.text.tokens import Texts


def read_labels(ws: Workspace, version: str) -> list[Label]:
    """In rank order."""
    return ws.require(LABELS.at(version)).facts.table


def read_held(ws: Workspace, version: str) -> Sequence[Held]:
    return ws.require(LABELS.at(version)).facts.held


def held_notice(count: int) -> str:
    return (
        f"{count:,} label(s) held for review. See the view held_labels, and publish those that are harmless "
        "with `interest-tasks labels approve`."
    )


@dataclass(frozen=True, eq=False)
class Model:
    ws: Workspace
    version: str
    language: str
    labels: list[Label]
    facts: LabelFacts

    @classmethod
    def open(cls, ws: Workspace, version: str) -> Self:
        chosen = ws.require(LABELS.at(version)).facts
        return cls(ws, version, chosen.language, chosen.table, chosen)

    def match(self, texts: "Texts") -> "sparse.csr_array":
        """Texts x labels: true where the text holds one of the label's keywords."""
        from interest_tasks.interests.keywords import match_texts

        return match_texts(texts, [label.keys for label in self.labels], self.language)

    def sensitive(self, texts: "Texts") -> "np.ndarray":
        """Whether each text holds a sensitive word, or the name of a held label."""
        from interest_tasks.interests.keywords import match_texts
        from interest_tasks.text.tokens import keys_of

        held = keys_of([one.label for one in read_held(self.ws, self.version)], self.language)
        return match_texts(texts, [[*self.sensitive_keys, *held]], self.language).toarray()[:, 0]

    @cached_property
    def sensitive_keys(self) -> list[str]:
        """What is listed as sensitive, or what the log shows to be, as terms joined by spaces."""
        from interest_tasks.interests.labels.sensitive import listed

        return sorted({*listed(self.language), *self._stored("sensitive.json")})

    @cached_property
    def suspect_keys(self) -> list[str]:
        """The common words and phrases that would be held or refused as keywords. Format 1 knew only the latter."""
        stored = "suspect.json" in self.ws.require(LABELS.at(self.version)).files
        return self._stored("suspect.json") if stored else self.sensitive_keys

    def labels_for(self, text: str) -> dict[str, float]:
        """Labels that a text points to, by id, with weights up to 1: "bike" gives cycling."""
        from interest_tasks.text.tokens import terms_of

        weights: dict[str, float] = {}
        for term in terms_of(text, self.language):
            for found, weight in self.pointers.get(term, {}).items():
                weights[found] = max(weight, weights.get(found, 0))
        return weights

    @cached_property
    def pointers(self) -> dict[str, dict[str, float]]:
        return self._stored("pointers.json")

    def _stored(self, name: str) -> Any:
        return self.ws.read_json(f"{self.ws.require(LABELS.at(self.version)).folder}/{name}")
