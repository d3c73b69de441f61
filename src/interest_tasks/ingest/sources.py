"""One record for each kind of source. docs/contributing.md says how to add one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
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
    own_names: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By field, groups of column names that it prefers to those in fields/columns.py, best first."""
    in_presets: bool = True

    @property
    def fields(self) -> tuple[str, ...]:
        return self.required + self.optional

    def needs(self, has_search_id: bool) -> tuple[str, ...]:
        """The fields that a file must have."""
        taken = ("user_id", "ts") if has_search_id and self.names_a_search else ()
        return tuple(name for name in self.required if name not in taken)


KINDS = {
    "searches": Kind(("user_id", "ts", "query"), ("search_id", "location", "page")),
    "impressions": Kind(
        ("user_id", "ts", "ad_id"),
        ("search_id", "position", "clicked"),
        names_a_search=True,
        own_names={"ts": ("impressiontime impressiontimestamp shownat",)},
    ),
    "clicks": Kind(
        ("user_id", "ts", "ad_id"),
        ("search_id",),
        names_a_search=True,
        own_names={"ts": ("clicktime clicktimestamp clickedat",)},
    ),
    "events": Kind(
        ("user_id", "ts", "event", "item_id"),
        ("search_id", "value", "order_id", "price", "quantity", "order_total", "variant"),
    ),
    "items": Kind(
        ("item_id", "title"),
        ("category", "brand", "price"),
        own_names={
            "item_id": ("itemid", "productid", "sku productsku", "id"),
            "category": (
                "category",
                "categorypath productcategory itemcategory categories breadcrumb breadcrumbs",
                "producttype",
                "categoryname categorycode googleproductcategory",
                "section department",
            ),
        },
    ),
    "identities": Kind(
        ("user_id", "person_id"),
        ("email", "linked_at"),
        own_names={
            "user_id": (
                "userid",
                "anonid anonymousid clientid visitorid userpseudoid domainuserid cookieid deviceid",
            )
        },
    ),
    "ads": Kind(("ad_id", "keywords"), ("domain", "campaign")),
    "categories": Kind(("domain", "category"), in_presets=False),
    "taxonomy": Kind(("id", "name"), ("parent_id",), in_presets=False),
}

GUEST = " guest "
"""Starts the person id that is made for someone who gave only an address. No real id starts with a space."""

LOGS = tuple(name for name, kind in KINDS.items() if "ts" in kind.fields)
"""Their rows have a time, and are stored by day."""
AD_LOGS = tuple(name for name in LOGS if "ad_id" in KINDS[name].required)
SESSION_LOGS = ("searches", *AD_LOGS)
"""Their rows are placed in search sessions. Those of `events` are not, as many people never search."""
CATALOGS = tuple(name for name in KINDS if name not in LOGS)
"""Their rows have no time. Each is checked by sql/ingest/check_<name>.sql, and merged by latest_<name>.sql,
or the identities by people.py."""


def configured(ws: "Workspace", names: tuple[str, ...] = LOGS + CATALOGS) -> dict[str, "Source"]:
    """Those of the named sources that are sources."""
    found = {name: source for name in names if (source := getattr(ws.settings.sources, name))}
    for name, source in found.items() if ws.settings.sources.identities else ():
        if "user_id" in KINDS[name].fields and source.hash_emails is None:
            found[name] = source.model_copy(update={"hash_emails": True})
    return found


def refuse_mixed_ad_events(sources: "Sources") -> None:
    impressions = sources.impressions
    if impressions and impressions == sources.clicks and not (impressions.preset or impressions.select):
        raise UserError(
            "The impressions and the clicks are the same rows, so every ad would count as clicked. Pick each "
            "kind with sources.impressions.select and sources.clicks.select, or if a column says which "
            "impressions were clicked, give no clicks."
        )
