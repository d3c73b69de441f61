"""Every number that decides what a query is about and who is a member. docs/method.md shows what each earns.

Closeness is a cosine between vectors of meaning: about 0 for unrelated texts, and 1 for the same.
"""

MIN_PEOPLE = 5
"""No term or query is shown, and no label is made, that fewer people used."""

# What words mean (meaning/space.py)

MAX_TERMS = 30_000
MAX_PHRASES = 10_000
"""Only the commonest terms and phrases get a vector, which bounds the encoder's work."""
PHRASE_USERS = 3
"""Two adjacent terms get a vector of their own, as a phrase, when this many people typed them."""
CONTEXT_WEIGHT = 4.0
"""The weight of the themes that a word is used in, where the encoder's vector of it has 1."""
CONTEXT_DOUBT = 2.0
"""A word's themes get half of that weight when they come from this many people."""
FILLER_WEIGHT = 0.4
"""The weight in a query of a place or a generic word: "cheap hotels in ohio" is about hotels."""
EVENING = 10.0
"""A direction in which the log's words vary this many times the average has its variance halved."""
MAX_COMMON_QUERIES = 200_000
"""The most queries whose number of users is kept."""

# Whether a query is about a label (profiles/judge.py)

KEYWORD_SHARE = 0.4
"""The keywords' own part in a label's vector. The rest is from the queries that hold them."""
ON_TOPIC = 0.55
"""A query this close to a label is about it."""
WITH_KEYWORD = 0.35
"""A query that holds one of the label's keywords need only be this close."""
FOUND_LABEL = 0.6
"""A label that a build found names one thing, not a topic. Without its keyword, a query must be this close:
"corvette parts" is about cars, but not about mustangs."""
FAINTEST = 0.35
"""A query that falls short of its bar by more than this says nothing, even for a runner-up."""
SENSE_PHRASE = 0.6
SENSE_NEIGHBOUR = 0.2
SENSE_SHARE = 0.15
"""A keyword and its neighbour name something else, as "olive garden" does, when the phrase and the neighbour
are less close to the label than the first two numbers, and this share of the neighbour's users typed both."""

# Who is a member, and how users rank (profiles/evidence.py)

EVIDENCE_DAYS = 60
"""A search is evidence for this long."""
MEMBER_DAYS = 2
"""A member has searched on topic on this many days."""
LIGHT_USER_DAYS = 10
"""One day is enough for someone who searched on no more days than this."""
MEMBER_SCORE = 0.5
"""One day is also enough with this score."""
HALF_LIFE_DAYS = 30
"""In the score, a day counts half after this long."""
SHARPNESS = 15.0
NEAR_MISS = 0.05
"""A query's part in the score falls from 1 to 0 this fast, and is a half when it misses its bar by this."""
MAX_POPULARITY = 50
"""A query's part in the score grows with the logarithm of its users, up to this many."""
FOUND_MEANING = 0.05
"""For a found label those parts count this much, and a query with its keyword counts 1."""
HALF_SCORE = 1.5
"""The sum over days that gives a score of one half."""
LASTING_DAYS = 28
"""Evidence spread over this long makes a user's interest lasting, whatever the label's persistence."""

# Keywords for a brief in plain words (meaning/briefs.py)

BRIEF_NEAREST = 0.5
"""The log has nothing on a brief when no term or phrase is this close to it."""
BRIEF_SHARE = 0.85
"""Its keywords are at least this share as close to it as the closest is."""
BRIEF_KEYWORDS = 5
