"""This also tests sql/serve/ids."""

from interest_tasks import Workspace, delete_saved, members, save, segments, send_to
from interest_tasks.interests.labels.taxonomy import Node, iab_ids
from interest_tasks.operations.privacy.erasure import erase
from tests.workspaces import rows

EVERYONE = [f"u{number}" for number in range(120)]


def holders(ws, segment_id):
    def ids(user):
        return [segment["id"] for data in segments(ws, user) for segment in data["segment"]]

    return {user for user in EVERYONE if segment_id in ids(user)}


def exported(ws, audience, **options):
    return set(members(ws, audience, **options)["user_id"].to_pylist())


def test_an_audience_is_served_to_exactly_those_who_are_exported(shop):
    audiences = [
        save(shop, "Campers", "tent", control_share=0.3),
        save(shop, "Red", 'searched "red" AND NOT bought tent', size=30),
        save(shop, "Either", 'audience "Campers" OR guitar'),
    ]
    for audience in audiences:
        assert holders(shop, audience.segment_id) == exported(shop, audience)
    assert not holders(shop, "campers") & exported(shop, audiences[0], control=True)


def test_every_id_of_a_person_gets_the_same_openrtb_data(shop):
    save(shop, "All", "sofa OR guitar OR tent")
    assert segments(shop, "u1") == segments(shop, "u2") == segments(shop, "c1")
    assert segments(shop, "u1")[0] == {"name": "interest-tasks", "segment": [{"id": "all", "name": "All"}]}
    assert segments(shop, "stranger") == segments(shop, "") == []


def test_only_the_iabs_nodes_have_a_segtax(shop):
    assert ("ours-1",) in rows(shop, "SELECT label_id FROM labels")
    served = [data for user in EVERYONE for data in segments(shop, user)]
    assert {data["ext"]["segtax"] for data in served} == {4}
    assert {segment["id"] for data in served for segment in data["segment"]} == {"301", "400"}
    assert holders(shop, "301") == exported(shop, "guitar")
    assert iab_ids([Node("206", "Garden"), Node("300", "Tools", "206")]) == set()


def test_a_control_cannot_be_targeted_by_the_node_of_their_audience(shop):
    sofas, players = holders(shop, "400"), save(shop, "Players", "guitar AND NOT sofa", control_share=0.5)
    controls = exported(Workspace.open(shop.root, ["audiences.min_size=1"]), players, control=True)
    assert holders(shop, "301") == exported(shop, "guitar") - controls
    assert holders(shop, "400") == sofas


def test_nothing_under_the_minimum_size_is_served(shop):
    size = len(exported(shop, save(shop, "Few", "tent AND NOT (sofa OR guitar) OR tent", size=12)))
    assert len(holders(shop, "few")) == size
    save(shop, "Few", "tent", size=12, control_share=0.5, replace=True)
    assert not holders(shop, "few")
    strict = Workspace.open(shop.root, ["audiences.min_size=120"])
    assert not any(segments(strict, user) for user in EVERYONE)


def test_edits_count_at_once(shop):
    save(shop, "Ours", "tent")
    assert holders(shop, "ours") == exported(shop, "tent")
    save(shop, "Ours", "sofa", replace=True)
    assert holders(shop, "ours") == exported(shop, "sofa")
    send_to(shop, "Ours", [])
    assert not holders(shop, "ours")
    save(shop, "Other", "tent")
    assert holders(shop, "other")
    delete_saved(shop, "Other")
    assert not holders(shop, "other")


def test_an_audience_whose_label_is_gone_holds_up_no_other(shop, caplog):
    save(shop, "Broken", "tent"), save(shop, "Sound", "sofa")
    shop.write("audiences/broken.json", shop.read("audiences/broken.json").replace(b"ours-1", b"ours-2"))
    assert holders(shop, "sound") and not holders(shop, "broken")
    assert "broken is not served" in caplog.text


def test_a_forgotten_person_has_no_segments(shop):
    save(shop, "All", "sofa OR guitar OR tent")
    before = holders(shop, "all")
    erase(shop, ["u2"])
    assert before - holders(shop, "all") == {"u1", "u2"}
    assert segments(shop, "c1") == []


def test_there_are_none_before_the_first_publication(tmp_path):
    assert segments(Workspace.create(tmp_path), "u1") == []
