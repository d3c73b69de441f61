import pytest

from interest_tasks import pipeline
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.profiles.reasons import reasons
from interest_tasks.storage import pointers
from interest_tasks.storage.workspace import Workspace
from tests.workspaces import rows


@pytest.mark.parametrize("method", ["default", "paper"])
def test_every_member_and_runner_up_has_queries_of_their_own_to_show(workspace, method):
    ws = Workspace.open(workspace.root, [f"method={method}"])
    pipeline.run(ws, force=True)
    plan = Plan.open(ws, pointers.publication(ws))
    for (user,) in rows(ws, "SELECT DISTINCT user_id FROM profiles ORDER BY 1 LIMIT 3"):
        found = reasons(ws, plan, user)
        typed = {query for (query,) in rows(ws, f"SELECT query FROM searches WHERE user_id = '{user}'")}
        for label_id, member, last_seen in rows(
            ws, f"SELECT label_id, member, last_seen FROM affinities WHERE user_id = '{user}'"
        ):
            assert {reason.query for reason in found[label_id]} <= typed
            assert found[label_id][0].on_topic == (last_seen is not None) >= member
    assert reasons(ws, plan, "nobody") == {}
