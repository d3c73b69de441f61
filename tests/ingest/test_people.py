"""From a file of links to people."""

import base64
import hashlib
import json

import pytest

from interest_tasks.errors import UserError
from interest_tasks.ingest import people
from interest_tasks.ingest.init import init
from interest_tasks.sessions import links
from interest_tasks.sessions.refresh import refresh
from interest_tasks.sessions.snapshot import Log
from tests import workspaces
from tests.sql_rows import rows
from tests.traces import traces


def sha(text):
    return hashlib.sha256(text.encode()).hexdigest()


def loaded(folder, text, searches="a,2026-01-05 10:00:00,sofa\n"):
    (folder / "links.csv").write_text(text)
    (folder / "searches.csv").write_text("user_id,ts,query\n" + searches)
    ws, _ = init(folder / "ws", {"searches": f"{folder}/searches.csv", "identities": f"{folder}/links*.csv"})
    refresh(ws)
    return ws


def groups(ws):
    found = workspaces.rows(
        ws, "SELECT list(user_id ORDER BY user_id) FROM links GROUP BY key HAVING count(*) > 1"
    )
    return sorted(" ".join(ids) for (ids,) in found)


def test_links_are_followed_through_chains_and_shared_devices_but_not_through_a_crowd(tmp_path):
    given = [
        *("a,P,", "b,P,", "P,Q,", "tablet,R,", "tablet,S,", "s,S,", "x,null,", "y,guest,"),
        *(f"kiosk,K{n},shop@example.com" for n in range(people.MOST_PEOPLE + 1)),
        *(f"till{n},staff," for n in range(people.MOST_DEVICES + 1)),
        *(f"visitor{n},0," for n in range(3)),
        "k,K0,",
    ]
    ws = loaded(tmp_path, "\n".join(["user_id,person_id,email", *given]))
    assert groups(ws) == ["K0 k", "P Q a b", "R S s tablet"]
    assert workspaces.rows(ws, "SELECT count(email) FROM links") == [(0,)]
    assert workspaces.rows(ws, "SELECT reason, count(*) FROM rejects GROUP BY ALL") == [("no person id", 2)]
    assert len(workspaces.rows(ws, "FROM identities")) == len(given) - 2


def test_a_long_chain_of_strangers_is_cut_at_the_devices_that_they_share(tmp_path):
    chain = range(people.MOST_CHAINED + 1)
    given = [f"{device},P{n}" for n in chain for device in (f"own{n}", f"shared{n}", f"shared{n + 1}")]
    found = groups(loaded(tmp_path, "\n".join(["user_id,person_id", *given])))
    assert len(found) == len(chain) and "P7 own7" in found


@pytest.mark.parametrize(
    "header", ["anonymous_id,user_id", "user_id,customer_id", "Cookie ID;Customer ID", "device_id,person_id"]
)
def test_the_device_and_the_person_are_told_apart_by_their_columns_names(tmp_path, header):
    ws = loaded(tmp_path, f"{header}\na{';' if ';' in header else ','}P\n")
    assert workspaces.rows(ws, "FROM identities") == [("a", "P", None)]


def test_an_address_is_hashed_as_google_asks_and_a_hash_is_kept():
    ann, digest = sha("ann.lee@example.com"), hashlib.sha256(b"ann.lee@example.com").digest()
    expected = {
        " Ann.Lee @Example.COM\u00a0": ann,
        "Ann <mailto:ann.lee@example.com>": ann,
        ann.upper(): ann,
        base64.b64encode(digest).decode(): ann,
        "Ann.Lee@GMail.com": sha("annlee@gmail.com"),
        **dict.fromkeys(("noemail@shop.com", "n/a", "ann", sha(""))),
    }
    values = ", ".join(
        f"({n}, NULL, 'a', 'P', '{text}', NULL::TIMESTAMP, '', '')" for n, text in enumerate(expected)
    )
    tables = {"fields(line, consent, user_id, person_id, email, linked_at, written_ts, unclear)": values}
    found = rows(
        "ingest/check_identities",
        tables,
        "line, email",
        hash_emails=True,
        day=None,
        max_id_bytes=500,
        ambiguous="?",
        guest=" guest ",
    )
    assert [email for _, email in found] == list(expected.values())


