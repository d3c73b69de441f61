import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from interest_tasks.audiences.define import set_algebra
from interest_tasks.audiences.define.expressions import Group, Not, Term, render
from interest_tasks.audiences.define.parsing import parse_stored as parse
from interest_tasks.audiences.rankings.population import Population, Ranking
from tests.audiences.clauses import clauses


@st.composite
def populations(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    active = rng.random(40) < 0.8
    rankings = {}
    for label in "abc":
        users = rng.permutation(np.flatnonzero(active))[: rng.integers(30)]
        rankings[label] = Ranking(users, rng.integers(0, 10, len(users)), rng.integers(len(users) + 1))
    return Population(active, rankings)


def plain_sets(clause, population):
    match clause:
        case Term(label, days):
            ranking = population.ranking(label)
            pairs = list(zip(ranking.users, ranking.ages, strict=True))[: ranking.members]
            return {user for user, age in pairs if days is None or age < days}
        case Not(inner):
            return set(np.flatnonzero(population.active)) - plain_sets(inner, population)
        case Group(operator, inner):
            combine = set.intersection if operator == "AND" else set.union
            return combine(*(plain_sets(one, population) for one in inner))


def chosen(text, population, size=None):
    return set(np.flatnonzero(set_algebra.cut(set_algebra.depths(parse(text), population), size)[0]))


@given(clauses(st.sampled_from("abcd")), populations())
def test_expressions_and_each_of_their_clauses_agree_with_set_algebra(clause, population):
    assert chosen(render(clause), population) == plain_sets(clause, population)
    seen = {}
    set_algebra.depths(
        clause, population, lambda part, depth: seen.update({part: set(np.flatnonzero(depth <= 1))})
    )
    assert seen == {part: plain_sets(part, population) for part in seen}


@given(clauses(st.sampled_from("abc")), populations(), st.integers(1, 40))
def test_a_size_is_met_exactly_and_a_larger_one_only_adds_users(clause, population, size):
    text = render(clause)
    members, everyone, sized = (chosen(text, population, n) for n in (None, 1000, size))
    assert len(sized) == min(size, len(everyone))
    assert sized <= chosen(text, population, size + 1)
    assert sized <= members or members <= sized


def test_a_size_takes_the_best_members_then_runners_up_and_never_the_excluded():
    ages = np.zeros(5)
    rankings = {"a": Ranking(np.array([4, 2, 0, 1, 3]), ages, 3), "b": Ranking(np.array([1]), ages[:1], 1)}
    population = Population(np.ones(6, bool), rankings)
    assert chosen("a", population, 2) == {4, 2}
    assert chosen("a", population, 4) == {4, 2, 0, 1}
    assert chosen("a AND NOT b", population, 6) == {4, 2, 0, 3}
