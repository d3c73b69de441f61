"""What an audience is, in the current publication's label ids: typed just now, or saved earlier."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Integral

import numpy as np

from interest_tasks.audiences.define import (
    choices,
    expressions,
    names,
    parsing,
    reading,
    references,
    rules,
    saved,
    set_algebra,
)
from interest_tasks.audiences.define.expressions import OF_LABELS, Clause, Group, Term
from interest_tasks.audiences.define.saved import Saved
from interest_tasks.audiences.rankings import publication
from interest_tasks.audiences.rankings.population import Population
from interest_tasks.audiences.rankings.publication import Publication
from interest_tasks.errors import UserError
from interest_tasks.storage.artifacts import fingerprint
from interest_tasks.storage.workspace import Workspace

MAX_SIZE = 2_000_000_000
_LOOKALIKE = "Lookalike: "


_Answers = dict[tuple[str, int | None], np.ndarray]
"""Whom each named audience selects, by segment id and recency, so that none is worked out twice."""


@dataclass(frozen=True)
class Named:
    """A saved audience that a definition builds on."""

    name: str
    control_share: float
    digest: str
    """Stands for the definition in `repr`, by which an export sees that it is out of date."""
    definition: "Definition" = field(repr=False, compare=False)


@dataclass(frozen=True)
class Definition:
    rule: Clause | dict[str, float]
    """An expression, or a lookalike's weights."""
    size: int | None = None
    """Take this many of the best-matching users, instead of the members."""
    audiences: Mapping[str, Named] = field(default_factory=dict)
    """By segment id: those that it names, and those that they name in turn."""
    min_size: int = 1
    """A word rule that fewer users meet selects no one."""

    def __post_init__(self) -> None:
        if self.size is not None and not (isinstance(self.size, Integral) and 1 <= self.size <= MAX_SIZE):
            raise UserError(
                f"The size must be a whole number from 1 to {MAX_SIZE:,}. "
                "Leave it out to take the labels' members."
            )

    def terms(self) -> list[tuple[Term, bool]]:
        """Its own terms, and whether each is wanted rather than excluded."""
        if isinstance(self.rule, dict):
            return [(Term(label_id), True) for label_id in self.rule]
        return list(expressions.terms(self.rule))

    def label_ids(self, *, positive_only: bool = False) -> list[str]:
        """The labels that it uses, itself or through the audiences that it names."""
        found = list(dict.fromkeys(self.terms()))
        for term, positive in found:
            if term.kind == "audience":
                inner = self.audiences[term.label].definition.terms()
                found += [x for one, wanted in inner if (x := (one, wanted == positive)) not in found]
        used = (term for term, positive in found if positive or not positive_only)
        return list(dict.fromkeys(term.label for term in used if term.kind in OF_LABELS))

    def depths(self, population: Population, seen: set_algebra.Watcher | None = None) -> np.ndarray:
        return self._depths(population, seen, {})

    def users(self, population: Population) -> np.ndarray:
        """The numbers of the users that it selects."""
        return np.flatnonzero(set_algebra.cut(self.depths(population), self.size)[0])

    def spell(self, published: Publication, clause: Clause | None = None) -> str:
        """The whole of it, or one of its clauses, as it would be typed today."""
        if isinstance(self.rule, dict):
            return _LOOKALIKE + ", ".join(published.labels[label_id].label for label_id in self.rule)
        return expressions.render(
            self.with_names(published, clause or self.rule), names.known(published.model)
        )

    def in_words(self, published: Publication) -> str:
        """How it is read, in plain words."""
        if isinstance(self.rule, dict):
            labels = ", ".join(published.labels[label_id].label for label_id in self.rule)
            return f"People who are most like a list of users, going by {labels}."
        rare = dict.fromkeys(term for term, _ in self.terms() if rules.is_too_rare(published, term))
        held = [f"“{one.name}”" for one in self.audiences.values() if one.control_share]
        sentences = [reading.in_words(self.with_names(published, self.rule))]
        sentences += [f"{rules.too_rare(published, term)} That part selects no one today." for term in rare]
        sentences += [f"The control group of {' and of '.join(held)} is left out."] if held else []
        return " ".join(sentences)

    def with_names(self, published: Publication, clause: Clause) -> Clause:
        labelled = expressions.relabel(clause, lambda term: published.labels[term.label].label)
        return expressions.relabel(labelled, lambda term: self.audiences[term.label].name, ["audience"])

    def _depths(
        self, population: Population, seen: set_algebra.Watcher | None, answers: _Answers
    ) -> np.ndarray:
        if isinstance(self.rule, dict):
            return set_algebra.blended_depths(self.rule, population)
        controls = [
            self._selected_by(Term(segment_id), population, answers)
            & rules.activity(population).control_side(segment_id, one.control_share)
            for segment_id, one in self.audiences.items()
            if one.control_share
        ]
        barred = np.flatnonzero(np.any(controls, axis=0)) if controls else None
        meets = partial(self._meets, population, answers)
        return set_algebra.depths(self.rule, population, seen, meets, barred)

    def _meets(self, population: Population, answers: _Answers, term: Term) -> np.ndarray:
        if term.kind == "audience":
            return self._selected_by(term, population, answers)
        found = rules.matches(term, population)
        return np.zeros_like(found) if term.kind == "searched" and found.sum() < self.min_size else found

    def _selected_by(self, term: Term, population: Population, answers: _Answers) -> np.ndarray:
        """A named audience's users. With a recency, those who would be in it on those days' evidence too."""
        if (key := (term.label, term.days)) not in answers:
            named = self.audiences[term.label].definition
            chosen, limit = set_algebra.cut(named._depths(population, None, answers), named.size)
            if term.days:
                rule = named.rule
                if isinstance(rule, dict):
                    rule, limit = Group("OR", tuple(map(Term, rule))), float(np.finfo(np.float32).max)
                recent = replace(named, rule=expressions.within(rule, term.days))
                chosen &= recent._depths(population, None, answers) <= limit
            answers[key] = chosen
        return answers[key]


