from interest_tasks.interests.label_names import fold, key


def test_typed_names_match_in_any_case_spacing_or_width_but_not_inflection():
    assert fold("  Road\N{NO-BREAK SPACE} \N{FULLWIDTH LATIN CAPITAL LETTER B}ikes") == "road bikes"
    assert fold("bikes") != fold("bike")


def test_edits_match_any_inflection_and_names_without_terms_stay_apart():
    assert key("Road Bikes", "en") == key("road bike", "en")
    assert (key("The", "en"), key("Of", "en")) == ("the", "of")
