"""The Kafka side of `restore` and `switch`."""

from sameplace.core.errors import StreamError
from sameplace.core.storage.transaction import transact
from sameplace.engine.engine import Engine
from sameplace.engine.progress import mark_decided_before, next_offsets
from sameplace.engine.thread import EngineThread
from sameplace.kafka.answer_topic import AnswerTopic, recover
from sameplace.kafka.codec import messages_of
from sameplace.kafka.connection import KafkaAccess
from sameplace.kafka.sender import open_sender
from sameplace.kafka.serialization import PLAIN_JSON, Serialization
from sameplace.kafka.topic_reader import open_reader
from sameplace.kafka.topics import Topic, find_topic, open_admin
from sameplace.recovery.checkpoint import switch_output
from sameplace.recovery.machine import Recovery


async def replay_output(
    thread: EngineThread,
    access: KafkaAccess,
    name: str,
    partitions: int,
    accept_loss: bool,
    serialization: Serialization = PLAIN_JSON,
) -> int:
    """Return how many answers the store lacked."""
    topic = await _output_topic(access, name, partitions if accept_loss else None)
    async with open_reader(access, topic) as reader:
        recovery = Recovery(thread.engine, AnswerTopic(reader, serialization), accept_loss=accept_loss)
        await recover(thread, recovery)
    return recovery.replayed


async def lacks_topic(access: KafkaAccess, name: str) -> bool:
    async with open_admin(access) as admin:
        return bool(await admin.missing([name]))


async def pass_over_expired(engine: Engine, access: KafkaAccess, input_topic: str) -> int:
    """Return how many offsets expired before they were decided."""
    topic = await find_topic(access, input_topic)
    async with open_reader(access, topic) as reader:
        firsts = topic.by_name((await reader.bounds(topic))[0])
    reached = engine.transact(lambda tx: next_offsets(tx, firsts))
    engine.transact(lambda tx: mark_decided_before(tx, firsts))
    return sum(max(0, first - reached[name]) for name, first in firsts.items())


async def switch_topic(
    engine: Engine, access: KafkaAccess, name: str, partitions: int, serialization: Serialization = PLAIN_JSON
) -> None:
    topic = await _output_topic(access, name, partitions)
    async with open_reader(access, topic) as reader:
        firsts, ends = await reader.bounds(topic)
    if firsts != ends:
        raise StreamError(f"the topic {name} holds messages already: switch to a new or an empty one")
    serialization.prepare(name)
    async with open_sender(access, "none") as sender:
        tx, lineage = transact(
            engine.store, lambda tx: switch_output(tx, topic.identity, ends), engine.checks.for_matching
        )
        await sender.send(name, messages_of(tx.notices, lineage, {}, 0, serialization)[0])
    engine.store.delivered([tx.outbox_key] if tx.outbox_key else [])


async def _output_topic(access: KafkaAccess, name: str, create_with: int | None) -> Topic:
    async with open_admin(access) as admin:
        [topic] = await admin.find([name], create_with)
        await admin.check_for_writing(topic)
    return topic
