"""`labels.toml`: the analyst's edits, which every build applies."""

import tomllib
from typing import TYPE_CHECKING, Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from interest_tasks.errors import UserError

if TYPE_CHECKING:
    from interest_tasks.storage.workspace import Workspace

FILE = "labels.toml"

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
Names = Annotated[list[Name], Field(max_length=10_000)]


class Edits(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    drop: Names = []
    merge: dict[Name, Names] = {}
    """A label, and the labels that become part of it."""
    rename: dict[Name, Name] = {}
    add: Annotated[dict[Name, Names], Field(max_length=2000)] = {}
    """An advertiser's label, and its seed keywords. With none, the name is a keyword or a brief in plain words."""
    exclude: dict[Name, Names] = {}
    """A label, and the words or phrases that keep a query from counting for it."""
    approve: dict[Name, Names] = {}
    """A held label that an operator has approved, and the keywords that it then had besides its name."""


def parse(text: str) -> Edits:
    try:
        return checked(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{FILE} is not valid TOML: {error}.") from None


def checked(values: dict[str, object]) -> Edits:
    try:
        return Edits.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        raise UserError(
            f"{FILE}, at {'.'.join(map(str, problem['loc']))}: {problem['msg']}. "
            "It takes a `drop` list and the tables [merge], [rename], [add], [exclude] and [approve]."
        ) from None


def read(ws: "Workspace") -> Edits:
    try:
        return parse((ws.read(FILE) or b"").decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise UserError(f"{FILE} is not UTF-8 text. Save it as UTF-8.") from None
