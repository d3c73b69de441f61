"""The word lists in `words/`: entries are separated by white space, and a phrase is joined with `_`.

A line may start with a heading, such as `garden:`.
"""

from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent / "words"


@cache
def headed(name: str) -> list[tuple[str, list[str]]]:
    """Each line's heading and entries. A line with no heading gets one of its own."""
    found = []
    for number, line in enumerate((FOLDER / f"{name}.txt").read_text(encoding="utf-8").splitlines()):
        if not line.startswith("#"):
            heading, _, rest = line.rpartition(": ")
            found.append((heading or f"{name} {number}", [one.replace("_", " ") for one in rest.split()]))
    return found


def lines(name: str) -> list[list[str]]:
    return [line for _, line in headed(name)]


def in_folder(folder: str) -> list[str]:
    return sorted(f"{folder}/{path.stem}" for path in (FOLDER / folder).glob("*.txt"))


def entries(name: str) -> frozenset[str]:
    return frozenset(entry for line in lines(name) for entry in line)


@cache
def pattern(name: str) -> str:
    """An RE2 pattern for texts that hold an entry as it is written, in any case, with or without its apostrophe."""
    spelt = (entry.replace("'", "['’ ]?").replace(" ", r"\s+") for entry in sorted(entries(name)))
    return rf"(?i)(^|\PL)({'|'.join(spelt)})($|\PL)"
