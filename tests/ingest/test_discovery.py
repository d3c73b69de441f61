import os
import threading
from datetime import date
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem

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


@pytest.mark.parametrize(
    ("pattern", "name", "day"),
    [
        ("logs", "logs/searches-20260301.csv", DAY),
        ("logs/*/*.csv", "logs/dt=2026-03-01/a.csv", DAY),
        ("logs/2026-03-01.csv", "logs/2026-03-01.csv", DAY),
        ("2026-03-01/logs", "2026-03-01/logs/a.csv", None),
        ("2026-03-01/*.csv", "2026-03-01/a.csv", None),
        ("2026-03-01/a.csv", "2026-03-01/a.csv", None),
    ],
)
def test_a_date_names_a_file_unless_it_is_in_a_folder_that_the_pattern_spells_out(
    tmp_path, pattern, name, day
):
    (tmp_path / name).parent.mkdir(parents=True)
    (tmp_path / name).touch()
    assert [file.named_day for file in find(pattern, str(tmp_path))] == [day]


@pytest.fixture
def web(site):
    """The site's folder, from a server that cannot send a part of a file."""
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site.root)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    "path", ["/2026-03-01.csv", "/2026-03-01.csv?key=1", "/*.csv", "/{date}.csv", "/", ""]
)
def test_a_source_on_a_web_server_is_read_and_a_change_of_the_same_size_is_seen(site, web, path):
    site.searches("u,2026-03-01,tea", file="2026-03-01.csv", path=f"{web}/searches{path}")
    assert site.load().queries() == ["tea"]
    assert find(f"{web}/searches{path}", "/w") == find(f"{web}/searches{path}", "/w")
    assert site.searches("u,2026-03-01,pea", file="2026-03-01.csv").load().queries() == ["pea"]


def test_a_large_file_is_read_in_any_order_from_a_web_server(site, web):
    site.put("searches/a.csv", content := os.urandom(6 * 2**20))
    with find(f"{web}/searches/a.csv", "/w")[0].open() as file:
        file.seek(-8, os.SEEK_END)
        assert file.read() == content[-8:]
    assert find(f"{web}/searches/b.csv", "/w") == []


class LikeAzure(MemoryFileSystem):
    """Its `find` gives a list for a single file, even when asked for details."""

    protocol = "likeazure"

    @classmethod
    def _strip_protocol(cls, path):
        return super()._strip_protocol(path.removeprefix("likeazure://"))

    def find(self, path, *args, **kwargs):
        return [path] if self.isfile(path) else super().find(path, *args, **kwargs)

    def info(self, path, **kwargs):
        if "private" in path:
            raise PermissionError("Forbidden")
        return super().info(path, **kwargs)


@pytest.mark.parametrize("path", ["box/a.csv", "box/*.csv", "box"])
def test_a_store_that_lists_a_single_file_without_details_is_read(site, path):
    fsspec.register_implementation("likeazure", LikeAzure, clobber=True)
    LikeAzure().pipe_file("/box/a.csv", b"user_id,ts,query\nu,2026-03-01,tea\n")
    assert site.searches(path=f"likeazure://{path}").load().queries() == ["tea"]
    with pytest.raises(UserError, match="denied"):
        find("likeazure://private/a.csv", "/w")
