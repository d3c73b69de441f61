"""From ranked candidates to labels: the analyst's edits, advertisers' labels, ids and descriptions."""

from dataclasses import dataclass

import numpy as np

from interest_tasks.interests import merit, signature
from interest_tasks.interests.candidates import Cutoffs, terms_in
from interest_tasks.interests.contexts import Contexts
from interest_tasks.interests.edits import Edits
from interest_tasks.interests.keywords import Keyword, encode
from interest_tasks.interests.label import Label, label_id
from interest_tasks.interests.merit import Candidate
from interest_tasks.interests.survey import Survey
from interest_tasks.privacy import sensitive
from interest_tasks.settings import Settings
from interest_tasks.text.tokens import keys_of

MIN_PEOPLE = 5
"""No term is shown, and no label is made, that fewer people used."""
RELATED = 0.1


@dataclass(frozen=True)
class Choice:
    labels: list[Label]
    refused: dict[str, str]
    """Labels that were asked for and not made, with the reason."""
    cutoffs: Cutoffs
    pointers: dict[str, dict[str, float]]
    """For each term of the labels' contexts, the ids of the labels that it points to, and how strongly."""


def choose(
    survey: Survey, settings: Settings, edits: Edits, previous: list[Label], kept: list[str]
) -> Choice:
    """`kept` are the ids of labels that saved audiences use: they stay while anyone still types them."""
    cutoffs = Cutoffs.scaled(survey.histories, survey.share, settings.labels)
    editor = _Editor(survey, edits, settings.labels.allow)
    before = {
        label.label_id: Candidate(keywords, label.kind)
        for label in previous
        if not label.advertiser and (keywords := encode(label.keys, survey.index))
    }
    if settings.method == "paper":
        ranked = merit.by_users(survey, cutoffs)
    else:
        ranked = merit.by_merit(survey, cutoffs, [old.keywords[0] for old in before.values()])
    found = _best(editor.without_dropped(ranked), settings.labels.max_labels)

    pinned = [label for label in previous if label.ids & set(kept)]
    lost = [before[label.label_id] for label in pinned if label.label_id in before]
    found += editor.without_dropped([old for old in lost if not editor.hidden(old.keywords)], beside=found)
    allowed = [Candidate([keyword]) for keyword in survey.keywords(settings.labels.allow)]
    found += editor.without_dropped([one for one in allowed if editor.enough(one.keywords)], beside=found)
    candidates = editor.merged(editor.with_added(found))
    labels, pointers = _describe(survey, editor, candidates)
    return Choice(labels, editor.refused, cutoffs, pointers)


