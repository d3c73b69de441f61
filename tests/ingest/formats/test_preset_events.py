"""Each preset's views, carts, purchases and products.

Runs these on literal rows:
sql/ingest/presets/ga4_events.sql
sql/ingest/presets/items.sql
sql/ingest/presets/segment_events.sql
sql/ingest/presets/snowplow_events.sql
sql/ingest/presets/ubi_events.sql
"""

import csv
import io
import json
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from interest_tasks.ingest import discovery
from interest_tasks.ingest.fields import values
from interest_tasks.ingest.fields.validate import checked
from interest_tasks.settings.logs import Source
from interest_tasks.storage.database import connect

T = "2026-05-04T08:01:07Z"
SOFA = {"name": "Sofa", "category": "Home/Sofas", "brand": "Sitwell", "price": 499.5}
LAMP = {"name": "Lamp", "category": "Home/Lamps", "brand": "Glow", "price": 20.0}
SNOWPLOW = "com_snowplowanalytics_snowplow_ecommerce"


@pytest.fixture(scope="module")
def con():
    with connect() as con:
        values.attach(con)
        yield con


def read(con, path, preset, name, *fields):
    [file] = discovery.find(str(path), str(path.parent / "workspace"))
    with checked(con, file, name, Source(path=str(path), preset=preset)) as found:
        rows = [row for batch in found.batches for row in batch.to_pylist()]
    return sorted({row["reason"] or tuple(row[field] for field in fields) for row in rows}, key=str)


def json_lines(rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows).encode()


def parquet(rows):
    pq.write_table(pa.Table.from_struct_array(pa.array(rows)), file := io.BytesIO())
    return file.getvalue()


def table(rows):
    writer = csv.DictWriter(file := io.StringIO(), list({key: None for row in rows for key in row}))
    writer.writeheader()
    writer.writerows({k: v if isinstance(v, str) else json.dumps(v) for k, v in row.items()} for row in rows)
    return file.getvalue().encode()


def shopping(view, cart, purchase, other):
    """The order lists two sizes of the lamp, which differ in nothing that is read."""
    sofa, lamp = {"id": "sofa", "quantity": 1, **SOFA}, {"id": "lamp", "quantity": 1, **LAMP}
    return [(view, [sofa]), (cart, [sofa]), (purchase, [sofa, lamp, lamp]), (other, [lamp])]


def ga4():
    def item(one):
        first, second = one["category"].split("/")
        names = {f"item_{key}": one[key] for key in ("id", "name", "brand")}
        path = {"item_category": first, "item_category2": second, "item_category3": "(not set)"}
        return names | path | {"price": one["price"], "quantity": 1}

    return [
        {
            "event_name": name,
            "event_timestamp": 1777881667000000,
            "user_pseudo_id": "c1",
            "ecommerce": {"transaction_id": "o1" if name == "purchase" else "(not set)"},
            "items": list(map(item, listed)),
        }
        for name, listed in shopping("view_item", "add_to_cart", "purchase", "refund")
    ]


def segment(nested):
    rows = []
    for name, listed in shopping("Product Viewed", "Product Added", "Order Completed", "Product Removed"):
        products = [{"product_id" if key == "id" else key: one[key] for key in one} for one in listed]
        given = {"order_id": "o1", "total": 550, "products": products} if len(listed) > 1 else products[0]
        own = {"properties": given} if nested else {"id": "the call's", **given}
        rows.append({"event": name, "anonymousId": "c1", "timestamp": T, **own})
    return rows


def snowplow(enriched):
    def described(schema, data):
        return {
            "schema": f"iglu:com.snowplowanalytics.snowplow.ecommerce/{schema}/jsonschema/1-0-0",
            "data": data,
        }

    rows = []
    for name, listed in shopping("product_view", "add_to_cart", "transaction", "list_view"):
        deals = [{"transaction_id": "o1", "revenue": 550}] if name == "transaction" else []
        contexts = [described("product", one) for one in listed] + [
            described("transaction", d) for d in deals
        ]
        wrapped = {"unstruct_event": {"data": {"data": {"type": name}}}, "contexts": {"data": contexts}}
        columns = {
            f"unstruct_event_{SNOWPLOW}_snowplow_ecommerce_action_1": {"type": name},
            f"contexts_{SNOWPLOW}_product_1": listed,
            f"contexts_{SNOWPLOW}_transaction_1": deals,
        }
        who = {"event_name": "snowplow_ecommerce_action", "domain_userid": "c1", "derived_tstamp": T}
        rows.append(who | (wrapped if enriched else columns))
    return rows


def ubi():
    def event(name, one, listed):
        detail = one | {"quantity": listed.count(one)}
        item = {"object_id": one["id"], "description": one["name"], "object_detail": detail}
        item |= {"transaction_id": "o1"} if name == "purchase" else {}
        return {"action_name": name, "client_id": "c1", "timestamp": T, "event_attributes": {"object": item}}

    events = shopping("click", "add_to_cart", "purchase", "impression")
    return [event(name, one, listed) for name, listed in events for one in listed]


@pytest.mark.parametrize(
    ("preset", "content"),
    [
        ("ga4", json_lines(ga4())),
        ("ga4", parquet(ga4())),
        ("segment", json_lines(segment(nested=True))),
        ("segment", table(segment(nested=False))),
        ("snowplow", table(snowplow(enriched=True))),
        ("snowplow", parquet(snowplow(enriched=False))),
        ("ubi", json_lines(ubi())),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_preset_reads_each_product_of_views_carts_and_orders(con, tmp_path, preset, content):
    (path := tmp_path / "export").write_bytes(content)
    fields, quantities = ("user_id", "event", "item_id", "order_id", "price"), Counter()
    for *row, _, quantity in read(con, path, preset, "events", *fields, "variant", "quantity"):
        quantities[tuple(row)] += quantity
    assert quantities == {
        ("c1", "cart", "sofa", None, 499.5): 1,
        ("c1", "purchase", "lamp", "o1", 20): 2,
        ("c1", "purchase", "sofa", "o1", 499.5): 1,
        ("c1", "view", "sofa", None, 499.5): 1,
    }
    assert read(con, path, preset, "items", "item_id", "title", "category", "brand", "price") == [
        ("lamp", *LAMP.values()),
        ("sofa", *SOFA.values()),
    ]


def test_snowplows_older_events_are_read_from_an_enriched_file(con, tmp_path):
    def line(name, cells):
        cells = {15: "c1", 124: T, 126: name} | cells
        return "\t".join(cells.get(index, "") for index in range(131)) + "\n"

    added = json.dumps({"data": {"data": {"sku": "sofa", "unitPrice": 499.5, "quantity": 1}}})
    bought = dict(enumerate(["o1", "lamp", "Lamp", "Lamps", "20.0", "2"], 67))
    lines = [
        line("add_to_cart", {58: added}),
        line("transaction", {59: "o1"}),
        line("transaction_item", bought),
    ]
    (path := tmp_path / "export").write_text("".join(lines))
    assert read(con, path, "snowplow", "events", "event", "item_id", "order_id", "price", "quantity") == [
        ("cart", "sofa", None, 499.5, 1),
        ("purchase", "lamp", "o1", 20, 2),
    ]


def test_refused_consent_and_an_order_with_no_products_are_accounted_for(con, tmp_path):
    view, _, purchase, _ = ga4()
    rows = [view | {"privacy_info": {"ads_storage": "No"}}, purchase | {"items": []}]
    (path := tmp_path / "export").write_bytes(json_lines(rows))
    assert read(con, path, "ga4", "events") == ["no item id", "suppressed"]
