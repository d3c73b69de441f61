import math

import pytest

from interest_tasks.reports import html


@pytest.mark.parametrize(
    "write, value, text",
    [
        (html.count, 12345, "12,345"),
        (html.number, 0.12345, "0.123"),
        (html.percent, 0.1234, "12.3%"),
        (html.lift, 1.5, "+50%"),
        (html.lift, 0.75, "−25%"),
        (html.lift, 0.999, "+0%"),
        (html.lift, math.nan, "–"),
        (html.count, None, "–"),
        (html.p_value, 1e-9, "p < 0.001"),
    ],
)
def test_numbers_are_written_one_way(write, value, text):
    assert write(value) == text


def test_a_page_of_ones_own_is_escaped_and_can_use_the_shared_layout(tmp_path):
    (tmp_path / "page.txt").write_text('{% extends "report.html" %}{% block body %}{{ text }}{% endblock %}')
    page = html.environment(tmp_path).get_template("page.txt").render(text="<b>")
    assert "&lt;b&gt;" in page and "--series-1" in page
