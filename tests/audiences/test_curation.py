from concurrent.futures import ThreadPoolExecutor

import pytest

import interest_tasks as it
from interest_tasks import Change
from interest_tasks.audiences import curation
from interest_tasks.audiences.browse import overview
from interest_tasks.interests import edits
from interest_tasks.storage.workspace import Workspace


def test_two_editors_at_once_both_keep_their_edits_and_the_files_comments(tmp_path):
    ws = Workspace.create(tmp_path)
    ws.write(edits.FILE, b'\xef\xbb\xbf# Agreed with sales\r\n[rename]\r\na = "b"\r\n')
    names = [f'label "{n}"' for n in range(10, 16)]
    changes = [Change("add" if n % 2 else "drop", name) for n, name in enumerate(names)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda change: curation.record(ws, change), changes))
    found = edits.read(ws)
    assert (sorted(found.drop), sorted(found.add), found.rename) == (names[::2], names[1::2], {"a": "b"})
    assert b"# Agreed with sales" in ws.read(edits.FILE)


def test_edits_name_a_label_as_it_was_first_called_and_can_be_undone(tmp_path):
    ws = Workspace.create(tmp_path)
    for change in [
        ("rename", "car", ("auto",)),
        ("merge", "Auto", ("van",)),
        ("rename", "auto", ("motors",)),
    ]:
        curation.record(ws, Change(*change))
    assert edits.read(ws) == edits.Edits(rename={"car": "motors"}, merge={"car": ["van"]})
    curation.record(ws, Change("drop", "motors"))
    curation.record(ws, Change("rename", "car", undo=True))
    assert edits.read(ws) == edits.Edits(drop=["car", "van"], rename={"car": "auto"})


@pytest.mark.parametrize(
    "earlier", [("drop", "bike"), ("rename", "bike", ("cycle",)), ("merge", "car", ("bike",))]
)
def test_a_label_cannot_take_a_name_whose_edits_would_then_apply_to_it(tmp_path, earlier):
    ws = Workspace.create(tmp_path)
    curation.record(ws, Change(*earlier))
    with pytest.raises(it.UserError, match="already a label"):
        curation.record(ws, Change("rename", "cycling", ("Bikes",)))
    for name in ("riding", "Riding", "cycling"):
        curation.record(ws, Change("rename", "cycling", (name,)))


def test_a_drop_takes_along_all_that_was_ever_merged_in(tmp_path):
    ws = Workspace.create(tmp_path)
    for change in [("merge", "car", ("van",)), ("merge", "motor", ("car",)), ("drop", "motor")]:
        curation.record(ws, Change(*change))
    assert edits.read(ws) == edits.Edits(drop=["motor", "car", "van"])


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (Change("add", "xylophone"), "Give seed keywords"),
        (Change("add", "poker"), "sensitive"),
        (Change("add", "cards", ("poker",)), "sensitive"),
        (Change("drop", "cyclng"), "Did you mean “cycling”"),
        (Change("rename", "cycling", ("Fishing",)), "already a label"),
        (Change("rename", "cycling", ("Guitars",)), "already a label"),
        (Change("merge", "cycling", ("cycling",)), "into itself"),
        (Change("add", "x" * 101), "at most 100"),
        (Change("drop", "cycling", undo=True), "no such edit"),
    ],
)
def test_an_edit_that_cannot_work_is_refused_and_not_written(built, change, reason):
    with pytest.raises(it.UserError, match=reason):
        curation.record(built, change)
    assert built.read(edits.FILE) is None


@pytest.mark.parametrize("given", [("delete", "golf"), ("add", "green fingers", "compost")])
def test_an_unknown_edit_or_a_bare_string_of_names_is_refused(given):
    with pytest.raises(it.UserError, match=r"Choose from|as a tuple"):
        Change(*given)


@pytest.mark.slow
def test_saved_audiences_follow_merges_and_renames_and_stop_when_their_label_is_dropped(workspace):
    ws = workspace
    riders, anglers = it.save(ws, "Riders", "motorcycle"), it.save(ws, "No anglers", "NOT fishing")
    merged = curation.record(ws, Change("merge", "cycling", ("motorcycle",))).merged
    assert [(old.label, new.label) for old, new in merged] == [("motorcycle", "cycling")]
    curation.record(ws, Change("rename", "cycling", ("two wheels",)))
    assert curation.record(ws, Change("drop", "fishing")).broken_audiences == ["No anglers"]
    assert len(curation.pending(ws)) == 3

    effect = it.curate(ws, Change("add", "green fingers", ("compost", "mulch")))
    assert "green fingers" in [label.label for label in effect.new]
    assert it.estimate(ws, "green fingers").users > 0
    assert curation.pending(ws) == []
    assert it.estimate(ws, riders).expression == "two wheels"
    assert it.estimate(ws, riders.expression).expression == "two wheels"
    stopped = overview.entry(ws, anglers)
    assert (stopped.definition, stopped.users) == ("NOT fishing", None)
    assert "“fishing”" in stopped.problem
    with pytest.raises(it.UserError, match=r"(?s)was written to labels\.toml.*“No anglers” uses “fishing”"):
        it.curate(Workspace.open(ws.root, ["audiences.export_to=../out"]), Change("drop", "golf"))
