import pytest
from hypothesis import given
from hypothesis import strategies as st

from interest_tasks.text.tokens import keys_of, listed_keys, terms_of


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("The Men's BIKES", ["man", "bike"]),
        ("recipes for knives, dvds", ["recipe", "knife", "dvd"]),
        ("boxing news", ["boxing", "news"]),
        ("www.ebay.com", ["ebay"]),
        ("Crème Brûlée ＴＥＮＴ", ["creme", "brulee", "tent"]),
        ("the of and", []),
        ("", []),
        ("東京の自転車ヘルメット", ["東京", "自転車", "ヘルメット"]),
        ("北京酒店", ["北京", "酒店"]),
        ("हिन्दी समाचार", ["हिन्दी", "समाचार"]),
        ("Велосипед ШЛЕМ", ["велосипед", "шлем"]),
        ("iphone 15 1984", ["iphone", "15", "1984"]),
    ],
)
def test_terms_are_folded_and_inflections_merged(text, terms):
    assert terms_of(text, "en") == terms


@pytest.mark.parametrize(
    "private",
    [
        "jane.roe@example.org",
        "<JANE+shop@example.org>",
        "jane%40example.org",
        "555-0100",
        "+1 (202) 555 0100",
        "020 7946 0000",
        "06.12.34.56.78",
        "4111 1111 1111 1111",
        "4111111111111111",
        "０３－１２３４－５６７８",
    ],
)
def test_addresses_and_numbers_never_become_terms(private):
    assert terms_of(f"refund {private} tent", "en") == ["refund", "tent"]


def test_the_language_decides_stop_words_and_inflections():
    assert keys_of(["die Fahrräder", "ein Fahrrad"], "de") == ["fahrrad", "fahrrad"]
    assert keys_of(["l'hôtel", "les hôtels"], "fr") == ["hotel", "hotel"]


def test_a_listed_phrase_does_not_shrink_to_an_innocent_word():
    assert "credit" not in listed_keys("sensitive/money", "en")


@given(st.lists(st.text(max_size=30), max_size=8))
def test_a_text_gives_the_same_terms_alone_as_among_others(texts):
    assert keys_of(texts, "en") == [" ".join(terms_of(text, "en")) for text in texts]


@given(st.from_regex(r"the|[a-z]{0,42}(s|men|x)?", fullmatch=True))
def test_the_shortcut_for_plain_words_changes_nothing(word):
    assert terms_of(word, "en") == terms_of(word.upper(), "en")


def test_slices_change_nothing(monkeypatch):
    texts = ["Red shoes", "", "the", None, "call 555 123 4567", "red-hot peppers", "shoes"]
    whole = keys_of(texts, "en")
    monkeypatch.setattr("interest_tasks.text.tokens._SLICE", 2)
    assert keys_of(texts, "en") == whole == ["red shoe", "", "", "", "call", "red hot pepper", "shoe"]
