"""How often experiments claim a lift that is not there, and how often their intervals hold one that is.

python -m benchmarks.experiments
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from interest_tasks.audiences.experiments import inference

Draw = Callable[[np.random.Generator, np.ndarray], np.ndarray]
"""Each person's outcome, given the lift that each is under."""


def counts(mean: float, rng: np.random.Generator, lifts: np.ndarray) -> np.ndarray:
    """People differ a good deal in how much they do."""
    return rng.poisson(mean * lifts * rng.gamma(0.5, 2, len(lifts))).astype(float)


def revenue(mean: float, spread: float, rng: np.random.Generator, lifts: np.ndarray) -> np.ndarray:
    orders = counts(mean, rng, lifts).astype(int)
    values = rng.lognormal(3, spread, orders.sum())
    return np.bincount(np.repeat(np.arange(len(lifts)), orders), values, len(lifts))


OUTCOMES: dict[str, Draw] = {
    "clicks": partial(counts, 2),
    "purchases": partial(counts, 0.1),
    "rare purchases": partial(counts, 0.01),
    "revenue": partial(revenue, 0.1, 1),
    "heavy-tailed revenue": partial(revenue, 0.1, 2),
}


def trials(draw: Draw, lift: float, share: float, runs: int, people: int = 2000) -> list[inference.Effect]:
    rng, found = np.random.default_rng(0), []
    for _ in range(runs):
        control = rng.random(people) < share
        outcomes = draw(rng, np.where(control, 1, lift))
        found.append(inference.effect([inference.Stratum(np.arange(people), control, outcomes)]))
    return [one for one in found if one]


def promised(draw: Draw, share: float, people: int = 2000) -> float | None:
    return inference.detectable(draw(np.random.default_rng(1), np.ones(200_000)), people, share)


def main(runs: int = 2000) -> None:
    print(
        "| Outcome | Control | No effect: claims one | +50%: interval holds it | Detectable | Then detected |"
    )
    for name, draw in OUTCOMES.items():
        for share in (0.1, 0.5):
            claims = np.mean([one.is_clear for one in trials(draw, 1, share, runs)])
            holds = np.mean([one.lift.low <= 1.5 <= one.lift.high for one in trials(draw, 1.5, share, runs)])
            power = "none | –"
            if least := promised(draw, share):
                power = f"{least - 1:+.0%} | {np.mean([x.is_clear for x in trials(draw, least, share, runs)]):.0%}"
            print(f"| {name} | {share:.0%} | {claims:.1%} | {holds:.1%} | {power} |")


if __name__ == "__main__":
    main()
