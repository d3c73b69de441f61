"""Settings: `interest-tasks.toml`, then `INTEREST_TASKS_*` variables, then `--set key=value`."""

import difflib
import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from pydantic import BaseModel, ByteSize, Field, ValidationError
from pydantic_settings import (
    BaseSettings,
    EnvSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from interest_tasks.errors import UserError
from interest_tasks.settings.audiences import Audiences
from interest_tasks.settings.clicks import Clicks
from interest_tasks.settings.evaluation import Evaluation
from interest_tasks.settings.interests import Labels, Themes
from interest_tasks.settings.logs import Sources
from interest_tasks.settings.operations import Operations
from interest_tasks.settings.privacy import Privacy
from interest_tasks.settings.sessions import Robots, Sessions

FILE = "interest-tasks.toml"
_PREFIX = "INTEREST_TASKS_"
_OF_KUBERNETES = re.compile(r"_(SERVICE_HOST|PORT)(_|$)")
"""It sets such variables for each service, and a service's name may begin with ours."""

Method = Literal["default", "paper"]
Language = Literal["en", "de", "es", "fr", "it", "nl", "pt"]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        frozen=True,
        extra="forbid",
        use_attribute_docstrings=True,
        env_prefix=_PREFIX,
        env_nested_delimiter="__",
    )

    language: Language = "en"
    """Whose stop words are dropped and whose inflections are merged."""
    holdout_days: int = Field(14, ge=1)
    """The last days of the log, kept out of training and used to judge it."""
    method: Method = "default"
    """`paper` is Fuxman et al. as printed."""
    memory_limit: ByteSize = Field(ByteSize(8 * 10**9), ge=10**9)
    """What one machine's tasks may use together, such as `12GB`."""
    concurrent_tasks: int = Field(2, ge=1)
    """How many tasks one machine runs at once. Each gets an equal share of `memory_limit`."""
    max_shard_searches: int = Field(2_500_000, ge=100)
    """The most searches in one shard of a heavy stage. A small `memory_limit` makes shards smaller still."""

    sources: Sources = Sources()
    sessions: Sessions = Sessions()
    robots: Robots = Robots()
    themes: Themes = Themes()
    labels: Labels = Labels()
    evaluation: Evaluation = Evaluation()
    audiences: Audiences = Audiences()
    clicks: Clicks = Clicks()
    privacy: Privacy = Privacy()
    operations: Operations = Operations()

    @classmethod
    def settings_customise_sources(
        cls, settings_cls: type[BaseSettings], init_settings: PydanticBaseSettingsSource, *_: Any, **__: Any
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        """Only `load` reads the environment, so the settings that a plan pins are read back as stored."""
        return (init_settings,)

    @property
    def task_memory(self) -> int:
        return self.memory_limit // self.concurrent_tasks


def load(text: str, overrides: Iterable[str] = ()) -> Settings:
    """Parse a settings file, then apply the environment and `key=value` overrides."""
    try:
        values = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{FILE} is not valid TOML: {error}.") from None
    _merge(values, _environment())
    for override in overrides:
        _merge(values, _nest(override))
    try:
        return Settings(**values)
    except ValidationError as error:
        raise UserError(" ".join(_explain(problem) for problem in error.errors())) from None


def keys(model: type[BaseModel] = Settings, prefix: str = "") -> Iterator[str]:
    """The dotted name of every setting and section."""
    for name, field in model.model_fields.items():
        yield prefix + name
        for kind in (field.annotation, *getattr(field.annotation, "__args__", ())):
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                yield from keys(kind, f"{prefix}{name}.")


def _environment() -> dict[str, Any]:
    """Other programs' variables may have our prefix too, so only those that are nearly a setting are refused."""
    for variable in os.environ:
        name = variable.removeprefix(_PREFIX).lower()
        is_read = name.partition("__")[0] in Settings.model_fields
        if variable.startswith(_PREFIX) and not is_read and not _OF_KUBERNETES.search(variable):
            known = [key.replace(".", "__") for key in keys()]
            sectionless = [key for key in known if "_" in name and key.partition("__")[2] == name]
            if close := sectionless or difflib.get_close_matches(name, known, n=1, cutoff=0.85):
                raise UserError(f"{variable} is not a setting. Did you mean {_PREFIX}{close[0].upper()}?")
    try:
        return EnvSettingsSource(Settings)()
    except SettingsError as error:
        section = str(error).split('"')[1].upper()
        raise UserError(
            f'Cannot read a variable that begins {_PREFIX}{section}. Write a list as JSON, such as ["poker"].'
        ) from None


def _nest(override: str) -> dict[str, Any]:
    key, equals, text = override.partition("=")
    if not equals:
        raise UserError(f"Cannot read the override {override!r}: write it as key=value.")
    value: Any = text.strip()
    if value.startswith(("[", "{", '"')):
        try:
            value = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError as error:
            raise UserError(f"The value given for {key} is not valid TOML: {error}.") from None
    for part in reversed(key.strip().split(".")):
        value = {part: value}
    return value


def _merge(values: dict[str, Any], changes: dict[str, Any]) -> None:
    for key, value in changes.items():
        if isinstance(value, dict) and isinstance(values.get(key), dict):
            _merge(values[key], value)
        else:
            values[key] = value


def _explain(problem: Any) -> str:
    key = ".".join(str(part) for part in problem["loc"])
    if problem["type"] != "extra_forbidden":
        return f"Setting {key}: {problem['msg'].removeprefix('Value error, ')}."
    known = list(keys())
    elsewhere = [name for name in known if name.endswith(f".{problem['loc'][-1]}")]
    close = difflib.get_close_matches(key, known, n=1, cutoff=0.75) or elsewhere
    advice = f"Did you mean {close[0]}?" if close else "docs/configuration.md lists them all."
    return f"There is no setting called {key}. {advice}"
