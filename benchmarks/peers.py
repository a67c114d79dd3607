"""Speed and accuracy of `sameplace cluster --state` beside its peers, as whole processes on one stream.

    python -m benchmarks.peers EVENTS.jsonl [--other CHECKOUT]

EVENTS.truth must exist. usaddress runs once, and its time counts for both peers.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.compare import environment_of
from benchmarks.timing import SAMEPLACE, Timing, argument_parser, count_lines, print_header, print_row, timed
from benchmarks.truth import ACCURACY_COLUMNS, accuracy_cells, read_answers

PEERS = {"Splink 4": "benchmarks.peer_splink", "plain leader clustering": "benchmarks.peer_article"}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--other", type=Path, help="a checkout to run as well, such as a release")
    options = parser.parse_args()
    events, count = options.file, count_lines(options.file)
    print_header(f"{count:,} events", *Timing.COLUMNS, *ACCURACY_COLUMNS)
    with tempfile.TemporaryDirectory() as folder:
        fields, answers = Path(folder, "fields.csv"), Path(folder, "answers.jsonl")

        def report(name: str, run: Timing) -> Timing:
            print_row(name, *run.cells(count), *accuracy_cells(events, read_answers(answers)))
            answers.unlink()
            return run

        cluster = [*SAMEPLACE, "cluster", events, "-o", answers, "--quiet", "--state"]
        ours, theirs = report("`sameplace cluster --state`", timed([*cluster, Path(folder, "state.db")])), {}
        if options.other:
            run = timed([*cluster, Path(folder, "other.db")], env=environment_of(options.other))
            theirs["the other checkout"] = report("the other checkout", run)
        parsing = timed([sys.executable, "-m", "benchmarks.peer_parse", events, fields])
        print_row("usaddress and normalising alone", *parsing.cells(count), *[""] * len(ACCURACY_COLUMNS))
        for name, module in PEERS.items():
            run = parsing.then(timed([sys.executable, "-m", module, fields, answers]))
            theirs[f"usaddress + {name}"] = report(f"usaddress + {name}", run)
    print_header("times as fast as", "in CPU time", "in wall time")
    for name, run in theirs.items():
        print_row(name, f"{run.cpu_seconds / ours.cpu_seconds:.2f}", f"{run.wall_seconds / ours.wall_seconds:.2f}")


if __name__ == "__main__":
    main()
