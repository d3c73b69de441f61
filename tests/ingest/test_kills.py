import shutil
from itertools import count

import pytest

from interest_tasks.storage.folder import Folder

ROWS = [f"u,2026-03-0{day} {clock}:01,q{day}" for day in (1, 2) for clock in ("00:05", "23:50")]


@pytest.mark.slow
def test_a_correction_that_is_killed_at_any_write_is_finished_by_the_next_run(site, monkeypatch):
    site.searches(*ROWS[:3], "u,2026-03-02 10:00:01,typo").load().searches(*ROWS, "u,2026-03-03 00:05:01,new")
    workspace = site.root / "workspace"
    before = shutil.copytree(workspace, site.root / "before")
    write, writes = Folder.write, []

    def dying(*args, **kwargs):
        if len(writes) == allowed:
            raise KeyboardInterrupt
        writes.append(write(*args, **kwargs))

    for allowed in count():  # noqa: B007
        writes.clear()
        with monkeypatch.context() as patch:
            patch.setattr(Folder, "write", dying)
            try:
                site.load()
                break
            except KeyboardInterrupt:
                pass
        site.ws.collect_garbage(grace_seconds=0)
        assert site.load().queries() == ["q1", "q1", "q2", "q2", "new"]
        assert site.column("SELECT searches FROM sessions ORDER BY started_at") == [1, 2, 2]
        shutil.rmtree(workspace)
        shutil.copytree(before, workspace)
    assert allowed >= 8
