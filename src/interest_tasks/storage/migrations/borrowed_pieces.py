"""Format 1 stored a day that came from one file as a copy of that file's piece. The day now borrows the piece."""

from dataclasses import replace

from interest_tasks.storage.workspace import Workspace


def free_copies(ws: Workspace) -> None:
    pieces = {
        (version.key.split("/")[1], day, facts["digest"], facts["rows"]): version
        for version in ws.manifests("files")
        if not version.lost
        for day, facts in version.facts["days"].items()
    }
    for stored in (day for day in ws.manifests("days") if not day.lost):
        day, sources = stored.key.rpartition("/")[2], dict(stored.facts)
        for name, facts in stored.facts.items():
            version = pieces.get((name, day, facts["digest"], facts["rows"]))
            # Retention may discard a piece that came later than its day.
            if name != "events" and version and version.written_at <= stored.written_at:
                sources[name] = {"pieces": {f"{version.folder}/{day}.parquet": []}} | facts
        copies = [f"{name}.parquet" for name, facts in sources.items() if facts.get("pieces")]
        if sources != stored.facts:
            borrowed = [path for facts in sources.values() for path in facts.get("pieces", ())]
            files = [file for file in stored.files if file not in copies]
            ws.amend(replace(stored, files=files, facts=sources, borrowed=borrowed))
        ws.delete(*(f"{stored.folder}/{file}" for file in copies))
