"""The one place that says when two label names are the same."""

import re
import unicodedata

_MARK = re.compile(r"(?<![^\W_])(?<!['’])(?!a )(?:\d+|[a-z])(?![^\W_]|['’])")
"""A number or a letter that stands alone, other than the article."""


def fold(name: str) -> str:
    """The same for names that differ only in case, spacing or Unicode form. What a person types is matched by it."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def key(name: str, language: str) -> str:
    """The same in every inflection too. Edits are matched by it, since a label's spelling may change in a rebuild."""
    from interest_tasks.text.tokens import terms_of  # Slow to import.

    terms = terms_of(name, language)
    # Searches are read without lone letters, lone digits and long numbers, but "wave 1" is not "wave 2".
    marks = [mark for mark in _MARK.findall(fold(name)) if mark not in terms]
    return " ".join(terms + marks) if terms else name.casefold()
