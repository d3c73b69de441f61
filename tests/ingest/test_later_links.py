"""Whom a link that comes after an erasure reaches, and guests, who have an address and no person id."""

import pytest

from interest_tasks.operations.privacy import erasure, retention

HEADER = "cookie_id,customer_id,email"
OWN = [f"d{n},C{n},c{n}@x.com" for n in range(4)]


def link(site, *rows, name="later"):
    site.put(f"identities/{name}.csv", [HEADER, *rows]).load()
    erasure.catch_up(site.ws)


def searchers(site):
    return " ".join(site.column("SELECT DISTINCT user_id FROM searches ORDER BY ALL"))


@pytest.fixture
def shop(site):
    return site.searches(*(f"{user},2026-03-01 09:00,sofa" for user in ("d0", "d1", "d2", "d3", "till")))


@pytest.mark.parametrize("name", ["later", "first"], ids=["the old link stays", "the old link is taken out"])
def test_those_who_use_a_forgotten_customers_device_next_stay(shop, name):
    link(shop, *OWN, "till,C0,", name="first")
    erasure.erase(shop.ws, ["C0"])
    link(shop, *OWN[1:], "till,C1,", name=name)
    link(shop, "till,C2,", "till,,c3@x.com", name="last")
    erasure.erase(shop.ws, ["C0", "till"])
    assert searchers(shop) == "d1 d2 d3"
    assert shop.rows("SELECT count(DISTINCT key), count(email) FROM links WHERE person_id LIKE 'C%'") == [
        (3, 3)
    ]


def test_a_forgotten_customer_on_anothers_device_takes_only_that_device(shop):
    link(shop, *OWN, "till,C1,", name="first")
    erasure.erase(shop.ws, ["C0"])
    link(shop, "till,C0,")
    assert searchers(shop) == "d1 d2 d3"


def test_a_forgotten_cookie_takes_its_first_owner_and_no_later_one(shop):
    link(shop, *OWN, name="first")
    erasure.erase(shop.ws, ["till"])
    link(shop, "till,C0,c0@x.com", "till,,c0@x.com")
    link(shop, "till,C1,")
    assert searchers(shop) == "d1 d2 d3"
    link(shop, "C0,C2,", name="merged_accounts")
    assert searchers(shop) == "d1 d3"


def test_a_guest_is_forgotten_by_their_address_and_expires(shop):
    link(shop, "d0,,ann@x.com", "d1,guest,Ann@x.com", "d2,,bob@x.com", "till,,ann@x.com", "away,,cy@x.com")
    assert shop.rows("SELECT count(DISTINCT key), count(person_id), count(email) FROM links") == [(5, 0, 5)]
    assert shop.rows("SELECT count(person_id), count(email) FROM identities") == [(0, 5)]
    assert erasure.erase(shop.ws, ["ann@x.com"]).linked == 3
    link(shop, "till,C3,", "d3,C3,", name="last")
    shop.settings["privacy"] = {"retention_days": 1}
    retention.expire(shop.ws)
    assert searchers(shop) == "d2 d3"
    assert shop.column("SELECT user_id FROM identities ORDER BY ALL") == ["d2", "d3"]


def test_a_segment_sign_up_gives_its_device_an_address(shop):
    call = '{"type": "identify", "anonymousId": "%s", "timestamp": "2026-03-01T10:00:00Z", "traits": %s}'
    calls = [call % ("d0", '{"email": "Bob@x.com"}'), call % ("d1", "{}")]
    shop.put("identities/calls.json", calls, preset="segment").load()
    erasure.erase(shop.ws, ["bob@x.com"])
    assert (searchers(shop), shop.rejects()) == ("d1 d2 d3 till", [])
