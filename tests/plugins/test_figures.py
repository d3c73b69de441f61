"""Every figure on the labels list, a label's page, the builder and the card, against `recount`."""

import csv
import io
import re

import pandas as pd
import pytest

import interest_tasks as it
from tests.plugins.recount import Recount, is_control, signed, text_of


@pytest.fixture(scope="module")
def views(built):
    return Recount(built)


@pytest.fixture(autouse=True)
def small_audiences(monkeypatch):
    monkeypatch.setenv("INTEREST_TASKS_AUDIENCES__MIN_SIZE", "20")


def expected_verdict(row, users):
    if users < 20:
        return ["Too small to sell"]
    if row["finding"] == "lift":
        return ["Sell on clicks"]
    if row["ctr_lift_high"] < 1:
        return ["Not for these ads"]
    likelier = row["audience_searchers"] / row["members"] / row["base_rate"]
    if likelier > 2 and row["audience_searchers"] >= 15:
        return ["Sell on interest"]
    return ["Sell on interest", "Sell on reach only"] if likelier > 1 else ["Sell on reach only"]


def check_forecast(text, views, ads, members, earlier, first, last, share=1):
    figures = {
        "(?:of matching ads|of this campaign)": (ads, views.ads),
        "of all ads": (views.ads, views.ads),
        "Searches": (views.searches, views.searches),
    }
    for title, (rows, everyone) in figures.items():
        shown = re.search(rf"{title} ([\d,]+) ([\d,]+) to ([\d,]+)", text).groups()
        value, low, high = (int(x.replace(",", "")) for x in shown)
        expected = share * views.forecast(rows, everyone, members, earlier, first, last)
        assert value == pytest.approx(expected, rel=0.005, abs=1), title
        assert low < value < high
        assert low * high == pytest.approx(expected**2, rel=0.05)


def test_the_list_of_labels(visit, built, views):
    page = visit(built, "admin").get("/").text
    assert f"{len(views.labels)} labels over {len(views.active):,} active users" in text_of(page)
    rows = page.split("<tbody>")[1].split("<tr>")[1:]
    assert len(rows) == len(views.labels)
    for row in rows:
        label = re.search(r'class="name"[^>]*>([^<]+)', row)[1]
        _, verdict, users, _, trend, lift, *_ = (text_of(f"<td{cell}") for cell in row.split("<td")[1:])
        now, before = len(views.members(label)), len(views.members(label, earlier=True))
        judged = views.judged.loc[label]
        assert users == f"{now:,}"
        assert trend == (f"{signed(now / before)} from {before}" if before else "new" if now else "–")
        bounds = [signed(judged[x]) for x in ("ctr_lift", "ctr_lift_low", "ctr_lift_high")]
        assert lift == (
            "too little data" if pd.isna(judged["ctr_lift_low"]) else "{} {} to {}".format(*bounds)
        )
        assert verdict in expected_verdict(judged, now), label


def test_a_labels_page(visit, built, views):
    page = visit(built, "admin").get("/labels/cycling").text
    text, judged = text_of(page), views.judged.loc["cycling"]
    members, before = views.members("cycling"), len(views.members("cycling", earlier=True))
    week, two, month = (len(views.members("cycling", days)) for days in (7, 14, 30))
    ours, everyones = views.click_rates(views.ads_for("cycling"), views.members("cycling", earlier=True))
    for expected in (
        f"Members {len(members)} {len(members) / len(views.active):.1%} of active users",
        f"last 7 days {week} {two} in 14 days, {month} in 30",
        f"Trend {signed(len(members) / before)} from {before} members",
        f"{signed(ours / everyones)} 95% range {signed(judged['ctr_lift_low'])} to {signed(judged['ctr_lift_high'])}",
        f"{judged['audience_searchers'] / before / (judged['searchers'] / len(views.known)):.1f} times as likely",
    ):
        assert expected in text
    chips = re.findall(r'class="chip" href[^>]*>([^<]+) <small>(\d+)', page)
    overlaps = re.findall(r'class="name"[^>]*>([^<]+)', page)
    assert chips and overlaps
    assert all(int(users) == len(views.members(label)) for label, users in chips)
    for label in overlaps:
        theirs = views.members(label)
        share = len(members & theirs) / len(members)
        ratio = share / (len(theirs) / len(views.active))
        assert f"{label} {len(members & theirs)} {share:.0%} {ratio:.1f}×" in text


