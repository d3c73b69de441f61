"""A folder of log files and a workspace that reads them."""

import itertools
import os

import tomlkit

from interest_tasks.sessions.refresh import refresh
from interest_tasks.sessions.views import attach_log_views
from interest_tasks.storage.database import connect
from interest_tasks.storage.workspace import Workspace


class Site:
    """Each source's files go in a folder of its name."""

    def __init__(self, root):
        self.root = root
        self.settings = {"sources": {}}
        self.clock = itertools.count(1_800_000_000)
        Workspace.create(root / "workspace")

    def put(self, name, content, **settings):
        """Deliver `source/file`. Content is bytes, text, or a list of lines."""
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = "".join(f"{line}\n" for line in content) if isinstance(content, list) else content
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        os.utime(path, (now := next(self.clock), now))
        source = name.partition("/")[0]
        self.settings["sources"].setdefault(source, {"path": f"../{source}"}).update(settings)
        return self

    def searches(self, *rows, file="a.csv", header="user_id,ts,query", **settings):
        return self.put(f"searches/{file}", [header, *rows], **settings)

    @property
    def ws(self):
        (self.root / "workspace/interest-tasks.toml").write_text(tomlkit.dumps(self.settings))
        return Workspace.open(self.root / "workspace")

    def load(self):
        refresh(self.ws)
        return self

    def rows(self, statement):
        ws = self.ws
        with connect(ws) as con:
            attach_log_views(ws, con)
            return con.execute(statement).fetchall()

    def column(self, statement):
        return [row[0] for row in self.rows(statement)]

    def queries(self):
        return self.column("SELECT query FROM searches ORDER BY ts, user_id, query")

    def times(self):
        return self.column("SELECT ts::VARCHAR FROM searches ORDER BY ts")

    def rejects(self):
        return self.rows("SELECT line, reason FROM rejects ORDER BY file, line")
