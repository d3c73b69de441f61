"""The one place that says when two label names are the same."""

import unicodedata


def fold(name: str) -> str:
    """The same for names that differ only in case, spacing or Unicode form. What a person types is matched by it."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def key(name: str, language: str) -> str:
    """The same in every inflection too. Edits are matched by it, since a label's spelling may change in a rebuild."""
    from interest_tasks.text.tokens import keys_of  # Slow to import.

    return keys_of([name], language)[0] or name.casefold()
