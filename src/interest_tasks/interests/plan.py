"""A plan pins what a build or an assignment reads, so that its tasks agree wherever and whenever they run."""

import logging
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal, Self

from interest_tasks.audiences.define import saved
from interest_tasks.errors import UserError
from interest_tasks.interests import edits
from interest_tasks.sessions import health
from interest_tasks.sessions.snapshot import Log
from interest_tasks.settings import Settings
from interest_tasks.storage import pointers, suppression
from interest_tasks.storage.workspace import Facts, Manifest, Workspace, fingerprint

log = logging.getLogger(__name__)

STAGES = 4
"""The version of the stages that follow a plan. Raise it when any of them would give another result."""
BYTES_A_SEARCH = 1200
"""The peak memory of the hungriest sharded stage, for each search in its shard."""
BYTES_A_TRAINING_SEARCH = 600
"""The peak memory of `train`, for each search in the sample."""
ShardedStage = Literal["pairs", "themes", "scores"]
_PINNED = {"language", "holdout_days", "method", "themes", "labels", "evaluation"}


@dataclass(frozen=True)
class Plan:
    name: str
    kind: Literal["build", "assignment"]
    version: str
    corpus: str
    """Names the training history and its settings. Versions that differ only in labels share its stages."""
    until: date
    as_of: date
    """The last day of history: a build's held-out window starts after it."""
    shards: int
    historic: bool
    previous: str | None
    kept: list[str]
    """Ids of the labels that saved audiences use."""
    settings: Settings
    edits: edits.Edits
    log: Log

    @classmethod
    def open(cls, ws: Workspace, name: str) -> Self:
        return cls._from(ws, ws.require(f"plans/{name}"))

    @classmethod
    def _from(cls, ws: Workspace, manifest: Manifest) -> Self:
        facts = manifest.facts
        parsed: Facts = {
            "until": date.fromisoformat(facts["until"]),
            "as_of": date.fromisoformat(facts["as_of"]),
            "settings": Settings(**facts["settings"]),
            "edits": edits.Edits(**facts["edits"]),
            "log": Log.from_json(ws, facts["log"]),
        }
        return cls(**(facts | parsed))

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
    def prefixes(self) -> list[str]:
        """The parts of the workspace that this plan needs."""
        own = [f"{folder}/{self.name}" for folder in ("plans", "profiles", "publications")]
        return [*own, f"models/{self.version}", f"corpora/{self.corpus}"]

    @property
    def dpmi_key(self) -> str:
        return f"corpora/{self.corpus}/dpmi"

    def shard_key(self, stage: ShardedStage, shard: int) -> str:
        if not 0 <= shard < self.shards:
            raise ValueError(f"{self.name} has no shard {shard}")
        shared = self.kind == "build" and stage != "scores"
        folder = f"corpora/{self.corpus}" if shared else f"profiles/{self.name}"
        return f"{folder}/{stage}/{shard}-of-{self.shards}"

    def shard_manifests(self, ws: Workspace, stage: ShardedStage) -> list[Manifest]:
        return [ws.require(self.shard_key(stage, shard)) for shard in range(self.shards)]


def plans(ws: Workspace) -> list[Plan]:
    """Every stored plan, oldest first."""
    return [Plan._from(ws, m) for m in sorted(ws.manifests("plans"), key=lambda m: m.written_at)]


def plan_build(ws: Workspace, until: date | None = None, holdout_days: int | None = None) -> Plan:
    """Plan a model of the log up to `until`, less its held-out window. With no such window it is historic."""
    whole = _read_log(ws)
    snapshot = whole.between(None, until)
    if not snapshot.days:
        raise UserError(f"The log starts on {whole.days[0]}, so there is nothing to build until {until}.")
    last = snapshot.days[-1]
    held_out = ws.settings.holdout_days if holdout_days is None else holdout_days
    span = (last - snapshot.days[0]).days + 1
    as_of = last - timedelta(min(held_out, span))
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
    pinned = ws.settings.model_dump(mode="json", include=_PINNED)
    corpus = [
        STAGES,
        history.searches_fingerprint,
        suppression.digest(ws),
        pinned["language"],
        pinned["themes"],
    ]
    facts = {
        "corpus": fingerprint(corpus),
        "until": last,
        "as_of": as_of,
        "historic": last < whole.days[-1] or held_out == 0,
        "settings": pinned,
    }
    return _plan_version(ws, facts, snapshot, history.shards(ws, BYTES_A_SEARCH))


def plan_relabel(ws: Workspace) -> Plan:
    """The current version with today's edits. Its terms, pairs and themes are already there."""
    base = Plan.open(ws, pointers.require_version(ws))
    pinned = base.settings.model_dump(mode="json", include=_PINNED)
    facts = {
        "corpus": base.corpus,
        "until": base.until,
        "as_of": base.as_of,
        "historic": False,
        "settings": pinned | {"labels": ws.settings.labels.model_dump(mode="json")},
    }
    return _plan_version(ws, facts, _read_log(ws).between(None, base.until), base.shards)


def plan_assignment(ws: Workspace) -> Plan:
    """Plan the current model's profiles on the log up to its latest day."""
    facts = ws.require(f"plans/{pointers.require_version(ws)}").facts
    snapshot = _read_log(ws)
    today = snapshot.days[-1]
    digest = fingerprint([STAGES, facts["version"], snapshot.fingerprint, suppression.digest(ws)])
    changes = {
        "kind": "assignment",
        "until": today,
        "as_of": today,
        "shards": snapshot.shards(ws, BYTES_A_SEARCH),
    }
    return _commit(ws, facts | changes | {"name": f"{today}-a{digest[:8]}"}, snapshot)


def _plan_version(ws: Workspace, facts: Facts, snapshot: Log, shards: int) -> Plan:
    facts = facts | {"edits": edits.read(ws).model_dump(), "kept": sorted(saved.kept_label_ids(ws))}
    name = f"{facts['until']}-{fingerprint([facts, snapshot.fingerprint])[:8]}"
    pointer = pointers.model(ws)
    # A version that learnt from later days would leak them into this one's choice of labels.
    inherits = pointer and Plan.open(ws, pointer.version).as_of <= facts["as_of"]
    previous = pointer.version if pointer and inherits else None
    identity = {"name": name, "kind": "build", "version": name, "shards": shards, "previous": previous}
    return _commit(ws, facts | identity, snapshot)


def _commit(ws: Workspace, facts: Facts, snapshot: Log) -> Plan:
    key = f"plans/{facts['name']}"
    existing = ws.manifest(key)
    # A plan never changes, but the same days may since have been stored again under other paths.
    facts = (existing.facts if existing else facts) | {"log": snapshot.to_json()}
    plan = Plan._from(ws, ws.record(key, facts["log"], facts))
    log.info("Planned %s %s: history to %s, in %d shard(s)", plan.kind, plan.name, plan.as_of, plan.shards)
    return plan


def _read_log(ws: Workspace) -> Log:
    health.shared_users(ws)
    snapshot = Log.read(ws)
    if not snapshot.days:
        raise UserError("The workspace holds no searches yet. Run `interest-tasks ingest`.")
    return snapshot
