"""Every model by name, behind one interface: `fit`, then `Fitted.probabilities`."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import pyarrow as pa
from threadpoolctl import ThreadpoolController

from interest_tasks.clicks import feature_list
from interest_tasks.clicks.models import learners, selection
from interest_tasks.clicks.models.baselines import Guess, Markov
from interest_tasks.clicks.models.calibration import Calibration, best_threshold, calibrated_loss
from interest_tasks.clicks.models.learners import Learner, Model
from interest_tasks.clicks.models.matrices import session_starts, targets
from interest_tasks.errors import UserError

THREAD_POOLS = ThreadpoolController()
"""Found once, after scikit-learn has loaded its libraries."""

LEARNERS: dict[str, Learner] = {
    "crf": learners.fit_crf,
    "svm_linear": learners.fit_linear_svm,
    "svm_rbf": learners.fit_rbf_svm,
    "tree": learners.fit_tree,
    "network": learners.fit_network,
}
for _name, _learner in (("crf", learners.fit_crf), ("svm", learners.fit_rbf_svm)):
    LEARNERS[f"{_name}_guo"] = _learner
    LEARNERS[f"{_name}_rs"] = partial(selection.fit_subspaces, _learner)
    LEARNERS[f"{_name}_fs"] = partial(selection.fit_filtered, _learner, selection.f_score)
    LEARNERS[f"{_name}_ig"] = partial(selection.fit_filtered, _learner, selection.information_gain)


@dataclass(frozen=True)
class Output:
    name: str
    calibration: Calibration
    threshold: float
    validation_loss: float


@dataclass(frozen=True)
class Fitted:
    models: list[Model]
    outputs: list[Output]
    """One for each column of the models' scores: an ensemble has one for each of its sizes."""

    def only(self, name: str) -> Self:
        """Without the models that this output does not read."""
        if len(self.models) == 1:
            return self
        index = [output.name for output in self.outputs].index(name)
        return replace(self, models=[self.models[index]], outputs=[self.outputs[index]])

    def probabilities(self, searches: pa.Table) -> dict[str, np.ndarray]:
        # One thread: OpenMP is slow on shared cores, and BLAS's sums differ with its number of threads.
        with THREAD_POOLS.limit(limits=1):
            columns = _scores(self.models, searches).T
        return {o.name: o.calibration.probabilities(s) for o, s in zip(self.outputs, columns, strict=True)}


def fit(
    name: str, train: pa.Table, validation: pa.Table, left_out: list[str], clicked_sessions_only: bool = False
) -> Fitted:
    """Both tables hold whole sessions in order, and searches with and without a click."""
    rate = np.r_[targets(train), targets(validation)].mean()
    if clicked_sessions_only and name != "boosted":
        session = np.cumsum(session_starts(train))
        train = train.filter(np.isin(session, session[targets(train)]))
        if targets(train).all():
            raise UserError(
                "Every search of the sessions with a click has one. Unset clicks.clicked_sessions_only."
            )
    # BLAS's sums differ in their last digits with its number of threads, so it gets one.
    with THREAD_POOLS.limit(limits=1, user_api="blas"):
        names, models = _fit_models(name, train, validation, left_out)
        y, outputs = targets(validation), []
        for output, scores in zip(names, _scores(models, validation).T, strict=True):
            calibration = Calibration.fit(scores, y).drawn_towards(rate, y)
            threshold = best_threshold(calibration.probabilities(scores), y)
            outputs.append(Output(output, calibration, threshold, calibrated_loss(scores, y)))
    return Fitted(models, outputs)


def _fit_models(
    name: str, train: pa.Table, validation: pa.Table, left_out: list[str]
) -> tuple[list[str], list[Model]]:
    if name == "guess":
        return [name], [Guess()]
    if name == "markov":
        return [name], [Markov.fit(train)]
    if name == "boosted":
        features = [feature for feature in feature_list.FEATURES if feature not in left_out]
        return [name], [learners.fit_boosted(train, validation, features)]
    wanted = feature_list.GUO if name.endswith("_guo") else feature_list.names(feature_list.PAPER)
    model = LEARNERS[name](train, validation, [feature for feature in wanted if feature not in left_out])
    return [f"{name}{size}" for size in selection.ENSEMBLE_SIZES] if name.endswith("_rs") else [name], [model]


def _scores(models: list[Model], searches: pa.Table) -> np.ndarray:
    return np.column_stack([model.score(searches) for model in models])
