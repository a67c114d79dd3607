"""CPU time of each command beside the yardstick U, as whole processes with default settings.

    python -m benchmarks.commands EVENTS.jsonl --events 1 1000 1000000 [--only parse cluster] [--redis URL]

With --redis, the stores are namespaces of that server, and stay there.
"""

import argparse
import json
import secrets
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchmarks.timing import SAMEPLACE, print_header, print_row, sample_addresses, timed

PYTHON_API = """
import itertools, json, sys, sameplace
with sameplace.open_store(sys.argv[2]) as places, open(sys.argv[1], "rb") as lines:
    while batch := [json.loads(line) for line in itertools.islice(lines, 20_000)]:
        places.assign_many(batch)
"""


def commands(folder: Path, redis_url: str | None) -> Iterator[tuple[str, list[object]]]:
    """Later commands work on what earlier ones left."""
    events, state, export = folder / "events.jsonl", ("--state", folder / "state.db"), folder / "export.jsonl"
    yield "parse", [*SAMEPLACE, "parse", events, "--quiet"]
    yield "cluster", [*SAMEPLACE, "cluster", events, "--quiet", *state, "-o", folder / "answers.jsonl"]
    yield "cluster in memory", [*SAMEPLACE, "cluster", events, "--quiet"]
    if redis_url:
        in_redis = ("--state", redis_url, "--namespace", f"bench-{secrets.token_hex(4)}")
        yield "cluster on Redis", [*SAMEPLACE, "cluster", events, "--quiet", *in_redis]
    yield "Python", [SAMEPLACE[0], "-c", PYTHON_API, events, folder / "python.db"]
    yield "export", [*SAMEPLACE, "export", *state, "-o", export]
    yield "restore", [*SAMEPLACE, "restore", export, "--state", folder / "restored.db"]
    yield "reindex", [*SAMEPLACE, "reindex", *state]
    if (folder / "answers.jsonl").exists():
        with (folder / "answers.jsonl").open("rb") as lines:
            clusters = [json.loads(line)["cluster_id"] for line in islice(lines, 2)]
        yield "merge", [*SAMEPLACE, "merge", clusters[0], clusters[-1], *state]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--events", nargs="+", type=int, default=[1, 1000, 1_000_000])
    parser.add_argument("--only", nargs="+", help="the names of the commands to run")
    parser.add_argument("--redis")
    options = parser.parse_args()
    addresses = sample_addresses(options.file)
    print_header("command", "events", "CPU s", "µs an event", "U, µs", "in U", "peak MB")
    for count in options.events:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            with options.file.open("rb") as lines, (folder / "events.jsonl").open("wb") as copy:
                copy.writelines(islice(lines, count))
            for label, command in commands(folder, options.redis):
                if options.only and label not in options.only:
                    continue
                run = timed(command, addresses)
                costs = f"{run.cpu_seconds:.2f}", f"{1e6 * run.cpu_seconds / count:,.0f}"
                ratio = f"{1e6 * run.yardstick_seconds:.0f}", f"{run.in_yardsticks(count):,.2f}"
                print_row(label, f"{count:,}", *costs, *ratio, f"{run.megabytes:.0f}")


if __name__ == "__main__":
    main()
