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
