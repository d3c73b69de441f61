"""The analyst's edits and advertisers' labels, applied to the candidates. No edit can publish a sensitive word."""

from collections.abc import Callable
from dataclasses import replace

from interest_tasks.interests import label_names
from interest_tasks.interests.edits import Edits
from interest_tasks.interests.keywords import Keyword, encode
from interest_tasks.interests.labels import sensitive
from interest_tasks.interests.labels.ranking import Candidate
from interest_tasks.interests.labels.word_usage import Survey
from interest_tasks.interests.meaning.briefs import names_doers
from interest_tasks.interests.parameters import MIN_PEOPLE
from interest_tasks.text.tokens import terms_of

Suggest = Callable[[str], list[Keyword]]
"""Finds keywords for a brief in plain words, best first."""

ALLOW = "An operator can allow it, and each sensitive seed, with the setting labels.allow."


class Editor:
    """Applies `labels.toml`, where a label goes by any spelling of its name, old or new."""

    def __init__(self, survey: Survey, edits: Edits, allow: list[str], ranked: list[Candidate]) -> None:
        self.survey, self.edits = survey, edits
        self.refused: dict[str, str] = {}
        self._found = {
            survey.key(one.keywords[0]): one.keywords[0] for one in ranked if len(one.keywords[0]) > 1
        }
        self.renamed = {self.key(old): new for old, new in edits.rename.items()}
        # A name that a label has by birth means that label, even when another is renamed to it.
        taken = {*map(self.identity, ranked), *map(self.key, edits.add)}
        self.originals = {
            self.key(new): old for old, new in self.renamed.items() if self.key(new) not in taken
        }
        self.allowed = {self.terms(name) for name in allow}
        self.dropped = {self.original(name) for name in edits.drop}

    def key(self, name: str) -> str:
        """A found label goes by its terms, even if its name has a lone letter between them: "toys r us"."""
        key, terms = label_names.key(name, self.survey.language), self.terms(name)
        if key != terms and terms in self._found:
            [spelt] = self.survey.spell([self._found[terms]])
            return terms if label_names.key(spelt, self.survey.language) == key else key
        return key

    def terms(self, text: str) -> str:
        """The form in which a text is compared with keywords and listed words."""
        return " ".join(terms_of(text, self.survey.language)) or text.casefold()

    def original(self, name: str) -> str:
        return self.originals.get(self.key(name), self.key(name))

    def identity(self, candidate: Candidate) -> str:
        return self.key(candidate.name) if candidate.name else self.survey.key(candidate.keywords[0])

    def hidden(self, keywords: list[Keyword]) -> str | None:
        """Why one of the keywords is refused as sensitive, if any is."""
        unvouched = [keyword for keyword in keywords if self.survey.key(keyword) not in self.allowed]
        for keyword, verdict in zip(unvouched, self.survey.screen.verdicts(unvouched), strict=True):
            if verdict.finding == "sensitive":
                return f"“{self.survey.spell([keyword])[0]}” {verdict.reason}. {ALLOW}"
        return None

    def listed(self, text: str) -> str | None:
        """Why the lists forbid a text, if they do, even one that nobody has typed."""
        terms = self.terms(text)
        topic = terms not in self.allowed and sensitive.listed_topic(terms, self.survey.language)
        return f"“{text}” is listed as sensitive ({topic}). {ALLOW}" if topic else None

    def common(self, keywords: list[Keyword]) -> list[Keyword]:
        """The keywords that enough people typed: a word in the whole log, and a phrase in the sample."""
        sampled = self.survey.users([[keyword] for keyword in keywords])
        users = (
            self.survey.term_users[k[0]] if len(k) == 1 else n for k, n in zip(keywords, sampled, strict=True)
        )
        return [keyword for keyword, people in zip(keywords, users, strict=True) if people >= MIN_PEOPLE]

    def without_dropped(
        self, candidates: list[Candidate], beside: list[Candidate] | None = None
    ) -> list[Candidate]:
        taken = {self.survey.key(keyword) for one in beside or [] for keyword in one.keywords} | self.dropped
        free = ((one, [k for k in one.keywords if self.survey.key(k) not in taken]) for one in candidates)
        return [Candidate(keywords, one.kind) for one, keywords in free if one.keywords[0] in keywords]

    def with_nodes(self, found: list[Candidate], nodes: list[Candidate]) -> list[Candidate]:
        """A taxonomy's node takes the place of a found label with its name, and saved audiences follow."""
        table = {self.identity(one): one for one in found}
        for node in nodes:
            if (key := self.identity(node)) not in self.dropped:
                own = table[key].keywords if key in table else []
                singular = key.removesuffix("s")  # "TVs" has a key of its own, and stands for "tv" too.
                stands_for = singular != key and singular in map(self.survey.key, node.keywords)
                if stands_for and singular in table and not table[singular].node:
                    own = table.pop(singular).keywords + own
                keywords = list(dict.fromkeys(own + node.keywords))
                table[key] = replace(node, keywords=keywords, aliases=[key, *map(self.survey.key, own)])
        return list(table.values())

    def with_added(self, found: list[Candidate], suggest: Suggest) -> list[Candidate]:
        table = {self.identity(one): one for one in found}
        for name, seeds in self.edits.add.items():
            key = self.key(name)
            asked, near = self.survey.keywords([name, *seeds]), []
            if not seeds and (not self.common(asked) or (names_doers(name) and key not in table)):
                near = self._suggested(name, suggest(name))
            if key in self.dropped:
                self.refused[name] = "It is also in the drop list."
            elif why := next(filter(None, map(self.listed, [name, *seeds])), None) or self.hidden(
                asked + near
            ):
                self.refused[name] = why
            elif keywords := self.common(near or asked):
                # It takes the place of a found label with the same name, and keeps all that it stood for.
                old = table.get(key, Candidate([]))
                aliases = old.aliases if old.node else list(map(self.survey.key, old.keywords[1:]))
                keywords = list(dict.fromkeys(old.keywords + keywords))
                as_found = not seeds and not old.name and keywords == old.keywords
                table[key] = replace(
                    old, keywords=keywords, kind="interest", name=name, aliases=aliases, as_found=as_found
                )
            elif not seeds:
                self.refused[name] = (
                    f"Nothing that {MIN_PEOPLE} people searched for before the held-out window is close enough "
                    "to these words. Give seed keywords: a search of the labels for these words may show some."
                )
            else:
                self.refused[name] = (
                    f"The log has too little on it: fewer than {MIN_PEOPLE} people searched for it "
                    "before the held-out window. Try broader seed keywords."
                )
        return list(table.values())

    def _suggested(self, brief: str, near: list[Keyword]) -> list[Keyword]:
        """The best keyword decides whether a brief is sensitive, even if it is struck out. The others just go."""
        if self.hidden(near[:1]):
            return near[:1]
        struck = self.survey.keywords(self.exclusions(Candidate([], name=brief)))
        return [keyword for keyword in near if keyword not in struck and not self.hidden([keyword])]

    def merged(self, candidates: list[Candidate]) -> list[Candidate]:
        table = {self.identity(one): one for one in candidates}
        moved: dict[str, str] = {}
        for name, others in self.edits.merge.items():
            target = self.original(name)
            while target in moved:
                target = moved[target]
            for key in (target, *map(self.original, others)):
                # A merged word still counts in a week when it would not have been a label by itself.
                known = [] if key in table else self.common(encode([key], self.survey.index))
                if known and key not in self.dropped and not self.hidden(known):
                    table[key] = Candidate(known)
                if key != target and key in table and target in table:
                    part = table.pop(key)
                    table[target].keywords += [k for k in part.keywords if k not in table[target].keywords]
                    table[target].aliases += [key, *part.aliases]
                    table[target].merged_nodes += filter(None, [part.node, *part.merged_nodes])
                    moved[key] = target
            if target not in table:
                self.refused[name] = (
                    "Nothing can be merged into it: it is dropped, sensitive or not in the log."
                )
        return list(table.values())

    def exclusions(self, candidate: Candidate) -> list[str]:
        names = {self.identity(candidate), *candidate.aliases}
        return candidate.exclusions + [
            word
            for name, words in self.edits.exclude.items()
            if self.original(name) in names
            for word in words
        ]

    def shown(self, candidate: Candidate, spelling: str) -> str:
        new = self.renamed.get(self.identity(candidate))
        if new and (why := self.listed(new)):
            self.refused[new] = why
            new = None
        return new or candidate.name or spelling
