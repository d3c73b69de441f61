from datetime import timedelta
from pathlib import Path

import pytest
from typer.testing import CliRunner

from interest_tasks import pipeline, stages
from interest_tasks.cli import app
from interest_tasks.errors import UserError
from interest_tasks.evaluation.evaluate import evaluate
from interest_tasks.ingest import drops
from interest_tasks.interests import fit
from interest_tasks.interests.plan import Plan, plan_build
from interest_tasks.operations import versions
from interest_tasks.operations.release import promote, publish
from interest_tasks.sessions.refresh import refresh
from interest_tasks.storage import pointers
from tests.operations.outcome import published


def live(ws):
    return pointers.require_version(ws), pointers.publication(ws)


def command(site, *arguments):
    return CliRunner().invoke(app, [*arguments, "-w", site.open().root], catch_exceptions=False).output


def first_rows(site, source, count):
    return "".join((site.folder / f"late-{source}").read_text().splitlines(keepends=True)[: count + 1])


def test_a_cut_off_file_stops_publishing_and_building_until_it_is_forced_once(site):
    ws = site.open()
    before = live(ws)
    site.file("searches").write_text(first_rows(site, "searches", 20))
    refresh(ws)
    with pytest.raises(UserError, match=f"searches source is collapsed on {site.last_day}.*assign --force"):
        pipeline.assign(ws)
    with pytest.raises(UserError, match="build --force"):
        pipeline.build(ws)
    assert live(ws) == before
    pipeline.assign(ws, force=True)
    pipeline.build(ws)
    assert not set(live(ws)) & set(before)


def test_correcting_the_files_lets_a_new_run_by_but_not_the_one_that_read_the_bad_ones(site):
    ws = site.open()
    site.file("searches").write_text(first_rows(site, "searches", 20))
    refresh(ws)
    with pytest.raises(UserError, match="collapsed"):
        pipeline.assign(ws)
    stopped = Plan.stored(ws)[-1]
    site.deliver()
    refresh(ws)
    with pytest.raises(UserError, match="collapsed"):
        publish(ws, stopped.name)
    assert pipeline.assign(ws).name == pointers.publication(ws)


def test_a_day_that_was_dropped_on_purpose_does_not_stop_the_gate(site):
    ws = site.open()
    drops.drop(ws, site.last_day - timedelta(3))
    assert pipeline.assign(ws).name == pointers.publication(ws)


def test_a_few_hours_that_spill_past_midnight_are_not_a_collapse(site):
    ws = site.open()
    with site.file("searches", site.last_day - timedelta(1)).open("a") as file:
        file.write(first_rows(site, "searches", 20).partition("\n")[2])
    refresh(ws)
    pipeline.assign(ws)
    assert Plan.open(ws, pointers.publication(ws)).until == site.last_day


def test_dropping_a_bad_last_day_lets_publishing_go_back(site):
    ws = site.open()
    before = published(ws)
    site.file("searches").write_text(first_rows(site, "searches", 20))
    refresh(ws)
    pipeline.assign(ws, force=True)
    drops.drop(ws, site.last_day)
    pipeline.assign(ws)
    assert published(ws) == before


def test_wild_sizes_stop_publishing(site):
    site.deliver()
    ws = site.open("operations.size_factor=1.0001")
    before = live(ws)
    with pytest.raises(UserError, match="audiences changed size"):
        pipeline.run(ws)
    assert live(ws)[1] == before[1]


def test_a_build_for_a_past_date_is_kept_but_never_current(site):
    ws = site.open()
    before = live(ws)
    pipeline.build(ws, until=site.last_day - timedelta(3), force=True)
    assert live(ws) == before
    assert f"Never current:       {site.last_day - timedelta(3)}-" in command(site, "status")


@pytest.mark.slow
def test_a_slow_run_does_not_replace_a_newer_one(site):
    ws = site.open()
    old_version, old_publication = live(ws)
    site.deliver()
    pipeline.run(ws)
    newer = live(ws)
    assert not promote(ws, old_version).is_live
    assert not publish(ws, old_publication)
    assert live(ws) == newer


def test_a_rollback_republishes_and_holds_until_it_is_released(site):
    ws = site.open()
    first = pointers.require_version(ws)
    with pytest.raises(UserError, match="no version before"):
        versions.rollback(ws)
    site.deliver()
    pipeline.run(ws)
    second = pointers.require_version(ws)

    command(site, "rollback")
    republished = Plan.open(ws, pointers.publication(ws))
    assert (republished.version, republished.until) == (first, site.last_day)
    pipeline.run(ws, force=True)
    assert f"{first}, held by a rollback" in command(site, "status")

    command(site, "rollback", "--release")
    assert pointers.require_version(ws) == first
    pipeline.run(ws)
    assert Plan.open(ws, pointers.publication(ws)).version == second
    with pytest.raises(UserError, match="No rollback"):
        versions.release_hold(ws)
    with pytest.raises(UserError, match=f"Choose from: {first}, {second}"):
        versions.rollback(ws, "mistyped")


@pytest.mark.slow
def test_pruning_deletes_old_versions_but_not_the_stages_that_kept_ones_share(site):
    ws = site.open("operations.keep_versions=2")
    first, themes = pointers.require_version(ws), ws.manifests("corpora")
    for name in ("bikes", "bicycles", "velo"):
        ws.write("labels.toml", f'[rename]\ncycling = "{name}"'.encode())
        pipeline.relabel(ws)
        pipeline.assign(ws)
    assert first not in {plan.version for plan in Plan.stored(ws)}
    assert [path for path in ws.fs.find(ws.root) if first in path] == []
    assert ws.manifests("corpora") == themes
    command(site, "rollback")
    assert "bicycles" in {row[1] for row in published(ws)["labels"]}