Audience = str | Saved | Definition
"""An expression, a saved audience, or a lookalike's definition."""


def define(
    published: Publication,
    audience: Audience,
    size: int | None = None,
    drafts: Mapping[str, Saved | None] | None = None,
) -> Definition:
    """In today's ids, following merges. A label that is gone raises an error, rather than selecting no one.

    A `size` overrides the audience's own. `drafts` stand in for the saved audiences with their segment ids.
    """
    own = _in_todays_ids(published, audience, size)
    changed = drafts or {}
    stored = references.reached(
        (term.label for term, _ in own.terms() if term.kind == "audience"),
        lambda wanted: changed[wanted] if wanted in changed else saved.by_id(published.ws, wanted),
        audience if isinstance(audience, Saved) else None,
    )
    named: dict[str, Named] = {}

    def completed(definition: Definition, is_saved: bool) -> Definition:
        audiences: dict[str, Named] = {}
        for term, positive in definition.terms():
            rules.require_usable(published, term, may_be_rare=is_saved and positive)
            if term.kind == "audience":
                if term.label not in named:
                    one = stored[term.label]
                    inner = completed(_in_todays_ids(published, one, None), is_saved=True)
                    named[term.label] = Named(one.name, one.control_share, fingerprint(repr(inner)), inner)
                audiences |= {**named[term.label].definition.audiences, term.label: named[term.label]}
        return replace(definition, audiences=audiences, min_size=published.ws.settings.audiences.min_size)

    return completed(own, isinstance(audience, Saved))


def _in_todays_ids(published: Publication, audience: Audience, size: int | None) -> Definition:
    if isinstance(audience, str):
        return Definition(names.resolve(published, audience), size)
    if isinstance(audience, Saved):
        what, spellings = f"The audience “{audience.name}”", audience.labels
        rule = parsing.parse_stored(audience.expression) if audience.expression else audience.weights or {}
    else:
        what, spellings = "The definition", {label_id: label_id for label_id in _own_label_ids(audience)}
        rule = audience.rule
    now, size = published.successors, audience.size if size is None else size
    if gone := [spelling for label_id, spelling in spellings.items() if label_id not in now]:
        raise UserError(
            f"{what} uses “{'”, “'.join(gone)}”, which model {published.version} "
            "does not have. Bring the label back, or change or delete the audience."
        )
    if not isinstance(rule, dict):
        return Definition(expressions.relabel(rule, lambda term: now[term.label]), size)
    weights: dict[str, float] = {}
    for label_id, weight in rule.items():
        weights[now[label_id]] = max(weight, weights.get(now[label_id], 0))
    return Definition(weights, size)


def _own_label_ids(definition: Definition) -> list[str]:
    return [term.label for term, _ in definition.terms() if term.kind in OF_LABELS]


def as_saved(audience: Saved) -> str:
    """A saved audience in the spellings of the day it was saved, which needs none of its labels to exist."""
    if audience.expression is None:
        return _LOOKALIKE + ", ".join(audience.labels.values())
    clause = parsing.parse_stored(audience.expression)
    return expressions.render(expressions.relabel(clause, lambda term: audience.labels[term.label]))


def save(
    ws: Workspace,
    name: str,
    audience: Audience,
    *,
    size: int | None = None,
    control_share: float | None = None,
    campaign: str | None = None,
    destinations: choices.Choice | None = None,
    replace: bool = False,
) -> Saved:
    """Save an expression, or a lookalike's definition, so that it is exported every day.

    With no `control_share`, a replacement keeps the old share, so that its control group stays untargeted.
    With no `destinations` it keeps the old ones, and a new audience goes to the default ones.
    """
    earlier, name = saved.to_replace(ws, name, replace)
    record = draft(ws, name, audience, size, control_share, earlier, destinations)
    return saved.write(ws, for_campaign(ws, record, campaign), over=earlier)


def for_campaign(ws: Workspace, audience: Saved, campaign: str | None) -> Saved:
    """The record with the campaign that its card is for. None leaves it as it is, and "" clears it."""
    if campaign and campaign != audience.campaign:
        publication.load(ws).require_campaign(campaign)
    return audience if campaign is None else replace(audience, campaign=campaign or None)


def draft(
    ws: Workspace,
    name: str,
    audience: Audience,
    size: int | None,
    control_share: float | None,
    earlier: Saved | None,
    destinations: choices.Choice | None = None,
) -> Saved:
    """The record that would be saved, as a new audience or in the place of an `earlier` one."""
    published = publication.load(ws)
    definition = define(published, audience, size)
    rule = definition.rule
    labels = {label_id: published.labels[label_id].label for label_id in _own_label_ids(definition)}
    text, weights = (None, rule) if isinstance(rule, dict) else (expressions.render(rule), None)
    if text:
        parsing.parse_stored(text)  # With ids in it, it must still be within the limits when it is read back.
    if control_share is None:
        control_share = earlier.control_share if earlier else 0
    size = definition.size and int(definition.size)  # JSON cannot hold a NumPy integer.
    segment_id = earlier.segment_id if earlier else saved.new_id(ws, name)
    record = Saved(name.strip(), labels, text, weights, size, float(control_share), segment_id)
    chosen = (
        (earlier.destinations if earlier else None) if destinations is None else choices.parse(destinations)
    )
    record = replace(record, campaign=earlier.campaign if earlier else None, destinations=chosen)
    references.require_sound(saved.audiences(ws), segment_id, record)
    return record
