"""Match a file's column names to a source's fields."""

import re
from collections.abc import Sequence
from functools import lru_cache

from interest_tasks.errors import UserError
from interest_tasks.logs.schema import FIELDS, REQUIRED
from interest_tasks.settings.logs import Columns

# Best first. Two columns from the same group are a tie, which the user must settle.
_USUAL_NAMES = {
    "user_id": (
        "userid",
        "anonid anonymousid clientid visitorid userpseudoid domainuserid cookieid deviceid customerid "
        "memberid uid user visitor customer cookie distinctid",
    ),
    "ts": (
        "ts",
        "timestamp querytime searchtime eventtime eventtimestamp datetime searchedat impressiontime "
        "clicktime occurredat timestamputc tstamp",
        "createdat time clickedat shownat",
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
}
_NAME = re.compile(r"[^\W\d][^\d]{0,60}\d{0,2}")


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """`Search Term`, `search_term` and `searchTerm` are one name."""
    return re.sub(r"[\W_]", "", name.casefold()) or name


def count_known(names: Sequence[str], source: str, columns: Columns) -> int:
    """How many of a source's required fields these names could supply."""
    return sum(bool(_candidates(names, field, columns)) for field in REQUIRED[source])


def match_columns(
    names: Sequence[str], source: str, columns: Columns, is_open_ended: bool = False
) -> dict[str, list[str]]:
    """The column for each field that the file has. Only `ts` can take two: a date and a time.

    JSON is open-ended: a key that its first rows lack, such as `clicked`, may still come later.
    """
    matched = {}
    for field in FIELDS[source]:
        setting, stated = f"sources.{source}.columns.{field}", getattr(columns, field)
        found = _candidates(names, field, columns)
        wanted = 2 if _is_split_time(names, field, columns) else 1
        if len(found) > wanted:
            raise UserError(f"{field} could be {' or '.join(found)}. Choose one with the setting {setting}.")
        if len(found) == wanted:
            matched[field] = found
        elif is_open_ended and field not in REQUIRED[source] and stated != "":
            matched[field] = [stated or field]
        elif stated or field in REQUIRED[source]:
            # A first row that does not look like a header may be somebody's search, so it is not quoted.
            advice = (
                f"Its columns are {', '.join(names[:40])}. Name the right one in the setting {setting}."
                if count_known(names, source, columns) > 1 or all(map(_NAME.fullmatch, names))
                else f"Name it in the setting {setting}, or if the file has no header row, "
                f"list its columns in sources.{source}.header."
            )
            raise UserError(f"there is no column {stated or f'for {field}'}. {advice}")
    return matched


def _is_split_time(names: Sequence[str], field: str, columns: Columns) -> bool:
    if field != "ts" or columns.ts is not None:
        return field == "ts" and isinstance(columns.ts, list) and len(columns.ts) == 2
    present = set(map(plain, names))
    return present >= {"date", "time"} and present.isdisjoint(" ".join(_USUAL_NAMES["ts"][:2]).split())


def _candidates(names: Sequence[str], field: str, columns: Columns) -> list[str]:
    stated = getattr(columns, field)
    if stated is None and _is_split_time(names, field, columns):
        stated = ["date", "time"]
    if stated is not None:
        wanted = [stated] if isinstance(stated, str) else stated
        same = (lambda name: name) if set(wanted) <= set(names) else plain
        return [name for one in wanted if one for name in names if same(name) == same(one)]
    for group in _USUAL_NAMES[field]:
        if found := [name for name in names if plain(name) in group.split()]:
            return found
    return []
