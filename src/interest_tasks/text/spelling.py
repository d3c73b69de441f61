"""The words in a run of text without spaces, and the term that each word stands for."""

import re
import unicodedata
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from icu4py.breakers import WordBreaker
from simplemma.strategies import DictionaryLookupStrategy

from interest_tasks.text import wordlists

MAX_WORD_LENGTH = 40
_EMAIL = re.compile(r"[^,;|<>()]+(?:@|%40)[^,;|<>()]+")
_APOSTROPHE = re.compile(r"['’]s\b|['’]")
_ELISION = re.compile(r"\b(?:[cdjlmnst]|qu|dell|all|un)['’]")
_ASCII_PUNCTUATION = re.compile(r"[\x00-/:-`{-\x7f]+")
_LATIN_ACCENT = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
_LONG_NUMBER = re.compile(r"\d{7}")
_LONE_LETTER = re.compile(r"[a-z0-9\u3040-\u309f]")  # A lone hiragana is a particle.
_DICTIONARY = DictionaryLookupStrategy()


def words_in(chunk: str, language: str) -> list[str]:
    """Case-folded words, without stop words, e-mail addresses and long numbers."""
    if chunk.isascii() and chunk.isalnum():
        words = [chunk.lower()]
    else:
        text = _EMAIL.sub(" ", unicodedata.normalize("NFKC", chunk).casefold())
        if language in ("fr", "it"):
            text = _ELISION.sub("", text)
        pieces = _ASCII_PUNCTUATION.split(_APOSTROPHE.sub("", text))
        words = [word for piece in pieces for word in _segment(piece, language)]
    stop = _stop_words(language)
    return [word for word in words if word not in stop and _is_word(word)]


def already_terms(chunks: pa.Array, language: str) -> np.ndarray:
    """Which chunks `words_in` and `term_for` are sure to leave as they are."""
    if language != "en":
        return np.zeros(len(chunks), bool)
    simple = pc.match_substring_regex(chunks, f"^[a-z]{{1,{MAX_WORD_LENGTH - 1}}}[a-rt-z]$")
    stop = pc.is_in(chunks, pa.array(sorted(_stop_words(language)), chunks.type))
    return pc.and_not(simple, pc.or_(stop, pc.ends_with(chunks, "men"))).to_numpy(zero_copy_only=False)


def term_for(word: str, language: str) -> str:
    """The word without its inflection and its Latin accents."""
    term = _singular(word) if language == "en" else (_DICTIONARY.get_lemma(word, language) or word).casefold()
    if term.isascii():
        return term
    return unicodedata.normalize("NFC", _LATIN_ACCENT.sub("", unicodedata.normalize("NFD", term)))


def is_common_word(word: str, language: str) -> bool:
    """Whether the dictionary has it in lower case: false for names, brands and part numbers."""
    lemma = _DICTIONARY.get_lemma(word, language)
    return lemma is not None and (language == "de" or lemma.islower())


def _singular(word: str) -> str:
    # Only plurals are merged in English: boxing is not a box, nor dating a date.
    if len(word) < 3 or not word.endswith(("s", "men")):
        return word
    lemma = _DICTIONARY.get_lemma(word, "en")
    if lemma:
        return lemma.lower()
    return word[:-1] if len(word) > 3 and word[-1] == "s" and word[-2] not in "sui" else word


def _segment(piece: str, language: str) -> list[str]:
    if piece.isascii():
        return [piece] if piece else []
    # ICU splits Chinese, Japanese and Thai by dictionary, and keeps combining marks with their letters.
    return [word for word in WordBreaker(piece, language) if any(letter.isalnum() for letter in word)]


def _is_word(word: str) -> bool:
    if len(word) == 1:
        return not _LONE_LETTER.match(word)
    return len(word) <= MAX_WORD_LENGTH and (word.isalpha() or not _LONG_NUMBER.search(word))


@cache
def _stop_words(language: str) -> frozenset[str]:
    return frozenset(word.casefold() for word in wordlists.entries(f"stop.{language}"))
