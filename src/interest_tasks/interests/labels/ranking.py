"""Candidates ranked as an editor would: interests first, each once, with places and sites apart."""

from dataclasses import dataclass, field

import numpy as np

from interest_tasks.interests import parameters
from interest_tasks.interests.keywords import Keyword
from interest_tasks.interests.label import Kind
from interest_tasks.interests.labels.candidates import Cutoffs, terms_in
from interest_tasks.interests.labels.plain import things
from interest_tasks.interests.labels.pool import likely_members, pool
from interest_tasks.interests.labels.usage import Meaning, Usage
from interest_tasks.interests.labels.word_usage import Survey
from interest_tasks.text import wordlists
from interest_tasks.text.tokens import keys_of


@dataclass
class Candidate:
    keywords: list[Keyword]
    """The first names the label."""
    kind: Kind = "interest"
    name: str | None = None
    """Given by an advertiser, or by a taxonomy."""
    aliases: list[str] = field(default_factory=list)
    """The names, as keys, of labels that the analyst merged into it, or whose place it took."""
    node: str | None = None
    """Its id in a taxonomy."""
    above: list[str] = field(default_factory=list)
    """The ids of that node's ancestors, nearest first."""
    exclusions: list[str] = field(default_factory=list)
    """Words that point to another node of the same name."""
    merged_nodes: list[str] = field(default_factory=list)
    """The ids of nodes that were merged into it."""
    as_found: bool = False


def by_users(survey: Survey, cutoffs: Cutoffs) -> list[Candidate]:
    """The paper's list before its editor saw it."""
    words = survey.synopses.words(cutoffs.min_theme_queries, cutoffs.min_users)[: parameters.MAX_CANDIDATES]
    return [
        Candidate([word]) for word, hidden in zip(words, survey.sensitive(words), strict=True) if not hidden
    ]


def by_merit(
    survey: Survey, meaning: Meaning, cutoffs: Cutoffs, previous: list[Candidate], active_days: int
) -> list[Candidate]:
    """The `previous` version's labels stay on less evidence and keep their names, so ids are steady."""
    users = pool(survey, cutoffs, {keyword for old in previous for keyword in old.keywords})
    keywords = list(users)
    if not keywords:
        return []
    usage = Usage.of(survey, meaning, keywords)
    kinds = _kinds(survey, meaning, keywords, usage.vectors)
    interest = np.array(kinds) == "interest"
    sells = np.clip(usage.closeness.max(axis=1), *parameters.TOPIC_RANGE)
    focus = np.maximum(usage.focus, parameters.BROAD_FOCUS * usage.broad)
    merit = np.sqrt(list(users.values())) * np.where(interest, (focus * sells) ** 2, 1)
    clear = ~interest | usage.clear(meaning.same_field)

    use = usage.vectors @ usage.vectors.T
    twins = _twins(survey, meaning, keywords, use) & np.outer(interest, interest)
    # A word that could not be a label by itself only joins one that it is used much like: "auto" joins car.
    twins &= clear[:, None] | (use >= parameters.TWIN_USE)
    names = {old.keywords[0] for old in previous}
    ranked: dict[int, Candidate] = {}

    def join(head: int, other: int, its_keywords: list[Keyword]) -> None:
        ranked[head].keywords += its_keywords
        merit[head] = max(merit[head], merit[other] * clear[other])

    # Of two twins, the one that already names a label keeps doing so, and otherwise the commoner.
    for i in sorted(range(len(keywords)), key=lambda i: (not clear[i], keywords[i] not in names)):
        twin = next((j for j in np.flatnonzero(twins[i]).tolist() if j in ranked), None)
        if twin is not None:
            join(twin, i, [keywords[i]])
        elif clear[i]:
            ranked[i] = Candidate([keywords[i]], kinds[i])
    # Speakers of two languages seldom share a theme, so the log cannot confirm a translation.
    for line in wordlists.lines("harmless/translations"):
        meant = survey.keywords(line)
        same = [i for keyword in meant for i in ranked if interest[i] and keyword in ranked[i].keywords]
        same = sorted(dict.fromkeys(same), key=lambda i: keywords[i] not in names)
        for other in same[1:]:
            join(same[0], other, ranked.pop(other).keywords)
    # The top of the list names each interest once: golf, and only later putter and tee.
    heads = np.array(sorted(ranked, key=lambda i: (-merit[i], not usage.broad[i], i)), int)
    alike = use[np.ix_(heads, heads)] >= parameters.TWIN_USE
    covered = np.tril(alike, -1).any(axis=1) & ~usage.broad[heads]
    merit[heads[covered]] *= parameters.COVERED_MERIT
    published = {keyword for one in ranked.values() for keyword in one.keywords}
    best = sorted(ranked, key=lambda i: (not interest[i], -merit[i], i))
    best = [i for i in best if not _variety(survey, keywords[i], published)]
    members = likely_members(survey, [ranked[i].keywords for i in best], active_days)
    return [ranked[i] for i, count in zip(best, members, strict=True) if count >= parameters.MIN_MEMBERS]


