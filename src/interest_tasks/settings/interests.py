"""The `[themes]` and `[labels]` sections."""

from pydantic import Field

from interest_tasks.settings.section import Section

RECENT_DAYS = 28
"""The window of a user's `recent_searches`, and so of an audience's weekly figures."""
DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
NO_ENCODER = "none"


class Themes(Section):
    threshold: float = Field(0.75, gt=0)
    """Two clusters of a user's queries merge while their mean dPMI is at least this."""
    max_pairs: int = Field(10_000_000, ge=1)
    """The most term pairs that a model keeps. The rarest go first."""
    max_session_terms: int = Field(100, ge=2)
    """A session with more distinct terms is counted with its shortest ones."""
    max_queries: int = Field(2000, ge=2, le=5000)
    """How many of a user's distinct queries are clustered, latest first. The rest join the nearest theme."""


class Labels(Section):
    max_labels: int = Field(500, ge=1, le=5000)
    """The most labels that a build finds by itself. Advertisers' and saved audiences' labels come on top."""
    min_theme_queries: int | None = Field(None, ge=1)
    """Smaller themes name no label. Unset, it scales with the log, up to the paper's 30."""
    min_users: int | None = Field(None, ge=2)
    """How many users must have a theme about a label. Unset, it scales with the log, up to the paper's 100."""
    min_feature_queries: int | None = Field(None, ge=1)
    """Rarer terms are not features of the paper's classifier. Unset, it scales with the log, up to its 20."""
    max_training_searches: int = Field(2_500_000, ge=1000)
    """Labels and models are learnt from a sample of users with about this many searches, at 600 bytes each."""
    encoder: str = Field(DEFAULT_ENCODER, min_length=1)
    """The sentence encoder, in ONNX form: a model on the Hugging Face hub, a folder, or `none`."""
    paper_threshold: float = Field(0.75, gt=0, lt=1)
    """With `method = "paper"`, the probability at which one theme makes its user a member."""
    active_days: int = Field(30, ge=1)
    """Only users with a search or an event in this many days are members of an audience."""
    categories: bool = False
    """Use the categories of the `items` source as a taxonomy: those that people search or browse become labels."""
    allow: list[str] = Field(default_factory=list)
    """Sensitive labels to publish all the same, by name."""
