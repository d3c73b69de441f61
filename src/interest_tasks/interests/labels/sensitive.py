"""The listed sensitive words and phrases, and their topics."""

from functools import cache
from pathlib import Path

from interest_tasks.text import wordlists
from interest_tasks.text.tokens import listed_keys

REFUSED_LISTS = wordlists.in_folder("sensitive")
RISKY_LISTS = [*wordlists.in_folder("doubtful"), *REFUSED_LISTS]
TOPICS = [Path(name).name for name in REFUSED_LISTS]


@cache
def listed(language: str, doubtful: bool = False) -> dict[str, str]:
    """The topic of each listed word and phrase, by its terms joined by spaces."""
    names = RISKY_LISTS if doubtful else REFUSED_LISTS
    return {key: Path(name).name for name in names for key in listed_keys(name, language)}


def listed_topic(key: str, language: str, doubtful: bool = False) -> str | None:
    """The topic of the first run of a key's terms that is listed."""
    topics = listed(language, doubtful)
    return next((topics[run] for run in runs(key.split()) if run in topics), None)


def runs(words: list[str]) -> list[str]:
    """Those of up to four adjacent words."""
    return [" ".join(words[i:j]) for i in range(len(words)) for j in range(i + 1, min(i + 4, len(words)) + 1)]
