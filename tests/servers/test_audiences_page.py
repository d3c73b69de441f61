"""The Audiences page in Chromium, inside a live Airflow."""

import csv
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

import interest_tasks as it
from interest_tasks.storage.workspace import Workspace

pytestmark = pytest.mark.servers


@pytest.fixture(scope="module")
def ws(built, tmp_path_factory):
    folder = Path(shutil.copytree(built.root, tmp_path_factory.mktemp("page") / "workspace"))
    with (folder / "interest-tasks.toml").open("a") as settings:
        settings.write('[audiences]\nexport_to = "../exports"\n')
    return Workspace.open(folder)


@pytest.fixture(scope="module")
def airflow(start_airflow, ws):
    with start_airflow(ws) as running:
        yield running


def open_page(airflow, page, user):
    airflow.log_in(page, user)
    page.get_by_role("link", name="Audiences").click()
    return page.frame_locator("iframe").first


def test_real_logins_get_their_own_level(airflow):
    def status(user, method, path, **headers):
        return airflow.request(method, f"/audiences{path}", user=user, headers=headers, json={}).status_code

    own = {"X-Audiences": "1"}
    users = (None, "viewer", "seller", "operator")
    assert [status(user, "GET", "/") for user in users] == [401, 200, 200, 200]
    assert [status(user, "GET", "/users") for user in users] == [401, 403, 403, 200]
    assert [status(user, "POST", "/saved", **own) for user in users] == [401, 403, 400, 400]
    assert status("operator", "POST", "/saved", **own, Origin="http://elsewhere.example") == 403


def test_a_seller_finds_builds_saves_exports_and_curates(airflow, page, ws):
    problems = []
    page.on("pageerror", problems.append)
    view = open_page(airflow, page, "seller")

    def click(name, role="button"):
        view.get_by_role(role, name=name, exact=True).first.click()

    def shows(expression, **options):
        expect(view.locator("#expression")).to_have_value(expression)
        expect(view.locator("#reach b")).to_have_text(f"{it.estimate(ws, expression, **options).users:,}")

    view.get_by_label("Search").fill("bike")
    expect(view.get_by_role("link", name="gardening", exact=True)).to_have_count(0)
    click("cycling", "link")
    expect(view.locator(".chart")).to_be_visible()
    click("Build an audience", "link")
    shows("cycling")

    view.locator("#expression").fill("cycling OR gardning")
    click("Yes, use it")
    shows("cycling OR gardening")
    click("+ and")
    view.locator("#AND input").fill("motorcycle")
    view.locator("#AND input").press("Enter")
    shows("(cycling OR gardening) AND motorcycle")
    view.locator("[data-edit=negate][data-path='1-']").click()
    shows("(cycling OR gardening) AND NOT motorcycle")
    view.get_by_label("Recency").first.select_option("14")
    expression = "(cycling in the last 14 days OR gardening) AND NOT motorcycle"
    shows(expression)
    view.get_by_label("Size", exact=True).fill("140")
    shows(expression, size=140)

    view.get_by_label("Name").fill("Outdoor <b>people</b>")
    click("Save audience")
    expect(view.locator(".sheet h1")).to_have_text("Outdoor <b>people</b>")
    with page.expect_download() as download:
        click("Download the card", "link")
    assert "cycling in the last 14 days" in download.value.path().read_text()

    click("Export now")
    expect(view.get_by_text("140 exported")).to_be_visible()
    with Path(ws.root, "../exports/outdoor-b-people-b/members.csv").open() as file:
        exported = [row["user_id"] for row in csv.DictReader(file)]
    assert exported == it.members(ws, expression, size=140)["user_id"].to_pylist()

    click("Curation", "link")
    view.get_by_label("New label").fill("poker")
    click("See what would change")
    expect(view.locator("#notice")).to_contain_text("sensitive")
    click("Rename", "link")
    view.get_by_label("Label", exact=True).fill("cycling")
    view.get_by_label("New name").fill("two wheels")
    click("See what would change")
    click("Apply")
    expect(view.get_by_text("not live yet")).to_be_visible()
    expect(view.locator("[data-waiting]")).to_have_count(0)
    click("Saved", "link")
    expect(view.get_by_text(expression.replace("cycling", "two wheels"))).to_be_visible()
    assert problems == []


def test_a_seller_strikes_out_a_briefs_wrong_queries_and_gets_the_size_shown(airflow, page, ws):
    view = open_page(airflow, page, "seller")
    view.get_by_role("link", name="Curation").click()
    view.get_by_label("New label").fill("people who go fishing")
    view.get_by_role("button", name="See what would change").click()
    size, wrong = view.locator("#brief-size b"), view.locator(".strike:has(small)")
    whole = size.inner_text()

    struck = []
    for _ in range(2):
        struck.append(wrong.last.get_attribute("value"))
        wrong.last.click()
        expect(view.locator(".struck")).to_have_text(struck)
    view.locator(".struck").last.click()
    expect(view.get_by_label("Leave out")).to_have_value(struck[0])
    view.get_by_label("Leave out").fill(f"{struck[0]}, lure")
    view.get_by_role("button", name="See what would change").click()
    shown = size.inner_text()
    assert int(shown) < int(whole)

    view.get_by_role("button", name="Apply").click()
    expect(view.get_by_text("not live yet")).to_be_visible()
    expect(view.locator("[data-waiting]")).to_have_count(0)
    assert it.estimate(ws, "people who go fishing").users == int(shown)
    view.get_by_role("link", name="Builder").click()
    view.get_by_label("First label").press_sequentially("lures")
    expect(view.locator("#labels option[value=fishing]")).to_have_attribute("label", "fishing, for “lures”")


def test_reloading_airflow_or_opening_its_address_elsewhere_keeps_the_builders_work(airflow, page):
    view, expression = open_page(airflow, page, "seller"), "cycling or gardening, not motorcycle"
    view.get_by_role("link", name="Builder").click()
    view.locator("#expression").fill(expression)
    expect(view.locator("#reading")).to_be_visible()
    page.reload()
    expect(view.locator("#expression")).to_have_value(expression)

    other = page.context.new_page()
    other.goto(page.url)
    expect(other.frame_locator("iframe").first.locator("#expression")).to_have_value(expression)
    view.get_by_role("link", name="Saved", exact=True).click()
    page.wait_for_url(lambda url: "#" not in url)


def test_a_run_links_to_the_page_in_airflows_theme(airflow, page):
    run = airflow.trigger("export_audiences")
    page.emulate_media(color_scheme="dark")
    airflow.log_in(page, "viewer")
    page.goto(f"{airflow.url}/dags/export_audiences/runs/{run['dag_run_id']}")
    page.locator("a[href$='plugin/run-audiences']").click()
    view = page.frame_locator("iframe").first
    expect(view.locator("h1")).to_have_text("Saved audiences")
    expect(view.locator("html")).to_have_attribute("data-theme", "dark")
    expect(view.get_by_role("button", name="Export now")).to_have_count(0)
