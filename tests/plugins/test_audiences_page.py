import base64
import csv
import gzip
import io
import re
from datetime import date
from html.parser import HTMLParser
from pathlib import Path

import pytest
import simplemma

import interest_tasks as it
from interest_tasks import pipeline
from interest_tasks.audiences import curation
from interest_tasks.audiences.rankings import publication
from interest_tasks.storage.workspace import Workspace
from tests.plugins.conftest import OWN
from tests.workspaces import create, rows

HOSTILE = "=1+<img src=x onerror=alert(1)>\"'); DROP TABLE labels;--"
PATHS = {"label_id": "cycling", "segment_id": "riders", "report": "evaluation", "dag_id": "ingest_logs"}


def routes(app, method):
    found = [path.format(**PATHS) for path, methods in app.openapi()["paths"].items() if method in methods]
    assert len(found) > 6
    return found


def test_every_route_refuses_an_anonymous_caller_and_one_with_no_role(app, visit, built):
    for role, status in [(None, 401), ("none", 403)]:
        client = visit(built, role)
        assert {client.get(path).status_code for path in routes(app, "get")} == {status}
        assert {client.post(path, json={}).status_code for path in routes(app, "post")} == {status}
    assert {client.get(path).status_code for path in ("/openapi.json", "/docs", "/static/page.js")} == {404}


@pytest.mark.parametrize(
    ("role", "headers"),
    [
        ("viewer", OWN),
        ("admin", {}),
        ("admin", OWN | {"Origin": "http://elsewhere.example"}),
        ("admin", OWN | {"Origin": "null"}),
        ("admin", OWN | {"Sec-Fetch-Site": "same-site"}),
    ],
)
def test_every_write_refuses_a_viewer_and_a_foreign_origin(app, visit, built, role, headers):
    client = visit(built, role, headers)
    assert {client.post(path, json={}).status_code for path in routes(app, "post")} == {403}
    assert {method for methods in app.openapi()["paths"].values() for method in methods} == {"get", "post"}


@pytest.mark.parametrize(
    ("path", "dag_id", "button"),
    [
        ("/curation", "build_interests", ("/curation", "See what would change")),
        ("/curation/publish", "build_interests", ("/labels/cycling", ">Curate</a>")),
        ("/exports", "export_audiences", ("/saved", "Export now")),
    ],
)
def test_an_action_needs_permission_for_the_dag_that_it_starts(
    app, visit, workspace, monkeypatch, tmp_path, path, dag_id, button
):
    from airflow.api_fastapi.auth.managers.simple.simple_auth_manager import SimpleAuthManager

    monkeypatch.setenv("INTEREST_TASKS_AUDIENCES__EXPORT_TO", str(tmp_path / "exports"))
    it.save(workspace, "Riders", "cycling")
    client, edit = visit(workspace, "user"), {"action": "rename", "label": "cycling", "other": "pedalling"}
    page, text = button
    app.state.started.clear()
    with monkeypatch.context() as patch:
        patch.setattr(SimpleAuthManager, "is_authorized_dag", lambda _, details, **__: details.id != dag_id)
        answer = client.post(path, json=edit)
        assert (answer.status_code, dag_id in answer.text) == (403, True)
        assert text not in client.get(page).text
    assert (app.state.started, curation.changes(workspace)) == ([], [])
    assert text in client.get(page).text
    client.post(path, json=edit).raise_for_status()
    assert [started for started, _ in app.state.started] == [dag_id]


def test_only_operators_see_user_ids_or_rare_words(app, visit, workspace):
    it.save(workspace, "Riders", "cycling", size=120)
    private = {user for (user,) in rows(workspace, "SELECT DISTINCT user_id FROM searches")}
    rare = """SELECT word FROM (SELECT user_id, unnest(string_split(query, ' ')) AS word FROM searches)
        WHERE length(word) > 8 GROUP BY word HAVING count(DISTINCT user_id) < 5"""
    rare_words = {word for (word,) in rows(workspace, rare) if not simplemma.is_known(word, "en")}
    assert len(rare_words) > 100
    answers = {path: visit(workspace, "user").get(path) for path in routes(app, "get")}
    refused = {path for path, answer in answers.items() if answer.status_code != 200}
    assert refused == {"/users", "/saved/riders/members.csv"}
    shown = set(re.findall(r"\w+", " ".join(answer.text for answer in answers.values())))
    assert not shown & (private | rare_words)
    assert visit(workspace, "user").post("/users", json={"label": "cycling"}).status_code == 403
    for answer in (visit(workspace, "op").get(path) for path in refused):
        assert answer.status_code == 200
    assert (
        set(re.findall(r"\w+", visit(workspace, "op").post("/users", json={"label": "cycling"}).text))
        & private
    )


