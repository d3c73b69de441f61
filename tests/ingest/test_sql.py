"""The small queries of sql/ingest. The others are tested with the modules that run them."""

from tests.sql_rows import rows

REFUSED = {
    "refused(line, reason)": "(7, 'no time'), (2, 'suppressed'), (5, 'no time'), (3, 'empty query')",
}


def test_rejects_leave_out_suppressed_rows_and_reasons_count_them():
    assert rows("ingest/rejects", REFUSED, file="a.csv") == [
        ("a.csv", 3, "empty query"),
        ("a.csv", 5, "no time"),
        ("a.csv", 7, "no time"),
    ]
    assert rows("ingest/reasons", REFUSED) == [("empty query", 1, 3), ("no time", 2, 5), ("suppressed", 1, 2)]


def test_an_ad_needs_an_id_and_keywords():
    ads = """(1, '7.0', '["tea", "cups"]', 'https://www.Tea.com/x', ''), (2, 'null', 'tea', NULL, NULL),
        (3, '8', ' ', NULL, NULL), (4, '1.8E+19', 'tea', NULL, NULL)"""
    found = rows("ingest/check_ads", {"fields(line, ad_id, keywords, domain, campaign)": ads})
    assert found[0] == (1, "7", "tea, cups", "tea.com", None, None)
    assert [row[-1] for row in found[1:]] == ["no ad id", "no keywords", "id rounded by a spreadsheet"]


def test_a_category_needs_a_domain_and_a_name():
    given = {"fields(line, domain, category)": "(1, 'www.a.com', '/A/B/'), (2, '', 'A'), (3, 'b.com', '/')"}
    assert rows("ingest/check_categories", given) == [
        (1, "a.com", "A/B", None),
        (2, None, "A", "no domain"),
        (3, "b.com", None, "no category"),
    ]


def test_an_ad_takes_all_its_keywords_from_its_latest_file():
    ads = "('a', 'old', 'x', 'c', 0), ('a', 'tea', 'y', 'c', 1), ('a', 'cups', 'y', 'c', 1), ('b', 'kept', 'z', 'd', 0)"
    given = {"editions(ad_id, keywords, domain, campaign, file_index)": ads}
    assert rows("ingest/latest_ads", given) == [("a", "cups, tea", "y", "c"), ("b", "kept", "z", "d")]


def test_a_domain_takes_its_categories_from_its_latest_file():
    given = {
        "editions(domain, category, file_index)": "('a', 'Old', 0), ('a', 'X', 1), ('a', 'Y', 1), ('b', 'Z', 0)"
    }
    assert rows("ingest/latest_categories", given) == [("a", "X"), ("a", "Y"), ("b", "Z")]


def test_a_node_needs_an_id_and_a_name():
    nodes = "(1, ' 07', 'A | B |', '3.0'), (2, '', 'A', ''), (3, 'x y', ' | ', NULL)"
    assert rows("ingest/check_taxonomy", {"fields(line, id, name, parent_id)": nodes}) == [
        (1, "07", "A | B", "3", None),
        (2, None, "A", None, "no id"),
        (3, "x y", None, None, "no name"),
    ]


def test_a_node_comes_from_its_latest_file_and_is_not_its_own_parent():
    nodes = "('a', 'Old', 'b', 0), ('a', 'New', 'a', 1), ('a', 'New', 'a', 1), ('b', 'Kept', 'a', 0)"
    given = {"editions(id, name, parent_id, file_index)": nodes}
    assert rows("ingest/latest_taxonomy", given) == [("a", "New", None), ("b", "Kept", "a")]


def test_a_row_delivered_twice_is_kept_once():
    given = {"delivered(user_id, page)": "('u', NULL), ('u', NULL), ('u', 2)"}
    assert rows("ingest/distinct_rows", given) == [("u", 2), ("u", None)]


def test_each_unclear_date_is_sampled_once():
    unclear = "'day and month not stated'"
    times = f"('03/04/26 9:00', {unclear}), ('03/04/26 8:00', {unclear}), ('13/04/26', {unclear}), ('x', 'no time')"
    assert rows("ingest/unclear_dates", {"checked(written_ts, reason)": times}) == [
        ("03/04/26 9:00",),
        ("13/04/26",),
    ]


def test_a_new_versions_days_come_in_order_with_their_first_and_last_time():
    times = "(TIMESTAMP '2026-01-06 00:00'), ('2026-01-05 23:59:59.5'), ('2026-01-05 08:00')"
    assert rows("ingest/later_days", {"later(ts)": times}) == [
        ("2026-01-05", 2, "2026-01-05 08:00:00.000000", "2026-01-05 23:59:59.500000"),
        ("2026-01-06", 1, "2026-01-06 00:00:00.000000", "2026-01-06 00:00:00.000000"),
    ]
