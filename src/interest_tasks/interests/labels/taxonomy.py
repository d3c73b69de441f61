"""The nodes of a taxonomy that the log supports, as candidates with the taxonomy's ids and parents."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from interest_tasks.errors import UserError
from interest_tasks.interests import parameters
from interest_tasks.interests.keywords import Keyword
from interest_tasks.interests.labels.apply_edits import Editor
from interest_tasks.interests.labels.pool import likely_members
from interest_tasks.interests.labels.ranking import Candidate
from interest_tasks.interests.labels.usage import Meaning, Usage, fillers
from interest_tasks.interests.labels.word_usage import Survey
from interest_tasks.interests.meaning.space import unit
from interest_tasks.text.tokens import keys_of, listed_keys

log = logging.getLogger(__name__)

_DEMOGRAPHIC = re.compile(r"demogra(ph|f)", re.IGNORECASE)
"""A branch that says who people are. Searching for "renters" does not make someone a renter."""
_IAB_BRANCHES = {("206", "Interest"): range(206, 752), ("752", "Purchase Intent"): range(752, 1680)}
"""The top nodes by which the IAB's Audience Taxonomy 1.1 is known, with the ids under each."""


class Node(NamedTuple):
    id: str
    name: str
    """Alone, or at the end of a path whose steps are separated by | or >."""
    parent_id: str | None = None
    browsers: int = 0
    """For a category of the catalogue, how many people have lately opened an item under it."""


def supported(
    nodes: Sequence[Node], editor: Editor, meaning: Meaning, active_days: int, in_use: Collection[str]
) -> list[Candidate]:
    """Nothing in a demographic or sensitive branch is. A node `in_use` is while people still type its words.

    So is a category that enough people browse, even if no one types its words. It then has no keywords.
    """
    if not nodes:
        return []
    above = _ancestors(nodes)
    names = {node.id: _steps(node.name)[-1] for node in nodes}
    barred = {
        node.id
        for node in nodes
        if _DEMOGRAPHIC.search(node.name) or any(map(editor.listed, _steps(node.name)))
    }
    wanted = {id_: names[id_] for id_ in names if barred.isdisjoint([id_, *above[id_]])}
    browsed = {
        node.id for node in nodes if node.browsers >= (1 if node.id in in_use else parameters.MIN_PEOPLE)
    }
    keywords = _keywords(editor, meaning, wanted, above, active_days, {*in_use, *browsed}) if wanted else {}
    keywords |= {
        id_: [] for id_ in wanted if id_ in browsed and id_ not in keywords and _untyped(editor, names[id_])
    }
    # A heading that nobody types is known by its children's words, and the tree gives it all their members.
    for id_ in sorted(wanted, key=lambda id_: -len(above[id_])):
        words_below = [some[0] for child, some in keywords.items() if some and above[child][:1] == [id_]]
        if len(words_below) > 1 and id_ not in keywords and (id_, names[id_]) not in _IAB_BRANCHES:
            keywords[id_] = list(dict.fromkeys(words_below))[: parameters.BRIEF_KEYWORDS]

    # All nodes are compared, supported or not, so that a name and the edits under it last from build to build.
    namesakes = defaultdict(list)
    for id_, name in wanted.items():
        namesakes[editor.key(name)].append(id_)

    def qualifier(id_: str) -> str | None:
        """The nearest name above a node that none of its namesakes has."""
        others = [other for other in namesakes[editor.key(names[id_])] if other != id_]
        taken = {editor.key(names[one]) for other in others for one in (other, *above[other])}
        return next(
            (names[one] for one in above[id_] if others and editor.key(names[one]) not in taken), None
        )

    found: dict[str, Candidate] = {}
    fields = _fields(meaning, wanted, above, [id_ for id_ in keywords if above[id_]])
    for id_ in sorted(keywords, key=lambda id_: len(above[id_])):
        name = f"{names[id_]} ({own})" if (own := qualifier(id_)) else names[id_]
        if editor.key(name) in found:  # Nothing tells the two apart, so one label answers to both ids.
            found[editor.key(name)].merged_nodes.append(id_)
            continue
        rivals = [qualifier(other) for other in namesakes[editor.key(names[id_])] if other != id_]
        # "women's shoes" is no evidence for Shoes (Men), and nor is "womens shoes".
        words = {editor.key(word): word for rival in rivals if rival for word in (f"{rival}s", rival)}
        exclusions = [word for word in words.values() if editor.survey.keywords([word])]
        exclusions += _other_things(editor.survey, meaning, keywords[id_], fields.get(id_))
        found[editor.key(name)] = Candidate(
            keywords[id_], name=name, node=id_, above=above[id_], exclusions=exclusions
        )
    return list(found.values())


