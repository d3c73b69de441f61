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
        """Whether the term is harmless words throughout: "hundebett", but not "stuhlprobe"."""
        cuts = range(parameters.HARMLESS_STEM, len(term) - parameters.HARMLESS_STEM + 1)
        return any(term[:cut] in self._starts and term[cut:] in self._harmless for cut in cuts) or (
            term in self._harmless
        )

    @cached_property
    def _risky(self) -> dict[str, str]:
        return sensitive.listed(self.language, doubtful=True)

    @cached_property
    def _misspelt(self) -> dict[str, str]:
        long = {key: topic for key, topic in self._risky.items() if len(key) > parameters.SENSITIVE_STEM}
        return {one: long[key] for key in sorted(long) for one in _one_letter_less(key)}

    @cached_property
    def _harmless(self) -> frozenset[str]:
        """Of the languages that write compounds as one word, with the endings of their plurals and joints."""
        names = ("harmless/de", "harmless/nl", "goods/de")
        words = {key for name in names for key in listed_keys(name, self.language)}
        return frozenset(word + end for word in words for end in ("", "e", "n", "s", "en", "er"))

    @cached_property
    def _starts(self) -> frozenset[str]:
        return self._harmless | listed_keys("attributes", self.language)


def _ends(term: str, shortest: int) -> list[str]:
    return [end for length in range(shortest, len(term)) for end in (term[:length], term[-length:])]


def _one_letter_less(word: str) -> list[str]:
    """The word is among them. Two words that are one slip apart share one of these."""
    return [word[:at] + word[at + 1 :] for at in range(len(word) + 1)]
