"""Redis's cost in stores too large to build, from a model to scale: fewer hashes, each as full as it would be there.

    python -m benchmarks.crowding EVENTS.jsonl [--millions 6 100]

The model fits the processor's caches far better than the real store would, so its times are lower bounds.
"""

import tempfile
from pathlib import Path

from benchmarks.timing import argument_parser, print_header, print_row, usage
from sameplace.core.events import decode_event
from sameplace.engine import Engine
from sameplace.stores import open_store, redis_store
from scripts.servers import RedisServer

_BATCH_SIZE = 2000  # a worker's
_TIMED_SHARE = 0.1


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--millions", nargs="+", type=int, default=[6, 25, 50, 100, 1000])
    options, buckets = parser.parse_args(), dict(redis_store._BUCKETS)
    first = Engine(open_store(None))
    tasks = first.prepare([decode_event(line, "") for line in options.file.read_bytes().splitlines()])
    timed_from = int(len(tasks) * (1 - _TIMED_SHARE)) // _BATCH_SIZE * _BATCH_SIZE
    print_header("as full as with", "Redis, B an event", "Redis, CPU µs an event, last tenth")
    for millions in options.millions:
        scale = len(tasks) / (millions * 1e6)
        redis_store._BUCKETS.update({table: max(1, round(count * scale)) for table, count in buckets.items()})
        with (
            tempfile.TemporaryDirectory() as folder,
            RedisServer(Path(folder, "redis")) as redis,
            first.on(open_store(redis.url)) as engine,
        ):
            empty, before = engine.store.size(), 0.0
            for start in range(0, len(tasks), _BATCH_SIZE):
                if start == timed_from:
                    before = usage(redis.process.pid).cpu_seconds
                engine.assign_prepared(tasks[start : start + _BATCH_SIZE])
            seconds = (usage(redis.process.pid).cpu_seconds - before) / (len(tasks) - timed_from)
            print_row(f"{millions:,}M", f"{(engine.store.size() - empty) / len(tasks):.0f}", f"{1e6 * seconds:.0f}")


if __name__ == "__main__":
    main()
