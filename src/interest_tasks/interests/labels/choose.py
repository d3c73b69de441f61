"""From ranked candidates to labels: which are kept, and their ids and descriptions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from interest_tasks import threads
from interest_tasks.interests.edits import Edits
from interest_tasks.interests.keywords import Keyword, encode
from interest_tasks.interests.label import Held, Label, label_id
from interest_tasks.interests.labels import browsed, persistence, phrases, ranking, taxonomy, tree
from interest_tasks.interests.labels.apply_edits import Editor, Suggest
from interest_tasks.interests.labels.candidates import Cutoffs, terms_in
from interest_tasks.interests.labels.contexts import Contexts
from interest_tasks.interests.labels.hold import hold
from interest_tasks.interests.labels.ranking import Candidate
from interest_tasks.interests.labels.usage import Meaning
from interest_tasks.interests.labels.word_usage import Survey
from interest_tasks.interests.parameters import MIN_PEOPLE, RELATED
from interest_tasks.settings.pinned import InterestSettings


@dataclass(frozen=True)
class Choice:
    labels: list[Label]
    refused: dict[str, str]
    """Labels that were asked for and not made, with the reason."""
    held: list[Held]
    cutoffs: Cutoffs
    pointers: dict[str, dict[str, float]]
    """For each term of the labels' contexts, the ids of the labels that it points to, and how strongly."""
    unedited: list[Label]
    """The labels that the log gave, before any edit."""
    ranked: list[Candidate]


def choose(
    survey: Survey,
    meaning: Meaning | None,
    settings: InterestSettings,
    edits: Edits,
    previous: list[Label],
    kept: list[str],
    suggest: Suggest,
    nodes: Sequence[taxonomy.Node] = (),
    unedited: list[Label] | None = None,
    ranked: list[Candidate] | None = None,
) -> Choice:
    """`kept` are the ids of labels that saved audiences use: they stay while anyone still types them.

    `previous` are the published labels, and `unedited` the same before any edit. Those are favoured, so an edit
    leaves no trace once it is undone. The paper's method has no `meaning`, and so no tree and no taxonomy.
    `ranked` are the candidates of an earlier choice from this survey, if there was one.
    """
    limits = settings.labels
    cutoffs = Cutoffs.scaled(survey.histories, survey.share, limits)
    earlier = {label.label_id: label for label in (previous if unedited is None else unedited)}
    known = list(({label.label_id: label for label in previous} | earlier).values())
    before = {
        label.label_id: Candidate(keywords, label.kind)
        for label in known
        if not label.advertiser and (keywords := encode(label.keys, survey.index))
    }
    if ranked is None and meaning:
        favoured = [one for id_, one in before.items() if id_ in earlier]
        ranked = ranking.by_merit(survey, meaning, cutoffs, favoured, limits.active_days)
    elif ranked is None:
        ranked = ranking.by_users(survey, cutoffs)
    editor = Editor(survey, edits, limits.allow, ranked)
    found = _best(editor.without_dropped(ranked), limits.max_labels)

    pinned = [old for old in _pinned(survey, known, before, set(kept)) if not editor.hidden(old.keywords)]
    found = _apart(found, {old.keywords[0] for id_, old in before.items() if id_ in kept})
    for old in pinned:
        found += editor.without_dropped([old], beside=found)
    allowed = [Candidate([keyword]) for keyword in survey.keywords(limits.allow)]
    found += editor.without_dropped([one for one in allowed if editor.common(one.keywords)], beside=found)
    in_use = {id_ for label in previous if label.ids & set(kept) for id_ in label.ids}
    supported = taxonomy.supported(nodes, editor, meaning, limits.active_days, in_use) if meaning else []
    found = editor.with_nodes(found, [one for one in supported if one.keywords]) if supported else found
    candidates, held = hold(editor, editor.merged(editor.with_added(found, suggest)), previous, kept)
    labels, pointers = _describe(survey, editor, candidates, previous)
    if meaning and labels:
        labels = _with_meaning(survey, meaning, labels, candidates, ranked, known)
    if untyped := [one for one in supported if not one.keywords]:
        labels, waiting = browsed.add(labels, editor, untyped, {node.id: node for node in nodes}, in_use)
        held += waiting
    plain = _unedited(survey, [*_best(ranked, limits.max_labels), *pinned], labels, earlier)
    return Choice(labels, editor.refused, held, cutoffs, pointers, plain, ranked)


def _unedited(
    survey: Survey, found: list[Candidate], labels: list[Label], earlier: dict[str, Label]
) -> list[Label]:
    """What the next choice reads of each. A label keeps its parent while an edit hides either of them."""
    parents = {label.label_id: label.parent for label in labels}
    plain: dict[str, Label] = {}
    for one in found:
        keys = list(map(survey.key, one.keywords))
        own, *twins = map(label_id, keys)
        parent = earlier[own].parent if own in earlier else None
        if own in parents and (parent is None or parent in parents):
            parent = parents[own]
        plain.setdefault(own, Label(own, keys[0], keys, keys, one.kind, aliases=twins, parent=parent))
    return list(plain.values())


