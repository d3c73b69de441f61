"""Experiments from export to result, on a log that is dated in the past."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

import interest_tasks as it
from interest_tasks import pipeline
from interest_tasks.audiences.control import attach as attach_control
from interest_tasks.audiences.define import definitions, saved
from interest_tasks.audiences.experiments import inference, planning, results
from interest_tasks.audiences.rankings import publication
from interest_tasks.operations.privacy import erasure, retention
from interest_tasks.sessions.refresh import refresh
from interest_tasks.storage.database import connect, query
from interest_tasks.storage.workspace import Workspace
from tests.audiences.experiments import recompute
from tests.audiences.experiments.conftest import LAUNCH
from tests.commands import command
from tests.traces import traces
from tests.workspaces import rows

pytestmark = pytest.mark.slow


def result(shop):
    [found] = results.results(shop.ws, "campers")
    return found


def view(ws):
    return {row[0]: row[1:] for row in rows(ws, "SELECT * EXCLUDE (segment_id) FROM experiments")}


def require_recomputed(ws):
    people, shown = recompute.by_person(ws), view(ws)
    assert list(shown) == ["clicks", "purchases", "revenue"]
    for measure, row in shown.items():
        expected = recompute.figures(people, measure)
        assert row == pytest.approx((*expected["users"], *expected["lift"]))
    return people


def test_a_planted_effect_is_recovered_and_the_sides_are_those_that_were_exported(after_launch):
    ws = after_launch.ws
    people = require_recomputed(ws)
    assert all(1 < low < 2 < high for *_, low, high in view(ws).values())
    for side in ("treated", "control"):
        listed = it.members(ws, it.read_saved(ws, "Campers"), control=side == "control")[
            "user_id"
        ].to_pylist()
        recorded = rows(ws, f"SELECT user_id, first_day FROM experiment_sides WHERE side = '{side}'")
        assert sorted(recorded) == [(user, LAUNCH) for user in sorted(listed)]
        assert (people.side == side).sum() < len(listed)

    printed, clicks = command("experiments", "-w", ws.root), recompute.figures(people, "clicks")
    assert "{:,} people targeted, and {:,} held back".format(*clicks["users"]) in printed
    assert "{:,.0f} to {:,.0f}".format(*clicks["added"][1:]) in printed
    assert f"exported in sitters ({recompute.reached(ws, people, 'Sitters')})" in printed


def test_before_launch_it_says_what_could_be_detected_and_who_would_be_reached(before_launch, tmp_path):
    shop = before_launch.copy(tmp_path)
    ws, audience = shop.ws, it.save(shop.ws, "Campers", "tent", control_share=0.3)
    it.save(ws, "All", "tent OR sofa OR guitar")
    published = publication.load(ws)
    outlook = planning.outlook(published, definitions.define(published, audience), 0.3)
    bought = rows(
        ws,
        f"""SELECT count(ts) FROM backtest_profiles LEFT JOIN identities USING (user_id)
        LEFT JOIN (FROM events WHERE event = 'purchase' AND ts >= DATE '{LAUNCH}' - 7) USING (user_id)
        WHERE label = 'tent' GROUP BY coalesce(person_id, user_id)""",
    )
    least = inference.detectable(np.ravel(bought), it.estimate(ws, audience).users, 0.3)
    assert (outlook.days, outlook.lifts[0.3]["purchases"]) == (7, pytest.approx(least))
    printed, overlap = command("experiments", "-w", ws.root), planning.overlap(published, audience)
    assert f"{least - 1:+.0%}" in printed and "would be exported in all" in printed
    assert not view(ws)

    it.export_saved(ws)
    waiting = result(shop)
    assert waiting.last_day is None and waiting.reached_through == overlap.reached_through == {
        "all": waiting.control_users
    }
    assert set(view(ws).values()) == {(waiting.treated_users, waiting.control_users, None, None, None)}


def test_200_segments_with_no_campaign_claim_an_effect_about_one_time_in_twenty(after_launch):
    people = recompute.by_person(after_launch.ws).query("side == 'treated'")
    numbers, claims = np.arange(len(people)), []
    with connect() as con:
        attach_control(con)
        con.register("activity", pd.DataFrame({"user_id": people.index, "user_number": numbers}))
        for n in range(200):
            held = query(con, "audiences/activity/control_group", segment_id=f"s{n}", control_share=0.2)
            control = np.isin(numbers, held.fetchall())
            strata = (inference.Stratum(numbers, control, people[x].to_numpy()) for x in people.columns[1:])
            claims += [inference.effect([one]).is_clear for one in strata]
    assert np.mean(claims) == pytest.approx(0.05, abs=0.03)


def test_leavers_stay_and_newcomers_count_only_from_their_own_entry(shop):
    before = view(shop.ws)
    it.rename_saved(shop.ws, "Campers", "Players")
    shop.save("guitar", name="Players")  # The publication is a week old, and that week is over.
    assert view(shop.ws) == before
    pipeline.assign(shop.ws)
    shop.live(2, lift=2)
    people = require_recomputed(shop.ws)
    assert len(people) > 1.4 * sum(before["clicks"][:2])
    assert rows(shop.ws, "SELECT DISTINCT first_day FROM experiment_sides ORDER BY 1") == [
        (LAUNCH,),
        (LAUNCH + timedelta(7),),
    ]
    assert "redefined as of 2011-03-22" in result(shop).notes[0]


def test_a_changed_share_keeps_the_earlier_days_and_compares_each_stretch_apart(shop):
    before = result(shop)
    shop.save(share=0.5)
    assert result(shop).measures == before.measures
    shop.live(3, lift=2)
    after = result(shop)
    assert after.control_users > 1.5 * before.control_users and "30% and 50%" in after.notes[0]
    assert all(1 < one.effect.lift.low < 2 < one.effect.lift.high for one in after.measures)


def test_deleting_stops_it_restoring_resumes_it_and_a_new_audience_starts_afresh(shop):
    before = view(shop.ws)
    it.delete_saved(shop.ws, "Campers")
    it.export_saved(shop.ws)
    shop.live(1)
    assert view(shop.ws) == before
    assert "when it stopped" in command("experiments", "campers", "-w", shop.ws.root)

    saved.undo(shop.ws, "campers", over=None)
    it.export_saved(shop.ws)
    assert result(shop).is_running and view(shop.ws) == before

    it.delete_saved(shop.ws, "Campers")
    it.save(shop.ws, "Campers", "guitar", control_share=0.3)
    assert not view(shop.ws)
    it.export_saved(shop.ws)
    fresh = result(shop)
    assert (fresh.first_day, fresh.last_day) == (LAUNCH + timedelta(8), None)
    assert fresh.treated_users + fresh.control_users == it.estimate(shop.ws, "guitar").users


def test_late_files_and_new_links_count_and_robots_and_earlier_days_do_not(shop):
    before, people = result(shop), recompute.by_person(shop.ws)
    buyer, robot, twin, *_ = (user for user in people.index[people.side == "control"] if user.startswith("u"))
    burst = [(robot, pd.Timestamp("2011-03-16 03:00") + pd.Timedelta(seconds=n / 2)) for n in range(20)]
    shop.put("searches", "late.csv", [(*row, f"{n}x robot{n * 7919}") for n, row in enumerate(burst)])
    shop.put("impressions", "late.csv", [(*row, "tent", True) for row in burst])
    shop.put(
        "events",
        "late.csv",
        [(buyer, at, "purchase", "tent", 99) for at in ("2011-03-14 23:59", "2011-03-15 00:01")],
    )
    shop.put("identities", "late.csv", [(buyer, "new"), (twin, "new")])
    refresh(shop.ws)
    after = result(shop)
    assert after.control_users == before.control_users - 1
    assert [x.control - y.control for x, y in zip(after.measures, before.measures, strict=True)][:2] == [0, 1]
    require_recomputed(shop.ws)


def test_erasure_and_retention_reach_the_record(shop):
    before = result(shop)
    [(user,)] = rows(
        shop.ws, "SELECT max(user_id) FROM experiment_sides WHERE side = 'control' AND user_id LIKE 'u1__1'"
    )
    erasure.erase(shop.ws, [user])
    it.export_saved(shop.ws)
    assert traces(f"{shop.ws.root}/data/experiments", user) == []
    assert result(shop).control_users == before.control_users - 1

    brief = Workspace.open(
        shop.ws.root, ["audiences.export_to=../exports", "privacy.retention_days=2", "holdout_days=1"]
    )
    retention.expire(brief)
    assert result(shop).first_day == date(2011, 3, 20)
    it.delete_saved(brief, "Campers")
    it.export_saved(brief)
    shop.live(2)
    retention.expire(brief)
    assert not brief.fs.find(f"{brief.root}/data/experiments")
