"""Fitting the register's weights to labelled matches: a choice among each address's entries, or of none."""

from collections import Counter
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from sameplace.core.matching.scorer import Weights
from sameplace.core.register.clues import Evidence
from sameplace.core.register.matcher import Outcome
from sameplace.core.register.scoring import terms_of
from sameplace.evaluation.fitting import signs_of

Floats = NDArray[np.float64]

_STEPS = 40


class Choices(Counter[tuple[tuple[Evidence, ...], int]]):
    """How often, among entries with this evidence, the one at a position was right; -1 for none of them."""

    def add(self, outcome: Outcome, truth: str | None) -> None:
        if rivals := [one for one in outcome.candidates if one.is_rival]:
            right = next((position for position, one in enumerate(rivals) if one.entry.id == truth), -1)
            self[tuple(one.evidence for one in rivals), right] += 1


def fit(weighted: list[tuple[Choices, float]], prior: Weights, firmness: float) -> Weights:
    """Each weight is drawn towards the prior's, as by `firmness` addresses, and none can raise a score."""
    cases = [(*case, count * weight) for choices, weight in weighted for case, count in choices.items()]
    terms, signs = signs_of([list(terms_of(evidence)) for rivals, _, _ in cases for evidence in rivals])
    sizes = [len(rivals) for rivals, _, _ in cases]
    starts, counts = np.cumsum([0, *sizes[:-1]]), np.array([count for _, _, count in cases], dtype=float)
    is_right = np.array([position == right for rivals, right, _ in cases for position in range(len(rivals))])
    row_counts, start = np.repeat(counts, sizes), np.array([prior.agreement, *map(prior.of, terms)])

    def loss(weights: Floats) -> float:
        log_odds = signs @ weights
        totals = np.log1p(np.add.reduceat(np.exp(log_odds), starts))
        return float(
            counts @ totals - (row_counts * is_right) @ log_odds + firmness / 2 * ((weights - start) ** 2).sum()
        )

    def slope_and_curvature(weights: Floats) -> tuple[Floats, Floats]:
        odds = np.exp(signs @ weights)
        chances = odds / np.repeat(1 + np.add.reduceat(odds, starts), sizes)
        means = np.add.reduceat(signs * chances[:, None], starts)
        slope = signs.T @ (row_counts * (chances - is_right)) + firmness * (weights - start)
        return slope, signs.T * (row_counts * chances) @ signs - means.T * counts @ means + firmness * np.eye(
            len(start)
        )

    agreement, *fitted = (_minimise(loss, slope_and_curvature, start) if cases else start).round(2).tolist()
    found = prior.terms | dict(zip(terms, fitted, strict=True))
    return Weights(agreement, {term: weight for term, weight in sorted(found.items()) if weight or " " not in term})


def _minimise(
    loss: Callable[[Floats], float], derivatives: Callable[[Floats], tuple[Floats, Floats]], weights: Floats
) -> Floats:
    """Newton's method, with each weight held at or above zero."""
    for _ in range(_STEPS):
        slope, curvature = derivatives(weights)
        free, step = (weights > 1e-6) | (slope < 0), np.zeros_like(weights)
        step[free] = np.linalg.solve(curvature[np.ix_(free, free)], slope[free])
        tries, enough = (np.maximum(weights - step / 2**halvings, 0) for halvings in range(30)), loss(weights) - 1e-3
        if (better := next((one for one in tries if loss(one) < enough), None)) is None:
            break
        weights = better
    return weights
