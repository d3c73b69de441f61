"""The `[audiences]` section."""

import posixpath
import re
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from interest_tasks.settings.section import Section

Format = Literal["csv", "parquet", "jsonl"]
Ids = Literal["user_id", "person_id", "email"]

FILES = "files"
"""The name of the destination that `export_to` sets."""

_Name = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_-]{0,39}$")]
_SCHEMES = {"postgres": ("postgresql://", "postgres://"), "redis": ("redis://", "rediss://")}
_ONLY_FOR = {"format": "files", "identifier": "ad_manager", "table": "postgres", "prefix": "redis"}


class Destination(Section):
    type: Literal["files", "ad_manager", "customer_match", "postgres", "redis"]
    """`files`, `ad_manager`, `customer_match`, `postgres` or `redis`."""
    path: str = Field(min_length=1)
    """A folder or URL, as `export_to` is, or a server as `postgresql://host/name` or `redis://host:6379/0`."""
    connection: str | None = Field(None, pattern=r"^[\w.-]+$")
    """The id of the Airflow Connection that logs in there."""
    ids: Ids | None = None
    """What a member is sent as: `user_id`, `person_id` or `email`. Unset, `user_id`, or for Customer Match `email`."""
    default: bool = False
    """Whether it gets every audience for which no destinations were chosen."""
    format: Format = "csv"
    """Of `files`: `csv`, `parquet` or `jsonl`."""
    identifier: str = Field("ppid", pattern=r"^(ppid|cookie_[a-z]+)$")
    """Of `ad_manager`: the header of the ids, such as `ppid`, `cookie_encrypted` or `cookie_adid`."""
    table: str = Field("audience_members", min_length=1)
    """Of `postgres`: the table, which is created if it is not there."""
    prefix: str = "audiences:"
    """Of `redis`: what each key starts with."""

    @property
    def sends(self) -> Ids:
        return self.ids or ("email" if self.type == "customer_match" else "user_id")

    @property
    def place(self) -> tuple[str | None, ...]:
        """Where it is. A destination that keeps this is the same one, whatever its name, login or ids."""
        url = re.fullmatch(r"\w+://(?:[^/?]*@)?([^/?]*)([^?]*).*", self.path)
        if self.type not in _SCHEMES or not url:
            header = self.identifier if self.type == "ad_manager" else None
            return posixpath.normpath(self.path), header
        inside = self.table if self.type == "postgres" else self.prefix
        return self.type, url[1] or self.connection, url[2], inside

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        if re.match(r"[\w+]+://(.*:.*@|.*[?&]\w*password=)", self.path, re.IGNORECASE):
            raise ValueError(
                "take the password out of the URL, which is stored and shown. "
                "Name an Airflow Connection in the `connection` setting"
            )
        server = next((kind for kind, schemes in _SCHEMES.items() if self.path.startswith(schemes)), None)
        if server and server != self.type:
            raise ValueError(f'its path is a server\'s, so its type must be "{server}"')
        if self.type in _SCHEMES and not server:
            raise ValueError(f"its path must start with {_SCHEMES[self.type][0]}")
        if self.type == "customer_match" and self.sends != "email":
            raise ValueError('Customer Match takes only ids = "email"')
        for name, kind in _ONLY_FOR.items():
            if self.type != kind and getattr(self, name) != Destination.model_fields[name].default:
                raise ValueError(f'`{name}` is only for type = "{kind}"')
        return self


class Audiences(Section):
    export_to: str | None = None
    """The folder or URL that saved audiences are exported to. It must be outside the workspace.
    A relative path starts from the workspace, as in `../exports`."""
    export_connection: str | None = None
    """The Airflow Connection that logs in to the object store that exports go to."""
    export_format: Format = "csv"
    """`csv`, `parquet` or `jsonl`."""
    min_size: int = Field(100, ge=1)
    """A smaller audience is not exported, and one that falls under this is withdrawn."""
    provider: str = Field("interest-tasks", min_length=1)
    """The `name` in the OpenRTB data that is served: by custom, your domain."""
    destinations: dict[_Name, Destination] = Field(default_factory=dict)
    """More places that an audience can go to, each as `[audiences.destinations.NAME]`."""

    @property
    def every_destination(self) -> dict[str, Destination]:
        """By name, with that of `export_to` first."""
        if not self.export_to:
            return self.destinations
        return {FILES: self.folder(self.export_to, self.export_format), **self.destinations}

    def folder(self, export_to: str, kind: Format) -> Destination:
        """The destination that `export_to` is short for."""
        return Destination.model_construct(
            type="files", path=export_to, format=kind, connection=self.export_connection, default=True
        )

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if FILES in self.destinations:
            raise ValueError(f"“{FILES}” is the name of export_to. Give that destination another")
        names: dict[object, str] = {}
        for name, destination in self.every_destination.items():
            if (other := names.setdefault(destination.place, name)) != name:
                raise ValueError(f"the destinations {other} and {name} are one place. Give each its own")
        return self