def test_no_address_is_stored_even_as_an_id(tmp_path):
    searches = "Ann@example.com,2026-01-05 10:00:00,sofa\n"
    ws = loaded(tmp_path, "user_id,person_id\na,ann@Example.com\n,bob@example.com\n", searches)
    assert traces(ws.location, "@example", "@Example") == []
    assert workspaces.rows(ws, "FROM identities") == [("a", *[sha("ann@example.com")] * 2)]
    assert workspaces.rows(ws, "SELECT user_id FROM people_searches") == [("a",)]
    assert links.keys_of(ws, Log.read(ws), [" ANN@example.com", "a", "other"]) == ["a", "other"]


def test_a_file_without_a_header_is_refused_without_showing_an_address(tmp_path):
    with pytest.raises(UserError, match="no header") as refusal:
        loaded(tmp_path, "a,P,ann@example.com\nb,Q,bob@example.com\n")
    assert "@" not in str(refusal.value)


def test_files_add_links_and_a_files_new_version_replaces_its_own(tmp_path):
    ws = loaded(tmp_path, "user_id,person_id\na,P\nb,P\n")
    (tmp_path / "links2.csv").write_text("user_id,person_id\nc,P\n")
    (tmp_path / "links.csv").write_text("user_id,person_id\na,P\n")
    refresh(ws)
    assert groups(ws) == ["P a c"] and len(ws.manifests("files/identities")) == 2


def test_a_key_is_the_first_device_to_be_linked_and_later_links_are_left_out_of_the_past(tmp_path):
    ws = loaded(tmp_path, "user_id,person_id,linked_at\nz,P,04/01/2026 09:00\na,P,16/01/2026 09:00\n")
    log = Log.read(ws)
    assert links.keys_of(ws, log, ["a"]) == ["z"]
    assert links.keys_of(ws, links.pinned(ws, log, log.days[-1]), ["a", "P"]) == ["a", "z"]


WHEN = "2026-01-05T10:00:00Z"
REFUSED = {"consent": {"categoryPreferences": {"Advertising": False}}}
SNOWPLOW = {"event_name": "page_view", "collector_tstamp": WHEN}
GA4 = {"event_name": "login", "event_timestamp": 1767607200000000, "event_params": []}
EXPORTS = {
    "ingest/presets/ubi_identities": [
        {"client_id": "a", "user_id": "P", "action_name": "click", "timestamp": WHEN},
        {"client_id": "b", "user_query": "sofa", "timestamp": WHEN},
    ],
    "ingest/presets/ga4_identities": [
        GA4 | {"user_pseudo_id": "a", "user_id": "P"},
        GA4 | {"user_pseudo_id": "b", "user_id": None},
        GA4 | {"user_pseudo_id": "c", "user_id": "P", "privacy_info": {"ads_storage": "No"}},
    ],
    "ingest/presets/snowplow_identities": [
        SNOWPLOW | {"domain_userid": "a", "user_id": "P"},
        SNOWPLOW | {"domain_userid": "b"},
        SNOWPLOW | {"domain_userid": "c", "user_id": "P"},
        SNOWPLOW | {"domain_userid": "c", "event_name": "consent_preferences"},
    ],
    "ingest/presets/segment_identities": [
        {"event": "Product Viewed", "anonymousId": "b", "timestamp": WHEN},
        {
            "type": "identify",
            "anonymousId": "a",
            "userId": "P",
            "traits": {"email": "A@x.org"},
            "timestamp": WHEN,
        },
        {"event": "Signed In", "anonymousId": "a", "userId": "P", "timestamp": WHEN},
        {"event": "Signed In", "anonymousId": "c", "userId": "P", "timestamp": WHEN, "context": REFUSED},
    ],
}


@pytest.mark.parametrize("file", EXPORTS)
def test_a_preset_links_devices_to_signed_in_users_who_consent(tmp_path, file):
    preset, path = file.rpartition("/")[2].removesuffix("_identities"), tmp_path / "export.jsonl"
    path.write_text("\n".join(map(json.dumps, EXPORTS[file])))
    ws, _ = init(tmp_path / "ws", dict.fromkeys(("searches", "identities"), str(path)), preset)
    refresh(ws)
    assert workspaces.rows(ws, "FROM identities") == [
        ("a", "P", sha("a@x.org") if preset == "segment" else None)
    ]
