import pytest

import interest_tasks as it
from interest_tasks.audiences.define import references
from interest_tasks.audiences.define.definitions import Definition
from interest_tasks.audiences.rankings import publication
from tests.audiences.define.test_rules import exported, ids


def test_a_named_audience_is_its_members_with_its_size_and_any_recency(shop):
    sized = it.save(shop, "Best", "sofa", size=20)
    it.save(shop, "Undecided", "sofa AND NOT bought sofa")
    sofa = it.estimate(shop, "sofa").definition.label_ids()
    it.save(shop, "Alike", Definition(dict.fromkeys(sofa, 1.0)))
    assert ids(shop, 'audience "best"') == ids(shop, sized)
    assert ids(shop, 'audience "Undecided" in 14 days') == ids(shop, "sofa in 14 days AND NOT bought sofa")
    assert ids(shop, 'audience "Alike" in 14 days') == ids(shop, "sofa in 14 days")
    assert it.estimate(shop, 'tent AND NOT audience "Best"').definition.label_ids(positive_only=True) != sofa


def test_a_named_audiences_control_group_is_never_selected(shop):
    tested = it.save(shop, "Tested", "sofa", control_share=0.4)
    it.save(shop, "Wider", 'audience "Tested" OR tent')
    control = ids(shop, tested, control=True)
    assert control & ids(shop, "guitar")
    assert ids(shop, 'audience "Tested"') == ids(shop, tested)
    assert ids(shop, 'NOT audience "Tested"') == ids(shop, "NOT sofa")
    assert ids(shop, 'audience "Tested" OR guitar') == ids(shop, "sofa OR guitar") - control
    assert not control & ids(shop, 'NOT audience "Wider" OR sofa', size=1000)


def test_an_export_follows_a_change_to_the_audience_that_it_names(shop):
    it.save(shop, "Base", "sofa")
    built_on = it.save(shop, "On top", 'audience "Base" AND NOT guitar')
    it.export_saved(shop)
    it.save(shop, "Base", "tent", replace=True)
    it.export_saved(shop)
    assert {row.split(",")[0].strip('"') for row in exported(shop, built_on)} == ids(
        shop, "tent AND NOT guitar"
    )


def test_cycles_long_chains_and_deleting_what_is_in_use_are_refused(shop, monkeypatch):
    monkeypatch.setattr(references, "MAX_DEPTH", 2)
    for name, text in {"A": "sofa", "B": 'audience "A"', "C": 'audience "B"', "Other": "tent"}.items():
        it.save(shop, name, text)
    before = it.saved_audiences(shop)
    for name, text, reason in [
        ("A", 'audience "A"', "depend on itself"),
        ("A", 'NOT audience "B"', "depend on itself"),
        ("D", 'audience "C"', "chains of up to 2"),
        ("A", 'audience "Other"', "chains of up to 2"),
    ]:
        with pytest.raises(it.UserError, match=reason):
            it.save(shop, name, text, replace=True)
    with pytest.raises(it.UserError, match="“A” is part of “B”"):
        it.delete_saved(shop, "A")
    assert it.saved_audiences(shop) == before


def test_an_audience_whose_part_was_lost_is_an_error_and_never_everyone(shop):
    it.save(shop, "A", "sofa")
    others = it.save(shop, "Others", 'NOT audience "A"')
    shop.delete("audiences/a.json")
    with pytest.raises(it.UserError, match="audience a is gone"):
        it.members(shop, others)
    assert it.save(shop, "Unrelated", "tent").labels.keys() <= publication.load(shop).labels.keys()
