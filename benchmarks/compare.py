"""CPU time of this checkout beside another, such as a release, as whole processes in one run.

    python -m benchmarks.compare EVENTS.jsonl OTHER_CHECKOUT [--rounds 3] [--only parse cluster worker]

The two take turns, and swap places each round. Both run on this Python, which needs the libraries of both.
A ratio inside the spread of the rounds is noise.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import backlog
from benchmarks.timing import SAMEPLACE, argument_parser, count_lines, print_header, print_row, timed, usage
from scripts.servers import ROOT, KafkaServer

Environment = dict[str, str]


def environment_of(checkout: Path) -> Environment:
    """Exits unless it makes Python import that checkout's code."""
    folders = [checkout.resolve() / "worker", checkout.resolve() / "parser"]
    environment = {"PYTHONPATH": os.pathsep.join(map(str, folders)), "ORT_DISABLE_TELEMETRY": "1"}  # for 0.1.0
    ask = [sys.executable, "-c", "import sameplace; print(sameplace.__file__)"]
    if not Path(subprocess.check_output(ask, env=os.environ | environment, text=True)).is_relative_to(folders[0]):
        sys.exit(f"{checkout} is not a checkout of sameplace")
    return environment


def parse_seconds(events: Path, environment: Environment) -> float:
    return timed([*SAMEPLACE, "parse", events, "--quiet"], env=environment).cpu_seconds


def cluster_seconds(events: Path, environment: Environment) -> float:
    with tempfile.TemporaryDirectory() as folder:
        files = "--state", Path(folder, "state.db"), "-o", Path(folder, "answers.jsonl")
        return timed([*SAMEPLACE, "cluster", events, "--quiet", *files], env=environment).cpu_seconds


def worker_seconds(kafka: KafkaServer, events: Path, environment: Environment) -> float:
    """Of one worker and its Redis, from their start to the last answer."""
    with backlog.published_on(kafka, events) as waiting:
        worker = waiting.pipeline.start_worker(*backlog.WORKER_OPTIONS, **environment)
        waiting.pipeline.drain(worker)
        return usage(worker.process.pid, waiting.redis.process.pid).cpu_seconds


def compare(name: str, seconds: Callable[[Environment], float], both: list[Environment], rounds: int) -> None:
    times: tuple[list[float], list[float]] = [], []
    for number in range(rounds):
        for side in (1, 0) if number % 2 else (0, 1):
            times[side].append(seconds(both[side]))
    cells = (f"{statistics.median(some):.2f} ({min(some):.2f} to {max(some):.2f})" for some in times)
    print_row(name, *cells, f"{statistics.median(times[1]) / statistics.median(times[0]):.2f}")


def main() -> None:
    parts = ["parse", "cluster", "worker"]
    parser = argument_parser(__doc__)
    parser.add_argument("other", type=Path, help="a folder that holds worker/ and parser/")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    events = options.file
    row = partial(compare, both=[environment_of(ROOT), environment_of(options.other)], rounds=options.rounds)
    print_header(f"{count_lines(events):,} events", "this, CPU s", "the other, CPU s", "this is times as fast")
    if "parse" in options.only:
        row("`parse`", partial(parse_seconds, events))
    if "cluster" in options.only:
        row("`cluster --state`", partial(cluster_seconds, events))
    if "worker" in options.only:
        with backlog.broker() as kafka:
            row("a worker with its Redis", partial(worker_seconds, kafka, events))


if __name__ == "__main__":
    main()
