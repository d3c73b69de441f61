import pytest

from interest_tasks.errors import UserError
from interest_tasks.interests import edits
from interest_tasks.interests.profiles.preview import preview
from tests.commands import command
from tests.workspaces import rows


def test_a_preview_stores_nothing_and_has_the_size_that_adding_gives(workspace):
    before = workspace.manifests()
    whole = preview(workspace, "two wheels", ["bike", "penny farthing"])
    found = preview(workspace, "two wheels", ["bike", "penny farthing"], ["cycling"])
    assert workspace.manifests() == before
    assert (found.label.keywords, found.missing_seeds) == (["bike"], ["penny farthing"])
    assert any("cycling" in query for query, _ in whole.queries)
    assert not any("cycling" in query for query, _ in found.queries)
    assert found.users < whole.users
    assert min(users for _, users in found.queries) >= 5

    command("labels", "add", "two wheels", "bike", "--not", "cycling", "-w", workspace.root)
    assert edits.read(workspace).exclude == {"two wheels": ["cycling"]}
    assert rows(workspace, "SELECT users FROM labels WHERE label = 'two wheels'") == [(found.users,)]
    command("labels", "undo", "add", "two wheels", "--later", "-w", workspace.root)
    assert edits.read(workspace) == edits.Edits()


def test_a_brief_needs_no_seed(workspace):
    command("labels", "add", "people who go fishing", "-w", workspace.root)
    [(keywords, users)] = rows(workspace, "SELECT keywords, users FROM labels WHERE label LIKE 'people who%'")
    assert "fishing" in keywords
    assert users > 20


@pytest.mark.parametrize(
    ("brief", "message"),
    [("people with diabetes", "sensitive"), ("xylophones", "too little"), (" ", "at least 1")],
)
def test_a_brief_that_cannot_be_a_label_says_why(built, brief, message):
    with pytest.raises(UserError, match=message):
        preview(built, brief)
