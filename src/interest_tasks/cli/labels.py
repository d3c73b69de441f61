"""Commands: `labels list`, `show`, `add`, `drop`, `merge`, `rename`, `approve`, `undo`, `edits` and `publish`."""

import textwrap
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from interest_tasks.cli.impacts import DryRun, Force, print_impacts
from interest_tasks.cli.options import SetOption, WorkspaceOption, open_workspace, print_table
from interest_tasks.errors import UserError

if TYPE_CHECKING:
    from interest_tasks.audiences.curation import Effect
    from interest_tasks.audiences.label_file import Action
    from interest_tasks.audiences.review import Approval
    from interest_tasks.evaluation.intervals import Interval
    from interest_tasks.interests.profiles.preview import Preview
    from interest_tasks.storage.workspace import Workspace

app = typer.Typer(help="Browse the labels, and curate them.", no_args_is_help=True)

Later = Annotated[
    bool, typer.Option("--later", help="Write labels.toml, and leave publishing to the next build.")
]


@app.command("list")
def list_labels(
    workspace: WorkspaceOption,
    search: Annotated[str, typer.Argument(help="Only labels with this name or meaning.")] = "",
    output: Annotated[
        str | None, typer.Option(metavar="FILE", help="A .csv, .parquet or .jsonl file.")
    ] = None,
    overrides: SetOption = None,
) -> None:
    """List the published labels, best first, with size, trend, lift in click-through rate and verdict."""
    from interest_tasks.audiences.browse import listings
    from interest_tasks.audiences.export import files
    from interest_tasks.reports.html import count, lift

    ws = open_workspace(workspace, overrides)
    found = listings.labels(ws, search)
    if output:
        files.write(ws, listings.table(found), output)
        print(f"Wrote {len(found):,} labels to {output}")
    elif not found:
        print("No label matches. Try a broader word, or make one with `interest-tasks labels add`.")
    else:
        kinds = [f"{'lasting' if x.lasting else 'passing'} {x.kind}" for x in found]
        rows: list[list[object]] = [
            [
                x.label,
                x.parent or "",
                kind,
                count(x.users),
                lift(x.trend),
                lift_text(x.lift),
                x.verdict.headline,
                ", ".join(x.terms[:3]),
            ]
            for x, kind in zip(found, kinds, strict=True)
        ]
        print_table(["label", "parent", "kind", "users", "trend", "lift", "verdict", "terms"], rows)
        _print_caution(ws)


@app.command()
def show(label: str, workspace: WorkspaceOption, overrides: SetOption = None) -> None:
    """Show one label's terms, related labels and overlaps."""
    from interest_tasks.audiences.browse import listings

    ws = open_workspace(workspace, overrides)
    found = listings.details(ws, label)
    rows: list[list[object]] = [
        ["Id", found.listing.label_id],
        ["Verdict", str(found.listing.verdict)],
        ["Users", f"{found.listing.users:,}, of whom {found.recent[7]:,} were seen in the last 7 days"],
        ["Lift in click-through rate", lift_text(found.listing.lift)],
        ["Parent", found.listing.parent or ""],
        ["Includes", ", ".join(child.label for child in found.children)],
        ["Keywords", ", ".join(found.keywords)],
        ["Terms", ", ".join(found.listing.terms)],
        ["Related", ", ".join(other.label for other in found.related)],
        ["Overlaps", ", ".join(f"{overlap.label.label} ({overlap.users:,})" for overlap in found.overlaps)],
    ]
    print_table(["Label", found.listing.label], [row for row in rows if row[1]])
    _print_caution(ws)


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
    every: Annotated[bool, typer.Option("--all", help="Every held label.")] = False,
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
    else:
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
    _print_if_not_live(ws)


@app.command()
def publish(workspace: WorkspaceOption, overrides: SetOption = None) -> None:
    """Make the edits in labels.toml live, without a full rebuild."""
    from interest_tasks import pipeline

    pipeline.republish(open_workspace(workspace, overrides))
    print("The edits in labels.toml are live.")


def _print_if_not_live(ws: "Workspace") -> None:
    from interest_tasks.audiences import curation

    if not curation.is_live(ws):
        print("labels.toml has changes that are not live. `interest-tasks labels publish` applies them.")


def lift_text(estimate: "Interval | None") -> str:
    from interest_tasks.reports.html import lift

    return (
        f"{lift(estimate.value)} ({lift(estimate.low)} to {lift(estimate.high)})"
        if estimate
        else "too little data"
    )


def _print_caution(ws: "Workspace") -> None:
    from interest_tasks.audiences.rankings import publication

    if caution := publication.load(ws).caution:
        print(caution)
    _print_if_not_live(ws)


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
    _print_effect(ws, effect)
    if not dry_run:
        curation.write(ws, change, effect, force)
    _finish(ws, effect, dry_run, later)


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


def _review(ws: "Workspace", approval: "Approval", dry_run: bool, later: bool) -> None:
    from interest_tasks.audiences import review

    effect = (review.preview if dry_run else review.record)(ws, approval)
    _print_effect(ws, effect)
    _finish(ws, effect, dry_run, later)


def _print_effect(ws: "Workspace", effect: "Effect | None") -> None:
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
