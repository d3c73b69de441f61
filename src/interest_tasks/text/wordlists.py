"""The word lists in `words/`: entries are separated by white space, and a phrase is joined with `_`."""

from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent / "words"


@cache
def lines(name: str) -> list[list[str]]:
    text = (FOLDER / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [[entry.replace("_", " ") for entry in line.split()] for line in text if not line.startswith("#")]


def entries(name: str) -> frozenset[str]:
    return frozenset(entry for line in lines(name) for entry in line)


@cache
def pattern(name: str) -> str:
    """An RE2 pattern for texts that hold an entry as it is written, in any case, with or without its apostrophe."""
    spelt = (entry.replace("'", "['’ ]?").replace(" ", r"\s+") for entry in sorted(entries(name)))
    return rf"(?i)(^|\PL)({'|'.join(spelt)})($|\PL)"
