from datetime import date

from tests.sql_rows import rows

MONDAY, TUESDAY = date(2026, 1, 5), date(2026, 1, 6)
PERIODS = f"(DATE '{MONDAY}', 8, 0, 0), (DATE '{TUESDAY}', 0, 1, 0)"
LOG = {
    "ad_periods(day, recent, early, late)": PERIODS,
    "search_periods(day, recent, early, late)": PERIODS,
    "people_impressions(user_id, ad_id, ts)": """('ann', 'both', TIMESTAMP '2026-01-05 09:00'),
        ('ann', 'bare', '2026-01-06'), ('idle', 'both', '2026-01-05'), ('ann', 'both', '2026-01-07')""",
    "people_searches(user_id, ts)": "('ann', TIMESTAMP '2026-01-05 23:59'), ('ann', '2026-01-07')",
    "ad_events(ad_id, day, impressions)": f"('both', DATE '{MONDAY}', 2), ('bare', DATE '{TUESDAY}', 1)",
}
TOPICS = {"ad_topics(ad_id, topics, mix)": "('bare', ['ads'], 1), ('both', ['ads', 'label/L'], 2)"}


def test_ads_count_only_on_covered_days():
    assert rows("audiences/traffic/ad_days", LOG) == [("bare", TUESDAY, 1), ("both", MONDAY, 2)]


def test_an_ad_outside_the_catalogue_still_counts_among_all_ads():
    catalogue = {
        "ad_labels(ad_id, label_id)": "('both', 'L'), ('both', 'L'), ('both', 'M')",
        "ads(ad_id, campaign)": "('both', 'sale'), ('unseen', 'other')",
    }
    assert rows("audiences/traffic/ad_topics", LOG | catalogue) == [
        ("bare", ["ads"], 1),
        ("both", ["ads", "campaign/sale", "label/L", "label/M"], 2),
    ]


def test_totals_are_everyones():
    assert rows("audiences/traffic/totals", LOG | TOPICS) == [
        ("ads", MONDAY, 2),
        ("ads", TUESDAY, 1),
        ("label/L", MONDAY, 2),
        ("searches", MONDAY, 1),
    ]


def test_traffic_is_the_active_users_by_period():
    users = {"numbered_users(user_id, user_number, active)": "('ann', 0, true), ('idle', 1, false)"}
    assert rows("audiences/traffic/traffic", LOG | TOPICS | users) == [
        ("ads", 0, 0, "ann", 8, 1, 0),
        ("label/L", 0, 2, "ann", 8, 0, 0),
        ("searches", 0, 0, "ann", 8, 0, 0),
    ]
