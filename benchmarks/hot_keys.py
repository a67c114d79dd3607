"""CPU time an event on streams that crowd one blocking key, against an ordinary stream, each into a SQLite file.

python -m benchmarks.hot_keys EVENTS.jsonl [--events 100000]
"""

import json
import random
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchmarks.timing import SAMEPLACE, argument_parser, print_header, print_row, timed

_EVENTS_A_PLACE = 5


def names(count: int) -> list[str]:
    rng = random.Random(1)
    syllables = [consonant + vowel for consonant in "bcdfghklmnprstvw" for vowel in "aeiou"]
    return ["".join(rng.choices(syllables, k=3)).title() + rng.choice(("ton", "ville", "field")) for _ in range(count)]


def streams(ordinary: Path, count: int) -> Iterator[tuple[str, list[dict[str, str]]]]:
    def events(lines: list[str]) -> list[dict[str, str]]:
        return [{"id": f"e{i}", "address": line, "country": "US"} for i, line in enumerate(lines)]

    with ordinary.open("rb") as lines:
        yield "ordinary", [json.loads(line) for line in islice(lines, count)]
    yield "one address", events(["1 Main St, Springfield, IL 62701"] * count)
    some = names(places := count // _EVENTS_A_PLACE) * _EVENTS_A_PLACE
    yield f"1 Main St in {places:,} towns", events([f"1 Main St, {town}" for town in some])
    yield f"number 1 on {places:,} streets of a town", events([f"1 {name} St, Dover, DE 19901" for name in some])


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--events", type=int, default=100_000)
    options, usual = parser.parse_args(), None
    print_header(f"{options.events:,} events", "CPU µs an event", "against ordinary")
    for label, events in streams(options.file, options.events):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "events.jsonl")
            path.write_text("".join(json.dumps(event) + "\n" for event in events))
            command: list[object] = [*SAMEPLACE, "cluster", path, "--quiet", "--state", Path(folder, "state.db")]
            cost = 1e6 * timed(command).cpu_seconds / len(events)
        usual = usual or cost
        print_row(label, f"{cost:.0f}", f"{cost / usual:.2f}")


if __name__ == "__main__":
    main()
