import gzip

import pytest

from interest_tasks.errors import UserError
from interest_tasks.ingest.id_lists import as_stored, read_ids


@pytest.mark.parametrize(
    "content",
    [
        b"007\nb\n",
        b"007\rb",
        "007\r\nb\r\n".encode("utf-16"),
        b"\xef\xbb\xbf007\r\n\r\n b \r\n",
        b'"User_ID"\n"007"\n"b"\n',
        b"segment_id,user_id\nx,007\nx,b\n,\n",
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
        b"user_id;day\nsecret;1\n",
        b'"secret\nb\n',
        "secreté".encode("cp1252"),
    ],
)
def test_refuses_what_it_might_misread_without_repeating_an_id(tmp_path, content):
    (tmp_path / "ids.txt").write_bytes(content)
    with pytest.raises(UserError, match=r"ids\.txt") as error:
        read_ids(f"{tmp_path}/ids.txt")
    assert "secret" not in str(error.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"absent\.txt"):
        read_ids(f"{tmp_path}/absent.txt")


def test_ids_are_taken_as_ingest_stores_them():
    assert as_stored(["12.0", " 12", "007", "", "null", "1.20"]) == ["007", "1.20", "12"]


def test_an_id_that_a_spreadsheet_rounded_is_refused_as_it_would_erase_no_one():
    with pytest.raises(UserError, match="rounded"):
        as_stored(["7", "1.23457E+19"])
