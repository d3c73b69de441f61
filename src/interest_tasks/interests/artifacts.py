"""What the interest model's stages commit. `Plan.shard` fills in the keys of the sharded ones."""

from collections.abc import Sequence

from pydantic import Field

from interest_tasks.interests.label import Held, Kind, Label
from interest_tasks.storage.artifacts import Artifact, Facts


class PairFacts(Facts):
    terms: int
    pairs: int
    total: int
    """Pairs counted once for each session and each order: the N of the dPMI."""
    users: int
    long_sessions: int
    """Sessions with more terms than `themes.max_session_terms`."""


class DpmiFacts(Facts):
    terms: int
    pairs: int
    users: int
    unknown_dpmi: float
    """The dPMI with itself of a term that is not in the vocabulary."""
    min_pair_sessions: int
    cut: dict[str, int]
    """How much each cap left out, for the report."""


class ThemeFacts(Facts):
    users: int
    unchanged: int
    """Users whose themes were copied from an earlier plan."""
    unclustered_queries: int


class Ranking(Facts):
    """Every candidate that the log gave, best first, with its keywords as ids of the vocabulary."""

    inputs: str
    candidates: list[tuple[list[tuple[int, ...]], Kind]]


class LabelFacts(Facts):
    table: list[Label]
    """In rank order."""
    language: str
    refused: dict[str, str]
    """Labels that were asked for and not made, with the reason."""
    held: Sequence[Held] = ()
    unedited: list[Label] | None = None
    """The labels that the log gave, before any edit. The next version favours these. None in format 1."""
    ranking: Ranking | None = None
    """A version with the same history, such as a label edit's, takes this over. None in format 1."""
    iab_ids: Sequence[str] = ()
    """Those of the labels' ids that are nodes of the IAB's Audience Taxonomy."""
    cutoffs: dict[str, int]
    cut: dict[str, int]


class EncoderFacts(Facts):
    name: str
    dimensions: int


class SpaceFacts(Facts):
    terms: int
    """How many of the vocabulary's commonest terms have a vector."""
    phrases: int
    encoder: str | None


class TopicFacts(Facts):
    space: str
    """Which of the corpus's spaces the topics lie in."""


class ScoreFacts(Facts):
    users: int
    active_users: int
    members: dict[str, int]
    """By label id."""
    digests: dict[str, str] = Field(default_factory=dict)
    """The same, of all that its scores depend on. Empty under the paper's method, where labels compete."""


PAIRS = Artifact("{}/pairs/{}-of-{}", PairFacts)
DPMI = Artifact("corpora/{}/dpmi", DpmiFacts)
THEMES = Artifact("{}/themes/{}-of-{}", ThemeFacts)
LABELS = Artifact("models/{}/labels", LabelFacts)
ENCODER = Artifact("encoders/{}", EncoderFacts)
SPACE = Artifact("corpora/{}/space/{}", SpaceFacts)
READINGS = Artifact("corpora/{}/readings/{}", Facts)
TOPICS = Artifact("models/{}/topics", TopicFacts)
WEIGHTS = Artifact("models/{}/train", Facts)
"""The paper's classifier."""
ITEMS = Artifact("profiles/{}/items", Facts)
"""By plan. Only a log with events has it."""
SCORES = Artifact("{}/scores/{}-of-{}", ScoreFacts)
