"""Start a workspace: look at the files, and write settings that say how they were understood."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import Table

from interest_tasks import settings
from interest_tasks.errors import UserError
from interest_tasks.ingest import discovery, listing
from interest_tasks.ingest.artifacts import RowCounts
from interest_tasks.ingest.discovery import SourceFile, TablePart
from interest_tasks.ingest.fields.columns import holder
from interest_tasks.ingest.fields.rejects import OTHER_EVENT, advice, refuse_if_mostly_rejected
from interest_tasks.ingest.fields.validate import checked, settle_time_format
from interest_tasks.ingest.fields.values import attach as attach_macros
from interest_tasks.ingest.formats import presets
from interest_tasks.ingest.sources import KINDS, LOGS, refuse_mixed_ad_events
from interest_tasks.settings.logs import Source
from interest_tasks.storage.database import Connection, connect
from interest_tasks.storage.folder import locate, workspace_connection
from interest_tasks.storage.workspace import Workspace

_SAMPLE_ROWS = 2_000
_SHOWN_ROWS = 3
_FILES_TRIED = 40


@dataclass(frozen=True)
class Preview:
    """How a source's first rows were understood."""

    source: str
    files: int | None
    """None for a table."""
    columns: dict[str, list[str]]
    rows: list[dict[str, Any]]
    time_format: str | None = None
    """As stated, or as the files themselves show whether day or month comes first."""
    why_no_rows: str = ""
    """Empty if there are some, or the files are empty."""


def init(
    location: str | Path, paths: Mapping[str, str], preset: str | None = None, overrides: Iterable[str] = ()
) -> tuple[Workspace, list[Preview]]:
    """Make a workspace for the sources in `paths`. Nothing is written unless all of them can be read.

    `preset` is for the searches, and for any other source whose files turn out to be in its format.
    """
    workspace = _free(str(location))
    sources = {name: {"path": _portable(path, workspace)} for name, path in paths.items()}
    given = settings.load(tomlkit.dumps({"sources": sources}), overrides).model_dump(exclude_unset=True)
    previews = []
    for name, values in given["sources"].items():
        if name not in KINDS:
            continue
        # A site has one set of consent categories, so it need only be named once.
        if category := given["sources"].get("searches", {}).get("consent_category"):
            values.setdefault("consent_category", category)
        is_unmapped = values.keys().isdisjoint(("preset", "select", "columns"))
        if preset and is_unmapped and _needs(workspace, name, values, preset):
            values["preset"] = preset
        preview = _look(workspace, name, _validated(name, values))
        if preview.time_format:
            values["time_format"] = preview.time_format
        previews.append(preview)
    text = _settings_text(given, previews)
    refuse_mixed_ad_events(settings.load(text).sources)
    return Workspace.create(location, text), previews


def _free(location: str) -> str:
    """Where the workspace will be. It must not adopt a `data` folder, as it deletes and rewrites there."""
    fs, root = locate(location, workspace_connection())
    ws = Workspace(fs, root, settings.Settings())
    if fs.exists(f"{root}/data") and not fs.exists(f"{root}/format.json"):
        raise UserError(
            f"{ws.location} has a folder called data, which a workspace needs for its own files. "
            "Name a new folder as the workspace."
        )
    return ws.location


def _portable(path: str, workspace: str) -> str:
    """A path inside the workspace is stored as relative, so that it moves with it. Any other is absolute."""
    expanded = str(Path(path).expanduser()) if path.startswith("~") else path
    return discovery.absolute(expanded, str(Path.cwd())).removeprefix(f"{workspace}/")


def _validated(name: str, values: dict[str, Any]) -> Source:
    return getattr(settings.load(tomlkit.dumps({"sources": {name: values}})).sources, name)


def _needs(workspace: str, name: str, values: dict[str, Any], preset: str) -> bool:
    """False for a source that has rows without the preset and none with it, such as an ad server's CSV."""

    def has_rows(attempt: dict[str, Any]) -> bool:
        with suppress(UserError):
            return bool(_look(workspace, name, _validated(name, attempt)).rows)
        return False

    return name == "searches" or (
        KINDS[name].in_presets and (has_rows({**values, "preset": preset}) or not has_rows(values))
    )


