"""Typed stage results. An `Artifact` pairs the key that a stage commits under with the type of its facts.

Each package declares its own in an `artifacts.py` that is quick to import:

    DAY = Artifact("days/{}", DayFacts)
    ws.commit(DAY.at(day), inputs, write)      # `write` returns a DayFacts
    ws.require(DAY.at(day)).facts              # and readers get one back
    ws.manifests(DAY)                          # every day
"""

import hashlib
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Annotated, Any, Generic, Self

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter
from typing_extensions import TypeVar

F = TypeVar("F", default=Any)
T = TypeVar("T")

Omittable = Annotated[T | None, Field(exclude_if=lambda value: value is None)]
"""A fact that is left out of the stored JSON when it is None."""
LOST = "lost"
"""Stands for the fingerprint of a commit that has lost a file. It matches no inputs, so a rerun rebuilds it."""
_validator: Callable[[Any], TypeAdapter] = cache(TypeAdapter)


class Facts(BaseModel):
    """What a stage says of its result: counts and names.

    Never a user id or a query, as erasure rewrites Parquet files only. A field that older workspaces lack
    needs a default.
    """

    model_config = ConfigDict(frozen=True, defer_build=True)


@dataclass(frozen=True)
class Manifest(Generic[F]):
    """The record of one commit."""

    key: str
    fingerprint: str
    folder: str
    files: list[str]
    facts: F
    written_at: float
    borrowed: list[str] = field(default_factory=list)
    """Other commits' files that it lists in place of a copy, by their paths. They stay as long as it does."""

    @property
    def paths(self) -> list[str]:
        """Of all its files, in the workspace."""
        return [*(f"{self.folder}/{name}" for name in self.files), *self.borrowed]

    @property
    def lost(self) -> bool:
        """Whether one of its files has been deleted."""
        return self.fingerprint == LOST


@dataclass(frozen=True)
class Artifact(Generic[F]):
    pattern: str
    """The key, with `{}` for each part that varies, such as a day or a shard. A part holds no `/`."""
    facts: type[F]
    """A `Facts` class, or a dict of them."""
    parts: tuple[str, ...] = ()

    def at(self, *parts: object) -> Self:
        """With the next blanks filled in."""
        return replace(self, parts=(*self.parts, *map(str, parts)))

    @property
    def key(self) -> str:
        return self.pattern.format(*self.parts)

    @property
    def folder(self) -> str:
        """The folder that holds every commit which fits the blanks that are left."""
        return self._around_blanks()[0].rpartition("/")[0]

    @property
    def validator(self) -> TypeAdapter[F]:
        return _validator(self.facts)

    def blanks(self, key: str) -> tuple[str, ...] | None:
        """What `key` has in the blanks that are left, or None if it is the key of something else."""
        found = self._keys.fullmatch(key)
        return found.groups() if found else None

    @cached_property
    def _keys(self) -> re.Pattern[str]:
        return re.compile("([^/]+)".join(map(re.escape, self._around_blanks())))

    def _around_blanks(self) -> list[str]:
        return self.pattern.format(*self.parts, *"\0" * self.pattern.count("{}")).split("\0")


@dataclass(frozen=True)
class Wanted(Generic[F]):
    """A commit that is to be made, unless its artifact holds one with the same inputs."""

    artifact: Artifact[F]
    inputs: object
    borrowed: Sequence[str] = ()


ANY = Artifact("{}", dict)
"""Any commit, by its whole key, with its facts unchecked. For code that serves every stage or an old format."""


def to_json(value: object, *, sort_keys: bool = False) -> str:
    return json.dumps(value, sort_keys=sort_keys, default=_plain)


def fingerprint(inputs: object) -> str:
    return hashlib.sha256(to_json(inputs, sort_keys=True).encode()).hexdigest()[:16]


def _plain(value: object) -> object:
    return value.model_dump(by_alias=True) if isinstance(value, Facts) else str(value)
