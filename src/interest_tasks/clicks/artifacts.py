"""What the stages of click training store. The first blank in a run's key is the name of its plan."""

from datetime import date

from interest_tasks.storage.artifacts import Artifact, Facts
from interest_tasks.storage.pointers import CLICKS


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


class AdCounts(Facts):
    language: str
    last_day: date
    shards: int
    slot_rates: list[float]
    """Each slot's click rate in the training window."""
    top_slot: int
    training_impressions: int


class AdFit(Facts):
    models: list[str]
    """Each has a file of held-out predictions."""


class AdMeasures(Facts):
    """A row of the view `ad_evaluation`."""

    model: str
    auc: float
    log_loss: float
    ranked_first: float | None
    """Of the pages with a click and an ad without one, the share on which a clicked ad scored highest."""
    predicted_clicks: float
    actual_clicks: int
    impressions: int


class PositionEffect(Facts):
    position: int
    impressions: int
    click_rate: float
    appeal: float
    """The mean chance that the ads shown here would have had in the top position."""
    probability: float


class AdEvaluation(Facts):
    models: list[AdMeasures]
    """Lowest log loss first."""
    interests: Comparison | None
    positions: list[PositionEffect]


class Evaluation(Context):
    version: str
    plan: str
    models: list[Measures]
    """Lowest log loss first."""
    trained_by: dict[str, str]
    """The fit that gave each model: `crf_rs` for `crf_rs15`."""
    default: str
    lead: Comparison | None
    ads: AdEvaluation | None = None


class Scores(Facts):
    model: str
    first: date
    last: date
    searches: int
    clicks: float
    impressions: int | None = None
    """How many the ad model scored, if the version has one."""


AD_ABLATION = "boosted_without_interests"
"""Fitted to measure what the interests add. It is not ranked with the models."""
RUNS = "clicks/runs"
CONTEXT = Artifact(RUNS + "/{}/context", Context)
FEATURES = Artifact(RUNS + "/{}/features/{}", Facts)
MODEL = Artifact(RUNS + "/{}/models/{}", dict[str, Tuning])
"""By name, each output of one fit: an ensemble has one for each of its sizes."""
AD_COUNTS = Artifact(RUNS + "/{}/ad_counts", AdCounts)
LATEST_AD_COUNTS = Artifact(RUNS + "/{}/latest_ad_counts", AdCounts)
AD_MODEL = Artifact(RUNS + "/{}/ad_model", AdFit)
EVALUATION = Artifact(CLICKS.evaluation_key, Evaluation)
SCORES = Artifact("clicks/scores", Scores)