def _variety(survey: Survey, keyword: Keyword, others: set[Keyword]) -> bool:
    """Whether it is one of the others with a size, a colour or the like, and no listed thing: "round rug"."""
    bare = tuple(term for term in keyword if (term,) not in survey.attributes)
    return bare != keyword and bare in others and survey.key(keyword) not in things(survey.language)


def _kinds(survey: Survey, meaning: Meaning, keywords: list[Keyword], vectors: np.ndarray) -> list[Kind]:
    """By the lists, or for a word outside the dictionary, by its likeness to a listed place."""
    places, sites = survey.listed("places"), survey.listed("sites")
    sites |= {site[start : start + 2] for site in sites for start in range(len(site) - 1)} - places
    like_place = (vectors @ meaning.of_keywords(sorted(places)).T >= parameters.PLACE_LIKE).any(axis=1)

    def kind(keyword: Keyword, like: bool) -> Kind:
        if not sites.isdisjoint([keyword, keyword[:1], keyword[:2]]):
            return "site"
        unlisted = like and not survey.ordinary(keyword)
        return "place" if keyword in places or keyword[-1:] in places or unlisted else "interest"

    return list(map(kind, keywords, like_place))


def _twins(survey: Survey, meaning: Meaning, keywords: list[Keyword], use: np.ndarray) -> np.ndarray:
    """Keywords x keywords: whether the two name one thing. Use alone would not tell hondas from toyotas."""
    synonyms = {key: line[0] for line in wordlists.lines("synonyms") for key in keys_of(line, "en")}
    keys = [survey.key(keyword) for keyword in keywords]
    plain = np.unique([synonyms.get(key, key).replace(" ", "") for key in keys], return_inverse=True)[1]
    twins = np.equal.outer(plain, plain) & (use >= parameters.SYNONYM_USE)

    # Two phrases that differ in a word ("king bed", "queen bed") look alike to an encoder, and are not one.
    word = np.array([len(keyword) == 1 for keyword in keywords])
    alike = (use >= parameters.TWIN_USE) & (word[:, None] | word) & ~np.eye(len(keywords), dtype=bool)
    if meaning.encoder and (some := np.flatnonzero(alike.any(axis=1))).size:
        names = meaning.encoder.encode(
            [" ".join(survey.spellings[term] for term in keywords[i]) for i in some]
        )
        among, ordinary = np.ix_(some, some), np.array([survey.ordinary(keywords[i]) for i in some])
        # A phrase that holds the other word is a kind of it, and is left to the tree.
        terms = terms_in([[keywords[i]] for i in some], len(survey.terms))
        apart = (terms @ terms.T).toarray() == 0
        near = np.outer(ordinary, ordinary) & apart & (use[among] >= parameters.PLAIN_TWIN_USE)
        least = np.where(near, parameters.PLAIN_TWIN_NAMES, parameters.TWIN_NAMES)
        twins[among] |= alike[among] & (names @ names.T >= least)
    return twins
