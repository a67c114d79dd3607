"""How well the scores match how often comparisons are right."""

from bisect import bisect_right
from collections.abc import Iterable

from sameplace.core.matching.scorer import Scorer, Weights
from sameplace.evaluation.fitting import Comparisons

_BOUNDS = (0, 0.25, 0.5, 0.75, 0.9, 0.97, 1.001)


def calibration_table(judged: Iterable[tuple[Weights, Comparisons]]) -> str:
    """In Markdown. Each set of comparisons is scored with the weights beside it."""
    sums = [[0.0, 0.0, 0.0] for _ in _BOUNDS[1:]]
    for weights, comparisons in judged:
        scorer = Scorer(weights, {})
        for levels, (different, same) in comparisons.counts.items():
            score, count = scorer.verdict(levels).score, different + same
            band = sums[bisect_right(_BOUNDS, score) - 1]
            band[:] = band[0] + count, band[1] + score * count, band[2] + same
    rows = [
        f"| {low:g} to {min(high, 1):g} | {count:,.0f} | {scores / count:.3f} | {same / count:.3f} |"
        for low, high, (count, scores, same) in zip(_BOUNDS, _BOUNDS[1:], sums, strict=False)
        if count
    ]
    error = sum(abs(scores - same) for _, scores, same in sums) / sum(count for count, _, _ in sums)
    header = ["| score | comparisons | mean score | share that are one place |", "| --- | --- | --- | --- |"]
    return "\n".join([*header, *rows, f"\nExpected calibration error: {error:.3f}"])
