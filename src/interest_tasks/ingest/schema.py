"""The fields of each source, and the columns of what is stored."""

EVENTS = ("searches", "impressions", "clicks")
CATALOGS = ("ads", "categories")

REQUIRED = {
    "searches": ("user_id", "ts", "query"),
    "impressions": ("user_id", "ts", "ad_id"),
    "clicks": ("user_id", "ts", "ad_id"),
    "ads": ("ad_id", "keywords"),
    "categories": ("domain", "category"),
}
FIELDS = {
    "searches": (*REQUIRED["searches"], "search_id", "location", "page"),
    "impressions": (*REQUIRED["impressions"], "search_id", "position", "clicked"),
    "clicks": (*REQUIRED["clicks"], "search_id"),
    "ads": (*REQUIRED["ads"], "domain", "campaign"),
    "categories": REQUIRED["categories"],
}

_PLACE = ("bucket", "session_id", "open_on")
SESSION_FILES = {
    "searches": (*FIELDS["searches"], *_PLACE, "all_day"),
    "keystrokes": (*FIELDS["searches"], *_PLACE, "all_day"),
    "impressions": (*FIELDS["impressions"], *_PLACE, "clicked_at"),
    "clicks": (*FIELDS["clicks"], *_PLACE),
}
ROBOTS = ("user_id", "session_id", "open_on", "bot_rule")
REJECTS = ("file", "line", "reason")


def required(source: str, has_search_id: bool) -> tuple[str, ...]:
    """An ad event can take its user and time from the search that it names."""
    return ("ad_id",) if has_search_id and source in ("impressions", "clicks") else REQUIRED[source]
