"""Cost, comparisons and memory against events seen, through `sameplace cluster --state`. Linux only.

    python -m benchmarks.scale EVENTS ANSWERS [--plot scale.svg]

The command runs in this process, so that its engine can be watched. EVENTS and ANSWERS may be of any format.
"""

import argparse
import os
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.timing import print_header, print_row, yardstick
from sameplace import cli

_STEP = 100_000
_REPORTED = (100_000, 600_000, 1_000_000, 3_000_000, 6_000_000)


class Point(NamedTuple):
    """Totals so far. Time is in yardsticks, taken beside each batch, so that a machine's changing load cancels out."""

    events: int
    yardsticks: float
    seconds: float
    comparisons: int
    megabytes: float


def watch(points: list[Point]) -> None:
    from sameplace.engine import Engine

    assign, total, resumed = Engine.assign, Point(0, 0, 0, 0, 0), time.process_time()

    def watched(engine: Engine, events: Any) -> Any:
        nonlocal total, resumed
        answers = assign(engine, events)
        spent = time.process_time() - resumed
        unit = yardstick([event.address for event in events[:300]])
        resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
        counts = total.events + len(events), total.yardsticks + spent / unit, total.seconds + spent
        total = Point(*counts, engine.method.comparisons, resident)
        if total.events // _STEP > len(points) - 1:
            points.append(total)
        resumed = time.process_time()
        return answers

    points.append(total)
    Engine.assign = watched


def latest(points: list[Point], index: int) -> tuple[float, float]:
    """U and comparisons an event, over the step that ends at a point."""
    before, point = points[index - 1], points[index]
    events = point.events - before.events
    return (point.yardsticks - before.yardsticks) / events, (point.comparisons - before.comparisons) / events


def plot(points: list[Point], path: Path) -> None:
    from matplotlib import pyplot

    costs, comparisons = zip(*(latest(points, index) for index in range(1, len(points))), strict=True)
    series = {
        "CPU an event, U": costs,
        "comparisons an event": comparisons,
        "resident MB": [p.megabytes for p in points[1:]],
    }
    figure, panels = pyplot.subplots(1, 3, figsize=(11, 3), layout="constrained")
    for panel, (title, values) in zip(panels, series.items(), strict=True):
        panel.plot([point.events / 1e6 for point in points[1:]], values)
        panel.set(title=title, xlabel="events seen, millions", ylim=(0, 1.2 * max(values)))
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("events")
    parser.add_argument("answers")
    parser.add_argument("--plot", type=Path)
    options, points = parser.parse_args(), []
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    watch(points)
    with tempfile.TemporaryDirectory() as folder, suppress(SystemExit):
        sys.argv[1:] = ["cluster", options.events, "-o", options.answers, "--state", f"{folder}/state.db", "--quiet"]
        cli.main()
    print_header(
        "events", "µs an event so far", "U so far", "U, last 100,000", "comparisons, last 100,000", "resident MB"
    )
    for index, point in enumerate(points):
        if point.events // _STEP * _STEP in _REPORTED:
            so_far = f"{1e6 * point.seconds / point.events:.0f}", f"{point.yardsticks / point.events:.2f}"
            print_row(
                f"{point.events:,}", *so_far, *(f"{x:.2f}" for x in latest(points, index)), f"{point.megabytes:.0f}"
            )
    if options.plot:
        plot(points, options.plot)


if __name__ == "__main__":
    main()