def iab_ids(nodes: Sequence[Node]) -> set[str]:
    """The ids that are the IAB's, if these nodes are its Audience Taxonomy, perhaps cut down or added to."""
    own = {(node.id, _steps(node.name)[-1]) for node in nodes}
    known = {str(id_) for top, ids in _IAB_BRANCHES.items() if top in own for id_ in ids}
    return known & {node.id for node in nodes}


def _keywords(
    editor: Editor,
    meaning: Meaning,
    names: dict[str, str],
    above: dict[str, list[str]],
    active_days: int,
    in_use: Collection[str],
) -> dict[str, list[Keyword]]:
    """For each supported node, those of the things in its name that people search for, in the node's sense."""
    survey, filler = editor.survey, fillers(editor.survey)
    asked = {
        id_: [
            keyword
            for keyword in survey.keywords(alternatives(name, survey.language))
            if not filler[list(keyword)].all()
        ]
        for id_, name in names.items()
    }
    every = sorted({keyword for some in asked.values() for keyword in some})
    if not every:
        return {}
    usage, row = Usage.of(survey, meaning, every), {keyword: i for i, keyword in enumerate(every)}
    members = likely_members(survey, [[keyword] for keyword in every], active_days)
    good = (usage.typers >= parameters.MIN_PEOPLE) & (members >= parameters.MIN_MEMBERS)
    good &= usage.clear(meaning.same_field) & ~survey.sensitive(every)
    searched = {id_: [keyword for keyword in some if good[row[keyword]]] for id_, some in asked.items()}
    # A root is often a mere heading, such as "Interest", which says nothing of a word's sense.
    deep = [id_ for id_ in names if searched[id_] and len(above[id_]) > 1]
    fields = _fields(meaning, names, above, deep)

    def fits(id_: str, keyword: Keyword) -> bool:
        known = [one for one in fields.get(id_, []) if one.any()]
        return not known or any(usage.vectors[row[keyword]] @ one >= parameters.NODE_PARENT for one in known)

    kept = {id_: [keyword for keyword in some if fits(id_, keyword)] for id_, some in searched.items()}
    for id_ in asked.keys() & in_use:
        kept[id_] = kept[id_] or [keyword for keyword in asked[id_] if not editor.hidden([keyword])]
    return {id_: list(dict.fromkeys(some)) for id_, some in kept.items() if some}


def _other_things(
    survey: Survey, meaning: Meaning, keywords: list[Keyword], field: np.ndarray | None
) -> list[str]:
    """Phrases that people type in which a keyword names something else.

    A list shows that for "soap opera" and Soap, and the node's `field` for "impact driver" and Golf > Drivers.
    """
    phrases = [phrase for keyword in keywords for phrase in survey.compounds(keyword)]
    if field is not None:
        for (word,) in (keyword for keyword in keywords if len(keyword) == 1):
            holding = meaning.space.pairs[(meaning.space.pairs == word).any(axis=1)].tolist()
            uses: list[Keyword] = [(word,), *map(tuple, holding)]
            vectors = meaning.of_keywords(uses)
            fit = (vectors @ field.T).max(axis=1)
            unlike = (fit < parameters.NODE_PARENT) & (vectors @ vectors[fit.argmax()] < parameters.NEAR)
            if fit.max() >= parameters.NEAR:
                phrases += compress(uses, unlike)
    if not (phrases := [phrase for phrase in dict.fromkeys(phrases) if phrase not in keywords]):
        return []
    common = survey.users([[phrase] for phrase in phrases]) >= parameters.MIN_PEOPLE
    return survey.spell(list(compress(phrases, common)))


