"""How well clusters agree with the true places."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from math import sqrt
from typing import NamedTuple

from msgspec import Struct

PlaceAndCluster = tuple[str, Hashable]  # a true place, and a cluster
Interval = tuple[float, float]

_Z = 1.96  # for 95%


class Measures(Struct):
    records: int
    places: int
    clusters: int
    precision: float  # of the pairs of records that share a cluster, the share that share a place
    recall: float  # of the pairs that share a place, the share that share a cluster
    f1: float
    wrongly_merged: int  # records that are not of their cluster's commonest place
    wrongly_merged_percent: float  # of all records
    split_off: int  # records that are not in their place's largest cluster
    split_off_percent: float  # of the records whose place has more than one
    intervals: dict[str, Interval]  # 95%, for the three measures and the two percentages
    pairs: int = 0  # where pairs were labelled: the percentages are then of the different pairs, and of the same


class _Counts(NamedTuple):
    """What one place, or one labelled pair, adds to the measures."""

    right: int = 0
    said: int = 0
    true: int = 0
    wrong: int = 0
    could_be_wrong: int = 0
    split: int = 0
    could_be_split: int = 0


class Agreement:
    """A record with no label does not count, and one with no cluster is a cluster of its own."""

    def __init__(self, labels: Sequence[str], clusters: Sequence[str | None]) -> None:
        rows = enumerate(zip(labels, clusters, strict=True))
        self.pair_of: dict[int, PlaceAndCluster] = {
            row: (place, cluster or row) for row, (place, cluster) in rows if place
        }
        self.sizes = Counter(self.pair_of.values())
        self.main_place: dict[Hashable, str] = {}
        self.main_cluster: dict[str, Hashable] = {}
        self._place_sizes = Counter(place for place, _ in self.pair_of.values())
        self._cluster_sizes = Counter(cluster for _, cluster in self.pair_of.values())
        for (place, cluster), _ in self.sizes.most_common():
            self.main_place.setdefault(cluster, place)
            self.main_cluster.setdefault(place, cluster)

    def measures(self, is_judged: Callable[[str], bool] = bool) -> Measures:
        """For the records of some places. A merge with any other place still counts against them."""
        sizes = [(place, cluster, size) for (place, cluster), size in self.sizes.items() if is_judged(place)]
        by_place: defaultdict[str, list[_Counts]] = defaultdict(list)
        for place, cluster, size in sizes:
            by_place[place].append(
                _Counts(
                    size * (size - 1),
                    size * (self._cluster_sizes[cluster] - 1),
                    size * (self._place_sizes[place] - 1),
                    size * (self.main_place[cluster] != place),
                    size,
                    size * (self.main_cluster[place] != cluster),
                    size * (self._place_sizes[place] > 1),
                )
            )
        records, clusters = sum(size for _, _, size in sizes), len({cluster for _, cluster, _ in sizes})
        return _measures(list(map(_total, by_place.values())), records, len(by_place), clusters)


def pair_measures(outcomes: Sequence[tuple[bool, bool]]) -> Measures:
    """For each pair, whether it is one place, and whether it was joined."""
    counts = [
        _Counts(same & joined, joined, same, joined > same, not same, same > joined, same) for same, joined in outcomes
    ]
    total, records = _total(counts), 2 * len(counts)
    return _measures(counts, records, records - total.true, records - total.said, len(counts))


def _total(counts: Sequence[_Counts]) -> _Counts:
    return _Counts(*map(sum, zip(*counts, strict=True)))


def _measures(counts: Sequence[_Counts], records: int, places: int, clusters: int, pairs: int = 0) -> Measures:
    total = _total(counts)
    # F1 is no share of anything, but it follows from this one.
    low, high = _interval(total.right, [one.said + one.true - one.right for one in counts])
    return Measures(
        records,
        places,
        clusters,
        total.right / total.said if total.said else 1.0,
        total.right / total.true if total.true else 1.0,
        2 * total.right / (total.said + total.true) if total.said + total.true else 1.0,
        total.wrong,
        100 * total.wrong / (total.could_be_wrong or 1),
        total.split,
        100 * total.split / (total.could_be_split or 1),
        {
            "precision": _interval(total.right, [one.said for one in counts]),
            "recall": _interval(total.right, [one.true for one in counts]),
            "f1": (2 * low / (1 + low), 2 * high / (1 + high)),
            "wrongly_merged_percent": _interval(total.wrong, [one.could_be_wrong for one in counts], 100),
            "split_off_percent": _interval(total.split, [one.could_be_split for one in counts], 100),
        },
        pairs,
    )


def _interval(count: int, sizes: Sequence[int], scale: float = 1.0) -> Interval:
    """Wilson's, for `count` of all the trials. Those of one place stand or fall together, so it takes Kish's size."""
    if not (trials := sum(sizes)):
        return 0.0, scale
    share, doubt = count / trials, _Z**2 * sum(size * size for size in sizes) / trials**2
    middle, reach = share + doubt / 2, sqrt(doubt * share * (1 - share) + doubt**2 / 4)
    low, high = (middle - reach) / (1 + doubt), (middle + reach) / (1 + doubt)
    return scale * max(0.0, min(low, share)), scale * min(1.0, max(high, share))
