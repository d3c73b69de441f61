from pathlib import Path

import duckdb
import pytest

from interest_tasks import pipeline
from interest_tasks.errors import UserError
from interest_tasks.interests import edits
from interest_tasks.interests.artifacts import THEMES
from interest_tasks.interests.labels import labels
from interest_tasks.interests.model import Model
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.terms.vocabulary import Vocabulary
from interest_tasks.storage import pointers
from interest_tasks.storage.workspace import Workspace
from tests.workspaces import rows


@pytest.fixture(scope="module")
def planted(small_log):
    truth = Path(small_log["searches"]).parent / "truth" / "interests.parquet"
    return duckdb.sql("FROM read_parquet(?)", params=[str(truth)]).df()


@pytest.fixture(scope="module")
def model(built):
    return Model.open(built, pointers.require_version(built))


def preview(ws, text, *overrides):
    choice = labels.preview(Workspace.open(ws.root, overrides), edits.parse(text))
    return {label.label: label for label in choice.labels}, choice.refused


def test_planted_interests_become_labels_and_generic_words_do_not(model, planted):
    keywords = {word for label in model.labels for word in label.keywords}
    wanted = set(planted["interest"][~planted["sensitive"]])
    assert len(wanted & keywords) >= 0.9 * len(wanted)
    assert "real estate" in keywords
    assert not keywords & {"estate", "new", "free", "sale", "best", "review"}


def test_places_and_sites_are_told_apart_and_ranked_last(model):
    kinds = {label.label: label.kind for label in model.labels}
    assert (kinds["california"], kinds["amazon"], kinds["fishing"]) == ("place", "site", "interest")
    ranked = [label.kind != "interest" for label in model.labels]
    assert ranked == sorted(ranked)


def test_a_description_is_made_of_the_interests_own_words(model, planted):
    [fishing] = (label for label in model.labels if label.label == "fishing")
    words = set(planted.set_index("interest").loc["fishing", "words"])
    assert sum(phrase.removeprefix("fishing ") in words for phrase in fishing.description[:5]) >= 4
    assert fishing.label_id in model.labels_for("lure")


def test_no_word_of_a_sensitive_interest_is_published(model, planted):
    private, public = (
        {w for words in planted["words"][planted["sensitive"] == s] for w in words} for s in (1, 0)
    )
    texts = [text for label in model.labels for text in (label.label, *label.keywords, *label.description)]
    shown = {*texts, *" ".join(texts).split()}
    assert len(private - public) > 20
    assert not shown & (private - public)


def test_a_sensitive_label_is_refused_until_an_operator_allows_it(built):
    text = '[add]\ndiabetes = []\n"sweet tooth" = ["insulin"]\n[rename]\nfishing = "cancer"'
    found, refused = preview(built, text)
    assert {name for name, reason in refused.items() if "sensitive" in reason} == {
        "diabetes",
        "sweet tooth",
        "cancer",
    }
    assert "fishing" in found
    assert not found.keys() & refused.keys()
    assert "diabetes" in preview(built, text, 'labels.allow=["Diabetes"]')[0]


def test_allowing_a_label_does_not_allow_sensitive_seeds(built):
    found, refused = preview(built, '[add]\npoker = ["insulin"]', 'labels.allow=["poker"]')
    assert "sensitive" in refused["poker"]
    assert found["poker"].keywords == ["poker"]


def test_a_seed_that_few_people_typed_is_not_shown(built):
    words = Vocabulary(built, Plan.open(built, pointers.require_version(built))).table.to_pylist()
    hidden = Model.open(built, pointers.require_version(built)).sensitive([w["spelling"] for w in words])
    rare = next(w["spelling"] for w, skip in zip(words, hidden, strict=True) if w["users"] == 3 and not skip)
    assert preview(built, f'[add]\nrods = ["fishing", "{rare}"]')[0]["rods"].keywords.count(rare) == 0


def test_a_merge_cannot_smuggle_in_a_sensitive_word(built):
    assert preview(built, '[merge]\nfishing = ["poker"]')[0]["fishing"].keywords == ["fishing"]


def test_edits_drop_merge_rename_and_add(built, model):
    before = {label.label: label for label in model.labels}
    found, refused = preview(
        built,
        """drop = ["Weddings"]
        merge = { Angling = ["gardening"] }
        rename = { fishing = "Angling" }
        add = { "two wheels" = ["bike", "motorcycle"], "lunar rovers" = [] }""",
    )
    assert not found.keys() & {"wedding", "gardening", "fishing", "lunar rovers"}
    assert found["Angling"].label_id == before["fishing"].label_id
    assert before["gardening"].label_id in found["Angling"].aliases
    assert {"fishing", "gardening"} <= set(found["Angling"].keywords)
    assert found["two wheels"].advertiser
    assert "Give seed keywords" in refused["lunar rovers"]


def test_a_label_can_take_the_name_of_a_dropped_one(built, model):
    ids = {label.label: label.label_id for label in model.labels}
    found, _ = preview(built, 'drop = ["golf"]\n[rename]\nfishing = "golf"')
    assert found["golf"].label_id == ids["fishing"]
    assert ids["golf"] not in {label.label_id for label in found.values()}


def test_an_added_label_has_members_without_clustering_again(workspace):
    corpora = workspace.manifests("corpora")
    workspace.write(edits.FILE, b'[add]\n"two wheels" = ["bike", "motorcycle"]')
    pipeline.relabel(workspace)
    assert not workspace.manifest(pipeline.assign(workspace).shard(THEMES, 0))
    assert rows(workspace, "SELECT users > 50 FROM labels WHERE label = 'two wheels'") == [(True,)]
    assert workspace.manifests("corpora") == corpora


@pytest.mark.parametrize("text", ["drop = 'golf'", "[droop]", "drop = ["])
def test_a_broken_edits_file_is_named(text):
    with pytest.raises(UserError, match=r"labels\.toml"):
        edits.parse(text)
