"""From an expression's text to its tree. NOT binds tightest, then AND, then OR, then a comma."""

import re
from collections.abc import Container
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import pairwise
from typing import Any, cast

import lark

from interest_tasks.audiences.define import commas, expressions, rule_lists
from interest_tasks.audiences.define.commas import Part
from interest_tasks.audiences.define.expressions import (
    COUNTED,
    DAYS_IN,
    NUMBERS,
    Clause,
    ExpressionError,
    Group,
    Kind,
    Not,
    Term,
)
from interest_tasks.errors import UserError
from interest_tasks.interests.label_names import fold

MAX_CHARACTERS = 5000
MAX_DEPTH = 20
MAX_LABELS = 100
MAX_DAYS = 3650
MAX_TIMES = 9999

_END = r'(?![^\s()"“,])'
_QUOTED = r'"(?:[^"]|"")*"|“[^”]*”'
_GRAMMAR = rf"""
?sentence: any (_COMMA part)*
part: (AND | OR)? any | (RECENT | TIMES)+
?any: all (OR all)*
?all: signed (AND signed)*
?signed: NOT signed -> negated | atom | atom (RECENT TIMES? | TIMES RECENT?) -> qualified
?atom: term | term (_ALSO term)+ -> listed | "(" sentence ")"
term: WORD+ QUOTED? | QUOTED

RECENT.2: /{expressions.RECENCY}{_END}/i
TIMES.2: /{expressions.TIMES}{_END}/i
OR.2: /or{_END}/i
AND.2: /and{_END}/i
NOT.2: /not{_END}/i
_COMMA.2: /(,\s*)?but(?=\s+not{_END})|,/i
QUOTED: /{_QUOTED}/
WORD: /[^\s()"“,]+/
%declare _ALSO
%ignore /\s+/
"""
_AROUND_NAMES = re.compile(
    rf'({_QUOTED}|[()]|(?<![^\s()"”])(?:and|or|not|(?:in|within)\s+(?:the\s+)?(?:(?:last|past)\s+)?[0-9]+\s+days?)'
    r'(?![^\s()"“]))',
    re.IGNORECASE,
)
"""All that ends a label's name when it is typed without quotes."""


def parse(text: str, labels: Container[str]) -> Clause:
    """What a person typed. `labels` are the folded names of labels, which win over any other reading."""
    reader = _Reader(text, labels)
    return reader.with_shared_recency(reader.read())


def parse_stored(text: str) -> Clause:
    """A saved audience's expression, in which a recency after a label is for that label alone."""
    return _Reader(text, ()).read()


