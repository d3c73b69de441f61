"""Whether an audience can be sold, on what evidence, and against whom: said once, for every screen."""

from dataclasses import dataclass
from typing import Literal

from interest_tasks.audiences.rankings.publication import Publication
from interest_tasks.evaluation import intervals
from interest_tasks.evaluation.intervals import Interval, Tally
from interest_tasks.interests.parameters import MIN_PEOPLE
from interest_tasks.reports.html import lift as signed

Grade = Literal["clicks", "interest", "reach", "worse", "too small"]
HEADLINES: dict[Grade, str] = {
    "clicks": "Sell on clicks",
    "interest": "Sell on interest",
    "reach": "Sell on reach only",
    "worse": "Not for these ads",
    "too small": "Too small to sell",
}
"""From the best to the worst."""
MOST_NAMED = 5
_NO_CLAIM = "so no higher click rate is claimed."


@dataclass(frozen=True)
class Verdict:
    grade: Grade
    headline: str
    evidence: list[str]
    """Sentences for an advertiser. Each says whom the audience was compared with, and none counts users."""

    def __str__(self) -> str:
        return " ".join([f"{self.headline}.", *self.evidence])


def ads_for(labels: list[str]) -> str:
    if len(labels) > MOST_NAMED:
        return f"ads for its {len(labels)} topics"
    return f"ads for {any_of(labels)}"


def any_of(labels: list[str]) -> str:
    if len(labels) > MOST_NAMED:
        return f"any of {len(labels)} labels"
    return " or ".join(filter(None, [", ".join(labels[:-1]), labels[-1]]))


def interest_lift(members: int, searching_members: int, users: int | None, searchers: int) -> Interval | None:
    """How much likelier members were than all known users to search for the topic in the held-out window."""
    if searching_members < MIN_PEOPLE or not users:
        return None
    return intervals.probability_lift(_once_each(members, searching_members), _once_each(users, searchers))


def verdict(
    published: Publication,
    delivered: int,
    ads: str | None,
    clicks: Interval | None,
    interest: Interval | None,
) -> Verdict:
    """`clicks` is the lift in click-through rate on `ads`, which is None if there are no ads to judge by."""
    least = published.ws.settings.audiences.min_size
    if delivered < least:
        return _verdict("too small", f"Fewer than {least:,} users can be delivered, so it is not exported.")
    grade, on_clicks = _on_clicks(published, ads, clicks)
    if not (interest and interest.low > 1):
        return _verdict(grade, on_clicks)
    on_interest = (
        f"Its users were {interest.value:,.1f} times as likely as the average user to go on to search for the topic "
        f"(95% range {interest.low:,.1f} to {interest.high:,.1f})."
    )
    if grade == "worse":
        return _verdict(grade, on_clicks)
    if grade == "clicks":
        return _verdict(grade, on_clicks, on_interest)
    return _verdict("interest", on_interest, on_clicks)


def _on_clicks(published: Publication, ads: str | None, lift: Interval | None) -> tuple[Grade, str]:
    if not published.today.facts.has_ads:
        return "reach", f"There is no record of ads, {_NO_CLAIM}"
    if ads is None:
        return "reach", f"It has no topic or campaign whose ads it could be judged on, {_NO_CLAIM}"
    if lift is None:
        return "reach", f"Too few people saw or clicked {ads} to compare, {_NO_CLAIM}"
    against = f"everyone who saw the same ads (95% range {signed(lift.low)} to {signed(lift.high)})"
    if lift.high < 1:
        return "worse", f"On {ads}, its click rate was {1 - lift.value:.0%} lower than that of {against}."
    if lift.low <= 1:
        return "reach", f"On {ads}, its click rate could not be told from that of {against}, {_NO_CLAIM}"
    if published.caution:
        return "reach", f"A lift from interest has not been shown for the audiences as a whole, {_NO_CLAIM}"
    return "clicks", f"On {ads}, its click rate was {lift.value - 1:,.0%} higher than that of {against}."


def _verdict(grade: Grade, *evidence: str) -> Verdict:
    return Verdict(grade, HEADLINES[grade], list(evidence))


def _once_each(users: int, did: int) -> Tally:
    return Tally(users, did, users, did, users, did, did)
