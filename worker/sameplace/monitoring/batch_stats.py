"""Counts of what was decided in a batch or a time slot. They hold no address text, and add up across workers."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from math import inf
from typing import Literal, TypeVar

from msgspec import Struct, field

from sameplace.core.answers import Answer, Assigned, Matched, Rejected, Removed, Unmatched, Unplaced

K = TypeVar("K")
Outcome = Literal["created", "joined", "unplaced", "removed", "rejected", "matched", "unmatched"]

_MATCHES: tuple[tuple[type, Outcome], ...] = ((Matched, "matched"), (Unmatched, "unmatched"))

SCORE_BOUNDS = (0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.999, 1.0)
# From 5 ms to nine days, each at most a third above the last. 3,600 is for queries that ask about an hour.
_STEPS = (1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
_SECONDS = {float(f"{step}e{power}") for power in range(-3, 6) for step in _STEPS} | {3600.0, inf}
SECONDS_BOUNDS = tuple(sorted(bound for bound in _SECONDS if bound >= 0.005))


class Histogram(Struct):
    counts: dict[float, int] = {}  # by each bucket's upper bound
    total: float = 0
    least: float = inf
    most: float = 0

    @classmethod
    def of(cls, values: Sequence[tuple[float, int]], bounds: Sequence[float]) -> "Histogram":
        """Each value comes with how often it occurred."""
        histogram = cls(least=min(values)[0], most=max(values)[0]) if values else cls()
        for value, times in values:
            bound = bounds[min(bisect_left(bounds, value), len(bounds) - 1)]
            histogram.counts[bound] = histogram.counts.get(bound, 0) + times
            histogram.total += value * times
        return histogram

    def add(self, other: "Histogram") -> None:
        _add_counts(self.counts, other.counts)
        self.total += other.total
        self.least, self.most = min(self.least, other.least), max(self.most, other.most)

    def quantile(self, share: float, bounds: Sequence[float]) -> float | None:
        """Interpolated within its bucket, as Prometheus does, but never beyond the values that occurred."""
        wanted = share * sum(self.counts.values())
        for bound, count in sorted(self.counts.items()):
            if wanted <= count:
                index = bisect_left(bounds, bound)
                lower, upper = max(bounds[index - 1] if index else 0, self.least), min(bound, self.most)
                return lower + (upper - lower) * wanted / count
            wanted -= count
        return None


class BatchStats(Struct):
    outcomes: dict[Outcome, int] = {}
    rejects: dict[str, int] = {}  # by cause
    countries: dict[str, int] = {}
    scores: Histogram = field(default_factory=Histogram)  # of joins
    latencies: Histogram = field(default_factory=Histogram)  # seconds from publishing to the answer

    @classmethod
    def of(cls, answers: Sequence[Answer], published_ms: Sequence[int] = (), now: float = 0) -> "BatchStats":
        assigned = [answer for answer in answers if type(answer) is Assigned]
        scores = Counter([answer.score for answer in assigned if not answer.created])
        others = [] if len(assigned) == len(answers) else [a for a in answers if type(a) is not Assigned]
        rejects = Counter[str](answer.cause for answer in others if isinstance(answer, Rejected))
        outcomes: dict[Outcome, int] = {
            "created": len(assigned) - scores.total(),
            "joined": scores.total(),
            "unplaced": sum(isinstance(answer, Unplaced) for answer in others),
            "removed": sum(isinstance(answer, Removed) for answer in others),
            "rejected": rejects.total(),
        }
        for kind, outcome in _MATCHES:  # only a worker that matches has these
            if count := sum(isinstance(answer, kind) for answer in others):
                outcomes[outcome] = count
        # A message without a time has -1, and a producer's clock may run ahead.
        waits = [(max(0, now - ms / 1000), times) for ms, times in Counter(published_ms).items() if ms > 0]
        return cls(
            outcomes,
            dict(rejects),
            dict(Counter([answer.country or "unknown" for answer in assigned])),
            Histogram.of(list(scores.items()), SCORE_BOUNDS),
            Histogram.of(waits, SECONDS_BOUNDS),
        )

    @property
    def events(self) -> int:
        return sum(self.outcomes.values())

    @property
    def handled(self) -> int:
        """Also counts the messages that get no answer, such as an update that leaves its address alone."""
        return max(self.events, sum(self.latencies.counts.values()))

    def add(self, other: "BatchStats") -> None:
        _add_counts(self.outcomes, other.outcomes)
        _add_counts(self.rejects, other.rejects)
        _add_counts(self.countries, other.countries)
        self.scores.add(other.scores)
        self.latencies.add(other.latencies)


def _add_counts(counts: dict[K, int], more: dict[K, int]) -> None:
    for key, count in more.items():
        counts[key] = counts.get(key, 0) + count
