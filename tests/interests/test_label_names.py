from interest_tasks.interests.label_names import fold, key


def test_typed_names_match_in_any_case_spacing_or_width_but_not_inflection():
    assert fold("  Road\N{NO-BREAK SPACE} \N{FULLWIDTH LATIN CAPITAL LETTER B}ikes") == "road bikes"
    assert fold("bikes") != fold("bike")


def test_edits_match_any_inflection_and_names_without_terms_stay_apart():
    assert key("Road Bikes", "en") == key("road bike", "en")
    assert (key("The", "en"), key("Of", "en")) == ("the", "of")


def test_names_that_differ_in_one_digit_or_letter_stay_apart():
    names = ["wave", "wave 1", "wave 2", "wave 1 buyers", "wave 2 buyers", "wave 20260101", "wave 20260102"]
    names += ["iphone 14", "iphone 15", "plan", "plan a", "plan b", "size s shirts", "size m shirts"]
    assert len({key(name, "en") for name in names}) == len(names)
    assert key("Waves-1", "en") == key("wave 1", "en")
    assert key("planning a dog's trip", "en") == key("planning dog trips", "en")
