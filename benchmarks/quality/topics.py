"""Audiences for briefs, judged by who goes on to open a site of the topic. The product never sees a topic.

The briefs here name topics of `site-topics.csv`, and their seeds are model-labelled. The numbers in
`interests/parameters.py` were chosen on the log's own briefs and `tuning_briefs.csv`, and the bars for
membership also on `fresh_briefs.csv` and on other briefs. `reading_briefs.csv` was written afterwards, for `blind.py`.
"""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import tomlkit

from benchmarks.quality.rankings import Backtest
from interest_tasks.interests import edits
from interest_tasks.interests.label import Label
from interest_tasks.storage.workspace import Workspace


def read_briefs(folder: Path) -> pd.DataFrame:
    """By topic: its seeds, and which set it is in."""
    here = Path(__file__).parent
    ours = {name: here / f"{name}_briefs.csv" for name in ("tuning", "fresh", "reading")}
    files = {"own": folder / "briefs.csv"} | ours
    briefs = pd.concat([pd.read_csv(file, na_filter=False).assign(set=name) for name, file in files.items()])
    return briefs.assign(seeds=briefs["seeds"].str.findall("[^;]+")).set_index("topic")


@dataclass(frozen=True)
class Trial:
    """Matrices are users x briefs."""

    backtest: Backtest
    briefs: pd.DataFrame
    columns: list[int]
    """Each brief's place among the model's labels."""
    opened: np.ndarray
    keyword: np.ndarray
    """The sessions with a seed, with ties broken by activity."""

    @classmethod
    def build(cls, ws: Workspace, folder: Path, until: date) -> Self:
        """Every seed is allowed, so that a brief which is refused as sensitive is judged all the same."""
        briefs = read_briefs(folder)
        ws.write(edits.FILE, tomlkit.dumps({"add": briefs["seeds"].to_dict()}).encode())
        allow = tomlkit.item([*briefs.index, *briefs["seeds"].explode().dropna()]).as_string()
        backtest = Backtest.build(Workspace.open(ws.root, [f"labels.allow={allow}"]), until)
        ws.write(edits.FILE, b"")
        names = [label.label for label in backtest.model.labels]
        if refused := [topic for topic in briefs.index if topic not in names]:
            print(f"Refused, and left out: {refused}")
        briefs = briefs.drop(refused)
        columns = [names.index(topic) for topic in briefs.index]

        visits = pd.read_csv(folder / "visits.csv.gz", parse_dates=["ts"])
        day = visits["ts"].dt.date
        visits = visits[(day > backtest.plan.as_of) & (day <= until)]
        sites = pd.read_csv(folder / "site-topics.csv")
        sites = sites.assign(topic=sites["category"].str.split("/")).explode("topic")
        openers = visits.merge(sites, left_on="item_id", right_on="domain")
        opened = pd.crosstab(openers["user_id"], openers["topic"]).reindex(
            backtest.users, columns=briefs.index
        )
        searches = backtest.frame("SELECT searches FROM users ORDER BY user_id")["searches"].to_numpy()
        keyword = (
            backtest.matrix("keyword_counts", "sessions")[:, columns]
            + (searches / (searches.max() + 1))[:, None]
        )
        return cls(backtest, briefs, columns, opened.to_numpy() > 0, keyword)

    @property
    def labels(self) -> list[Label]:
        return [self.backtest.model.labels[column] for column in self.columns]

    @property
    def judged(self) -> np.ndarray:
        """Which briefs have sites to be judged by."""
        return (self.briefs["set"] != "reading").to_numpy()

    def ratios(self, scores: np.ndarray, members: np.ndarray, among: np.ndarray) -> tuple[float, float]:
        """Mean average precision, and the members who opened a site, each over the keyword count's."""
        as_many = np.argsort(np.argsort(-self.keyword, axis=0), axis=0) < members.sum(axis=0)
        ours, theirs = (
            _average_precisions(ranking, self.opened)[among].mean() for ranking in (scores, self.keyword)
        )
        return ours / theirs, (members & self.opened)[:, among].sum() / (as_many & self.opened)[
            :, among
        ].sum()

    def report(self) -> None:
        scores, members = (
            self.backtest.matrix("scores", name)[:, self.columns] for name in ("score", "member")
        )
        print(f"\nWho opens a site of the topic after {self.backtest.plan.as_of}, over the keyword count")
        for name in self.briefs["set"][self.judged].unique():
            among = (self.briefs["set"] == name).to_numpy()
            ranking, audience = self.ratios(scores, members > 0, among)
            size = members[:, among].sum(axis=0).mean()
            print(f"  {name:7} briefs: ranking {ranking:.2f}x, members {audience:.2f}x, mean size {size:.0f}")


def _average_precisions(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """One a column. Ties keep the users' order, which is that of their ids."""
    hits = np.take_along_axis(truth, np.argsort(-scores, axis=0, kind="stable"), axis=0)
    precision = np.cumsum(hits, axis=0) / np.arange(1, len(hits) + 1)[:, None]
    return (precision * hits).sum(axis=0) / np.maximum(hits.sum(axis=0), 1)
