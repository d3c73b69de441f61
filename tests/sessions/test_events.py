"""Events and items, from their files to the views.

Runs these on literal rows:
sql/ingest/check_items.sql
sql/ingest/day_events.sql
sql/ingest/latest_items.sql
sql/sessions/events.sql
sql/sessions/expired_repeats.sql
sql/sessions/filter_bots/event_counts.sql
sql/sessions/filter_bots/event_robots.sql
sql/sessions/known_items.sql
"""

import random
from datetime import date, datetime, timedelta
from itertools import accumulate

from interest_tasks.ingest import drops
from interest_tasks.ingest.ingest import arrived
from interest_tasks.operations.privacy import erasure, retention
from interest_tasks.operations.status import status
from interest_tasks.sessions.snapshot import Log
from interest_tasks.storage.database import connect

HEADER = "user_id,ts,event,item_id,value,order_id"


def people_events(site, columns, first=None, shards=1):
    log, found = Log.read(site.ws).between(first, None), []
    with connect(site.ws) as con:
        for shard in range(shards):
            log.attach(con, shard, shards)
            found += con.sql(f"SELECT {columns} FROM people_events").fetchall()
    return sorted(found)


def test_an_order_counts_once_whenever_and_from_wherever_it_comes_again(site):
    site.searches("a,2026-03-01 09:00,sofa", "a,2026-03-02 23:00,sofa")
    order = ["b,2026-03-01 10:00,PURCHASE,sofa,500,o1", "b,2026-03-01 10:00,PURCHASE,lamp,20,o1"]
    again = ["b,2026-03-01 10:05,purchase,sofa,500,o1", "phone,2026-03-02 08:00,purchase,lamp,20,o1"]
    site.put("events/1.csv", [HEADER, *order, "c,2026-03-02 11:00,Product Viewed,rug,,"])
    site.put("events/2.csv", [HEADER, *again, order[0]])
    site.put("items/1.csv", ["sku,name,category,price", 'sofa,Sofa,Home > TV/Video,"1.299,00"']).load()
    assert people_events(site, "user_id, item_id, value", shards=3) == [
        ("b", "lamp", 20),
        ("b", "sofa", 500),
        ("c", "rug", None),
    ]
    assert people_events(site, "item_id", first=date(2026, 3, 2)) == [("rug",)]
    assert site.rows("SELECT count(*), sum(value) FROM events") == [(3, 520)]
    assert site.rows("FROM items") == [("sofa", "Sofa", "Home/TV & Video", None, 1299)]


def test_values_add_up_to_the_revenue_however_an_order_is_written(site):
    site.searches("a,2026-03-01 09:00,sofa")
    when = "2026-03-01 10:00,purchase"
    totals = [f"total{n},{when},{item},{n}0,t{n}" for n in range(1, 10) for item in "xy"]
    sizes = [f"sizes,{when},shirt,{value},s" for value in (10, 12)]
    numbered = [f"customer{n},{when},x,5,1" for n in range(6)]
    site.put("events/1.csv", [HEADER, *totals, *sizes, *numbered])
    priced = [f"priced,{when},x,19.99,3,99,p", f"shared,{when},x,,,30,", f"shared,{when},y,,,30,"]
    site.put("events/2.csv", ["user_id,ts,event,sku,price,qty,order_total,order_id", *priced]).load()
    revenue = dict(site.rows("SELECT rtrim(user_id, '0123456789'), sum(value) FROM events GROUP BY ALL"))
    assert revenue == {"total": 450, "sizes": 22, "customer": 30, "priced": 59.97, "shared": 30}


def test_variants_add_up_and_known_people_keep_their_own_orders(site):
    site.searches("a,2026-03-01 09:00,sofa")
    rows = [
        *(f"sizes,purchase,shirt,{size},10,1,,s" for size in "SML"),
        *(f"looks,view,shirt,{size},,,," for size in "SML"),
        *(f"{user},purchase,x,,{price},1,,1001" for user, price in (("c", 3), ("d", 4), ("d2", 4))),
        *(f"mixed,purchase,{item},,{price},1,100,m" for item, price in (("x", 30), ("y", ""))),
        *(f"none,purchase,x,,{amounts},,n" for amounts in ("(10.00),1", "10.00-,1", "10,0")),
    ]
    header = "ts,user_id,event,sku,variant,price,qty,order_total,order_id"
    site.put("events/1.csv", [header, *(f"2026-03-01 10:00,{row}" for row in rows)])
    site.put("identities/1.csv", ["user_id,customer_id", "c,C", "d,D", "d2,D"]).load()
    assert site.rows("SELECT user_id, value FROM events ORDER BY ALL") == [
        *(("c", 3), ("d", 4), ("looks", None), ("mixed", 30), ("mixed", 70), ("sizes", 30))
    ]


def test_a_repeated_order_expires_with_its_first_sending(site):
    site.searches(*(f"a,2026-03-0{day} 21:00,sofa" for day in (1, 2, 3)))
    rows = ["1 10:00,purchase,x,5,o1", "3 10:00,purchase,x,5,o1", "3 10:00,view,x,,o1", "3 10:00,buy,x,7,o2"]
    site.put("events/1.csv", [HEADER, *(f"a,2026-03-0{row}" for row in rows)]).load()
    site.settings["privacy"] = {"retention_days": 2}
    retention.expire(site.ws)
    assert people_events(site.load(), "event, order_id") == [("purchase", "o2"), ("view", "o1")]


