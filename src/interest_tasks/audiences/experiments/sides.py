"""Record who entered each audience's experiment, and when.

Times are the log's own. A delivery counts from the day after the last one that the log held when it went out.
"""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from interest_tasks.audiences.define import saved
from interest_tasks.audiences.define.definitions import Definition
from interest_tasks.audiences.define.saved import Saved
from interest_tasks.audiences.experiments.artifacts import EXPERIMENT, Experiment, Phase
from interest_tasks.audiences.rankings.publication import Publication
from interest_tasks.ingest.artifacts import DAY, by_day
from interest_tasks.ingest.files import file_versions
from interest_tasks.storage import database, suppression
from interest_tasks.storage.artifacts import Manifest, fingerprint
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

_NO_ENTRIES = pa.schema({"user_id": pa.string(), "entered": pa.date32(), "exported_at": pa.timestamp("us")})
_NO_ONE_REACHED = pa.schema({"user_id": pa.string(), "through": pa.string()})


@dataclass(frozen=True)
class Delivered:
    """An audience as it was just exported."""

    published: Publication
    audience: Saved
    definition: Definition

    @cached_property
    def chosen(self) -> np.ndarray:
        """A flag for each user number: both sides."""
        population = self.published.population
        return population.mask(self.definition.users(population))

    @cached_property
    def control(self) -> np.ndarray:
        activity, share = self.published.population.activity, self.audience.control_share
        if not (activity and share):
            return np.zeros_like(self.chosen)
        return activity.control_side(self.audience.segment_id, share)

    @property
    def treated(self) -> np.ndarray:
        return self.chosen & ~self.control


def record(ws: Workspace, delivered: Sequence[Delivered], live: Collection[str]) -> None:
    """Enter the people of the audiences that an export delivered, and pause every experiment that is not `live`.

    `live` are the ids of the segments that hold anyone at any destination. Hold the `exports` lock.
    """
    stored = experiments(ws)
    going = {one.audience.segment_id: one for one in delivered if one.audience.segment_id in live}
    measured = {segment_id: one for segment_id, one in going.items() if one.audience.control_share}
    if not stored and not measured:
        return
    days = [file_versions.today(by_day(ws, DAY), with_events=True), *(x.published.as_of for x in delivered)]
    first_day = max(filter(None, days), default=date.min) + timedelta(1)
    for segment_id, one in measured.items():
        others = {other_id: other for other_id, other in going.items() if other_id != segment_id}
        _enter(ws, one, others, first_day)
    for segment_id, last in stored.items():
        if segment_id not in measured and (segment_id in going or segment_id not in live):
            _pause(ws, last, first_day)


def experiments(ws: Workspace) -> dict[str, Manifest[Experiment]]:
    """By segment id."""
    return {manifest.key.rpartition("/")[2]: manifest for manifest in ws.manifests(EXPERIMENT)}


def readable(ws: Workspace) -> dict[str, Manifest[Experiment]]:
    """Those that have sides to show: whole, ever begun, and not of an audience whose id a new one has taken."""
    return {
        segment_id: one
        for segment_id, one in experiments(ws).items()
        if _is_usable(ws, segment_id, one) and any(phase.share for phase in one.facts.phases)
    }


def expire(ws: Workspace, first_kept: date) -> None:
    """Delete the experiments that ended before the first day that retention keeps."""
    for last in experiments(ws).values():
        if not (phase := last.facts.phases[-1]).share and phase.first_day <= first_kept:
            ws.remove(last.key)


def _is_usable(ws: Workspace, segment_id: str, stored: Manifest[Experiment]) -> bool:
    return not stored.lost and stored.facts.created_at == saved.created_at(ws, segment_id)


def _pause(ws: Workspace, last: Manifest[Experiment], first_day: date) -> None:
    phases = _with_share(last.facts.phases, 0, first_day)
    if phases != last.facts.phases:
        facts = last.facts.model_copy(update={"phases": phases})
        ws.amend(replace(last, facts=facts, fingerprint=fingerprint(facts)))


def _enter(ws: Workspace, one: Delivered, others: dict[str, Delivered], first_day: date) -> None:
    audience = one.audience
    last = ws.manifest(EXPERIMENT.at(audience.segment_id))
    if last and not _is_usable(ws, audience.segment_id, last):
        why = "its record is lost" if last.lost else "it is a new audience"
        log.warning("The experiment of %s starts again, as %s", audience.segment_id, why)
        last = None
    rule = fingerprint([audience.expression, audience.weights, audience.size])
    created_at = saved.created_at(ws, audience.segment_id)
    new = Experiment(created_at=created_at, phases=[], rule=rule, redefined_on=[], extended_by=[])
    before = last.facts if last else new
    extending = (name for name, other in others.items() if audience.segment_id in other.definition.audiences)
    facts = Experiment(
        created_at=created_at,
        phases=_with_share(before.phases, audience.control_share, first_day),
        rule=rule,
        redefined_on=sorted({*before.redefined_on, *[first_day] * (rule != before.rule)}),
        extended_by=sorted({*before.extended_by, *extending}),
    )
    sources = [
        [x.published.today.folder, x.audience.revision, repr(x.definition)] for x in (one, *others.values())
    ]
    inputs = {"stage": 1, "facts": facts, "sources": sources}
    ws.commit(EXPERIMENT.at(audience.segment_id), inputs, _write, ws, last, one, others, facts, first_day)


def _with_share(phases: list[Phase], share: float, first_day: date) -> list[Phase]:
    """Of two shares that were delivered between the same two days of the log, the later one stands."""
    if phases and phases[-1].share == share:
        return phases
    earlier = [phase for phase in phases if phase.first_day < first_day]
    if earlier and earlier[-1].share == share:
        return earlier
    return [*earlier, Phase(first_day=first_day, share=share, exported_at=datetime.now(UTC))]


def _write(
    folder: Path,
    ws: Workspace,
    last: Manifest[Experiment] | None,
    one: Delivered,
    others: dict[str, Delivered],
    facts: Experiment,
    first_day: date,
) -> Experiment:
    reached = [
        pa.table(
            {
                "user_number": (numbers := np.flatnonzero(one.control & other.treated)),
                "through": pa.repeat(name, len(numbers)),
            }
        )
        for name, other in others.items()
    ]
    nobody = pa.schema({"user_number": pa.int64(), "through": pa.string()}).empty_table()
    with database.connect(ws) as con:
        suppression.attach(ws, con)
        one.published.attach_users(con)
        if last:
            database.view_files(ws, con, last)
        else:
            con.register("entries", _NO_ENTRIES.empty_table())
            con.register("reached", _NO_ONE_REACHED.empty_table())
        con.register("chosen", pa.table({"user_number": np.flatnonzero(one.chosen)}))
        con.register("targeted_elsewhere", pa.concat_tables([nobody, *reached]))
        when = {"first_day": first_day, "exported_at": datetime.now(UTC).replace(tzinfo=None)}
        database.write_parquet(con, folder / "entries.parquet", "audiences/experiments/entries", **when)
        database.view_parquet(con, "entered", [str(folder / "entries.parquet")])
        database.write_parquet(con, folder / "reached.parquet", "audiences/experiments/reached")
    return facts
