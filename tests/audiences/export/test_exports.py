import shutil
from dataclasses import replace
from pathlib import Path

import duckdb
import fsspec
import numpy as np
import pytest

import interest_tasks as it
from interest_tasks.audiences.define import saved
from interest_tasks.audiences.export import files
from interest_tasks.operations.privacy import erasure
from interest_tasks.storage.workspace import Workspace


def reopened(ws, *overrides):
    return Workspace.open(ws.root, ["audiences.export_to=../out", *overrides])


@pytest.fixture
def ws(workspace):
    return reopened(workspace)


def read(path):
    table = duckdb.connect().execute("FROM query_table($1)", [str(path)]).fetchall()
    assert all(segment == path.parent.name for _, segment in table)
    return {user for user, _ in table}


def targeted(ws, segment="riders"):
    """What an ad server holds after it has applied the numbered files, which must equal the whole list."""
    folder, users = Path(files.destination(ws).root, segment), set()
    for number, added in enumerate(sorted(folder.glob("*-add.*")), 1):
        assert added.stem == f"{number:06d}-add"
        users = (users | read(added)) - read(added.with_stem(f"{number:06d}-remove"))
    [whole] = folder.glob("members.*")
    assert read(whole) == users
    return users


def members(ws, name="Riders", **options):
    return set(it.members(ws, it.read_saved(ws, name), **options)["user_id"].to_pylist())


@pytest.mark.parametrize("kind", files.FORMATS)
def test_additions_and_removals_follow_the_audience_until_it_is_deleted(ws, kind):
    ws = reopened(ws, f"audiences.export_format={kind}")
    for expression, size in [("cycling", 120), ("cycling OR fishing", 150)]:
        it.save(ws, "Riders", expression, size=size, replace=True)
        assert it.export_saved(ws) == it.export_saved(ws) == {"riders": size}
        assert targeted(ws) == members(ws)
    it.delete_saved(ws, "riders")
    it.export_saved(ws)
    assert targeted(ws) == set()
    assert len(list(Path(files.destination(ws).root).rglob(f"*-add.{kind}"))) == 3


def test_an_audience_under_the_minimum_is_never_exported_and_one_that_falls_under_is_withdrawn(ws):
    it.save(ws, "Riders", "cycling", size=99)
    it.save(ws, "Mostly control", "cycling", size=120, control_share=0.5)
    assert it.export_saved(ws) == {"mostly-control": 0, "riders": 0}
    assert not Path(files.destination(ws).root).exists()
    with pytest.raises(it.UserError, match="99 users, and one under 100 is not exported"):
        members(ws)
    for size, exported in [(100, 100), (99, 0)]:
        it.save(ws, "Riders", "cycling", size=size, replace=True)
        it.export_saved(ws)
        assert len(targeted(ws)) == exported


def test_the_control_group_is_held_out_and_stable(ws):
    ws = reopened(ws, "audiences.min_size=1")
    it.save(ws, "Riders", "NOT cycling", control_share=0.2)
    it.export_saved(ws)
    control = members(ws, control=True)
    assert not control & targeted(ws)
    assert len(control) / it.estimate(ws, "NOT cycling").users == pytest.approx(0.2, abs=0.05)
    it.save(ws, "Riders", "NOT fishing", control_share=0.3, replace=True)
    assert not control & members(ws)


def test_redefining_an_audience_keeps_its_control_group_untargeted(ws):
    ws = reopened(ws, "audiences.min_size=1")
    it.save(ws, "Riders", "cycling", control_share=0.3)
    control = members(ws, control=True)
    it.save(ws, "Riders", "cycling OR fishing", size=np.int64(200), replace=True)
    it.export_saved(ws)
    assert targeted(ws) and not control & targeted(ws)
    it.save(ws, "Riders", "cycling", control_share=0, replace=True)
    assert control <= members(ws)
    with pytest.raises(it.UserError, match="no control group"):
        members(ws, control=True)


