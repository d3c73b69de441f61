import shutil
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

import pytest

from interest_tasks import pipeline
from interest_tasks.audiences.define import definitions
from interest_tasks.audiences.export import exports
from interest_tasks.runtime import demo
from interest_tasks.simulate.scenario import SMALL
from interest_tasks.storage.workspace import Workspace

SCENARIO = replace(SMALL, searches=12_000, users=400, days=16, interests=8)
SETTINGS = f"holdout_days = 4\n{demo.SETTINGS}min_size = 5\n"


@dataclass
class Site:
    """A published workspace whose last day's files have not come yet."""

    folder: Path
    last_day = SCENARIO.start + timedelta(SCENARIO.days - 1)

    def open(self, *overrides):
        return Workspace.open(self.folder / "workspace", overrides)

    def file(self, source, day=last_day):
        return self.folder / "logs" / source / f"{day}.csv"

    def deliver(self):
        for source in ("searches", "impressions"):
            shutil.copy(self.folder / f"late-{source}", self.file(source))


@pytest.fixture(scope="session")
def restore_site(tmp_path_factory):
    """Puts the site back as it was, in the same place: plans hold their files' full paths."""
    site, saved = Site(tmp_path_factory.mktemp("site")), tmp_path_factory.mktemp("saved")
    demo.prepare(site.folder, SCENARIO).write("interest-tasks.toml", SETTINGS.encode())
    for source in ("searches", "impressions"):
        site.file(source).rename(site.folder / f"late-{source}")
    pipeline.run(site.open())
    definitions.save(site.open(), "Cyclists", "cycling")
    exports.export_saved(site.open())
    shutil.copytree(site.folder, saved, dirs_exist_ok=True)

    def restore():
        shutil.rmtree(site.folder)
        shutil.copytree(saved, site.folder)
        return site

    return restore


@pytest.fixture
def site(restore_site):
    return restore_site()
