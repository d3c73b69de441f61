import pytest
from hypothesis import given
from hypothesis import strategies as st

from interest_tasks.audiences.define import expressions
from interest_tasks.audiences.define.expressions import ExpressionError, Group, Not, Term, parse, render
from interest_tasks.errors import UserError
from tests.audiences.clauses import clauses

A, B, C = Term("a"), Term("b"), Term("c")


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
        ("(a AND " * 600 + "a" + ")" * 600, "nested"),
        ("(" * 300 + "a" + " in 1 day)" * 300, "nested"),
    ],
    ids=range(6),
)
def test_an_absurd_expression_is_refused(text, reason):
    with pytest.raises(UserError, match=reason):
        parse(text)


@given(clauses(st.text(min_size=1, max_size=12) | st.sampled_from(["and", "a or b", "x in 3 days", " a"])))
def test_rendered_text_parses_back_to_the_same_tree(clause):
    assert parse(render(clause)) == clause


@given(
    st.lists(st.sampled_from(["a", " ", "(", ")", '"', "”", "AND", "not", " in 3 days", "\0"])).map("".join)
)
def test_any_text_parses_or_is_refused_politely(text):
    try:
        clause = parse(text)
    except UserError:
        return
    assert parse(render(clause)) == clause


@pytest.mark.parametrize(
    ("before", "path", "action", "value", "after"),
    [
        ("a", [], "AND", "b", "a AND b"),
        ("a AND b", [], "AND", "c", "a AND b AND c"),
        ("a AND b", [0], "AND", "c", "a AND c AND b"),
        ("a AND b", [1], "OR", "c or d", 'a AND (b OR "c or d")'),
        ("NOT (a OR b)", [1], "OR", "c", "NOT (a OR b OR c)"),
        ("a AND NOT b", [1], "negate", "", "a AND b"),
        ("a AND (b OR c)", [1], "negate", "", "a AND NOT (b OR c)"),
        ("NOT (a AND b)", [], "switch", "", "NOT (a OR b)"),
        ("a AND NOT b", [1], "days", "14", "a AND NOT b in the last 14 days"),
        ("a in the last 7 days", [], "days", "", "a"),
        ("a AND (b OR c)", [1, 0], "remove", "", "a AND c"),
    ],
)
def test_clicks_edit_the_tree(before, path, action, value, after):
    assert render(expressions.edit(parse(before), path, action, value)) == after


def test_a_click_on_a_clause_that_is_gone_is_refused():
    with pytest.raises(UserError, match="has changed"):
        expressions.edit(parse("a AND b"), [2], "remove")
