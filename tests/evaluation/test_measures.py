from itertools import combinations
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sameplace.evaluation.measures import Agreement, pair_measures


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


def test_six_right_pairs_prove_little():
    found = pair_measures([(True, True)] * 3 + [(False, False)] * 3)
    assert found.f1 == 1
    assert found.intervals["recall"] == pytest.approx((0.4385, 1), abs=1e-4)  # Wilson's, for 3 of 3
    assert found.intervals["wrongly_merged_percent"] == pytest.approx((0, 56.15), abs=1e-2)


def test_repeats_of_one_place_do_not_narrow_an_interval():
    few, many = (Agreement([*"ab" * times], [*"12" * times]).measures() for times in (2, 200))
    assert few.intervals["recall"] == pytest.approx(many.intervals["recall"])


def test_intervals_hold_the_true_value_about_95_times_in_100():
    chance, hits = Random(1).random, 0
    for _ in range(400):
        outcomes = [(True, chance() < 0.8) for _ in range(40)] + [(False, chance() < 0.1) for _ in range(40)]
        low, high = pair_measures(outcomes).intervals["f1"]
        hits += low <= 2 * 0.8 / (0.8 + 0.1 + 1) <= high
    assert 370 <= hits <= 396