def test_a_runs_tab_shows_its_own_report_and_never_the_live_one_instead(visit, workspace, monkeypatch):
    from plugins.audiences_page import reports

    past = pipeline.build(workspace, date(2026, 1, 28))
    monkeypatch.setattr(reports, "_pushed", lambda _, run_id, *__: {"done": past.version}.get(run_id))
    client = visit(workspace, "viewer")
    tab = client.get("/runs/build_interests?run_id=done").text
    address = f"/reports/evaluation/report.html?version={past.version}"
    assert address in tab and "Not live" in tab
    assert client.get(address).text == Path(past.report).read_text()
    assert "This run has no report" in client.get("/runs/build_interests?run_id=queued").text


def test_every_page_says_what_to_do_in_an_empty_workspace(app, visit, tmp_path):
    client = visit(Workspace.create(tmp_path), "admin")
    for path in (
        "/",
        "/labels/x",
        "/builder",
        "/saved",
        "/lookalikes",
        "/curation",
        "/users",
        "/reports/evaluation",
    ):
        assert "build_interests" in client.get(path).raise_for_status().text, path
    assert "train_click_model" in client.get("/reports/clicks").text
    assert "ingest_logs" in client.get("/health").text
    assert max(client.get(path).status_code for path in routes(app, "get")) < 500


@pytest.mark.parametrize(
    ("path", "body", "message"),
    [
        ("/saved", {"name": "A"}, "The audience is empty"),
        ("/saved", {"name": " ", "expression": "cycling"}, "name of 1 to 80"),
        ("/saved", {"name": "A", "expression": "cycling", "control_percent": "nan"}, "control share"),
        ("/saved", {"name": "A", "expression": "cycling", "size": "many"}, "size"),
        ("/saved", {"name": "A", "expression": "(" * 100_000}, "longer than"),
        ("/saved", {"name": "A", "weights": '{"cycling": NaN}'}, "Check"),
        ("/saved/missing/undo", {}, "nothing to undo"),
        ("/saved/missing/delete", {}, "No saved audience"),
        ("/exports", {}, "export_to"),
        ("/lookalikes", {"user_ids": "a\nb"}, "too few"),
        ("/lookalikes", {"upload": base64.b64encode(gzip.compress(b"a\nb\nc")).decode()}, "of the 3 ids"),
        ("/curation", {"action": "rename", "label": "cycling"}, "one new name"),
        ("/users", {"user_id": "' OR true --"}, "no searches"),
    ],
)
def test_bad_input_gets_a_message(visit, built, path, body, message):
    answer = visit(built, "admin", OWN | {"Accept": "*/*"}).post(path, json=body)
    assert answer.status_code == 400
    assert message in answer.json()["detail"]


def test_a_brief_is_previewed_struck_out_and_restored_before_it_is_saved(visit, workspace):
    client, asked = visit(workspace, "user"), {"action": "add", "label": "two wheels", "other": "bike, zzzq"}

    def preview(**given):
        page = client.post("/curation/preview", json=asked | given).raise_for_status().text
        return page, int(re.search(r'name="users_before" value="(\d+)"', page)[1])

    page, whole = preview()
    assert "<b>zzzq</b>" in page and 'name="strike"' in page
    page, fewer = preview(strike="cycling", users_before=whole)
    assert fewer < whole and f"{whole} before" in page and 'name="restore" value="cycling"' in page
    assert preview(exclusions="cycling", restore="cycling")[1] == whole
    assert not Elements(preview(strike=HOSTILE)[0]).names & {"img", "onerror"}
    assert "would be held" in client.post("/curation/preview", json=asked | {"label": "viral load"}).text
    assert curation.changes(workspace) == []

    client.post("/curation", json=asked | {"exclusions": "cycling, helmet"}).raise_for_status()
    assert curation.changes(workspace)[0].exclusions == ("cycling", "helmet")


def test_a_label_box_offers_labels_by_meaning(visit, built):
    offered = visit(built, "viewer").get("/label-choices", params={"search": "lures"}).text
    assert '<option value="fishing" label="fishing, for “lures”">' in offered
    assert "guitar" not in offered


def test_a_label_links_to_its_parent_and_children_and_needs_no_description(visit, workspace):
    path = f"manifests/models/{it.estimate(workspace, 'cycling').version}/labels.json"
    stored = workspace.read_json(path)
    parent, child = stored["facts"]["table"][:2]
    child |= {"parent": parent["label_id"], "description": []}
    workspace.write_json(path, stored)
    publication._latest.clear()
    client, above, below = visit(workspace, "viewer"), *(f"/labels/{x['label_id']}" for x in (parent, child))
    assert f'under <a href="{above}">' in client.get("/").text
    assert re.search(f'Includes</h3>((?!<h3>).)*href="{below}"', client.get(above).text, re.DOTALL)
    page = client.get(below).text
    assert re.search(f'Part of</h3>((?!<h3>).)*href="{above}"', page, re.DOTALL)
    assert f'<span class="chip">{child["keywords"][0]}</span>' in page


