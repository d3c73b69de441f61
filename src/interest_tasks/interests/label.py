"""A label: an interest's name, and what is known about it."""

import re
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Literal

Kind = Literal["interest", "place", "site"]

UNKNOWN = "is not recognisably about a harmless topic"


def label_id(key: str) -> str:
    """An id stands for one word or phrase for ever, so it survives rebuilds and is never reused."""
    return f"L{sha256(key.encode()).hexdigest()[:10]}"


@dataclass(frozen=True)
class Label:
    label_id: str
    label: str
    keywords: list[str]
    keys: list[str]
    """Beside `keywords`: each one's terms, joined by spaces."""
    kind: Kind = "interest"
    advertiser: bool = False
    aliases: list[str] = field(default_factory=list)
    """The ids of labels merged into this one."""
    description: list[str] = field(default_factory=list)
    related: list[str] = field(default_factory=list)
    persistence: float = 1.0
    lasting: bool = True
    exclusions: list[str] = field(default_factory=list)
    """A query that holds one of these words or phrases is no evidence for the label."""
    parent: str | None = None
    """The id of a broader label. A query that counts for this label counts for that one too."""
    as_found: bool = False
    """Whether an advertiser has only added a found label under its own name, perhaps to strike words out."""

    @property
    def is_topic(self) -> bool:
        """An advertiser's label names a topic, and a found one names one thing."""
        return self.advertiser and not self.as_found

    @property
    def from_taxonomy(self) -> bool:
        """Such a label keeps its node's id. Every other has one from `label_id`."""
        return not re.fullmatch("L[0-9a-f]{10}", self.label_id)

    @property
    def ids(self) -> set[str]:
        """Every id that means this label."""
        return {self.label_id, *self.aliases}


@dataclass(frozen=True)
class Held:
    """A label that is not published until an operator approves it."""

    label: str
    users: int
    """How many people typed one of its keywords."""
    reason: str
    keywords: list[str]

    @property
    def looks_sensitive(self) -> bool:
        """If not, it is only held because nothing shows it to be harmless."""
        return UNKNOWN not in self.reason
