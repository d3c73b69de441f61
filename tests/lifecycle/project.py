"""A folder with logs, a workspace and exports, used through the command line."""

import itertools
import os
import time
from dataclasses import dataclass
from pathlib import Path

from interest_tasks.storage.workspace import Workspace
from tests.commands import command

MIN_SIZE = 5
SETTINGS = f"""\
holdout_days = 1
sources.searches.path = "../logs/*.csv"
sources.events.path = "../shop/*.csv"
sources.identities.path = "../links/*.csv"
audiences = {{ export_to = "../exports", min_size = {MIN_SIZE} }}
"""
_clock = itertools.count(int(time.time()))


@dataclass
class Project:
    folder: Path

    @property
    def workspace(self):
        return self.folder / "workspace"

    @property
    def exports(self):
        return self.folder / "exports"

    def open(self):
        return Workspace.open(self.workspace)

    def run(self, *words):
        return command(*words, "-w", self.workspace)

    def deliver(self, name, rows):
        path = self.folder / {"Row": "logs", "Event": "shop", "Link": "links"}[type(rows[0]).__name__] / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(",".join(map(str, row)) + "\n" for row in [rows[0]._fields, *rows]))
        os.utime(path, (now := next(_clock), now))

    def keep_days(self, days):
        (self.workspace / "interest-tasks.toml").write_text(f"{SETTINGS}privacy.retention_days = {days}\n")

    def content(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}
