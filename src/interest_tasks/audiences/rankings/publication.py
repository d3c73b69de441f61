"""The current publication, read once into arrays and kept until a new one, or an erasure, replaces it.

A ranked pair takes 6 bytes here, so 2 million users in 15 rankings each take 180 MB.
"""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property, lru_cache, partial
from itertools import pairwise
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from interest_tasks.audiences.artifacts import BACKTEST, MEMBERS, BacktestFacts, MemberFacts
from interest_tasks.audiences.rankings.activity import Activity
from interest_tasks.audiences.rankings.population import Population, Ranking
from interest_tasks.audiences.rankings.sorted_files import SortedFiles
from interest_tasks.audiences.rankings.traffic import Traffic
from interest_tasks.errors import UserError
from interest_tasks.evaluation import evaluate
from interest_tasks.evaluation.artifacts import EVALUATION, Evaluation
from interest_tasks.interests.label import Label
from interest_tasks.interests.model import Model
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.word_filter import WordFilter
from interest_tasks.sessions import links
from interest_tasks.storage import database, pointers
from interest_tasks.storage.artifacts import Manifest
from interest_tasks.storage.workspace import ERASURE_MARK, Workspace


class NothingPublished(UserError):
    def __init__(self) -> None:
        super().__init__(
            "No audiences are published yet. Run `interest-tasks run`, or the build_interests DAG."
        )