def test_the_builder(visit, built, views):
    start, end = (f"{views.today + pd.Timedelta(days=n):%F}" for n in (3, 12))
    asked = {
        "expression": "(cycling OR bike) AND NOT golf",
        "start": start,
        "end": end,
        "control_percent": 20,
    }
    page = visit(built, "user").get("/builder", params=asked).text
    text = text_of(page)
    (cycling, bike, golf), earlier = (
        [views.members(x, earlier=then) for x in ("cycling", "bike", "golf")] for then in (False, True)
    )
    members, earlier = (cycling | bike) - golf, (earlier[0] | earlier[1]) - earlier[2]
    clauses = [members, cycling | bike, cycling, bike, views.active - golf]
    assert re.findall(r'class="size">.*?<b>(\d+)', page) == [str(len(x)) for x in clauses]
    assert f"{len(members)} users {len(members) / len(views.active):.1%} of all active" in text
    assert f"About {round(0.8 * len(members))} are left" in text
    assert f"Members only ({len(members)})" in text
    assert f"against the {len(views.active):,} active users" in text
    words = "|".join([*views.labels.loc["cycling", "keywords"], *views.labels.loc["bike", "keywords"]])
    later = views.searches.query("lead > -7")
    searchers = set(later[later["query"].str.contains(rf"\b(?:{words})s?\b")]["user_id"]) & views.known
    likelier = len(searchers & earlier) / len(earlier) / (len(searchers) / len(views.known))
    assert f"{likelier:.1f} times as likely" in text
    check_forecast(text, views, views.ads_for("cycling", "bike"), members, earlier, 3, 12, 0.8)


def test_the_card(visit, workspace, views):
    label = views.judged.query("finding == 'lift' and members > 60")["ctr_lift_low"].idxmax()
    members, earlier = views.members(label), views.members(label, earlier=True)
    targeted = {user for user in members if not is_control("best", user, 0.2)}
    campaign = views.ads_for(label)["campaign"].mode()[0]
    client, judged = visit(workspace, "user"), views.judged.loc[label]
    for chosen, ads in {"": views.ads_for(label), campaign: views.ads.query("campaign == @campaign")}.items():
        it.save(workspace, "Best", label, control_share=0.2, campaign=chosen, replace=True)
        text = text_of(client.get("/saved/best/card.html").text)
        assert (
            f"{len(targeted)} people can be targeted Another {len(members - targeted)} are held back" in text
        )
        assert f"Out of {len(views.active):,} people" in text
        assert chosen in text
        check_forecast(text, views, ads, targeted, earlier, 1, 14)
        if not chosen:
            ours, everyones = views.click_rates(ads, earlier)
            assert f"{ours / everyones - 1:.0%} higher" in text
            assert f"{signed(judged['ctr_lift_low'])} to {signed(judged['ctr_lift_high'])}" in text
            assert f"click rate {ours:.2%} Everyone's {everyones:.2%}" in text


@pytest.mark.parametrize("role", ["user", "admin"])
def test_counts_under_five_are_for_operators(visit, built, views, role):
    label = views.labels.query("0 < users < 5").index[0]
    users, client = len(views.members(label)), visit(built, role)
    listed = client.get("/", params={"search": label}).text.split("<tbody>")[1].split("</tr>")[0]
    built_page = client.get("/builder", params={"expression": f'"{label}"'}).text
    row = next(x for x in csv.DictReader(io.StringIO(client.get("/labels.csv").text)) if x["label"] == label)
    shown = str(users) if role == "admin" else "under 5"
    assert f'"members">{shown}</b>' in listed
    assert f"Members {shown} " in text_of(client.get(f"/labels/{label}").text)
    assert f"Audience size {shown} users" in text_of(built_page)
    if role == "user":
        assert (row["users"], row["trend"]) == ("", "")
        assert (
            "of all active" not in built_page and "of active users" not in client.get(f"/labels/{label}").text
        )
        assert set(re.findall(r'style="width: ([\d.]+)%', built_page + listed)) == {"0"}
