"""What audience a brief would have, without a build."""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from interest_tasks.errors import UserError
from interest_tasks.interests import label_names
from interest_tasks.interests.edits import Edits
from interest_tasks.interests.histories import Histories
from interest_tasks.interests.items import verdicts
from interest_tasks.interests.keywords import encode, match
from interest_tasks.interests.label import Held, Label, label_id
from interest_tasks.interests.labels import labels
from interest_tasks.interests.labels.apply_edits import Editor
from interest_tasks.interests.labels.hold import hold
from interest_tasks.interests.labels.ranking import Candidate
from interest_tasks.interests.labels.word_usage import Survey
from interest_tasks.interests.meaning import briefs, encoder
from interest_tasks.interests.meaning.judge import Judge
from interest_tasks.interests.model import Model
from interest_tasks.interests.parameters import DESCRIPTION_PHRASES
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.profiles import events, evidence, membership, profile
from interest_tasks.interests.profiles.browsing import Browsing
from interest_tasks.interests.profiles.examples import Examples
from interest_tasks.interests.sample import Sample
from interest_tasks.sessions.snapshot import BUCKETS
from interest_tasks.storage import database, pointers
from interest_tasks.storage.workspace import ERASURE_MARK, Workspace
from interest_tasks.text.tokens import keys_of, tokenise


@dataclass(frozen=True)
class Preview:
    label: Label | None
    """None if the whole brief would be held."""
    held: list[Held]
    """The brief, or those of its keywords, that would wait for an operator."""
    missing_seeds: list[str]
    """The seeds that too few people typed to be keywords."""
    users: int | None = None
    """Its members today. None if it is held, or under the paper's method, which must be trained to tell."""
    estimated: bool = False
    """Whether the counts are scaled up from a sample, as they are in a large log."""
    queries: Sequence[tuple[str, int]] = ()
    """The commonest queries that count, each with its users."""
    phrases: Sequence[str] = ()
    """The commonest pairs of words inside the queries that count, rare ones too."""
    other_senses: Sequence[str] = ()
    """Phrases that hold a keyword, and are left out because they mean something else."""
    replaces: Label | None = None
    """The label whose place and id it takes, because the two have one name in some inflection."""
    users_before: int | None = None
    """That label's members today, if it is published."""


@dataclass(frozen=True)
class _Log:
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
_latest: dict[object, _Log] = {}


def preview(ws: Workspace, edits: Edits, name: str, kept: Sequence[str] = ()) -> Preview:
    """What the entry `name` of `edits.add` would give. A brief that is refused raises UserError.

    Nothing is shown that fewer than MIN_PEOPLE typed, or that may be sensitive. `kept` are the ids of the labels in
    saved audiences.
    """
    log = _open(ws)
    editor = Editor(log.survey, _bearing_on(edits, name, log.survey.language), ws.settings.labels.allow, [])
    missing = [seed for seed in edits.add[name] if not editor.common(log.survey.keywords([seed]))]
    published, held = hold(editor, [_candidate(log, editor, name, missing)], log.model.labels, list(kept))
    if not published:
        return Preview(None, held, missing)
    [one] = published
    keywords = log.survey.spell(one.keywords)
    label = Label(
        one.node or label_id(editor.identity(one)),
        editor.shown(one, keywords[0]),
        keywords,
        [log.survey.key(keyword) for keyword in one.keywords],
        advertiser=one.name is not None,
        aliases=list(map(label_id, one.aliases)),
        exclusions=editor.exclusions(one),
    )
    if set(label.keys) <= set(keys_of(label.exclusions, log.survey.language)):
        raise UserError(f"“{name}” cannot be a label. Each of its keywords is also struck out.")
    old = next((other for other in log.model.labels if other.label_id == label.label_id), None)
    before = profile.sizes(ws, log.today).get(old.label_id) if old else None
    found = Preview(label, held, missing, replaces=old, users_before=before)
    if log.build.settings.method == "paper":
        return found
    return _with_audience(log, _with_descendants(label, log.model.labels), found)