@dataclass(frozen=True, eq=False)
class Publication:
    ws: Workspace
    plan_name: str
    today: Manifest[MemberFacts]
    held_out: Manifest[BacktestFacts]
    counts: dict[str, int] = field(default_factory=dict)
    """The sizes of saved audiences, once they have been worked out."""
    waiting: dict[str, tuple[int, int, bool]] = field(default_factory=dict)
    """Likewise what the next export changes, by a fingerprint of all else that this depends on."""

    @property
    def version(self) -> str:
        return self.today.facts.version

    @property
    def as_of(self) -> date:
        return self.today.facts.as_of

    @property
    def window(self) -> tuple[date, date]:
        """The first and last held-out day."""
        return self.held_out.facts.as_of + timedelta(1), self.held_out.facts.until

    @cached_property
    def model(self) -> Model:
        return Model.open(self.ws, self.version)

    @cached_property
    def word_filter(self) -> WordFilter:
        return WordFilter(self.model)

    @cached_property
    def labels(self) -> dict[str, Label]:
        """By id, in rank order."""
        return {label.label_id: label for label in self.model.labels}

    @cached_property
    def successors(self) -> dict[str, str]:
        """The id that each known id stands for today, which differs after a merge."""
        return {known: label.label_id for label in self.labels.values() for known in label.ids}

    @cached_property
    def population(self) -> Population:
        return self._read_population(self.today)

    @cached_property
    def backtest(self) -> Population:
        """The same model's rankings as they stood when the held-out window began."""
        return self._read_population(self.held_out)

    @cached_property
    def traffic(self) -> Traffic:
        return Traffic(self.ws, self.today)

    @cached_property
    def backtest_traffic(self) -> Traffic:
        return Traffic(self.ws, self.held_out)

    @cached_property
    def weekly(self) -> np.ndarray:
        """Two rows: each user's searches a week, and their impressions a week."""
        columns = ["weekly_searches", "weekly_impressions"]
        users = _read(self.ws, self.today, "users.parquet", ["user_number", *columns])
        weekly = np.zeros((2, self.today.facts.users), np.float32)
        weekly[:, users["user_number"].to_numpy()] = [users[column].to_numpy() for column in columns]
        return weekly

    @cached_property
    def evaluation(self) -> dict[str, dict[str, Any]]:
        """Each label id's row of the `label_evaluation` view."""
        with database.connect(self.ws) as con:
            evaluate.attach(self.ws, con, self.version)
            return {
                row["label_id"]: row for row in con.table("label_evaluation").to_arrow_table().to_pylist()
            }

    @cached_property
    def evaluated(self) -> Manifest[Evaluation]:
        return self.ws.require(EVALUATION.at(self.version))

    @property
    def caution(self) -> str | None:
        """What must be said beside any one audience's lift when the evaluation claims none overall."""
        if self.evaluated.facts.verdict in ("lift", "no ad log"):
            return None
        return (
            "The evaluation shows no lift for this model as a whole, so a lift here may be chance, "
            "or come from people who click on anything."
        )

    @cached_property
    def campaigns(self) -> list[str]:
        rows = _read(self.ws, self.held_out, "outcomes.parquet", ["target"], [("kind", "=", "campaign")])
        return sorted(rows["target"].combine_chunks().unique().to_pylist())

    def require_campaign(self, campaign: str) -> None:
        if campaign not in self.campaigns:
            raise UserError(f"No ad of the campaign “{campaign}” was shown in the held-out window.")

    def outcomes(self, kind: Literal["label", "campaign"], targets: Sequence[str]) -> np.ndarray:
        """Three rows: the backtest users who saw an ad of any of these, their impressions and clicks."""
        impressions, clicks = np.zeros((2, self.held_out.facts.users), np.int32)
        for target in targets:
            users, *counts = self._outcomes_of(kind, target)
            impressions[users] += counts[0]
            clicks[users] += counts[1]
        reached = np.flatnonzero(impressions > 0)
        return np.array([reached, impressions[reached], clicks[reached]])

    def searchers(self, label_ids: Sequence[str]) -> np.ndarray:
        """Flags the backtest users who searched for any of these labels in the held-out window."""
        flags = np.zeros(self.held_out.facts.users, bool)
        for label_id in label_ids:
            flags[self._outcomes_of("search", label_id)[0]] = True
        return flags

    def attach_users(self, con: database.Connection) -> None:
        """Create the views `published_users`, which turns numbers into keys and back, and `links`."""
        database.view_parquet(con, "published_users", [self.ws.url(self.today, "users.parquet")])
        Plan.open(self.ws, self.plan_name).log.attach_links(con)

    def keys_of(self, ids: Iterable[str]) -> list[str]:
        """The keys of the people who have these device ids, person ids or e-mail addresses."""
        return links.keys_of(self.ws, Plan.open(self.ws, self.plan_name).log, ids)

    @cached_property
    def _outcomes_of(self) -> Callable[[str, str], np.ndarray]:
        # Each edit on the page asks for the same few again. Caching all could take more memory than the rankings.
        return lru_cache(maxsize=100)(partial(_read_outcomes, SortedFiles(self.ws, self.held_out)))

    def _read_population(self, manifest: Manifest[MemberFacts] | Manifest[BacktestFacts]) -> Population:
        users = _read(self.ws, manifest, "users.parquet", ["user_number", "active"])
        active = np.zeros(manifest.facts.users, bool)
        active[users["user_number"].to_numpy()] = users["active"].to_numpy()

        pairs = _read(self.ws, manifest, "rankings.parquet", ["label_id", "user_number", "age", "member"])
        labels = pairs["label_id"].combine_chunks()
        numbers, ages, member = (pairs[column].to_numpy() for column in ("user_number", "age", "member"))
        codes = labels.indices.to_numpy()
        bounds = [0, *(np.flatnonzero(codes[1:] != codes[:-1]) + 1), len(codes)] if len(codes) else []
        rankings = {
            labels[start].as_py(): Ranking(numbers[start:end], ages[start:end], int(member[start:end].sum()))
            for start, end in pairwise(bounds)
        }
        return Population(active, rankings, Activity(self.ws, manifest, self.model.language))


def _read(
    ws: Workspace, manifest: Manifest, name: str, columns: list[str], where: list | None = None
) -> pa.Table:
    coded = {"label_id", "target"} & set(columns)
    with ws.fs.open(ws.url(manifest, name)) as file:
        return pq.read_table(file, columns=columns, filters=where, read_dictionary=coded)


def _read_outcomes(files: SortedFiles, kind: str, target: str) -> np.ndarray:
    where = (pc.field("kind") == kind) & (pc.field("target") == target)
    return np.array(files.read("outcomes", ["user_number", "impressions", "clicks"], where), np.int32)


_lock = threading.Lock()
_latest: dict[object, Publication] = {}


def load(ws: Workspace) -> Publication:
    name = pointers.publication(ws)
    if name is None:
        raise NothingPublished
    mark = ws.read(ERASURE_MARK)
    today = ws.require(MEMBERS.at(name))
    held_out = ws.require(BACKTEST.at(today.facts.version))
    key = (ws.location, today.folder, held_out.folder, mark, ws.settings.audiences.min_size)
    with _lock:
        if key not in _latest:
            _latest.clear()
            _latest[key] = Publication(ws, name, today, held_out)
        return _latest[key]
