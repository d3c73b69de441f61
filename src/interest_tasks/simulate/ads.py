"""Keyword-matched ads, and who clicks them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from interest_tasks.simulate.draws import mix, uniform, zipf
from interest_tasks.simulate.language import NONE, Language
from interest_tasks.simulate.people import People
from interest_tasks.simulate.scenario import Scenario
from interest_tasks.simulate.searches import Searches

ADS_AN_INTEREST = 16
POSITION_BIAS = np.array([1.0, 0.55, 0.35])


@dataclass(frozen=True)
class Ads:
    table: pa.Table
    """ad_id, keywords, domain, campaign, and then the truth: category and interest."""
    interest: np.ndarray
    quality: np.ndarray
    bidders: np.ndarray
    """The ads that bid on word w are `bidders[starts[w] : starts[w + 1]]`."""
    starts: np.ndarray

    @classmethod
    def invent(cls, language: Language, rng: np.random.Generator) -> Self:
        """Most of an interest's ads bid on its name and a few of its words. Others chase everyday words."""
        words = language.words.to_pylist()
        interest = np.repeat(np.arange(NONE, len(language.interests)), ADS_AN_INTEREST)
        rows, bids = [], []
        for ad, topic in enumerate(interest):
            about = None if topic == NONE else language.interests[topic]
            pool = language.core[topic, : len(about.words)] if about else language.lists["everyday"]
            keywords = pool[np.unique(zipf(rng.random(3), len(pool), 6))].tolist()
            if about and rng.random() < 0.7:
                keywords.insert(0, language.names[topic])
            bids += [(word, ad) for word in keywords]
            advertiser = words[language.brands[topic, ad % 4]]
            trade = about.name.replace(" ", "-") if about else "direct"
            rows.append(
                {
                    "ad_id": f"ad{ad:05}",
                    "keywords": ", ".join(words[word] for word in keywords),
                    "domain": f"{advertiser}-{trade}.example",
                    "campaign": f"{advertiser} {trade}",
                    "category": about.category if about else "Shopping/General",
                    "interest": about and about.name,
                }
            )
        word, bidders = np.array(sorted(bids)).T
        starts = np.searchsorted(word, np.arange(len(words) + 1))
        return cls(pa.Table.from_pylist(rows), interest, rng.lognormal(0, 0.3, len(rows)), bidders, starts)

    def serve(self, slots: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Searches x positions of ads, padded with NONE.

        The server sees only words, so "helmet" shows a cyclist ads for motorcycles. A few ads match nothing.
        """
        rows = np.arange(len(slots))
        bids = np.where(slots == NONE, 0, np.diff(self.starts)[slots]).astype(np.int32)
        ends = np.cumsum(bids, axis=1, dtype=np.int32)
        shown = np.full((len(slots), len(POSITION_BIAS)), NONE)
        filled = np.zeros(len(slots), int)
        for _ in POSITION_BIAS:
            bid = (rng.random(len(slots)) * ends[:, -1]).astype(np.int32)
            slot = (ends > bid[:, None]).argmax(axis=1)
            offset = self.starts[slots[rows, slot]] + ends[rows, slot] - 1 - bid
            ad = np.where(ends[:, -1] > 0, self.bidders.take(offset, mode="clip"), NONE)
            ad = np.where(rng.random(len(slots)) < 0.1, rng.integers(0, len(self.interest), len(slots)), ad)
            placed = (ad != NONE) & (shown != ad[:, None]).all(axis=1) & (rng.random(len(slots)) < 0.7)
            shown[placed, filled[placed]] = ad[placed]
            filled += placed
        return shown


def click(
    scenario: Scenario,
    language: Language,
    people: People,
    ads: Ads,
    searches: Searches,
    shown: np.ndarray,
    day: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Which of the ads in `shown` are clicked."""
    buying = np.isin(searches.slots, language.lists["buying"]).any(axis=1)
    wording = mix(searches.slots + 1, 0).sum(axis=1)
    mood = (
        people.clickiness[searches.user]
        * np.where(buying, 2.5, 1)
        * np.where(searches.page > 1, 0.6, 1)
        * (0.4 + 1.2 * uniform(wording, 0))
        / (1 + 0.1 * searches.depth)
    )
    appeal = (shown != NONE) * mood[:, None] * POSITION_BIAS * ads.quality[shown]
    if scenario.clicks_follow_interests:
        about = ads.interest[shown]
        held = people.interests_on(day, searches.user)
        interested = (about != NONE) & (about[:, :, None] == held[:, None, :]).any(axis=2)
        appeal *= np.where(interested, 2.5, 1) * np.where(about == searches.topic[:, None], 2, 1)
    chance = appeal * (scenario.click_rate * len(shown) / max(appeal.sum(), 1e-9))

    luck = rng.random(shown.shape)
    clicked = luck < chance
    # A click makes one on the session's next page likelier, and that one the next.
    for depth in range(1, searches.depth.max() + 1):
        rows = np.flatnonzero(searches.depth == depth)
        rows = rows[clicked[rows - 1].any(axis=1)]
        clicked[rows] = luck[rows] < 2.5 * chance[rows]
    return clicked