def affinities_for(ws: Workspace, wanted: list[Label]) -> Scored:
    """A sample of today's users, and their affinities to labels that need not be published."""
    return _scored(_open(ws), wanted)[2]


def _open(ws: Workspace) -> _Log:
    version, mark = pointers.require_version(ws), ws.read(ERASURE_MARK)
    today = pointers.publication(ws) or version
    key = (ws.location, version, today, mark, ws.settings.labels.model_dump_json())
    with _lock:
        if key not in _latest:
            _latest.clear()
            build = Plan.open(ws, version).with_labels(ws.settings.labels)
            _latest[key] = _Log(ws, build, Plan.open(ws, today))
        return _latest[key]


def _bearing_on(edits: Edits, name: str, language: str) -> Edits:
    """Without the other briefs, which take time and cannot change this one unless they are merged."""
    merged = [one for target, parts in edits.merge.items() for one in (target, *parts)]
    wanted = {label_names.key(one, language) for one in (name, *merged)}
    add = {one: seeds for one, seeds in edits.add.items() if label_names.key(one, language) in wanted}
    return edits.model_copy(update={"add": add})


def _candidate(log: _Log, editor: Editor, name: str, missing: list[str]) -> Candidate:
    """The brief as a build would edit it, with the published labels standing in for a fresh choice."""
    found, nodes = [], []
    for label in log.model.labels:
        if label.from_taxonomy:
            first_name = editor.original(label.label)
            nodes.append(
                Candidate(encode(label.keys, log.survey.index), name=first_name, node=label.label_id)
            )
        elif keywords := encode([key for key in label.keys if label_id(key) in label.ids], log.survey.index):
            found.append(Candidate(keywords, label.kind))  # It has no advertiser's seed among them.
    added = editor.with_added(
        editor.with_nodes(editor.without_dropped(found), nodes),
        lambda brief: briefs.keywords(log.survey.screen.space, brief, log.encoder),
    )
    if name in editor.refused:
        lacking = (
            f" Too few people typed: {', '.join(missing)}." if missing == editor.edits.add[name] != [] else ""
        )
        raise UserError(f"“{name}” cannot be a label. {editor.refused[name]}{lacking}")
    key = editor.key(name)
    return next(one for one in editor.merged(added) if key in (editor.identity(one), *one.aliases))


def _with_descendants(label: Label, published: list[Label]) -> list[Label]:
    family = [label]
    for one in family:
        below = (child for child in published if child.parent in one.ids and child.label_id not in label.ids)
        family += [replace(child, parent=one.label_id) for child in below]
    return family


def _scored(log: _Log, wanted: list[Label]) -> tuple[Judge, evidence.Evidence, Scored]:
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


def _with_audience(log: _Log, family: list[Label], found: Preview) -> Preview:
    """For the first label of `family`. The others are below it, so their queries count too."""
    label = family[0]
    survey, sample = log.survey, log.sample
    histories, queries = sample.histories, sample.table["query"].combine_chunks()
    judge, weighed, (_, _, active, affinities) = _scored(log, family)
    member = affinities.member & (affinities.label == 0)

    counts = np.zeros(len(queries), bool)
    counts[weighed.search[weighed.on_topic & (weighed.label == 0)]] = True
    examples = Examples(survey, log.model)
    whole = examples.queries(queries, histories.user, counts)
    recurring = examples.phrases(queries.filter(counts), histories.user[counts])
    inside = [one for one in recurring if one not in (*label.keywords, *whole)]
    senses = sorted(set(judge.other_senses[0]) - set(keys_of(label.exclusions, survey.language)))
    return replace(
        found,
        label=replace(label, description=list(whole)[:DESCRIPTION_PHRASES]),
        users=round(np.count_nonzero(member & active[affinities.user]) / sample.share),
        estimated=sample.share < 1,
        queries=[(text, round(users / sample.share)) for text, users in whole.items()],
        phrases=inside,
        other_senses=examples.spell(encode(senses, survey.index)),
    )
