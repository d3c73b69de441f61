"""Read amounts of money as people write them: 1299.5, $1,299.50 or 1.299,50 €."""

import re
import unicodedata

import pyarrow as pa
import pyarrow.compute as pc

AMBIGUOUS = "amount may have decimals or thousands"

FIELDS = ("value", "price", "order_total", "quantity")

_CURRENCY = (
    r"(?:[A-Z]{3}|[A-Z]{0,2}[$¢-¥₠-⃀฿]|(?i:eur|euros?|usd|gbp|kr|zł|kč|ft|lei|fr|rs|rp|tl|руб)\.?|[R円元원])"
)
_AMOUNT = re.compile(rf"(-?) ?{_CURRENCY}? ?(-?)([.,]?\d[\d.,' ]*?)(?:[.,]-+)? ?{_CURRENCY}?(?: [A-Z]{{3}})?")
# (10.00), $(10.00), 10.00- and 10,00- €. But 10.- is ten.
_ACCOUNTANTS_NEGATIVE = re.compile(r"([^\d(]*)\((.+)\)(\D*)|(.*\d[^\d.,-]*)-(\D*)")
_EXPONENT = re.compile(r"-?\d+(\.\d+)?[eE][-+]?\d\d?")
_WITH_DECIMAL_MARK = {
    # The groups of two digits are India's: 1,29,900.
    ".": re.compile(r"(\d*|[1-9]\d{0,2}([,' ]\d{2,3})*[,' ]\d{3})(\.\d+)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}([.' ]\d{3})+)(,\d+)?"),
}
_MOST = 1e15


class Amounts:
    """Reads one file's amounts. Those that only one decimal mark fits show how to read the others, such as 1.299."""

    def __init__(self, decimal_mark: str | None, has_numbers: bool = False) -> None:
        """`has_numbers` is for a format whose amounts should be plain numbers, as every preset's are."""
        self.marks = [decimal_mark] if decimal_mark else list(_WITH_DECIMAL_MARK)
        self.shown: set[str] = {"."} if has_numbers else set()

    def read(self, texts: pa.ChunkedArray) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
        """Each text's amount, or NULL, and whether it is NULL because the text is ambiguous."""
        distinct = texts.unique()
        readings = [_readings(text or "", self.marks) for text in distinct.to_pylist()]
        self.shown.update(mark for found in readings if len(found) == 1 for mark in found)
        amounts = [self._chosen(found) for found in readings]
        unclear = [bool(found) and amount is None for found, amount in zip(readings, amounts, strict=True)]
        places = pc.index_in(texts, distinct)
        return pc.take(pa.array(amounts, pa.float64()), places), pc.take(
            pa.array(unclear, pa.bool_()), places
        )

    def _chosen(self, readings: dict[str, float]) -> float | None:
        if len(set(readings.values())) < 2:
            return next(iter(readings.values()), None)
        if len(self.shown) == 1:
            return readings[next(iter(self.shown))]
        # No program writes 1,299 for 1.299 unless it writes decimal commas, but many write 1.299 for it.
        return readings["."] if readings["."] > readings[","] and not self.shown else None


def _readings(text: str, marks: list[str]) -> dict[str, float]:
    """The amount by each decimal mark that fits the text."""
    text = unicodedata.normalize("NFKC", text).strip().replace("\u2019", "'")
    text = re.sub("[\u2012-\u2014\u2212]", "-", text)
    if parts := _ACCOUNTANTS_NEGATIVE.fullmatch(text[:60]):
        text = "-" + " ".join(part.strip() for part in parts.groups() if part)
    if _EXPONENT.fullmatch(text):
        found = dict.fromkeys(marks, float(text))
    elif parts := _AMOUNT.fullmatch(text[:60]):
        sign, digits = parts[1] or parts[2], parts[3].strip()
        found = {
            mark: float(sign + re.sub(rf"[^\d{mark}]", "", digits).replace(mark, "."))
            for mark in marks
            if _WITH_DECIMAL_MARK[mark].fullmatch(digits)
        }
    else:
        return {}
    return {mark: amount for mark, amount in found.items() if abs(amount) < _MOST}
