"""Arrow's quick ways with plain values give what the SQL macros would.

Runs these on literal rows:
sql/ingest/macros.sql
"""

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from interest_tasks.ingest.fields import times, values
from interest_tasks.settings.logs import Source
from interest_tasks.storage.database import connect

SCRAPS = st.sampled_from([*values.PLACEHOLDERS, "NULL", "Guest", " ", "12", ".0", "1.5E", "+19", "é"])


@pytest.fixture(scope="module")
def con():
    with connect() as con:
        values.attach(con)
        yield con


def column(texts):
    return pa.chunked_array([texts], pa.string())


@given(st.lists(st.none() | st.lists(SCRAPS, max_size=3).map("".join), min_size=1, max_size=60))
def test_ids_are_those_of_the_macro(con, texts):
    expected = con.execute(
        "SELECT as_id(text), is_rounded(text) FROM unnest($1::VARCHAR[]) AS _(text)", [texts]
    ).fetchall()
    found = values.ids(con, column(texts)).to_pylist(), values.are_rounded(con, column(texts)).to_pylist()
    assert list(zip(*found, strict=True)) == expected


@pytest.mark.parametrize("zone", ["UTC", "Europe/Berlin"])
@pytest.mark.parametrize(
    "ending", ["", "Z", "+02:00", "-0730", "+05", ".5", ".125Z", ".123456789", " UTC", " "]
)
@pytest.mark.parametrize(
    "start", ["2026-07-09 14:05:06", "2026-07-09T00:00:00", "2026-02-30 10:00:00", "2026-07-09 24:00:00"]
)
def test_a_time_is_read_the_same_in_a_tidy_file_as_beside_an_odd_one(con, zone, start, ending):
    source = Source(path="log.csv", timezone=zone)
    tidy, odd = (
        times.in_utc(con, column([start + ending, *more]), "searches", source) for more in ([], ["soon"])
    )
    assert tidy.select(["ts", "reason"]).to_pylist() == odd[:1].select(["ts", "reason"]).to_pylist()
