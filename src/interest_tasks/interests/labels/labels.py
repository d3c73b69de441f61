"""The `labels` stage: name the interests that the themes show."""

import json
import logging
from collections.abc import Sequence
from dataclasses import asdict
from datetime import timedelta
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from interest_tasks.errors import UserError
from interest_tasks.interests.artifacts import DPMI, LABELS, THEMES, LabelFacts, Ranking
from interest_tasks.interests.edits import Edits
from interest_tasks.interests.labels import readings, taxonomy
from interest_tasks.interests.labels.choose import Choice, choose
from interest_tasks.interests.labels.ranking import Candidate
from interest_tasks.interests.labels.usage import Meaning
from interest_tasks.interests.labels.word_usage import Survey
from interest_tasks.interests.meaning import embed, encoder
from interest_tasks.interests.model import held_notice
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.sample import Sample
from interest_tasks.interests.terms.vocabulary import Vocabulary
from interest_tasks.sessions.snapshot import Log
from interest_tasks.storage import database, pointers
from interest_tasks.storage.artifacts import Manifest, fingerprint
from interest_tasks.storage.workspace import ERASURE_MARK, Workspace

log = logging.getLogger(__name__)


def labels(ws: Workspace, plan_name: str) -> Manifest[LabelFacts]:
    plan = Plan.open(ws, plan_name)
    return ws.commit(LABELS.at(plan.version), plan.version, _labels, ws, plan)


def preview(ws: Workspace, edits: Edits, kept: Sequence[str] = ()) -> Choice:
    """What the current version's labels would be with these edits. Nothing is stored.

    A first build fails if every label is held. Its plan then stands in, so that they can be approved.
    """
    tried = (
        [] if pointers.model(ws) else [plan for plan in Plan.stored(ws) if ws.manifest(plan.shard(THEMES, 0))]
    )
    plan = tried[-1] if tried else Plan.open(ws, pointers.require_version(ws))
    plan = plan.with_labels(ws.settings.labels)
    previous = None if tried else ws.require(LABELS.at(plan.version)).facts
    # The edit will be applied with today's taxonomy, which may be newer than the version's.
    nodes = (
        _nodes(ws, plan, Log.read(ws))
        if ws.settings.sources.taxonomy or plan.settings.labels.categories
        else []
    )
    return _choose(ws, plan, read_survey(ws, plan), edits, previous, list(kept), nodes)


def _labels(out: Path, ws: Workspace, plan: Plan) -> LabelFacts:
    survey = read_survey(ws, plan)
    previous = _inherited(ws, plan)
    nodes = _nodes(ws, plan, plan.log)
    choice = _choose(ws, plan, survey, plan.edits, previous, plan.kept, nodes)
    if choice.held and not choice.labels:
        raise UserError(
            f"No label is recognisably harmless, so all {len(choice.held)} are held for review. See them with "
            "`interest-tasks labels approve --all --dry-run`, approve those that are, and build again."
        )
    if not choice.labels:
        raise UserError(
            f"The log is too small for any label: among its {survey.histories.users} user(s) up to {plan.as_of}, "
            f"no publishable word names a theme for {choice.cutoffs.min_users} of them. "
            "Load more days, or lower --holdout-days or the setting labels.min_users."
        )
    hidden = sorted(set(map(survey.key, survey.screen.barred)))
    (out / "sensitive.json").write_text(json.dumps(hidden))
    (out / "suspect.json").write_text(json.dumps(sorted(set(map(survey.key, survey.screen.suspect)))))
    (out / "pointers.json").write_text(json.dumps(choice.pointers))
    for name, reason in choice.refused.items():
        log.warning("No label %r. %s", name, reason)
    if choice.held:
        log.warning(held_notice(len(choice.held)))

    corpus = ws.require(DPMI.at(plan.corpus)).facts
    unclustered = sum(m.facts.unclustered_queries for m in plan.shard_manifests(ws, THEMES))
    log.info("%d labels, from the themes of %d users", len(choice.labels), survey.histories.users)
    not_sampled = corpus.users - survey.histories.users
    return LabelFacts(
        table=choice.labels,
        refused=choice.refused,
        held=choice.held,
        unedited=choice.unedited,
        ranking=Ranking(
            inputs=_ranking_inputs(ws, plan), candidates=[(one.keywords, one.kind) for one in choice.ranked]
        ),
        iab_ids=sorted(taxonomy.iab_ids(nodes) & {known for label in choice.labels for known in label.ids}),
        language=plan.settings.language,
        cutoffs=asdict(choice.cutoffs) | {"min_pair_sessions": corpus.min_pair_sessions},
        cut=corpus.cut | {"unclustered_queries": unclustered, "users_not_sampled": not_sampled},
    )


