from datetime import date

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
