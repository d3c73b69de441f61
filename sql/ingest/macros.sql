-- Macros that turn a field's text into an id, a number, a flag or a time. Presets use them too.
-- A macro takes no bound parameter, so `values.attach` writes in the list of texts that stand for nobody.
-- noqa: disable=all
CREATE OR REPLACE MACRO stripped(text) AS
    CASE WHEN text LIKE ' %' OR text LIKE '% ' THEN trim(text) ELSE text END;

-- Full-width digits and signs, and three kinds of space, as ASCII.
CREATE OR REPLACE MACRO narrow(text) AS
    translate(text, '０１２３４５６７８９：／－' || chr(12288) || chr(160) || chr(8239), '0123456789:/-   ');

-- Data frames write the id 12 as 12.0 on days when some ids are missing.
CREATE OR REPLACE MACRO whole(text) AS
    CASE WHEN suffix(text, '.0') THEN regexp_replace(text, '^(\d+)\.0$', '\1') ELSE text END;

CREATE OR REPLACE MACRO as_id(text) AS
    CASE WHEN lower(stripped(text)) NOT IN ($placeholders) THEN whole(stripped(text)) END;

CREATE OR REPLACE MACRO is_rounded(id) AS regexp_full_match(id, '\d([.,]\d+)?[Ee]\+\d+');

CREATE OR REPLACE MACRO as_number(text) AS
    coalesce(try_cast(text AS INTEGER), try_cast(regexp_replace(narrow(text), ',00?$', '') AS INTEGER));

CREATE OR REPLACE MACRO as_domain(text) AS
    nullif(regexp_extract(lower(as_id(text)), '^(?:https?://)?(?:www\.)?([^/?#]*)', 1), '');

-- A category's path as A/B/C, from that, "A > B > C", "A | B | C" or a JSON list. Where another mark parts the
-- steps, a slash is inside a name, as in "TV/Video", and becomes " & ".
CREATE OR REPLACE MACRO as_path(text) AS nullif(array_to_string(
    [
        regexp_replace(trim(step), ' */ *', ' & ', 'g')
        FOR step IN coalesce(
            try(from_json(text, '["VARCHAR"]')),
            regexp_split_to_array(text, CASE WHEN regexp_matches(text, '[>›»|]') THEN '&gt;|[>›»|]' ELSE '&gt;|/' END)
        )
        IF as_id(step) IS NOT NULL
    ],
    '/'
), '');

-- A spreadsheet writes true and false in its owner's language.
CREATE OR REPLACE MACRO as_flag(text) AS coalesce(
    try_cast(text AS BOOLEAN),
    try_cast(stripped(text) AS BOOLEAN),
    try_cast(replace(narrow(text), ',', '.') AS DOUBLE) > 0,
    CASE
        WHEN lower(text) IN ('wahr', 'vrai', 'verdadero', 'vero', 'waar', 'verdadeiro') THEN TRUE
        WHEN as_id(text) IS NULL OR lower(text) IN ('falsch', 'faux', 'falso', 'onwaar') THEN FALSE
    END
);

CREATE OR REPLACE MACRO is_withheld(consent) AS consent IS NOT NULL AND as_flag(consent) IS NOT TRUE;

-- DuckDB's own leaves the plus that a search box sends for a space, and fails a whole file for one bad escape.
CREATE OR REPLACE MACRO url_decode(text) AS try(system.main.url_decode(replace(text, '+', ' ')));

-- An event that lists no product still gives a row, which is then rejected with that reason.
CREATE OR REPLACE MACRO at_least_one(listed) AS CASE WHEN len(listed) > 0 THEN listed ELSE [NULL] END;

-- A Snowplow event's contexts of one schema, as a JSON list: a warehouse's column of them, or else from all.
CREATE OR REPLACE MACRO contexts_of(contexts, schema_part, stored) AS coalesce(
    stored::JSON,
    to_json([c -> 'data' FOR c IN json_extract(nullif(contexts, ''), '$.data[*]') IF contains(c ->> 'schema', schema_part)])
);

-- Joins a date column to a time column, unless the time column already holds a whole timestamp.
CREATE OR REPLACE MACRO date_and_time(day, clock) AS CASE
    WHEN strlen(clock) >= 10 AND NOT regexp_matches(clock, '^ *\d\d?:') THEN clock
    ELSE day || ' ' || nullif(clock, '')
END;

