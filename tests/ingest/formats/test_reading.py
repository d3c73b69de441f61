"""Files as people save them: formats, quoting, ids, damage and limits."""

import bz2
import gzip
import io
import json
import lzma
import re
import tarfile
import tomllib
import zipfile
from datetime import UTC, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from fsspec.implementations.local import LocalFileOpener

from interest_tasks.errors import UserError
from interest_tasks.ingest.discovery import SourceFile
from interest_tasks.ingest.files import spool
from interest_tasks.ingest.formats import reading, table
from interest_tasks.resources import ROOT
from interest_tasks.sessions.health import day_health

T1, T2, T3 = (f"2026-05-04 08:0{minute}:07" for minute in (1, 2, 3))
PLAIN = f"user_id,ts,query\nann,{T1},jalapeño jam\nbob,{T2},jars\n"
RECORDS = [
    {"user_id": "ann", "ts": T1, "query": "jalapeño jam"},
    {"user_id": "bob", "ts": T2, "query": "jars"},
]
JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


def parquet(columns):
    pq.write_table(pa.table(columns), buffer := io.BytesIO())
    return buffer.getvalue()


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return buffer.getvalue()


SAVED = {
    "plain.csv": PLAIN,
    "windows.csv": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "old-mac.csv": PLAIN.replace("\n", "\r"),
    "no-final-break.csv": PLAIN.rstrip(),
    "tabs.txt": PLAIN.replace(",", "\t"),
    "bars.txt": PLAIN.replace(",", "|"),
    "carets.txt": PLAIN.replace(",", "^"),
    "from-hive": PLAIN.replace(",", "\x01"),
    "one-cell-a-line.csv": "".join(f'"{line}"\n' for line in PLAIN.replace("jars", '""jars""').splitlines()),
    "end-to-end.json": JSON_LINES.replace("\n", ""),
    "spaced.csv": PLAIN.replace(",", ", "),
    "spaced-and-quoted.csv": PLAIN.replace(",", ", ").replace("jars", '"jars"'),
    "sep-line.csv": "sep=;\n" + PLAIN.replace(",", ";"),
    "titled.csv": "Date,4 May\nWeekly report, all sites,\n\n" + PLAIN + ",,\n\n",
    "joined.csv": PLAIN.replace("bob", "\ufeffuser_id,ts,query\nbob"),
    "spare-columns.csv": PLAIN.replace("\n", ",,\n"),
    "trailing-commas.csv": PLAIN.replace("jam", "jam,").replace("jars", "jars,"),
    "all-quoted.tsv": "".join('"' + line.replace(",", '"\t"') + '"\n' for line in PLAIN.splitlines()),
    "date-and-time.csv": PLAIN.replace(",ts,", ",Date,Time,").replace("04 08", "04,08"),
    "packed.csv.gz": gzip.compress(PLAIN.encode()),
    "packed-with-no-suffix": gzip.compress(PLAIN.encode()),
    "unpacked-on-download.csv.gz": PLAIN,
    "packed.csv.xz": lzma.compress(PLAIN.encode()),
    "packed.csv.zst": pa.compress(PLAIN.encode(), "zstd", asbytes=True),
    "from-a-mac.zip": zipped({"logs/": "", "__MACOSX/logs/._a.csv": "x", "logs/a.csv": PLAIN}),
    "unicode-text.txt": PLAIN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "powershell.jsonl": JSON_LINES.encode("utf-16"),
    "copied-on-windows.csv": PLAIN + "\x1a",
    "named-date-and-time.csv": PLAIN.replace(",ts,", ",event_date,event_time,").replace("04 08", "04,08"),
    "date-and-whole-time.csv": PLAIN.replace(",ts,", ",date,time,").replace(",2026", ",2026-05-04,2026"),
    "lines.jsonl": "\n" + JSON_LINES,
    "lines.jsonl.bz2": bz2.compress(JSON_LINES.encode()),
    "array.json": json.dumps(RECORDS),
    "pretty.json": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "part-0000": parquet(pa.Table.from_pylist(RECORDS).to_pydict()),
}


@pytest.mark.parametrize("name", SAVED)
def test_the_same_rows_come_out_however_the_file_was_saved(site, name):
    site.put(f"searches/{name}", SAVED[name]).load()
    assert site.rows("SELECT user_id, ts::VARCHAR, query FROM searches ORDER BY ts") == [
        tuple(record.values()) for record in RECORDS
    ]
    assert site.rejects() == []


def test_quote_marks_in_a_tab_separated_file_are_part_of_the_query(site):
    typed = ['"garden hose', '"drip line"', 'nozzle 3/4"']
    rows = [f"ann\t{ts}\t{query}" for ts, query in zip((T1, T2, T3), typed, strict=True)]
    assert site.searches(*rows, header="user_id\tts\tquery").load().queries() == typed