def _pinned(
    survey: Survey, previous: list[Label], before: dict[str, Candidate], kept: set[str]
) -> list[Candidate]:
    """The found labels that saved audiences use, and then each of their twins that one uses by its own id."""
    used = [before[label.label_id] for label in previous if label.ids & kept and label.label_id in before]
    twins = [
        Candidate([keyword], old.kind)
        for old in used
        for keyword in old.keywords[1:]
        if label_id(survey.key(keyword)) in kept
    ]
    return used + twins


def _apart(found: list[Candidate], in_use: set[Keyword]) -> list[Candidate]:
    """Two labels that saved audiences use do not become twins, or `a AND NOT b` would select no one."""

    def keywords(one: Candidate) -> list[Keyword]:
        others = [keyword for keyword in one.keywords if keyword in in_use][1:]
        return [keyword for keyword in one.keywords if keyword not in others]

    return [replace(one, keywords=keywords(one)) for one in found]


def _with_meaning(
    survey: Survey,
    meaning: Meaning,
    labels: list[Label],
    candidates: list[Candidate],
    ranked: list[Candidate],
    previous: list[Label],
) -> list[Label]:
    """The labels with their parents, and with phrases for descriptions."""
    pairs = list(zip(labels, candidates, strict=True))
    # A label that is only there because someone asked for it must not swell another's audience.
    earned = {one.keywords[0] for one in ranked if one.kind == "interest"}
    found = {
        label.label_id: one
        for label, one in pairs
        # A node or an added label that took a found label's place keeps that label's children.
        if one.keywords[0] in earned and label_id(survey.key(one.keywords[0])) in label.ids
    }
    parents = tree.parents(survey, meaning, found, {label.label_id: label.parent for label in previous})
    ids = {label.label_id for label in labels}
    nodes = {one.node: next(filter(ids.__contains__, one.above), None) for one in candidates if one.node}
    return [
        replace(label, description=description, parent=(parents | nodes).get(label.label_id))
        for label, description in zip(labels, phrases.describe(survey, meaning.space, labels), strict=True)
    ]


def _best(ranked: list[Candidate], most: int) -> list[Candidate]:
    """Places and sites take at most a tenth of the list each."""
    others = [
        one for kind in ("place", "site") for one in [c for c in ranked if c.kind == kind][: most // 10]
    ]
    return [one for one in ranked if one.kind == "interest"][: most - len(others)] + others


def _describe(
    survey: Survey, editor: Editor, candidates: list[Candidate], previous: list[Label]
) -> tuple[list[Label], dict[str, dict[str, float]]]:
    if not candidates:
        return [], {}
    groups = [one.keywords for one in candidates]
    ids = [one.node or label_id(editor.identity(one)) for one in candidates]
    keywords = list(dict.fromkeys(keyword for group in groups for keyword in group))
    contexts, persisting, spellings = threads.together(
        lambda: Contexts.of(survey.synopses, groups),
        lambda: persistence.persistence(
            survey.histories, survey.synopses.about(groups, 1)[survey.histories.theme]
        ),
        lambda: survey.spell(keywords),
    )
    spelt = dict(zip(keywords, spellings, strict=True))
    similar = contexts.similarities(terms_in(groups, len(survey.terms)))
    telling = ~survey.sensitive_terms & ~survey.marks(survey.listed("generic") | survey.listed("names"))
    strengths = contexts.strengths()
    # A stored id may come from another reading of the name, and saved audiences hold it.
    stored = {
        label.label: label.ids & {label_id(editor.terms(label.label))}
        for label in previous
        if label.advertiser
    }

    labels = []
    pointers: dict[str, dict[str, float]] = {}
    for i, candidate in enumerate(candidates):
        row = slice(strengths.indptr[i], strengths.indptr[i + 1])
        terms, weights = strengths.indices[row], strengths.data[row]
        order = np.lexsort((terms, -weights))
        order = order[telling[terms[order]] & (survey.term_users[terms[order]] >= MIN_PEOPLE)][:50]
        shares = np.round(weights[order] / weights[order[:1]], 3)
        for term, share in zip(terms[order].tolist(), shares.tolist(), strict=True):
            pointers.setdefault(survey.terms[term], {})[ids[i]] = share
        keys = [survey.key(keyword) for keyword in candidate.keywords]
        absorbed = [*([] if candidate.name else keys[1:]), *candidate.aliases]
        related = [ids[j] for j in np.argsort(-similar[i], kind="stable")[:6] if similar[i, j] >= RELATED]
        labels.append(
            Label(
                label_id=ids[i],
                label=editor.shown(candidate, spelt[candidate.keywords[0]]),
                keywords=[spelt[keyword] for keyword in candidate.keywords],
                keys=keys,
                kind=candidate.kind,
                advertiser=candidate.name is not None,
                aliases=sorted(
                    {*map(label_id, absorbed), *candidate.merged_nodes, *stored.get(candidate.name or "", ())}
                    - set(ids)
                ),
                description=[survey.spellings[term] for term in terms[order[:10]]],
                related=related,
                persistence=round(float(persisting[i]), 3),
                lasting=bool(persisting[i] >= persistence.LASTING),
                exclusions=editor.exclusions(candidate),
                as_found=candidate.as_found,
            )
        )
    return labels, pointers
