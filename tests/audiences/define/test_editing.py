import pytest

from interest_tasks.audiences.define.editing import edit
from interest_tasks.audiences.define.expressions import render
from interest_tasks.audiences.define.parsing import parse_stored as parse
from interest_tasks.errors import UserError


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
        ("(a OR b) AND NOT c", [], "days", "7", "(a in the last 7 days OR b in the last 7 days) AND NOT c"),
        ("NOT (a in 3 days OR b)", [], "days", "", "NOT (a OR b)"),
        ("a OR b", [1], "days", "7", "a OR (b in the last 7 days)"),
        ("a in 7 days", [], "kind", "carted", "carted a in the last 7 days"),
        ("carted a at least 2 times", [], "kind", "label", "a"),
        ("NOT bought a", [], "times", "3", "NOT bought a at least 3 times"),
        ("a AND (b OR c)", [1, 0], "remove", "", "a AND c"),
    ],
)
def test_clicks_edit_the_tree(before, path, action, value, after):
    assert render(edit(parse(before), path, action, value)) == after


def test_a_click_on_a_clause_that_is_gone_is_refused():
    with pytest.raises(UserError, match="has changed"):
        edit(parse("a AND b"), [2], "remove")


def test_a_click_adds_a_rule_of_any_kind():
    assert render(edit(parse("a"), [], "AND", "red or blue", "searched")) == 'a AND searched "red or blue"'
