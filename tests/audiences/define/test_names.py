import pytest

import interest_tasks as it
from interest_tasks.audiences.rankings import publication
from interest_tasks.interests.artifacts import TOPICS
from interest_tasks.interests.profiles import search


def found(ws, text):
    return [listing.label for listing in it.labels(ws, text)]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("Guitars", "guitar"), ("guitar players", "guitar"), ("lures", "fishing"), ("fishing", "fishing")],
)
def test_a_search_goes_by_meaning(built, typed, meant):
    assert meant in found(built, typed)[:2]


def test_a_version_with_no_vectors_is_searched_without_being_trained(workspace):
    workspace.delete(f"manifests/{TOPICS.at(publication.load(workspace).version).key}.json")
    before = workspace.manifests()
    assert found(workspace, "guitar players")[0] == "guitar"
    assert "gardening" in found(workspace, "compost")
    assert workspace.manifests() == before


def test_a_sensitive_word_points_to_no_stand_in(built):
    finder = search.finder(publication.load(built).model)
    assert finder.by_usage("guitar") and not finder.by_usage("guitar diabetes")


def test_an_unknown_name_suggests_the_nearest_labels(built):
    with pytest.raises(it.UserError, match="Did you mean “guitar”") as caught:
        it.estimate(built, "cycling AND guitar players")
    assert caught.value.corrected == "cycling AND guitar"
    assert all(text == f"cycling AND {name}" for name, text in caught.value.alternatives.items())


def test_a_plural_names_its_label_but_a_negation_does_not(built):
    assert it.estimate(built, "Guitars") == it.estimate(built, "guitar")
    with pytest.raises(it.UserError, match="Did you mean “guitar”"):
        it.estimate(built, "no guitars")
