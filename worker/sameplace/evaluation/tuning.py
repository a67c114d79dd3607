"""A threshold, and a scorer, for a limit on wrong merges: chosen on half of the labels, and judged on the other."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct
from msgspec.structs import replace

from sameplace.core.matching.scorer import Weights, load_weights
from sameplace.core.settings import MethodName, Settings
from sameplace.evaluation.fitting import fit, save
from sameplace.evaluation.measures import Measures
from sameplace.evaluation.trials import Pair, Trials

_THRESHOLDS: dict[MethodName, tuple[float, ...]] = {
    # Its score is a probability: below a half, a join is more likely wrong than right, and the steps shrink near 1.
    "evidence": (0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.98, 0.99, 0.995, 1),
    "jaro-winkler": (0.85, 0.88, 0.9, 0.92, 0.94, 0.95, 0.96, 0.97, 0.98, 0.99, 0.995, 1),
}
FIRMNESS = 0.5  # a weight is expected to lie within about 1.4 of where it was, in log-odds
_NEGLIGIBLE_F1 = 0.002


class ThresholdResult(Struct):
    threshold: float
    tuning: Measures
    held_out: Measures


class Refit(Struct):
    """Each scorer's held-out half at its own chosen threshold, if it has one."""

    comparisons: int
    before: Measures | None
    after: Measures | None
    is_better: bool


class Tuning(Struct):
    limit_percent: float
    points: list[ThresholdResult]
    chosen: ThresholdResult | None  # None where no threshold keeps to the limit
    refit: Refit | None = None

    @property
    def holds(self) -> bool:
        return self.chosen is not None and self.chosen.held_out.wrongly_merged_percent <= self.limit_percent


def tune(trials: Trials, settings: Settings, limit_percent: float) -> Tuning:
    current = settings.least_score
    thresholds = sorted(map(float, {*_THRESHOLDS[settings.method], current}))
    halves = trials.halves(settings, thresholds)
    points = [ThresholdResult(threshold, *both) for threshold, both in zip(thresholds, halves, strict=True)]
    allowed = [point for point in points if point.tuning.wrongly_merged_percent <= limit_percent]
    best_f1 = max((point.tuning.f1 for point in allowed), default=0)
    best = [point for point in allowed if point.tuning.f1 >= best_f1 - _NEGLIGIBLE_F1]
    # Where the labels can hardly tell thresholds apart, there is no reason to move.
    chosen = min(best, key=lambda point: (point.tuning.wrongly_merged, abs(point.threshold - current)), default=None)
    return Tuning(limit_percent, points, chosen)


def refit(trials: Trials, decisions: Sequence[Pair], before: Tuning) -> tuple[Tuning, Weights | None]:
    """The tuning under refitted weights, and those weights, if they do better on the held-out half."""
    comparisons, held_out = trials.comparisons(), trials.held_out_places()
    for pair in decisions:
        if held_out.isdisjoint(place.identity() for place in pair.places if place):
            pair.add_to(comparisons)
    if not (count := round(comparisons.total())):
        return replace(before, refit=Refit(0, None, None, False)), None
    weights = fit(comparisons, load_weights(trials.settings.scorer), FIRMNESS)
    with TemporaryDirectory() as folder:
        save(weights, Path(folder))
        after = tune(trials, replace(trials.settings, scorer=Path(folder)), before.limit_percent)
    old, new = (tuning.chosen.held_out if tuning.chosen else None for tuning in (before, after))
    outcome = Refit(count, old, new, _is_better(new, old) if old and new else after.holds)
    return (replace(after, refit=outcome), weights) if outcome.is_better else (replace(before, refit=outcome), None)


def _is_better(new: Measures, old: Measures) -> bool:
    """No gain in F1 pays for more wrong merges."""
    if new.wrongly_merged == old.wrongly_merged:
        return new.f1 > old.f1 + _NEGLIGIBLE_F1
    return new.wrongly_merged < old.wrongly_merged and new.f1 >= old.f1 - _NEGLIGIBLE_F1
