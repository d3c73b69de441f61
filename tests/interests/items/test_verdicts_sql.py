"""From searches and events to the labels that each item belongs to."""

from datetime import date

import pytest

from tests.sql_rows import rows

VERDICT = "(item_id, label_id, strength, view_weight, on_topic, belongs, user_id)"


def leads(searches, events, columns="item_id, query"):
    tables = {
        "people_searches(user_id, ts, query, search_id)": searches,
        "people_events(user_id, ts, item_id, search_id)": events,
        "voters(item_id, people)": "('settled', 1), ('settled', 1), ('named', 1)",
    }
    return rows("interests/profiles/items/leads", tables, columns, minutes=30, people=2)


def at(time, day=1):
    return f"TIMESTAMP '2006-03-0{day} {time}'"


def test_an_event_follows_its_own_search_or_else_the_users_last_in_the_half_hour_before():
    searches = f"""('a', {at("10:00")}, 'golf', 's1'), ('a', {at("10:10")}, 'sofa', 's2'),
        ('a', {at("10:10")}, 'rug', NULL), ('b', {at("10:39")}, 'lamp', 's3')"""
    events = f"""('a', {at("15:00")}, 'named', 's1'), ('a', {at("10:40")}, 'just in time', NULL),
        ('a', {at("10:40:01")}, 'too late', NULL), ('a', {at("09:59")}, 'too early', NULL),
        ('a', {at("10:05")}, 'wrong id', 's3'), ('a', {at("10:05")}, 'settled', 's1')"""
    assert leads(searches, events) == [("just in time", "rug"), ("named", "golf"), ("wrong id", "golf")]


def test_an_id_that_is_kept_for_a_visit_leads_from_one_search_and_not_from_all():
    searches = f"('a', {at('10:00')}, 'golf', 'visit'), ('a', {at('10:10')}, 'sofa', 'visit')"
    events = f"""('a', {at("10:09")}, 'club', 'visit'), ('a', {at("10:10")}, 'couch', 'visit'),
        ('a', {at("09:59")}, 'slow clock', 'visit')"""
    assert leads(searches, events) == [("club", "golf"), ("couch", "sofa"), ("slow clock", "golf")]


def test_a_lead_comes_once_with_its_latest_day():
    searches = f"('a', {at('23:50')}, 'golf', 's')"
    events = f"('a', {at('23:55')}, 'club', 's'), ('a', {at('00:05', day=2)}, 'club', NULL)"
    assert leads(searches, events, "*") == [("a", "club", "golf", date(2006, 3, 2))]


def test_first_leads_keep_all_queries_of_as_many_people_as_an_item_still_lacks():
    given = [(user, item, query, 1) for user in "abcdef" for item in "xy" for query in ("golf", "iron")]
    tables = {"all_leads(user_id, item_id, query, day)": ", ".join(map(repr, given))}
    tables["voters(item_id, people)"] = "('y', 1), ('y', 1)"
    chosen = rows("interests/profiles/items/first_leads", tables, "item_id, user_id", people=3)
    assert [item for item, _ in chosen] == list("xxxxxxyy")
    assert len(set(chosen)) == 4


def test_an_item_is_sensitive_by_its_share_of_people_and_not_by_one_persons_searches():
    tables = {
        "all_leads(user_id, item_id, query)": """
            ('a', 'sofa', 'hiv'), ('a', 'sofa', 'hiv test'),
            ('a', 'kit', 'hiv'), ('b', 'kit', 'hiv'), ('c', 'kit', 'kit'), ('c', 'kit', 'kits'),
            ('a', 'soap', 'hiv'), ('b', 'soap', 'hiv'), ('c', 'soap', 'soap'), ('d', 'soap', 'soap')""",
        "sensitive_queries(query)": "('hiv'), ('hiv test')",
    }
    assert rows("interests/profiles/items/sensitive_items", tables, share=1 / 3, doubt=3) == [("kit",)]


def test_the_harmless_catalogue_has_no_sensitive_item_and_no_null():
    tables = {
        "items(item_id, title, category)": "('a', 'Sofa', NULL), ('b', NULL, 'Golf'), ('kit', 'Kit', 'Tests')",
        "sensitive_items(item_id)": "('kit')",
    }
    assert rows("interests/profiles/items/harmless_catalogue", tables) == [
        ("a", "Sofa", ""),
        ("b", "", "Golf"),
    ]


def test_leads_are_kept_only_for_harmless_items_that_the_catalogue_does_not_explain():
    opened = ("clear", "vague", "hidden by its title", "unlisted", "unlisted and sensitive")
    tables = {
        "all_leads(user_id, day, item_id, query)": ", ".join(f"('a', 1, '{item}', 'q')" for item in opened),
        "items(item_id)": "('clear'), ('vague'), ('hidden by its title')",
        "catalogue(item_id, understood)": "('clear', true), ('vague', false)",
        "sensitive_items(item_id)": "('unlisted and sensitive')",
    }
    assert rows("interests/profiles/items/harmless_leads", tables, "item_id") == [("unlisted",), ("vague",)]


