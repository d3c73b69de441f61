"""Whether the id 0 is a person."""

import pyarrow as pa
import pytest

from interest_tasks.ingest.fields.crowds import rows_of_a_crowd


@pytest.mark.parametrize(
    ("zeros", "others", "nobodies"),
    [(60, [2, 3], 60), (60, [40, 3, 25], 0), (12, [1, 1], 0), (60, [], 0), (900, [9000, *[3] * 500], 900)],
    ids=["crowd", "busy user", "few rows", "alone", "crowd beside a robot"],
)
def test_zero_is_nobody_only_with_far_more_rows_than_busy_users(zeros, others, nobodies):
    ids = ["0"] * zeros + [str(user) for user, rows in enumerate(others, 1) for _ in range(rows)]
    assert sum(rows_of_a_crowd(pa.chunked_array([ids]), set()).to_pylist()) == nobodies


def test_a_log_of_mostly_signed_out_visitors_loads_its_real_users(site):
    ids = [*["0"] * 25, "41", "42", "<nil>", "false"]
    site.searches(*(f"{user},2026-05-04 08:{n:02}:00,q{n}" for n, user in enumerate(ids))).load()
    assert site.column("SELECT user_id FROM searches ORDER BY 1") == ["41", "42"]
    assert len(site.rejects()) == 27
