"""What an edit of the labels would do, on a terminal."""

import textwrap
from typing import TYPE_CHECKING

from interest_tasks.cli.impacts import print_impacts
from interest_tasks.cli.options import print_table

if TYPE_CHECKING:
    from interest_tasks.audiences.curation import Effect
    from interest_tasks.interests.profiles.preview import Preview
    from interest_tasks.storage.workspace import Workspace


def print_effect(ws: "Workspace", effect: "Effect | None") -> None:
    if not effect:
        return
    if effect.brief:
        _print_brief(effect.brief)
    rows: list[list] = [
        *_replaced(effect.brief),
        *(["new", new.label, ", ".join(new.description)] for new in effect.new),
        *(["merged", old.label, f"into {new.label}"] for old, new in effect.merged),
        *(["renamed", old.label, f"to {new.label}"] for old, new in effect.renamed),
        *(["held", one.label, one.reason] for one in effect.held),
        *(["gone", old.label, ""] for old in effect.gone),
    ]
    if effect.unsupported:
        rows.append(["not back", effect.unsupported, "The log no longer gives it. Use `labels add`."])
    print_table(["change", "label", ""], rows or [["none", "", "The list of labels stays the same."]])
    print_impacts(ws, effect.audiences)
    if effect.held:
        print("What is held is not published until an operator runs `interest-tasks labels approve`.")


def _print_brief(found: "Preview") -> None:
    if not found.label:  # The effect says that it is held, and why.
        return
    size = "known once it is trained, under the paper's method"
    if found.users is not None:
        size = f"{'about ' * found.estimated}{found.users:,} today"
    rows: list[list[object]] = [
        ["Members", size],
        ["Keywords", ", ".join(found.label.keywords)],
        ["Seeds that the log lacks", ", ".join(found.missing_seeds)],
        ["Struck out", ", ".join(found.label.exclusions)],
        ["Left out as other senses", ", ".join(found.other_senses)],
    ]
    print_table(["Label", found.label.label], [row for row in rows if row[1]])
    if found.queries:
        print_table(["common queries that count", "people"], [[text, f"{n:,}"] for text, n in found.queries])
    if found.phrases:
        print_table(
            ["common phrases that count"],
            [[line] for line in textwrap.wrap(", ".join(found.phrases), 100)],
        )
    if found.queries or found.phrases:
        print(
            'To strike out a wrong one, run this again with --not "ITS WORDS". No query that holds them will count.'
        )
    elif found.users is not None:
        print("None of the queries that count is common enough to show.")


def _replaced(found: "Preview | None") -> list[list[str]]:
    """The row for the label whose place a brief takes, if there is one."""
    if not (found and found.replaces):
        return []
    sizes = [
        f"{'about ' * rough}{users:,} members {when}"
        for users, when, rough in (
            (found.users_before, "before", False),
            (found.users, "after", found.estimated),
        )
        if users is not None
    ]
    return [["replaced", found.replaces.label, ", ".join([*sizes, "also in saved audiences"])]]
