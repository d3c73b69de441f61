"""The plans of a build, of a label edit and of an assignment."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from datetime import date, timedelta
from typing import Any, Literal, Self

from interest_tasks import plans
from interest_tasks.errors import UserError
from interest_tasks.interests import edits
from interest_tasks.interests.artifacts import SCORES
from interest_tasks.interests.edits import Edits
from interest_tasks.interests.parameters import EVIDENCE_DAYS
from interest_tasks.sessions import health, links
from interest_tasks.sessions.snapshot import Log
from interest_tasks.settings.interests import Labels
from interest_tasks.settings.pinned import InterestSettings
from interest_tasks.storage import pointers, suppression
from interest_tasks.storage.artifacts import Artifact, F, Manifest, fingerprint
from interest_tasks.storage.workspace import ERASURE_MARK, Workspace

log = logging.getLogger(__name__)

STAGES = 4
"""The version of the stages that follow a plan. Raise it when any of them would give another result."""
BYTES_A_SEARCH = 1200
"""The peak memory of the hungriest sharded stage, for each search in its shard."""
BYTES_A_TRAINING_SEARCH = 600
"""The peak memory of `train`, for each search in the sample."""


class Plan(plans.StoredPlan):
    KEY = "plans/{}"

    kind: Literal["build", "assignment"]
    version: str
    corpus: str
    """Names the training history and its settings. Versions that differ only in labels share its stages."""
    until: date
    as_of: date
    """The last day of history: a build's held-out window starts after it."""
    historic: bool
    """It was built for a past date, and never goes live."""
    previous: str | None
    """The version whose labels are favoured, so that they change little from week to week."""
    kept: list[str]
    """Ids of the labels that saved audiences use."""
    settings: InterestSettings
    edits: Edits

    @property
    def holdout_days(self) -> int:
        return (self.until - self.as_of).days

    @property
    def today(self) -> int:
        """`as_of` as Arrow counts days."""
        return (self.as_of - date(1970, 1, 1)).days

    @property
    def history(self) -> Log:
        """All that anything fitted may read."""
        return self.log.between(None, self.as_of)

    @property
    def window_days(self) -> int:
        """For how long a search or an event is evidence, or makes its user active."""
        return max(EVIDENCE_DAYS, self.settings.labels.active_days)

    @property
    def window_start(self) -> date:
        return self.as_of - timedelta(self.window_days - 1)

    @property
    def window(self) -> Log:
        return self.log.between(self.window_start, self.as_of)

    @property
    def clusters(self) -> bool:
        """Whether it needs themes, and so all its history. The default method only learns from them."""
        return self.kind == "build" or self.settings.method == "paper"

    @property
    def prefixes(self) -> list[str]:
        """The parts of the workspace that this plan needs. The plan itself comes last."""
        results = [f"profiles/{self.name}", f"publications/{self.name}", f"models/{self.version}"]
        return [*results, f"corpora/{self.corpus}", self.KEY.format(self.name)]

    def with_labels(self, labels: Labels) -> Self:
        """With other `[labels]` settings, which leave the corpus as it is."""
        return self.model_copy(update={"settings": self.settings.model_copy(update={"labels": labels})})

    def shard(self, artifact: Artifact[F], shard: int) -> Artifact[F]:
        """A build's pairs and themes are stored with its corpus, and all else with the plan."""
        if not 0 <= shard < self.shards:
            raise ValueError(f"{self.name} has no shard {shard}")
        shared = self.kind == "build" and artifact is not SCORES
        return artifact.at(
            f"corpora/{self.corpus}" if shared else f"profiles/{self.name}", shard, self.shards
        )

    def shard_manifests(self, ws: Workspace, artifact: Artifact[F]) -> list[Manifest[F]]:
        return [ws.require(self.shard(artifact, shard)) for shard in range(self.shards)]


