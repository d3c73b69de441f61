"""Quoting an audience in Chromium: from a label's verdict to a card that prints on one page."""

import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

import interest_tasks as it
from tests.workspaces import rows

pytestmark = pytest.mark.servers
FIVE = "cycling OR gardening OR photography OR real estate OR fishing"


def shows(page, forecast):
    for name in ("relevant_ads", "ads", "searches"):
        said = getattr(forecast, name)
        expect(page.locator(f"[data-figure={name}] dd")).to_have_text("{:,}{:,} to {:,}".format(*said))


def test_a_seller_quotes_dates_for_a_campaign_and_the_card_keeps_both(browse, workspace):
    [(campaign,)] = rows(workspace, "SELECT mode(campaign) FROM impressions JOIN ads USING (ad_id)")
    start, end = (it.estimate(workspace, FIVE).as_of + timedelta(n) for n in (3, 9))
    page = browse(workspace, f"/builder?expression={FIVE}")
    page.get_by_label("To", exact=True).fill("2020-01-01")
    expect(page.locator("#forecast")).to_contain_text("a forecast can be for")
    expect(page.locator("#reach b")).to_have_text(f"{it.estimate(workspace, FIVE).users:,}")

    page.get_by_label("From", exact=True).fill(str(start))
    page.get_by_label("To", exact=True).fill(str(end))
    page.get_by_label("Ads to measure on").select_option(campaign)
    page.get_by_label("Control, %").fill("20")
    found = it.estimate(workspace, FIVE, campaign=campaign, start=start, end=end, control_share=0.2)
    shows(page, found.forecast)
    page.reload()
    shows(page, found.forecast)

    page.get_by_label("Name").fill("Hobbies")
    page.get_by_role("button", name="Save audience").click()
    expect(page.locator("#card")).to_contain_text(campaign)
    saved = it.read_saved(workspace, "Hobbies")
    shows(page, it.estimate(workspace, saved, start=start, end=end).forecast)
    page.get_by_label("To", exact=True).fill(str(start))
    forecast = it.estimate(workspace, saved, start=start, end=start).forecast
    shows(page, forecast)
    link = page.get_by_role("link", name="Download the card").get_attribute("href")
    page.set_content(page.request.get(link).text())  # A click would go without the stand-in login.
    shows(page, forecast)


def test_a_seller_finds_the_easiest_label_to_sell_and_reads_why(browse, workspace, monkeypatch):
    monkeypatch.setenv("INTEREST_TASKS_AUDIENCES__MIN_SIZE", "20")
    page = browse(workspace, width=390)
    page.get_by_label("Order").select_option("verdict")
    expect(page.locator(".verdict").first).to_have_text("Sell on clicks")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.locator(".name").first.click()
    expect(page.locator("#verdict")).to_contain_text("higher than that of everyone who saw the same ads")
    assert page.evaluate("document.documentElement.scrollWidth") == 390


@pytest.mark.parametrize("more", ["", " OR baking OR golf OR dog OR wedding OR camping in the last 9 days"])
def test_the_card_prints_on_one_page(browse, workspace, more):
    name = ("Wonderfully Motivated Weekend Hobbyists " * 2).strip()
    saved = it.save(workspace, name, f"({FIVE}{more}) AND NOT motorcycle", size=400, control_share=0.1)
    page = browse(workspace, f"/saved/{saved.segment_id}", theme="dark")
    printed = [page.pdf(format="Letter")]
    page.set_content(page.request.get(f"/saved/{saved.segment_id}/card.html").text())
    printed += [page.pdf(format=paper) for paper in ("A4", "Letter")]
    assert [len(re.findall(rb"/Type /Page\b", pdf)) for pdf in printed] == [1, 1, 1]
