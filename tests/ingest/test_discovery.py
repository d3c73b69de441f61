from datetime import date

import fsspec
import pytest

from interest_tasks.errors import UserError
from interest_tasks.ingest.discovery import find

DAY = date(2026, 3, 1)


@pytest.mark.parametrize(
    ("pattern", "name", "day"),
    [
        ("logs", "logs/deep/a.csv", None),
        ("logs/*.csv", "logs/a.csv", None),
        ("logs/**/*.csv", "logs/x/y/a.csv", None),
        ("logs/it's [final].csv", "logs/it's [final].csv", None),
        ("logs/{date}.csv", "logs/2026-03-01.csv", DAY),
        ("logs/events_{date:%Y%m%d}*.json", "logs/events_20260301000000000007.json", DAY),
        ("logs/{date:%Y/%m/%d}/*", "logs/2026/03/01/a.csv", DAY),
        ("logs/dt={date}", "logs/dt=2026-03-01/part-0", DAY),
        ("logs/{date:%Y}/{date}.csv", "logs/2026/2026-03-01.csv", DAY),
    ],
)
def test_a_pattern_finds_its_files_and_not_the_litter_beside_them(tmp_path, pattern, name, day):
    target = tmp_path / name
    target.parent.mkdir(parents=True)
    for path in (target.name, "_SUCCESS", ".hidden.csv", "~$a.csv", "README.txt", f"{target.name}.part"):
        target.with_name(path).touch()
    assert [(file.path, file.day) for file in find(pattern, str(tmp_path))] == [(str(target), day)]


def test_sources_can_be_on_any_file_system(site):
    fsspec.filesystem("memory").pipe_file("/discovery/a.csv", b"user_id,ts,query\nu,2026-03-01,tea\n")
    assert site.searches(path="memory://discovery/*.csv").load().queries() == ["tea"]


def test_brackets_in_the_folder_that_a_pattern_starts_from_are_not_a_glob(tmp_path):
    (folder := tmp_path / "shop [eu]").mkdir()
    (folder / "2026-03-01.csv").touch()
    assert [(file.name, file.day) for file in find("{date}.csv", str(folder))] == [("2026-03-01.csv", DAY)]


def test_a_glob_over_the_workspace_leaves_out_the_workspaces_own_files(site):
    site.searches("u,2026-03-01,tea", path="..").load()
    assert [file.name for file in find("..", site.ws.location)] == ["../searches/a.csv"]


@pytest.mark.parametrize(
    ("pattern", "message"),
    [("data/*.csv", "own data folder"), ("../searches/{date:%d%b%Y}.csv", "in digits")],
)
def test_a_path_that_cannot_work_is_explained(site, pattern, message):
    with pytest.raises(UserError, match=message):
        site.searches(file="01Mar2026.csv", path=pattern).load()