def _best(ranked: list[Candidate], most: int) -> list[Candidate]:
    """Places and sites take at most a tenth of the list each."""
    others = [
        one for kind in ("place", "site") for one in [c for c in ranked if c.kind == kind][: most // 10]
    ]
    return [one for one in ranked if one.kind == "interest"][: most - len(others)] + others


class _Editor:
    """Applies `labels.toml`, where a label goes by any spelling of its name, old or new."""

    def __init__(self, survey: Survey, edits: Edits, allow: list[str]) -> None:
        self.survey, self.edits = survey, edits
        self.refused: dict[str, str] = {}
        self.renamed = {self.key(old): new for old, new in edits.rename.items()}
        self.originals = {self.key(new): old for old, new in self.renamed.items()}
        self.allowed = {self.key(name) for name in allow}
        self.dropped = {self.original(name) for name in edits.drop}

    def key(self, name: str) -> str:
        return keys_of([name], self.survey.language)[0] or name.casefold()

    def original(self, name: str) -> str:
        return self.originals.get(self.key(name), self.key(name))

    def identity(self, candidate: Candidate) -> str:
        return self.key(candidate.name) if candidate.name else self.survey.key(candidate.keywords[0])

    def hidden(self, keywords: list[Keyword]) -> bool:
        unvouched = [keyword for keyword in keywords if self.survey.key(keyword) not in self.allowed]
        return bool(self.survey.sensitive(unvouched).any())

    def enough(self, keywords: list[Keyword]) -> bool:
        words = [self.survey.term_users[keyword[0]] for keyword in keywords if len(keyword) == 1]
        return max([self.survey.users([keywords])[0], *words]) >= MIN_PEOPLE

    def without_dropped(
        self, candidates: list[Candidate], beside: list[Candidate] | None = None
    ) -> list[Candidate]:
        taken = {self.survey.key(keyword) for one in beside or [] for keyword in one.keywords} | self.dropped
        free = ((one, [k for k in one.keywords if self.survey.key(k) not in taken]) for one in candidates)
        return [Candidate(keywords, one.kind) for one, keywords in free if one.keywords[0] in keywords]

    def with_added(self, found: list[Candidate]) -> list[Candidate]:
        added = {}
        for name, seeds in self.edits.add.items():
            key = self.key(name)
            keywords = list(dict.fromkeys(self.survey.keywords([name, *seeds])))
            texts = keys_of([name, *seeds], self.survey.language)
            listed = any(
                sensitive.holds(text, self.survey.language) for text in texts if text not in self.allowed
            )
            if key in self.dropped:
                self.refused[name] = "It is also in the drop list."
            elif key not in self.allowed and (listed or self.hidden(keywords)):
                self.refused[name] = (
                    "It is sensitive. An operator can allow it with the setting labels.allow."
                )
            elif not self.enough(keywords):
                self.refused[name] = (
                    f"The log has too little on it: fewer than {MIN_PEOPLE} people searched for it "
                    "before the held-out window. Try broader seed keywords."
                )
            else:
                added[key] = Candidate(keywords, name=name)
        # An advertiser's label takes the place, and the id, of a found one with the same name.
        return [added.pop(self.identity(one), one) for one in found] + list(added.values())

    def merged(self, candidates: list[Candidate]) -> list[Candidate]:
        table = {self.identity(one): one for one in candidates}
        moved: dict[str, str] = {}
        for name, others in self.edits.merge.items():
            target = self.original(name)
            while target in moved:
                target = moved[target]
            for key in (target, *map(self.original, others)):
                # A merged word still counts in a week when it would not have been a label by itself.
                known = encode([key], self.survey.index)
                if key not in table and key not in self.dropped and known and not self.hidden(known):
                    table[key] = Candidate(known)
                if key != target and key in table and target in table:
                    part = table.pop(key)
                    table[target].keywords += [k for k in part.keywords if k not in table[target].keywords]
                    table[target].aliases += [key, *part.aliases]
                    moved[key] = target
            if target not in table:
                self.refused[name] = (
                    "Nothing can be merged into it: it is dropped, sensitive or not in the log."
                )
        return list(table.values())

    def shown(self, candidate: Candidate, spelling: str) -> str:
        new = self.renamed.get(self.identity(candidate))
        if new and self.key(new) not in self.allowed and sensitive.holds(self.key(new), self.survey.language):
            self.refused[new] = "It is sensitive. An operator can allow it with the setting labels.allow."
            new = None
        return new or candidate.name or spelling


def _describe(
    survey: Survey, editor: _Editor, candidates: list[Candidate]
) -> tuple[list[Label], dict[str, dict[str, float]]]:
    if not candidates:
        return [], {}
    groups = [one.keywords for one in candidates]
    ids = [label_id(editor.identity(one)) for one in candidates]
    keywords = list(dict.fromkeys(keyword for group in groups for keyword in group))
    spelt = dict(zip(keywords, survey.spell(keywords), strict=True))
    contexts = Contexts.of(survey.synopses, groups)
    similar = contexts.similarities(terms_in(groups, len(survey.terms)))
    telling = ~survey.sensitive_terms & ~survey.marks(survey.listed("generic") | survey.listed("names"))
    strengths = contexts.strengths()
    about = survey.synopses.about(groups, 1)
    persistence = signature.persistence(survey.histories, about[survey.histories.theme])

    labels = []
    pointers: dict[str, dict[str, float]] = {}
    for i, candidate in enumerate(candidates):
        row = slice(strengths.indptr[i], strengths.indptr[i + 1])
        terms, weights = strengths.indices[row], strengths.data[row]
        order = np.lexsort((terms, -weights))
        order = order[telling[terms[order]] & (survey.term_users[terms[order]] >= MIN_PEOPLE)][:50]
        for term, weight in zip(terms[order], weights[order], strict=True):
            pointers.setdefault(survey.terms[term], {})[ids[i]] = round(weight / weights[order[0]], 3)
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
                aliases=sorted(set(map(label_id, absorbed)) - set(ids)),
                description=[survey.spellings[term] for term in terms[order[:10]]],
                related=related,
                persistence=round(float(persistence[i]), 3),
                lasting=bool(persistence[i] >= signature.LASTING),
            )
        )
    return labels, pointers
