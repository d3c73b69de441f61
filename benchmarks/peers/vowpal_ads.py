"""Each impression's click by Vowpal Wabbit: logistic regression on hashed features and their crosses.

It learns online, in order of time, and goes on learning through the held-out window: each page is scored before
its clicks are learnt. So it knows everyone's clicks up to the last search, where our counts stop at midnight.
Its options are tuned one after another on the validation window, and it is calibrated there.
"""

import re
import shutil
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import vowpalwabbit

from interest_tasks.clicks.models.calibration import Calibration, calibrated_loss
from interest_tasks.clicks.plan import Plan
from interest_tasks.storage import database
from interest_tasks.storage.workspace import Workspace

_IMPRESSIONS = """
SELECT s.user_id, s.search_id, s.ts, s.query, s.session_id, i.ad_id, i.position, i.clicked,
    coalesce(a.domain, i.ad_id) AS domain, coalesce(a.keywords, '') AS keywords,
    coalesce((SELECT min(category) FROM categories AS c WHERE c.domain = a.domain), '') AS category
FROM people_searches AS s
INNER JOIN people_impressions AS i USING (user_id, search_id)
LEFT JOIN ads AS a ON i.ad_id = a.ad_id
WHERE list_contains($days, s.ts::DATE)
ORDER BY s.ts, s.search_id, i.position
"""
CHOICES = [
    # Namespaces: user, query, words, session, ad, domain, category, keywords, position.
    ["-q ud -q qd -q wd -q sd -q uc -q wc -q wk -q uq --cubic uqd --cubic uwd", "-q ud -q qd -q wd"],
    [*(f"--ftrl --ftrl_alpha {alpha}" for alpha in (0.2, 0.1, 0.35)), "-l 0.5"],
    ["", "--l1 0.3", "--l2 2"],
]
"""The first of each list is the starting point."""


def predictions(ws: Workspace, plan: Plan, scratch: Path) -> pd.DataFrame:
    with database.connect(ws) as con:
        plan.log.attach(con)
        rows = con.execute(_IMPRESSIONS, {"days": plan.days}).df()
    held_out = (rows["ts"] >= pd.Timestamp(plan.test_from)).to_numpy()
    validation = (rows["ts"] >= pd.Timestamp(plan.validation_from)).to_numpy() & ~held_out
    y, scored = rows["clicked"].to_numpy()[validation], validation | held_out
    _write_examples(rows[~held_out], scored[~held_out], scratch / "tuning.vw")
    _write_examples(
        rows[held_out], scored[held_out], shutil.copyfile(scratch / "tuning.vw", scratch / "all.vw")
    )

    losses: dict[tuple[str, ...], float] = {}
    best = tuple(choices[0] for choices in CHOICES)
    for at, choices in enumerate(CHOICES):
        for choice in choices:
            options = (*best[:at], choice, *best[at + 1 :])
            if options not in losses:
                losses[options] = calibrated_loss(_scores(scratch / "tuning.vw", options), y)
                print(f"Validation log loss {losses[options]:.4f} with {' '.join(options)}", flush=True)
        best = min(losses, key=losses.__getitem__)
    scores = _scores(scratch / "all.vw", best)
    probability = Calibration.fit(scores[: len(y)], y).probabilities(scores[len(y) :])
    return rows.loc[held_out, ["user_id", "search_id", "clicked"]].assign(probability=probability)


def _write_examples(rows: pd.DataFrame, scored: np.ndarray, target: Path) -> None:
    """Append them. A page that is to be scored comes twice: with a tag and no label, and then to be learnt from."""

    @cache
    def token(text: object) -> str:
        return re.sub(r"[\s|:]", "_", str(text))

    @cache
    def words(text: str) -> str:
        return " ".join(re.findall(r"\w+", text.lower()))

    page = None
    unlearnt: list[str] = []
    with target.open("a", encoding="utf-8") as file:
        for row, wanted in zip(rows.itertuples(), scored, strict=True):
            if row.search_id != page:
                file.writelines(unlearnt)
                page, unlearnt = row.search_id, []
                search = (
                    f"|u {token(row.user_id)} |q {token(row.query)} |w {words(row.query)} |s {row.session_id}"
                )
            line = (
                f"{search} |a {token(row.ad_id)} |d {token(row.domain)} |c {token(row.category or row.keywords)} "
                f"|k {words(row.keywords)} |p at{row.position}\n"
            )
            if wanted:
                file.write(f"'scored {line}")
            unlearnt.append(f"{1 if row.clicked else -1} {line}")
        file.writelines(unlearnt)


def _scores(examples: Path, options: tuple[str, ...]) -> np.ndarray:
    written = examples.with_suffix(".scores")
    fixed = "--quiet --loss_function logistic -b 24 --hash all"
    arguments = [*f"{fixed} {' '.join(options)}".split(), "-d", str(examples), "-p", str(written)]
    vowpalwabbit.Workspace(arg_list=arguments).finish()
    with written.open() as lines:
        return np.array([float(line.split()[0]) for line in lines if line.endswith("scored\n")])