def test_a_missing_label_stops_that_export_loudly_and_no_other(ws):
    audience = it.save(ws, "Riders", "cycling AND NOT fishing", size=110)
    it.export_saved(ws)
    before = targeted(ws)
    fishing = list(audience.labels)[1]
    labels = {key.replace(fishing, "Lgone"): name for key, name in audience.labels.items()}
    broken = replace(audience, labels=labels, expression=audience.expression.replace(fishing, "Lgone"))
    saved.write(ws, broken, over=audience)
    it.save(ws, "The rest", "NOT cycling")
    with pytest.raises(it.UserError, match="“Riders” uses “fishing”"):
        it.export_saved(ws)
    assert targeted(ws) == before
    assert targeted(ws, "the-rest") == members(ws, "The rest")


@pytest.mark.parametrize("written", [0, 1, 2])
def test_a_crash_while_sending_loses_no_removal_even_if_the_audience_then_changes(ws, monkeypatch, written):
    it.save(ws, "Riders", "cycling", size=110)
    it.export_saved(ws)
    it.save(ws, "Riders", "fishing", size=110, replace=True)
    allowed, encode = iter(range(written)), files.encode

    def failing(table, kind):
        if next(allowed, None) is None:
            raise OSError("No space left on device")
        return encode(table, kind)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(files, "encode", failing)
        it.export_saved(ws)
    numbered = {path: path.read_bytes() for path in Path(files.destination(ws).root).rglob("0*")}
    it.save(ws, "Riders", "gardening", size=110, replace=True)
    it.export_saved(ws)
    assert targeted(ws) == members(ws)
    assert all(path.read_bytes() == content for path, content in numbered.items())


def test_a_forgotten_user_gets_a_last_removal_and_is_not_sent_again(ws):
    it.save(ws, "Riders", "cycling", size=110)
    it.export_saved(ws)
    user, *others = sorted(targeted(ws))
    assert erasure.erase(Workspace.open(ws.root), [user]).removals == 1
    assert targeted(ws) == set(others)
    it.export_saved(ws)
    assert user not in targeted(ws)


def test_a_new_destination_or_format_gets_every_member(ws):
    it.save(ws, "Riders", "cycling", size=110)
    it.export_saved(ws)
    shutil.rmtree(files.destination(ws).root)
    moved = reopened(ws, "audiences.export_to=../elsewhere", "audiences.export_format=parquet")
    it.export_saved(moved)
    assert read(Path(files.destination(moved).root, "riders", "000002-add.parquet")) == members(ws)


def test_saving_never_overwrites_by_accident_or_writes_outside_its_folder(ws):
    names = ["Riders", "../../=etc", "自転車", "車"]
    ids = [it.save(ws, name, "cycling").segment_id for name in names]
    assert ids[:2] == ["riders", "etc"]
    assert [it.read_saved(ws, segment_id).name for segment_id in ids] == names
    with pytest.raises(it.UserError, match="exists already"):
        it.save(ws, "RIDERS!", "fishing")


def test_a_workspace_and_a_destination_on_an_object_store_give_the_same_export(built, tmp_path):
    store = fsspec.filesystem("memory")
    store.put(built.root, f"{tmp_path}/workspace", recursive=True)
    remote = Workspace.open(f"memory://{tmp_path}/workspace", ["audiences.export_to=../out"])
    it.save(remote, "Riders", "cycling", size=110)
    assert it.export_saved(remote) == {"riders": 110}
    expected = it.members(built, "cycling", size=110)["user_id"].to_pylist()
    assert store.read_text(f"{tmp_path}/out/riders/members.csv").split()[1:] == [
        f"{u},riders" for u in expected
    ]
    assert it.estimate(remote, "cycling").lift == it.estimate(built, "cycling").lift
    store.rm(str(tmp_path), recursive=True)


def test_with_no_destination_set_a_live_segment_goes_where_it_last_went_and_no_other_goes(ws):
    unset = Workspace.open(ws.root)
    it.save(ws, "Riders", "cycling", size=120)
    it.export_saved(reopened(ws, "audiences.export_format=parquet"))
    it.save(ws, "Riders", "cycling", size=110, replace=True)
    it.save(ws, "Others", "cycling", size=120)
    assert it.export_saved(unset) == {"riders": 110}
    assert targeted(ws) == members(ws)
    it.delete_saved(ws, "riders")
    assert it.export_saved(unset) == {}
    assert targeted(ws) == set()
    assert not Path(files.destination(ws).root, "others").exists()