def test_a_spreadsheets_tab_separated_file_is_unquoted(site):
    site.searches(f'ann\t{T1}\t"nozzle 3/4"""', f"ann\t{T2}\those", header="user_id\tts\tquery")
    assert site.load().queries() == ['nozzle 3/4"', "hose"]


def test_a_stray_quote_mark_in_a_csv_swallows_no_rows(site):
    site.searches(f'ann,{T1},"garden hose', f'ann,{T2},nozzle 1"', f'ann,{T3},"drip" line')
    assert site.load().queries() == ['"garden hose', 'nozzle 1"', '"drip" line']


def test_ids_are_text_and_placeholders_are_nobody(site):
    ids = ["0042", "42", "99999999999999999998", "99999999999999999999", "0"]
    nobodies = ["", "NULL", "(not set)", "undefined"]
    site.searches(
        *(f"{user},{T1},null" for user in ids + nobodies), f"ann,{T1},2001", f"42.0,{T1},null"
    ).load()
    assert site.column("SELECT user_id FROM searches ORDER BY 1") == sorted([*ids, "ann"])
    assert set(site.queries()) == {"null", "2001"}
    assert [reason for _, reason in site.rejects()] == ["no user id"] * 4


def test_numbers_in_json_and_parquet_keep_their_digits(site):
    site.put("searches/a.jsonl", [f'{{"user_id": 99999999999999999999, "ts": "{T1}", "query": 2001}}'])
    moment = pa.array([datetime(2026, 5, 4, 9, tzinfo=UTC)], pa.timestamp("ms", "Asia/Tokyo"))
    site.put(
        "searches/b.parquet",
        parquet({"user_id": [123456789012.0], "ts": moment, "query": ["q"]}),
        timezone="America/Lima",
    )
    assert site.load().rows("SELECT user_id, hour(ts) FROM searches ORDER BY 1") == [
        ("123456789012", 9),
        ("99999999999999999999", 13),
    ]


@pytest.mark.parametrize("block", [40, 1_000_000])
def test_every_row_is_accepted_a_duplicate_or_rejected_with_its_line(site, monkeypatch, block):
    monkeypatch.setattr(reading, "_BLOCK_CHARACTERS", block)
    good = [f"bob,{T1},q{number}" for number in range(6)]
    bad = [
        f"ann,{T2},nuts, bolts",
        "ann,soon,washers",
        f",{T2},rivets",
        f"ann,{T2}, ",
        f"1.23457E+19,{T2},pins",
    ]
    site.searches(f'ann,{T1},"wood\nscrews"', "", *bad, *good, good[0], f"ann,{T3},{'x' * 2001}").load()
    assert site.rejects() == [
        (5, "more fields than the header"),
        (6, "time not understood"),
        (7, "no user id"),
        (8, "empty query"),
        (9, "id rounded by a spreadsheet"),
        (17, "query too long"),
    ]
    (day,) = day_health(site.ws)
    assert (day.searches, day.duplicates, day.rejected) == (7, 1, 6)
    assert "wood\nscrews" in site.queries()


def test_a_broken_json_line_is_rejected_and_not_read_as_an_empty_row(site):
    first, second = JSON_LINES.splitlines()
    site.put("searches/a.jsonl", [first, first[:30], second + " and more", second]).load()
    assert site.queries() == ["jalapeño jam", "jars"]
    assert site.rejects() == [(2, "not JSON"), (3, "not JSON")]


@pytest.mark.parametrize(
    ("name", "whole", "kept"),
    [
        ("a.csv", PLAIN.encode(), -12),
        ("a.csv", PLAIN.replace("jars", '"big jars"').encode(), -4),
        ("a.csv.gz", SAVED["packed.csv.gz"], -9),
        ("a.csv.zst", SAVED["packed.csv.zst"], -9),
        ("a.zip", SAVED["from-a-mac.zip"], -30),
        ("a.jsonl", JSON_LINES.encode(), -9),
        ("a.json", json.dumps(RECORDS).encode(), -9),
        ("a.parquet", SAVED["part-0000"], -9),
    ],
    ids=["csv", "in-quotes", "gzip", "zstd", "zip", "jsonl", "json", "parquet"],
)
def test_a_truncated_file_fails_and_replaces_nothing(site, name, whole, kept):
    before = site.put(f"searches/{name}", whole).load().queries()
    with pytest.raises(UserError, match="cut short"):
        site.put(f"searches/{name}", whole[:kept]).load()
    assert site.queries() == before


