"""The docs' `sh` blocks are run, and their tables and links are checked."""

import re
import shutil

import pytest
from pydantic import BaseModel

from interest_tasks import pipeline
from interest_tasks.resources import ROOT
from interest_tasks.settings import Settings
from interest_tasks.settings.audiences import Destination
from interest_tasks.settings.logs import Columns, Source
from interest_tasks.simulate.logs import simulate
from interest_tasks.simulate.scenario import DEMO
from tests.commands import command, shown_on
from tests.workspaces import create

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs")
    pipeline.run(create(folder / "demo", simulate(folder / "logs", DEMO), "holdout_days=14"))
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if shown_on(page)], ids=lambda page: page.name)
def test_the_commands_on_a_page_work(page, demo, tmp_path, monkeypatch):
    (tmp_path / "logs").symlink_to(demo / "logs")
    monkeypatch.setenv("INTEREST_TASKS_WORKSPACE", str(shutil.copytree(demo / "demo", tmp_path / "demo")))
    monkeypatch.chdir(tmp_path)
    for words in shown_on(page):
        command(*words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_paths_lead_somewhere(page):
    text = page.read_text()
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall("^#+ (.*)", linked.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w\- ]", "", heading).replace(" ", "-") for heading in headings]
    for path in re.findall(
        r"`((?:interests|ingest|sessions|storage|evaluation|text|clicks|audiences|operations)/[\w/]+\.py)`",
        text,
    ):
        assert (ROOT / "src" / "interest_tasks" / path).exists(), path


def settings_rows(model, prefix=""):
    for name, field in model.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from settings_rows(type(field.default), f"{prefix}{name}.") if name != "columns" else ()
        else:
            default = field.get_default(call_default_factory=True)
            default = str(default).lower() if isinstance(default, bool) else default
            shown = "" if default is None or field.is_required() else f"`{default}`"
            meaning = " ".join(field.description.split()).replace("|", r"\|")
            yield f"| `{prefix}{name}` | {shown} | {meaning} |"


def test_every_setting_is_listed_with_its_default_and_meaning():
    listed = (ROOT / "docs" / "configuration.md").read_text().splitlines()
    expected = [*settings_rows(Settings), *settings_rows(Source), *settings_rows(Columns, "columns.")]
    expected += settings_rows(Destination)
    assert sorted(line for line in listed if line.startswith("| `")) == sorted(expected)
