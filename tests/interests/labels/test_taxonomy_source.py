"""A shop's own taxonomy, from its file to saved audiences."""

import shutil

import pytest

import interest_tasks as it
from interest_tasks import pipeline
from interest_tasks.ingest.init import init
from interest_tasks.storage.workspace import Workspace
from tests.workspaces import rows, write_searches

TOPICS = [["hotel", "resort", "motel"], ["golf", "caddie", "putter"], ["guitar", "piano", "drums"]]
TAXONOMY = """\
Category export;;
Category ID;Category Name;Parent
007;Golf;0
"gid://shop/a ""b"" OR c";Golf > Putters;007
12;Hotels;12
13;Motels;12.0
14;Zeppelins;12
15;Guitars;99
16;;12
"""
ODD_ID = 'gid://shop/a "b" OR c'


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("taxonomy")
    (folder / "taxonomy.csv").write_text(TAXONOMY)
    paths = {"searches": str(write_searches(folder, TOPICS)), "taxonomy": str(folder / "taxonomy.csv")}
    ws, _ = init(folder, paths, overrides=["holdout_days=7"])
    pipeline.run(ws)
    return ws


@pytest.fixture
def ws(shared, tmp_path):
    return Workspace.open(shutil.copytree(shared.root, tmp_path / "workspace"))


def nodes(ws):
    found = rows(ws, "SELECT label_id, label, parent FROM labels JOIN taxonomy ON label_id = id")
    return {id_: (label, parent) for id_, label, parent in found}


def test_the_nodes_that_people_search_for_are_labels_with_their_ids_and_parents(shared):
    assert rows(shared, "FROM taxonomy WHERE id IN ('12', '13', '14', '16') ORDER BY id") == [
        ("12", "Hotels", None),
        ("13", "Motels", "12"),
        ("14", "Zeppelins", "12"),
    ]
    assert nodes(shared) == {
        "007": ("Golf", None),
        ODD_ID: ("Putters", "007"),
        "12": ("Hotels", None),
        "13": ("Motels", "12"),
        "15": ("Guitars", None),
    }
    assert it.estimate(shared, "007 OR 12").users == it.estimate(shared, "golf OR hotels").users == 40


def test_a_saved_audience_follows_its_nodes_through_edits_and_a_new_taxonomy(ws):
    audience = it.save(ws, "Golfers and guests", "putters OR 13")
    assert set(audience.labels) == {ODD_ID, "13"}
    ws.write("taxonomy.csv", (TAXONOMY.replace("Putters", "Putters & Wedges") + "17;Pianos;\n").encode())
    ws.write("labels.toml", b'merge = { Hotels = ["Motels"] }\nrename = { Golf = "Links" }')
    pipeline.run(ws)
    assert nodes(ws) == {
        "007": ("Links", None),
        ODD_ID: ("Putters & Wedges", "007"),
        "12": ("Hotels", None),
        "15": ("Guitars", None),
        "17": ("Pianos", None),
    }
    assert it.estimate(ws, it.read_saved(ws, "Golfers and guests")).users == 40
    assert [one.label_id for one in it.preview(ws, it.Change("drop", "17")).gone] == ["17"]
