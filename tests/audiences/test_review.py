import shutil

import pytest
from typer.testing import CliRunner

from interest_tasks import pipeline
from interest_tasks.audiences import curation, review
from interest_tasks.audiences.curation import Change
from interest_tasks.audiences.define import saved
from interest_tasks.cli import app
from interest_tasks.errors import UserError
from interest_tasks.interests import edits
from interest_tasks.interests.labels import labels
from interest_tasks.interests.labels.choose import Choice
from interest_tasks.interests.model import Model
from interest_tasks.operations.status import status
from interest_tasks.storage import pointers
from interest_tasks.storage.workspace import Workspace
from tests.workspaces import rows, workspace_of

HARMLESS = [
    ["hotel", "resort", "motel"],
    ["golf", "caddie", "putter"],
    ["loan", "savings", "bank"],
]
UNKNOWN = [["biktarvy", "cabenuva", "dovato"], ["zorbex", "vunterol", "quillafen"]]
SENSITIVE = [["insulin", "diabetes", "glucose"]]


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    ws = workspace_of(tmp_path_factory.mktemp("review"), HARMLESS + UNKNOWN + SENSITIVE)
    pipeline.run(ws)
    return ws


@pytest.fixture
def ws(shared, tmp_path):
    return Workspace.open(shutil.copytree(shared.root, tmp_path / "workspace"))


def names(ws, view):
    return {label for (label,) in rows(ws, f"SELECT label FROM {view}")}


def command(ws, *words):
    return CliRunner().invoke(app, ["labels", *words, "-w", str(ws.root)])


def keywords(choice: Choice):
    return {word for label in choice.labels for word in label.keywords}


def test_a_label_in_doubt_is_held_with_its_reason_and_published_nowhere(shared):
    [(users, reason)] = rows(shared, "SELECT users, reason FROM held_labels WHERE label = 'biktarvy'")
    assert users == 20 and "biktarvy" in reason
    assert {"hotel", "golf"} <= names(shared, "labels")
    assert not names(shared, "held_labels") & (names(shared, "labels") | names(shared, "affinities"))
    assert status(shared)["Held labels"].startswith(f"{len(review.held(shared))} label")
    assert Model.open(shared, pointers.require_version(shared)).sensitive(
        ["zorbex deals", "golf"]
    ).tolist() == [True, False]


def test_approving_all_publishes_what_is_unknown_and_nothing_that_looks_sensitive(ws):
    assert "zorbex" in command(ws, "approve", "--all", "--dry-run").output
    assert not edits.read(ws).approve
    assert "only approved by name" in command(ws, "approve", "--all").output
    assert names(ws, "held_labels") == set(UNKNOWN[0])
    assert "zorbex" in names(ws, "profiles")
    assert not keywords(labels.preview(ws, edits.read(ws))) & set(SENSITIVE[0])


def test_an_approval_can_be_withdrawn(ws):
    review.record(ws, review.approval(ws, ["Zorbex"]))
    assert "zorbex" in keywords(labels.preview(ws, edits.read(ws)))
    assert command(ws, "undo", "approve", "zorbex", "--later").exit_code == 0
    assert "zorbex" not in keywords(labels.preview(ws, edits.read(ws)))


def test_a_sensitive_label_cannot_be_approved(shared):
    with pytest.raises(UserError, match="not held"):
        review.approval(shared, ["insulin"])
    choice = labels.preview(shared, edits.parse("add = { insulin = [] }\napprove = { insulin = [] }"))
    assert "listed as sensitive (health)" in choice.refused["insulin"]


def test_an_approval_is_not_an_ordinary_edit():
    with pytest.raises(UserError, match="no edit"):
        Change("approve", "zorbex")


@pytest.mark.parametrize(
    "text",
    [
        'add = { wellness = ["biktarvy"] }',
        'add = { golf = ["biktarvy", "dovato"] }',
        'merge = { golf = ["biktarvy"] }',
        'add = { zorbex = ["biktarvy"] }\napprove = { zorbex = [] }',
    ],
)
def test_no_edit_publishes_a_keyword_in_doubt(shared, text):
    published = keywords(labels.preview(shared, edits.parse(text)))
    assert "golf" in published
    assert "biktarvy" not in published


def test_a_suggestive_name_is_held_and_the_label_keeps_its_old_one(shared):
    effect = curation.preview(shared, Change("rename", "golf", ("dexcom",)))
    assert [one.label for one in effect.held] == ["dexcom"]
    assert not effect.renamed and not effect.gone


