"""Small literal logs, and the labels that are chosen from them."""

from collections import Counter

import numpy as np
import pyarrow as pa

from interest_tasks.interests.edits import Edits
from interest_tasks.interests.histories import Histories
from interest_tasks.interests.labels.choose import choose
from interest_tasks.interests.labels.readings import with_lists
from interest_tasks.interests.labels.screen import Readings, Screen
from interest_tasks.interests.labels.usage import Meaning
from interest_tasks.interests.labels.word_usage import Survey
from interest_tasks.interests.meaning.learning import learn
from interest_tasks.settings import Settings
from interest_tasks.text.tokens import keys_of

TODAY = 200

THEMES = [
    ["cars", "used cars", "car dealers", "ford"],
    ["ford", "ford sedan", "ford dealers", "ford truck", "cars"],
    ["toyota", "toyota sedan", "toyota dealers", "toyota truck", "auto dealers", "used cars"],
    ["tv", "plasma tv", "television"],
    ["television", "lcd television", "tv"],
    ["real estate", "real estate agents", "ohio real estate"],
    ["apple pie recipes", "apple cake", "baking pastry", "pie crust recipes"],
    ["apple laptop", "apple computer", "laptop keyboard", "computer monitor"],
    ["dog", "dog collar", "dog leash", "dog food"],
    ["golf", "golf clubs", "golf putter"],
    ["fishing", "fishing rod", "fishing bait"],
    ["guitar", "guitar chords", "piano"],
    ["wedding", "wedding dress", "wedding invitations"],
    ["sofa", "leather sofa", "furniture"],
] * 8
THEMES += [["hotels", f"hotels near {city}"] for city in ("boston", "chicago", "denver", "miami") * 2]
THEMES += [["chandelier", f"{size} size chandelier"] for size in ("large", "full", "small", "medium") * 2]


class Log:
    """From themes, each a list of queries and a user of its own. The `old` ones are 100 days before the others."""

    def __init__(self, themes, encoder=None, old=()):
        days = [TODAY] * len(themes) + [TODAY - 100] * len(old)
        themes = [*themes, *old]
        queries = [query for theme in themes for query in theme]
        user = np.repeat(np.arange(len(themes)), [len(theme) for theme in themes])
        users = Counter(t for theme in themes for t in sorted(set(" ".join(keys_of(theme, "en")).split())))
        terms = [term for term, count in users.most_common() if count > 1]
        index = {term: i for i, term in enumerate(terms)}
        ids = [[index.get(term, len(terms)) for term in key.split()] for key in keys_of(queries, "en")]
        zeros = np.zeros(len(ids), np.int32)
        columns = {
            "user_id": user.astype(str),
            "session": zeros,
            "theme_id": zeros,
            "day": np.array(days, np.int32)[user],
            "latest": zeros == 0,
            "terms": pa.array(ids, pa.list_(pa.int32())),
        }
        sample = Histories.of(pa.table(columns), len(terms))
        words = (terms, terms, np.array([users[term] for term in terms]), "en")
        space = learn(sample, 1.0, *words, encoder)
        # Whatever the lists do not name is harmless here, so that no label is held.
        unknown = Readings.unknown(len(space.learnt.users))
        readings = with_lists(space, unknown._replace(harmless=unknown.harmless + 1))
        self.survey = Survey(
            sample, pa.chunked_array([queries]), 1.0, *words, Screen(sample, terms, space, readings)
        )
        self.meaning = Meaning(space, encoder)

    def labels(self, previous=(), kept=(), nodes=(), **edits):
        """By name."""
        settings = Settings(labels={"min_users": 5, "min_theme_queries": 1})
        asked = (Edits(**edits), list(previous), list(kept), lambda _: [], nodes)
        return {label.label: label for label in choose(self.survey, self.meaning, settings, *asked).labels}
