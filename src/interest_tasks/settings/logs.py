"""The `[sources]` section."""

import codecs
import re
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator, model_validator

from interest_tasks.settings.section import Section

Preset = Literal["ubi", "ga4", "snowplow", "segment"]
_DATABASE = ("postgresql://", "postgres://")


class Columns(Section):
    """Which of a file's columns holds each field. A field left out is found by its usual names."""

    user_id: str | None = None
    """Who searched, or saw the ad. Every source must use the same kind of id."""
    ts: str | Annotated[list[str], Field(min_length=1, max_length=2)] | None = None
    """When. A date column and a time column are given as a list of two."""
    query: str | None = None
    """What was typed."""
    search_id: str | None = None
    """Ties an ad to its results page. Like any optional field, `""` leaves it unread."""
    location: str | None = None
    """Where the user was, such as a city."""
    page: str | None = None
    """The number of the results page."""
    ad_id: str | None = None
    """The ad."""
    position: str | None = None
    """The ad's place on the page."""
    clicked: str | None = None
    """Whether the ad was clicked: true or false, yes or no, or a count."""
    event: str | None = None
    """What was done: a view, a cart or a purchase, in any common spelling."""
    item_id: str | None = None
    """The product or page: a SKU, URL or site."""
    value: str | None = None
    """What the event's own item was bought for, in all."""
    order_id: str | None = None
    """The order. One that is sent again counts once."""
    order_total: str | None = None
    """The whole order's value. It is shared out among items that have no `value` or `price`."""
    variant: str | None = None
    """What tells two lines of one item in an order apart, such as a size or the line's own id."""
    price: str | None = None
    """The price of one item. An event with no `value` gets this times `quantity`."""
    quantity: str | None = None
    """How many of the item."""
    title: str | None = None
    """An item's name."""
    brand: str | None = None
    """An item's brand."""
    person_id: str | None = None
    """The customer or account that a device or cookie belongs to."""
    email: str | None = None
    """That person's e-mail address, or its SHA-256. Only the hash is stored."""
    linked_at: str | None = None
    """When the link was made. A build uses no link from its held-out window."""
    keywords: str | None = None
    """The words that an ad bids on, or else its title or category."""
    domain: str | None = None
    """The site that an ad leads to."""
    campaign: str | None = None
    """The ad's campaign."""
    category: str | None = None
    """A domain's or an item's category, as `A/B/C`. An item's may be `A > B > C`."""
    id: str | None = None
    """A taxonomy node's id, which its label takes."""
    name: str | None = None
    """A node's name, alone or at the end of a path such as `A > B > C`."""
    parent_id: str | None = None
    """The id of the node above it."""


