"""CPU time an event on streams that crowd one blocking key, against an ordinary stream, each into a SQLite file.

python -m benchmarks.hot_keys EVENTS.jsonl
"""

import json
import random
import sys
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchmarks.timing import SAMEPLACE, print_header, print_row, sample_addresses, timed

EVENTS = 100_000


def names(count: int) -> list[str]:
    rng = random.Random(1)
    syllables = [consonant + vowel for consonant in "bcdfghklmnprstvw" for vowel in "aeiou"]
    return ["".join(rng.choices(syllables, k=3)).title() + rng.choice(("ton", "ville", "field")) for _ in range(count)]


def streams(ordinary: Path) -> Iterator[tuple[str, list[dict[str, str]]]]:
    def events(lines: list[str]) -> list[dict[str, str]]:
        return [{"id": f"e{i}", "address": line, "country": "US"} for i, line in enumerate(lines)]

    with ordinary.open("rb") as lines:
        yield "ordinary", [json.loads(line) for line in islice(lines, EVENTS)]
    yield "one address", events(["1 Main St, Springfield, IL 62701"] * EVENTS)
    yield "1 Main St in 20,000 towns", events([f"1 Main St, {town}" for town in names(20_000)] * 5)
    yield (
        "number 1 on 20,000 streets of a town",
        events([f"1 {name} St, Dover, DE 19901" for name in names(20_000)] * 5),
    )


def main() -> None:
    ordinary, usual = Path(sys.argv[1]), None
    addresses = sample_addresses(ordinary)
    print_header(f"{EVENTS:,} events", "in U", "against ordinary")
    for label, events in streams(ordinary):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "events.jsonl")
            path.write_text("".join(json.dumps(event) + "\n" for event in events))
            command: list[object] = [*SAMEPLACE, "cluster", path, "--quiet", "--state", Path(folder, "state.db")]
            cost = timed(command, addresses).in_yardsticks(len(events))
        usual = usual or cost
        print_row(label, f"{cost:.2f}", f"{cost / usual:.2f}")


if __name__ == "__main__":
    main()
