"""Random expression trees."""

from hypothesis import strategies as st

from interest_tasks.audiences.define.expressions import Group, Not, Term


def clauses(labels):
    def wrap(inner):
        several = st.lists(inner, min_size=2, max_size=4).map(tuple)
        return st.builds(Not, inner) | st.builds(Group, st.sampled_from(["AND", "OR"]), several)

    return st.recursive(st.builds(Term, labels, st.none() | st.integers(1, 9)), wrap, max_leaves=10)
