"""Searches, ads and impressions as records of fixed size, which compiled code reads. Text becomes hashes."""

import re
import zlib
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from interest_tasks.text.tokens import terms_of

QUERY_TERMS = 6
AD_TERMS = 24
LETTERS = 40
CHARACTERS = 500
"""Terms, the bytes that are compared with a site's name, and a query's characters are read up to these limits."""
SLOTS = 32
"""Slot 0 is an unknown position, and position `p` is slot `p + 1`. The last slot takes all lower places."""

Record: TypeAlias = Any
"""One element of an array of records. Compiled code reads its fields as attributes."""

_TERMS = [("term_count", "i1"), ("term_bits", "u8")]
"""Each term sets one of 64 bits, so two texts with no bit in common have no term in common."""
QUERY = np.dtype([("key", "u4"), ("is_address", "?"), *_TERMS, ("terms", "u4", QUERY_TERMS)])
SPELLING = np.dtype([("length", "i1"), ("letters", "u1", LETTERS)])
AD = np.dtype(
    [
        ("key", "u4"),
        ("site", "u4"),
        ("topic", "u4"),
        ("subdomains", "u1"),
        *_TERMS,
        ("terms", "u4", AD_TERMS),
    ]
)
"""`site` is the domain, or else the ad itself. `topic` is the category, or else the keywords."""
IMPRESSION = np.dtype(
    [
        *((name, "u4") for name in ("ad", "site", "topic")),
        ("slot", "u1"),
        *((name, "?") for name in ("known", "known_click", "counted", "counted_click")),
    ]
)
"""sql/clicks/ads/timeline.sql describes the flags."""

_ADDRESS = re.compile(r"^(?:https?\W+|www\W)+|(?:\W(?:com|net|org|gov|edu)|\.[a-z]{2,7})(?:\.[a-z]{2})?/?$")
_WORD = re.compile(r"[^\W_]+")


class Timeline(NamedTuple):
    """People's searches, each person's together and in order of time."""

    ts: np.ndarray
    """In microseconds."""
    queries: np.ndarray
    offsets: np.ndarray
    """Search `i` showed `impressions[offsets[i] : offsets[i + 1]]`."""
    impressions: np.ndarray


class Pages(NamedTuple):
    """The searches of a timeline that are to be scored."""

    searches: np.ndarray
    firsts: np.ndarray
    """The first search of the same person."""
    page_numbers: np.ndarray
    spellings: np.ndarray
    ad_rows: np.ndarray
    """For each impression of these searches, in order, its place in `ads` and `names`."""
    ads: np.ndarray
    names: np.ndarray


def encode_queries(texts: Iterable[str], language: str) -> tuple[np.ndarray, np.ndarray]:
    """A QUERY and a SPELLING for each."""
    queries, spellings = [], []
    for text in texts:
        typed = " ".join(text[:CHARACTERS].lower().split())
        bare = _ADDRESS.sub("", typed)
        words = " ".join(_WORD.findall(bare))
        queries.append((_hash(words or typed), bare != typed, *_terms(typed, language, QUERY_TERMS)))
        spellings.append(words)
    return np.array(queries, QUERY), _spelt(spellings)


def encode_ads(ads: Iterable[tuple], language: str) -> tuple[np.ndarray, np.ndarray]:
    """From each ad's id, keywords, domain and category: an AD, and the SPELLING of its site's name."""
    records, names = [], []
    for ad_id, keywords, domain, category in ads:
        name = _ADDRESS.sub("", (domain or "").lower())
        keys = _hash(ad_id), _hash(domain or ad_id), _hash(category or keywords or domain or ad_id)
        records.append((*keys, min(name.count("."), 9), *_terms(keywords or "", language, AD_TERMS)))
        names.append("".join(_WORD.findall(name)))
    return np.array(records, AD), _spelt(names)


def impressions_of(ads: np.ndarray, rows: np.ndarray, positions: np.ndarray, **flags: object) -> np.ndarray:
    """IMPRESSION records of `ads[rows]`. An unknown position is -1."""
    impressions = np.zeros(len(rows), IMPRESSION)
    keys = {"ad": ads["key"][rows], "site": ads["site"][rows], "topic": ads["topic"][rows]}
    for name, values in (keys | flags | {"slot": slots_of(positions)}).items():
        impressions[name] = values
    return impressions


def slots_of(positions: np.ndarray) -> np.ndarray:
    return np.minimum(np.maximum(positions, -1), SLOTS - 2) + 1


def _hash(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


def _terms(text: str, language: str, most: int) -> tuple[int, int, list[int]]:
    terms = list(dict.fromkeys(map(_hash, terms_of(text, language))))[:most]
    return len(terms), sum({1 << term % 64 for term in terms}), terms + [0] * (most - len(terms))


def _spelt(texts: list[str]) -> np.ndarray:
    cut = (text.encode(errors="replace")[:LETTERS] for text in texts)
    return np.frombuffer(bytearray().join(bytes([len(one)]) + one.ljust(LETTERS) for one in cut), SPELLING)
