"""What `publish`, `republish` and `tail` do."""

import asyncio
import sys
from collections.abc import AsyncGenerator, Coroutine, Iterable, Sequence
from contextlib import AsyncExitStack
from typing import Any, TypeVar

import msgspec

from sameplace.core.answers import Rejected
from sameplace.core.events import Event, decode_event
from sameplace.kafka.connection import KafkaAccess, kafka_errors
from sameplace.kafka.messages.address_map import AddressMap
from sameplace.kafka.sender import Compression, Message, open_sender
from sameplace.kafka.topic_reader import open_reader
from sameplace.kafka.topics import find_topic
from sameplace.monitoring.logs import silence_libraries

T = TypeVar("T")


def run_command(work: Coroutine[Any, Any, T]) -> T:
    silence_libraries()
    with kafka_errors():
        return asyncio.run(work)


def message_of(
    event: Event | Rejected, line: bytes | None, fields: AddressMap | None, *, has_new_id: bool = False
) -> Message | None:
    """Keyed by id, which keeps the events of one record in order. None for a table's row that is not valid.

    A line of JSON is sent as it is, valid or not, so that every event gets its answer from a worker.
    """
    if line is not None and fields:
        event = decode_event(fields.event_for_key(line), str(event.id))
    if isinstance(event, Rejected):
        return None if line is None else (None, line, [])
    if line is not None and has_new_id:
        theirs = msgspec.json.decode(line.decode("utf-8-sig"), type=dict[str, msgspec.Raw])
        ours = {"id": event.id, "op": event.op, "part_of": event.part_of}
        line = msgspec.json.encode(theirs | {name: value for name, value in ours.items() if value})
    key = event.part_of or str(event.id)  # further rows have their parent's, so that a delete cannot overtake them
    return key.encode(), msgspec.json.encode(event) if line is None else line, []


def publish(
    access: KafkaAccess, topic: str, partitions: int, compression: Compression, batches: Iterable[Sequence[Message]]
) -> int:
    """Return how many messages Kafka has taken."""
    silence_libraries()
    count, connected = 0, AsyncExitStack()
    # The event loop runs only while sending, so that Ctrl-C can end the wait for a silent pipe.
    with kafka_errors(), asyncio.Runner() as runner:
        runner.run(find_topic(access, topic, partitions))
        sender = runner.run(connected.enter_async_context(open_sender(access, compression)))
        try:
            for messages in batches:
                runner.run(sender.send(topic, messages))
                count += len(messages)
        finally:
            runner.run(connected.aclose())
    return count


async def tail(access: KafkaAccess, name: str, *, last: int | None, follow: bool) -> AsyncGenerator[list[bytes], None]:
    """The values of a topic, from the `last` few of each partition, or from its beginning."""
    topic = await find_topic(access, name)
    async with open_reader(access, topic) as reader:
        positions, ends = await reader.bounds(topic)
        if last is not None:
            positions = {number: max(first, ends[number] - last) for number, first in positions.items()}
        if follow:
            ends = dict.fromkeys(ends, sys.maxsize)
        while positions != ends:
            records, positions = await reader.read(positions, ends)
            yield [record.value for record in records if record.value is not None]
