import numpy as np

from interest_tasks.audiences.define import traits
from interest_tasks.audiences.define.set_algebra import blended_depths, cut
from interest_tasks.audiences.rankings.population import Population, Ranking

USERS = 20_000
RNG = np.random.default_rng(1)
POPULATION = Population(
    np.ones(USERS, bool),
    {f"l{i}": Ranking(RNG.permutation(USERS)[:1500], np.zeros(1500), 1000) for i in range(40)},
)


def test_the_planted_interests_are_the_traits_and_find_held_out_seeds():
    mixed = [POPULATION.members("l3")[::5], POPULATION.members("l7")[::10], np.arange(100)]
    seeds = np.unique(np.concatenate(mixed))
    assert [trait.label_id for trait in traits.traits(seeds, POPULATION)] == ["l3", "l7"]
    assert 0.65 < traits.held_out_recall(seeds, POPULATION, 2000) < 0.85


def test_random_seeds_have_no_traits_and_no_recall_to_boast_of():
    seeds = np.sort(np.random.default_rng(2).permutation(USERS)[:400])
    assert traits.traits(seeds, POPULATION) == []
    assert traits.held_out_recall(seeds, POPULATION, 2000) <= 0.1


def test_the_default_size_takes_those_who_hold_a_label_and_few_runners_up():
    weights = {"l3": 1.0, "l7": 0.7}
    holding = traits.holders(weights, POPULATION)
    chosen, _ = cut(blended_depths(weights, POPULATION), traits.evident_size(weights, POPULATION))
    assert holding[chosen].mean() >= 0.9
    assert chosen[holding].mean() > 0.8
