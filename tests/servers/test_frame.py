"""What every screen shares, in Chromium: the navigation, the width, and messages."""

import pytest
from playwright.sync_api import expect

import interest_tasks as it

pytestmark = pytest.mark.servers


@pytest.mark.parametrize("width", [390, 1280])
def test_every_tab_is_in_sight_and_no_screen_is_wider_than_the_window(browse, workspace, width):
    it.save(workspace, "Riders", "cycling OR gardening", control_share=0.1)
    page = browse(workspace, role="op", width=width)
    tabs = [link.get_attribute("href") for link in page.locator(".top nav a").all()]
    assert len(tabs) > 5
    for path in [*tabs, "/builder?expression=cycling+AND+NOT+gardening", "/saved/riders"]:
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
        for link in page.locator(".top nav a").all():
            expect(link).to_be_in_viewport(ratio=1)


def test_a_wrong_id_takes_the_last_person_off_the_screen_and_its_message_goes_with_the_next_key(
    browse, built
):
    page = browse(built, "/users", role="op")
    page.get_by_label("Label").fill("cycling")
    page.get_by_role("button", name="Pick a member").click()
    expect(page.locator("#user")).to_contain_text("Labels of")
    page.get_by_label("User id").fill("no such user")
    page.get_by_role("button", name="Explain").click()
    expect(page.locator("#notice")).to_be_visible()
    expect(page.locator("#user")).to_be_empty()
    page.get_by_label("User id").press("x")
    expect(page.locator("#notice")).to_be_hidden()
