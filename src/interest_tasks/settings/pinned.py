"""The settings that each kind of plan pins: those that can change its results."""

from typing import Self

from interest_tasks.settings import Language, Method, Settings
from interest_tasks.settings.clicks import Clicks
from interest_tasks.settings.evaluation import Evaluation
from interest_tasks.settings.interests import Labels, Themes
from interest_tasks.settings.section import Section
from interest_tasks.settings.sessions import Sessions


class Pinned(Section):
    language: Language
    holdout_days: int
    method: Method
    themes: Themes
    labels: Labels

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(**{name: getattr(settings, name) for name in cls.model_fields})


class InterestSettings(Pinned):
    evaluation: Evaluation


class ClickSettings(Pinned):
    sessions: Sessions
    clicks: Clicks
