"""A worker: connects to Kafka, runs the batch loop, and starts afresh after an outage."""

import asyncio
from contextlib import AbstractAsyncContextManager, suppress

from aiokafka import AIOKafkaConsumer

from sameplace.core.errors import Rewound, SameplaceError
from sameplace.stream.batch_loop import BatchLoop
from sameplace.stream.connection import REQUEST_TIMEOUT_MS, kafka_errors
from sameplace.stream.consumer import open_consumer
from sameplace.stream.engine_thread import EngineThread
from sameplace.stream.errors import KafkaUnreachable
from sameplace.stream.observer import Observer
from sameplace.stream.outbox import Outbox
from sameplace.stream.reader import open_reader
from sameplace.stream.reject_alarm import RejectAlarm
from sameplace.stream.reporter import Reporter
from sameplace.stream.retry import Backoff
from sameplace.stream.sender import open_sender
from sameplace.stream.settings import WorkerSettings
from sameplace.stream.topics import find_topics


class Worker:
    def __init__(self, settings: WorkerSettings, call: EngineThread, observer: Observer) -> None:
        self._settings, self._call = settings, call
        self._reporter = Reporter(observer, RejectAlarm(settings.reject_alarm_share))
        self._loop: BatchLoop | None = None

    async def run(self) -> None:
        backoff = Backoff()
        while True:
            try:
                with kafka_errors():
                    await self._run_while_connected()
            except KafkaUnreachable as outage:
                self._reporter.waiting(str(outage))
                await backoff.wait()

    async def finish_batch(self) -> None:
        if self._loop:
            with suppress(SameplaceError, Rewound), kafka_errors():
                await self._loop.finish()

    def log_progress(self) -> None:
        self._reporter.log_progress()

    async def _run_while_connected(self) -> None:
        settings, access = self._settings, self._settings.access
        names = [settings.input_topic, settings.output_topic, settings.dead_letter_topic]
        topics = await find_topics(access, names, settings.partitions)
        async with (
            open_sender(access, settings.compression) as sender,
            open_reader(access) as reader,
            self._group_member() as consumer,
        ):
            outbox = Outbox(self._call, sender, settings)
            self._loop = loop = BatchLoop(settings, self._call, consumer, reader, outbox, self._reporter, topics)
            consumer.subscribe([settings.input_topic], listener=loop)
            try:
                async with asyncio.TaskGroup() as tasks:
                    tasks.create_task(loop.run())
                    tasks.create_task(loop.watch())
            except ExceptionGroup as failures:
                if isinstance(failure := failures.exceptions[0], KafkaUnreachable):
                    self._reporter.waiting(str(failure))  # now, since closing the clients takes a while
                raise failure from None
            finally:
                self._loop = None

    def _group_member(self) -> AbstractAsyncContextManager[AIOKafkaConsumer]:
        session_ms = int(self._settings.session_seconds * 1000)
        return open_consumer(
            self._settings.access,
            group_id=self._settings.group,
            session_timeout_ms=session_ms,
            heartbeat_interval_ms=min(1000, session_ms // 5),
            request_timeout_ms=REQUEST_TIMEOUT_MS + session_ms,  # joining takes as long as the wait for a dead member
        )