def test_editing_replaces_only_the_audience_that_was_opened_and_reviewed(visit, workspace):
    client = visit(workspace, "user")
    for name in ("One", "Two"):
        client.post("/saved", json={"name": name, "expression": "NOT cycling"}).raise_for_status()
    draft = {"name": "One", "expression": "NOT fishing", "editing": "one"}
    reviewed = draft | {"reviewed": it.read_saved(workspace, "One").revision}
    tries = [reviewed | {"name": "Two"}, draft | {"as_copy": True}, draft, reviewed, reviewed]
    assert [client.post("/saved", json=one).status_code for one in tries] == [400, 400, 200, 204, 200]
    assert [list(one.labels.values()) for one in it.saved_audiences(workspace)] == [["fishing"], ["cycling"]]


def test_no_lift_is_claimed_when_the_evaluation_claims_none(visit, workspace, monkeypatch):
    monkeypatch.setenv("INTEREST_TASKS_AUDIENCES__MIN_SIZE", "20")
    [(label,)] = rows(
        workspace, "SELECT arg_max(label, ctr_lift_low) FROM label_evaluation WHERE members > 40"
    )
    it.save(workspace, "Best", label)
    pages = ["/", f"/labels/{label}", f"/builder?expression={label}", "/saved/best/card.html"]
    path = f"manifests/models/{it.estimate(workspace, 'cycling').version}/evaluate.json"
    for verdict in ("lift", "no lift"):
        stored = workspace.read_json(path)
        workspace.write_json(path, stored | {"facts": stored["facts"] | {"verdict": verdict}})
        publication._latest.clear()
        claims = {"higher than that of" in visit(workspace, "viewer").get(page).text for page in pages}
        assert claims == {verdict == "lift"}
        assert ("shows no lift" in visit(workspace, "viewer").get("/").text) == (verdict == "no lift")


def test_a_workspace_that_cannot_be_written_gets_a_message(visit, workspace):
    Path(workspace.root, "audiences").touch()
    answer = visit(workspace, "user").post("/saved", json={"name": "A", "expression": "cycling"})
    assert (answer.status_code, "cannot be read or written" in answer.text) == (503, True)


class Elements(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.names, self.text = set(), ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.names |= {tag, *dict(attributes)}

    def handle_data(self, data):
        self.text += data


def test_hostile_queries_labels_and_names_stay_text_without_an_ad_log(app, visit, small_log, tmp_path):
    searches = list(csv.DictReader(io.StringIO(Path(small_log["searches"]).read_text())))
    added = [searches[0] | {"search_id": "added", "user_id": HOSTILE, "query": f"cycling {HOSTILE}"}]
    with (tmp_path / "searches.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, searches[0])
        writer.writeheader()
        writer.writerows(added + searches)
    ws = create(tmp_path / "workspace", {"searches": tmp_path / "searches.csv"})
    client = visit(ws, "admin")
    it.curate(ws, it.Change("rename", "cycling", (HOSTILE,)))
    pipeline.run(ws)
    client.post(
        "/saved", json={"name": HOSTILE, "expression": "cycling", "reviewed": "none"}
    ).raise_for_status()
    card = f"/saved/{it.saved_audiences(ws)[0].segment_id}"

    pages = [
        "/",
        "/labels/cycling",
        "/builder?expression=cycling",
        "/saved",
        card,
        f"{card}/card.html",
        "/curation",
    ]
    answers = [client.get(path) for path in (*pages, "/reports/evaluation/report.html")]
    answers += [
        client.get("/builder", params={"expression": HOSTILE}),
        client.post("/users", json={"user_id": HOSTILE}),
        client.post("/saved", json={"name": HOSTILE, "expression": "NOT cycling"}),
    ]
    for answer in answers:
        found = Elements(answer.raise_for_status().text)
        assert not found.names & {"img", "onerror"}, answer.url
        assert "<img src=x onerror" in found.text or "report" in str(answer.url), answer.url
        assert "script-src 'self'" in answer.headers["Content-Security-Policy"]
    assert "There is no record of ads, so this counts searches" in answers[2].text
    assert f"'{HOSTILE}" in [
        row["label"] for row in csv.DictReader(io.StringIO(client.get("/labels.csv").text))
    ]


def test_a_brief_under_a_published_name_says_what_it_replaces(visit, workspace):
    asked = {"action": "add", "label": "Cycling", "exclusions": "helmet"}
    page = visit(workspace, "user").post("/curation/preview", json=asked).raise_for_status().text
    assert "This replaces the label <b>cycling</b> and renames it" in page
    assert re.search(r"It has [\d,]+ members now, and would have [\d,]+\.", page)
