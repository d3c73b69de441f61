import re

from interest_tasks import pipeline
from tests.workspaces import create, write_searches


def test_a_label_whose_id_is_an_address_has_a_page(visit, tmp_path):
    (tmp_path / "taxonomy.csv").write_text("id,name\ngid://shop/a b?c#d,Golf\n")
    searches = write_searches(tmp_path, [["hotel", "resort", "motel"], ["golf", "caddie", "putter"]])
    ws = create(tmp_path / "workspace", {"searches": searches, "taxonomy": tmp_path / "taxonomy.csv"})
    pipeline.run(ws)
    client = visit(ws, "viewer")
    [link] = set(re.findall(r'href="([^"]+)">Golf<', client.get("/").text))
    assert "<h1>Golf" in client.get(link).raise_for_status().text
