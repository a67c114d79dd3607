"""A worker: connects to Kafka, runs the batch loop, and starts afresh after an outage."""

import asyncio
from contextlib import AbstractAsyncContextManager, suppress

from aiokafka import AIOKafkaConsumer
from aiokafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor

from sameplace.core.errors import Rewound, SameplaceError, StoreUnavailable
from sameplace.engine.recovery import Tail
from sameplace.stream.batch_loop import BatchLoop, Session
from sameplace.stream.connection import REQUEST_TIMEOUT_MS, kafka_errors
from sameplace.stream.consumer import open_consumer
from sameplace.stream.engine_thread import EngineThread
from sameplace.stream.errors import KafkaUnreachable
from sameplace.stream.logs import log
from sameplace.stream.observer import Observer
from sameplace.stream.outbox import Outbox
from sameplace.stream.reader import Reader, open_reader
from sameplace.stream.recovery import Recovery
from sameplace.stream.reject_alarm import RejectAlarm
from sameplace.stream.reporter import Reporter
from sameplace.stream.retry import Backoff
from sameplace.stream.sender import open_sender
from sameplace.stream.settings import WorkerSettings
from sameplace.stream.topics import Topic, open_admin


class Worker:
    def __init__(self, settings: WorkerSettings, call: EngineThread, observer: Observer) -> None:
        self._settings, self._call = settings, call
        self._reporter = Reporter(observer, RejectAlarm(settings.reject_alarm_share))
        self._recovery = Recovery(call, settings.input_topic, on_start=self._reporter.recovering)
        self._loop: BatchLoop | None = None

    async def run(self) -> None:
        backoff = Backoff()
        while True:
            try:
                with kafka_errors():
                    await self._run_while_connected()
            except (KafkaUnreachable, StoreUnavailable) as outage:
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
        async with open_admin(access) as admin, open_reader(access) as reader:
            names = [settings.input_topic, settings.output_topic, settings.dead_letter_topic]
            source, output, _ = await admin.find(names, settings.partitions)
            await admin.refuse_compacted(output)
            _, tail = await self._catch_up(reader, output)

            async def catch_up() -> str:
                life, now = await self._catch_up(reader, output)
                if (now.copy, now.lineage) != (tail.copy, tail.lineage):
                    raise KafkaUnreachable("the store was made anew, so its workers form a new group")
                return life

            async with open_sender(access, settings.compression) as sender, self._group_member(tail) as consumer:
                outbox = Outbox(self._call, sender, settings, tail.lineage)
                session = Session(consumer, reader, admin, outbox, source, output, catch_up)
                loop = BatchLoop(settings, self._call, self._reporter, session)
                consumer.subscribe([source.name], listener=loop)
                await self._run_loop(loop)

    async def _catch_up(self, reader: Reader, output: Topic) -> tuple[str, Tail]:
        standing = await self._recovery.catch_up(reader, output)
        if self._recovery.replayed:
            log.info("recovered", answers=self._recovery.replayed)
            self._recovery.replayed = 0
        return standing

    async def _run_loop(self, loop: BatchLoop) -> None:
        self._loop = loop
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

    def _group_member(self, tail: Tail) -> AbstractAsyncContextManager[AIOKafkaConsumer]:
        # Kafka admits only members whose assignor has the same name. That keeps out a worker with another store.
        assignor = RoundRobinPartitionAssignor()
        assignor.name = f"roundrobin-{tail.copy}"
        session_ms = int(self._settings.session_seconds * 1000)
        return open_consumer(
            self._settings.access,
            group_id=self._settings.group,
            partition_assignment_strategy=[assignor],
            session_timeout_ms=session_ms,
            heartbeat_interval_ms=min(1000, session_ms // 5),
            request_timeout_ms=REQUEST_TIMEOUT_MS + session_ms,  # joining takes as long as the wait for a dead member
        )
