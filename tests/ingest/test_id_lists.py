import gzip

import fsspec
import pyarrow as pa
import pytest

from interest_tasks.audiences.export import files
from interest_tasks.errors import UserError
from interest_tasks.ingest.id_lists import as_stored, parse_ids, read_ids
from interest_tasks.operations.privacy.erasure import erase
from interest_tasks.storage.workspace import Workspace


@pytest.mark.parametrize(
    "content",
    [
        b"007\nb\n",
        b"007\rb",
        "007\r\nb\r\n".encode("utf-16"),
        b"\xef\xbb\xbf007\r\n\r\n b \r\n",
        b'"User_ID"\n"007"\n"b"\n',
        b"segment_id,user_id\nx,007\nx,b\n,\n",
        b"distinct_id,plan\n007,a\nb,a\n",
        b"user_id;name\n007;A\nb;B\n",
        b"sep=;\nuser_id;name\n007;A\nb;B",
        b"user_id\tname\n007\tA\nb\tB\n",
        b"visitor_id\n007\nb",
        b"ID\n007\nb\n",
        b"Opt-outs, March\n\nUser ID,name\n007,A\nb,B\n",
        b'{"user_id": "007"}\n{"segment_id": "x", "user_id": "b"}\n',
        b'[{"userId": "007"}, {"userId": "b"}]',
    ],
)
def test_reads_ids_as_people_save_them(tmp_path, content):
    (tmp_path / "ids.csv").write_bytes(content)
    (tmp_path / "ids.csv.gz").write_bytes(gzip.compress(content))
    assert read_ids(f"{tmp_path}/ids.csv") == read_ids(f"{tmp_path}/ids.csv.gz") == ["007", "b"]


@pytest.mark.parametrize(
    "content",
    [
        b"secret,2026-01-05\n",
        b"secret\t2026\n",
        b"a\nsecret b\n",
        b"a\nsecret;b\n",
        b"a\nsecret,b\n",
        b"user_id\na\nsecret,b\n",
        b"secret|2026-01-05\n",
        b"user_id\nsecret|05/01/2026\n",
        b"'secret'\n",
        "a\n\u200bsecret\n".encode(),
        "\ufeffa\n\ufeffsecret\n".encode(),
        b'["secret"]',
        b'{"name": "secret"}\n',
        b'{"user_id": ["secret", "b"]}\n',
        b'{"user_id": "a"}\nsecret\n{"user_id": "b"}\n',
        b"visitor_id,device_id\nsecret,b\n",
        b"secret,customer\nb,customer\n",
        b"id,name\n1,secret\n",
        b'"secret\nb\n',
        "secreté".encode("cp1252"),
    ],
)
def test_refuses_what_it_might_misread_without_repeating_an_id(tmp_path, content):
    (tmp_path / "ids.txt").write_bytes(content)
    with pytest.raises(UserError, match=r"ids\.txt") as error:
        read_ids(f"{tmp_path}/ids.txt")
    assert "secret" not in str(error.value)
    assert "sources." not in str(error.value)


@pytest.mark.parametrize("kind", files.FORMATS)
def test_every_export_is_a_list(kind):
    ids = sorted(["007", "=1+1", "@a", "-88", "+aB/9==", "a b", "a,b", "auth0|1", "自転車"])
    content = files.encode(pa.table({"user_id": ids, "segment_id": ["s"] * len(ids)}), kind)
    assert parse_ids(content, "it") == parse_ids(gzip.compress(content), "it") == ids


@pytest.mark.parametrize("numbers", [[12, None, 7], [12.0, None, 7.0]])
def test_numbers_in_parquet_are_the_ids_that_ingest_makes_of_them(numbers):
    assert parse_ids(files.encode(pa.table({"user_id": numbers}), "parquet"), "it") == ["12", "7"]


def test_the_column_that_the_log_uses_comes_first(tmp_path):
    ws = Workspace.create(tmp_path, "[sources.searches]\npath = 'x'\ncolumns.user_id = 'Shopper'")
    assert parse_ids("user_id,shopper\n1,a\n", "it", ws) == parse_ids("user_id\na\n", "it", ws) == ["a"]


def test_pasted_ids_are_not_kept():
    before = fsspec.filesystem("memory").find("/")
    assert parse_ids("auth0|1\n{A-B}", "it") == ["auth0|1", "{A-B}"]
    assert fsspec.filesystem("memory").find("/") == before


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"absent\.txt"):
        read_ids(f"{tmp_path}/absent.txt")


def test_ids_are_taken_as_ingest_stores_them():
    assert as_stored(["12.0", " 12", "007", "", "null", "1.20"]).to_pylist() == ["007", "1.20", "12"]


def test_an_id_that_a_spreadsheet_rounded_is_refused_as_it_would_erase_no_one():
    with pytest.raises(UserError, match="rounded"):
        as_stored(["7", "1.23457E+19"])


def test_ids_that_are_joined_are_refused_unless_the_log_has_them_so(site):
    site.searches(*(f'"{user}",2026-03-01,q' for user in ("a", "b", "a,c", "auth0|a"))).load()
    for joined in ("a,b", "a b", "a; unknown"):
        with pytest.raises(UserError, match="several"):
            erase(site.ws, [joined])
    assert erase(site.ws, ["a,c", "auth0|a", "a stranger"]).found == 2
