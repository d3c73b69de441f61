import shutil

import pytest

from interest_tasks import pipeline
from interest_tasks.audiences import review
from interest_tasks.errors import UserError
from interest_tasks.interests import edits
from interest_tasks.storage.workspace import Workspace
from tests.workspaces import rows, workspace_of

HARMLESS = [["hotel", "resort", "motel"], ["golf", "caddie", "putter"]]
UNKNOWN = [["biktarvy", "cabenuva", "dovato"], ["zorbex", "vunterol", "quillafen"]]


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    ws = workspace_of(tmp_path_factory.mktemp("held"), HARMLESS + UNKNOWN)
    pipeline.run(ws)
    return ws


@pytest.fixture
def ws(shared, tmp_path, app):
    app.state.started.clear()
    return Workspace.open(shutil.copytree(shared.root, tmp_path / "workspace"))


@pytest.mark.parametrize("role", ["viewer", "user"])
def test_others_than_operators_see_only_how_many_are_held_and_cannot_decide(app, visit, ws, role):
    review.record(ws, review.approval(ws, ["dovato"]))
    client, count = visit(ws, role), len(review.held(ws))
    pages = [client.get(path).text for path in ("/held", "/reports/evaluation/report.html", "/", "/curation")]
    assert f"{count} labels are held" in pages[0] and "held for review" in pages[1]
    assert not any("zorbex" in page or "dovato" in page for page in pages)
    assert client.post("/held/approve", json={"1": "zorbex"}).status_code == 403
    assert client.post("/held/withdraw", json={"label": "dovato"}).status_code == 403
    assert client.post("/curation", json={"action": "approve", "label": "zorbex"}).status_code in (400, 403)
    assert (list(edits.read(ws).approve), app.state.started) == (["dovato"], [])


def test_an_operator_approves_several_and_withdraws_one(app, visit, ws):
    client = visit(ws, "op")
    [(reason,)] = rows(ws, "SELECT reason FROM held_labels WHERE label = 'zorbex'")
    assert reason in client.get("/held").text
    client.post("/held/approve", json={"1": "zorbex", "4": "dovato"}).raise_for_status()
    assert app.state.started == [("build_interests", {"relabel": True})]
    page = client.get("/held").text
    assert page.count("not live yet") == 2 and reason not in page

    pipeline.relabel(ws)
    client.post("/held/withdraw", json={"label": "dovato"}).raise_for_status()
    page = client.get("/held").text
    assert "not live yet" not in page and page.count("withdrawn, still live") == 1
    assert (list(edits.read(ws).approve), len(app.state.started)) == (["zorbex"], 2)


def test_an_approval_is_not_written_without_permission_for_its_run(app, visit, ws, monkeypatch):
    from airflow.api_fastapi.auth.managers.simple.simple_auth_manager import SimpleAuthManager

    monkeypatch.setattr(
        SimpleAuthManager, "is_authorized_dag", lambda _, details, **__: details.id != "build_interests"
    )
    assert visit(ws, "op").post("/held/approve", json={"1": "zorbex"}).status_code == 403
    assert (edits.read(ws).approve, app.state.started) == ({}, [])


@pytest.mark.parametrize(("body", "message"), [({}, "Tick the labels"), ({"1": "golf"}, "is not held")])
def test_a_bad_approval_gets_a_message(visit, shared, body, message):
    answer = visit(shared, "op").post("/held/approve", json=body)
    assert (answer.status_code, message in answer.text) == (400, True)


def test_when_a_first_build_held_every_label_an_approval_starts_a_full_one(app, visit, tmp_path):
    ws = workspace_of(tmp_path, UNKNOWN)
    with pytest.raises(UserError, match="held for review"):
        pipeline.run(ws)
    assert "zorbex" in visit(ws, "op").get("/held").text
    visit(ws, "op").post("/held/approve", json={"1": "zorbex"}).raise_for_status()
    assert app.state.started[-1] == ("build_interests", {"relabel": False})
