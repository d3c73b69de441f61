"""Match a file's column names to a source's fields."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import product

from interest_tasks.errors import UserError
from interest_tasks.ingest.formats.table import Table
from interest_tasks.ingest.sources import KINDS
from interest_tasks.settings.logs import Columns

# Best first. Two columns from the same group are a tie, which the user must settle.
_USUAL_NAMES = {
    "user_id": (
        "userid",
        "anonid anonymousid clientid visitorid userpseudoid domainuserid cookieid deviceid customerid "
        "memberid uid user visitor customer cookie distinctid",
    ),
    "ts": (
        "ts timeusec2",
        "timestamp querytime searchtime eventtime eventtimestamp datetime searchedat occurredat "
        "timestamputc tstamp",
        "createdat time",
        "date eventdate",
    ),
    "query": (
        "query",
        "searchterm searchterms searchquery userquery querytext searchtext searchphrase searchstring "
        "searchkeyword",
        "q term keyword keywords search querystring",
    ),
    "search_id": ("searchid", "queryid"),
    "location": ("location", "city", "region", "country"),
    "page": ("page", "pagenumber pagenum pageno resultspage"),
    "ad_id": ("adid", "ad advertid advertisementid", "creativeid", "promotionid bannerid"),
    "position": ("position", "adposition", "rank", "slot", "pos"),
    "clicked": ("clicked", "isclicked isclick wasclicked click clicks"),
    "event": (
        "event",
        "eventname",
        "eventtype",
        "action actionname actiontype",
        "behavior behaviortype",
        "type",
    ),
    "item_id": (
        "itemid",
        "productid",
        "sku productsku itemsku",
        "articleid contentid listingid documentid docid objectid pageid asin stockcode productcode",
        "item product",
        "url pageurl clickurl producturl link",
        "site domain",
    ),
    "value": (
        "value",
        "linetotal linevalue lineamount itemrevenue",
        "revenue",
        "amount",
        "eventvalue",
        "total",
    ),
    "order_id": ("orderid", "transactionid", "ordernumber orderno purchaseid invoiceno invoiceid", "order"),
    "order_total": ("ordertotal", "ordervalue orderamount orderrevenue transactiontotal transactionrevenue"),
    "variant": (
        *("lineitemid", "orderlineid", "orderitemid", "variantid", "variantsku", "variant", "itemvariant"),
        *("productvariant", "varianttitle", "variantname", "sku", "size", "color", "colour"),
    ),
    "price": ("price", "unitprice itemprice productprice", "saleprice", "listprice regularprice"),
    "quantity": ("quantity", "qty units itemquantity"),
    "title": (
        "title",
        "producttitle itemtitle productname itemname pagetitle",
        "name",
        "headline",
        "description",
    ),
    "brand": ("brand", "brandname itembrand productbrand", "manufacturer", "vendor"),
    "person_id": (
        "personid",
        "customerid",
        "accountid memberid crmid loginid loggedinid",
        "person customer account member login customernumber",
    ),
    "email": (
        "email",
        "emailaddress customeremail useremail mail",
        "hashedemail emailhash emailhashed emailsha256 sha256email sha256emailaddress hashedemailaddress",
    ),
    "linked_at": ("linkedat", "firstseen", "loggedinat logintime", "ts", "timestamp"),
    "keywords": (
        "keywords",
        "keyword adkeywords bidkeywords",
        "title adtitle",
        "headline",
        "category adcategory",
    ),
    "domain": ("domain", "addomain advertiserdomain landingdomain", "site", "host"),
    "campaign": ("campaign", "campaignname", "campaignid"),
    "category": ("category", "categorypath", "topic", "path"),
    "id": ("id", "uniqueid nodeid categoryid", "taxonomyid segmentid", "code categorycode"),
    # The IAB's Audience Taxonomy heads its names "Condensed Name (1st, 2nd, Last Tier)".
    "name": (
        "name",
        "categoryname nodename segmentname condensedname1st2ndlasttier",
        "label title",
        "category",
        "categorypath path",
    ),
    "parent_id": (
        "parentid",
        "parentcategoryid parentnodeid parentuniqueid parentcode",
        "parent parentcategory",
    ),
}
_NAME = re.compile(r"[^\W\d][^\d@]{0,60}\d{0,2}")


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """`Search Term`, `search_term` and `searchTerm` are one name."""
    return re.sub(r"[\W_]", "", name.casefold()) or name


def count_known(names: Sequence[str], source: str, columns: Columns) -> int:
    """How many of a source's required fields these names could supply."""
    return sum(bool(_choices(names, source, field, columns)) for field in KINDS[source].required)


