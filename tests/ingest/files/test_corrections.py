"""Each version of a file is a string. A letter is a row at its hour of the alphabet, and a capital is
someone else's row half an hour after it."""

import logging

import pytest

from interest_tasks.ingest.drops import drop, restore
from interest_tasks.ingest.files import file_versions
from interest_tasks.operations.privacy.erasure import erase


def deliver(site, *versions, file="a.csv"):
    for letters in versions:
        times = (f"{ord(one.lower()) - ord('a'):02d}:{30 * one.isupper():02d}:01" for one in letters)
        site.searches(
            *(f"{one},2026-03-01 {at},{one}" for one, at in zip(letters, times, strict=True)), file=file
        )
        site.load()
    return "".join(site.queries())


@pytest.mark.parametrize(
    ("versions", "left"),
    [
        pytest.param(["abcvwx", "abc"], "abc", id="flood at the end"),
        pytest.param(["abcvwx", "bc"], "abc", id="from its first row on"),
        pytest.param(["abcd", "Acd"], "aAcd", id="a new first row"),
        pytest.param(["abcd", "ABC"], "aABC", id="every row rewritten"),
        pytest.param(["abcd", "efg", "hi"], "abcdefghi", id="rotated"),
        pytest.param(["abcd", "Ae"], "aAbcde", id="rotated with a straggler"),
        pytest.param(["abcd", "A", "Ae", "Aef"], "aAbcdef", id="a straggler alone, then growing"),
        pytest.param(["abcd", "befgh"], "abcdefgh", id="rotated with a row written twice"),
        pytest.param(["bcd", "aef"], "abcdef", id="a straggler from before the last rotation"),
        pytest.param(["abcx", "def"], "abcdefx", id="rotated after a wrong clock"),
        pytest.param(["abcdefg", "Aefgh"], "aAbcdefgh", id="rolling with a late row"),
        pytest.param(["abcwx", "bc", "bcd", "ef"], "abcdef", id="the next version brings nothing back"),
        pytest.param(["abc", "Adex", "Ade"], "aAbcde", id="corrected after a rotation"),
        pytest.param(["ab", "cwx", "abcd"], "abcd", id="the whole history again"),
    ],
)
def test_an_undated_file_replaces_from_its_first_row_on_unless_it_was_rotated(site, versions, left):
    assert deliver(site, *versions) == left


def test_a_dated_file_replaces_all_its_rows_unless_it_is_empty(site):
    assert deliver(site, "abcx", "b", file="2026-03-01.csv") == "b"
    assert deliver(site, "w", "", file="2026-03-01.csv") == "w"


def test_it_says_how_many_earlier_rows_it_kept_and_how_to_take_them_out(site, caplog):
    with caplog.at_level(logging.INFO):
        deliver(site, "abcx", "cd")
    assert "Kept 2 earlier row(s)" in caplog.text
    drop(site.ws, "a.csv")
    restore(site.ws, "a.csv")
    assert site.load().queries() == ["c", "d"]


def test_a_dropped_day_stays_out_when_an_erasure_or_a_new_reader_changes_its_rows(site, monkeypatch):
    rows = ["u,2026-03-01,bad", "gone,2026-03-01,bad", "u,2026-03-02,a"]
    drop(site.searches(*rows).load().ws, "2026-03-01")
    erase(site.ws, ["gone"])
    assert site.searches(*rows, "u,2026-03-03,b").load().queries() == ["a", "b"]
    monkeypatch.setattr(file_versions, "READING", 0)
    site.settings["sources"]["searches"]["timezone"] = "America/Lima"
    assert site.load().queries() == ["a", "b"]
    restore(site.ws, "2026-03-01")
    assert site.load().queries() == ["bad", "a", "b"]


@pytest.mark.parametrize(("refused", "left"), [("a", "bcd"), ("abc", "d"), ("abcd", "")])
def test_rows_that_now_refuse_consent_go_even_from_the_top_of_an_undated_file(site, refused, left):
    for no in ("", refused):
        rows = (f"{one},2026-03-01 1{hour}:00:01,{one},{one not in no}" for hour, one in enumerate("abcd"))
        site.searches(*rows, header="user_id,ts,query,ads_storage").load()
    assert "".join(site.queries()) == left


def test_it_says_how_many_later_rows_it_removed(site, caplog):
    deliver(site, "abcvwx", "abc")
    assert "Removed 3 row(s)" in caplog.text


def test_a_dropped_files_rows_stay_out_under_any_name_until_they_change_or_are_restored(site):
    deliver(site, "wx", file="other.csv")
    deliver(site, "abc")
    assert drop(site.ws, "a.csv") == 3
    erase(site.ws, ["b"])
    (site.root / "searches/a.csv").rename(site.root / "searches/moved.csv")
    assert site.load().queries() == ["w", "x"]
    restore(site.ws, "moved.csv")
    assert site.load().queries() == ["a", "c", "w", "x"]
    drop(site.ws, "moved.csv")
    assert deliver(site, "abcd", file="moved.csv") == "acdwx"


def test_a_file_that_is_moved_after_an_erasure_can_be_corrected_under_its_new_name(site):
    deliver(site, "abcd")
    erase(site.ws, ["a"])
    (site.root / "searches/a.csv").rename(site.root / "searches/moved.csv")
    site.load()
    assert deliver(site, "abc", file="moved.csv") == "bc"
