import time
from contextlib import contextmanager

import pytest
from fastapi.testclient import TestClient

from interest_tasks import UserError, Workspace, rank_ads, save, segments
from interest_tasks.operations.privacy.erasure import erase
from interest_tasks.serve import app, guard, live
from interest_tasks.serve.segments import Index

TOKEN = "a-token-for-these-tests"
SESSION = [{"ts": "2026-01-13T10:00:00", "query": "road bike"}]


@contextmanager
def serving(ws, poll=3600):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(live, "POLL_SECONDS", poll)
        patch.setattr(live, "RETRY_SECONDS", poll)
        created = app.create(live.Live(ws.location, []), TOKEN)
        with TestClient(created, headers={"Authorization": f"Bearer {TOKEN}"}) as client:
            yield client


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    with serving(Workspace.create(tmp_path_factory.mktemp("empty"))) as client:
        yield client


def data(client, user_id):
    return client.post("/segments", json={"user_id": user_id}).raise_for_status().json()["data"]


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("given", ["", "short", "with a space inside it", "é" * 20])
def test_it_does_not_start_without_a_sound_token(given, monkeypatch):
    monkeypatch.setenv(guard.TOKEN_VARIABLE, given)
    with pytest.raises(UserError, match=guard.TOKEN_VARIABLE):
        guard.read_token()


@pytest.mark.parametrize("header", ["", "Bearer", f"Bearer {TOKEN}x", f"Basic {TOKEN}", TOKEN])
def test_only_health_and_docs_need_no_token(empty, header):
    def status(method, path):
        return empty.request(method, path, headers={"Authorization": header}).status_code

    assert {status("POST", "/segments"), status("POST", "/rank_ads"), status("GET", "/metrics")} == {401}
    for path in ("/health", "/docs", "/openapi.json", "/docs/static/swagger-ui-bundle.js"):
        assert status("GET", path) == 200


def test_it_answers_with_no_publication_and_no_model(empty):
    assert data(empty, "u1") == []
    assert empty.get("/health").json() == {"as_of": None, "segments": 0, "click_version": None, "failing": []}
    refused = empty.post("/rank_ads", json={"session": SESSION, "ad_ids": ["a"]})
    assert refused.status_code == 503 and "clicks train" in refused.text


def test_the_docs_load_nothing_from_elsewhere_and_ask_for_the_token(empty):
    assert "//" not in empty.get("/docs").text
    described = empty.get("/openapi.json").json()
    [[scheme]] = described["paths"]["/segments"]["post"]["security"]
    assert described["components"]["securitySchemes"][scheme]["scheme"] == "bearer"
    assert set(described["paths"]["/rank_ads"]["post"]["responses"]) == {"200", "401", "413", "422", "503"}


def test_a_large_request_is_refused_even_if_it_does_not_state_its_length(empty, caplog):
    body, headers = b'{"user_id": "' + b"x" * app.MOST_BYTES + b'"}', {"Content-Type": "application/json"}
    for content in (body, iter([body])):
        refused = empty.post("/segments", content=content, headers=headers)
        assert (refused.status_code, refused.text) == (413, "Content Too Large")
    assert "failed" not in caplog.text


def test_no_id_or_query_reaches_an_error_the_metrics_or_the_log(empty, caplog, monkeypatch):
    def fail(_, user_id):
        raise KeyError(user_id)

    def post(path, content):
        return empty.post(path, content=content, headers={"Content-Type": "application/json"})

    answers = [
        post("/segments", b'{"user_id": ["secret"]}'),
        post("/segments", b'{"user_id": "secret'),
        post("/segments", rb'{"user_id": "secret\ud800"}'),
        post("/rank_ads", b'{"session": [{"query": "secret", "ts": "secret"}], "user_id": "secret"}'),
        empty.get("/segments/secret"),
    ]
    monkeypatch.setattr(Index, "data", fail)
    answers += [post("/segments", b'{"user_id": "secret"}'), empty.get("/metrics")]
    assert [answer.status_code for answer in answers] == [422, 422, 422, 422, 404, 500, 200]
    assert 'interest_tasks_request_seconds_count{route="other",status="404"} 1' in answers[-1].text
    logged = [record.getMessage() for record in caplog.records if record.name.startswith("interest_tasks")]
    assert "KeyError" in logged[0]
    assert not any("secret" in text or TOKEN in text for text in (*logged, *(one.text for one in answers)))


def test_edits_are_taken_up_and_a_bad_one_changes_nothing(shop):
    with serving(shop, poll=0.02) as client:
        save(shop, "All", "sofa OR guitar OR tent")
        expected = segments(shop, "u1")
        until(lambda: data(client, "u1") == expected)
        shop.write("audiences/torn.json", b"{")
        until(lambda: client.get("/health").raise_for_status().json()["failing"] == ["segments"])
        assert data(client, "u1") == expected
        shop.delete("audiences/torn.json")
        shop.write("interest-tasks.toml", shop.read("interest-tasks.toml") + b'provider = "shop.example"')
        until(lambda: data(client, "u1")[0]["name"] == "shop.example")
        assert client.get("/health").json()["failing"] == []


def test_a_forgotten_person_is_gone_before_anything_is_loaded_again(shop):
    save(shop, "All", "sofa OR guitar OR tent")
    with serving(shop) as client:
        other = data(client, "u4")
        assert other and data(client, "u1")
        erase(shop, ["u2"])
        assert [data(client, user) for user in ("u1", "u2", "c1", "u4")] == [[], [], [], other]

        shop.delete("privacy/suppressed")
        shop.write("privacy/erasure-mark", b"another")
        assert data(client, "u4") == [], "With the list lost, anyone may have been forgotten"
        assert client.get("/health").status_code == 503


@pytest.mark.slow
def test_ads_are_ranked_as_in_python_and_a_forgotten_user_as_a_stranger(copy, click_log):
    user = click_log["impressions"].query("clicked")["user_id"].mode()[0]
    ads = click_log["ads"]["ad_id"][::15].tolist()

    def ranked(**changes):
        answer = client.post("/rank_ads", json={"session": SESSION, "ad_ids": ads} | changes)
        return [tuple(ad.values()) for ad in answer.raise_for_status().json()["ads"]]

    with serving(copy) as client:
        assert ranked(user_id=user) == rank_ads(copy, SESSION, ads, user) != ranked()
        assert ranked(ad_ids=ads * 50) == rank_ads(copy, SESSION, ads * 50)
        refused = client.post("/rank_ads", json={"session": [], "ad_ids": ads})
        assert refused.status_code == 422 and "The session is empty" in refused.text
        erase(copy, [user])
        assert ranked(user_id=user) == ranked()
