"""Sends whole batches, which costs a fifth of sending their messages one by one."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager
from itertools import count, zip_longest
from typing import Literal

from aiokafka import AIOKafkaProducer
from aiokafka.errors import MessageSizeTooLargeError
from aiokafka.producer.message_accumulator import BatchBuilder
from murmurhash2 import murmurhash2

from sameplace.stream.connection import DENIALS, KafkaAccess
from sameplace.stream.errors import StreamError

Compression = Literal["none", "gzip", "snappy", "lz4", "zstd"]
Headers = list[tuple[str, bytes]]
Message = tuple[bytes | None, bytes | None, Headers]
"""Key, value and headers."""

BATCH_BYTES = 256 * 1024
JAVA_CLIENT_SEED = 0x9747B28C


def partition_of(key: bytes, partitions: int) -> int:
    """The partition that Kafka's Java client picks."""
    return (murmurhash2(key, JAVA_CLIENT_SEED) & 0x7FFFFFFF) % partitions


class Sender:
    def __init__(self, producer: AIOKafkaProducer) -> None:
        self._producer = producer
        self._turns = count()

    async def send(self, topic: str, messages: Iterable[Message]) -> None:
        """Returns once every in-sync replica has every message. Messages with one key keep their order."""
        try:
            partitions = len(await self._producer.partitions_for(topic))
            for_keyless = next(self._turns) % partitions
            shares: defaultdict[int, list[Message]] = defaultdict(list)
            for message in messages:
                key = message[0]
                shares[for_keyless if key is None else partition_of(key, partitions)].append(message)
            for batches in zip_longest(*map(self._batches, shares.values())):
                sends = [
                    await self._producer.send_batch(batch, topic, partition=partition)
                    for partition, batch in zip(shares, batches, strict=True)
                    if batch
                ]
                # Every send is left to finish, so that none of them is overtaken by a retry.
                for outcome in await asyncio.gather(*sends, return_exceptions=True):
                    if isinstance(outcome, BaseException):
                        raise outcome
        except MessageSizeTooLargeError:
            raise StreamError(f"a message is larger than max.message.bytes of the topic {topic}") from None
        except DENIALS:
            raise StreamError(f"Kafka does not allow this user to write to the topic {topic}") from None

    def _batches(self, messages: Sequence[Message]) -> Iterator[BatchBuilder]:
        now = time.time_ns() // 1_000_000
        batch = self._producer.create_batch()
        for key, value, headers in messages:
            if batch.append(timestamp=now, key=key, value=value, headers=headers) is None:
                yield batch
                batch = self._producer.create_batch()  # an empty batch takes a message of any size
                batch.append(timestamp=now, key=key, value=value, headers=headers)
        yield batch


@asynccontextmanager
async def open_sender(access: KafkaAccess, compression: Compression) -> AsyncIterator[Sender]:
    # Not idempotent: aiokafka would then retry for ever in silence. Repeats are harmless, and with one batch in
    # flight for a partition they cannot reorder it.
    producer = AIOKafkaProducer(
        **access.client_options(),
        acks="all",
        max_batch_size=BATCH_BYTES,
        compression_type=None if compression == "none" else compression,
    )
    try:
        await producer.start()
        yield Sender(producer)
    finally:
        await producer.stop()
