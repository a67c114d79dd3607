from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sameplace.evaluation.measures import Agreement


def test_measures_of_a_small_case_worked_by_hand():
    found = Agreement([*"aaabbc", ""], ["1", "1", "2", "1", None, None, "1"]).measures()
    assert (found.records, found.places, found.clusters) == (6, 3, 4)
    assert (found.precision, found.recall, found.f1) == pytest.approx((1 / 3, 1 / 4, 2 / 7))
    assert (found.wrongly_merged, found.split_off) == (1, 2)
    assert (found.wrongly_merged_percent, found.split_off_percent) == pytest.approx((100 / 6, 40))


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from("1234")), min_size=1, max_size=15))
def test_measures_agree_with_counting_every_pair_and_halves_add_up(records):
    agreement = Agreement(*zip(*records, strict=True))
    pairs = [(one[0] == other[0], one[1] == other[1]) for one, other in combinations(records, 2)]
    right, true, said = sum(map(all, pairs)), sum(pair[0] for pair in pairs), sum(pair[1] for pair in pairs)
    whole, halves = agreement.measures(), [agreement.measures(half.__contains__) for half in ("ab", "cd")]
    assert (whole.precision, whole.recall) == pytest.approx((right / said if said else 1, right / true if true else 1))
    for count in ("records", "wrongly_merged", "split_off"):
        assert sum(getattr(half, count) for half in halves) == getattr(whole, count)
