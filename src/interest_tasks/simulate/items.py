"""A shop's catalogue."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from interest_tasks.simulate.draws import zipf
from interest_tasks.simulate.language import NONE, Language

ITEMS_AN_INTEREST = 60


@dataclass(frozen=True)
class Items:
    """Everyday goods come first and then each interest's items, best sellers first."""

    table: pa.Table
    """item_id, title, category, brand, price, and then the truth: interest."""
    price: np.ndarray

    @classmethod
    def invent(cls, language: Language, rng: np.random.Generator) -> Self:
        """Few titles hold their interest's name, some are only a brand and a model, and some items are misfiled."""
        words = language.words.to_pylist()
        topics = np.repeat(np.arange(NONE, len(language.interests)), ITEMS_AN_INTEREST)
        usual_price = rng.lognormal(3.3, 0.5, len(language.interests) + 1)
        price = np.ceil(usual_price[topics] * rng.lognormal(0, 0.9, len(topics))) - 0.01

        def pick(pool: np.ndarray, chance: float = 1) -> str:
            return words[pool[zipf(rng.random(1), len(pool), 6)[0]]] if rng.random() < chance else ""

        rows = []
        for topic, sku, cost in zip(topics, 10_000 + rng.permutation(len(topics)), price, strict=True):
            about = None if topic == NONE else language.interests[topic]
            thing = pick(
                language.core[topic, : len(about.words)] if about else language.lists["shop_everyday"]
            )
            brand, model = pick(language.brands[topic]), pick(language.tails[topic], 0.4 * bool(about))
            name = about.name if about and rng.random() < 0.15 else ""
            before, after = pick(language.lists["shop_before"], 0.4), pick(language.lists["shop_after"], 0.4)
            title = (
                [brand, model] if model and rng.random() < 0.3 else [brand, model, before, name, thing, after]
            )
            shelf = f"{about.category if about else 'Household/Essentials'}/{thing.title()}"
            rows.append(
                {
                    "item_id": f"sku{sku}",
                    "title": " ".join(word.title() for word in title if word),
                    "category": [shelf, "Offers/Clearance", None][rng.choice(3, p=[0.85, 0.1, 0.05])],
                    "brand": brand.title(),
                    "price": round(cost, 2),
                    "interest": about and about.name,
                }
            )
        return cls(pa.Table.from_pylist(rows), price)

    def pick(self, topics: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """An item for each topic."""
        rank = zipf(rng.random(len(topics)), ITEMS_AN_INTEREST, 5)
        return (topics.astype(np.int64) - NONE) * ITEMS_AN_INTEREST + rank
