"""The builder in Chromium: wording, rules, and keeping the work."""

import pytest
from playwright.sync_api import expect

import interest_tasks as it
from tests.audiences.define.conftest import shared_shop, shop  # noqa: F401

pytestmark = pytest.mark.servers


@pytest.fixture
def ws(shop, monkeypatch):  # noqa: F811
    monkeypatch.setenv("INTEREST_TASKS_AUDIENCES__MIN_SIZE", "10")
    return shop


def shows(page, ws, expression):
    expect(page.locator("#expression")).to_have_value(expression)
    expect(page.locator("#reach b")).to_have_text(f"{it.estimate(ws, expression).users:,}")


def test_a_seller_types_plain_words_sees_their_reading_and_changes_a_groups_recency(browse, ws):
    page = browse(ws, "/builder")
    page.locator("#expression").fill("sofa or tent, not guitar, in the last 2 weeks")
    expect(page.locator("#reading")).to_contain_text(
        "tent in the last 14 days), and are not interested in guitar at any time"
    )
    page.get_by_label("When, for the group").first.select_option("30")
    expression = "(sofa in the last 30 days OR tent in the last 30 days) AND NOT guitar"
    shows(page, ws, expression)

    page.get_by_label("Name").fill("Half done")
    page.reload()
    shows(page, ws, expression)
    expect(page.get_by_label("Name")).to_have_value("Half done")


def test_a_seller_clicks_every_kind_of_rule_together(browse, ws):
    def add(operator, kind, text):
        page.locator(f"[data-reveal={operator}]").click()
        page.locator(f"#{operator} select").select_option(kind)
        page.locator(f"#{operator} input").fill(text)
        page.locator(f"#{operator} input").press("Enter")

    it.save(ws, "Campers", "tent")
    page = browse(ws, "/builder?expression=sofa")
    page.get_by_label("What they did").select_option("viewed")
    page.get_by_label("How often").select_option("2")
    expression = "viewed sofa at least 2 times"
    shows(page, ws, expression)
    for kind, text, typed in [
        ("searched", "red", 'searched "red"'),
        ("located in", "new york", "located in new york"),
        ("audience", "Campers", 'audience "Campers"'),
        ("bought", "guitar", "bought guitar"),
    ]:
        add("OR", kind, text)
        shows(page, ws, expression := f"{expression} OR {typed}")

    add("AND", "searched", "diabetes")
    expect(page.get_by_role("alert")).to_contain_text("listed as sensitive")
    shows(page, ws, expression)
    page.get_by_label("Name").fill("Clicked")
    page.get_by_role("button", name="Save audience").click()
    expect(page.locator(".sheet h1")).to_have_text("Clicked")
    assert it.estimate(ws, it.read_saved(ws, "Clicked")).expression == expression
