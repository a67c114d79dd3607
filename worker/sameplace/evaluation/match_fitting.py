"""Fitting the register's weights to labelled matches: a choice among each address's entries, or of none."""

from collections import Counter

import numpy as np

from sameplace.core.matching.scorer import Weights
from sameplace.core.register.clues import Evidence
from sameplace.core.register.matcher import Outcome
from sameplace.core.register.scoring import terms_of
from sameplace.evaluation.fitting import Floats, minimise, signs_of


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

    def misfit(weights: Floats) -> float:
        log_odds = signs @ weights
        return float(counts @ np.log1p(np.add.reduceat(np.exp(log_odds), starts)) - (row_counts * is_right) @ log_odds)

    def derivatives(weights: Floats) -> tuple[Floats, Floats]:
        odds = np.exp(signs @ weights)
        chances = odds / np.repeat(1 + np.add.reduceat(odds, starts), sizes)
        means = np.add.reduceat(signs * chances[:, None], starts)
        slope = signs.T @ (row_counts * (chances - is_right))
        return slope, signs.T * (row_counts * chances) @ signs - means.T * counts @ means

    weights = minimise(misfit, derivatives, start, np.full(len(start), firmness)) if cases else start
    agreement, *fitted = weights.round(2).tolist()
    found = prior.terms | dict(zip(terms, fitted, strict=True))
    return Weights(agreement, {term: weight for term, weight in sorted(found.items()) if weight or " " not in term})