def plan_build(
    ws: Workspace, until: date | None = None, holdout_days: int | None = None, kept: Iterable[str] = ()
) -> Plan:
    """Plan a model of the log up to `until`, less its held-out window. With no such window it is historic."""
    whole = _read_log(ws)
    snapshot = whole.between(None, until)
    if not snapshot.days:
        raise UserError(f"The log starts on {whole.days[0]}, so there is nothing to build until {until}.")
    last = snapshot.days[-1]
    held_out = ws.settings.holdout_days if holdout_days is None else holdout_days
    span = (last - snapshot.days[0]).days + 1
    as_of = last - timedelta(min(held_out, span))
    snapshot = links.pinned(ws, snapshot, as_of)
    history = snapshot.between(None, as_of)
    if not history.searches:
        raise UserError(
            f"The log is too small: it spans {span} day(s), and has no search by a person before the "
            f"{held_out} held-out days. Load more days, or lower --holdout-days."
        )
    fits = ws.settings.memory_limit // BYTES_A_TRAINING_SEARCH
    if min(history.searches, ws.settings.labels.max_training_searches) > fits:
        # A smaller sample would fit, but the labels must not depend on the machine.
        raise UserError(
            "The sample that labels are learnt from does not fit in memory_limit. Raise that, or lower "
            f"labels.max_training_searches to {fits:,}."
        )
    pinned = InterestSettings.of(ws.settings)
    themes = pinned.themes.model_dump(mode="json")
    corpus = fingerprint([STAGES, history.searches_fingerprint, _removals(ws), pinned.language, themes])
    historic = last < whole.days[-1] or held_out == 0
    pins = {"corpus": corpus, "until": last, "as_of": as_of, "historic": historic, "settings": pinned}
    return _plan_version(ws, pins, kept, snapshot, history.shards(ws, BYTES_A_SEARCH))


def plan_relabel(ws: Workspace, kept: Iterable[str]) -> Plan:
    """The current version with today's edits. Its terms, pairs and themes are already there."""
    base = Plan.open(ws, pointers.require_version(ws))
    pinned = base.with_labels(ws.settings.labels).settings
    pins = base.model_dump(include={"corpus", "until", "as_of"}) | {"historic": False, "settings": pinned}
    snapshot = _read_log(ws).between(None, base.until)
    # The themes are stored by the keys of their time.
    snapshot = replace(snapshot, links=base.log.links, links_digest=base.log.links_digest)
    return _plan_version(ws, pins, kept, snapshot, base.shards)


def plan_assignment(ws: Workspace) -> Plan:
    """Plan the current model's profiles on the log up to its latest day."""
    build, snapshot = Plan.open(ws, pointers.require_version(ws)), _read_log(ws, later_events=True)
    snapshot = links.pinned(ws, snapshot)
    today = snapshot.days[-1]
    name = f"{today}-a{plans.digest(STAGES, build.version, snapshot.fingerprint, _removals(ws))}"
    own = {"name": name, "kind": "assignment", "until": today, "as_of": today, "log": snapshot}
    plan = build.model_copy(update=own)
    shards = (plan.history if plan.clusters else plan.window).shards(ws, BYTES_A_SEARCH)
    return _store(ws, plan.model_copy(update={"shards": shards}))


def _plan_version(
    ws: Workspace, pins: dict[str, Any], kept: Iterable[str], snapshot: Log, shards: int
) -> Plan:
    """`pins` are the fields that decide the version's name: the same ones give the same version."""
    pins = pins | {"edits": edits.read(ws), "kept": sorted(kept)}
    name = f"{pins['until']}-{plans.digest(pins, snapshot.fingerprint)}"
    pointer = pointers.model(ws)
    # A version that learnt from later days would leak them into this one's choice of labels.
    inherits = pointer and Plan.open(ws, pointer.version).as_of <= pins["as_of"]
    previous = pointer.version if pointer and inherits else None
    plan = Plan(name=name, kind="build", version=name, shards=shards, previous=previous, log=snapshot, **pins)
    return _store(ws, plan)


def _store(ws: Workspace, plan: Plan) -> Plan:
    plan = plan.store(ws)
    log.info("Planned %s %s: history to %s, in %d shard(s)", plan.kind, plan.name, plan.as_of, plan.shards)
    return plan


def _removals(ws: Workspace) -> str:
    """Changes when rows are taken out of stored results. Those cannot stand for the same days loaded again."""
    return fingerprint([suppression.digest(ws), ws.read(ERASURE_MARK)])


def _read_log(ws: Workspace, later_events: bool = False) -> Log:
    health.shared_users(ws)  # Raises if the sources' user ids do not match each other.
    return plans.read_log(ws, later_events)
