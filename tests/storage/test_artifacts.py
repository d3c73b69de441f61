from datetime import date

import pytest

from interest_tasks.errors import UserError
from interest_tasks.storage.artifacts import Artifact, Facts, Omittable, fingerprint
from interest_tasks.storage.workspace import Workspace


class Counted(Facts):
    day: date
    rows: int = 0
    note: Omittable[str] = None


COUNTED = Artifact("runs/{}/counts/{}", Counted)
FACTS = Counted(day=date(2024, 3, 1))


def test_facts_are_stored_as_plain_json_and_come_back_typed(tmp_path):
    ws = Workspace.create(tmp_path)
    plain = {"day": "2024-03-01", "rows": 0}
    assert ws.record(COUNTED.at("a", 0), 1, FACTS).facts == FACTS
    assert ws.require(COUNTED.at("a", 0)).facts == FACTS
    assert ws.read_json("manifests/runs/a/counts/0.json")["facts"] == plain
    assert fingerprint([FACTS]) == fingerprint([plain])


def test_a_listing_holds_only_the_keys_that_fit(tmp_path):
    ws = Workspace.create(tmp_path)
    for run in ("a", "{b}"):
        ws.record(COUNTED.at(run, 0), 1, FACTS)
    ws.record(Artifact("runs/a/other", Facts), 1, Facts())
    assert [COUNTED.blanks(found.key) for found in ws.manifests(COUNTED)] == [("a", "0"), ("{b}", "0")]
    assert [found.key for found in ws.manifests(COUNTED.at("{b}"))] == ["runs/{b}/counts/0"]


def test_facts_of_the_wrong_type_are_reported_as_damage(tmp_path):
    ws = Workspace.create(tmp_path)
    ws.record(Artifact("runs/a/counts/0", Facts), 1, Facts())
    with pytest.raises(UserError, match=r"counts/0\.json is damaged"):
        ws.require(COUNTED.at("a", 0))
