"""Every number that decides what a query is about and who is a member. docs/method.md shows what each earns.

Closeness is a cosine between vectors of meaning: about 0 for unrelated texts, and 1 for the same.
"""

MIN_PEOPLE = 5
"""No term or query is shown, and no label is made, that fewer people used."""

# What words mean (meaning/learning.py)

MAX_TERMS = 30_000
MAX_PHRASES = 10_000
"""Only the commonest terms and phrases get a vector, which bounds the encoder's work."""
PHRASE_USERS = 3
"""Two adjacent terms get a vector of their own, as a phrase, when this many people typed them."""
LETTERS_A_PIECE = 2.5
"""The encoder does not know a word that it cuts into pieces shorter than this, on average."""
CONTEXT_WEIGHT = 8.0
"""The weight of the themes that a word is used in, where the encoder's vector of it has 1."""
CONTEXT_DOUBT = 6.0
"""A word's themes get half of that weight when they come from this many people."""
PHRASES_AGREE = 0.8
"""A word takes after its phrases when their themes point one way this much. "apple pie" and "apple laptop" do not."""
EVENING = 10.0
"""A direction in which the log's words vary this many times the average has its variance halved."""
MAX_COMMON_QUERIES = 200_000
"""The most queries whose number of users is kept."""
MAX_POPULARITY = 50
"""A query's popularity is the logarithm of its users, up to this many, over that of the average search."""

# Which candidates become labels (labels/candidates.py, labels/ranking.py, labels/usage.py)

MAX_CANDIDATES = 3000
MAX_TYPERS = 300
"""A candidate is judged on one query from each of at most this many of the people who typed it."""
MAX_QUERIES = 1000
"""Whether a phrase is whole is judged on at most this many of its queries."""
PHRASE_SHARE = 0.3
"""Two adjacent terms are a phrase when this share of the rarer one's users typed them together."""
ABSORBED_SHARE = 0.6
"""A word is only part of a phrase ("estate", "vegas") when this share of its use is in that phrase."""
WHOLE_SHARE = 0.15
"""A phrase is a fragment unless this share of its users start a query with it, and this share end one."""
MIN_MEMBERS = 2
"""A found label needs this many people whose recent searches for it are enough to make them members."""
INCUMBENT_BONUS = 2
"""The users of the previous version's labels count this many times, so that the list is steady."""
TOPIC_RANGE = (0.25, 0.65)
"""Merit grows with the square of a label's closeness to the nearest topic, within this range. A word at its
top is never left out as mixed."""
BROAD_FOCUS = 0.8
"""Merit also grows with the square of the focus. That of a broad topic counts as at least this."""
MIN_FOCUS = 0.5
IN_FOCUS = 0.55
"""A word is too vague when less than this share of its queries are this close to it."""
VOTE = 0.35
"""What a person searched for beside a word is a vote for the nearest topic, if it is this close."""
SAME_FIELD = 0.2
"""Topics this close together belong to one sense of a word."""
RIVAL_RATIO = 1 / 3
RIVAL_SHARE = 0.1
"""A word has mixed senses when a second field has this ratio of the first's votes, from this share of its users."""
CLEAR_FOCUS = 0.9
CLEAR_LAST = 0.6
"""But not with this much focus, nor if it ends this share of its queries: a wall mirror and a makeup mirror
are both mirrors."""
TWIN_NAMES = 0.85
TWIN_USE = 0.75
"""Two labels are one when the encoder finds their names this close, and the log their use."""
PLAIN_TWIN_NAMES = 0.7
PLAIN_TWIN_USE = 0.9
"""So are dictionary words at these: "curtains" and "drapes". Rival brands can be as close, and stay apart."""
COVERED_MERIT = 0.3
"""A label that is used that much like a better one, and is no twin or topic, keeps this share of its merit."""
SYNONYM_USE = 0.15
"""Listed synonyms, and spellings with and without a space, need only be used this much alike."""
PLACE_LIKE = 0.6
"""A word outside the dictionary is a place when it is this close to a listed one."""

# The tree (labels/tree.py, labels/taxonomy.py)

