"""How a run changes with the events that it has seen."""

from bisect import bisect_left
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from benchmarks.timing import Watch, print_header, print_row

_REPORTED = (100_000, 600_000, 1_000_000, 3_000_000)
_STEPS = 30
_LEAST_STEP = 100_000  # several commits of a file, so that their rhythm does not show


class Point(NamedTuple):
    """Totals so far, and the memory of the moment."""

    events: int
    comparisons: int
    wall_seconds: float
    cpu_seconds: float
    megabytes: Mapping[str, float]


class Rates(NamedTuple):
    events_a_second: float
    cpu_seconds: float
    comparisons: float


class Growth:
    def __init__(self) -> None:
        self.points: list[Point] = []

    def add(self, watch: Watch, events: int, comparisons: int, megabytes: Mapping[str, float]) -> None:
        if not self.points or events > self.points[-1].events:
            times = watch.seconds, watch.usage.cpu_seconds
            self.points.append(Point(events, comparisons, *times, megabytes))

    def rates(self, first: int = 0, last: int = -1) -> Rates:
        """Of one event, between two points; or from the start, in a run so short that they are one."""
        start, end = self.points[first], self.points[last]
        if start is end:
            start = Point(0, 0, 0, 0, {})
        events, cpu_seconds = end.events - start.events, end.cpu_seconds - start.cpu_seconds
        speed, comparisons = events / (end.wall_seconds - start.wall_seconds), end.comparisons - start.comparisons
        return Rates(speed, cpu_seconds / events, comparisons / events)

    def print_table(self) -> None:
        total = self.points[-1].events
        step = max(_LEAST_STEP, total // _STEPS)
        lately = (f"{name}, last {step:,}" for name in ("events/s", "CPU µs", "comparisons"))
        memory = (f"{name}, MB" for name in self.points[-1].megabytes)
        print_header("events", "CPU µs an event so far", *lately, *memory)
        for events in (*(events for events in _REPORTED if self.points[0].events < events < total), total):
            index = self._reaching(events)
            whole, last = self.rates(0, index), self.rates(self._before(index, step), index)
            print_row(
                f"{self.points[index].events:,}",
                f"{1e6 * whole.cpu_seconds:.0f}",
                *(f"{last.events_a_second:,.0f}", f"{1e6 * last.cpu_seconds:.0f}", f"{last.comparisons:.2f}"),
                *(f"{size:,.0f}" for size in self.points[index].megabytes.values()),
            )

    def plot(self, path: Path) -> None:
        from matplotlib import pyplot

        marks = sorted({self._reaching(self.points[-1].events * step // _STEPS) for step in range(1, _STEPS + 1)})
        rates, ends = [self.rates(*step) for step in pairwise([0, *marks])], [self.points[index] for index in marks]
        series = {
            "events a second": {"": [rate.events_a_second for rate in rates]},
            "CPU µs an event": {"": [1e6 * rate.cpu_seconds for rate in rates]},
            "comparisons an event": {"": [rate.comparisons for rate in rates]},
            "memory, MB": {name: [point.megabytes[name] for point in ends] for name in ends[0].megabytes},
        }
        figure, panels = pyplot.subplots(1, len(series), figsize=(13, 3), layout="constrained")
        for panel, (title, lines) in zip(panels, series.items(), strict=True):
            for name, values in lines.items():
                panel.plot([point.events / 1e6 for point in ends], values, label=name)
            top = 1.2 * max(map(max, lines.values())) or 1
            panel.set(title=title, xlabel="events seen, millions", ylim=(0, top))
        panels[-1].legend()
        figure.savefig(path, dpi=90)

    def _before(self, index: int, events: int) -> int:
        return max(0, min(index - 1, self._reaching(self.points[index].events - events)))

    def _reaching(self, events: int) -> int:
        return bisect_left(self.points, events, key=lambda point: point.events)