def usual_columns(names: Sequence[str], field: str) -> list[str]:
    """The columns that a search log's field would be taken from, with no setting. More than one is a tie."""
    return [choice[-1] for choice in _choices(names, "searches", field, Columns())]


def match_columns(table: Table, source: str, columns: Columns) -> dict[str, list[str]]:
    """The column for each field that the file has. Only `ts` can take two: a date and a time.

    JSON is open-ended: a key that its first rows lack, such as `clicked`, may still come later.
    """
    matched, names = {}, table.value_names
    own = [name for name in names if name not in table.partitions]
    needed = KINDS[source].needs(bool(_choices(names, source, "search_id", columns)))
    for field in KINDS[source].fields:
        setting, stated = f"sources.{source}.columns.{field}", getattr(columns, field)
        found = _choices(own, source, field, columns)
        # A folder called date=2026-03-14 or page=2 says how files were cut, not when a search was made.
        if not found and (stated or field not in ("ts", "page")):
            found = _choices(names, source, field, columns)
        if not found and stated is None and field in needed:
            found = _nested_choices(own, source, field)
        if not found and isinstance(stated, str) and holder(stated, names):
            found = [[stated]]
        if len(found) > 1:
            either = " or ".join(" + ".join(choice) for choice in found)
            raise UserError(f"{field} could be {either}. Choose one with the setting {setting}.")
        if found:
            matched[field] = found[0]
        elif table.is_open_ended and field not in needed and stated != "":
            matched[field] = [stated or field]
        elif stated or field in needed:
            # A first row that does not look like a header may be somebody's search, so it is not quoted.
            advice = (
                f"Its columns are {', '.join(names[:40])}. Name the right one in the setting {setting}."
                if count_known(names, source, columns) > 1 or all(map(_NAME.fullmatch, names))
                else f"Name it in the setting {setting}, or if the file has no header row, "
                f"list its columns in sources.{source}.header."
            )
            if len(own) == 1:
                advice = (
                    "Its lines do not split into columns. "
                    f"Give the character between them in the setting sources.{source}.delimiter."
                )
            raise UserError(f"there is no column {stated or f'for {field}'}. {advice}")
    return matched


def holder(name: str, names: Sequence[str]) -> str | None:
    """The column, a map or JSON text, in which a name such as `params.q` is a key."""
    return None if name in names else next((one for one in names if name.startswith(f"{one}.")), None)


def _choices(names: Sequence[str], source: str, field: str, columns: Columns) -> list[list[str]]:
    """The ways in which these names could supply a field. More than one is a tie."""
    stated = getattr(columns, field)
    if stated is not None:
        wanted = [stated] if isinstance(stated, str) else stated
        same = (lambda name: name) if set(wanted) <= set(names) else plain
        found = ([name for name in names if one and same(name) == same(one)] for one in wanted)
        return [list(choice) for choice in product(*found) if choice]
    groups = (*KINDS[source].own_names.get(field, ()), *_USUAL_NAMES[field])
    if source == "identities" and field in ("user_id", "person_id"):
        names, groups = _for_a_link(names, field, groups, columns)
    ranks = _ranks(groups)
    known = [name for name in names if plain(name) in ranks]
    best = min((ranks[plain(name)] for name in known), default=None)
    return [[*_date_beside(name, names), name] for name in known if ranks[plain(name)] == best]


@cache
def _ranks(groups: tuple[str, ...]) -> dict[str, int]:
    """Each name's first group."""
    return {name: rank for rank, group in reversed(list(enumerate(groups))) for name in group.split()}


def _for_a_link(
    names: Sequence[str], field: str, groups: tuple[str, ...], columns: Columns
) -> tuple[list[str], tuple[str, ...]]:
    """Beside `anonymous_id` alone, `user_id` is the person. Beside `customer_id`, it is the device."""
    if field == "user_id":
        taken = {choice[0] for choice in _choices(names, "identities", "person_id", columns)}
        return [name for name in names if name not in taken], groups
    others = [name for name in names if plain(name) != "userid"]
    has_device = bool(_choices(others, "searches", "user_id", columns))
    return list(names), (*groups, "userid") if has_device else groups


def _nested_choices(names: Sequence[str], source: str, field: str) -> list[list[str]]:
    """By their last part, as `properties.query`."""
    ends = [name.rpartition(".")[2] for name in names]
    best = {choice[-1] for choice in _choices(ends, source, field, Columns())}
    return [[name] for name, end in zip(names, ends, strict=True) if end in best]


def _date_beside(name: str, names: Sequence[str]) -> list[str]:
    """`event_time` may be only a time of day, if there is an `event_date`."""
    stem, time, rest = plain(name).rpartition("time")
    return [other for other in names if time and not rest and plain(other) == f"{stem}date"][:1]
