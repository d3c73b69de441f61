import json
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import interest_tasks as it
from interest_tasks import views
from interest_tasks.audiences.define import definitions
from interest_tasks.audiences.define.expressions import EVENTS, Group, Not, Term, render
from interest_tasks.audiences.rankings import publication
from interest_tasks.interests.artifacts import LABELS
from interest_tasks.interests.label import Held
from interest_tasks.operations.privacy import erasure, retention
from interest_tasks.resources import ROOT
from interest_tasks.storage import database
from interest_tasks.storage.workspace import Workspace
from tests.audiences.clauses import trees
from tests.commands import blocks
from tests.traces import traces
from tests.workspaces import rows

TABLES = """
CREATE TABLE people AS FROM active_users;
CREATE TABLE typed AS
SELECT person, ts, lower(location) AS place,
    regexp_split_to_array(replace(lower(query), 'sofas', 'sofa'), '\\W+') AS said
FROM (FROM searches EXCEPT ALL FROM keystrokes) JOIN active_users USING (user_id)
WHERE session_id IN (SELECT session_id FROM sessions WHERE bot_rule IS NULL);
CREATE TABLE done AS
SELECT person, ts, event, label FROM events JOIN item_labels USING (item_id) JOIN active_users USING (user_id)
WHERE bot_rule IS NULL;
CREATE TABLE interested AS
SELECT DISTINCT person, label, last_seen AS ts FROM profiles JOIN active_users USING (user_id);
"""
LABEL = st.sampled_from(["sofa", "guitar", "tent"])
WHEN, TIMES = st.none() | st.integers(1, 50), st.sampled_from([1, 1, 2, 3, 6])
WORDS = st.lists(
    st.sampled_from(["red", "sofa", "tent", "leather", "zebra", "bracelet"]), min_size=1, max_size=2
)
TERMS = (
    st.builds(Term, LABEL, WHEN)
    | st.builds(Term, LABEL, WHEN, st.sampled_from(list(EVENTS)), TIMES)
    | st.builds(Term, WORDS.map(" ".join), WHEN, st.just("searched"), TIMES)
    | st.builds(Term, st.sampled_from(["BOSTON", "new york"]), WHEN, st.just("located in"), TIMES)
)


@pytest.fixture(scope="module")
def con(shared_shop):
    with database.connect(shared_shop) as connection:
        views.attach(shared_shop, connection)
        yield connection.execute(TABLES)


def as_sql(clause, today):
    match clause:
        case Not(inner):
            return f"NOT {as_sql(inner, today)}"
        case Group(operator, inner):
            return "(" + f" {operator} ".join(as_sql(one, today) for one in inner) + ")"
    name = clause.label
    source = {
        "label": f"interested WHERE label = '{name}'",
        "searched": f"typed WHERE list_has_all(said, {name.split()}) AND 'diabetes' NOT IN said",
        "located in": f"typed WHERE place = lower('{name}')",
    }.get(clause.kind, f"done WHERE label = '{name}' AND event = '{EVENTS.get(clause.kind)}'")
    since = f" AND ts::DATE > '{today - timedelta(clause.days)}'" if clause.days else ""
    counted = f"GROUP BY person HAVING count(*) >= {clause.times}"
    return f"person IN (SELECT person FROM {source}{since} AND ts::DATE <= '{today}' {counted})"


def selected(ws, text, backtest=False):
    published = publication.load(ws)
    population, manifest = (
        (published.backtest, published.held_out) if backtest else (published.population, published.today)
    )
    users = database.read_parquet(ws, manifest, "users.parquet").to_pandas()
    return set(users.set_index("user_number").user_id[definitions.define(published, text).users(population)])


def ids(ws, audience, **options):
    return set(it.members(ws, audience, **options)["user_id"].to_pylist())


@settings(max_examples=25)
@given(trees(TERMS, most=4))
def test_rules_agree_with_plain_sql_over_the_views(shared_shop, con, clause):
    found = con.sql(f"SELECT person FROM people WHERE {as_sql(clause, publication.load(shared_shop).as_of)}")
    assert selected(shared_shop, render(clause)) == {person for (person,) in found.fetchall()}


def test_the_sql_in_the_docs_selects_the_same_users(shared_shop, con):
    expressions = [
        "carted sofa in the last 7 days AND NOT bought sofa",
        'searched "red sofas" at least 2 times in the last 30 days',
    ]
    for statement, text in zip(blocks(ROOT / "docs/rules.md", "sql"), expressions, strict=True):
        today = str(publication.load(shared_shop).as_of)
        expected = {user for (user,) in con.sql(statement.replace("2026-03-01", today)).fetchall()}
        assert ids(shared_shop, text) == expected != set()


