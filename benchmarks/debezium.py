"""What an event costs a worker as one of Debezium's change events, beside plain JSON.

    python -m benchmarks.debezium EVENTS.jsonl [--rounds 3]

The events take the place of the row in an insert that real Debezium wrote, under the schema of its eight columns.
"""

import json
from collections.abc import Callable

from benchmarks import backlog
from benchmarks.formats import FIELDS, cpu_seconds
from benchmarks.timing import argument_parser, print_header, print_row
from tests.debezium.forms import recorded

Messages = list[tuple[bytes, bytes]]


def runs_of(events: list[dict[str, str]]) -> dict[str, tuple[Messages, list[str]]]:
    inserts = (one for one in recorded() if one["form"] == "wrapped" and '"op":"c"' in (one["value"] or ""))
    key, value = (json.loads(text) for text in map(next(inserts).get, ("key", "value")))

    def messages(key_of: Callable[[dict], object], value_of: Callable[[dict], object]) -> Messages:
        rows = [dict.fromkeys(FIELDS) | event for event in events]
        return [(_encode(key_of({"id": row["id"]})), _encode(value_of(row))) for row in rows]

    def envelope(row: dict) -> dict:
        return value["payload"] | {"after": row}

    flag = ["--envelope", "debezium"]
    return {
        "plain JSON": ([(event["id"].encode(), _encode(event)) for event in events], []),
        "Debezium, flattened": (messages(dict, lambda row: row | {"__deleted": "false"}), flag),
        "Debezium": (messages(dict, envelope), flag),
        "Debezium, with schemas": (
            messages(lambda id: key | {"payload": id}, lambda row: value | {"payload": envelope(row)}),
            flag,
        ),
    }


def _encode(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    events = [json.loads(line) for line in options.file.read_bytes().splitlines()]
    runs = runs_of([{name: str(event[name]) for name in FIELDS if event.get(name)} for event in events])
    with backlog.broker() as kafka:
        rounds = [{name: cpu_seconds(kafka.brokers, *run) for name, run in runs.items()} for _ in range(options.rounds)]
    least = {name: min(costs[name] for costs in rounds) for name in runs}
    print_header("events in", "a worker's CPU µs an event", "beside plain JSON")
    for name, seconds in least.items():
        print_row(name, f"{1e6 * seconds / len(events):.0f}", f"{seconds / least['plain JSON']:.2f}")


if __name__ == "__main__":
    main()