def rename_cycling(ws, name):
    ws.write("labels.toml", f'[rename]\ncycling = "{name}"'.encode())
    return pipeline.relabel(ws).version


@pytest.mark.slow
def test_a_repeated_task_of_an_old_build_does_not_undo_a_label_edit_but_the_analyst_can(site):
    ws = site.open()
    first = pointers.require_version(ws)
    edited = rename_cycling(ws, "bikes")
    assert not promote(ws, first).is_live
    assert pointers.require_version(ws) == edited
    ws.write("labels.toml", b"")
    assert pipeline.relabel(ws).version == pointers.require_version(ws) != edited


@pytest.mark.slow
def test_a_build_that_was_under_way_does_not_undo_a_label_edit_though_it_read_more_days(site):
    ws = site.open()
    site.deliver()
    refresh(ws)
    slow = plan_build(ws)
    edited = rename_cycling(ws, "bikes")
    stages.run(fit.LEARN, ws, slow)
    evaluate(ws, slow.name)
    assert not promote(ws, slow.name).is_live
    assert pointers.require_version(ws) == edited


@pytest.mark.slow
def test_a_repeated_task_of_an_old_run_does_not_undo_a_correction_of_the_same_day(site):
    ws = site.open()
    site.deliver()
    site.file("searches").write_text(first_rows(site, "searches", 500))
    pipeline.run(ws)
    old_version, old_publication = live(ws)
    site.deliver()
    refresh(ws)
    corrected = pipeline.assign(ws).name
    assert not publish(ws, old_publication)
    rebuilt = pipeline.build(ws).version
    assert not promote(ws, old_version).is_live
    assert live(ws) == (rebuilt, corrected)


@pytest.mark.slow
def test_a_rollback_goes_to_what_was_live_and_not_to_a_version_that_was_rolled_back(site):
    ws = site.open()
    oldest = pointers.require_version(ws)
    good, bad = rename_cycling(ws, "good"), rename_cycling(ws, "bad")
    assert versions.rollback(ws) == good
    versions.release_hold(ws)
    rename_cycling(ws, "worse")
    assert [versions.rollback(ws), versions.rollback(ws)] == [good, oldest]
    assert versions.rollback(ws, bad) == bad


@pytest.mark.parametrize("arguments", [("build", "--method", "paper"), ("run", "--set", "method=paper")])
def test_a_one_off_by_another_method_stays_aside_and_says_where_its_report_is(site, arguments):
    ws = site.open()
    before = live(ws)
    output = command(site, *arguments)
    assert live(ws) == before
    assert "did not go live, and is kept: it is a one-off by the paper method" in output
    assert "paper" in Path(output.rpartition("Report: ")[2].strip()).read_text()


def test_a_forced_one_off_goes_live_and_its_assignment_needs_no_more_force(site):
    ws = site.open("operations.size_factor=1.0001")
    assert " is live." in command(site, "build", "--method", "paper", "--force")
    assert pipeline.assign(ws).settings.method == "paper"
    assert Plan.open(ws, pointers.publication(ws)).settings.method == "paper"


def test_a_change_of_the_workspaces_method_is_no_one_off_but_meets_the_gate(site):
    ws = site.open()
    ws.write("interest-tasks.toml", b'method = "paper"\n' + ws.read("interest-tasks.toml"))
    with pytest.raises(UserError, match=r"(?s)audiences changed size.*Report: .*report\.html"):
        pipeline.build(site.open("operations.size_factor=1.0001"))
    assert pipeline.build(site.open("operations.size_factor=1000")).is_live


@pytest.mark.slow
def test_approval_is_asked_last_against_the_live_version_and_only_if_the_build_would_go_live(site):
    ws, asked = site.open(), []

    def reject(_, version, replaced):
        asked.append((version, replaced))
        raise UserError("Rejected")

    first = pointers.require_version(ws)
    second, third = rename_cycling(ws, "bikes"), rename_cycling(ws, "velo")
    assert promote(ws, third, approve=reject).is_live
    versions.rollback(ws, first)
    assert not promote(ws, third, approve=reject).is_live
    versions.release_hold(ws)
    site.deliver()
    refresh(ws)
    newer = plan_build(ws)
    stages.run(fit.LEARN, ws, newer)
    evaluate(ws, newer.name)
    with pytest.raises(UserError, match="The gate stopped"):
        promote(site.open("operations.size_factor=1.0001"), newer.name, approve=reject)
    assert asked == []
    assert Plan.open(ws, third).previous == second
    with pytest.raises(UserError, match="Rejected"):
        promote(ws, third, approve=reject)
    assert (asked, pointers.require_version(ws)) == ([(third, first)], first)


def test_a_flood_just_before_midnight_is_blamed_on_its_own_day_alone(site):
    ws, day = site.open(), site.last_day - timedelta(3)
    with site.file("searches", day).open("a") as file:
        file.writelines(f"flood{n},flood{n},{day} 23:59:{n % 60:02},bike {n},,1\n" for n in range(6000))
    refresh(ws)
    with pytest.raises(UserError, match=f"flooded on {day}") as stopped:
        pipeline.assign(ws)
    assert f"on {day + timedelta(1)}" not in str(stopped.value)


def test_a_source_setting_in_the_environment_does_not_crash_a_build(site, monkeypatch):
    monkeypatch.setenv("INTEREST_TASKS_SOURCES__SEARCHES__TIMEZONE", "UTC")
    assert " is live." in command(site, "build")