def test_the_backtest_knows_nothing_of_the_held_out_window(shared_shop, con):
    before = publication.load(shared_shop).window[0] - timedelta(1)
    for term in (Term("sofa", 7, "bought"), Term("red", 7, "searched"), Term("boston", 7, "located in")):
        found = con.sql(f"SELECT person FROM people WHERE {as_sql(term, before)}").fetchall()
        backtest = selected(shared_shop, render(term), backtest=True)
        assert backtest == {person for (person,) in found} != selected(shared_shop, render(term))


@pytest.mark.parametrize(
    "text", ['searched "{}"', 'sofa AND NOT searched "{}"', 'sofa OR searched "{}"', "NOT searched {}"]
)
def test_a_word_that_is_sensitive_or_rare_is_refused_wherever_it_stands(shop, text):
    def refusal(words):
        with pytest.raises(it.UserError) as caught:
            it.estimate(shop, text.format(words))
        return str(caught.value).replace(words, "")

    assert "listed as sensitive (health)" in refusal("Diabetes sofa")
    assert "minimum size" in refusal("zebra")
    assert refusal("zebra") == refusal("giraffe") == refusal("zebra sofa")


def test_a_recency_or_a_count_cannot_make_a_common_word_rare(shop):
    it.save(shop, "Leather", 'searched "leather"')
    for text in ('searched "leather" at least 6 times', 'NOT searched "leather" in the last 1 day'):
        with pytest.raises(it.UserError, match="minimum size"):
            it.estimate(shop, text)
    assert it.estimate(shop, 'audience "Leather" in the last 1 day').users == 0


def test_a_saved_word_that_has_become_rare_selects_no_one_or_stops_its_audience(shop):
    wanted = it.save(shop, "Wanted", 'guitar OR searched "leather" in the last 14 days')
    excluded = it.save(shop, "Excluded", 'guitar AND NOT searched "leather" in the last 14 days')
    assert all(it.export_saved(shop).values())
    stricter = Workspace.open(shop.root, ["audiences.min_size=35", "audiences.export_to=../exports"])
    assert ids(stricter, wanted) == ids(stricter, "guitar")
    assert "selects no one today" in it.estimate(stricter, wanted).reading
    with pytest.raises(it.UserError, match=r"excluded: Fewer than 35.*withdrawn"):
        it.export_saved(stricter)
    assert exported(shop, excluded) == []


def exported(ws, audience):
    return Path(ws.root, "../exports", audience.segment_id, "members.csv").read_text().splitlines()[1:]


@pytest.mark.parametrize("reason", ["held for review", "look sensitive"])
def test_a_saved_rule_whose_word_turns_doubtful_is_withdrawn_with_all_that_name_it(shop, reason):
    audiences = [
        it.save(shop, "Leather", 'searched "leather"'),
        it.save(shop, "More", 'tent OR audience "Leather"'),
    ]
    it.export_saved(shop)
    assert all(exported(shop, one) for one in audiences)
    labels = shop.require(LABELS.at(publication.load(shop).version))
    if reason == "held for review":
        held = labels.facts.model_copy(update={"held": [Held("hides", 20, "", ["leather"])]})
        shop.amend(replace(labels, facts=held))
    else:
        for name in ("sensitive.json", "suspect.json"):
            shop.write(f"{labels.folder}/{name}", json.dumps(["leather"]).encode())
    publication._latest.clear()
    with pytest.raises(it.UserError, match=f"(?s)leather, more: .*{reason}"):
        it.export_saved(shop)
    assert not any(exported(shop, one) for one in audiences)
    assert it.explain(shop, "u3").audiences == []


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("NOT bought cycling", "needs purchase events.*Add the events source"),
        ("located in bostn", "Did you mean “boston”"),
        ('searched "the"', "needs 1 to 10 words"),
        ('audience "Nobody"', "No saved audience is called"),
    ],
)
def test_a_rule_that_cannot_be_answered_says_why(built, text, advice):
    with pytest.raises(it.UserError, match=advice):
        it.estimate(built, text)


def test_why_names_the_rules_that_a_user_meets(shop):
    audience = it.save(shop, "Undecided", "carted sofa AND NOT bought tent")
    [selection] = it.explain(shop, min(ids(shop, audience))).selections
    assert (selection.rules, selection.negations) == (["carted sofa"], ["NOT bought tent"])


def test_what_rules_read_is_erased_and_expires(shop):
    assert "u3" in ids(shop, 'searched "sofa"')
    erasure.erase(shop, ["u3"])
    assert traces(shop.root, "zebra") == []
    assert "u3" not in selected(shop, 'searched "sofa" OR viewed sofa OR located in boston')

    texts = ["bought sofa", 'searched "red"', "located in boston"]
    recent = [selected(shop, f"{text} in the last 20 days") for text in texts]
    assert all(selected(shop, text) > users for text, users in zip(texts, recent, strict=True))
    retention.expire(Workspace.open(shop.root, ["privacy.retention_days=20"]))
    assert [selected(shop, text) for text in texts] == recent
    assert rows(shop, "SELECT words('Red sofas'), words('diabetes sofa')") == [(["red", "sofa"], [])]
