"""Building a model, and judging rankings of users by who searches for each label in the held-out window."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import tomlkit
from sklearn.metrics import average_precision_score

from benchmarks import harness
from interest_tasks import pipeline
from interest_tasks.evaluation import outcomes
from interest_tasks.evaluation.artifacts import EVALUATION, Evaluation
from interest_tasks.interests import edits
from interest_tasks.interests.model import Model
from interest_tasks.interests.plan import Plan
from interest_tasks.interests.profiles import profile
from interest_tasks.sessions.refresh import refresh
from interest_tasks.storage import database
from interest_tasks.storage.workspace import Workspace


def load(folder: Path, sources: dict[str, str], holdout_days: int) -> Workspace:
    ws = harness.workspace(folder, sources, holdout_days=holdout_days)
    refresh(ws)
    return ws


@dataclass(frozen=True)
class Backtest:
    """Users x labels, over everyone with a history before the held-out window."""

    ws: Workspace
    plan: Plan
    model: Model
    users: pd.Index

    @classmethod
    def build(cls, ws: Workspace, until: date | None = None) -> Self:
        plan = Plan.open(ws, pipeline.build(ws, until, force=True).version)
        backtest = cls(ws, plan, Model.open(ws, plan.version), pd.Index([]))
        return cls(
            ws,
            plan,
            backtest.model,
            pd.Index(backtest.frame("SELECT user_id FROM users ORDER BY 1")["user_id"]),
        )

    @property
    def facts(self) -> Evaluation:
        return self.ws.require(EVALUATION.at(self.plan.version)).facts

    def frame(self, statement: str) -> pd.DataFrame:
        with database.connect(self.ws) as con:
            profile.attach(self.ws, con, self.plan)
            outcomes.attach(self.ws, con, self.plan.version)
            return con.sql(statement).df()

    def matrix(self, view: str, value: str) -> np.ndarray:
        rows = self.frame(f"SELECT user_id, label_id, {value}::FLOAT AS value FROM {view}")
        user = self.users.get_indexer(rows["user_id"])
        label = pd.Index([label.label_id for label in self.model.labels]).get_indexer(rows["label_id"])
        matrix = np.zeros((len(self.users), len(self.model.labels)), np.float32)
        matrix[user[user >= 0], label[user >= 0]] = rows["value"].to_numpy()[user >= 0]
        return matrix

    def paper_scores(self) -> np.ndarray:
        """The paper's method, given the same labels as if by its editor."""
        added = {label.label: label.keywords for label in self.model.labels}
        self.ws.write(edits.FILE, tomlkit.dumps({"add": added}).encode())
        paper = Backtest.build(
            Workspace.open(self.ws.root, ["method=paper", "labels.max_labels=1"]), self.plan.until
        )
        self.ws.write(edits.FILE, b"")
        scores = pd.DataFrame(
            paper.matrix("scores", "score"), columns=[one.label for one in paper.model.labels]
        )
        return scores.reindex(columns=list(added), fill_value=0).to_numpy()

    def compare(self, title: str, with_paper: bool = False) -> None:
        searched, counts = self.matrix("label_searchers", "1") > 0, self.matrix("keyword_counts", "sessions")
        rankings = {"default": self.matrix("scores", "score"), "keyword count": counts}
        if with_paper:
            rankings["paper"] = self.paper_scores()
        everyone, untyped = np.ones_like(searched), counts == 0
        tied = {name: _precision(scores, searched, everyone) for name, scores in rankings.items()}
        broken = {name: _untied(scores, searched) for name, scores in rankings.items()}
        base_rate = _precision(np.zeros_like(counts), searched, untyped)
        print(f"\n{title}: {len(self.model.labels)} labels, {len(self.users):,} users")
        print(
            f"  {'':14} mean average precision | with ties in random order | never typed, over the base rate"
        )
        for name, scores in rankings.items():
            cells = (f"{found[name]:.3f} ({found['default'] / found[name]:.3f}x)" for found in (tied, broken))
            never = _precision(scores, searched, untyped) / base_rate
            print(f"  {name:14}", *(f"{cell:22} |" for cell in cells), f"{never:.2f}x")
        print("  coverage for 1, 2 and 5 labels:", *(f"{self.facts.coverage[k]:.2f}" for k in (1, 2, 5)))
        shares = self.facts.searching.precision if self.facts.searching else {}
        print(
            "  members who searched, at equal reach:",
            *(f"{name} {share:.2%}" for name, share in shares.items()),
        )


def _precision(scores: np.ndarray, searched: np.ndarray, among: np.ndarray) -> float:
    """scikit-learn's average precision, over the labels that someone searched for."""
    columns = zip(scores.T, searched.T, among.T, strict=True)
    return float(np.mean([average_precision_score(y[m], s[m]) for s, y, m in columns if y[m].any()]))


def _untied(scores: np.ndarray, searched: np.ndarray) -> float:
    """scikit-learn scores tied users at the end of their tie, which is hard on a count. This is kinder."""
    judged, found = searched.any(axis=0), []
    for seed in range(10 if len(scores) < 10_000 else 1):
        order = np.random.default_rng(seed).permutation(len(scores))
        ranks = np.argsort(-scores[order][:, judged], axis=0, kind="stable")
        hits = np.take_along_axis(searched[order][:, judged], ranks, axis=0)
        precision = np.cumsum(hits, axis=0) / np.arange(1, len(hits) + 1)[:, None]
        found.append(np.mean((precision * hits).sum(axis=0) / hits.sum(axis=0)))
    return float(np.mean(found))
