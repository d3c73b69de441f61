"""The planted interests and their words, and how a query is put together from them."""

import tomllib
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks.simulate.draws import uniform, zipf
from interest_tasks.simulate.scenario import Scenario

NONE = -1
"""No word in this slot of a query, or no interest behind this search."""
ALWAYS = (-10_000, 10_000)
"""A first and a last day that are outside every log."""


@dataclass(frozen=True)
class Interest:
    name: str
    category: str
    words: list[str]
    passing: bool = False
    sensitive: bool = False
    shop: bool = False


@dataclass(frozen=True)
class Language:
    """Words and phrases are known by their index in `words`."""

    interests: list[Interest]
    popularity: np.ndarray
    words: pa.Array
    names: np.ndarray
    core: np.ndarray
    """Interests x their real words, commonest first, padded with NONE."""
    tails: np.ndarray
    """Interests x their made-up words: models and jargon, or a shop's part numbers."""
    brands: np.ndarray
    """Interests x their brands, which several interests share."""
    lists: dict[str, np.ndarray]
    """The words of no interest: the catalogue's lists, `rare`, and every made-up word in `made_up`."""
    shop: bool
    launch_day: np.ndarray
    """The day on which each interest appears, or one long before the log."""
    german: np.ndarray
    """Interests x the English words: each one's German in that interest's sense. The last row is for no interest."""

    @classmethod
    def invent(cls, scenario: Scenario, rng: np.random.Generator) -> Self:
        catalogue, awkward = (
            tomllib.loads((files(__package__) / f"{name}.toml").read_text(encoding="utf-8"))
            for name in ("catalogue", "awkward")
        )
        interests = [Interest(**row | {"words": row["words"].split(", ")}) for row in catalogue["interests"]]
        interests = [one for one in interests if one.shop or not scenario.shop][: scenario.interests]
        english = {one.name: [one.name, *one.words] for one in interests}
        english |= {name: text.split(", ") for name, text in catalogue["words"].items()}
        if scenario.other_senses:
            senses = awkward["other_senses"]
            interests = [
                replace(one, words=[senses[one.name], *one.words]) if one.name in senses else one
                for one in interests
            ]
        count = len(interests)
        index: dict[str, int] = {}

        def number(words: list[str]) -> np.ndarray:
            return np.array([index.setdefault(word, len(index)) for word in words])

        core = np.full((count, max(len(one.words) for one in interests)), NONE)
        for row, one in zip(core, interests, strict=True):
            row[: len(one.words)] = number(one.words)
        lists = {name: number(text.split(", ")) for name, text in catalogue["words"].items()}
        if scenario.shop:
            lists |= {name: lists[f"shop_{name}"] for name in ("before", "after", "everyday")}
        names = number([one.name for one in interests])

        german = np.tile(np.arange(len(index)), (count + 1, 1))
        if scenario.german:
            pairs = {
                name: (number(english[name]), number(text.split(", ")))
                for name, text in awkward["german"].items()
                if name in english
            }
            for words, translations in pairs.values():
                german[:, words] = translations
            for row, one in zip(german, interests, strict=False):
                if one.name in pairs:
                    row[pairs[one.name][0]] = pairs[one.name][1]

        made_up = _made_up_words(scenario.vocabulary, rng)
        brand_count, tail_count = 4 * count, scenario.vocabulary // 2 // count * count
        if scenario.shop:
            made_up[-tail_count:] = _part_numbers(tail_count, rng)
        lists["made_up"] = ids = number(made_up)
        lists["rare"] = ids[brand_count:-tail_count]
        return cls(
            interests=interests,
            popularity=1 / (rng.permutation(count) + 10),
            words=pa.array(list(index)),
            names=names,
            core=core,
            tails=ids[-tail_count:].reshape(count, -1),
            brands=rng.choice(ids[:brand_count], (count, 8)),
            lists=lists,
            shop=scenario.shop,
            launch_day=np.where(np.arange(count, 0, -1) <= scenario.launches, scenario.days // 2, ALWAYS[0]),
            german=german,
        )

    def compose(self, seeds: np.ndarray, topics: np.ndarray, types_label: np.ndarray) -> np.ndarray:
        """Queries x slots of words. The same seed and topic give the same query, so people can repeat one."""
        salts = iter(range(100))

        def draw() -> np.ndarray:
            return uniform(seeds, next(salts))

        def pick(name: str, offset: float = 2.0) -> np.ndarray:
            return self.lists[name][zipf(draw(), len(self.lists[name]), offset)]

        def pick_for(table: np.ndarray, rows: np.ndarray, offset: float) -> np.ndarray:
            return table[rows, zipf(draw(), (table != NONE).sum(axis=1)[rows], offset)]

        def sometimes(share: float | np.ndarray, words: np.ndarray) -> np.ndarray:
            return np.where(draw() < share, words, NONE)

        topical = topics != NONE
        rare = np.where(topical, pick_for(self.tails, topics, 5), pick("rare", 30))
        obscure = draw() < np.where(topical, 0.12, 0.4)  # Nothing but a rare word tells what it is about.
        plain = topical & ~obscure
        label = sometimes(0.3 * (plain & types_label), self.names[topics])
        head = np.where(topical, pick_for(self.core, topics, 3), pick("everyday", 5))
        head = np.where(obscure, rare, sometimes(np.where(label == NONE, 1, 0.6), head))
        any_interest = (draw() * len(self.interests)).astype(np.int64)
        stray = ~topical | (draw() < 0.12)
        second = pick_for(self.core, np.where(stray, any_interest, topics), 3)
        slots = np.column_stack(
            [
                sometimes(0.2, pick("before")),
                sometimes((0.35 if self.shop else 0.08) * topical, pick_for(self.brands, topics, 2)),
                sometimes(0.2 * ~obscure, rare),
                label,
                head,
                sometimes(np.where(plain, 0.35, 0.1) * (second != head), second),
                sometimes(0.25, pick("after")),
                sometimes(0 if self.shop else 0.08, pick("places")),
            ]
        )
        if not self.shop:
            navigational = ~topical & (draw() < 0.25)
            slots[navigational] = NONE
            slots[navigational, 0] = pick("sites")[navigational]
        return slots

    def translate(self, slots: np.ndarray, topics: np.ndarray, german: np.ndarray) -> np.ndarray:
        """The same queries, in German where `german` is set. Made-up words stay as they are."""
        query, slot = np.nonzero(german[:, None] & (slots != NONE) & (slots < self.german.shape[1]))
        translated = slots.copy()
        translated[query, slot] = self.german[topics[query], slots[query, slot]]
        return translated

    def spell(self, slots: np.ndarray) -> pa.Array:
        used = slots != NONE
        offsets = np.concatenate([[0], np.cumsum(used.sum(axis=1))])
        return pc.binary_join(pa.ListArray.from_arrays(offsets, self.words.take(slots[used])), " ")


def _made_up_words(count: int, rng: np.random.Generator) -> list[str]:
    """Distinct and pronounceable, with endings that no English inflection has."""
    syllables = [consonant + vowel for consonant in "bdfhklmnprstvz" for vowel in "aeiou"]
    parts = [syllables, syllables, syllables, ["x", "k", "v", "z", "nto", "lda", "rko", "mba", "nzi", "q"]]
    shape = [len(part) for part in parts]
    chosen = np.unravel_index(rng.choice(np.prod(shape), count, replace=False), shape)
    columns = [np.array(part)[picks].tolist() for part, picks in zip(parts, chosen, strict=True)]
    return ["".join(pieces) for pieces in zip(*columns, strict=True)]


def _part_numbers(count: int, rng: np.random.Generator) -> list[str]:
    letters = "bcdfghjklmnprstvwxyz"
    codes = rng.choice(400 * 9000, count, replace=False).tolist()
    return [f"{letters[n % 20]}{letters[n // 20 % 20]}{'-' * (n % 3 == 0)}{1000 + n // 400}" for n in codes]
