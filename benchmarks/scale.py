"""Throughput, comparisons and memory against events seen, through `sameplace cluster --state`, and its accuracy.

    python -m benchmarks.scale EVENTS.jsonl [--plot scale.png]

The command is watched from outside: its processes, and the counters that it commits. Only the comparisons are told from
within. EVENTS.truth must exist.
"""

import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.growth import Growth
from benchmarks.timing import (
    Timing,
    Watch,
    argument_parser,
    print_header,
    print_row,
    timed,
)
from benchmarks.truth import ACCURACY_COLUMNS, accuracy_cells, read_answers

# The command, with a thread that keeps the number of comparisons in the file that is its first argument.
TELLING_COMPARISONS = """
import os, sys, threading, time
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
from sameplace import cli
from sameplace.engine.engine import Engine
file, engines, make = os.open(sys.argv.pop(1), os.O_WRONLY), [], Engine.__init__
def keep(engine, *args, **kwargs):
    make(engine, *args, **kwargs)
    engines.append(engine)
def tell():
    while True:
        os.pwrite(file, b"%20d" % sum(engine.method.comparisons for engine in engines), 0)
        time.sleep(0.1)
Engine.__init__ = keep
threading.Thread(target=tell, daemon=True).start()
cli.main()
"""


def committed(state: Path) -> dict[str, int]:
    """Empty until the command has made its store."""
    try:
        with closing(sqlite3.connect(f"{state.as_uri()}?mode=ro", uri=True)) as store:
            return dict(store.execute("SELECT key, value FROM counts"))
    except sqlite3.OperationalError:
        return {}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--plot", type=Path)
    options, growth = parser.parse_args(), Growth()
    with tempfile.TemporaryDirectory() as folder:
        state, output = Path(folder, "state.db"), Path(folder, "answers.jsonl")
        (comparisons := Path(folder, "comparisons")).write_text("0")

        def look(watch: Watch) -> None:
            counts = committed(state)
            events = counts.get("records", 0) + counts.get("unplaced", 0)
            growth.add(watch, events, int(comparisons.read_text()), {"resident": watch.usage.megabytes})

        command = [sys.executable, "-c", TELLING_COMPARISONS, comparisons, "cluster", options.file]
        run = timed([*command, "-o", output, "--state", state, "--quiet"], look)
        growth.print_table()
        if options.plot:
            growth.plot(options.plot)
        answers = read_answers(output)
        count, accuracy = len(answers), accuracy_cells(options.file, answers)
        print_header("events, all answered", *Timing.COLUMNS, "store, B an event", *ACCURACY_COLUMNS)
        print_row(f"{count:,}", *run.cells(count), f"{state.stat().st_size / count:.0f}", *accuracy)


if __name__ == "__main__":
    main()
