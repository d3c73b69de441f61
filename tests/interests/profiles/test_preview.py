import pytest

import interest_tasks as it
from interest_tasks import pipeline
from interest_tasks.audiences import curation
from interest_tasks.interests import edits
from interest_tasks.interests.labels import labels
from interest_tasks.interests.labels.screen import Screen, Verdict
from interest_tasks.interests.meaning import briefs
from interest_tasks.storage.workspace import Workspace
from tests.commands import command
from tests.workspaces import create, rows


def brief(ws, name, *seeds, without=()):
    return it.preview(ws, it.Change("add", name, seeds, exclusions=without)).brief


def test_a_preview_stores_nothing_and_has_the_size_that_adding_gives(workspace):
    before = workspace.manifests()
    whole = brief(workspace, "two wheels", "bike", "penny farthing")
    found = brief(workspace, "two wheels", "bike", "penny farthing", without=("cycling",))
    assert (workspace.manifests(), workspace.read(edits.FILE)) == (before, None)
    assert (found.label.keywords, found.missing_seeds) == (["bike"], ["penny farthing"])
    assert any("cycling" in query for query, _ in whole.queries)
    assert not any("cycling" in text for text in [*dict(found.queries), *found.phrases])
    assert found.users < whole.users

    said = command(
        "labels", "add", "two wheels", "bike,penny farthing", "--not", "cycling", "-w", workspace.root
    )
    for part in (f"{found.users} today", "penny farthing", found.queries[0][0], "--not"):
        assert part in said
    assert edits.read(workspace).exclude == {"two wheels": ["cycling"]}
    assert rows(workspace, "SELECT users FROM labels WHERE label = 'two wheels'") == [(found.users,)]
    assert brief(workspace, "Two Wheels").users == found.users
    command("labels", "undo", "add", "two wheels", "--later", "-w", workspace.root)
    assert edits.read(workspace) == edits.Edits()


def test_only_what_five_people_typed_is_shown_and_nothing_sensitive(built):
    found = brief(built, "two wheels", "bike")
    typed = rows(built, "SELECT DISTINCT lower(query), user_id FROM searches")
    assert found.queries
    for text, users in found.queries:
        assert 5 <= users <= sum(query == text for query, _ in typed)
    for text in found.phrases:
        assert len({user for query, user in typed if all(word[:-1] in query for word in text.split())}) >= 5


def test_a_query_that_may_be_sensitive_is_not_shown(built, monkeypatch):
    shown, verdicts = list(dict(brief(built, "two wheels", "bike").queries)), Screen.verdicts

    def doubting_phrases(screen, keywords):
        found = zip(keywords, verdicts(screen, keywords), strict=True)
        return [Verdict("suspect", "is odd") if len(keyword) > 1 else verdict for keyword, verdict in found]

    monkeypatch.setattr(Screen, "verdicts", doubting_phrases)
    found = brief(built, "two wheels", "bike")
    assert any(" " in text for text in shown)
    assert not any(" " in text for text in [*dict(found.queries), *found.phrases])


def test_a_brief_needs_no_seed_and_no_fresh_choice_of_labels(workspace, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr(labels, "choose")
        found = brief(workspace, "people who go fishing")
    command("labels", "add", "people who go fishing", "-w", workspace.root)
    [(keywords, users)] = rows(workspace, "SELECT keywords, users FROM labels WHERE label LIKE 'people who%'")
    assert "fishing" in keywords
    assert (keywords, users) == (found.label.keywords, found.users)
    assert users > 20


@pytest.mark.slow
def test_a_preview_shows_what_else_changed_settings_would_do(built):
    fewer = Workspace.open(built.root, ["labels.max_labels=3"])
    assert it.preview(fewer, it.Change("add", "two wheels", ("bike",))).gone


def test_striking_out_words_that_nobody_types_leaves_a_found_label_as_it_is(built):
    [(name, users)] = rows(built, "SELECT label, users FROM labels ORDER BY rank LIMIT 1")
    found = brief(built, name, without=("penny farthing",))
    assert (found.label.is_topic, found.users) == (False, users)


def test_a_found_label_keeps_what_was_merged_into_it_when_words_are_struck_out(workspace):
    curation.record(workspace, it.Change("merge", "cycling", ("fishing",)))
    effect = it.curate(workspace, it.Change("add", "cycling", exclusions=("helmet",)))
    assert (effect.new, len(effect.merged)) == ([], 1)
    assert effect.brief.users == it.estimate(workspace, "cycling").users
    assert brief(workspace, "cycling").users == effect.brief.users


@pytest.mark.slow
def test_a_taxonomys_label_keeps_its_id_and_its_childrens_members(small_log, tmp_path):
    (tmp_path / "taxonomy.csv").write_text("id,name,parent_id\n1,Cycling,\n2,Fishing,1\n")
    ws = create(
        tmp_path / "workspace", {"searches": small_log["searches"], "taxonomy": tmp_path / "taxonomy.csv"}
    )
    pipeline.run(ws)
    found = it.curate(ws, it.Change("add", "Cycling", exclusions=("helmet",))).brief
    assert rows(ws, "SELECT label_id, users FROM labels WHERE label = 'Cycling'") == [("1", found.users)]
    assert not it.label_details(ws, "1").listing.advertiser
    assert any("fishing" in query for query, _ in found.queries)


def test_a_briefs_keyword_can_be_struck_out_but_not_to_hide_that_it_is_sensitive(built, monkeypatch):
    def suggest(*words):
        monkeypatch.setattr(briefs, "keywords", lambda space, *_: [(space.index[word],) for word in words])

    suggest("fishing", "poker", "guitar")
    assert brief(built, "hobbyists").label.keywords == ["fishing", "guitar"]
    assert brief(built, "hobbyists", without=("fishing",)).label.keywords == ["guitar"]
    suggest("poker", "guitar")
    with pytest.raises(it.UserError, match="sensitive"):
        brief(built, "hobbyists", without=("poker",))


def test_a_drop_takes_the_exclusions_along(tmp_path):
    ws = Workspace.create(tmp_path)
    curation.record(ws, it.Change("add", "boating", ("lake",), exclusions=("lake tahoe",)))
    curation.record(ws, it.Change("drop", "Boating"))
    assert edits.read(ws) == edits.Edits(drop=["boating"])


def test_a_brief_that_would_be_held_says_why_and_shows_nothing(built):
    effect = it.preview(built, it.Change("add", "viral load", ("bike",)))
    assert (effect.new, effect.brief.users, effect.brief.queries) == ([], None, ())
    assert "suggests a sensitive topic" in effect.held[0].reason
    assert effect.held[0].reason in command(
        "labels", "add", "viral load", "bike", "--dry-run", "-w", built.root
    )


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (["people with diabetes"], "sensitive"),
        (["xylophones"], "Give seed keywords"),
        (["mallets", "xylophone", "marimba"], "xylophone, marimba"),
        ([" "], "one line of text"),
    ],
)
def test_a_brief_that_cannot_be_a_label_says_why(built, given, message):
    with pytest.raises(it.UserError, match=message):
        brief(built, *given)
