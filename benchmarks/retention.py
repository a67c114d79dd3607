"""Redis's memory under an endless stream over a fixed set of places, with and without a retention.

    python -m benchmarks.retention [--places 20] [--events-a-day 1000] [--days 64] [--keep-days 5]

Each event has a new id and is typed anew, with endless typos and up to 20 flats a place. The clock is simulated.
"""

import argparse
import tempfile
import time
from pathlib import Path
from random import Random

from benchmarks.stream import typed
from benchmarks.stream_places import make_places
from benchmarks.timing import print_header, print_row, redis_bytes
from sameplace.core.events import Event
from sameplace.engine.engine import Engine
from sameplace.engine.retention.expiry import expire
from sameplace.engine.retention.policy import set_retention
from sameplace.stores import open_store
from scripts.servers import RedisServer

_DAY = 86_400
_ROWS = 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--places", type=int, default=20)
    parser.add_argument("--events-a-day", type=int, default=1000)
    parser.add_argument("--days", type=int, default=64)
    parser.add_argument("--keep-days", type=int, default=5)
    options = parser.parse_args()
    dice, now = Random(21), time.time()
    places = make_places(options.places, dice)
    with (
        tempfile.TemporaryDirectory() as folder,
        RedisServer(Path(folder, "plain")) as plain_redis,
        RedisServer(Path(folder, "ageing")) as redis,
        Engine(open_store(plain_redis.url)) as plain,
        plain.on(open_store(redis.url)) as ageing,
    ):
        ageing.clock = lambda: now
        set_retention(ageing, options.keep_days * _DAY)
        empty = {server: redis_bytes(server) for server in (plain_redis, redis)}
        print_header("events", "MB without", "MB with", "records", "kept addresses", "clusters without", "with")
        deciding = expiring = expired = 0.0
        for day in range(1, options.days + 1):
            events = [
                Event(f"e{day}-{number}", typed(place, dice), place.street.town.country.code)
                for number, place in enumerate(dice.choices(places, k=options.events_a_day))
            ]
            plain.assign(events)
            began = time.process_time()
            ageing.assign(events)
            now, decided = now + _DAY, time.process_time()
            expired += expire(ageing)
            deciding, expiring = deciding + decided - began, expiring + time.process_time() - decided
            if day % max(1, options.days // _ROWS) == 0:
                counts = ageing.store.counts()
                sizes = (f"{(redis_bytes(server) - before) / 1e6:.1f}" for server, before in empty.items())
                rows = counts["records"], counts.get("kept", 0), plain.store.counts()["places"], counts["places"]
                print_row(f"{day * options.events_a_day:,}", *sizes, *(f"{count:,}" for count in rows))
    an_event, a_record = deciding / options.days / options.events_a_day, expiring / max(1, expired)
    print(f"\nCPU µs, without Redis's: {1e6 * an_event:.0f} an event, {1e6 * a_record:.0f} a record that expires")


if __name__ == "__main__":
    main()