def _untyped(editor: Editor, name: str) -> bool:
    """Whether the log lacks a name that says something: "New In" and "Offers" do not."""
    language = editor.survey.language
    texts = alternatives(name, language)
    terms = " ".join(keys_of(texts, language)).split()
    return not editor.survey.keywords(texts) and not listed_keys("generic", language).issuperset(terms)


def _fields(
    meaning: Meaning, names: dict[str, str], above: dict[str, list[str]], ids: list[str]
) -> dict[str, np.ndarray]:
    """For each of these nodes, vectors that show its sense: its siblings' names together, and each ancestor's."""
    if not ids:
        return {}
    children = defaultdict(list)
    for id_ in names:
        if above[id_]:
            children[above[id_][0]].append(id_)
    needed = sorted({one for id_ in ids for one in (*above[id_], *children[above[id_][0]])})
    vectors = dict(zip(needed, meaning.of_names([names[one] for one in needed]), strict=True))
    fields = {}
    for id_ in ids:
        siblings = sum(vectors[one] for one in children[above[id_][0]]) - vectors[id_]
        fields[id_] = unit(np.array([siblings, *(vectors[one] for one in above[id_])]))
    return fields


def _ancestors(nodes: Sequence[Node]) -> dict[str, list[str]]:
    """For each node, the ids above it, nearest first. With no parent id, a path shows the parent."""
    by_path = {_steps(node.name): node.id for node in nodes}
    parent = {node.id: node.parent_id or by_path.get(_steps(node.name)[:-1]) for node in nodes}
    if repeated := [id_ for id_, count in Counter(node.id for node in nodes).items() if count > 1]:
        raise UserError(f"The taxonomy has two nodes with the id {repeated[0]}. Give each its own.")
    # Many shops give their top nodes the parent 0.
    if unknown := sorted({id_ for id_ in parent.values() if id_ and id_ != "0"} - parent.keys()):
        log.warning(
            "The taxonomy lacks %d of the parents that it names, such as %s. Their children go at the top.",
            len(unknown),
            unknown[0],
        )
    above: dict[str, list[str]] = {}
    for node in nodes:
        above[node.id], at = [], parent[node.id]
        while at is not None and at in parent:
            if at in above[node.id]:
                raise UserError(f"The taxonomy's node {at} is its own ancestor. Correct its parent.")
            above[node.id].append(at)
            at = parent[at]
    return above


def _steps(name: str) -> tuple[str, ...]:
    return tuple(step.strip(" *") for step in re.split(r"[|>]", name.strip(" |>")))


def alternatives(name: str, language: str) -> list[str]:
    """The name, and what it lists. "Boats & Sailing" lists boats, but "Art and Cookery Books" does not list art."""
    name = re.sub(r"\(.*?\)", "", name).strip()
    parts = re.split(r"\s*(?:[/,&]|\band\b)\s*", name)
    listed = [name, *([part for part in parts if " " in part] or parts)]
    # The tokeniser leaves "tvs" as it is, like "gps". Here the capitals show that it is a plural.
    listed = list(dict.fromkeys([*listed, *(re.sub(r"\b([A-Z]{2})s\b", r"\1", text) for text in listed)]))
    # Stop words are not matched, so "Dining Out" would stand for dining tables.
    ends = keys_of([text.rpartition(" ")[2] for text in listed], language)
    return [text for text, end in zip(listed, ends, strict=True) if end]
