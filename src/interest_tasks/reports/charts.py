"""Charts as inline SVG. Their colours are the stylesheet's variables, so they follow light and dark."""

import io
import re
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

_SERIES = 8
# Matplotlib cannot draw with a CSS variable, so each has a stand-in that is swapped in the finished SVG.
_VARIABLES = ["ink", "muted", "line", *(f"series-{n}" for n in range(1, _SERIES + 1))]
_COLOUR = {name: f"#0102{n:02x}" for n, name in enumerate(_VARIABLES)}
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "interest-tasks",
    "text.parse_math": False,
    "font.size": 11,
    "font.family": "DejaVu Sans",
    "text.color": _COLOUR["ink"],
    "axes.labelcolor": _COLOUR["muted"],
    "axes.edgecolor": _COLOUR["line"],
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": _COLOUR["line"],
    "xtick.color": _COLOUR["muted"],
    "ytick.color": _COLOUR["muted"],
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.major.pad": 6,
    "ytick.major.pad": 6,
}
_WIDTH, _HEIGHT = 480, 300
_drawing = threading.Lock()  # Matplotlib's settings belong to the process, and a web server has threads.


@dataclass(frozen=True)
class Axis:
    label: str = ""
    percent: bool = False
    log: bool = False
    whole: bool = False
    """Ticks at whole numbers only."""
    limits: tuple[float | None, float | None] = (None, None)


def share(label: str, most: float | None = None) -> Axis:
    """An axis of percentages that starts at zero."""
    return Axis(label, percent=True, limits=(0, most))


@dataclass(frozen=True)
class Series:
    name: str
    x: ArrayLike
    y: ArrayLike
    muted: bool = False
    """A baseline: grey, and dashed if it is a line."""


def lines(title: str, series: Sequence[Series], x: Axis, y: Axis, *, diagonal: bool = False) -> Markup:
    """`title` is for screen readers. Short series also get a dot at each point."""
    with _axes() as axes:
        for one, colour in zip(series, _colours(series), strict=True):
            dots = "o" if np.size(one.x) <= 20 and not one.muted else ""
            style = "--" if one.muted else "-"
            axes.plot(one.x, one.y, style, color=_COLOUR[colour], linewidth=2, marker=dots, markersize=4)
        _frame(axes, x, y, diagonal)
        return _markup(axes, title, series)


def scatter(
    title: str, series: Sequence[Series], x: Axis, y: Axis, notes: Sequence[tuple[str, float, float]] = ()
) -> Markup:
    """With a diagonal. `notes` name points as (text, x, y), unless one would overlap an earlier one."""
    with _axes() as axes:
        for one, colour in zip(series, _colours(series), strict=True):
            axes.plot(one.x, one.y, "o", color=_COLOUR[colour], markeredgewidth=0, alpha=0.75, clip_on=False)
        _frame(axes, x, y, diagonal=True)
        placed: list[np.ndarray] = []
        for text, *point in notes:
            spot = axes.transData.transform(point)
            if all((np.abs(spot - other) > (80, 14)).any() for other in placed):
                side = "right" if spot[0] > _WIDTH * 0.75 else "left"
                axes.text(point[0], point[1], f"\u2002{_shorten(text)}\u2002", ha=side, va="center", size=10)
                placed.append(spot)
        return _markup(axes, title, series)


def intervals(
    title: str, rows: Sequence[tuple[str, float, float, float]], x: Axis, *, reference: float
) -> Markup:
    """A dot and a whisker for each (name, value, low, high): grey where the whisker holds `reference`."""
    names = [_shorten(name) for name, *_ in rows]
    with _axes(60 + 26 * len(names), 16 + 6.5 * max(map(len, names), default=0)) as axes:
        axes.set_yticks(range(len(names)), names, color=_COLOUR["ink"])
        axes.set_ylim(max(len(names), 1) - 0.5, -0.5)
        axes.axvline(reference, color=_COLOUR["muted"], linewidth=1, linestyle="--")
        for row, (_, value, low, high) in enumerate(rows):
            colour = _COLOUR["muted" if low <= reference <= high else "series-1"]
            axes.plot([low, value, high], [row] * 3, "-o", color=colour, linewidth=2, markevery=[1])
        _scale(axes, "x", x)
        return _markup(axes, title)


@contextmanager
def _axes(height: int = _HEIGHT, left: float = 64) -> Iterator[Axes]:
    """Sizes are in pixels. Fixed margins take half the time of a layout engine."""
    with _drawing, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser draws the text, in its own fonts.
        figure = Figure(figsize=(_WIDTH / 72, height / 72), dpi=72)
        yield figure.add_axes((left / _WIDTH, 44 / height, 1 - (left + 18) / _WIDTH, 1 - 54 / height))


def _shorten(text: str) -> str:
    return text if len(text) <= 30 else f"{text[:29]}…"


def _colours(series: Sequence[Series]) -> list[str]:
    counts = np.cumsum([not one.muted for one in series]) - 1
    return ["muted" if s.muted else f"series-{n % _SERIES + 1}" for s, n in zip(series, counts, strict=True)]


def _frame(axes: Axes, x: Axis, y: Axis, diagonal: bool) -> None:
    _scale(axes, "x", x)
    _scale(axes, "y", y)
    if diagonal:
        ends = sorted([*axes.get_xlim(), *axes.get_ylim()])
        axes.plot(ends, ends, "--", color=_COLOUR["muted"], linewidth=1, scalex=False, scaley=False)


def _scale(axes: Axes, which: str, axis: Axis) -> None:
    axes.set(**{f"{which}scale": "log" if axis.log else "linear", f"{which}label": axis.label})
    axes.set(**{f"{which}lim": axis.limits})
    ruler = axes.xaxis if which == "x" else axes.yaxis
    ruler.grid(True)
    ruler.set_minor_locator(ticker.NullLocator())
    low, high = ruler.get_view_interval()
    if axis.log and high / low < 300:
        ruler.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    elif not axis.log:
        fewest = 1 if axis.whole else 2  # With fewer whole numbers in view than this, it would use fractions.
        ruler.set_major_locator(
            ticker.MaxNLocator(6, steps=[1, 2, 5, 10], integer=axis.whole, min_n_ticks=fewest)
        )
    ruler.set_major_formatter(lambda v, _: f"{v * 100:.6g}%" if axis.percent else f"{round(v, 10):,.10g}")


def _markup(axes: Axes, title: str, series: Sequence[Series] = ()) -> Markup:
    buffer = io.StringIO()
    figure: Any = axes.figure
    figure.savefig(buffer, format="svg", transparent=True)
    drawing = buffer.getvalue().partition("</metadata>")[2].rpartition("</svg>")[0]
    # Drop the SVG's style sheet, ids and font, which would clash with those of the page around it.
    drawing = re.sub(r"<style.*?</style>|(?<=<g) id=\"\w[\w.]*\"|font-family: 'DejaVu Sans';?", "", drawing)
    for name, stand_in in _COLOUR.items():
        drawing = drawing.replace(f": {stand_in}", f": var(--{name})")
    key = Markup('<li><i style="background: var(--{})"></i>{}</li>')
    keys = [key.format(colour, one.name) for one, colour in zip(series, _colours(series), strict=True)]
    legend = Markup('<ul class="legend">{}</ul>').format(Markup().join(keys)) if len(keys) > 1 else ""
    frame = Markup('<div class="chart"><svg viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>{}</div>')
    return frame.format(_WIDTH, round(figure.get_figheight() * 72), title, Markup(drawing), legend)
