import inspect

from interest_tasks.cli.logs import init
from interest_tasks.ingest.sources import CATALOGS, KINDS
from interest_tasks.resources import ROOT
from interest_tasks.settings.logs import Columns, Sources


def test_every_kind_of_source_has_its_setting_option_and_queries():
    assert KINDS.keys() == Sources.model_fields.keys() - {"min_shared_users"}
    assert KINDS.keys() <= inspect.signature(init).parameters.keys()
    assert {field for kind in KINDS.values() for field in kind.fields} == Columns.model_fields.keys()
    queries = {path.stem for path in (ROOT / "sql/ingest").iterdir()}
    wanted = {f"{step}_{name}" for name in CATALOGS for step in ("check", "latest")}
    assert wanted - queries == {"latest_identities"}  # Links are followed by ingest/people.py instead.
