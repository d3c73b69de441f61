"""Which words may not be targeted directly: those that could not be a label's keywords either."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from interest_tasks.interests.model import Model


@dataclass(frozen=True)
class WordFilter:
    model: Model

    def objection(self, terms: Sequence[str]) -> str | None:
        """Why these terms, in any order, are refused. It continues a sentence that starts with them."""
        return next(
            (
                why
                for term in terms
                for needed, why in self._by_first_term.get(term, [])
                if needed <= set(terms)
            ),
            None,
        )

    @cached_property
    def _by_first_term(self) -> dict[str, list[tuple[set[str], str]]]:
        found: dict[str, list[tuple[set[str], str]]] = {}
        for key, why in self._objections().items():
            if terms := key.split():
                found.setdefault(terms[0], []).append((set(terms), why))
        return found

    def _objections(self) -> dict[str, str]:
        """By key. A later line overrules an earlier one."""
        from interest_tasks.interests.labels.sensitive import listed  # Slow to import.
        from interest_tasks.text.tokens import keys_of

        model, language = self.model, self.model.language
        review = "An operator can clear it by approving a label that has it as a keyword"
        doubts = {
            key: f"may be sensitive ({topic}). {review}" for key, topic in listed(language, True).items()
        }
        doubts |= dict.fromkeys(model.suspect_keys, f"may be sensitive, going by how it is used. {review}")
        held = keys_of([text for one in model.facts.held for text in (one.label, *one.keywords)], language)
        doubts |= dict.fromkeys(held, "is held for review, until an operator approves it")
        cleared = {key for label in model.labels for key in label.keys}
        # Only the common ones: to say that a rare word is sensitive would be to say that someone typed it.
        exposed = sorted({*model.sensitive_keys} & {*model.suspect_keys})
        return (
            {key: why for key, why in doubts.items() if key not in cleared}
            | dict.fromkeys(exposed, "is used in and beside searches that look sensitive")
            | {key: f"is listed as sensitive ({topic})" for key, topic in listed(language).items()}
        )
