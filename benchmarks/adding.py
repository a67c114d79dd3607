"""Adding a file's last events to a store of all the others, beside Splink's `find_matches_to_new_records`.

    python -m benchmarks.adding EVENTS.jsonl [--added 10000]

Both are whole processes. Splink has its model, its records and their term frequencies in a DuckDB file. It gives pairs:
it neither stores the new records, nor matches them to one another, nor makes clusters.
"""

import json
import sys
import tempfile
from itertools import islice
from pathlib import Path

from benchmarks.timing import SAMEPLACE, Timing, argument_parser, count_lines, print_header, print_row, timed


def with_sameplace(events: Path, answers: Path) -> Timing:
    return timed([*SAMEPLACE, "cluster", events, "--state", answers.parent / "state.db", "-o", answers, "--quiet"])


def with_splink(events: Path, answers: Path) -> Timing:
    parsing = timed([sys.executable, "-m", "benchmarks.peer_parse", events, fields := events.with_suffix(".csv")])
    return parsing.then(timed([sys.executable, "-m", "benchmarks.peer_splink", fields, answers, answers.parent]))


def count_joined(answers: Path) -> int:
    with answers.open("rb") as lines:
        return len({row["id"] for row in map(json.loads, lines) if "id_l" in row or row.get("created") is False})


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--added", type=int, default=10_000)
    options = parser.parse_args()
    count = count_lines(options.file) - options.added
    print_header(f"{options.added:,} added to {count:,}", *Timing.COLUMNS, "found a match")
    with tempfile.TemporaryDirectory() as folder:
        stored, added, answers = (Path(folder, f"{name}.jsonl") for name in ("stored", "added", "answers"))
        with options.file.open("rb") as lines, stored.open("wb") as first, added.open("wb") as last:
            first.writelines(islice(lines, count))
            last.writelines(lines)
        for name, run in (("`sameplace cluster --state`", with_sameplace), ("usaddress + Splink 4", with_splink)):
            run(stored, answers)
            print_row(name, *run(added, answers).cells(options.added), f"{count_joined(answers):,}")


if __name__ == "__main__":
    main()
