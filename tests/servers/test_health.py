"""Data health in Chromium."""

import pytest
from playwright.sync_api import expect

from interest_tasks.errors import UserError

pytestmark = pytest.mark.servers


def test_it_names_failed_files_and_reasons_and_counts_clicks_as_the_views_do(browse, site):
    searches = ["u1,2026-03-01 23:59:00,tent", "u2,2026-03-02 12:00:00,sofa", "u3,never,sofa"]
    site.searches(*searches, max_rejected_share=0.5)
    site.put("impressions/a.csv", ["user_id,ts,ad_id,clicked", "u1,2026-03-01 23:59:01,a,true"]).load()
    with pytest.raises(UserError):
        site.searches("u4,sofa", file="<b>.csv", header="user_id,query").load()
    page = browse(site.ws, "/health", role="viewer", width=390)
    expect(page.locator("#failed")).to_contain_text("<b>.csv (searches): there is no column for ts.")
    expect(page.locator("#rejected")).to_contain_text("Time not understood")
    column = page.locator("#days thead th").all_text_contents().index("Clicks") + 1
    expect(page.locator(f"#days tbody td:nth-child({column})")).to_have_text(["0", "1"])
    assert page.evaluate("document.documentElement.scrollWidth") == 390
