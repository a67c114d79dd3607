"""From publishing an event to reading its answer, through one worker with its default settings.

The events before those that are timed fill the store. Publisher, broker, worker, Redis and reader share this machine.
"""

import asyncio
import gc
import os
import statistics
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import msgspec
import uvloop
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition

from benchmarks.backlog import WORKER_OPTIONS, published
from benchmarks.compare import environment_of
from benchmarks.timing import argument_parser, count_lines, print_header, print_row, usage
from scripts.servers import ROOT
from tests.support.pipeline import Pipeline

_LINGER_SECONDS = 0.005  # the Java producer's default
_PATIENCE_SECONDS = 120
UNTIMED_SECONDS = 5  # for the broker's compiler to catch up with small requests


async def delays(pipeline: Pipeline, lines: list[bytes], rate: int) -> list[float]:
    """Each counts from when its event was due, so that a slow publisher cannot flatter the result."""
    keys = [msgspec.json.decode(line)["id"].encode() for line in lines]
    answered: dict[bytes, float] = {}
    consumer = AIOKafkaConsumer(bootstrap_servers=pipeline.brokers, enable_auto_commit=False)
    async with consumer, AIOKafkaProducer(bootstrap_servers=pipeline.brokers, acks="all") as producer:
        partitions = [TopicPartition(pipeline.output, number) for number in range(pipeline.partitions)]
        consumer.assign(partitions)
        await consumer.seek_to_end()
        began = time.monotonic() + 1

        async def publish() -> None:
            sent = 0
            while sent < len(lines):
                await asyncio.sleep(_LINGER_SECONDS)
                due = max(sent, min(len(lines), int((time.monotonic() - began) * rate)))
                for number in range(sent, due):
                    await producer.send(pipeline.input, lines[number], keys[number])
                sent = due

        publishing = asyncio.create_task(publish())
        while len(answered) < len(lines):
            if time.monotonic() > began + len(lines) / rate + _PATIENCE_SECONDS:
                sys.exit(f"only {len(answered):,} of {len(lines):,} events were answered")
            runs, now = await consumer.getmany(timeout_ms=100), time.monotonic()
            answered.update((record.key, now) for run in runs.values() for record in run)
        await publishing
    return [answered[key] - began - number / rate for number, key in enumerate(keys)][rate * UNTIMED_SECONDS :]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--stored", type=int, default=500_000, help="events that fill the store first")
    parser.add_argument("--rates", type=int, nargs="+", default=[300, 1000, 3000], help="events a second")
    parser.add_argument("--seconds", type=int, default=30, help="at each rate")
    parser.add_argument("--checkout", type=Path, default=ROOT, help="whose worker to run, such as a release's")
    options = parser.parse_args()
    if count_lines(options.file) < (
        needed := options.stored + sum(options.rates) * (options.seconds + UNTIMED_SECONDS)
    ):
        parser.error(f"the file needs {needed:,} events")
    with options.file.open("rb") as lines, tempfile.NamedTemporaryFile(suffix=".jsonl") as stored:
        stored.writelines(islice(lines, options.stored))
        stored.flush()
        with published(Path(stored.name)) as backlog:
            worker = backlog.pipeline.start_worker(*WORKER_OPTIONS, **environment_of(options.checkout))
            backlog.drain()
            processes = {"worker": worker.process, "Redis": backlog.redis.process, "broker": backlog.kafka.process}
            print_header("events/s", "p50, ms", "p99, ms", "worst, ms", *(f"{n}, cores" for n in processes))
            for rate in options.rates:
                events = list(islice(lines, rate * (options.seconds + UNTIMED_SECONDS)))
                before, began = [usage(one.pid).cpu_seconds for one in processes.values()], time.monotonic()
                cuts = statistics.quantiles(waits := uvloop.run(delays(backlog.pipeline, events, rate)), n=100)
                spent = [usage(one.pid).cpu_seconds - was for one, was in zip(processes.values(), before, strict=True)]
                cores = [f"{seconds / (time.monotonic() - began):.2f}" for seconds in spent]
                times = (f"{1e3 * seconds:.0f}" for seconds in (cuts[49], cuts[98], max(waits)))
                print_row(f"{rate:,}", *times, *cores)
    print(f"\nLoad average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores.")


if __name__ == "__main__":
    gc.disable()  # a pause of the reader would count against the worker
    main()
