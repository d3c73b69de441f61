"""Misspellings and compounds of listed words, which an encoder reads only as crumbs."""

from dataclasses import dataclass
from functools import cached_property

from interest_tasks.interests import parameters
from interest_tasks.interests.labels import sensitive
from interest_tasks.text.spelling import is_common_word
from interest_tasks.text.tokens import listed_keys


@dataclass(frozen=True)
class Variants:
    language: str

    def sensitive_topic(self, term: str) -> str | None:
        """That of a listed word which starts or ends the term ("schuldenfrei"), or is a letter off ("lezbian")."""
        found = [self._risky.get(end) for end in _ends(term, parameters.SENSITIVE_STEM)]
        if len(term) >= parameters.SENSITIVE_STEM and not is_common_word(term, self.language):
            found += [self._misspelt.get(one) for one in _one_letter_less(term)]
        return next(filter(None, found), None)

    def harmless(self, term: str) -> bool:
        """Whether a harmless word starts or ends the term: "hundebett"."""
        return not self._harmless.isdisjoint(_ends(term, parameters.HARMLESS_STEM))

    @cached_property
    def _risky(self) -> dict[str, str]:
        return sensitive.listed(self.language, doubtful=True)

    @cached_property
    def _misspelt(self) -> dict[str, str]:
        long = {key: topic for key, topic in self._risky.items() if len(key) > parameters.SENSITIVE_STEM}
        return {one: long[key] for key in sorted(long) for one in _one_letter_less(key)}

    @cached_property
    def _harmless(self) -> frozenset[str]:
        """Of the languages that write compounds as one word."""
        return listed_keys("harmless/de", self.language) | listed_keys("harmless/nl", self.language)


def _ends(term: str, shortest: int) -> list[str]:
    return [end for length in range(shortest, len(term)) for end in (term[:length], term[-length:])]


def _one_letter_less(word: str) -> list[str]:
    """The word is among them. Two words that are one slip apart share one of these."""
    return [word[:at] + word[at + 1 :] for at in range(len(word) + 1)]
