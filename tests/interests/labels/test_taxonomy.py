import csv

import pandas as pd
import pytest

from interest_tasks.errors import UserError
from interest_tasks.interests import parameters
from interest_tasks.interests.label import Label, label_id
from interest_tasks.interests.labels.taxonomy import Node
from tests.interests.labels.surveys import THEMES, Log


@pytest.fixture(scope="module")
def log(encoder):
    return Log([*THEMES, *[["renters"], ["poker", "poker chips"]] * 8], encoder)


def from_nodes(log, nodes, **edits):
    return {one.label_id: one for one in log.labels(nodes=nodes, **edits).values() if one.advertiser}


def test_supported_nodes_keep_their_ids_and_go_under_the_nearest_supported_ancestor(log):
    nodes = [
        Node("v", "Cars & Vans"),
        Node("m", "Cars & Vans > American Makes", "v"),
        Node("f", "Cars & Vans > American Makes > Ford", "m"),
        Node("z", "Zeppelins", "v"),
        Node("d", "Driverless Cars", "v"),
    ]
    found = from_nodes(log, nodes)
    assert {id_: (one.label, one.parent) for id_, one in found.items()} == {
        "v": ("Cars & Vans", None),
        "f": ("Ford", "v"),
    }


def test_a_heading_that_nobody_types_is_a_label_if_two_of_its_children_are(log):
    nodes = [Node("1", "Pastimes"), Node("2", "Golf", "1"), Node("3", "Cars", "1")]
    found = from_nodes(log, nodes)
    assert {id_: one.parent for id_, one in found.items()} == {"1": None, "2": "1", "3": "1"}
    assert found["1"].keywords == [found["2"].keywords[0], found["3"].keywords[0]]
    assert list(from_nodes(log, nodes[:2])) == ["2"]


def test_a_node_takes_the_place_of_a_found_label_and_answers_to_its_id(log):
    labels = log.labels(nodes=[Node("7", "Golf")])
    assert "golf" not in labels
    assert labels["Golf"].ids == {"7", label_id("golf")}


def test_paths_make_the_tree_where_there_are_no_parent_ids(log):
    assert from_nodes(log, [Node("2", "Cars > Ford"), Node("1", "Cars")])["2"].parent == "1"


def test_found_labels_go_under_a_node_only_if_it_took_their_parents_place(log):
    assert log.labels(nodes=[Node("1", "Cars")])["ford"].parent == "1"
    assert log.labels(nodes=[Node("1", "Cars & Golf")])["ford"].parent == log.labels()["ford"].parent


def test_a_node_can_be_dropped_and_its_children_stay(log):
    found = from_nodes(log, [Node("1", "Cars"), Node("2", "Ford", "1")], drop=["cars"])
    assert {id_: one.parent for id_, one in found.items()} == {"2": None}


def test_nodes_of_one_name_are_told_apart(log):
    nodes = [Node("1", "Pastimes"), Node("2", "Golf", "1"), Node("3", "Equipment"), Node("4", "Golf", "3")]
    assert [one.label for one in from_nodes(log, nodes).values()] == ["Golf (Pastimes)", "Golf (Equipment)"]


def test_a_name_does_not_depend_on_whether_its_namesake_is_supported(log):
    nodes = [
        Node("1", "Pastimes"),
        Node("2", "Golf", "1"),
        Node("3", "Dentistry"),
        Node("4", "Fillings", "3"),
    ]
    found = from_nodes(log, [*nodes, Node("5", "Golf", "4")])
    assert {id_: one.label for id_, one in found.items()} == {"2": "Golf (Pastimes)"}


def test_a_node_does_not_count_queries_that_name_its_namesakes_branch(encoder):
    shop = Log(THEMES + [["mens shoes", "men's shoes"], ["womens shoes", "women's shoes"]] * 8, encoder)
    nodes = [Node("1", "Men"), Node("2", "Shoes", "1"), Node("3", "Women"), Node("4", "Shoes", "3")]
    found = from_nodes(shop, nodes)
    assert (found["2"].exclusions[:2], found["4"].exclusions[:2]) == (["Womens", "Women"], ["Mens", "Men"])


