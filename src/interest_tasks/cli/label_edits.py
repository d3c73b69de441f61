"""Commands: `labels add`, `drop`, `merge`, `rename`, `approve`, `undo`, `edits` and `publish`."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from interest_tasks.cli.effects import print_effect
from interest_tasks.cli.impacts import DryRun, Force
from interest_tasks.cli.options import SetOption, WorkspaceOption, open_workspace, print_table
from interest_tasks.errors import UserError

if TYPE_CHECKING:
    from interest_tasks.audiences.curation import Effect
    from interest_tasks.audiences.label_file import Action
    from interest_tasks.audiences.review import Approval
    from interest_tasks.storage.workspace import Workspace

app = typer.Typer()

Later = Annotated[
    bool, typer.Option("--later", help="Write labels.toml, and leave publishing to the next build.")
]


@app.command()
def add(
    name: str,
    workspace: WorkspaceOption,
    keywords: Annotated[
        list[str] | None, typer.Argument(help="Seed keywords. With none, the name is a brief in plain words.")
    ] = None,
    exclusions: Annotated[
        list[str] | None,
        typer.Option(
            "--not", metavar="WORD", help="Queries with this word or phrase do not count. Repeatable."
        ),
    ] = None,
    dry_run: DryRun = False,
    later: Later = False,
    force: Force = False,
    overrides: SetOption = None,
) -> None:
    """Add an advertiser's label, from a brief in plain words or a few seed keywords, and publish it."""
    seeds, excluded = (
        [word.strip() for one in given or [] for word in one.split(",") if word.strip()]
        for given in (keywords, exclusions)
    )
    _curate(
        open_workspace(workspace, overrides),
        "add",
        name,
        seeds,
        dry_run,
        later,
        force,
        exclusions=tuple(excluded),
    )


@app.command()
def drop(
    label: str,
    workspace: WorkspaceOption,
    dry_run: DryRun = False,
    later: Later = False,
    force: Force = False,
    overrides: SetOption = None,
) -> None:
    """Stop publishing a label."""
    _curate(open_workspace(workspace, overrides), "drop", label, [], dry_run, later, force)


@app.command()
def merge(
    label: Annotated[str, typer.Argument(help="The label to keep.")],
    others: Annotated[list[str], typer.Argument(help="The labels that become part of it.")],
    workspace: WorkspaceOption,
    dry_run: DryRun = False,
    later: Later = False,
    force: Force = False,
    overrides: SetOption = None,
) -> None:
    """Merge labels into the first. Saved audiences follow."""
    _curate(open_workspace(workspace, overrides), "merge", label, others, dry_run, later, force)


@app.command()
def rename(
    label: str,
    name: str,
    workspace: WorkspaceOption,
    dry_run: DryRun = False,
    later: Later = False,
    force: Force = False,
    overrides: SetOption = None,
) -> None:
    """Give a label a new name. It keeps its id and its members."""
    _curate(open_workspace(workspace, overrides), "rename", label, [name], dry_run, later, force)


@app.command()
def approve(
    workspace: WorkspaceOption,
    names: Annotated[list[str] | None, typer.Argument(help="As the view held_labels names them.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Every one that does not look sensitive.")] = False,
    dry_run: DryRun = False,
    later: Later = False,
    overrides: SetOption = None,
) -> None:
    """Publish labels that are held for review. Sensitive labels stay refused."""
    from interest_tasks.audiences import review

    if every == bool(names):
        raise UserError("Name the labels to approve, or give --all. The view held_labels lists them.")
    ws = open_workspace(workspace, overrides)
    approval = review.approval(ws, names or None)
    if approval.labels:
        print_table(
            ["approving", "keywords"], [[name, ", ".join(words)] for name, words in approval.labels.items()]
        )
        _review(ws, approval, dry_run, later)
    if every and (doubted := [one for one in review.held(ws) if one.looks_sensitive]):
        print_table(["only approved by name", "reason"], [[one.label, one.reason] for one in doubted])
    elif not approval.labels:
        print("No label is held.")


@app.command()
def undo(
    action: Literal["add", "drop", "merge", "rename", "approve"],
    label: Annotated[str, typer.Argument(help="As `labels edits` names it.")],
    workspace: WorkspaceOption,
    dry_run: DryRun = False,
    later: Later = False,
    force: Force = False,
    overrides: SetOption = None,
) -> None:
    """Put back what was there before a label's latest edit of this kind."""
    from interest_tasks.audiences import review

    ws = open_workspace(workspace, overrides)
    if action == "approve":
        _review(ws, review.withdrawal(ws, label), dry_run, later)
    else:
        _curate(ws, action, label, [], dry_run, later, force, undo=True)


@app.command()
def edits(workspace: WorkspaceOption, overrides: SetOption = None) -> None:
    """List the edits in labels.toml, and say which are live."""
    from interest_tasks.audiences import curation

    ws = open_workspace(workspace, overrides)
    pending = curation.pending(ws)
    states = [(one, "not live yet" if one in pending else "live") for one in curation.changes(ws)]
    states += [(one, "taken out, still live") for one in curation.lingering(ws)]
    print_table(
        ["edit", "label", "with", "without", "state"],
        [[x.action, x.label, ", ".join(x.others), ", ".join(x.exclusions), state] for x, state in states],
    )
    print_if_not_live(ws)


@app.command()
def publish(workspace: WorkspaceOption, overrides: SetOption = None) -> None:
    """Make the edits in labels.toml live, without a full rebuild."""
    from interest_tasks import pipeline

    pipeline.republish(open_workspace(workspace, overrides))
    print("The edits in labels.toml are live.")


def print_if_not_live(ws: "Workspace") -> None:
    from interest_tasks.audiences import curation

    if not curation.is_live(ws):
        print("labels.toml has changes that are not live. `interest-tasks labels publish` applies them.")


def _curate(
    ws: "Workspace",
    action: "Action",
    label: str,
    others: list[str],
    dry_run: bool,
    later: bool,
    force: bool,
    undo: bool = False,
    exclusions: tuple[str, ...] = (),
) -> None:
    from interest_tasks.audiences import curation
    from interest_tasks.storage import pointers

    change = curation.Change(action, label, tuple(others), undo, exclusions)
    effect = curation.preview(ws, change) if dry_run or pointers.model(ws) else None
    print_effect(ws, effect)
    if not dry_run:
        curation.write(ws, change, effect, force)
    _finish(ws, effect, dry_run, later)


def _review(ws: "Workspace", approval: "Approval", dry_run: bool, later: bool) -> None:
    from interest_tasks.audiences import review

    effect = (review.preview if dry_run else review.record)(ws, approval)
    print_effect(ws, effect)
    _finish(ws, effect, dry_run, later)


def _finish(ws: "Workspace", effect: "Effect | None", dry_run: bool, later: bool) -> None:
    from interest_tasks import pipeline

    if dry_run:
        print("Nothing was written.")
    elif later or not effect:
        print("Written to labels.toml, and not live yet. The next build applies it.")
    else:
        pipeline.republish(ws)
        if effect.brief and not effect.brief.label:
            print("Written to labels.toml. The label is held, so it has no members yet.")
        else:
            print("Written to labels.toml, and published.")
