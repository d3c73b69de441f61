from dataclasses import replace

import pytest

import interest_tasks as it
from interest_tasks import Change, pipeline
from interest_tasks.audiences import curation, impact, trial
from interest_tasks.audiences.define import definitions
from interest_tasks.audiences.impact import Size
from interest_tasks.audiences.rankings import publication
from interest_tasks.interests.edits import Edits
from interest_tasks.interests.labels import labels
from interest_tasks.interests.profiles import unpublished
from interest_tasks.storage.workspace import Workspace
from tests.commands import command


def sizes(ws):
    return [impact.size(ws, audience) for audience in it.saved_audiences(ws)]


def test_previewed_sizes_are_those_published_and_undoing_restores_every_label(workspace):
    ws, first = workspace, publication.load(workspace).labels
    it.save(ws, "Emptied", "guitar AND NOT fishing")
    it.save(ws, "Grown", "guitar in the last 14 days OR golf", control_share=0.2)
    it.save(ws, "Parent", "NOT gardening")
    it.save(ws, "Sized", "fishing AND cycling", size=150, control_share=0.1)
    before, merge = sizes(ws), Change("merge", "guitar", ("fishing",))
    curation.record(ws, Change("drop", "plant"))
    with pytest.raises(it.UserError, match="nothing to export of “Emptied”, so"):
        it.curate(ws, merge)
    shown = it.curate(ws, merge, force=True).audiences
    assert [one.before for one in shown] == before
    assert [one.after for one in shown] == sizes(ws)
    assert (shown[0].after, shown[1].unchanged) == (Size(0, 0), False)

    it.save(ws, "Saved in between", "camping")  # So that the first version is not simply reused.
    curation.record(ws, replace(merge, undo=True), force=True)
    curation.record(ws, Change("drop", "plant", undo=True), force=True)
    assert (curation.is_live(ws), len(curation.lingering(ws))) == (False, 2)
    pipeline.republish(ws)
    assert curation.is_live(ws)
    assert publication.load(ws).labels == first


def test_a_large_logs_sizes_are_estimated_from_its_sample(workspace, monkeypatch):
    ws, log = workspace, unpublished.read(workspace)
    few = log.build.with_labels(ws.settings.labels.model_copy(update={"max_training_searches": 15_000}))
    monkeypatch.setitem(vars(log), "sample", replace(log, build=few).sample)
    it.save(ws, "Emptied", "guitar AND NOT fishing")
    it.save(ws, "Grown", "guitar")
    emptied, grown = it.preview(ws, Change("merge", "guitar", ("fishing",))).audiences
    assert (emptied.empties, grown.certainty) == (True, "estimate")
    assert grown.after.users == pytest.approx(it.estimate(ws, "guitar OR fishing").users, rel=0.25)


def test_a_build_remembers_the_labels_that_edits_hide(built):
    edited = labels.preview(built, Edits(drop=["cycling"], merge={"guitar": ["fishing"]}))
    assert edited.unedited == publication.load(built).model.facts.unedited
    assert {"cycling", "fishing"}.isdisjoint(label.label for label in edited.labels)


def test_merged_members_are_united_where_only_training_would_score_them(built):
    published, either = publication.load(built), it.estimate(built, "golf OR guitar").definition
    united = trial._united(published, either.label_ids())
    assert sorted(united.users[: united.members]) == either.users(published.population).tolist()


def test_changing_an_audience_shows_those_that_build_on_it(workspace):
    ws = workspace
    base = it.save(ws, "Base", "cycling")
    it.save(ws, "Other", "golf")
    narrow = it.save(ws, "Narrow", 'audience "Base" AND NOT golf')
    _, shown = impact.of_saving(ws, base, definitions.draft(ws, "Base", "golf", None, None, base))
    assert (shown.name, shown.before, shown.after) == ("Narrow", impact.size(ws, narrow), Size(0, 0))
    with pytest.raises(it.UserError, match="part of “Narrow”"):
        impact.of_saving(ws, base, None)


def test_the_command_refuses_to_empty_a_live_segment_and_a_rename_changes_no_member(workspace):
    def run(*words):
        return command(*words, "-w", ws.root, "--set", "audiences.export_to=../out")

    ws = Workspace.open(workspace.root, ["audiences.export_to=../out"])
    first = it.save(ws, "Riders", "cycling", size=130, control_share=0.1)
    live = it.export_saved(ws)["riders"]
    thin = ("audience", "cycling", "--size", "130", "--save", "Riders", "--replace", "--control-share", "0.5")
    assert f"Its {live} live users are removed" in run(*thin, "--dry-run")
    with pytest.raises(it.UserError, match="--force"):
        run(*thin)
    run(*thin, "--force")
    assert f"+0, −{live} ids; too small" in run("saved", "list")
    run("saved", "undo", "Riders")
    assert it.read_saved(ws, "Riders") == first
    run("saved", "rename", "Riders", "Spring")
    assert it.members(ws, it.read_saved(ws, "Spring")) == it.members(ws, first)
    assert "not live" not in run("saved", "list")
