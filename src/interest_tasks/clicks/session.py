"""A live session, as callers give it."""

from collections.abc import Mapping, Sequence
from datetime import MAXYEAR, MINYEAR, UTC, datetime
from itertools import pairwise
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    field_validator,
)

from interest_tasks.errors import UserError

Text = Annotated[str, AfterValidator(lambda text: text.encode().decode())]
"""Python's strings can hold half of a surrogate pair, which is no character."""


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Ad(_Record):
    ad_id: Text
    position: int | None = Field(None, ge=0, lt=2**31)
    clicked: bool = False


class Search(_Record):
    ts: datetime
    query: Text
    location: Text | None = None
    page: int | None = Field(None, ge=0, lt=2**31)
    ads: list[Ad] = []

    @field_validator("ts")
    @classmethod
    def _in_utc(cls, ts: datetime) -> datetime:
        if not MINYEAR < ts.year < MAXYEAR:
            raise ValueError(f"{ts.year} is not a possible year for a search")
        return ts.astimezone(UTC).replace(tzinfo=None) if ts.tzinfo else ts


Session = Sequence[Mapping[str, Any] | Search]
_SESSION = TypeAdapter(list[Search])


def parse(session: Session) -> list[Search]:
    try:
        given = _SESSION.validate_python(session)
    except ValidationError as error:
        problem = error.errors()[0]
        where = "".join(f"[{part!r}]" for part in problem["loc"])
        raise UserError(f"Cannot read session{where}: {problem['msg']}.") from None
    if not given:
        raise UserError("The session is empty. Its last search is the one to score.")
    if any(later.ts < earlier.ts for earlier, later in pairwise(given)):
        raise UserError(
            "The session is out of order. List its searches from the earliest to the one to score."
        )
    return given
