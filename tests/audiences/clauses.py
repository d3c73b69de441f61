"""Random expression trees."""

from hypothesis import strategies as st

from interest_tasks.audiences.define.expressions import COUNTED, Group, Not, Term

DAYS = st.none() | st.integers(1, 9)


def trees(terms, most=10):
    def wrap(inner):
        several = st.lists(inner, min_size=2, max_size=4).map(tuple)
        return st.builds(Not, inner) | st.builds(Group, st.sampled_from(["AND", "OR"]), several)

    return st.recursive(terms, wrap, max_leaves=most)


def clauses(labels):
    return trees(st.builds(Term, labels, DAYS))


def with_rules(names):
    counted = st.builds(Term, names, DAYS, st.sampled_from(COUNTED), st.integers(1, 3))
    return trees(counted | st.builds(Term, names, DAYS, st.sampled_from(["label", "audience"])))
