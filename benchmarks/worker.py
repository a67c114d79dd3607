"""Times one worker with its default settings, on real Kafka and Redis. Linux only.

Usage: python -m benchmarks.worker EVENTS.jsonl [--latency-seconds 20]

The last events of the file are held back, and published at a steady rate once the worker has answered the others.
"""

import argparse
import asyncio
import os
import statistics
import tempfile
import threading
import time
from pathlib import Path

import redis
from aiokafka import AIOKafkaConsumer, TopicPartition
from msgspec import Struct
from msgspec.json import Decoder

from benchmarks.timing import sample_addresses, yardstick
from sameplace.stream.connection import KafkaAccess
from sameplace.stream.sender import open_sender
from scripts.servers import KafkaServer, RedisServer
from tests.support import waiting
from tests.support.pipeline import Pipeline, WorkerProcess

RATE = 3000
TICK_SECONDS = 0.002


class Identified(Struct):
    id: str


read_id = Decoder(Identified).decode


def cpu_seconds(worker: WorkerProcess) -> float:
    fields = Path(f"/proc/{worker.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def resident_megabytes(worker: WorkerProcess) -> float:
    pages = int(Path(f"/proc/{worker.process.pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def measure_backlog(pipeline: Pipeline, lines: list[bytes]) -> WorkerProcess:
    (backlog := pipeline.folder / "backlog.jsonl").write_bytes(b"".join(lines))
    pipeline.run("publish", backlog)
    addresses = sample_addresses(backlog)
    yardsticks, memory, drained = [yardstick(addresses)], [], threading.Event()
    began, worker = time.monotonic(), pipeline.start_worker("--http", "127.0.0.1:0", "--session-timeout", 10)

    def sample() -> None:
        while not drained.wait(2):
            yardsticks.append(yardstick(addresses))
            memory.append(resident_megabytes(worker))

    threading.Thread(target=sample, daemon=True).start()
    pipeline.drain(worker)
    drained.set()
    cpu, unit, count = cpu_seconds(worker) / len(lines), statistics.mean(yardsticks), len(lines)
    with redis.Redis.from_url(pipeline.state) as client:
        info = client.info()
    print(f"{count:,} events in {time.monotonic() - began:.0f} s; U = {unit * 1e6:.1f} µs")
    print(f"worker CPU an event, start-up included: {cpu * 1e6:.1f} µs = {cpu / unit:.2f} U")
    print(f"Redis CPU an event: {(info['used_cpu_user'] + info['used_cpu_sys']) / count * 1e6:.1f} µs")
    print(f"Redis memory an event: {info['used_memory'] / count:.0f} B")
    quarters = [memory[len(memory) * n // 4 - 1] for n in (1, 2, 3, 4)] if len(memory) >= 4 else memory
    print(f"worker's resident MB through the run: {[round(size) for size in quarters]}, most {max(memory):.0f}")
    return worker


async def measure_latency(pipeline: Pipeline, lines: list[bytes]) -> None:
    """Counts from when an event was due, so that a slow publisher cannot flatter the result."""
    ids = [read_id(line).id for line in lines]
    consumer = AIOKafkaConsumer(bootstrap_servers=pipeline.brokers, enable_auto_commit=False)
    async with consumer, open_sender(KafkaAccess(pipeline.brokers), "none") as sender:
        consumer.assign([TopicPartition(pipeline.output, number) for number in range(pipeline.partitions)])
        await consumer.seek_to_end()
        began = time.monotonic() + 1
        due = {record_id: began + number / RATE for number, record_id in enumerate(ids)}

        async def publish() -> None:
            sent = 0
            while sent < len(lines):
                await asyncio.sleep(TICK_SECONDS)
                upto = max(sent, min(len(lines), int((time.monotonic() - began) * RATE)))
                await sender.send(pipeline.input, [(ids[n].encode(), lines[n], []) for n in range(sent, upto)])
                sent = upto

        publishing, delays = asyncio.create_task(publish()), []
        while due:
            runs, now = await consumer.getmany(timeout_ms=100), time.monotonic()
            answered = {record.key.decode() for run in runs.values() for record in run} & due.keys()
            delays += [now - due.pop(record_id) for record_id in answered]
        await publishing
    cuts = statistics.quantiles(delays, n=100)
    print(f"publish to answer at {RATE:,} events/s: p50 {cuts[49] * 1e3:.0f} ms, p99 {cuts[98] * 1e3:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("events", type=Path, help="JSON Lines of valid events with distinct ids")
    parser.add_argument("--latency-seconds", type=int, default=20)
    arguments = parser.parse_args()
    lines = arguments.events.read_bytes().splitlines(keepends=True)
    backlog = len(lines) - RATE * arguments.latency_seconds
    waiting.PATIENCE_SECONDS = 3600
    with (
        tempfile.TemporaryDirectory() as folder,
        KafkaServer(Path(folder, "kafka")) as kafka,
        RedisServer(Path(folder, "redis")) as store,
        Pipeline(kafka.brokers, store.url, Path(folder), partitions=12) as pipeline,
    ):
        worker = measure_backlog(pipeline, lines[:backlog])
        if arguments.latency_seconds:
            asyncio.run(measure_latency(pipeline, lines[backlog:]))
        worker.stop()
    print(f"load average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
