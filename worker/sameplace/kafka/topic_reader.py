"""Reads a topic, and any topic's offsets, outside any consumer group."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import asynccontextmanager

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition

from sameplace.core.errors import KafkaUnavailable
from sameplace.kafka.connection import KafkaAccess
from sameplace.kafka.consumer import fetch, open_consumer
from sameplace.kafka.topics import Topic
from sameplace.recovery.answer_log import Offsets

POLL_MS = 500
RECORDS_AT_ONCE = 5000
ANSWER_SECONDS = 10

Positions = dict[TopicPartition, int]


class TopicReader:
    def __init__(self, consumer: AIOKafkaConsumer, topic: Topic) -> None:
        self._consumer, self.topic = consumer, topic
        self._positions: Offsets | None = None
        self._checked_at = time.monotonic()

    async def bounds(self, topic: Topic) -> tuple[Offsets, Offsets]:
        """Each partition's first offset, and its end."""
        return _by_number(await self.first_positions([topic])), await self.end_offsets(topic)

    async def end_offsets(self, topic: Topic) -> Offsets:
        return _by_number(await self.last_positions([topic]))

    async def first_positions(self, topics: Collection[Topic]) -> Positions:
        return await self._ask(self._consumer.beginning_offsets, topics)

    async def last_positions(self, topics: Collection[Topic]) -> Positions:
        return await self._ask(self._consumer.end_offsets, topics)

    async def read(self, positions: Offsets, ends: Offsets) -> tuple[list[ConsumerRecord], Offsets]:
        """Some of the records between the two, and the positions to go on from."""
        consumer = self._consumer
        unread = {n: TopicPartition(self.topic.name, n) for n, offset in positions.items() if offset < ends[n]}
        if not unread:
            return [], positions
        if positions is not self._positions:
            consumer.assign(list(unread.values()))
            for number, partition in unread.items():
                consumer.seek(partition, positions[number])
        consumer.pause(*consumer.assignment().difference(unread.values()))
        fetched, _ = await fetch(consumer, POLL_MS, RECORDS_AT_ONCE)
        if not fetched and time.monotonic() - self._checked_at > ANSWER_SECONDS:
            await self.end_offsets(self.topic)  # a fetch cannot tell a quiet topic from a dead broker; this can
        self._positions = positions | {n: min(await consumer.position(one), ends[n]) for n, one in unread.items()}
        return [r for records in fetched.values() for r in records if r.offset < ends[r.partition]], self._positions

    async def _ask(
        self, ask: Callable[[list[TopicPartition]], Awaitable[Positions]], topics: Collection[Topic]
    ) -> Positions:
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                positions = await ask([TopicPartition(one.name, n) for one in topics for n in range(one.partitions)])
        except TimeoutError:
            names = ", ".join(topic.name for topic in topics)
            raise KafkaUnavailable(f"Kafka has not answered for {ANSWER_SECONDS} s about {names}") from None
        self._checked_at = time.monotonic()
        return positions


def _by_number(positions: Positions) -> Offsets:
    return {partition.partition: offset for partition, offset in positions.items()}


@asynccontextmanager
async def open_reader(access: KafkaAccess, topic: Topic) -> AsyncIterator[TopicReader]:
    async with open_consumer(access, topic.partitions) as consumer:
        yield TopicReader(consumer, topic)
