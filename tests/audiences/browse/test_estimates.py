from dataclasses import replace

import pytest

import interest_tasks as it
from interest_tasks.audiences.define.expressions import Not, Term
from interest_tasks.operations.privacy import erasure
from interest_tasks.storage.workspace import Workspace
from tests.workspaces import rows

BOTH = """
SELECT user_id FROM profiles WHERE label IN ('cycling', 'gardening')
EXCEPT SELECT user_id FROM profiles WHERE label = 'fishing' ORDER BY user_id
"""


def ids(ws, expression, **options):
    unlimited = Workspace.open(ws.root, ["audiences.min_size=1"])
    return it.members(unlimited, expression, **options)["user_id"].to_pylist()


def test_an_audience_is_what_the_profiles_view_says(built):
    expected = [user for (user,) in rows(built, BOTH)]
    assert expected
    assert ids(built, "(Cycling or GARDENING) and not fishing") == expected
    found = it.estimate(built, "(cycling OR gardening) AND NOT fishing")
    assert found.users == len(expected)
    assert found.clauses["NOT fishing"] == found.active_users - found.clauses["fishing"]


def test_a_size_takes_the_best_scores(built):
    scores = dict(rows(built, "SELECT user_id, score FROM profiles WHERE label = 'cycling'"))
    assert sorted(scores[user] for user in ids(built, "cycling", size=10)) == sorted(scores.values())[-10:]
    assert set(ids(built, "cycling", size=len(scores) + 20)) > set(scores)


def test_a_runner_up_who_outscores_a_member_still_comes_after_every_member(built):
    outscored = """SELECT label FROM affinities WHERE label IN (SELECT label FROM labels WHERE users > 20)
        GROUP BY label HAVING max(score) FILTER (NOT member) > min(score) FILTER (member) ORDER BY label"""
    label = rows(built, outscored)[0][0]
    members = ids(built, label)
    assert ids(built, label, size=len(members)) == members


def test_a_labels_curve_passes_through_its_backtest_members(built):
    judged = "SELECT label_id, members, audience_searchers FROM label_evaluation WHERE members > 20"
    for label_id, members, searchers in rows(built, judged)[:8]:
        curve = it.label_details(built, label_id).curve
        found = (curve["users"] * curve["precision"]).round()
        assert (found[curve["users"] <= members] <= searchers).all()
        assert (found[curve["users"] >= members] >= searchers).all()


def test_a_trend_is_the_plain_growth_in_members(built):
    before = dict(rows(built, "SELECT label, count(*) FROM backtest_profiles GROUP BY label"))
    for x in it.labels(built):
        assert x.trend == (x.users / before[x.label] if x.label in before else None)


def test_a_kept_definition_whose_label_is_gone_is_an_error_and_never_nobody(built):
    stale = replace(it.estimate(built, "cycling").definition, rule=Not(Term("Lgone")))
    for use in (it.estimate, it.members):
        with pytest.raises(it.UserError, match="uses “Lgone”"):
            use(built, stale)


@pytest.mark.parametrize("size", [0, 1.5, "9", 10**400])
def test_an_impossible_size_is_refused(built, size):
    with pytest.raises(it.UserError, match="whole number"):
        it.estimate(built, "cycling", size=size)


def test_recency_counts_back_from_the_logs_last_day(built):
    recent = """SELECT user_id FROM profiles WHERE label = 'cycling'
        AND last_seen > (SELECT max(ts)::DATE FROM searches) - 3 ORDER BY user_id"""
    expected = [user for (user,) in rows(built, recent)]
    assert 0 < len(expected) < it.estimate(built, "cycling").users
    assert ids(built, "cycling in the last 3 days") == expected


def test_one_labels_live_lift_is_the_evaluations(built):
    judged = rows(
        built,
        "SELECT label_id, lift, ctr_lift, ctr_lift_low FROM label_evaluation WHERE ctr_lift_low IS NOT NULL",
    )
    assert len(judged) > 3
    for label_id, *expected in judged[:6]:
        lift = it.estimate(built, label_id).lift
        assert [lift.click_probability.value, *lift.click_rate[:2]] == pytest.approx(expected)


