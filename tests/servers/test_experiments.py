"""An audience's experiment in Chromium. Its figures are worked out again from the views."""
# ruff: noqa: F811

import re

import pytest
from playwright.sync_api import expect

import interest_tasks as it
from interest_tasks.reports.html import lift
from interest_tasks.sessions.refresh import refresh
from tests.audiences.experiments import recompute
from tests.audiences.experiments.conftest import after_launch, before_launch  # noqa: F401

pytestmark = pytest.mark.servers


def test_a_seller_reads_what_the_campaign_added_on_the_page_and_the_card(browse, after_launch):
    people, page = recompute.by_person(after_launch.ws), browse(after_launch.ws, "/saved/campers")
    for measure in ("clicks", "purchases", "revenue"):
        expected = recompute.figures(people, measure)
        (ratio, *ratios), (added, *amounts) = (
            map(lift, expected["lift"]),
            (f"{x:+,.0f}" for x in expected["added"]),
        )
        totals = [f"{total:,.0f}" for total in expected["totals"]]
        cells = [*totals, added + " to ".join(amounts), ratio + " to ".join(ratios), ""]
        expect(page.locator(f"#experiment [data-measure={measure}] td")).to_have_text(cells)
        line = f"{added} {measure}, {ratio} A clear lift: {' to '.join(amounts)}"
        expect(page.locator(f"#proof [data-measure={measure}]")).to_have_text(line)
    sides = "{} people targeted and {} held back at random, 15 Mar 2011 to 21 Mar 2011."
    expect(page.locator("#sides")).to_have_text(sides.format(*expected["users"]))
    expect(page.locator("#overlap")).to_contain_text(
        f"sitters ({recompute.reached(after_launch.ws, people, 'Sitters')})"
    )
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="Letter"))) == 1


def test_a_seller_plans_a_test_and_only_an_operator_sees_what_a_few_people_did(
    browse, before_launch, tmp_path
):
    shop = before_launch.copy(tmp_path)
    it.save(shop.ws, "Campers", "tent", control_share=0.1)
    page = browse(shop.ws, "/saved/campers", width=390)
    least = page.locator("#outlook tbody td").first.inner_text()
    builder = browse(shop.ws, "/builder?expression=tent")
    expect(builder.locator("#detectable")).to_contain_text(f"7 days could prove a lift of {least} in clicks")
    expect(page.locator("#outlook tbody th")).to_have_text(["10% now", "20%", "50%"])
    expect(page.locator("#experiment .badge").first).to_have_text("not started")

    it.export_saved(shop.ws)
    page.reload()
    expect(page.locator("#sides")).to_contain_text("Results begin once the log reaches 15 Mar 2011")

    shop.write(1)
    buyers = it.sql(shop.ws, "SELECT min(user_id) FROM experiment_sides GROUP BY side")[0].to_pylist()
    shop.put(
        "events", f"{shop.days - 1}.csv", [(x, "2011-03-15 12:00", "purchase", "tent", 777) for x in buyers]
    )
    refresh(shop.ws)
    page.reload()
    expect(page.locator("#experiment [data-measure=revenue]")).to_contain_text("Too few people bought")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    operator = browse(shop.ws, "/saved/campers", role="op")
    expect(operator.locator("#experiment [data-measure=revenue]")).to_contain_text("777")
    expect(operator.locator("#proof [data-measure=revenue]")).to_contain_text("Too few people bought")
    expect(operator.get_by_role("link", name="Download the members")).to_be_visible()
    expect(operator.get_by_role("link", name="Download the control group")).to_have_count(0)
