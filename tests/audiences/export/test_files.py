import csv
import io
import json

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from interest_tasks.audiences.export import files
from interest_tasks.cli import app
from interest_tasks.errors import UserError
from interest_tasks.storage.workspace import Workspace

FORMULAS = [
    "=1+1",
    "@SUM(A1)",
    "+cmd|' /c calc'!A0",
    "-2+HYPERLINK(1)",
    "\t=1",
    "\r=1",
    "-tent",
    "+A1",
    "'=1",
]
PLAIN = ["007", "-8812", "<b>x</b>", "'; DROP TABLE a; --", 'a,"b"\nc', "自転車", "a\\b"]


def encoded(texts, kind):
    return files.encode(pa.table({"text": texts, "n": [-0.5] * len(texts)}), kind)


def test_csv_disarms_formulas_and_leaves_all_else_as_it_is():
    rows = list(csv.DictReader(io.StringIO(encoded(FORMULAS + PLAIN, "csv").decode(), newline="")))
    assert [row["text"] for row in rows] == [f"'{text}" for text in FORMULAS] + PLAIN
    assert rows[0]["n"] == "-0.5"


def test_csv_leaves_base64_ids_alone_and_disarms_column_names():
    table = pa.table({"user_id": ["+aB/9==", "=1"], "=name": [1, 2]})
    assert files.encode(table, "csv") == b"user_id,'=name\n+aB/9==,1\n'=1,2\n"


@pytest.mark.parametrize("kind", files.FORMATS)
@pytest.mark.parametrize("ids", [[], [*FORMULAS, *PLAIN, "+aB/9==", "NULL", " a "]])
def test_exported_ids_are_read_back_exactly(kind, ids):
    table = pa.table({"user_id": pa.array(ids, pa.string()), "segment_id": pa.repeat("s", len(ids))})
    assert files.decode_ids(files.encode(table, kind), kind).to_pylist() == ids


def test_sql_writes_every_format(built, tmp_path):
    def output(name):
        select = "SELECT '=1' AS query, 2 AS n, 3 AS n, [4] AS list, DATE '2026-01-05' AS day"
        result = CliRunner().invoke(app, ["sql", select, "--output", str(tmp_path / name), "-w", built.root])
        assert result.exit_code == 0, result.output
        return (tmp_path / name).read_bytes()

    assert output("a.CSV").splitlines()[1] == b"'=1,2,3,[4],2026-01-05"
    assert list(json.loads(output("a.jsonl")).values()) == ["=1", 2, 3, [4], "2026-01-05"]
    assert pq.read_table(io.BytesIO(output("a.parquet")))["query"].to_pylist() == ["=1"]


def test_parquet_and_json_lines_hold_the_exact_text():
    texts = FORMULAS + PLAIN
    assert [json.loads(line)["text"] for line in encoded(texts, "jsonl").splitlines()] == texts
    assert pq.read_table(io.BytesIO(encoded(texts, "parquet")))["text"].to_pylist() == texts


@pytest.mark.parametrize("place", ["exports", ".", "../ws/data", "../link/exports"])
def test_a_destination_inside_the_workspace_is_refused(tmp_path, place):
    ws = Workspace.create(tmp_path / "ws", f"audiences.export_to = '{place}'")
    (tmp_path / "link").symlink_to(tmp_path / "ws")
    with pytest.raises(UserError, match="inside the workspace"):
        files.destination(ws)


def test_a_relative_destination_starts_from_the_workspace(tmp_path):
    ws = Workspace.create(tmp_path / "ws", "audiences.export_to = '../ws-exports'")
    assert files.destination(ws).location == str(tmp_path / "ws-exports")


def test_the_root_folder_is_not_taken_for_the_current_one(tmp_path):
    assert files.outside(Workspace.create(tmp_path), "/").location == "/"


def test_a_log_or_a_segments_export_is_never_written_over(tmp_path):
    ws = Workspace.create(tmp_path / "ws", "[sources.searches]\npath = '../logs'")
    for name in ("logs/a.csv", "riders/members.csv", "riders/.delivery", "mine.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("kept")
    for target in (tmp_path / "riders/../logs/a.csv", tmp_path / "riders/members.csv"):
        with pytest.raises(UserError, match="another name"):
            files.write(ws, pa.table({"n": [1]}), str(target))
        with pytest.raises(UserError, match="another name"):
            files.write_rows(ws, duckdb.connect().sql("SELECT 1"), target)
        assert target.read_text() == "kept"
    files.write(ws, pa.table({"n": [1]}), str(tmp_path / "mine.csv"))
    assert (tmp_path / "mine.csv").read_text() == "n\n1\n"
