import pytest

import interest_tasks as it
from interest_tasks.audiences.browse import explanations
from interest_tasks.audiences.define import expressions
from interest_tasks.audiences.define.definitions import Definition
from tests.workspaces import rows


def selection(ws, user):
    found = it.explain(ws, user)
    assert found.audiences == [one.audience for one in found.selections]
    return found.selections[0] if found.selections else None


def one_of(ws, statement):
    return rows(ws, f"{statement} ORDER BY ALL LIMIT 1")[0][0]


def test_each_label_comes_with_the_users_own_queries_and_their_days(built):
    user = one_of(built, "SELECT user_id FROM profiles WHERE label = 'cycling'")
    typed = set(rows(built, f"SELECT query, ts::DATE FROM searches WHERE user_id = '{user}'"))
    members = [one for one in it.explain(built, user).affinities if one.member]
    assert "cycling" in [one.label for one in members]
    for affinity in members:
        assert all(reason.on_topic for reason in affinity.reasons)
        assert {(reason.query, day) for reason in affinity.reasons for day in reason.days} <= typed
        assert affinity.days[-1] == affinity.last_seen


def test_an_audience_names_only_the_clauses_that_got_the_user_in(workspace):
    it.save(workspace, "Outdoors", "(cycling AND NOT motorcycle) OR (fishing AND gardening)")
    user = one_of(
        workspace,
        """SELECT user_id FROM profiles GROUP BY user_id HAVING bool_or(label = 'cycling')
        AND bool_or(label = 'fishing') AND NOT bool_or(label IN ('motorcycle', 'gardening'))""",
    )
    found = selection(workspace, user)
    assert ([one.label for one in found.affinities], found.negations) == (["cycling"], ["NOT motorcycle"])
    outsider = one_of(
        workspace,
        "SELECT user_id FROM profiles GROUP BY user_id HAVING NOT bool_or(label IN ('cycling', 'fishing'))",
    )
    assert selection(workspace, outsider) is None


@pytest.mark.parametrize("lookalike", [False, True])
def test_a_runner_up_whom_an_audience_takes_is_shown_with_queries(workspace, monkeypatch, lookalike):
    monkeypatch.setattr(explanations, "MAX_RUNNERS_UP", 0)
    cycling = it.label_details(workspace, "cycling").listing.label_id
    it.save(workspace, "Wide", Definition({cycling: 1.0} if lookalike else expressions.Term(cycling), 10_000))
    user = one_of(
        workspace,
        "SELECT user_id FROM affinities WHERE label = 'cycling' AND NOT member AND user_id IN "
        "(SELECT user_id FROM profiles)",
    )
    found = it.explain(workspace, user)
    [affinity] = found.selections[0].affinities
    assert (affinity.label, affinity.member) == ("cycling", False)
    assert affinity.reasons and affinity in found.affinities
