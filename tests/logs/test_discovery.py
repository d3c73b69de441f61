from datetime import date

import fsspec
import pytest

from interest_tasks.logs.discovery import find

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
    for path in (target.name, "_SUCCESS", ".hidden.csv", "~$a.csv", f"{target.name}.part"):
        target.with_name(path).touch()
    assert [(file.url, file.day) for file in find(pattern, str(tmp_path))] == [(str(target), day)]


def test_sources_can_be_on_any_file_system(site):
    fsspec.filesystem("memory").pipe_file("/discovery/a.csv", b"user_id,ts,query\nu,2026-03-01,tea\n")
    assert site.searches(path="memory://discovery/*.csv").load().queries() == ["tea"]
