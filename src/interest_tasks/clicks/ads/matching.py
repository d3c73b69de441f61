"""How well an ad's text suits a query. These features need no history, so they also serve a new ad or user."""

from numba import njit

from interest_tasks.clicks.ads.records import Record

_SPACE = ord(" ")


@njit(cache=True, nogil=True)
def has_term(ad: Record, term: int) -> bool:
    found = False
    for at in range(ad.term_count):
        found |= ad.terms[at] == term
    return found


@njit(cache=True, nogil=True)
def shared_terms(first: Record, second: Record) -> int:
    """Of two queries or ads."""
    shared = 0
    if first.term_bits & second.term_bits:
        for one in range(first.term_count):
            for other in range(second.term_count):
                shared += first.terms[one] == second.terms[other]
    return shared


@njit(cache=True, nogil=True)
def describe_match(query: Record, typed: Record, ad: Record, name: Record, row: Record) -> None:
    """`name` is that of the ad's site, "acmebikes" for www.acme-bikes.com, and is compared letter by letter."""
    shared = shared_terms(query, ad)
    row.keywords_in_query = shared / max(ad.term_count, 1)
    row.query_in_keywords = shared / max(query.term_count, 1)
    if shared:
        row.first_term_matches = has_term(ad, query.terms[0])
        row.last_term_matches = has_term(ad, query.terms[query.term_count - 1])
    row.name_length, row.subdomains = name.length, ad.subdomains

    # Sets of the name's letters are bits of an integer. `unmatched` follows Hyyrö's recurrence for the longest
    # common subsequence, and `ends` holds the letters at which the word typed so far ends in the name.
    whole = (1 << name.length) - 1
    unmatched, ends, covered = whole, 0, 0
    letters, word, found, same_start = 0, 0, 0, 0
    for at in range(typed.length + 1):
        if at == typed.length or typed.letters[at] == _SPACE:
            if ends and word > 1:
                found += word
                for back in range(word):
                    covered |= ends >> back
            word, ends = 0, 0
            continue
        equal = 0
        for place in range(name.length):
            equal |= int(name.letters[place] == typed.letters[at]) << place
        ends = equal & (ends << 1) if word else equal
        unmatched = ((unmatched + (unmatched & equal)) | (unmatched & ~equal)) & whole
        same_start += same_start == letters and (equal >> letters) & 1 == 1
        letters, word = letters + 1, word + 1
    common, in_words = 0, 0
    for place in range(name.length):
        common += 1 - ((unmatched >> place) & 1)
        in_words += (covered >> place) & 1
    row.name_in_query, row.query_in_name = in_words / max(name.length, 1), found / max(letters, 1)
    row.name_likeness, row.name_in_order = common / max(name.length, letters, 1), common / max(name.length, 1)
    row.same_start = same_start / max(name.length, 1)
