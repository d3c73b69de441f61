import pytest

from interest_tasks.errors import UserError
from interest_tasks.interests.artifacts import LABELS, LabelFacts
from interest_tasks.interests.label import Label
from interest_tasks.storage.workspace import Workspace

VERSIONS = {
    "first": {"golf": [], "tennis": [], "chess": []},
    "same": {"chess": [], "golf": [], "tennis": []},
    "merged": {"golf": ["tennis"], "chess": []},
    "other": {"golf": [], "sailing": []},
}
"""Each version's labels, with the labels that were merged into them."""


@pytest.fixture
def questions():
    return []


@pytest.fixture
def review(tmp_path, monkeypatch, questions):
    """Asks a person who rejects everything."""
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path / "airflow"))
    from interest_tasks.runtime import approval

    def reject(**question):
        questions.append(question)
        return {"chosen_options": ["Reject"], "timedout": False}

    monkeypatch.setattr(approval, "request_input", reject)
    ws = Workspace.create(tmp_path / "workspace", "[operations]\napproval = true")
    for version, labels in VERSIONS.items():
        table = [Label(name, name, [], [], aliases=merged) for name, merged in labels.items()]
        ws.record(
            LABELS.at(version),
            version,
            LabelFacts(table=table, language="en", refused={}, cutoffs={}, cut={}),
        )
    return lambda version, live: approval.review(ws, version, live)


@pytest.mark.parametrize("version", ["same", "merged"])
def test_no_one_is_asked_when_no_label_appears_or_vanishes(review, questions, version):
    review(version, "first")
    assert questions == []


def test_the_question_counts_against_the_live_version_and_names_it(review, questions):
    with pytest.raises(UserError, match="was rejected"):
        review("other", "first")
    assert questions[0]["subject"] == "Version other: 1 new and 2 vanished labels, compared with first"
    assert "    sailing\n" in questions[0]["body"]
