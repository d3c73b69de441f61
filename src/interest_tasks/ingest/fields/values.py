"""Turn a field's text into an id, a number or a flag, by SQL macros that presets also use."""

import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks.storage.database import Connection
from interest_tasks.storage.scans import literal

PLACEHOLDERS = (
    *("", "-", "null", "(null)", "\\n", "none", "(none)", "nil", "nan", "na", "n/a", "#n/a", "<na>"),
    *("(not set)", "not set", "undefined", "unknown", "anonymous", "guest", "[object object]", "-1"),
    *("<nil>", "<null>", "true", "false"),
    "00000000-0000-0000-0000-000000000000",
)
"""What loggers write for nobody, in lower case."""

# A spreadsheet writes true and false in its owner's language.
_TRUE = ("wahr", "vrai", "verdadero", "vero", "waar", "verdadeiro")
_FALSE = ("falsch", "faux", "falso", "onwaar")
_WIDE_DIGITS = "".join(chr(0xFF10 + digit) for digit in range(10))

_MACROS = f"""
CREATE OR REPLACE MACRO stripped(text) AS
    CASE WHEN text LIKE ' %' OR text LIKE '% ' THEN trim(text) ELSE text END;
CREATE OR REPLACE MACRO narrow(text) AS
    translate(text, '{_WIDE_DIGITS}\uff1a\uff0f\uff0d\u3000\u00a0\u202f', '0123456789:/-   ');
-- Data frames write the id 12 as 12.0 on days when some ids are missing.
CREATE OR REPLACE MACRO whole(text) AS
    CASE WHEN suffix(text, '.0') THEN regexp_replace(text, '^(\\d+)\\.0$', '\\1') ELSE text END;
CREATE OR REPLACE MACRO as_id(text) AS
    CASE WHEN lower(stripped(text)) NOT IN ({", ".join(map(literal, PLACEHOLDERS))})
    THEN whole(stripped(text)) END;
CREATE OR REPLACE MACRO is_rounded(id) AS regexp_full_match(id, '\\d([.,]\\d+)?[Ee]\\+\\d+');
CREATE OR REPLACE MACRO as_number(text) AS
    coalesce(try_cast(text AS INTEGER), try_cast(regexp_replace(narrow(text), ',00?$', '') AS INTEGER));
CREATE OR REPLACE MACRO as_domain(text) AS
    nullif(regexp_extract(lower(as_id(text)), '^(?:https?://)?(?:www\\.)?([^/?#]*)', 1), '');
CREATE OR REPLACE MACRO as_flag(text) AS coalesce(
    try_cast(text AS BOOLEAN),
    try_cast(stripped(text) AS BOOLEAN),
    try_cast(replace(narrow(text), ',', '.') AS DOUBLE) > 0,
    CASE WHEN lower(text) IN {_TRUE} THEN true
    WHEN as_id(text) IS NULL OR lower(text) IN {_FALSE} THEN false END
);
CREATE OR REPLACE MACRO is_withheld(consent) AS consent IS NOT NULL AND as_flag(consent) IS NOT true;
-- DuckDB's own leaves the plus that a search box sends for a space, and fails a whole file for one bad escape.
CREATE OR REPLACE MACRO url_decode(text) AS try(system.main.url_decode(replace(text, '+', ' ')));
-- A time that is more than a time of day needs no date.
CREATE OR REPLACE MACRO date_and_time(day, clock) AS
    CASE WHEN strlen(clock) >= 10 AND NOT regexp_matches(clock, '^ *\\d\\d?:') THEN clock
    ELSE day || ' ' || nullif(clock, '') END;
"""


def attach(con: Connection) -> None:
    con.execute(_MACROS)


def converted(con: Connection, macro: str, texts: pa.ChunkedArray) -> pa.Array:
    """A macro's value for each text. It sees each distinct text once."""
    distinct = con.from_arrow(pa.table({"text": texts.unique()}))
    found = distinct.select(f"text, {macro}(text)").to_arrow_table()
    return found[1].take(pc.index_in(texts, found[0])).combine_chunks()


def ids(con: Connection, texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """`as_id`, which only has to see the few texts that it may change."""
    odd = pc.is_in(pc.ascii_lower(texts), pa.array(PLACEHOLDERS))
    for found in (pc.starts_with(texts, " "), pc.ends_with(texts, " "), pc.ends_with(texts, ".0")):
        odd = pc.or_(odd, found)
    return _where(con, odd, "as_id", texts, texts)


def are_rounded(con: Connection, texts: pa.ChunkedArray) -> pa.ChunkedArray:
    odd = pc.match_substring(texts, "+")
    return _where(con, odd, "is_rounded", texts, odd)


def _where(
    con: Connection, odd: pa.ChunkedArray, macro: str, texts: pa.ChunkedArray, otherwise: pa.ChunkedArray
) -> pa.ChunkedArray:
    if not pc.any(odd).as_py():
        return otherwise
    odd = odd.fill_null(False).combine_chunks()
    return pc.replace_with_mask(otherwise, odd, converted(con, macro, texts.filter(odd)))
