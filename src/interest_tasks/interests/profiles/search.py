"""The labels that a text is about, for the search box and for suggestions. It never trains or stores anything."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from interest_tasks.interests import parameters
from interest_tasks.interests.artifacts import SPACE, TOPICS
from interest_tasks.interests.meaning import encoder
from interest_tasks.interests.meaning.judge import Judge
from interest_tasks.interests.model import Model
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.profiles import train
from interest_tasks.settings.interests import NO_ENCODER
from interest_tasks.text.spelling import is_common_word, words_in
from interest_tasks.text.tokens import tokenise


@dataclass(frozen=True)
class Finder:
    """Both searches give each near label's id with its closeness, up to 1.

    A sensitive text is near nothing, or the search would point to stand-ins for labels that are refused.
    """

    model: Model

    def by_usage(self, text: str) -> dict[str, float]:
        """By how the log uses the text's words. A word that few people typed says nothing."""
        if self.model.sensitive([text])[0]:
            return {}
        # With no encoder the vectors are rough, so the words of a label's themes count too, though for less.
        pointed = {} if self._encoder else self.model.labels_for(text)
        found = {label_id: weight * parameters.SEARCH_NEAREST for label_id, weight in pointed.items()}
        if not self._judge:
            return found
        space = self._judge.space
        tokens = tokenise([text], space.language)
        ids, unknown = space.ids(tokens), len(space.terms)
        rare = np.append(space.learnt.users[:unknown], 0)[ids] < parameters.MIN_PEOPLE
        parts = space.parts(tokens.offsets, np.where(rare, unknown, ids))
        return found | self._near(self._judge, parts @ space.vectors)

    def by_encoder(self, text: str) -> dict[str, float]:
        """For words that the log lacks. A word outside the dictionary would only be near what is spelt like it."""
        words = words_in(text, self.model.language)
        if not words or not all(is_common_word(word, self.model.language) for word in words):
            return {}
        if not (self._judge and self._encoder) or self.model.sensitive([text])[0]:
            return {}
        return self._near(self._judge, self._judge.space.of_encoded(self._encoder.encode([text])))

    def _near(self, judge: Judge, vector: np.ndarray) -> dict[str, float]:
        closeness = judge.topics @ vector[0]
        bar = max(parameters.SEARCH_NEAREST, parameters.SEARCH_SHARE * closeness.max())
        return {judge.labels[i].label_id: float(closeness[i]) for i in np.flatnonzero(closeness >= bar)}

    @cached_property
    def _judge(self) -> Judge | None:
        """None under the paper's method, and for a version that was stored in format 1."""
        ws, version = self.model.ws, self.model.version
        return train.load_judge(ws, Plan.open(ws, version)) if ws.manifest(TOPICS.at(version)) else None

    @cached_property
    def _encoder(self) -> encoder.Encoder | None:
        ws, version = self.model.ws, self.model.version
        if not (topics := ws.manifest(TOPICS.at(version))):
            return None
        space = SPACE.at(Plan.open(ws, version).corpus, topics.facts.space)
        return encoder.load(ws, ws.require(space).facts.encoder or NO_ENCODER)


@lru_cache(maxsize=1)
def finder(model: Model) -> Finder:
    """Kept, since the page searches at every keystroke."""
    return Finder(model)
