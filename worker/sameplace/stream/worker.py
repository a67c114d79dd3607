"""A worker: connects to Kafka, runs the batch loop, and starts afresh after an outage."""

import asyncio
from contextlib import AbstractAsyncContextManager, AsyncExitStack, suppress

from aiokafka import AIOKafkaConsumer
from aiokafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor

from sameplace.core.errors import KafkaUnavailable, SameplaceError, ShardLost, StoreUnavailable
from sameplace.core.storage.transaction import Transaction
from sameplace.engine.thread import EngineThread
from sameplace.kafka.answer_topic import AnswerTopic, recover
from sameplace.kafka.connection import REQUEST_TIMEOUT_MS, kafka_errors
from sameplace.kafka.consumer import open_consumer
from sameplace.kafka.sender import open_sender
from sameplace.kafka.serialization import DecoderUnavailable
from sameplace.kafka.topic_reader import TopicReader, open_reader
from sameplace.kafka.topics import Admin, Topic, find_topic, open_admin
from sameplace.monitoring.logs import log
from sameplace.monitoring.reporter import Reporter
from sameplace.recovery.answer_log import Lineage
from sameplace.recovery.checkpoint import CHECKPOINT, Checkpoint, claim_input, wrong_topic
from sameplace.recovery.machine import Recovery
from sameplace.recovery.refill import empty_for_refill
from sameplace.stream.batch_loop import RETRY_SECONDS, BatchLoop, Session
from sameplace.stream.outbox import Outbox
from sameplace.stream.register_keeper import RegisterKeeper
from sameplace.stream.worker_settings import WorkerSettings


class Worker:
    def __init__(self, settings: WorkerSettings, thread: EngineThread, reporter: Reporter) -> None:
        self._settings, self._thread, self.reporter = settings, thread, reporter
        self._lineage: Lineage | None = None  # kept here, since an emptied store forgets it
        self._loop: BatchLoop | None = None

    async def run(self) -> None:
        while True:
            try:
                with kafka_errors():
                    try:
                        await self._run_while_connected()
                    except ShardLost as loss:
                        await self._empty_for_refill(loss)
            except (KafkaUnavailable, StoreUnavailable, DecoderUnavailable) as outage:
                self.reporter.waiting(str(outage))
                await asyncio.sleep(RETRY_SECONDS)

    async def finish_batch(self) -> None:
        if self._loop:
            with suppress(SameplaceError), kafka_errors():
                await self._loop.finish()

    async def _run_while_connected(self) -> None:
        settings, access = self._settings, self._settings.access
        async with AsyncExitStack() as stack:
            admin = await stack.enter_async_context(open_admin(access))
            *inputs, output, dead_letters = await self._find_topics(admin)
            await admin.check_for_writing(output)
            await asyncio.to_thread(settings.serialization.prepare, output.name)
            reader = await stack.enter_async_context(open_reader(access, output))
            keeper = RegisterKeeper(self._thread, access, admin, output)
            first = (await self._catch_up(reader, inputs, keeper)).checkpoint

            async def catch_up() -> str:
                now = await self._catch_up(reader, inputs, keeper)
                if (now.checkpoint.instance_id, now.checkpoint.lineage) != (first.instance_id, first.lineage):
                    raise KafkaUnavailable("the store was made anew, so its workers form a new group")
                return now.epoch_id

            sender = await stack.enter_async_context(open_sender(access, settings.compression))
            consumer = await stack.enter_async_context(self._group_member(inputs, first))
            outbox = Outbox(self._thread, sender, settings, first.lineage)
            session = Session(consumer, reader, admin, outbox, inputs, output, dead_letters, catch_up)
            loop = BatchLoop(settings, self._thread, self.reporter, session)
            consumer.subscribe(settings.input_topics, listener=loop)
            await self._run_loop(loop, keeper)

    async def _empty_for_refill(self, loss: ShardLost) -> None:
        settings = self._settings
        self.reporter.waiting(str(loss))
        async with open_reader(settings.access, await find_topic(settings.access, settings.output_topic)) as reader:
            answers = AnswerTopic(reader, settings.serialization)
            await self._thread(
                lambda engine: empty_for_refill(engine.store, answers, loss, settings.input_topics, self._lineage)
            )

    async def _find_topics(self, admin: Admin) -> list[Topic]:
        settings = self._settings
        checkpoint = await self._thread(lambda engine: CHECKPOINT.get(engine.view()))
        if checkpoint and await admin.missing([settings.output_topic]):
            raise wrong_topic(checkpoint, settings.output_topic)
        names = [*settings.input_topics, settings.output_topic, settings.dead_letter_topic]
        topics = await admin.find(names, settings.partitions)
        self.reporter.unreplicated([topic.name for topic in topics if topic.replicas == 1])
        return topics

    async def _catch_up(self, reader: TopicReader, inputs: list[Topic], keeper: RegisterKeeper) -> Recovery:
        topics = self._settings.input_topics
        answers = AnswerTopic(reader, self._settings.serialization)
        recovery = Recovery(self._thread.engine, answers, input_topics=topics, last_lineage=self._lineage)
        await recover(self._thread, recovery, self.reporter.recovering)
        self._lineage = recovery.checkpoint.lineage
        if recovery.replayed:
            log.info("recovered", answers=recovery.replayed)
        await self._thread(lambda engine: engine.transact(lambda tx: self._claim(tx, inputs)))
        await keeper.expect_latest(recovery.epoch_id)
        return recovery

    def _claim(self, tx: Transaction, inputs: list[Topic]) -> None:
        for topic, settings in zip(inputs, self._settings.inputs, strict=True):
            partitions = [topic.partition_name(number) for number in range(topic.partitions)]
            claim_input(tx, topic.name, self._settings.group, settings.source, partitions)

    async def _run_loop(self, loop: BatchLoop, keeper: RegisterKeeper) -> None:
        self._loop = loop
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(loop.run())
                tasks.create_task(loop.watch())
                tasks.create_task(loop.check_topics())
                tasks.create_task(keeper.run(lambda: loop.does_shared_work))
        except ExceptionGroup as failures:
            if isinstance(failure := failures.exceptions[0], KafkaUnavailable):
                self.reporter.waiting(str(failure))  # now, since closing the clients takes a while
            raise failure from None
        finally:
            self._loop = None

    def _group_member(
        self, inputs: list[Topic], checkpoint: Checkpoint
    ) -> AbstractAsyncContextManager[AIOKafkaConsumer]:
        # Kafka admits only members whose assignor has the same name. That keeps out a worker with another store.
        assignor = RoundRobinPartitionAssignor()
        assignor.name = f"roundrobin-{checkpoint.instance_id}"
        session_ms = int(self._settings.session_seconds * 1000)
        return open_consumer(
            self._settings.access,
            sum(topic.partitions for topic in inputs),
            group_id=self._settings.group,
            partition_assignment_strategy=[assignor],
            session_timeout_ms=session_ms,
            heartbeat_interval_ms=min(1000, session_ms // 5),
            request_timeout_ms=REQUEST_TIMEOUT_MS + session_ms,  # joining takes as long as the wait for a dead member
        )
