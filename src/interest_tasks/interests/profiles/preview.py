"""What audience a brief would have, without a build."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from interest_tasks.errors import UserError
from interest_tasks.interests import label_names
from interest_tasks.interests.edits import Edits
from interest_tasks.interests.keywords import encode
from interest_tasks.interests.label import Held, Label, label_id
from interest_tasks.interests.labels.apply_edits import Editor
from interest_tasks.interests.labels.hold import hold
from interest_tasks.interests.labels.ranking import Candidate
from interest_tasks.interests.meaning import briefs
from interest_tasks.interests.parameters import DESCRIPTION_PHRASES
from interest_tasks.interests.profiles import profile, unpublished
from interest_tasks.interests.profiles.examples import Examples
from interest_tasks.storage.workspace import Workspace
from interest_tasks.text.tokens import keys_of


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


def preview(ws: Workspace, edits: Edits, name: str, kept: Sequence[str] = ()) -> Preview:
    """What the entry `name` of `edits.add` would give. A brief that is refused raises UserError.

    Nothing is shown that fewer than MIN_PEOPLE typed, or that may be sensitive. `kept` are the ids of the labels in
    saved audiences.
    """
    log = unpublished.read(ws)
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
        as_found=one.as_found,
    )
    if set(label.keys) <= set(keys_of(label.exclusions, log.survey.language)):
        raise UserError(f"“{name}” cannot be a label. Each of its keywords is also struck out.")
    old = next((other for other in log.model.labels if other.label_id == label.label_id), None)
    before = profile.sizes(ws, log.today).get(old.label_id) if old else None
    found = Preview(label, held, missing, replaces=old, users_before=before)
    if log.build.settings.method == "paper":
        return found
    return _with_audience(log, _with_descendants(label, log.model.labels), found)


def _bearing_on(edits: Edits, name: str, language: str) -> Edits:
    """Without the other briefs, which take time and cannot change this one unless they are merged."""
    merged = [one for target, parts in edits.merge.items() for one in (target, *parts)]
    wanted = {label_names.key(one, language) for one in (name, *merged)}
    add = {one: seeds for one, seeds in edits.add.items() if label_names.key(one, language) in wanted}
    return edits.model_copy(update={"add": add})


def _candidate(log: unpublished.Reading, editor: Editor, name: str, missing: list[str]) -> Candidate:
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


def _with_audience(log: unpublished.Reading, family: list[Label], found: Preview) -> Preview:
    """For the first label of `family`. The others are below it, so their queries count too."""
    label = family[0]
    survey, sample = log.survey, log.sample
    histories, queries = sample.histories, sample.table["query"].combine_chunks()
    judge, weighed, (_, _, active, affinities) = unpublished.score(log, family)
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
