"""A new broker and a new Redis, with a file's events waiting in the input topic."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from benchmarks.timing import SAMEPLACE, Timing, count_lines, timed, usage
from scripts.servers import HOST, KafkaServer, RedisServer
from tests.support import waiting
from tests.support.pipeline import Pipeline

PARTITIONS = 12
WORKER_OPTIONS = "--http", f"{HOST}:0", "--session-timeout", 60  # long, so that a busy machine causes no rebalance
STALL_SECONDS = 3
PATIENCE_SECONDS = 3600


@dataclass(frozen=True)
class Backlog:
    kafka: KafkaServer
    redis: RedisServer
    pipeline: Pipeline
    events: int
    publisher: Timing
    broker_seconds_publishing: float

    def drain(self) -> None:
        """Asking the broker again and again would add to its cost, so first wait for the answers to stop."""
        before = -1
        while before < (now := self.topic_bytes(self.pipeline.output)):
            time.sleep(STALL_SECONDS)
            before = now
        self.pipeline.drain(*self.pipeline.workers)

    def topic_bytes(self, topic: str) -> int:
        return sum(segment.stat().st_size for segment in self.kafka.folder.glob(f"data/{topic}-*/*.log"))


@contextmanager
def broker() -> Iterator[KafkaServer]:
    with tempfile.TemporaryDirectory() as folder, KafkaServer(Path(folder)) as kafka:
        yield kafka


@contextmanager
def published(events: Path) -> Iterator[Backlog]:
    with broker() as kafka, published_on(kafka, events) as backlog:
        yield backlog


@contextmanager
def published_on(kafka: KafkaServer, events: Path) -> Iterator[Backlog]:
    with (
        mock.patch.object(waiting, "PATIENCE_SECONDS", PATIENCE_SECONDS),
        tempfile.TemporaryDirectory() as folder,
        RedisServer(Path(folder, "redis")) as redis,
        Pipeline(kafka.brokers, redis.url, Path(folder), PARTITIONS) as pipeline,
    ):
        for topic in (pipeline.input, pipeline.output, pipeline.dead_letters):
            pipeline.create_topic(topic)
        before = usage(kafka.process.pid).cpu_seconds
        publisher = timed([*SAMEPLACE, "publish", events], env=pipeline.settings())
        broker_seconds = usage(kafka.process.pid).cpu_seconds - before
        yield Backlog(kafka, redis, pipeline, count_lines(events), publisher, broker_seconds)