@dataclass(frozen=True)
class _Reader:
    text: str
    labels: Container[str]
    ends: dict[int, int] = field(default_factory=dict)
    """Where each term's name ends, by where the term starts."""

    def read(self) -> Clause:
        if not self.text.strip():
            raise UserError("The audience is empty. Name a label, as in: cycling AND NOT motorcycle.")
        if len(self.text) > MAX_CHARACTERS:
            raise UserError(f"The expression is longer than {MAX_CHARACTERS:,} characters. Shorten it.")
        try:
            parser, tokens = _parser().parse_interactive(""), list(_parser().lex(self._masked()))
            for token in rule_lists.marked(tokens, self._named, self.labels):
                parser.feed_token(token)
            tree = parser.feed_eof(tokens[-1])
        except lark.UnexpectedCharacters as error:
            raise ExpressionError("Unclosed quote", error.pos_in_stream or 0, 'Close it with ".') from None
        except lark.UnexpectedToken as error:
            raise self._unexpected(error) from None
        if sum(1 for _ in tree.find_data("term")) > MAX_LABELS:
            raise UserError(f"The expression names more than {MAX_LABELS} labels. Split it into several.")
        return self._clause(tree, 0)

    def with_shared_recency(self, clause: Clause) -> Clause:
        """In "cycling or gardening in the last 2 weeks", the recency is for every label in the run before it."""
        shared: dict[int, int] = {}
        for (before, sign), (term, own_sign) in reversed(list(pairwise(expressions.terms(clause)))):
            between = self.text[self.ends[before.position] : term.position]
            own = re.match(rf"\s*{expressions.RECENCY}", self.text[self.ends[term.position] :], re.IGNORECASE)
            days = term.days if own else shared.get(term.position)
            alike = before.kind == term.kind == "label" and sign == own_sign
            if days and alike and re.fullmatch(r"[\s,]*(and|or)?\s*", between, re.IGNORECASE):
                shared[before.position] = days
        return expressions.rewrite(
            clause, lambda one, _: replace(one, days=shared.get(one.position, one.days))
        )

    def _masked(self) -> str:
        """The text with each label's name made one word, so that a comma or "last week" in it is no syntax."""
        pieces = _AROUND_NAMES.split(self.text)
        for at in range(0, len(pieces), 2):
            if (name := pieces[at].strip()) and fold(name) in self.labels:
                pieces[at] = pieces[at].replace(name, "x" * len(name))
        return "".join(pieces)

    def _unexpected(self, error: lark.UnexpectedToken) -> ExpressionError:
        if "WORD" in error.expected and "LPAR" in error.expected:
            advice = "A label should come here."
        elif error.token.type == "$END":
            advice = "Close the bracket."
        elif error.token == ")":
            advice = "No bracket is open."
        else:
            advice = "Join clauses with AND or OR, as in: cycling AND NOT motorcycle."
        if error.token.type == "$END":
            return ExpressionError("Unexpected end", len(self.text), advice)
        start, end = error.token.start_pos or 0, error.token.end_pos
        return ExpressionError(f"Unexpected “{self.text[start:end]}”", start, advice)

    def _clause(self, tree: Any, depth: int) -> Clause:
        if depth > MAX_DEPTH:
            raise UserError(f"The expression is nested more than {MAX_DEPTH} deep. Flatten it.")
        first, *rest = tree.children
        match tree.data:
            case "term":
                return self._term(tree.children)
            case "listed":
                terms = [self._term(child.children) for child in tree.children]
                return Group("OR", tuple(replace(term, kind=terms[0].kind) for term in terms))
            case "negated":
                return Not(self._clause(rest[0], depth + 1))
            case "qualified":
                # Recency around a plain label is no nesting: it must not count, or rendered text could be deeper.
                return _qualified(self._clause(first, depth + (first.data == "qualified")), rest)
            case "sentence":
                return self._sentence(first, rest, depth + 1)
        clauses = tuple(self._clause(child, depth + 1) for child in tree.children[::2])
        return Group("AND" if tree.data == "all" else "OR", clauses)

    def _sentence(self, opening: Any, others: list[Any], depth: int) -> Clause:
        parts = [Part(None, self._clause(opening, depth))]
        for *tokens, last in (other.children for other in others):
            if isinstance(last, lark.Token):
                parts = [Part(None, _qualified_as_a_whole(commas.joined(parts), [*tokens, last]))]
            else:
                parts.append(Part(tokens[0].type if tokens else None, self._clause(last, depth)))
        return commas.joined(parts)

    def _term(self, tokens: list[Any]) -> Term:
        self.ends[tokens[0].start_pos] = tokens[-1].end_pos
        if term := self._named(tokens):
            return term
        advice = "Join clauses with AND or OR, or start a rule with searched, viewed, carted or bought."
        raise ExpressionError(f"Unexpected “{tokens[-1]}”", tokens[-1].start_pos, advice)

    def _named(self, tokens: list[Any]) -> Term | None:
        """None if words that are no verb stand before a name in quotes."""
        start, last = tokens[0].start_pos, tokens[-1]
        if last.type == "QUOTED":
            verb, name = self.text[start : last.start_pos].strip(), last[1:-1].replace('""', '"')
            if verb and not re.fullmatch(expressions.VERB, verb, re.IGNORECASE):
                return None
        else:
            verb, name = "", " ".join(self.text[start : last.end_pos].split())
            rule = re.fullmatch(f"({expressions.VERB}) (.+)", name, re.IGNORECASE)
            if rule and fold(name) not in self.labels:
                verb, name = rule.groups()
        kind = cast(Kind, fold(verb).removesuffix(" for") or "label")
        return Term(name, kind=kind, position=start)


def _qualified(clause: Clause, tokens: list[Any]) -> Clause:
    """After a term or after brackets, a recency or a count holds for every term."""
    for token in tokens:
        if token.type == "RECENT":
            clause = expressions.within(clause, _days(token))
        else:
            clause = _counted(clause, token, [term for term, _ in expressions.terms(clause)])
    return clause


def _qualified_as_a_whole(clause: Clause, tokens: list[Any]) -> Clause:
    """After a comma, it holds for what is wanted and has none of its own. It never shortens an exclusion."""
    for token in tokens:
        wanted = expressions.wanted(clause)
        if token.type == "RECENT":
            clause = _changed(clause, [term for term in wanted if not term.days], days=_days(token))
        else:
            clause = _counted(clause, token, [term for term in wanted if term.kind in COUNTED] or wanted)
    return clause


def _counted(clause: Clause, token: Any, terms: list[Term]) -> Clause:
    if any(term.kind not in COUNTED for term in terms):
        advice = (
            'Only searches, views, carts and purchases are counted, as in: searched "bike" at least 3 times.'
        )
        raise ExpressionError("Nothing to count", token.start_pos, advice)
    if not 1 <= (times := _number(fold(token).split()[2])) <= MAX_TIMES:
        raise ExpressionError("Impossible count", token.start_pos, f"Use 1 to {MAX_TIMES} times.")
    return _changed(clause, [term for term in terms if term.times < times], times=times)


def _changed(clause: Clause, terms: list[Term], **changes: Any) -> Clause:
    places = {term.position for term in terms}
    return expressions.rewrite(
        clause, lambda one, _: replace(one, **changes) if one.position in places else one
    )


def _days(token: Any) -> int:
    *_, number, unit = fold(token).split()
    if not 1 <= (days := _number(number) * DAYS_IN[unit.removesuffix("s")]) <= MAX_DAYS:
        raise ExpressionError("Impossible recency", token.start_pos, f"Use 1 to {MAX_DAYS} days.")
    return days


def _number(word: str) -> int:
    """Any other word, as in "last week" or "at least once", means one."""
    spelt = {name: number for number, name in enumerate(NUMBERS, 1)} | {"twice": 2}
    return int(word) if word.isdigit() else spelt.get(word, 1)


@cache
def _parser() -> lark.Lark:
    # The basic lexer keeps AND, OR and NOT reserved even where only a label could stand.
    return lark.Lark(_GRAMMAR, start="sentence", parser="lalr", lexer="basic")
