"""Sends whole batches, which costs a fifth of sending their messages one by one."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from itertools import count
from typing import Literal, get_args

from aiokafka import AIOKafkaProducer
from aiokafka.errors import MessageSizeTooLargeError
from aiokafka.producer.message_accumulator import BatchBuilder
from murmurhash2 import murmurhash2

from sameplace.core.errors import StreamError
from sameplace.kafka.connection import DENIALS, KafkaAccess

Compression = Literal["none", "gzip", "snappy", "lz4", "zstd"]  # in the order of Kafka's numbers for them
Headers = list[tuple[str, bytes]]
Message = tuple[bytes | None, bytes | None, Headers]
"""Key, value and headers."""

BATCH_BYTES = 1_000_000  # just under Kafka's default limit, as each batch of a partition waits for the one before
JAVA_CLIENT_SEED = 0x9747B28C


def partition_of(key: bytes, partitions: int) -> int:
    """The partition that Kafka's Java client picks."""
    return (murmurhash2(key, JAVA_CLIENT_SEED) & 0x7FFFFFFF) % partitions


class Sender:
    def __init__(self, producer: AIOKafkaProducer, compression: Compression) -> None:
        self._producer, self._codec = producer, get_args(Compression).index(compression)
        self._turns = count()
        self._batch_bytes: defaultdict[str, int] = defaultdict(lambda: BATCH_BYTES)

    async def send(self, topic: str, messages: Iterable[Message]) -> None:
        """Returns once every in-sync replica has every message. Messages with one key keep their order."""
        try:
            partitions = len(await self._producer.partitions_for(topic))
            for_keyless = next(self._turns) % partitions
            unsent: defaultdict[int, list[Message]] = defaultdict(list)
            for message in messages:
                key = message[0]
                unsent[for_keyless if key is None else partition_of(key, partitions)].append(message)
            while any(unsent.values()):
                await self._send_round(topic, unsent)
        except DENIALS:
            raise StreamError(f"Kafka does not allow this user to write to the topic {topic}") from None

    async def _send_round(self, topic: str, unsent: dict[int, list[Message]]) -> None:
        """Send one batch to each partition, and take what arrived out of `unsent`."""
        size = self._batch_bytes[topic]
        batches = {partition: self._batch(messages, size) for partition, messages in unsent.items() if messages}
        sends = [await self._producer.send_batch(batch, topic, partition=n) for n, batch in batches.items()]
        # Every send is left to finish, so that none of them is overtaken by a retry.
        outcomes = await asyncio.gather(*sends, return_exceptions=True)
        for (partition, batch), outcome in zip(batches.items(), outcomes, strict=True):
            if not isinstance(outcome, BaseException):
                del unsent[partition][: batch.record_count()]
            elif not isinstance(outcome, MessageSizeTooLargeError):
                raise outcome
            elif batch.record_count() > 1:  # the topic's limit is on a batch, and not every user may read it
                self._batch_bytes[topic] = size // 2
            else:
                raise StreamError(f"one message is larger than max.message.bytes of the topic {topic}: raise it")

    def _batch(self, messages: Sequence[Message], size: int) -> BatchBuilder:
        """As many of the first messages as fit, and at least one."""
        now, batch = time.time_ns() // 1_000_000, BatchBuilder(size, self._codec)
        for key, value, headers in messages:
            if batch.append(timestamp=now, key=key, value=value, headers=headers) is None:
                break
        return batch


@asynccontextmanager
async def open_sender(access: KafkaAccess, compression: Compression) -> AsyncIterator[Sender]:
    # Not idempotent: aiokafka would then retry for ever in silence. Repeats are harmless, and with one batch in
    # flight for a partition they cannot reorder it.
    producer = AIOKafkaProducer(**access.client_options(), acks="all")
    try:
        await producer.start()
        yield Sender(producer, compression)
    finally:
        await producer.stop()