def test_a_file_that_grows_while_it_is_read_is_not_loaded(site, monkeypatch):
    stamp_now = SourceFile.stamp_now
    monkeypatch.setattr(
        SourceFile, "stamp_now", lambda file: site.put("searches/a.csv", PLAIN) and stamp_now(file)
    )
    with pytest.raises(UserError, match="still being written"):
        site.put("searches/a.csv", PLAIN).load()
    assert site.queries() == []


def test_a_mostly_rejected_file_fails_and_replaces_nothing(site):
    site.put("searches/a.csv", PLAIN).load()
    with pytest.raises(UserError, match=r"2 of its 3 rows .* line 3.*columns\.user_id") as error:
        site.searches(f"ann,{T1},new", f",{T2},private", f",{T3},private").load()
    assert "private" not in str(error.value)
    assert site.queries() == ["jalapeño jam", "jars"]


@pytest.mark.parametrize("encoding", ["cp1252", "mac-roman"])
def test_another_encoding_is_refused_until_it_is_stated(site, encoding):
    with pytest.raises(UserError, match=r"sources\.searches\.encoding"):
        site.put("searches/a.csv", PLAIN.encode(encoding)).load()
    assert (
        site.put("searches/a.csv", PLAIN.encode(encoding), encoding=encoding).load().queries()[0]
        == "jalapeño jam"
    )


def test_one_bad_byte_in_a_long_file_costs_one_row(site):
    rows = "".join(f"u{number},{T1},q\n" for number in range(1500))
    site.put("searches/a.csv", f"user_id,ts,query\n{rows}".encode() + b"ann,2026-05-04,\xff\n").load()
    assert site.rejects() == [(1502, "not text in the stated encoding")]


def test_a_row_past_the_size_limit_is_refused(site):
    with pytest.raises(UserError, match="2,000,000 characters"):
        site.searches("x" * 3_100_000).load()


@pytest.mark.parametrize("content", ["", "user_id,ts,query\n", "user_id,ts,query"])
def test_an_empty_file_is_no_rows(site, content):
    assert site.put("searches/a.csv", content).load().queries() == []


def test_a_byte_order_mark_outranks_the_stated_encoding(site):
    site.put("searches/a.csv", PLAIN.encode("utf-8-sig"), encoding="cp1252")
    assert site.load().queries()[0] == "jalapeño jam"


def tarred():
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.csv"))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({"a.csv": PLAIN, "b.csv": PLAIN}), "archive of 2 files"),
        (zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""}), "Save it as CSV"),
        (tarred(), "tar archive"),
    ],
    ids=["zip", "xlsx", "tar"],
)
def test_an_archive_is_never_read_in_part(site, content, message):
    with pytest.raises(UserError, match=message):
        site.put("searches/a", content).load()


def test_a_short_last_row_is_whole_where_the_log_leaves_out_empty_fields(site):
    lines = ["AnonID\tQuery\tQueryTime\tItemRank", f"1\ta\t{T1}", f"1\tb\t{T2}\t1", f"2\tc\t{T3}"]
    assert site.put("searches/a.txt", "\n".join(lines)).load().queries() == ["a", "b", "c"]


def test_a_quote_mark_may_be_escaped_with_a_backslash(site):
    site.searches(rf'ann,{T1},"27\" monitor, used"', rf'ann,{T2},"pipe 3\""', rf'ann,{T3},"c:\"')
    assert site.load().queries() == ['27" monitor, used', 'pipe 3"', "c:\\"]


def test_a_warehouses_parquet_types_are_read_as_the_text_they_stand_for(site):
    ids = pa.array([Decimal(120)], pa.decimal128(38, 9))
    site.put("searches/a.parquet", parquet({"user_id": ids, "ts": [T1], "query": ["jalapeño".encode()]}))
    assert site.load().rows("SELECT user_id, query FROM searches") == [("120", "jalapeño")]


@pytest.mark.parametrize("as_parquet", [False, True])
def test_a_nested_value_is_a_column_and_the_object_round_it_is_not(site, as_parquet):
    record = {"user": {"id": "ann", "tier": 1}, "ts": T1, "query": {"lang": "en", "text": "jars"}}
    site.put("searches/a", parquet(pa.Table.from_pylist([record])) if as_parquet else [json.dumps(record)])
    assert site.load().rows("SELECT user_id, query FROM searches") == [("ann", "jars")]


def test_a_shuffled_file_too_large_for_memory_keeps_every_row_and_reject(site, monkeypatch):
    for module, name in ((reading, "_BLOCK_CHARACTERS"), (table, "_BATCH_BYTES"), (spool, "MOST_BYTES")):
        monkeypatch.setattr(module, name, 700)
    site.searches(
        *(f"{'' if n % 50 == 0 else 'u'},2026-03-0{1 + n * 7 % 5} 10:00:00,q{n}" for n in range(300))
    )
    assert sorted(site.load().queries()) == sorted(f"q{n}" for n in range(300) if n % 50)
    assert site.rejects() == [(n + 2, "no user id") for n in range(0, 300, 50)]
    assert [day.searches for day in day_health(site.ws)] == [54, 60, 60, 60, 60]


