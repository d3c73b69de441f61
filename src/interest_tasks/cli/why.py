"""The command `why`."""

from typing import TYPE_CHECKING

import typer

from interest_tasks.cli.options import SetOption, WorkspaceOption, open_workspace, print_table

if TYPE_CHECKING:
    from interest_tasks.audiences.browse.explanations import Affinity

app = typer.Typer()

_QUERIES_SHOWN = 5


@app.command()
def why(user_id: str, workspace: WorkspaceOption, overrides: SetOption = None) -> None:
    """Show the queries and items that give one user their labels and saved audiences, and their themes."""
    from interest_tasks.audiences.browse import explanations

    found = explanations.explain(open_workspace(workspace, overrides), user_id)
    print_table(
        ["label", "score", "member", "last seen", "days", "what counts"],
        [
            [a.label, f"{a.score:.2f}", "yes" if a.member else "no", a.last_seen, len(a.days), _queries(a)]
            for a in found.affinities
        ],
    )
    print_table(
        ["first", "last", "days", "labels", "queries"],
        [
            [
                min(t.days),
                max(t.days),
                len(t.days),
                ", ".join(t.labels),
                "; ".join(t.queries[:_QUERIES_SHOWN]),
            ]
            for t in found.themes
        ],
    )
    grounds: list[list[object]] = []
    for one in found.selections:
        grounds += [
            [one.audience, a.label, "member" if a.member else "runner-up", _queries(a)]
            for a in one.affinities
        ]
        grounds += [[one.audience, clause, None, None] for clause in (*one.rules, *one.negations)]
    if grounds:
        print_table(["saved audience", "through", "as", "what counts"], grounds)


def _queries(affinity: "Affinity") -> str:
    shown = [
        f"{one.verb} {one.query} ({len(one.days)}×, last {one.days[-1]})".lstrip()
        for one in affinity.reasons[:_QUERIES_SHOWN]
    ]
    if more := len(affinity.reasons[_QUERIES_SHOWN:]):
        shown.append(f"and {more:,} more")
    return ("" if affinity.on_topic or not shown else "only near the topic: ") + "; ".join(shown)
