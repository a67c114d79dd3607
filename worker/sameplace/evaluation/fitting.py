"""Fitting the scorer's weights to labelled comparisons: logistic regression in which no weight can raise a score."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from sameplace.core.addresses.place import Place
from sameplace.core.matching import blocks
from sameplace.core.matching.comparison import Levels, compare
from sameplace.core.matching.leaders import new_leader
from sameplace.core.matching.scorer import FILE_NAME, Weights, is_vetoed, terms_of
from sameplace.files.output.atomic import atomic_file

Floats = NDArray[np.float64]

_STEPS = 100
_LARGEST_BLOCK = 100
_FIRMER_PAIRS = 3  # most pairs of levels are seen only a few times
_SMALLEST_WEIGHT = 0.02


class Comparisons:
    """For each tuple of levels, how often the two addresses were different places, and how often one."""

    def __init__(self) -> None:
        self.counts: defaultdict[Levels, list[float]] = defaultdict(lambda: [0.0, 0.0])

    def add(self, levels: Levels, is_same: bool, weight: float = 1) -> None:
        if not is_vetoed(levels):
            self.counts[levels][is_same] += weight

    def add_pair(self, first: Place, second: Place, is_same: bool) -> None:
        if first.identity() != second.identity():  # else they are one place before any score is asked for
            self.add(compare(second, new_leader(first, "")), is_same)

    def add_places(self, places: Iterable[tuple[Place, str]], by_unit: bool) -> None:
        """Each address against those before it that its keys lead to. `by_unit`: the labels name flats."""
        by_key: defaultdict[tuple[int, str], list[tuple[str, bytes]]] = defaultdict(list)
        distinct = list({(place.identity(), place.unit, label): (place, label) for place, label in places}.values())
        for index, (place, label) in enumerate(distinct):
            near: dict[bytes, None] = {}
            for probe in blocks.probes_of(place):
                block = by_key[probe.key, place.unit * by_unit]
                near |= dict.fromkeys(blocks.entries_near(probe, tuple(block[-_LARGEST_BLOCK:])))
                block.append((probe.text, index.to_bytes(4)))
            for other, other_label in (distinct[int.from_bytes(entry)] for entry in near):
                self.add_pair(other, place, label == other_label)

    def add_all(self, other: "Comparisons", weight: float = 1) -> None:
        for levels, (different, same) in other.counts.items():
            self.add(levels, False, different * weight)
            self.add(levels, True, same * weight)

    def total(self) -> float:
        return sum(map(sum, self.counts.values()))


def fit(comparisons: Comparisons, prior: Weights, firmness: float) -> Weights:
    """Each weight is drawn towards the prior's, as by `firmness` comparisons; those never seen stay there."""
    terms, signs = signs_of([[term for term, _, _ in terms_of(levels)] for levels in comparisons.counts])
    different, same = np.array(list(comparisons.counts.values())).reshape(-1, 2).T
    start = np.array([prior.agreement, *map(prior.of, terms)])
    pulls = firmness * np.array([1, *(_FIRMER_PAIRS if " " in term else 1 for term in terms)])

    def misfit(weights: Floats) -> float:
        log_odds = signs @ weights
        return float(same @ np.logaddexp(0, -log_odds) + different @ np.logaddexp(0, log_odds))

    def derivatives(weights: Floats) -> tuple[Floats, Floats]:
        chances, counts = np.exp(-np.logaddexp(0, -signs @ weights)), same + different
        return signs.T @ (counts * chances - same), signs.T * (counts * chances * (1 - chances)) @ signs

    agreement, *weights = minimise(misfit, derivatives, start, pulls).round(2).tolist()
    fitted = prior.terms | dict(zip(terms, weights, strict=True))
    kept = {term: weight for term, weight in sorted(fitted.items()) if weight >= _SMALLEST_WEIGHT or " " not in term}
    return Weights(agreement, kept)


def signs_of(rows: list[list[str]]) -> tuple[list[str], Floats]:
    """All the rows' terms, and a matrix with 1 in its first column and -1 where a row has a term."""
    terms = sorted({term for row in rows for term in row})
    columns = {term: column for column, term in enumerate(terms, 1)}
    signs = np.zeros((len(rows), 1 + len(terms)))
    signs[:, 0] = 1
    for index, row in enumerate(rows):
        signs[index, [columns[term] for term in row]] = -1
    return terms, signs


def save(weights: Weights, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with atomic_file(folder / FILE_NAME) as stream:
        stream.write(msgspec.json.format(msgspec.json.encode(weights)) + b"\n")


def minimise(
    misfit: Callable[[Floats], float],
    derivatives: Callable[[Floats], tuple[Floats, Floats]],
    start: Floats,
    pulls: Floats,
) -> Floats:
    """Newton's method, with each weight drawn towards its start and held at or above zero.

    `derivatives` gives the misfit's slope and curvature.
    """

    def loss(weights: Floats) -> float:
        return misfit(weights) + float(pulls / 2 @ (weights - start) ** 2)

    weights = start
    for _ in range(_STEPS):
        slope, curvature = derivatives(weights)
        slope, curvature = slope + pulls * (weights - start), curvature + np.diag(pulls)
        free, step = (weights > 1e-6) | (slope < 0), np.zeros_like(weights)
        step[free] = np.linalg.solve(curvature[np.ix_(free, free)], slope[free])
        tries, enough = (np.maximum(weights - step / 2**halvings, 0) for halvings in range(30)), loss(weights) - 1e-4
        if (better := next((one for one in tries if loss(one) < enough), None)) is None:
            break
        weights = better
    return weights
