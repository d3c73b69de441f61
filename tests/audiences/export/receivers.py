"""A shop whose customers have accounts, what each destination should hold, and readers of the Google files."""

import csv
import hashlib
import io
import shutil
from collections import defaultdict
from pathlib import Path

import pandas as pd
import pytest
import tomlkit

import interest_tasks as it
from interest_tasks import pipeline
from interest_tasks.storage.workspace import Workspace
from tests.audiences.define.conftest import write_shop
from tests.workspaces import create

ACCOUNT = {f"u{n}": f"c{n}" for n in range(120) if n % 4} | {"u2": "c1"}
"""u1 and u2 are one person."""
ADDRESS = {f"c{n}": f"Customer.{n}@Example.com" for n in range(120) if n % 3} | {
    "c7": "Customer.5@example.com"
}
"""c5 and c7 share one."""


@pytest.fixture(scope="session")
def shop_with_accounts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("accounts")
    sources = write_shop(folder)
    links = [(device, person, ADDRESS.get(person)) for device, person in ACCOUNT.items()]
    pd.DataFrame(links, columns=["user_id", "person_id", "email"]).to_csv(sources["identities"], index=False)
    ws = create(folder / "workspace", sources, "audiences.min_size=1")
    pipeline.run(ws)
    return ws


@pytest.fixture
def customers(shop_with_accounts, tmp_path):
    return Workspace.open(shutil.copytree(shop_with_accounts.root, tmp_path / "workspace"))


def configure(ws, min_size=10, export_to=None, **destinations):
    """The workspace with these in its settings file, and no others."""
    path = Path(ws.root, "interest-tasks.toml")
    settings = tomlkit.parse(path.read_text()).unwrap()
    settings["audiences"] = {"min_size": min_size, "destinations": destinations}
    settings["audiences"] |= {"export_to": export_to} if export_to else {}
    path.write_text(tomlkit.dumps(settings))
    return Workspace.open(ws.root)


def devices(ws, name, **options):
    return set(it.members(ws, it.read_saved(ws, name), **options)["user_id"].to_pylist())


def accounts(users):
    return {ACCOUNT[user] for user in users if user in ACCOUNT}


def hashes(users):
    own = accounts(users) & ADDRESS.keys() - {"c5", "c7"}
    return {hashlib.sha256(ADDRESS[person].lower().encode()).hexdigest() for person in own}


def column(text, name):
    return {row[name] for row in csv.DictReader(io.StringIO(text))}


def ad_manager(uploads, header="ppid"):
    """Each segment's members once these files, by name, have been taken in."""
    segments = defaultdict(set)
    for name in sorted(uploads):
        first, *lines, last = uploads[name].decode().split("\n")
        assert (first, last) == (f"{header},list_id,delete,process_consent", "")
        for identifier, list_id, delete, consent in csv.reader(lines):
            assert consent == ""
            {"0": segments[list_id].add, "1": segments[list_id].discard}[delete](identifier)
    return segments