-- Each macro named `from_...` gives microseconds since 1970, or NULL for a time in another form.
-- Zone abbreviations are refused: BST is London or Dhaka, and CST Chicago or Shanghai.
CREATE OR REPLACE MACRO from_iso(text) AS CASE
    WHEN position('-' IN text) = 5 AND (NOT suffix(text, 'T') OR suffix(text, 'GMT'))
        THEN epoch_us(try_cast(text AS TIMESTAMPTZ))
END;

-- Twelve digits are more likely yymmddHHMMSS than milliseconds before September 2001.
CREATE OR REPLACE MACRO from_epoch(text) AS CASE
    WHEN regexp_full_match(text, '\d{13}(\.0*)?') THEN text::BIGINT * 1000
    WHEN regexp_full_match(text, '\d{9,10}(\.\d*)?') THEN round(text::DOUBLE * 1000000)::BIGINT
    WHEN regexp_full_match(text, '\d{15,16}(\.0*)?') THEN text::BIGINT
    WHEN regexp_full_match(text, '\d{18,19}') THEN try_cast(text AS BIGINT) // 1000
    WHEN regexp_full_match(text, '\d{13}\.\d+') THEN round(text::DOUBLE * 1000)::BIGINT
END;

-- A spreadsheet's count of days, from 2009 to 2036, which it writes when a cell has lost its format.
CREATE OR REPLACE MACRO from_day_count(text) AS CASE
    WHEN regexp_full_match(text, '4\d{4}([.,]\d+)?') THEN epoch_us(
        (TIMESTAMP '1899-12-30' + to_seconds(round(replace(text, ',', '.')::DOUBLE * 86400)))::TIMESTAMPTZ
    )
END;

CREATE OR REPLACE MACRO from_http(text) AS epoch_us(try_strptime(text, '%a, %d %b %Y %H:%M:%S GMT'));

-- ISO 8601 that DuckDB cannot read as it is: a decimal comma, lower case, " Z", Java's zone, the basic form.
CREATE OR REPLACE MACRO from_loose_iso(text) AS from_iso(
    regexp_replace(
        regexp_replace(
            regexp_replace(upper(text), '(:\d\d),(\d)', '\1.\2'), ' (Z)$|(Z|[-+]\d\d:\d\d)\[.*\]$', '\1\2'
        ),
        '^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)', '\1-\2-\3T\4:\5:\6'
    )
);

-- An address without case or spaces, and without what mail programs put around it: `Ann <ann@example.com>`.
CREATE OR REPLACE MACRO bare_email(text) AS regexp_replace(
    regexp_replace(lower(text), '[\s\pZ\p{Cf}]', '', 'g'), '^(?:.*<)?(?:mailto:)?([^<>]*)>?$', '\1'
);

CREATE OR REPLACE MACRO is_email(text) AS
    CASE WHEN contains(text, '@') THEN regexp_full_match(bare_email(text), '[^@]+@[^@]+\.\pL[^@.]*') ELSE FALSE END;

-- The SHA-256 that Google's Customer Match asks for, in which a Gmail name has no dots.
CREATE OR REPLACE MACRO email_hash(bare) AS sha256(CASE
    WHEN regexp_matches(bare, '@(gmail|googlemail)\.com$')
        THEN replace(split_part(bare, '@', 1), '.', '') || '@' || split_part(bare, '@', 2)
    ELSE bare
END);

-- An address's hash, or a hash that was given in hex or Base64. NULL for what forms fill in for no address.
CREATE OR REPLACE MACRO as_email(text) AS CASE
    WHEN regexp_full_match(trim(text), '[0-9a-fA-F]{64}') THEN nullif(lower(trim(text)), sha256(''))
    WHEN regexp_full_match(trim(text), '[\w+/]{43}=') THEN lower(hex(try(from_base64(trim(text)))))
    WHEN regexp_matches(bare_email(text), '^(no[-_.]?(e?mail|reply)|none|null|unknown|guest|anonymous)@') THEN NULL
    WHEN is_email(text) THEN email_hash(bare_email(text))
END;

-- No one is masked until `suppression.attach` says who is.
CREATE MACRO IF NOT EXISTS masked(id) AS id;

-- An id, which is hashed if it is an address.
CREATE OR REPLACE MACRO as_hashed_id(text) AS CASE WHEN is_email(text) THEN as_email(text) ELSE as_id(text) END;
