"""One record for each kind of source. docs/contributing.md says how to add one."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from interest_tasks.errors import UserError

if TYPE_CHECKING:
    from interest_tasks.settings.logs import Source, Sources
    from interest_tasks.storage.workspace import Workspace


@dataclass(frozen=True)
class Kind:
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    names_a_search: bool = False
    """A row with a `search_id` may lack its user and time, and then takes that search's."""
    time_columns: str = ""
    """Column names that `ts` prefers to the usual ones. An ad server's file often has a time for each source."""
    in_presets: bool = True

    @property
    def fields(self) -> tuple[str, ...]:
        return self.required + self.optional

    def needs(self, has_search_id: bool) -> tuple[str, ...]:
        """The fields that a file must have."""
        taken = ("user_id", "ts") if has_search_id and self.names_a_search else ()
        return tuple(field for field in self.required if field not in taken)


KINDS = {
    "searches": Kind(("user_id", "ts", "query"), ("search_id", "location", "page")),
    "impressions": Kind(
        ("user_id", "ts", "ad_id"),
        ("search_id", "position", "clicked"),
        names_a_search=True,
        time_columns="impressiontime impressiontimestamp shownat",
    ),
    "clicks": Kind(
        ("user_id", "ts", "ad_id"),
        ("search_id",),
        names_a_search=True,
        time_columns="clicktime clicktimestamp clickedat",
    ),
    "ads": Kind(("ad_id", "keywords"), ("domain", "campaign")),
    "categories": Kind(("domain", "category"), in_presets=False),
    "taxonomy": Kind(("id", "name"), ("parent_id",), in_presets=False),
}

EVENTS = tuple(name for name, kind in KINDS.items() if "ts" in kind.fields)
"""Their rows have a time, and are stored by day."""
AD_EVENTS = tuple(name for name in EVENTS if "ad_id" in KINDS[name].required)
CATALOGS = tuple(name for name in KINDS if name not in EVENTS)
"""Their rows have no time. Each is checked by sql/ingest/check_<name>.sql, and merged by latest_<name>.sql."""


def configured(ws: "Workspace", names: tuple[str, ...] = EVENTS + CATALOGS) -> dict[str, "Source"]:
    """Those of the named sources that are sources."""
    return {name: source for name in names if (source := getattr(ws.settings.sources, name))}


def refuse_mixed_ad_events(sources: "Sources") -> None:
    impressions = sources.impressions
    if impressions and impressions == sources.clicks and not (impressions.preset or impressions.select):
        raise UserError(
            "The impressions and the clicks are the same rows, so every ad would count as clicked. Pick each "
            "kind with sources.impressions.select and sources.clicks.select, or if a column says which "
            "impressions were clicked, give no clicks."
        )
