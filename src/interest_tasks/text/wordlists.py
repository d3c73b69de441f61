"""The word lists in `words/`: entries are separated by white space, and a phrase is joined with `_`."""

from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent / "words"


@cache
def entries(name: str) -> frozenset[str]:
    lines = (FOLDER / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(
        entry.replace("_", " ") for line in lines if not line.startswith("#") for entry in line.split()
    )