PARENT_TOPIC = 0.42
PARENT_LEAD = 2
"""A label goes under its nearest topic when it is this close, and gives it this many times any other's votes."""
PARENT_USE = 0.8
"""A label goes under a commoner word that is used this much like it: "rucksack" under backpack. `TWIN_USE` is
enough when its own name holds the other's: "digital camera" under camera."""
NODE_PARENT = 0.2
"""A node's keyword has another sense in the log if it is less close than this to its siblings and each ancestor."""

# What is shown with a label (labels/phrases.py, labels/choose.py)

DESCRIPTION_PHRASES = 10
DESCRIBING_QUERIES = 20_000
"""Descriptions are chosen among this many of the commonest queries."""
RELATED = 0.1
"""Two labels are related when the other words of their themes are this alike."""

# Whether a query is about a label (meaning/judge.py, standard.py and senses.py)

FAINTEST = 0.2
"""A query less close than this to a label says nothing, even for a runner-up."""
NEAR = 0.35
"""Only a query this close, or one with a keyword, can be on topic."""
NAMED = 0.5
UNNAMED = 0.65
UNNAMED_THING = 0.77
"""It is on topic when it is this close to the label or to one of its keywords: with a keyword, without one, and
without one for a label that names one thing."""
NAMED_RIVALRY = 0.25
RIVALRY = 0.7
"""With a keyword and without, the bar rises by this, times how close the rest of the query is to any topic."""
POPULAR_TRUST = 0.05
"""It falls by this, times the query's popularity."""
BROAD_TRUST = 0.25
"""With no keyword, it falls by this, times the label's closeness to the nearest topic."""
COMMON_DOUBT = 0.25
"""And it rises by this share of the closeness that comes from words as common as the keywords, and by up to
twice that for commoner ones."""
BELONGS = 0.6
"""A phrase has another sense if it leads to a keyword half this share as often as the keywords' own queries do."""
BELONGING_DOUBT = 1.5
"""What it leads to is half believed when this many of its users would usually go on to a keyword."""
CLEAR = 0.65
"""A phrase this close to the label never has another sense."""
NAME_SHARE = 0.15
"""A keyword and an unrelated word look like a name, such as "olive garden", when this share of that word's users
typed the pair. It then has another sense unless it belongs."""

# Who is a member, and how users rank (profiles/evidence.py)

EVIDENCE_DAYS = 60
"""A search is evidence for this long."""
MEMBER_DAYS = 2
DAY_SHARE = 0.75
"""A member has an on-topic query, and this many days' worth of evidence. A day is worth this share of its best
query's strength, and at least 1 if that is on topic."""
LIGHT_USER_DAYS = 5
"""One day is enough for someone who searched on no more days than this."""
HALF_LIFE_DAYS = 30
"""In the score, a day counts half after this long."""
SHARPNESS = 15.0
HALF_CLOSE = 0.5
"""A query's strength rises from 0 to its popularity this fast with its closeness, and is half way at this one."""
FOUND_MEANING = 0.05
"""A label that a build found names one thing, not a topic: a query with its keyword counts 1, and strengths
only this much."""
HALF_SCORE = 1.5
"""The sum over days that gives a score of one half."""
LASTING_DAYS = 28
"""Evidence spread over this long makes a user's interest lasting, whatever the label's persistence."""

# Keywords for a brief in plain words (meaning/briefs.py)

BRIEF_NEAREST = 0.5
"""The log has nothing on a brief when no term or phrase is this close to it."""
BRIEF_SHARE = 0.85
"""Its keywords are at least this share as close to it as the closest is."""
BRIEF_AGREEMENT = 0.6
"""And this close to the closest, so that "coin collectors" does not take in everything with "collector"."""
BRIEF_KEYWORDS = 5
BRIEF_TOPIC = 0.4
"""A brief such as "anglers" is read together with the nearest topic, if that is this close."""

# Searching the labels (profiles/search.py)

SEARCH_NEAREST = 0.3
SEARCH_SHARE = 0.6
"""A label is found when it is this close to the text, and this share as close as the closest label is."""

