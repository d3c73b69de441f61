import pytest
from hypothesis import given
from hypothesis import strategies as st

from interest_tasks.audiences.define import parsing
from interest_tasks.audiences.define.expressions import ExpressionError, Group, Not, Term, render
from interest_tasks.audiences.define.reading import in_words
from interest_tasks.errors import UserError
from tests.audiences.clauses import with_rules

A, B, C = Term("a"), Term("b"), Term("c")


def parse(text, labels=()):
    return parsing.parse(text, labels)


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("a OR b AND NOT c", Group("OR", (A, Group("AND", (B, Not(C)))))),
        ("(a or b) and not(c)", Group("AND", (Group("OR", (A, B)), Not(C)))),
        ("real   estate AND android", Group("AND", (Term("real estate"), Term("android")))),
        ("notebook OR organ OR or's", Group("OR", (Term("notebook"), Term("organ"), Term("or's")))),
        ('"bed and breakfast" OR "12"" vinyl"', Group("OR", (Term("bed and breakfast"), Term('12" vinyl')))),
        ("“bed and breakfast”", Term("bed and breakfast")),
        ("a in the last 14 days", Term("a", 14)),
        ("made in italy within 1 day", Term("made in italy", 1)),
        ("NOT a IN THE PAST 7 DAYS", Not(Term("a", 7))),
        ("(a in last 3 days OR b) in the last 7 days", Group("OR", (Term("a", 3), Term("b", 7)))),
        (
            "Carted sofa bed in the last 7 days AND NOT bought sofa",
            Group("AND", (Term("sofa bed", 7, "carted"), Not(Term("sofa", None, "bought")))),
        ),
        ('searched for "a or b" at least 3 times in the past two weeks', Term("a or b", 14, "searched", 3)),
        ("viewed a last month at least twice", Term("a", 30, "viewed", 2)),
        ("located in new york in the last week", Term("new york", 7, "located in")),
        ('audience "Spring, 2026"', Term("Spring, 2026", kind="audience")),
        ("自転車\nAND b", Group("AND", (Term("自転車"), B))),
    ],
)
def test_text_parses_as_people_write_it(text, tree):
    assert parse(text) == tree


@pytest.mark.parametrize(
    ("text", "position", "advice"),
    [
        ("a AND", 5, "A label should come here"),
        ("a AND OR b", 6, "A label should come here"),
        ("(a OR b", 7, "Close the bracket"),
        ("a OR b)", 6, "No bracket is open"),
        ("a NOT b", 2, "Join clauses"),
        ('a OR "b', 5, "Close it"),
        ("a in the last 0 days", 2, "Use 1 to"),
        ("a in the last 11 years", 2, "Use 1 to"),
        ("bought a at least 0 times", 9, "Use 1 to"),
        ("a at least 2 times", 2, "Only searches"),
        ('a "b"', 2, "Join clauses"),
        ("a, b", 3, "Write the one"),
        ("a, not b, c", 10, "Write the one"),
        ("a,", 2, "A label should come here"),
    ],
)
def test_bad_syntax_is_reported_with_its_position(text, position, advice):
    with pytest.raises(ExpressionError, match=f"at character {position + 1}. {advice}") as caught:
        parse(text)
    assert caught.value.position == position


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (" ", "empty"),
        ("a OR " * 1_000_000 + "a", "longer than"),
        ("a OR " * 100 + "a", "more than 100 labels"),
        ("NOT " * 1200 + "a", "nested"),
        ("(a AND " * 90 + "a" + ")" * 90, "nested"),
        ("(" * 300 + "a" + " in 1 day)" * 300, "nested"),
    ],
    ids=range(6),
)
def test_an_absurd_expression_is_refused(text, reason):
    with pytest.raises(UserError, match=reason):
        parse(text)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("a or b, not c, in the last 2 weeks", "(a OR b) in the last 14 days AND NOT c"),
        ("a or b in the last 2 weeks, not c", "(a OR b) in the last 14 days AND NOT c"),
        ("a or b, last 2 weeks, but not c", "(a OR b) in the last 14 days AND NOT c"),
        ("a or b but not c", "(a OR b) AND NOT c"),
        ("a, b or c in 3 days", "(a OR b OR c) in 3 days"),
        ("a, b, and c", "a AND b AND c"),
        ("a or b, and c", "(a OR b) AND c"),
        ("a, not b or c", "a AND NOT (b OR c)"),
        ("a, not b, c or d", "a AND NOT (b OR c OR d)"),
        ("a, not b, not c", "a AND NOT b AND NOT c"),
        ("a, located in x or located in y", "a AND (located in x OR located in y)"),
        ("viewed a, carted a or bought a", "viewed a OR carted a OR bought a"),
        ("carted a, not bought a, in 7 days", "carted a in 7 days AND NOT bought a"),
        ("a in 30 days or b, in 7 days", "a in 30 days OR b in 7 days"),
        ("a and viewed b, at least 3 times", "a AND viewed b at least 3 times"),
        ("not a, in 7 days", "NOT a in 7 days"),
        ("a in 3 days OR b OR c in 7 days", "a in 3 days OR b in 7 days OR c in 7 days"),
        # A rule's recency, an exclusion's and one in brackets are their own.
        ("a AND carted b in 7 days", "a AND (carted b in 7 days)"),
        ("a AND NOT b in 7 days", "a AND (NOT b in 7 days)"),
        ("NOT a AND b in 7 days", "(NOT a) AND (b in 7 days)"),
        ("a OR (b in 7 days)", "a OR b in 7 days"),
    ],
)
def test_a_sellers_wording_means_what_they_mean(typed, meant):
    assert parse(typed) == parsing.parse_stored(meant)


