import pytest

from interest_tasks.interests.items import titles


@pytest.mark.parametrize(
    ("title", "shelf", "expected"),
    [
        ("Oslo 3-seater sofa, cover removable", "", True),
        ("Sofa with cushions", "", True),
        ("Harlow", "Corner sofas", True),
        ("Sofa cushion", "Sofas", False),
        ("Stretch", "Sofa covers", False),
        ("Throw for sofas", "", False),
        ("Sofa table, walnut", "Tables", False),
        ("Wingback armchair", "Armchairs", None),
    ],
)
def test_a_sofa_is_told_from_what_is_sold_for_one(title, shelf, expected):
    [wording] = titles._wordings([title], [shelf], "en")
    assert titles.is_one(wording, ["sofa"], False, "en") is expected