def test_a_label_in_a_saved_audience_stays_without_an_approval(ws):
    pipeline.approve(ws, review.approval(ws, ["zorbex"]))
    assert CliRunner().invoke(app, ["audience", "zorbex", "--save", "Z", "-w", str(ws.root)]).exit_code == 0
    published = keywords(
        labels.preview(ws, edits.parse('merge = { zorbex = ["biktarvy"] }'), saved.kept_label_ids(ws))
    )
    assert "zorbex" in published
    assert "biktarvy" not in published


def test_naming_a_label_after_a_held_word_and_saving_it_approves_nothing(ws):
    pipeline.curate(ws, Change("rename", "golf", ("zorbex",)))
    assert CliRunner().invoke(app, ["audience", "golf", "--save", "G", "-w", str(ws.root)]).exit_code == 0
    assert "zorbex" not in keywords(labels.preview(ws, edits.read(ws), saved.kept_label_ids(ws)))


def test_a_first_build_with_every_label_held_goes_on_after_approval(tmp_path):
    ws = workspace_of(tmp_path, UNKNOWN)
    with pytest.raises(UserError, match="held for review"):
        pipeline.run(ws)
    pipeline.approve(ws, review.approval(ws, None))
    pipeline.run(ws)
    assert "zorbex" in names(ws, "labels")


def test_plain_labels_need_no_approval(built):
    text = """add = { "green fingers" = ["compost", "mulch"], "people who go fishing" = [] }
    rename = { fishing = "angling" }"""
    choice = labels.preview(built, edits.parse(text))
    assert {
        "cycling",
        "gardening",
        "motorcycle",
        "angling",
        "green fingers",
        "people who go fishing",
    } <= {label.label for label in choice.labels}


def test_grief_and_debt_are_no_evidence_for_harmless_labels(shared):
    model = Model.open(shared, pointers.require_version(shared))
    assert model.sensitive(
        ["loss of a baby", "stillborn baby", "loan arrears", "missed payment on loan"]
    ).all()
    assert not model.sensitive(["baby stroller", "auto loan rates"]).any()


@pytest.mark.parametrize("change", [Change("add", "toy bricks", undo=True), Change("drop", "toy bricks")])
def test_an_approval_goes_with_its_label(ws, change):
    curation.record(ws, Change("add", "toy bricks", ("zorbex",)))
    review.record(ws, review.approval(ws, ["toy bricks"]))
    with pytest.raises(UserError, match="already approved"):
        review.approval(ws, ["toy bricks"])
    with pytest.raises(UserError, match="keyword of “toy bricks”"):
        review.withdrawal(ws, "zorbex")
    curation.record(ws, change)
    assert not edits.read(ws).approve
    assert "zorbex" not in keywords(labels.preview(ws, edits.read(ws)))


def test_the_view_of_held_labels_changes_with_the_published_ones(ws):
    review.record(ws, review.approval(ws, ["zorbex"]))
    assert "next `interest-tasks assign`" in CliRunner().invoke(app, ["build", "-w", str(ws.root)]).output
    assert "zorbex" in names(ws, "held_labels") - names(ws, "labels")
    pipeline.assign(ws)
    assert "zorbex" in names(ws, "labels") - names(ws, "held_labels")


def test_adding_a_label_that_is_held_does_not_claim_to_publish_it(ws):
    output = command(ws, "add", "toy bricks", "zorbex").output
    assert "The label is held" in output and "and published" not in output


@pytest.mark.parametrize("name", ["hotel", "hotels"])
def test_adding_under_a_published_name_says_what_it_replaces(shared, name):
    [(users,)] = rows(shared, "SELECT users FROM labels WHERE label = 'hotel'")
    output = command(shared, "add", name, "putter", "--dry-run").output
    assert f"{users} members before" in output and "members after" in output
    assert ("to hotels" in output) == (name == "hotels")
    assert "stays the same" not in output and " new " not in output


@pytest.mark.parametrize(("name", "seeds"), [("clubs", ("putter",)), ("putter", ())])
def test_a_brief_with_nothing_but_what_is_struck_out_is_refused(shared, name, seeds):
    with pytest.raises(UserError, match="also struck out"):
        curation.preview(shared, Change("add", name, seeds, exclusions=("putter", "golf", "caddie")))
