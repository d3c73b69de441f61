"""Scoring a sample of today's users for labels that are not published, without a build."""

import math
import threading
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from interest_tasks.interests.histories import Histories
from interest_tasks.interests.items import verdicts
from interest_tasks.interests.keywords import encode, match
from interest_tasks.interests.label import Label
from interest_tasks.interests.labels import labels
from interest_tasks.interests.labels.word_usage import Survey
from interest_tasks.interests.meaning import encoder
from interest_tasks.interests.meaning.judge import Judge
from interest_tasks.interests.model import Model
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.profiles import events, evidence, membership, profile
from interest_tasks.interests.profiles.browsing import Browsing
from interest_tasks.interests.sample import Sample
from interest_tasks.sessions.snapshot import BUCKETS
from interest_tasks.storage import database, pointers
from interest_tasks.storage.workspace import ERASURE_MARK, Workspace
from interest_tasks.text.tokens import tokenise


@dataclass(frozen=True)
class Reading:
    """All that a preview reads, whatever the brief. It is kept, so that the next one is quick."""

    ws: Workspace
    build: Plan
    today: Plan

    @cached_property
    def model(self) -> Model:
        return Model.open(self.ws, self.build.version)

    @cached_property
    def survey(self) -> Survey:
        return labels.read_survey(self.ws, self.build)

    @cached_property
    def encoder(self) -> encoder.Encoder | None:
        return encoder.load(self.ws, self.build.settings.labels.encoder)

    @cached_property
    def sample(self) -> Sample:
        """Of today's window. It has fewer users if they bring events, which take memory too."""
        plan = self.today
        wanted = self.build.settings.labels.max_training_searches / max(plan.window.size, 1)
        buckets = min(BUCKETS, math.ceil(BUCKETS * wanted))
        with database.connect(self.ws) as con:
            profile.attach(self.ws, con, plan)
            since = plan.as_of - timedelta(plan.window_days)
            rows = database.query(con, "interests/profiles/sampled_searches", buckets=buckets, since=since)
            table = rows.to_arrow_table().combine_chunks()
        return Sample(Histories.of(table, 0), table.select(["query"]), buckets / BUCKETS)

    @cached_property
    def queries(self) -> tuple[pa.DictionaryArray, sparse.csr_array]:
        """The sample's, and the parts of each distinct one."""
        space, coded = (
            self.survey.screen.space,
            self.sample.table["query"].combine_chunks().dictionary_encode(),
        )
        tokens = tokenise(coded.dictionary, space.language)
        return coded, space.parts(tokens.offsets, space.ids(tokens))

    @cached_property
    def opened(self) -> dict[str, pa.Table]:
        """The sample's `item_days`, and their items' rows of `catalogue` and `leads`."""
        with database.connect(self.ws) as con:
            profile.attach(self.ws, con, self.today)
            buckets = round(self.sample.share * BUCKETS)
            days = database.query(
                con, "interests/profiles/sampled_item_days", buckets=buckets
            ).to_arrow_table()
            opened = con.from_arrow(days)
            known = {name: con.table(name).join(opened, "item_id", "semi") for name in ("catalogue", "leads")}
            return {"item_days": days} | {name: rows.to_arrow_table() for name, rows in known.items()}

    def browsing(self, judge: Judge) -> Browsing:
        searchers = self.sample.histories.user_ids
        if not self.today.log.has_events:
            return Browsing.none(len(searchers))
        with database.connect(self.ws) as con:
            for name, rows in self.opened.items():
                con.register(name, rows)
            verdicts.create(con, judge)
            return Browsing.read(con, self.today, searchers, judge.labels)


class Scored(NamedTuple):
    """What training some labels and profiling a sample of today's users would give."""

    user_ids: pa.Array
    share: float
    active: np.ndarray
    affinities: evidence.Affinities


_lock = threading.Lock()
_latest: dict[object, Reading] = {}


def affinities_for(ws: Workspace, wanted: list[Label]) -> Scored:
    """A sample of today's users, and their affinities to labels that need not be published."""
    return score(read(ws), wanted)[2]


def read(ws: Workspace) -> Reading:
    version, mark = pointers.require_version(ws), ws.read(ERASURE_MARK)
    today = pointers.publication(ws) or version
    key = (ws.location, version, today, mark, ws.settings.labels.model_dump_json())
    with _lock:
        if key not in _latest:
            _latest.clear()
            build = Plan.open(ws, version).with_labels(ws.settings.labels)
            _latest[key] = Reading(ws, build, Plan.open(ws, today))
        return _latest[key]


def score(log: Reading, wanted: list[Label]) -> tuple[Judge, evidence.Evidence, Scored]:
    survey, histories, today = log.survey, log.sample.histories, log.today.today
    # Only the queries that hold a keyword shape a label, and only those near it are evidence. Finding them is far
    # quicker than tokenising them all for each brief.
    learnt, keys = survey.histories, [key for label in wanted for key in label.keys]
    shaping, keywords = learnt.latest, encode(keys, survey.screen.space.index)
    if all_known := len(keywords) == len(keys):
        shaping = shaping & (np.diff(match(learnt.offsets, learnt.terms, [keywords]).indptr) > 0)
    typed = survey.queries.filter(shaping).combine_chunks()
    judge = Judge.fit(survey.screen.space, wanted, log.model.sensitive_keys, typed, learnt.user[shaping])
    coded, parts = log.queries
    near = np.diff(judge.closeness(parts).indptr) > 0 if all_known else np.ones(parts.shape[0], bool)
    among = near[coded.indices.to_numpy()]
    weighed = evidence.weigh(judge, histories, log.sample.table["query"].combine_chunks(), today, among)
    browsed = log.browsing(judge)
    found = events.combine(evidence.affinities(weighed, histories, today), browsed.opened(), wanted)
    everyone = replace(histories, user_ids=pa.concat_arrays([histories.user_ids, browsed.others]))
    active = membership.active(everyone, today, log.build.settings.labels.active_days, browsed.last_day)
    return judge, weighed, Scored(everyone.user_ids, log.sample.share, active, found)
