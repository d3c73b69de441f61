"""Rank ads for a live search, in memory."""

import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from interest_tasks import ragged
from interest_tasks.clicks import views
from interest_tasks.clicks.ads import records, scoring
from interest_tasks.clicks.ads.model import AdModel, probabilities
from interest_tasks.clicks.ads.people import People, joined
from interest_tasks.clicks.ads.records import Pages, Timeline
from interest_tasks.clicks.ads.store import Store, latest_counts
from interest_tasks.clicks.artifacts import LATEST_AD_COUNTS
from interest_tasks.clicks.plan import Plan
from interest_tasks.clicks.session import Search, Session, parse
from interest_tasks.errors import UserError
from interest_tasks.storage.pointers import CLICKS
from interest_tasks.storage.workspace import ERASURE_MARK, Workspace

MOST_ADS = 10_000


class NoAdModel(UserError):
    """There is no live click version, or it cannot rank ads."""


class RankedAd(NamedTuple):
    ad_id: str
    appeal: float
    """The chance of a click in the top position."""
    position: int
    probability: float
    """The chance of a click in `position`."""


@dataclass(frozen=True)
class Ranker:
    """The live ad model with all that it reads. It never changes, so threads can share one."""

    version: str
    model: AdModel
    store: Store
    people: People
    first_day: date
    """Nothing was counted before it, so all ads would score alike."""
    stamps: dict[str, bytes | None]
    """What the files that change with a new model, new counts or an erasure held before it was loaded."""

    @classmethod
    def load(cls, ws: Workspace) -> Self:
        stamps = {path: ws.read(path) for path in (CLICKS.pointer, ERASURE_MARK)}
        live = views.latest(ws)
        if live is None:
            raise NoAdModel(CLICKS.absent)
        plan = Plan.open(ws, live.facts.plan)
        if (model := scoring.load_model(ws, plan.name)) is None:
            raise NoAdModel("The live click version has no ad model. Run `interest-tasks clicks train`.")
        counts = f"manifests/{LATEST_AD_COUNTS.at(plan.name).key}.json"
        stamps[counts] = ws.read(counts)
        store = Store.open(ws, latest_counts(ws, plan.name))
        # Enough to score again any search of the last days, as well as those to come.
        since = store.manifest.facts.last_day - timedelta(plan.settings.holdout_days - 1)
        ranker = cls(live.facts.version, model, store, People.load(store, since), plan.days[0], stamps)
        ranker.rank([{"ts": plan.days[0], "query": "shoes"}], [""])  # Loads the compiled code.
        return ranker

    def is_stale(self, ws: Workspace) -> bool:
        """Whether loading again would give another. It reads three small files."""
        return any(ws.read(path) != stamp for path, stamp in self.stamps.items())

    def rank(
        self,
        session: Session,
        ad_ids: Sequence[str],
        user_id: str | None = None,
        positions: Sequence[int] | None = None,
    ) -> list[RankedAd]:
        """See `rank_ads`."""
        given, ids = parse(session), _checked(ad_ids, positions)
        if (day := given[-1].ts.date()) < self.first_day:
            raise UserError(
                f"The search is dated {day}, before the log starts on {self.first_day}. Check `ts`."
            )
        if not ids:
            return []
        timeline, pages = self._live(given, ids, user_id)
        log_odds = self.model.log_odds(self.store.features(timeline, pages))
        order = np.argsort(-log_odds, kind="stable")
        top = self.store.manifest.facts.top_slot
        first = top - 1 if top else 1  # A log counts its positions from 0 or from 1, or has none.
        places = first + np.arange(len(ids)) if positions is None else np.array(positions)[order]
        ranked = log_odds[order]
        chances = self.model.placed(ranked, records.slots_of(places))
        columns = [ids[at] for at in order], probabilities(ranked).tolist(), places.tolist(), chances.tolist()
        return list(map(RankedAd, *columns))

    def _live(self, given: list[Search], ids: list[str], user_id: str | None) -> tuple[Timeline, Pages]:
        """The user's stored searches, then the session's, with the candidates on its last page."""
        ts = np.array([search.ts for search in given], "M8[us]").astype(np.int64)
        queries, spellings = records.encode_queries((one.query for one in given), self.store.catalog.language)
        # As in the stored log, a click counts only if it was made before the next search.
        shown = [
            (ad.ad_id, -1 if ad.position is None else ad.position, ad.clicked and search.ts < after.ts)
            for search, after in pairwise(given)
            for ad in search.ads
        ]
        all_ids, positions, clicked = zip(*shown, *((ad_id, -1, False) for ad_id in ids), strict=True)
        ads, names = self.store.catalog.describe(all_ids)
        rows = np.arange(len(ads))
        impressions = records.impressions_of(ads, rows, np.array(positions), known=True, known_click=clicked)
        offsets = ragged.offsets_of(np.array([*(len(search.ads) for search in given[:-1]), len(ids)]))
        stored = self.people.before(None if user_id is None else str(user_id), ts[0])
        timeline = joined([stored, Timeline(ts, queries, offsets, impressions)])
        last, first, page = (np.array([number]) for number in (len(timeline.ts) - 1, 0, given[-1].page or 0))
        return timeline, Pages(last, first, page, spellings[-1:], rows[len(shown) :], ads, names)


_loading = threading.Lock()
_loaded: dict[str, Ranker] = {}
"""The last one used, by its workspace's location."""


def rank_ads(
    ws: Workspace,
    session: Session,
    ad_ids: Sequence[str],
    user_id: str | None = None,
    positions: Sequence[int] | None = None,
) -> list[RankedAd]:
    """These ads, the most appealing first, for the last search of `session`, which is as in `click_probability`.

    With a `user_id`, that user's stored searches from before the session count too. Each ad's `probability` is
    for the position that its rank gives it, or for its entry in `positions`. The first call loads the model, and
    so does the first after a new version, `clicks predict` or an erasure.
    """
    ranker = _loaded.get(ws.location)
    if ranker is None or ranker.is_stale(ws):
        with _loading:
            ranker = _loaded.get(ws.location)
            if ranker is None or ranker.is_stale(ws):
                _loaded.clear()
                ranker = _loaded[ws.location] = Ranker.load(ws)
    return ranker.rank(session, ad_ids, user_id, positions)


def _checked(ad_ids: Sequence[str], positions: Sequence[int] | None) -> list[str]:
    if isinstance(ad_ids, str | bytes):
        raise UserError("Give the ads' ids as a list, even if there is only one.")
    given = list(ad_ids)
    if not all(isinstance(ad_id, str | int | np.integer) for ad_id in given):
        raise UserError("Each ad's id must be text or a whole number.")
    ids = [str(ad_id) for ad_id in given]
    if re.search("[\ud800-\udfff]", "".join(ids)):
        raise UserError("An ad's id holds half of a surrogate pair, which is no character.")
    if len(ids) > MOST_ADS:
        raise UserError(f"Give at most {MOST_ADS:,} ads to rank at once, not {len(ids):,}.")
    if positions is not None and (
        len(positions) != len(ids)
        or not all(isinstance(place, int | np.integer) and 0 <= place < 2**31 for place in positions)
    ):
        raise UserError("`positions` needs a whole number, 0 or more, for each ad.")
    return list(dict.fromkeys(ids)) if positions is None else ids
