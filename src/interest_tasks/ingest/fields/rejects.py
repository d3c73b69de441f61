"""Refuse a file whose rows are mostly rejected, and say which setting would mend it."""

from interest_tasks.errors import UserError
from interest_tasks.ingest.artifacts import RowCounts
from interest_tasks.ingest.fields import money, times
from interest_tasks.settings.logs import Source

CROWD = "user id 0 stands for nobody"
UNKNOWN_SEARCH = "names no known search"
OTHER_EVENT = "not a view, cart or purchase"
NO_PERSON = "no person id"
SHARED_SEARCH_ID = "names a search id that several users have"

_ADVICE = {
    "time not understood": "Give the times' format in the setting sources.{0}.time_format",
    times.AMBIGUOUS: "Correct the setting sources.{0}.time_format",
    "time of day with no date": (
        "Name the date's column and the time's as a list in the setting sources.{0}.columns.ts, "
        "or if the date is in each file's path, write {{date}} for it in sources.{0}.path"
    ),
    **dict.fromkeys(
        ("no user id", CROWD), "Name a column that every row fills in the setting sources.{0}.columns.user_id"
    ),
    SHARED_SEARCH_ID: "Name the users' column in the setting sources.{0}.columns.user_id",
    OTHER_EVENT: (
        "Say what your events' names mean in the setting sources.{0}.event_names, "
        "or name their column in sources.{0}.columns.event"
    ),
    money.AMBIGUOUS: 'Give "." or "," in the setting sources.{0}.decimal_mark',
    "no item id": "Name a column that every row fills in the setting sources.{0}.columns.item_id",
    NO_PERSON: "Name the customers' column in the setting sources.{0}.columns.person_id",
    "no time": "Name a column that every row fills in the setting sources.{0}.columns.ts",
    "id rounded by a spreadsheet": "Export the file again, with its ids as text",
}


def refuse_if_mostly_rejected(facts: RowCounts, name: str, source: Source) -> None:
    rejected, rows = facts.rejected, facts.rows
    # Where some users have real ids, a crowd of signed-out visitors is no sign of a bad file.
    excused = sum(facts.reasons.get(one, 0) for one in (CROWD, NO_PERSON)) if rejected < rows else 0
    # Nor are ad events whose searches may be still to come.
    excused += facts.reasons.get(UNKNOWN_SEARCH, 0)
    # Nor other kinds of event, such as refunds.
    excused += facts.reasons.get(OTHER_EVENT, 0)
    if rejected - excused <= source.max_rejected_share * (rows - excused):
        return
    reasons = [one for one in facts.reasons if one not in (UNKNOWN_SEARCH, OTHER_EVENT)]
    reason = next((one for one in reasons if one != CROWD), CROWD)
    raise UserError(
        f'{rejected:,} of its {rows:,} rows are rejected, most often for "{reason}"'
        f"{first_on(facts.first_lines[reason])}. {advice(reason, name)}, or raise sources.{name}.max_rejected_share."
    )


def advice(reason: str, name: str) -> str:
    return _ADVICE.get(reason, "Correct the file or [sources.{0}]").format(name)


def first_on(line: int | None) -> str:
    """A user's SELECT need not give lines."""
    return "" if line is None else f", first on line {line}"
