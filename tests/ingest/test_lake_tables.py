import pytest

from interest_tasks.errors import UserError
from interest_tasks.ingest.discovery import find
from interest_tasks.ingest.init import init

PART = "lake/table/data/dt=2026-03-01/part-0.parquet"
MARKS = [
    ("Delta", "_delta_log/00000000000000000000.json"),
    ("Hudi", ".hoodie/hoodie.properties"),
    ("Iceberg", "metadata/v1.metadata.json"),
    ("Iceberg", "metadata/00001-6f1c-4a.gz.metadata.json"),
]


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


@pytest.mark.parametrize(("kind", "mark"), MARKS)
@pytest.mark.parametrize(
    "pattern", ["lake", "lake/table", "lake/*", "lake/**/*.parquet", "lake/table/data/dt={date}", PART]
)
def test_a_table_is_never_taken_for_plain_files(tmp_path, kind, mark, pattern):
    touch(tmp_path, PART, f"lake/table/{mark}")
    with pytest.raises(UserError, match=f"lake/table is a table in the {kind} format"):
        find(pattern, str(tmp_path))


def test_init_and_ingest_both_refuse_it(site):
    touch(site.root, PART, "lake/table/.hoodie/hoodie.properties")
    with pytest.raises(UserError, match="Hudi"):
        init(site.root / "new", {"searches": str(site.root / "lake/table")})
    with pytest.raises(UserError, match="Hudi"):
        site.searches(path="../lake/table").load()


def test_plain_parquet_beside_a_table_is_found(tmp_path):
    touch(tmp_path, PART, "lake/other/_delta_log/0.json", "lake/metadata/notes.json")
    assert [file.name for file in find("lake/table", str(tmp_path))] == [PART]
