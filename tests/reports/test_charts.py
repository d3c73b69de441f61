import re
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib
import pytest

from interest_tasks.reports import charts
from interest_tasks.reports.charts import Axis, Series

TEXT = '<script>"$x$" & 自転車'


def draw(kind):
    series = [Series(TEXT, [1, 2], [0.1, 0.2]), Series("base", [1, 2], [0.1, 0.1], muted=True)]
    return {
        "lines": lambda: charts.lines(TEXT, series, Axis(TEXT, log=True), Axis(percent=True)),
        "scatter": lambda: charts.scatter(TEXT, series, Axis(), Axis(), notes=[(TEXT, 1, 0.1)]),
        "intervals": lambda: charts.intervals(TEXT, [(TEXT, 2, 1.5, 3)], Axis(), reference=1),
    }[kind]()


@pytest.mark.parametrize("kind", ["lines", "scatter", "intervals"])
def test_text_stays_text_and_every_colour_follows_the_theme(kind):
    chart = draw(kind)
    svg = ElementTree.fromstring(chart.replace("xlink:", "")).find("svg")
    assert svg.get("aria-label") == TEXT
    assert any(TEXT in text.text for text in svg.iter("text"))
    assert "<script" not in chart and "<style" not in chart
    assert "var(--series-1)" in chart and not re.search(r": #[0-9a-f]{6}", chart)


def test_threads_draw_the_same_chart_and_leave_matplotlib_as_it_was():
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(draw, ["lines"] * 8))) == 1
    assert matplotlib.rcParams["svg.hashsalt"] is None


def test_a_chart_of_nothing_is_an_empty_frame():
    lines = charts.lines("", [Series("a", [], [])], Axis("Size", log=True), Axis(limits=(0, None)))
    for chart in (lines, charts.intervals("", [], Axis("Size"), reference=0)):
        assert ">Size</text>" in chart and "nan" not in chart and "<use" not in chart


def test_an_axis_of_whole_numbers_shows_no_fraction_around_a_single_value():
    chart = charts.lines("Ads", [Series("", [4], [0.5])], Axis(whole=True), charts.share("Clicked"))
    assert ">4</text>" in chart and not re.search(r">[34]\.\d+</text>", chart)