def test_a_stored_recency_stays_with_its_label():
    assert parsing.parse_stored("a OR b in the last 14 days") == Group("OR", (A, Term("b", 14)))


@pytest.mark.parametrize(
    "name",
    [
        "bought",
        "audience",
        "bought sofa",
        "audience research",
        "located in paris",
        "food, drink",
        "last week",
        "at least once",
    ],
)
def test_a_label_that_looks_like_a_rule_is_still_that_label(name):
    assert parse(f"a OR NOT {name.upper()} in 3 days", {name}) == Group("OR", (A, Not(Term(name.upper(), 3))))


def test_quotes_tell_a_rule_from_a_label_of_the_same_words():
    labels = {"bought", "bought sofa", "audience"}
    rules = Group(
        "OR", (Term("sofa", kind="bought"), Term("bought", kind="bought"), Term("x", kind="audience"))
    )
    assert render(rules, labels) == 'bought "sofa" OR bought bought OR audience "x"'
    assert parse(render(rules, labels), labels) == rules


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a or b", "are interested in a, or are interested in b"),
        (
            'searched "x" at least 2 times, not bought a or bought b, last week',
            "searched for “x” at least 2 times in the last 7 days, and (did not buy an item of a at any time "
            "and did not buy an item of b at any time)",
        ),
    ],
)
def test_the_reading_says_what_each_recency_is_for(text, words):
    assert in_words(parse(text)) == f"People who {words}."


AWKWARD = [
    "and",
    "a or b",
    "x in 3 days",
    " a",
    "bought x",
    "bought",
    "a, b",
    "last week",
    "for x",
    "but",
    "3 days",
]


@given(with_rules(st.text(min_size=1, max_size=12) | st.sampled_from(AWKWARD)))
def test_rendered_text_parses_back_to_the_same_tree(clause):
    assert parse(render(clause, AWKWARD), AWKWARD) == parsing.parse_stored(render(clause)) == clause


@given(
    st.lists(
        st.sampled_from(["a", " ", "(", ")", '"', "”", "AND", "not", " in 3 days", "\0", ",", "bought "])
    ).map("".join)
)
def test_any_text_parses_or_is_refused_politely(text):
    try:
        clause = parse(text)
    except UserError:
        return
    assert parse(render(clause)) == clause


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("carted a or b in the last 7 days", "carted a in the last 7 days OR carted b in the last 7 days"),
        ("bought a, b, or c", "bought a OR bought b OR bought c"),
        ("viewed a or b at least twice", "viewed a at least 2 times OR viewed b at least 2 times"),
        ("c and not bought a or b", "c AND NOT (bought a OR bought b)"),
        ("viewed c, not bought a or b", "viewed c AND NOT (bought a OR bought b)"),
        ('searched "a" or "b"', 'searched "a" OR searched "b"'),
        ("located in boston or new york", "located in boston OR located in new york"),
        ("located in boston, a or b", "located in boston AND (a OR b)"),
        ('searched "x" or b', 'searched "x" OR (b)'),
        ("bought a or (b)", "bought a OR (b)"),
        ("bought a and b", "bought a AND b"),
    ],
)
def test_a_verb_is_for_every_name_in_its_list(text, meant):
    assert render(parse(text, {"a", "b", "c"})) == meant