def test_other_events_and_bad_rows_are_accounted_for(site, caplog):
    site.searches("a,2026-03-01 09:00,sofa")
    rest = [
        "remove_from_cart,x,5",
        "refund,x,5",
        "view_cart,x,",
        "Kauf,x,free",
        "view,,",
        "buy,x,-5",
        "buy,x,1.299",
    ]
    rows = [f"{user},2026-03-01 10:00,{one}," for user, one in zip("bcdefgh", rest, strict=True)]
    rows += [f"{user},2026-03-01 10:00,click,x,," for user in "ij"]
    site.put("events/1.csv", [HEADER, *rows], event_names={"kauf": "purchase"})
    site.put("items/1.csv", ["id,title,price", "y,Sofa,ask us", "z,,"]).load()
    assert site.rows("SELECT event, value FROM events WHERE user_id < 'i'") == [("purchase", None)]
    assert [reason for _, reason in site.rejects()] == [
        *["not a view, cart or purchase"] * 3,
        *("no item id", "negative, as for a refund", "amount may have decimals or thousands", "no title"),
    ]
    for warning in (
        "value is not a number",
        "price is not a number",
        "decimal_mark",
        "of the users in the events",
        "one of the items",
    ):
        assert warning in caplog.text


def test_a_crawler_is_a_robot_and_a_keen_shopper_is_not(site):
    chance = random.Random(1)

    def views(user, pauses, pages=40):
        times = (datetime(2026, 3, 1) + timedelta(seconds=int(total)) for total in accumulate(pauses))
        return [f"{user},{time},view,page{n % pages},," for n, time in enumerate(times)]

    def browsing(count):
        return [chance.lognormvariate(3, 1.2) for _ in range(count)]

    searches = [f"scraper,2026-03-01 09:00:0{n // 2},word{n}" for n in range(20)]
    site.searches("timer,2026-03-01 09:00:01,sofa", *searches)
    rows = [
        *views("flood", browsing(600)),
        *views("quick", [1] * 60),
        *views("timer", [chance.uniform(20, 40) for _ in range(150)]),
        *views("sleepless", [chance.expovariate(1 / 420) for _ in range(200)]),
        *views("scraper", [32_400]),
        *views("keen", browsing(300) + [1] * 25),
        *views("reloads", [2] * 600, pages=1),
        *views("buyer", browsing(600)),
        "buyer,2026-03-01 12:00,purchase,x,5,o1",
    ]
    site.put("events/1.csv", [HEADER, *rows]).load()
    assert dict(site.rows("SELECT DISTINCT user_id, bot_rule FROM events WHERE bot_rule IS NOT NULL")) == {
        "flood": "too_many",
        "quick": "burst",
        "timer": "clockwork",
        "sleepless": "all_day",
        "scraper": "burst",
    }
    assert people_events(site, "DISTINCT user_id") == [("buyer",), ("keen",), ("reloads",)]
    assert site.column("SELECT user_id FROM sessions WHERE bot_rule IS NULL") == ["timer"]
    assert f"of {len(rows):,} events" in status(site.ws)["Robots"]


def test_events_change_no_session_and_move_only_the_end_that_audiences_count_from(site):
    site.searches(*(f"a,2026-03-0{day} {hour}:00,sofa" for day in (1, 2) for hour in (10, 22))).load()
    alone = Log.read(site.ws)
    for day in (1, 3):
        site.put(f"events/2026-03-0{day}.csv", [HEADER, f"never,2026-03-0{day} 21:00,cart,x,,"])
    site.put("events/clock.csv", [HEADER, "never,2026-09-01 21:00,view,x,,"])
    log = Log.read(site.load().ws)
    assert (log.searches_fingerprint, log.covered_days) == (alone.searches_fingerprint, alone.days)
    assert log.fingerprint != alone.fingerprint
    assert Log.read(site.ws, later_events=True).days[-1] == date(2026, 3, 3)
    assert [arrived(site.ws, day) for day in log.days] == [True, False]


def test_events_are_corrected_dropped_erased_and_expired(site):
    def deliver(day, *users):
        site.put(
            f"events/2026-03-0{day}.csv", [HEADER, *(f"{u},2026-03-0{day} 21:00,view,x,," for u in users)]
        )

    site.searches(*(f"a,2026-03-0{day} 21:00,sofa" for day in (1, 2, 3)))
    for day, user in enumerate(("old", "dropped", "wrong"), 1):
        deliver(day, user)
    site.load()
    deliver(3, "right", "forgotten")
    drops.drop(site.ws, "2026-03-02.csv")
    erasure.erase(site.load().ws, ["forgotten"])
    assert people_events(site, "user_id") == [("old",), ("right",)]
    site.settings["privacy"] = {"retention_days": 2}
    retention.expire(site.ws)
    assert people_events(site, "user_id") == [("right",)]
