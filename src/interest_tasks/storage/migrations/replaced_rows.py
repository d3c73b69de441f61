"""Format 1 worked out on every read what a file's versions replace, and kept no note of expired days.

Format 2 stores both with the file's latest version, so that the same rows stand after the upgrade.
"""

from collections import defaultdict
from dataclasses import replace
from datetime import date, timedelta

from interest_tasks.storage.artifacts import Manifest
from interest_tasks.storage.workspace import Workspace


def record(ws: Workspace) -> None:
    histories: dict[str, list[Manifest]] = defaultdict(list)
    for version in ws.manifests("files"):
        histories[version.key.rpartition("/")[0]].append(version)
    for history in histories.values():
        latest = history[-1]
        if "replaces" in latest.facts:  # Upgraded already, or stored by format 2.
            continue
        replaces = {
            str(int(old.key.rpartition("/")[2])): sorted(
                {
                    span
                    for new in history[index + 1 :]
                    for day in old.facts["days"]
                    if (span := _replaced_span(old.facts, new.facts, day))
                }
            )
            for index, old in enumerate(history[:-1])
        }
        if notes := ({"replaces": replaces} if replaces else {}) | _expired(latest.facts):
            ws.amend(replace(latest, facts=latest.facts | notes))


def _replaced_span(old: dict, new: dict, day: str) -> tuple[str, str] | None:
    """Format 1's rule for where a new version takes over a day."""
    if not new["days"]:
        return None
    first, last = new["span"]
    if new["bulk_from"] > old["span"][1] and first != old["span"][0]:
        return None
    if first[:10] <= day <= last[:10]:
        return first, last
    piece = new["days"].get(day)
    return (piece["first"], piece["last"]) if piece and 2 * piece["rows"] > old["days"][day]["rows"] else None


def _expired(facts: dict) -> dict:
    """Expiry took days out of a version, but left its span as it was."""
    if not facts["span"] or facts["span"][0][:10] in facts["days"]:
        return {}
    if not facts["days"]:
        return {"expired": facts["span"][1][:10]}
    return {"expired": str(date.fromisoformat(min(facts["days"])) - timedelta(1))}
