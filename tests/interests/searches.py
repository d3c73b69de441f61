"""Small histories, and the judges that are learnt from them."""

from collections import Counter

import numpy as np
import pyarrow as pa

from interest_tasks.interests.histories import Histories
from interest_tasks.interests.label import Label, label_id
from interest_tasks.interests.meaning.judge import Judge
from interest_tasks.interests.meaning.learning import learn
from interest_tasks.text.tokens import keys_of


def histories(searches, width):
    """From (user, day, terms). Each search is a session and a theme of its own."""
    searches = sorted(searches)
    user, day, terms = zip(*searches, strict=True)
    number = [i - user.index(one) for i, one in enumerate(user)]
    columns = {
        "user_id": [str(one) for one in user],
        "session": number,
        "theme_id": number,
        "day": pa.array(day, pa.int32()),
        "latest": [True] * len(user),
        "terms": pa.array(terms, pa.list_(pa.int32())),
    }
    return Histories.of(pa.table(columns), width)


def label(*keywords, advertiser=True, exclusions=()):
    keys = keys_of(keywords, "en")
    named = (label_id(keys[0]), keywords[0], list(keywords), keys)
    return Label(*named, advertiser=advertiser, exclusions=list(exclusions))


class Log:
    """From themes, each a list of queries and a user of its own."""

    def __init__(self, themes, encoder=None):
        self.queries = pa.array([query for theme in themes for query in theme])
        self.user = np.repeat(np.arange(len(themes)), [len(theme) for theme in themes])
        users = Counter(
            term for theme in themes for term in sorted(set(" ".join(keys_of(theme, "en")).split()))
        )
        terms = [term for term, count in users.most_common() if count > 1]
        index = {term: i for i, term in enumerate(terms)}
        ids = [[index.get(term, len(terms)) for term in key.split()] for key in keys_of(self.queries, "en")]
        zeros = np.zeros(len(ids), np.int32)
        columns = {
            "user_id": self.user.astype(str),
            "session": zeros,
            "theme_id": zeros,
            "day": zeros,
            "latest": zeros == 0,
            "terms": pa.array(ids, pa.list_(pa.int32())),
        }
        sample = Histories.of(pa.table(columns), len(terms))
        counts = np.array([users[term] for term in terms])
        self.space = learn(sample, 1.0, terms, terms, counts, "en", encoder)

    def judge(self, *labels, sensitive=()):
        return Judge.fit(self.space, list(labels), sensitive, self.queries, self.user)


def on_topic(judge, queries, column=0):
    verdicts = judge.judge(queries)
    query = np.repeat(np.arange(len(queries)), np.diff(verdicts.offsets))
    return [queries[at] for at in query[(verdicts.label == column) & verdicts.on_topic]]


THEMES = [
    ["garden", "garden plants", "flower garden", "perennials"],
    ["vegetable garden", "garden seeds", "compost"],
    ["olive garden", "olive garden menu", "red lobster menu", "restaurant coupons"],
    ["dog", "dog food", "dog collar", "puppy"],
    ["dog training", "dog breeds", "dog food"],
    ["hundefutter kaufen", "hundeleine", "hundefutter", "welpenfutter"],
    ["fahrrad kaufen", "fahrradhelm", "bicycle", "bicycle helmet"],
    ["gartenschlauch kaufen", "rasenmäher kaufen"],
    ["wedding", "wedding dress", "wedding planner", "wedding invitations"],
    ["hotel", "cheap hotel", "hotel ohio", "motel"],
    ["mortgage rates", "bank account"],
    ["guitar chords", "piano lessons"],
    ["wine", "wine glasses"],
    ["laptop", "printer ink"],
    ["football scores", "baseball tickets"],
] * 6
