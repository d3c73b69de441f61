"""Jinja templates, always escaped, with one stylesheet and one way to write each kind of number."""

import math
from functools import cache
from pathlib import Path

import jinja2

TEMPLATES = Path(__file__).parent / "templates"
MISSING = "–"
FEW = 5


def count(value: float | None) -> str:
    """12,345"""
    return _format(value, "{:,.0f}")


def people(value: float | None, exact: bool = False) -> str:
    """A count of people. Unless `exact`, one that could single someone out, 0 included, is "under 5"."""
    return count(value) if exact or value is None or value >= FEW else f"under {FEW}"


def number(value: float | None, digits: int = 3) -> str:
    """0.123"""
    return _format(value, f"{{:,.{digits}f}}")


def percent(share: float | None, digits: int = 1) -> str:
    """12.3% for 0.123"""
    return _format(share, f"{{:.{digits}%}}")


def rate(share: float | None) -> str:
    """1.23% for 0.0123: for shares that are often below one percent."""
    return percent(share, 2)


def money(amount: float | None) -> str:
    """1,234.50, in whatever currency the log has."""
    return number(amount, 2)


def lift(ratio: float | None) -> str:
    """+50% for 1.5"""
    return _format(None if ratio is None else ratio - 1, "{:+z,.0%}").replace("-", "−")


def p_value(p: float | None) -> str:
    return "p < 0.001" if p is not None and p < 0.001 else f"p = {number(p)}"


@cache
def environment(*folders: Path) -> jinja2.Environment:
    """Finds templates in `folders`, then among the shared ones."""
    env = jinja2.Environment(
        loader=jinja2.FileSystemLoader([*folders, TEMPLATES]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    env.filters.update(
        {write.__name__: write for write in (count, people, number, percent, rate, money, lift, p_value)}
    )
    return env


def render(template: str, /, **context: object) -> str:
    return environment().get_template(template).render(context)


def _format(value: float | None, pattern: str) -> str:
    return pattern.format(value) if value is not None and math.isfinite(value) else MISSING
