"""Speed and accuracy of `sameplace cluster --state` beside its peers, as whole processes on one stream.

    python -m benchmarks.peers EVENTS.jsonl

EVENTS.truth must exist. usaddress runs once, and its time counts for both peers.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.timing import (
    SAMEPLACE,
    Timing,
    argument_parser,
    count_lines,
    print_header,
    print_row,
    sample_addresses,
    timed,
)
from benchmarks.truth import ACCURACY_COLUMNS, accuracy_cells, read_answers

PEERS = {"Splink 4": "benchmarks.peer_splink", "the article's method": "benchmarks.peer_article"}


def in_turn(first: Timing, second: Timing) -> Timing:
    cpu_seconds = first.cpu_seconds + second.cpu_seconds
    unit = cpu_seconds / (first.in_yardsticks(1) + second.in_yardsticks(1))
    return Timing(cpu_seconds, first.wall_seconds + second.wall_seconds, max(first.megabytes, second.megabytes), unit)


def main() -> None:
    events = argument_parser(__doc__).parse_args().file
    addresses, count = sample_addresses(events), count_lines(events)
    print_header(f"{count:,} events", *Timing.COLUMNS, *ACCURACY_COLUMNS)
    with tempfile.TemporaryDirectory() as folder:
        state, fields, answers = (Path(folder, name) for name in ("state.db", "fields.csv", "answers.jsonl"))

        def report(name: str, run: Timing) -> Timing:
            print_row(name, *run.cells(count), *accuracy_cells(events, read_answers(answers)))
            answers.unlink()
            return run

        cluster = [*SAMEPLACE, "cluster", events, "--state", state, "-o", answers, "--quiet"]
        ours, theirs = report("`sameplace cluster --state`", timed(cluster, addresses)), {}
        parsing = timed([sys.executable, "-m", "benchmarks.peer_parse", events, fields], addresses)
        print_row("usaddress and normalising alone", *parsing.cells(count), *[""] * len(ACCURACY_COLUMNS))
        for name, module in PEERS.items():
            clustering = timed([sys.executable, "-m", module, fields, answers], addresses)
            theirs[name] = report(f"usaddress + {name}", in_turn(parsing, clustering))
    print_header("times as fast as", "in CPU time", "in U", "in wall time")
    for name, run in theirs.items():
        in_yardsticks = run.in_yardsticks(count) / ours.in_yardsticks(count)
        ratios = run.cpu_seconds / ours.cpu_seconds, in_yardsticks, run.wall_seconds / ours.wall_seconds
        print_row(f"usaddress + {name}", *(f"{ratio:.2f}" for ratio in ratios))


if __name__ == "__main__":
    main()
