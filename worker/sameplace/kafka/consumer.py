"""The settings that every consumer of ours shares, fetching within a limit of bytes, and closing in an outage."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition

from sameplace.kafka.connection import KafkaAccess

CLOSE_SECONDS = 2
BATCH_BYTES = 1024 * 1024
BUFFER_BYTES = 16 * BATCH_BYTES
_RECORDS_A_CALL = 8  # the client unpacks all that it hands over, and counts only records

Fetched = dict[TopicPartition, list[ConsumerRecord]]


@asynccontextmanager
async def open_consumer(access: KafkaAccess, partitions: int, **options: Any) -> AsyncIterator[AIOKafkaConsumer]:
    consumer = AIOKafkaConsumer(
        **access.client_options() | options,
        enable_auto_commit=False,
        auto_offset_reset="none",  # never jump over expired events in silence
        isolation_level="read_committed",
        fetch_max_wait_ms=100,
        max_partition_fetch_bytes=min(BATCH_BYTES, BUFFER_BYTES // partitions),
    )
    try:
        await consumer.start()
        yield consumer
    finally:
        await _close(consumer)


async def fetch(
    consumer: AIOKafkaConsumer, wait_ms: int, most_records: int, most_bytes: int = BATCH_BYTES
) -> tuple[Fetched, int]:
    """The records, and their bytes. Waits for the first records only, and stops soon after `most_bytes`."""
    fetched: Fetched = {}
    size = 0
    while most_records and size < most_bytes:
        wanted = min(most_records, _RECORDS_A_CALL)
        if not (runs := await consumer.getmany(timeout_ms=0 if fetched else wait_ms, max_records=wanted)):
            break
        for partition, records in runs.items():
            fetched.setdefault(partition, []).extend(records)
            most_records -= len(records)
            for record in records:
                size += record.serialized_key_size + record.serialized_value_size
                if record.headers:
                    size += sum(len(value or b"") for _, value in record.headers)
    return fetched, size


async def _close(consumer: AIOKafkaConsumer) -> None:
    """In an outage or a rebalance, `stop` may wait long, or raise the CancelledError of one of its own tasks.

    Each step therefore gets a task of its own, and the last two make up for a `stop` that did not reach its end.
    """
    for step in (consumer.stop, consumer._fetcher and consumer._fetcher.close, consumer._client.close):
        if step:
            closing = asyncio.gather(step(), return_exceptions=True)
            await asyncio.wait([closing], timeout=CLOSE_SECONDS)
            closing.cancel()
