"""A worker's loop while it is connected to Kafka. `_handle` takes a batch through the steps of a commit."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition, errors

from sameplace.core.errors import NeedsRecovery, StoreUnavailable, StreamError
from sameplace.core.storage.notices import Dispatch
from sameplace.core.storage.transaction import Transaction
from sameplace.engine.engine import Engine
from sameplace.engine.progress import mark_decided_before, next_offsets
from sameplace.engine.register.stored import register_in
from sameplace.engine.retention.expiry import BackgroundExpiry
from sameplace.engine.thread import EngineThread
from sameplace.kafka.codec import Run, input_events, most_event_bytes, reader_for
from sameplace.kafka.consumer import Fetched, fetch
from sameplace.kafka.messages.reader import MessageReader
from sameplace.kafka.serialization import DecoderUnavailable
from sameplace.kafka.topic_reader import Positions, TopicReader
from sameplace.kafka.topics import Admin, Topic
from sameplace.monitoring.logs import log
from sameplace.monitoring.reporter import Reporter
from sameplace.recovery.answer_log import Offsets
from sameplace.recovery.checkpoint import advance_checkpoint
from sameplace.stream.outbox import Outbox
from sameplace.stream.pace import Pace
from sameplace.stream.worker_settings import WorkerSettings

A = TypeVar("A")
T = TypeVar("T")

POLL_MS = 200
RESPONSE_SECONDS = 0.002  # for all brokers to answer one round of fetches
WATCH_SECONDS = 1
RETRY_SECONDS = 1  # in an outage
UPKEEP_SECONDS = 0.5
CONFIRM_SECONDS = 0.5  # sooner than a topic can be deleted, made anew and filled up to our offsets
EXPIRY_SECONDS = 0.05
SETTINGS_SECONDS = CHECKPOINT_SECONDS = 5
# After a recovery the checkpoint stays where it is for this long, so that answers which were in flight are still found.
IN_FLIGHT_SECONDS = 60


@dataclass(frozen=True)
class Session:
    """What lasts until Kafka fails, or a topic or the store is made anew."""

    consumer: AIOKafkaConsumer
    reader: TopicReader
    admin: Admin
    outbox: Outbox
    inputs: list[Topic]
    output: Topic
    dead_letters: Topic
    catch_up: Callable[[], Awaitable[str]]  # recovers the store where needed, and returns its epoch's id


class BatchLoop(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self, settings: WorkerSettings, thread: EngineThread, reporter: Reporter, session: Session) -> None:
        self._settings, self._thread, self._reporter, self._session = settings, thread, reporter, session
        self._consumer, self._reader, self._outbox = session.consumer, session.reader, session.outbox
        self._inputs, self._output = {topic.name: topic for topic in session.inputs}, session.output
        self._first_partition = TopicPartition(min(self._inputs), 0)  # its owner does what one worker must do for all
        self._batch_in_hand = asyncio.Lock()
        self._must_seek = self._is_rebalancing = True
        self._is_finished = False
        self._epoch_id: str | None = None  # in which the partitions' progress was read
        self._readers: dict[str, MessageReader] = {}
        self._delivered: Positions = {}  # for each partition owned: all events before it have had their answers
        self._pace = Pace(time.process_time())
        self._next_checkpoint: Offsets | None = None
        self._expiry = BackgroundExpiry(self._owns_share)
        self._confirm_due = self._upkeep_due = self._checkpoint_due = self._checkpoint_held_until = 0.0

    @property
    def does_shared_work(self) -> bool:
        return self._first_partition in self._consumer.assignment()

    async def on_partitions_revoked(self, revoked: Collection[TopicPartition]) -> None:
        async with self._batch_in_hand:
            self._is_rebalancing = True

    async def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        self._must_seek, self._is_rebalancing = True, False
        log.info("assigned", partitions=[self._label(partition) for partition in sorted(assigned)])

    async def run(self) -> None:
        """Rides out the store's outages, and raises on Kafka's."""
        while True:
            try:
                await self._step()
            except (NeedsRecovery, errors.NoOffsetForPartitionError, errors.OffsetOutOfRangeError):
                self._must_seek = True
            except (StoreUnavailable, DecoderUnavailable) as outage:
                self._must_seek = True
                self._reporter.waiting(str(outage))
                await asyncio.sleep(RETRY_SECONDS)

    async def watch(self) -> None:
        """Reports the lag whatever the store does, and raises when Kafka stops answering."""
        while True:
            ends = await self._reader.last_positions(self._inputs.values())
            lag = {self._label(one): max(0, ends.get(one, 0) - at) for one, at in self._delivered.items()}
            self._reporter.lag(lag, len(ends))
            await self._commit_offsets()
            await asyncio.sleep(WATCH_SECONDS)

    async def check_topics(self) -> None:
        """Ahead of the batches, so that none waits for it."""
        settings_due = time.monotonic() + SETTINGS_SECONDS
        while True:
            await asyncio.sleep(0.8 * CONFIRM_SECONDS)
            await self._confirm_topics()
            if time.monotonic() >= settings_due:
                settings_due = time.monotonic() + SETTINGS_SECONDS
                await self._check_settings()

    async def finish(self) -> None:
        """Wait for the batch in hand, and start no other."""
        async with self._batch_in_hand:
            self._is_finished = True
        await self._commit_offsets()
        if self._epoch_id and not self._must_seek:
            ends = await self._reader.end_offsets(self._output)
            if time.monotonic() < self._checkpoint_held_until:
                await self._session.catch_up()  # finds the answers that were in flight
            await self._transact(advance_checkpoint, ends)

    async def _step(self) -> None:
        if self._must_seek or (epoch_id := self._epoch_id) is None:
            await self._seek()
            return
        fetched = await self._fetch()
        if time.monotonic() >= self._confirm_due:
            await self._confirm_topics()
        async with self._batch_in_hand:
            if self._must_seek or self._is_rebalancing or self._is_finished:
                return
            began = time.monotonic()
            if fetched:
                await self._handle(fetched, epoch_id)
            if self._expiry.is_waiting and self._delivered:  # a record costs more to expire than to decide
                await self._thread(self._expiry.work, max(EXPIRY_SECONDS, 2 * (time.monotonic() - began)))
            if time.monotonic() >= self._upkeep_due:
                await self._upkeep(epoch_id)
        self._reporter.running()

    async def _fetch(self) -> Fetched:
        consumer = self._consumer
        if (wait := self._pace.due - time.monotonic() - RESPONSE_SECONDS) > 0:
            await asyncio.sleep(wait)
            consumer.resume(*consumer.paused())
            await asyncio.sleep(RESPONSE_SECONDS)
        else:
            consumer.resume(*consumer.paused())
        fetched, size = await fetch(consumer, POLL_MS, self._settings.batch_size, self._settings.batch_bytes)
        if fetched:
            # No prefetching, so that the next batch includes the events that are published during this commit.
            consumer.pause(*consumer.assignment())
            self._pace.add_batch(sum(map(len, fetched.values())), size, time.monotonic(), time.process_time())
        return fetched

    async def _handle(self, fetched: Fetched, epoch_id: str) -> None:
        runs = deque(Run(self._name(one), self._readers[one.topic], records) for one, records in fetched.items())
        timestamps = [record.timestamp for records in fetched.values() for record in records]
        delivered = self._by_name(self._delivered)
        while runs:  # once, unless the messages hold many addresses each
            began = time.monotonic()
            dispatches, met_decided = await self._thread(self._decide, runs, epoch_id)  # read, decide and commit
            if self._pace.due - time.monotonic() <= RESPONSE_SECONDS:  # fetch while the answers are sent
                self._consumer.resume(*self._consumer.paused())
            if met_decided:  # a paused former owner decided some, and may not have sent them
                await self._outbox.deliver_left_over(delivered, epoch_id, own=dispatches)
            await self._outbox.deliver(dispatches, delivered)  # send, then clear the outbox
            notices = [notice for dispatch in dispatches for notice in dispatch.notices]
            self._reporter.batch(notices, time.monotonic() - began, () if runs else timestamps)
        # `watch` commits these as the group's offsets. They serve lag monitors; it is the store's progress that counts.
        self._delivered |= {partition: records[-1].offset + 1 for partition, records in fetched.items()}

    def _decide(self, engine: Engine, runs: deque[Run], epoch_id: str) -> tuple[list[Dispatch], bool]:
        inputs = input_events(runs, self._settings.batch_size)
        return engine.consume(inputs, epoch_id), any(one.was_decided for one in inputs)

    async def _seek(self) -> None:
        """Go on from where the store stands: after a start, a rebalance, an outage or a rollback."""
        self._must_seek = False
        await self._confirm_topics()
        await self._check_settings()
        if (epoch_id := await self._session.catch_up()) != self._epoch_id:
            self._epoch_id, self._next_checkpoint = epoch_id, None
            self._expiry = BackgroundExpiry(self._owns_share)  # a recovery may have brought expired records back
            self._checkpoint_held_until = time.monotonic() + IN_FLIGHT_SECONDS
        firsts = await self._reader.first_positions(self._inputs.values())
        async with self._batch_in_hand:
            if self._must_seek or self._is_rebalancing:
                return
            owned = {partition: firsts[partition] for partition in sorted(self._consumer.assignment())}
            if len(owned) < len(firsts):
                await self._thread(lambda engine: engine.contention.expect_rivals())
            stored = await self._transact(next_offsets, self._by_name(owned))
            await self._outbox.deliver_left_over(stored, epoch_id)
            self._delivered = dict(zip(owned, stored.values(), strict=True))
            self._refuse_hole(firsts, await self._reader.last_positions(self._inputs.values()))
            for partition, offset in self._delivered.items():
                self._consumer.seek(partition, offset)

    async def _confirm_topics(self) -> None:
        asked_at = time.monotonic()
        await self._session.admin.confirm([*self._inputs.values(), self._output, self._session.dead_letters])
        self._confirm_due = asked_at + CONFIRM_SECONDS

    async def _check_settings(self) -> None:
        most_bytes = most_event_bytes(await self._session.admin.check_for_writing(self._output))
        serialization = self._settings.serialization
        self._readers = {one.topic: reader_for(one, serialization, most_bytes) for one in self._settings.inputs}
        self._outbox.letter_limit = await self._session.admin.check_for_writing(self._session.dead_letters)

    def _refuse_hole(self, firsts: Positions, ends: Positions) -> None:
        for one, offset in self._delivered.items():
            where = f"partition {one.partition} of {one.topic}"
            if offset < firsts[one]:
                raise StreamError(
                    f"offsets {offset} to {firsts[one] - 1} of {where} expired before they were answered. "
                    "Go on without them with `sameplace restore --accept-loss`, and publish those events again"
                )
            if offset > ends[one]:
                raise StreamError(
                    f"the store has decided {where} up to offset {offset}, but Kafka has lost all from {ends[one]} "
                    "on, and would reuse those offsets: go on with a new --input-topic"
                )

    async def _upkeep(self, epoch_id: str) -> None:
        self._upkeep_due = time.monotonic() + UPKEEP_SECONDS
        # An idle worker notices a loss here.
        await self._thread(
            lambda engine: register_in(engine.store, engine.checks.for_writing(epoch_id), engine.settings)
        )
        if self._first_partition in self._delivered:  # several workers would send everything several times
            await self._outbox.sweep(epoch_id)
        if time.monotonic() >= self._checkpoint_due:
            self._checkpoint_due = time.monotonic() + CHECKPOINT_SECONDS
            await self._checkpoint()
            # This asks every shard of a cluster, so an idle worker also notices the loss of one.
            await self._thread(lambda engine: engine.store.review_keys(b"", 1))

    async def _checkpoint(self) -> None:
        positions = {partition: await self._consumer.position(partition) for partition in self._delivered}
        if positions != self._delivered:  # past transaction markers
            await self._transact(mark_decided_before, self._by_name(positions))
            self._delivered = positions
        if self._first_partition in self._delivered and time.monotonic() >= self._checkpoint_held_until:
            if self._next_checkpoint:
                await self._transact(advance_checkpoint, self._next_checkpoint)
            self._next_checkpoint = await self._reader.end_offsets(self._output)

    def _owns_share(self, checksum: int) -> bool:
        """Workers share the expiry of records as they do the first topic's partitions."""
        topic = self._inputs[self._first_partition.topic]
        return TopicPartition(topic.name, checksum % topic.partitions) in self._delivered

    def _name(self, partition: TopicPartition) -> str:
        return self._inputs[partition.topic].partition_name(partition.partition)

    def _by_name(self, positions: Positions) -> dict[str, int]:
        return {self._name(partition): offset for partition, offset in positions.items()}

    def _label(self, partition: TopicPartition) -> int | str:
        """In the log, the metrics and the dashboard."""
        return f"{partition.topic}:{partition.partition}" if len(self._inputs) > 1 else int(partition.partition)

    async def _transact(self, work: Callable[[Transaction, A], T], argument: A) -> T:
        return await self._thread(lambda engine: engine.transact(lambda tx: work(tx, argument), self._epoch_id))

    async def _commit_offsets(self) -> None:
        offsets = dict(self._delivered)
        if offsets and not (self._must_seek or self._is_rebalancing):
            with suppress(errors.KafkaError, TimeoutError):  # as in a rebalance; the next commit makes up for it
                await asyncio.wait_for(self._consumer.commit(offsets), WATCH_SECONDS)
