"""The settings that every consumer of ours shares, and a way to close one in an outage."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from aiokafka import AIOKafkaConsumer

from sameplace.stream.connection import KafkaAccess

CLOSE_SECONDS = 2


@asynccontextmanager
async def open_consumer(access: KafkaAccess, **options: Any) -> AsyncIterator[AIOKafkaConsumer]:
    consumer = AIOKafkaConsumer(
        **access.client_options() | options,
        enable_auto_commit=False,
        auto_offset_reset="none",  # never jump over expired events in silence
        isolation_level="read_committed",
        fetch_max_wait_ms=100,
    )
    try:
        await consumer.start()
        yield consumer
    finally:
        await _close(consumer)


async def _close(consumer: AIOKafkaConsumer) -> None:
    """In an outage or a rebalance, `stop` may wait long, or raise the CancelledError of one of its own tasks.

    Each step therefore gets a task of its own, and the last two make up for a `stop` that did not reach its end.
    """
    for step in (consumer.stop, consumer._fetcher and consumer._fetcher.close, consumer._client.close):
        if step:
            closing = asyncio.gather(step(), return_exceptions=True)
            await asyncio.wait([closing], timeout=CLOSE_SECONDS)
            closing.cancel()
