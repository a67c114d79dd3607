"""The Kafka side of `restore`: the output topic's tail, and the acceptance of what has left Kafka for good."""

from concurrent.futures import ThreadPoolExecutor

from sameplace.engine import Engine, streaming
from sameplace.stream.connection import KafkaAccess
from sameplace.stream.engine_thread import EngineThread
from sameplace.stream.reader import open_reader
from sameplace.stream.recovery import Recovery
from sameplace.stream.topics import find_topic, open_admin


async def replay_output(engine: Engine, access: KafkaAccess, output_topic: str, *, accept_loss: bool) -> int:
    """Return how many answers the store lacked."""
    async with open_admin(access) as admin:
        [topic] = await admin.find([output_topic])
        await admin.refuse_compacted(topic)
    with ThreadPoolExecutor(1) as executor:
        async with open_reader(access) as reader:
            recovery = Recovery(EngineThread(engine, executor), accept_loss=accept_loss)
            await recovery.catch_up(reader, topic)
    return recovery.replayed


async def pass_over_expired(engine: Engine, access: KafkaAccess, input_topic: str) -> int:
    """Return how many offsets expired before they were decided."""
    topic = await find_topic(access, input_topic)
    async with open_reader(access) as reader:
        firsts = {topic.partition_name(number): first for number, first in (await reader.first_offsets(topic)).items()}
    life = engine.gate.for_writing().life
    reached = streaming.next_offsets(engine, life, firsts)
    streaming.pass_over(engine, life, firsts)
    return sum(max(0, first - reached[name]) for name, first in firsts.items())
