"""A shop's log from long ago, to which a test adds later days with an effect planted in them."""

import shutil
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import interest_tasks as it
from interest_tasks import pipeline
from interest_tasks.sessions.refresh import refresh
from interest_tasks.storage.workspace import Workspace
from tests.audiences.define.conftest import QUERIES
from tests.workspaces import create

PEOPLE, DAYS = 1500, 14
START, LAUNCH = date(2011, 3, 1), date(2011, 3, 15)
TOPICS = list(QUERIES)


@dataclass
class Shop:
    """Everyone has the device `u<n>`, and every tenth person also `m<n>`, on which they do half of what they do."""

    folder: Path
    days: int = 0

    @property
    def ws(self):
        return Workspace.open(self.folder / "workspace", ["audiences.export_to=../exports"])

    def write(self, days, targeted=(), lift=1):
        """The `targeted` ids click and buy `lift` times as much."""
        for day in range(self.days, self.days + days):
            rng, tables = np.random.default_rng(day), {"searches": [], "impressions": [], "events": []}
            for n in np.flatnonzero(rng.random(PEOPLE) < 0.4):
                user, topic = f"{'m' if n % 10 == 0 and rng.random() < 0.5 else 'u'}{n}", TOPICS[n % 3]
                at = pd.Timestamp(START) + pd.Timedelta(days=day, seconds=int(rng.integers(30_000, 70_000)))
                keenness = (0.5 + n % 4 / 3) * (lift if user in targeted else 1)
                for query in rng.choice(QUERIES[topic], 2, replace=False):
                    at += pd.Timedelta(seconds=int(rng.integers(20, 200)))
                    tables["searches"].append((user, at, query))
                    tables["impressions"].append((user, at, topic, rng.random() < 0.15 * keenness))
                bought = rng.random() < 0.2 * keenness
                value = round(rng.lognormal(3, 0.7), 2) if bought else None
                tables["events"].append((user, at, "purchase" if bought else "view", topic, value))
            for name, rows in tables.items():
                self.put(name, f"{day}.csv", rows)
        self.days += days

    def put(self, source, file, rows):
        columns = {
            "searches": "user_id ts query",
            "impressions": "user_id ts ad_id clicked",
            "events": "user_id ts event item_id value",
            "identities": "user_id person_id",
            "ads": "ad_id keywords",
        }
        (self.folder / source).mkdir(exist_ok=True)
        pd.DataFrame(rows, columns=columns[source].split()).to_csv(self.folder / source / file, index=False)

    def live(self, days, lift=1, segment_id="campers"):
        """Ingest more days, with the lift for those whom the destination lists."""
        listed = pd.read_csv(self.folder / "exports" / segment_id / "members.csv")["user_id"]
        self.write(days, set(listed), lift)
        refresh(self.ws)

    def save(self, expression="tent OR sofa", share=0.3, name="Campers"):
        it.save(self.ws, name, expression, control_share=share, replace=True)
        it.export_saved(self.ws)

    def copy(self, folder):
        return Shop(shutil.copytree(self.folder, folder / "shop"), self.days)


@pytest.fixture(scope="session")
def before_launch(tmp_path_factory):
    """Only read it."""
    shop = Shop(tmp_path_factory.mktemp("experiments"))
    shop.write(DAYS)
    shop.put("ads", "ads.csv", [(topic, topic) for topic in TOPICS])
    shop.put("identities", "a.csv", [(f"{kind}{n}", f"p{n}") for n in range(0, PEOPLE, 10) for kind in "um"])
    sources = {name: f"../{name}" for name in ("searches", "impressions", "events", "ads", "identities")}
    pipeline.run(create(shop.folder / "workspace", sources))
    return shop


@pytest.fixture(scope="session")
def after_launch(before_launch, tmp_path_factory):
    """A week of a campaign that doubled everything, beside an audience that overlaps. Only read it."""
    shop = before_launch.copy(tmp_path_factory.mktemp("launched"))
    shop.save("sofa", 0, "Sitters")
    shop.save()
    shop.live(7, lift=2)
    return shop


@pytest.fixture
def shop(after_launch, tmp_path):
    return after_launch.copy(tmp_path)