def _look(workspace: str, name: str, source: Source) -> Preview:
    files = listing.find(workspace, name, source)
    if not files:
        raise discovery.nothing_found(name, source.path)
    if parts := [part for part in files if isinstance(part, TablePart)]:
        files = sorted(parts, key=lambda part: -part.rows)  # A small one may hold only odd rows.
    with connect() as con:
        attach_macros(con)
        has_other_rows = False
        for file in files[:_FILES_TRIED]:
            try:
                columns, rows, read = _sample(con, file, name, source)
                has_other_rows |= read > 0
                settled = settle_time_format(con, files[:_FILES_TRIED], name, source, _counts(rows))
                if settled != source:
                    columns, rows, _ = _sample(con, file, name, settled)
                refuse_if_mostly_rejected(_counts(rows), name, source)
            except UserError as error:
                how = "\nWith init, give a setting as --set KEY=VALUE." if "sources." in str(error) else ""
                raise UserError(f"Cannot read {file.name}: {error}{how}") from None
            if rows:
                break
    shown = [{field: row[field] for field in KINDS[name].fields} for row in rows if not row["reason"]][
        :_SHOWN_ROWS
    ]
    why = presets.why_no_rows(name, source) if has_other_rows and not rows else ""
    if not shown and any(row["reason"] == "suppressed" for row in rows):
        why = f"No user in the first rows gave consent. Check the setting sources.{name}.consent_category."
    elif not shown and any(row["reason"] == OTHER_EVENT for row in rows):
        why = f"None of the first rows is a view, cart or purchase. {advice(OTHER_EVENT, name)}."
    return Preview(name, None if parts else len(files), columns, shown, settled.time_format, why)


def _sample(
    con: Connection, file: SourceFile, name: str, source: Source
) -> tuple[dict[str, list[str]], list[dict], int]:
    """The columns found, the first rows, and how many of the file's own rows were read to find them."""
    with checked(con, file, name, source, preview=True) as mapped:
        first = next(mapped.batches, None)
        rows = first[:_SAMPLE_ROWS].to_pylist() if first else []
    present = mapped.table.names
    columns = {
        field: own
        for field, own in mapped.columns.items()
        if own[0] in present or holder(own[0], mapped.table.value_names)
    }
    return columns, rows, mapped.table.rows


def _counts(rows: list[dict]) -> RowCounts:
    rejected = [row for row in rows if row["reason"] not in (None, "suppressed")]
    return RowCounts(
        rows=len(rows),
        rejected=len(rejected),
        reasons=dict(Counter(row["reason"] for row in rejected).most_common()),
        first_lines={row["reason"]: row["line"] for row in reversed(rejected)},
    )


def _settings_text(given: dict[str, Any], previews: list[Preview]) -> str:
    document = tomlkit.document()
    title = "Settings of this interest-tasks workspace. docs/configuration.md lists them all."
    document.add(tomlkit.comment(title))
    document.add(tomlkit.nl())
    fields = settings.Settings.model_fields
    hints = {"language": '"en"', "holdout_days": fields["holdout_days"].default, "memory_limit": '"8GB"'}
    for key, example in hints.items():
        if key not in given:
            document.add(tomlkit.comment(f"{key} = {example}  # {fields[key].description}"))
    document.update({key: value for key, value in given.items() if key != "sources"})
    sources = tomlkit.table(is_super_table=True)
    sources.update({key: value for key, value in given["sources"].items() if key not in KINDS})
    for preview in previews:
        sources[preview.source] = _source_table(given["sources"][preview.source], preview)
    document["sources"] = sources
    return tomlkit.dumps(document)


def _source_table(values: dict[str, Any], preview: Preview) -> Table:
    table = tomlkit.table()
    table.update({key: value for key, value in values.items() if key != "columns"})
    if preview.source in LOGS and "timezone" not in values:
        table.add(tomlkit.comment(f'timezone = "UTC"  # {Source.model_fields["timezone"].description}'))
    if preview.columns:
        columns = tomlkit.table()
        columns.add(tomlkit.comment("The files' column for each field."))
        found = {field: own[0] if len(own) == 1 else own for field, own in preview.columns.items()}
        # A stated column must be in every file, so those that a log can do without are left to be found.
        vital = (*KINDS[preview.source].required, "clicked")
        stated = {field: own for field, own in found.items() if own != field and field in vital}
        stated |= values.get("columns", {})
        columns.update(stated)
        for field in KINDS[preview.source].fields:
            if field not in stated:
                note = "" if field in found else "  # None found."
                columns.add(tomlkit.comment(f'{field} = "{found.get(field, "")}"{note}'))
        table["columns"] = columns
    elif "columns" in values:
        table["columns"] = values["columns"]
    return table