def test_each_person_has_one_vote_on_an_item_and_a_rare_item_names_its_latest_visitor():
    tables = {
        "leads(user_id, item_id, query, day)": """
            ('a', 'club', 'golf', 1), ('a', 'club', 'iron', 1), ('a', 'club', 'putter', 1),
            ('b', 'club', 'golf', 1), ('c', 'club', 'sofa', 1), ('d', 'club', 'unjudged', 1),
            ('a', 'rare', 'golf', 2), ('b', 'rare', 'unjudged', 1)""",
        "query_verdicts(query, label_id, strength, on_topic)": """
            ('golf', 'golf', 1.0, true), ('iron', 'golf', 1.0, true), ('putter', 'golf', 1.0, true),
            ('sofa', 'sofa', 0.4, true), ('golf', 'sport', 0.5, false)""",
    }
    bars = {"share": 0.5, "least_people": 2, "common": 4, "most_people": 16, "faintest": 0.1}
    expected = [
        ("club", "golf", 2 / 5, 0.5, True, True, None),
        ("club", "sport", (0.5 / 3 + 0.5) / 5, 0.5, False, False, None),
        ("rare", "golf", 1 / 3, 0.125**0.5, False, True, "a"),
        ("rare", "sport", 0.5 / 3, 0.125**0.5, False, False, "a"),
    ]
    found = rows("interests/profiles/items/lead_verdicts", tables, **bars)
    assert found == [pytest.approx(row, abs=1e-5) for row in expected]


def test_a_thing_takes_only_the_items_that_are_one_and_a_topic_takes_all_that_are_on_topic():
    tables = {
        "title_verdicts(item_id, label_id, strength, on_topic, is_one, filed, advertiser)": """
            ('sofa', 'sofa', 1, true, true, false, false), ('cover', 'sofa', 1, true, false, true, false),
            ('couch', 'sofa', 1, true, NULL, true, false), ('stool', 'sofa', 1, true, NULL, false, false),
            ('sofa', 'furniture', 1, true, NULL, false, false), ('cover', 'furniture', 1, true, NULL, false, false),
            ('club', 'golf', 1, true, false, false, false), ('racket', 'golf', 1, false, NULL, true, false),
            ('veil', 'wedding', 1, true, NULL, false, true)""",
        "lineage(label_id, above)": """
            ('sofa', 'sofa'), ('sofa', 'furniture'), ('furniture', 'furniture'), ('golf', 'golf'),
            ('wedding', 'wedding')""",
    }
    columns = "item_id, label_id, belongs"
    found = rows("interests/profiles/items/catalogue_verdicts", tables, columns, thing=0.5, view_weight=1)
    assert found == [
        ("club", "golf", True),
        ("couch", "sofa", True),
        ("cover", "furniture", False),
        ("cover", "sofa", False),
        ("racket", "golf", False),
        ("sofa", "furniture", True),
        ("sofa", "sofa", True),
        ("stool", "sofa", False),
        ("veil", "wedding", True),
    ]


def test_queries_add_evidence_to_a_catalogued_item_but_do_not_say_what_it_is():
    tables = {
        "catalogue(item_id)": "('club')",
        f"catalogue_verdicts{VERDICT}": "('club', 'golf', 2, 9, false, false, NULL::VARCHAR)",
        f"lead_verdicts{VERDICT}": """
            ('club', 'golf', 3, 5, true, true, 'a'), ('club', 'gift', 1, 5, true, true, 'a'),
            ('unlisted', 'golf', 1, 4, false, true, NULL)""",
    }
    assert rows("interests/profiles/items/item_verdicts", tables) == [
        ("club", "gift", 1, 5, True, False, "a"),
        ("club", "golf", 3, 5, True, False, None),
        ("unlisted", "golf", 1, 4, False, True, None),
    ]


def test_an_items_labels_are_the_published_ones_that_it_belongs_to():
    verdicts = {"item_verdicts(item_id, label_id, belongs)": "('club', 'l1', true), ('club', 'l2', false)"}
    assert rows("interests/profiles/items/item_labels", verdicts) == [("club", "l1")]
    published = {
        "published.item_labels(item_id, label_id)": "('club', 'l1'), ('club', 'dropped')",
        "published.labels(label_id, label)": "('l1', 'golf'), ('l2', 'sofa')",
    }
    assert rows("views/item_labels", published) == [("club", "golf", "l1")]


def test_a_log_without_events_has_the_columns_of_verdicts_and_no_row():
    columns = "item_id, label_id, strength, view_weight, on_topic, belongs"
    assert rows("interests/profiles/items/no_verdicts", {}, columns) == []


def test_a_category_counts_each_person_who_opened_anything_under_it_once():
    tables = {
        "items(item_id, category)": """
            ('sofa', 'Home/Sofas'), ('rug', 'Home/Rugs'), ('club', 'Golf'), ('blank', ''), ('none', NULL)""",
        "people_events(user_id, item_id)": "('a', 'sofa'), ('a', 'sofa'), ('a', 'rug'), ('b', 'rug'), ('c', 'none')",
    }
    assert rows("interests/labels/categories", tables) == [
        ("Golf", "Golf", None, 0),
        ("Home", "Home", None, 2),
        ("Home/Rugs", "Rugs", "Home", 2),
        ("Home/Sofas", "Sofas", "Home", 1),
    ]
