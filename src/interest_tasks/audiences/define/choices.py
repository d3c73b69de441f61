"""Which destinations a saved audience goes to, and under which segment id at each."""

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from interest_tasks.errors import UserError
from interest_tasks.settings.audiences import FILES, Audiences

if TYPE_CHECKING:
    from interest_tasks.audiences.define.saved import Saved

Choice = Mapping[str, str | int | None] | Iterable[str]
"""Destinations' names, each alone or as `NAME=SEGMENT_ID`, or a mapping of names to segment ids."""


def parse(choice: Choice) -> dict[str, str]:
    if isinstance(choice, Mapping):
        return {name: str(there or "").strip() for name, there in choice.items()}
    parts = (one.partition("=") for one in ([choice] if isinstance(choice, str) else choice))
    return {name.strip(): there.strip() for name, _, there in parts}


def made(settings: Audiences, audience: "Saved | None") -> dict[str, str]:
    """The audience's own choice, or else the default one. An empty segment id stands for the audience's."""
    if audience and audience.destinations is not None:
        return audience.destinations
    known = settings.every_destination
    return {name: "" for name in known if known[name].default} if known else {FILES: ""}


def segment_ids(settings: Audiences, audience: "Saved") -> dict[str, str]:
    """Its segment id at each destination that was chosen, whether or not the settings still have that."""
    return {name: there or audience.segment_id for name, there in made(settings, audience).items()}


def require_sound(
    settings: Audiences, audience: "Saved", earlier: "Saved | None", saved: list["Saved"]
) -> None:
    """Refuse a choice that could not be delivered. One that was made before may outlast its destination."""
    known, kept = settings.every_destination, made(settings, earlier) if earlier else {}
    for name, there in (audience.destinations or {}).items():
        if kept.get(name) == there:
            continue
        if name not in known:
            raise unknown(settings, name)
        if known[name].type == "ad_manager":
            require_list_id(name, there)
        if there and not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}", there):
            raise UserError(f"Write the segment id at {name} with up to 100 letters, digits, - and _.")
    ours = segment_ids(settings, audience).items()
    for other in (one for one in saved if one.segment_id != audience.segment_id):
        for name, there in ours & segment_ids(settings, other).items():
            raise taken(name, there, other.name)


def require_list_id(name: str, segment_id: str) -> None:
    if not re.fullmatch("[1-9][0-9]{0,18}", segment_id):  # As a number, 077 is the same list as 77.
        raise UserError(
            f"{name} needs the number that Ad Manager gave the segment. "
            "Create it there, and give its id, with no leading zero."
        )


def unknown(settings: Audiences, name: str) -> UserError:
    known = ", ".join(settings.every_destination) or "none"
    return UserError(f"No destination is called “{name}”. The settings have {known}.")


def taken(name: str, segment_id: str, by: str) -> UserError:
    return UserError(
        f"“{by}” already goes to {name} as {segment_id}. Give this one another segment id there."
    )