def _nodes(ws: Workspace, plan: Plan, snapshot: Log) -> list[taxonomy.Node]:
    limits = plan.settings.labels
    if "taxonomy" not in snapshot.catalogs and not limits.categories:
        return []
    with database.connect(ws) as con:
        snapshot.between(plan.as_of - timedelta(limits.active_days - 1), plan.as_of).attach(con)
        rows = con.view("taxonomy").fetchall()
        if limits.categories:
            own = {row[0] for row in rows}
            rows += [
                row
                for row in database.query(con, "interests/labels/categories").fetchall()
                if row[0] not in own
            ]
        return [taxonomy.Node(*row) for row in rows]


def _inherited(ws: Workspace, plan: Plan) -> LabelFacts | None:
    """The other method's labels have no claim to stay, unless a saved audience uses them."""
    if plan.previous is None:
        return None
    previous = ws.require(LABELS.at(plan.previous)).facts
    if Plan.open(ws, plan.previous).settings.method != plan.settings.method:
        used = [label for label in previous.table if label.ids & set(plan.kept)]
        return previous.model_copy(update={"table": used, "unedited": None})
    return previous


def _choose(
    ws: Workspace,
    plan: Plan,
    survey: Survey,
    edits: Edits,
    previous: LabelFacts | None,
    kept: list[str],
    nodes: list[taxonomy.Node],
) -> Choice:
    meaning = None
    if plan.settings.method != "paper":
        meaning = Meaning(survey.screen.space, encoder.load(ws, plan.settings.labels.encoder))
    elif nodes:
        log.warning("The paper's method finds its own labels, so the taxonomy is not used.")
    suggest = partial(embed.keywords_for, ws, plan)
    table, unedited = (previous.table, previous.unedited) if previous else ([], None)
    ranked = None
    if previous and previous.ranking and previous.ranking.inputs == _ranking_inputs(ws, plan):
        ranked = [Candidate(list(keywords), kind) for keywords, kind in previous.ranking.candidates]
    # BLAS sums in another order on another number of cores.
    with threadpool_limits(1, "blas"):
        return choose(survey, meaning, plan.settings, edits, table, kept, suggest, nodes, unedited, ranked)


def _ranking_inputs(ws: Workspace, plan: Plan) -> str:
    """All that the candidates depend on. No edit changes it, so an edit moves no label that it does not name."""
    settings = plan.settings.model_dump(mode="json", include={"method", "labels"})
    return fingerprint([embed.embed(ws, plan).key, settings, ws.read(ERASURE_MARK)])


def read_survey(ws: Workspace, plan: Plan) -> Survey:
    vocabulary = Vocabulary(ws, plan)
    sample = Sample.read(ws, plan, len(vocabulary), ("query",))
    if not len(sample.table):
        raise UserError(
            f"The searches that version {plan.version} learnt from have expired or been erased, so its labels "
            "cannot be chosen again. Run `interest-tasks build` first."
        )
    words = (vocabulary.terms, vocabulary.spellings, vocabulary.table["users"].to_numpy())
    screen = readings.screen(ws, plan, sample.histories.select(sample.histories.latest), vocabulary)
    return Survey(
        sample.histories, sample.table["query"], sample.share, *words, plan.settings.language, screen
    )
