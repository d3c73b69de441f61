"""Versions are written as in test_corrections.py."""

import pytest

from tests.ingest.files.test_corrections import deliver


@pytest.mark.parametrize(
    ("old", "new", "letters", "left"),
    [
        pytest.param("2026-03-01/a.csv", "2026-03-01/b.csv", "abc", "abc", id="written anew"),
        pytest.param("2026-03-01.csv", "2026-03-01.csv.gz", "AB", "AB", id="corrected and compressed"),
        pytest.param("2026-03-01/a.csv", "2026-03-01/b.csv", "defg", "abcdefg", id="hourly"),
        pytest.param("2026-03-01/a.csv", "2026-03-01/b.csv", "bcde", "abcde", id="rolling"),
        pytest.param("2026-03-01/a.csv", "2026-03-01/b.csv", "ABC", "aAbBcCd", id="another server's"),
        pytest.param("a.csv", "b.csv", "abc", "abcd", id="undated"),
    ],
)
def test_a_file_that_has_gone_keeps_its_rows_unless_another_corrects_it(site, old, new, letters, left):
    deliver(site, "abcd", file=old)
    (site.root / "searches" / old).unlink()
    assert deliver(site, letters, file=new) == left