def test_a_campaign_is_measured_on_everyone_who_saw_it(built):
    [(campaign,)] = rows(built, "SELECT mode(campaign) FROM impressions JOIN ads USING (ad_id)")
    assert it.estimate(built, "NOT cycling").lift is None
    inside, outside = (
        it.estimate(built, text, campaign=campaign).lift for text in ("cycling", "NOT cycling")
    )
    assert inside.everyone == outside.everyone
    assert 0 < inside.audience.impressed + outside.audience.impressed <= inside.everyone.impressed
    with pytest.raises(it.UserError, match="No ad of the campaign"):
        it.estimate(built, "cycling", campaign="'; --")


def test_weekly_searches_are_the_members_own(built):
    people = """SELECT count(*) / 4 FROM searches
        WHERE user_id IN (SELECT user_id FROM profiles WHERE label = 'cycling')"""
    [(with_robots,)] = rows(built, people)
    assert it.estimate(built, "cycling").weekly_searches == pytest.approx(with_robots, rel=0.05)


def test_a_mistyped_label_gets_a_suggestion(built):
    with pytest.raises(
        it.UserError, match=r"“gardning” at character 13\. Did you mean “gardening”"
    ) as caught:
        it.estimate(built, "cycling AND gardning")
    assert caught.value.corrected == "cycling AND gardening"


def test_search_finds_a_label_by_the_words_behind_it(built):
    for typed in ("bike", "bikes", "cycl", "cyclign"):
        assert "cycling" in [listing.label for listing in it.labels(built, typed)][:4], typed
    assert it.labels(built, "qqqqqq") == []


def test_overlaps_count_shared_members(built):
    overlap = it.label_details(built, "cycling").overlaps[0]
    assert overlap.users == it.estimate(built, f"cycling AND {overlap.label.label_id}").users


def test_an_erased_user_is_gone_from_every_figure_at_once(workspace):
    before, members = it.estimate(workspace, "cycling"), ids(workspace, "cycling")
    others = ids(workspace, "NOT cycling")
    erasure.erase(workspace, members[:5])
    after = it.estimate(workspace, "cycling")
    assert (after.users, after.active_users) == (before.users - 5, before.active_users - 5)
    assert it.label_details(workspace, "cycling").listing.users == after.users
    assert (ids(workspace, "cycling"), ids(workspace, "NOT cycling")) == (members[5:], others)
    with pytest.raises(it.UserError, match="no searches"):
        it.explain(workspace, members[0])


def test_an_explanation_shows_the_theme_behind_a_label(built):
    [user] = ids(built, "cycling", size=1)
    found = it.explain(built, user)
    assert "cycling" in [affinity.label for affinity in found.affinities if affinity.member]
    theme = next(theme for theme in found.themes if "cycling" in theme.labels)
    typed = {query for (query,) in rows(built, f"SELECT query FROM searches WHERE user_id = '{user}'")}
    assert set(theme.queries) <= typed
    assert found.first_day <= min(theme.days) <= max(theme.days) <= found.last_day


def test_lookalikes_of_true_gardeners_find_the_other_gardeners(built, small_log):
    truth = small_log["searches"].replace("searches.csv", "truth/user_interests.parquet")
    gardeners = [
        user
        for (user,) in rows(built, f"SELECT user_id FROM '{truth}' WHERE interest = 'gardening' ORDER BY 1")
    ]
    found = it.lookalike(built, [*gardeners[::2], "nobody"], size=150)
    assert found.traits["gardening"].ratio > 4
    assert found.recall > 2.5 * found.chance
    unseen = set(gardeners[1::2])
    assert len(unseen & set(ids(built, found.definition))) / len(unseen) > 2.5 * found.chance
    with pytest.raises(it.UserError, match="too few"):
        it.lookalike(built, gardeners[:3])
