"""What the stages of click training store. The first blank in a run's key is the name of its plan."""

from datetime import date

from pydantic import Field

from interest_tasks.storage.artifacts import Artifact, Facts
from interest_tasks.storage.pointers import CLICKS


class InterestFacts(Facts):
    keywords: list[str] = Field(default_factory=list)
    """The labels' keywords, each as terms joined by spaces."""


class WindowSize(Facts):
    sessions: int = 0
    clicked_sessions: int = 0
    searches: int = 0
    clicked_searches: int = 0
    sampled_searches: int = 0
    sampled_clicked: int = 0


class ClicksByAds(Facts):
    ads: list[int]
    searches: list[int]
    clicked_searches: list[int]


class Context(Facts):
    windows: dict[str, WindowSize]
    clicks_by_ads: ClicksByAds
    lacking: list[str]
    """The optional inputs that the log does not have, as `Feature.needs` names them."""
    base_rate: float


class Tuning(Facts):
    threshold: float
    validation_log_loss: float


class Measures(Facts):
    """A row of the view `click_evaluation`."""

    model: str
    auc: float
    log_loss: float
    precision: float
    recall: float
    f1: float
    accuracy: float
    no_click_precision: float
    no_click_recall: float
    no_click_f1: float
    predicted_clicks: float
    actual_clicks: int
    searches: int
    threshold: float
    validation_log_loss: float


class Comparison(Facts):
    """`model` has a log loss that is `gain` below that of `over`, give or take `margin`."""

    model: str
    over: str
    gain: float
    margin: float | None
    p_value: float | None


class Evaluation(Context):
    version: str
    plan: str
    models: list[Measures]
    """Lowest log loss first."""
    trained_by: dict[str, str]
    """The fit that gave each model: `crf_rs` for `crf_rs15`."""
    default: str
    lead: Comparison | None
    interests: Comparison | None


class Scores(Facts):
    model: str
    first: date
    last: date
    searches: int
    clicks: float


RUNS = "clicks/runs"
INTERESTS = Artifact(RUNS + "/{}/interests", InterestFacts)
CONTEXT = Artifact(RUNS + "/{}/context", Context)
FEATURES = Artifact(RUNS + "/{}/features/{}", Facts)
MODEL = Artifact(RUNS + "/{}/models/{}", dict[str, Tuning])
"""By name, each output of one fit: an ensemble has one for each of its sizes."""
EVALUATION = Artifact(CLICKS.evaluation_key, Evaluation)
SCORES = Artifact("clicks/scores", Scores)
