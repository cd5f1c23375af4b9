from hypothesis import given
from hypothesis import strategies as st

from gist.numerics.greedy import select_greedily


@given(st.lists(st.frozensets(st.integers(0, 12)), max_size=10))
def test_lazy_selection_equals_exhaustive_greedy_selection(sets):
    covered, remaining = set(), list(range(len(sets)))

    def get_gain(item):
        return len(sets[item] - covered)

    for item, gain in select_greedily([(item, get_gain(item)) for item in remaining], get_gain):
        assert (item, gain) == (max(remaining, key=get_gain), get_gain(item))
        remaining.remove(item)
        covered |= sets[item]
    assert remaining == []