class Source(Section):
    path: str = Field(min_length=1)
    """A file, folder, glob or fsspec URL, optionally with `{date}` or `{date:%Y%m%d}` in it.
    Or a Delta table's folder, or a database as `postgresql://host/name`."""
    table: str | None = Field(None, min_length=1)
    """The database's table or view, such as `logs.searches`."""
    query: str | None = Field(None, min_length=1)
    """A PostgreSQL SELECT to read in place of a `table`."""
    connection: str | None = Field(None, pattern=r"^[\w.-]+$")
    """The id of the Airflow Connection that logs in to the database or object store."""
    preset: Preset | None = None
    """A known export format, read without column settings."""
    select: str | None = None
    """Your own DuckDB SELECT from the table `raw`, giving the source's fields."""
    columns: Columns = Columns()
    header: list[str] | None = None
    """Column names for files that have no header row."""
    delimiter: str | None = Field(None, min_length=1, max_length=1)
    """By default, whichever of comma, tab, semicolon, bar, caret and Ctrl-A the header uses."""
    quoted: bool | None = None
    """Whether `"` wraps fields. By default it does, except in tab-separated files that show no need of it."""
    escaped: bool | None = None
    """Whether backslashes escape tabs and line breaks, as in a database's dump. By default, as files show."""
    encoding: str = "utf-8"
    """The files' text encoding, such as `cp1252`. UTF-16, and a byte-order mark, need no setting."""
    time_format: str | None = None
    """A strptime format such as `%d/%m/%Y %H:%M`. ISO 8601 and epoch times need none."""
    timezone: str = "UTC"
    """The zone of times that carry no offset, such as `Europe/Berlin`."""
    decimal_mark: Literal[".", ","] | None = None
    """In amounts of money. By default, as each file's amounts show."""
    event_names: dict[str, Literal["view", "cart", "purchase", "other"]] = Field(default_factory=dict)
    """What your own names of events mean, such as `{ Kauf = "purchase", click = "other" }`."""
    consent_category: str | None = Field(None, min_length=1, coerce_numbers_to_str=True)
    """The consent category that allows advertising, such as `C0004`. Needed unless its name says so."""
    hash_emails: bool | None = None
    """Whether a `user_id` that is an e-mail address is stored as its hash. By default, if there are identities."""
    max_rejected_share: float = Field(0.5, ge=0, le=1)
    """A file with a larger share of rejected rows is not loaded."""

    @property
    def is_database(self) -> bool:
        return self.path.startswith(_DATABASE)

    @field_validator("path")
    @classmethod
    def _no_password(cls, path: str) -> str:
        if re.match(r"postgres[\w+]*://(.*:.*@|.*[?&]\w*password=)", path, re.IGNORECASE):
            raise ValueError(
                "take the password out of the URL, which is stored and shown. "
                "Name an Airflow Connection in the `connection` setting, or use PGPASSWORD or ~/.pgpass"
            )
        return path

    @field_validator("delimiter", mode="before")
    @classmethod
    def _tab_as_typed(cls, text: object) -> object:
        return "\t" if text == "\\t" else text

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError(f"{name!r} is not a time zone; write one like Europe/Berlin") from None
        return name

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "".encode(name)  # Refuses codecs that are not for text, such as base64.
            return codecs.lookup(name).name
        except LookupError:
            raise ValueError(f"{name!r} is not an encoding; write one like cp1252 or shift_jis") from None

    @model_validator(mode="after")
    def _one_mapping(self) -> Self:
        if sum([self.preset is not None, self.select is not None, self.columns != Columns()]) > 1:
            raise ValueError("give only one of preset, select and columns")
        return self

    @model_validator(mode="after")
    def _one_table(self) -> Self:
        if self.is_database and bool(self.table) == bool(self.query):
            raise ValueError(
                "give either its `table` or its `query`, as in --set sources.searches.table=logs.searches"
            )
        if not self.is_database and (self.table or self.query):
            raise ValueError(
                "`table` and `query` need a postgresql:// path. A file's column is `columns.query`"
            )
        return self


class Sources(Section):
    searches: Source | None = None
    """One row a results page. The only source that is required."""
    impressions: Source | None = None
    """One row an ad shown."""
    clicks: Source | None = None
    """One row an ad clicked, where impressions do not say."""
    events: Source | None = None
    """One row an item viewed, carted or bought."""
    items: Source | None = None
    """Each product's or page's title and category."""
    identities: Source | None = None
    """One row a device's or cookie's link to a person."""
    ads: Source | None = None
    """Each ad's keywords."""
    categories: Source | None = None
    """Each ad domain's categories."""
    taxonomy: Source | None = None
    """Categories to offer as labels, such as the IAB's or your own."""
    min_shared_users: float = Field(0.01, ge=0, le=1)
    """If a smaller share of the users who see ads also search, the sources' ids are taken not to match."""

    @model_validator(mode="after")
    def _presets_hold_their_sources(self) -> Self:
        if self.ads and self.ads.preset == "snowplow":
            raise ValueError("Snowplow's events do not describe ads; remove sources.ads.preset")
        for name, source in (("categories", self.categories), ("taxonomy", self.taxonomy)):
            if source and source.preset:
                raise ValueError(f"no preset holds {name}; remove sources.{name}.preset")
        return self