def test_a_node_does_not_count_a_phrase_from_another_field(encoder):
    golf = [["golf", "titleist driver", "golf clubs"], ["golf driver", "golf", "putter"]]
    log = Log([*THEMES, *golf * 20, *[["impact driver", "drill", "circular saw"]] * 6], encoder)
    found = from_nodes(log, [Node("1", "Golf"), Node("2", "Drivers", "1")])
    assert found["2"].exclusions == ["impact driver"]


def test_nodes_that_nothing_tells_apart_are_one_label_with_both_ids(log):
    [label] = from_nodes(log, [Node("1", "Golf"), Node("2", "golf")]).values()
    assert label.ids >= {"1", "2"}


def test_siblings_show_a_nodes_sense_where_the_names_above_do_not(log):
    nodes = [Node("1", "Things"), Node("2", "Miscellaneous", "1"), Node("3", "Guitars", "2")]
    assert "3" not in from_nodes(log, nodes)
    assert "3" in from_nodes(log, [*nodes, Node("4", "Pianos", "2")])


def test_a_name_that_needs_its_stop_word_is_not_supported(log):
    assert from_nodes(log, [Node("1", "Fishing Out")]) == {}


def test_a_node_keeps_its_id_when_it_is_given_seeds(log):
    found = from_nodes(log, [Node("1", "Cars"), Node("2", "Ford", "1")], add={"Ford": ["sedan"]})
    assert (found["2"].parent, "sedan" in found["2"].keywords) == ("1", True)


def test_a_node_that_a_saved_audience_uses_stays_when_nobody_searched_for_it_lately(encoder):
    quiet, nodes = Log(THEMES, encoder, old=[["kayak", "kayak paddle"]] * 8), [Node("1", "Kayaks")]
    before = [Label("1", "Kayaks", ["kayak"], ["kayak"], advertiser=True)]
    assert "Kayaks" not in quiet.labels(before, nodes=nodes)
    assert quiet.labels(before, ["1"], nodes)["Kayaks"].label_id == "1"


def test_nothing_in_a_demographic_or_sensitive_branch_is_a_label(log):
    nodes = [
        Node("1", "Demographics"),
        Node("2", "Renters", "1"),
        Node("3", "Gambling"),
        Node("4", "Golf", "3"),
        Node("5", "Poker"),
        Node("6", "Religion > Guitars"),
    ]
    assert from_nodes(log, nodes) == {}


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([Node("1", "Golf", "2"), Node("2", "Dogs", "1")], "own ancestor"),
        ([Node("1", "Golf"), Node("1", "Dogs")], "two nodes with the id 1"),
    ],
)
def test_a_table_that_is_no_tree_is_refused(log, nodes, message):
    with pytest.raises(UserError, match=message):
        log.labels(nodes=nodes)


@pytest.mark.slow
def test_the_iab_taxonomy_gives_interests_on_a_real_log(outside_data, encoder):
    with (outside_data / "iab" / "audience-taxonomy-1.1.tsv").open(encoding="utf-8-sig") as file:
        rows = list(csv.reader(file, delimiter="\t"))[1:]
    searches = pd.read_csv(outside_data / "web2006" / "searches.csv.gz", nrows=30_000, keep_default_na=False)
    themes = searches.groupby(["user_id", searches["ts"].str[:10]])["query"].unique().map(list).tolist()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parameters, "MAX_TERMS", 1500)
        found = from_nodes(Log(themes, encoder), [Node(row[1], row[3], row[2] or None) for row in rows])
    paths = {row[1]: row[3] for row in rows}
    assert {"Dogs", "Furniture", "Travel"} <= {one.label for one in found.values()}
    barred = ("Demographic", "Medical", "Religio", "Politic", "Gambling", "Alcohol")
    assert not [paths[id_] for id_ in found if any(word in paths[id_] for word in barred)]


def test_the_plural_of_an_abbreviation_takes_the_place_of_its_singular(encoder):
    shop = Log(THEMES + [["tv", "plasma tv", "lcd tv"]] * 16, encoder)
    assert "tv" in shop.labels()
    labels = shop.labels(nodes=[Node("41", "TVs")])
    assert "tv" not in labels
    assert labels["TVs"].ids >= {"41", label_id("tv")}
