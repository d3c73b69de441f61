import io
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from interest_tasks.ingest.fields.money import Amounts


def read(*texts, mark=None):
    amounts, ambiguous = Amounts(mark).read(pa.chunked_array([texts], pa.string()))
    return [
        "ambiguous" if bad else one
        for one, bad in zip(amounts.to_pylist(), ambiguous.to_pylist(), strict=True)
    ]


@pytest.mark.parametrize(
    "text",
    [
        *(
            "1299.5",
            "$1,299.50",
            "1.299,50",
            "1.299,50 €",
            "1\u202f299,5\u00a0€",
            "CHF 1\u2019299.50",
            "1299,50 zł",
        ),
        *("1299.50 USD", "R$ 1.299,50", " £1299.500 ", "1.2995e3", "\uff11\uff12\uff19\uff19.5"),
    ],
)
def test_an_amount_is_read_however_it_is_written(text):
    assert read(text) == [1299.5]


def test_what_is_no_amount_is_none():
    assert read(None, "", "free", "12-15", "1.2.3", "1,23,4", "nan", "1e99", "5 kg", "1.2k") == [None] * 10


def test_signs_lakhs_and_dashes_for_no_cents():
    assert read("-$5", "\u22125,00 €", "₹1,29,900", "15,-", ".5") == [-5, -5, 129_900, 15, 0.5]


def test_three_digits_after_a_mark_are_read_as_the_files_other_amounts_show():
    assert read("1.299", "19,90") == [1299, 19.9]
    assert read("1.299", "1,299", "19.90") == [1.299, 1299, 19.9]
    assert read("¥1,299", "500") == [1299, 500]
    assert read("1.299", "500") == ["ambiguous", 500]
    assert read("1,299", "1.50", "1,50")[0] == "ambiguous"
    assert read("1.299", "500", mark=",") == [1299, 500]


def test_a_typed_number_is_never_ambiguous(site):
    prices = pa.array([Decimal("19.990")], pa.decimal128(10, 3))
    pq.write_table(pa.table({"id": ["x"], "title": ["Sofa"], "price": prices}), file := io.BytesIO())
    site.searches("a,2026-03-01 09:00,sofa").put("items/1.parquet", file.getvalue()).load()
    assert site.column("SELECT price FROM items") == [19.99]


def test_an_accountants_negative_is_negative_and_a_dash_for_no_cents_is_not():
    negative = ("(10.00)", "($10.00)", "$(10.00)", "(10,00) €", "10.00-", "10,00- EUR", "10 €-", "\u201310")
    assert read(*negative) == [-10] * len(negative)
    assert read("10.-", "10,-- €", "10-12", "(none)") == [10, 10, None, None]