@pytest.mark.parametrize("column", ["query", "ts"])
def test_a_parquet_string_that_is_not_text_is_refused_without_being_shown_or_stored(site, column):
    cells = {"user_id": b"ann", "ts": T1.encode(), "query": b"tea"} | {column: b"private caf\xe9"}
    pq.write_table(pa.table({k: pa.array([v]).view(pa.string()) for k, v in cells.items()}), site.root / "a")
    site.searches(f"bob,{T1},milk").put("searches/b.parquet", (site.root / "a").read_bytes())
    with pytest.raises(UserError, match="rows 1 to 1 is not UTF-8") as error:
        site.load()
    assert "private" not in str(error.value)
    assert site.queries() == ["milk"]


def test_json_with_no_line_breaks_may_be_longer_than_a_line(site):
    records = (json.dumps({**RECORDS[1], "user_id": n, "page_text": "x" * 100_000}) for n in range(35))
    assert site.put("searches/a", "".join(records)).load().queries() == ["jars"] * 35


@pytest.mark.parametrize("block", [1, 1_000_000])
@pytest.mark.parametrize(("tab", "line_break"), [("\\\t", "\\\n"), (r"\t", r"\n")], ids=["mysql", "postgres"])
def test_a_databases_escapes_are_undone(site, monkeypatch, tab, line_break, block):
    monkeypatch.setattr(reading, "_BLOCK_CHARACTERS", block)
    queries = [f"a{tab}b", f"c{line_break}d", r"e\\f", r"\N"]
    rows = [f"ann\t{T1}\t{query}\t\\N\n" for query in queries]
    stated = {"escaped": True, "delimiter": "\t"} if block == 1 else {}
    site.put("searches/a", "".join(rows), header=["user_id", "ts", "query", "city"], **stated).load()
    assert site.rows("SELECT query, location FROM searches ORDER BY 1") == [
        (query, None) for query in ("a\tb", "c\nd", "e\\f")
    ]
    assert site.rejects() == [(4 + line_break.count("\n"), "empty query")]


def test_a_persons_backslashes_are_kept(site):
    typed = ["c:\\", r"c:\new\temp", r"\\nas"]
    rows = [f"ann\t{query}\t{ts}" for ts, query in zip((T1, T2, T3), typed, strict=True)]
    assert site.searches(*rows, header="user_id\tquery\tts").load().queries() == typed


def test_an_unknown_delimiter_is_asked_for(site):
    with pytest.raises(UserError, match=r"sources\.searches\.delimiter"):
        site.put("searches/a", PLAIN.replace(",", "~")).load()


def test_an_access_log_is_named_and_is_read_as_the_manual_shows(site):
    line = '198.51.100.7 - - [04/May/2026:10:01:07 +0200] "GET /search?q={} HTTP/2" 200 9 "-" "A (b; c, d)"'
    with pytest.raises(UserError, match="access log"):
        site.put("searches/a", [line.format(q) for q in ("jam+jars", "c%2B%2B&page=2", "th%E9")]).load()
    manual = (ROOT / "docs/input.md").read_text()
    example = next(one for one in re.findall("(?s)```toml(.*?)```", manual) if "access.log" in one)
    site.settings["sources"]["searches"] = tomllib.loads(example)["sources"]["searches"] | {
        "path": "../searches"
    }
    assert site.load().rows("SELECT query, ts::VARCHAR FROM searches ORDER BY 1") == [
        ("c++", T1),
        ("jam jars", T1),
    ]
    assert site.rejects() == [(3, "empty query")]


@pytest.mark.parametrize("denial", [PermissionError(13, "Permission denied"), PermissionError("Forbidden")])
@pytest.mark.parametrize(
    "content", [PLAIN, SAVED["packed.csv.zst"], SAVED["part-0000"]], ids=["csv", "zstd", "parquet"]
)
def test_access_denied_is_not_called_damage(site, monkeypatch, denial, content):
    def read(file, *_):
        if file.path.endswith("searches/a"):
            raise denial
        return file.f.read(*_)

    site.put("searches/a", content)
    monkeypatch.setattr(LocalFileOpener, "read", read)
    with pytest.raises(UserError, match="access to it is denied"):
        site.load()


def test_a_warehouses_null_mark_leaves_a_quoted_files_backslashes_alone(site):
    rows = [rf'ann,{T1},"c:\temp ""x""",\N', "", rf"bob,{T2},\N,\N", rf"bob,{T3},jars,Bergen"]
    assert site.searches(*rows, header="user_id,ts,query,city").load().queries() == [r'c:\temp "x"', "jars"]
