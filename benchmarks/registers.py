"""`match` beside uk_address_matcher, for accuracy and for CPU time with the register's indexing included.

    python -m benchmarks.registers FOLDER [--peer PYTHON]

FOLDER holds NAME.register.jsonl.gz and NAME.queries.jsonl.gz, whose rows have a `truth`. PYTHON is of an environment
with `pip install uk_address_matcher`. The peer is given its best threshold for each set; ours is the default.
"""

import argparse
import gzip
import json
import tempfile
from itertools import accumulate
from pathlib import Path

from benchmarks.timing import SAMEPLACE, print_header, print_row, timed

_PEER = Path(__file__).with_name("peer_uk_address_matcher.py")


def figures(answers: Path, truths: dict[str, str | None], *, at_best_threshold: bool) -> str:
    rows = [row for row in map(json.loads, answers.read_bytes().splitlines()) if row.get("register_id")]
    rows.sort(key=lambda row: -row["score"])
    rights = list(accumulate(row["register_id"] == truths[row["id"]] for row in rows))
    ends = [n for n in range(1, len(rows)) if at_best_threshold and rows[n]["score"] < rows[n - 1]["score"]]
    wanted = sum(truth is not None for truth in truths.values())
    f1, precision = max((2 * rights[n - 1] / (n + wanted), rights[n - 1] / n) for n in (*ends, len(rows)))
    return f"{f1:.3f} / {precision:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer", type=Path)
    options = parser.parse_args()
    print_header("set", "F1 / precision", "CPU s", "the peer's F1 / precision", "its CPU s", "ratio")
    with tempfile.TemporaryDirectory() as scratch:
        answers = Path(scratch, "answers.jsonl")
        for register in sorted(options.folder.glob("*.register.jsonl.gz")):
            queries = register.with_name(register.name.replace(".register.", ".queries."))
            rows = map(json.loads, gzip.decompress(queries.read_bytes()).splitlines())
            truths = {row["id"]: row["truth"] for row in rows}
            ours = timed([*SAMEPLACE, "match", queries, "--register", register, "-o", answers, "--quiet"])
            cells = [figures(answers, truths, at_best_threshold=False), f"{ours.cpu_seconds:.1f}"]
            if options.peer:
                seconds = timed([options.peer, _PEER, queries, register, answers]).cpu_seconds
                theirs = figures(answers, truths, at_best_threshold=True)
                cells += [theirs, f"{seconds:.1f}", f"{seconds / ours.cpu_seconds:.1f}"]
            print_row(register.name.partition(".")[0], *cells)


if __name__ == "__main__":
    main()