# Whether a keyword is harmless (labels/readings.py and labels/screen.py)

MAX_READINGS = 12_000
"""Only the commonest terms and phrases are read by the encoder. The lists alone speak for the others."""
UNFAMILIAR = 0.5
FAMILIAR = 0.75
"""A word counts for a side in full when it is this close to one of its examples, and not at all at the first."""
NOT_UNDERSTOOD = 0.3
"""A word that the encoder does not know reads only this share as harmless: "zaza" is no kind of pizza."""
SENSITIVE_STEM = 6
HARMLESS_STEM = 3
"""A listed word needs this many letters to be recognised inside another."""
NAME_HARMLESS = 0.6
"""A listed place or site reads this harmless."""
NEAREST_EXAMPLE = 10.0
"""The log odds that a word is sensitive rise this fast with how much nearer the nearest sensitive example is."""
COMPANY_SHARE = 0.85
"""The part in a keyword's verdict of the other queries in its themes. The rest is from its own queries."""
COMPANY_DOUBT = 2.0
"""They get half of that part when they come from this many people."""
PLAIN_WORD = 0.9
"""A word that no list has is plain when it reads this harmless."""
KEEPS_COMING = 0.1
UNEXPLAINED = 0.21
"""A plain keyword is published, unless strange words that are each in the first share of its queries make up the
second share of their words. That takes 42% of them, if each has two words."""
PLAIN_COMPANY = 0.3
"""So is any keyword whose company is plain by this share more than it is sensitive, as a brand's must be."""
HARMLESS = 0.38
"""A word that reads less harmless than this is barred by its company alone, and a category with such a name is held."""
PLAINLY_HARMLESS = 0.6
"""A name that reads this harmless is not read in parts."""
SUSPECT = 0.35
"""It is held when its queries and their company are this sensitive, or it is, and more so than harmless."""
SENSITIVE = 0.6
"""It is held when the word itself is this sensitive, and refused when they are too."""

# What an item is about (items/ and profiles/items.py)

LEAD_MINUTES = 10
"""An event that names no search was led to by the user's last search, if it is this recent."""
MAX_VOTERS = 100
"""An item is judged on the queries of at most this many of the people whom a search led to it.
A view of it counts from 0 to 1, with the square root of their number."""
ITEM_SHARE = 0.5
ITEM_VOTERS = 2
"""An item outside the catalogue is on topic when this share of those people's queries are, from this many."""
FAINTEST_ITEM = 0.02
"""An item's strength for a label is from 0 to 1. Less than this says nothing, even for a runner-up."""
SENSITIVE_LEADS = 1 / 3
SENSITIVE_DOUBT = 3
"""An item is sensitive when this share of those people came by a sensitive query, counting this many more."""
NAMED_TITLE = 0.3
"""A title has more words than a query, so one that holds a keyword is on topic when it is this close."""
MAX_TITLE_WORDS = 10_000
"""The encoder reads at most this many of the catalogue's words that few people search for, commonest first."""
STAND_IN = 0.8
MAX_STAND_INS = 3000
"""A word that no one searches for is read as one of this many common terms, if the encoder finds it this close.
"Couch" is 0.84 from "sofa", but "furniture" 0.76."""
THING_SHARE = 1 / 3
"""A label names a thing, not a topic, when this share of the items that mention it are that thing."""

# What events add (profiles/events.py)

CATALOGUE_VIEW = 0.3
CART_WEIGHT = 1.5
"""What a view of an item in the catalogue counts for, and any cart or purchase."""
TOPIC_EVENTS = 12.0
FOUND_EVENTS = 2.0
"""They are multiplied by this for an advertiser's label and for a found one, as their queries' parts differ."""
BUSY_ITEMS = 60
"""Each item counts half for someone who has lately opened this many."""
AGREEMENT = 4.0
"""Searches and events that agree add this many times the geometric mean of the two."""
MEMBER_VIEWS = 2
MEMBER_VIEW_SHARE = 0.03
"""Views make a member when this many are on topic, and they are this share of all that the person opened."""
