"""What a worker is told at its start."""

from collections.abc import Sequence
from dataclasses import dataclass

from sameplace.core.errors import StreamError
from sameplace.kafka.connection import KafkaAccess
from sameplace.kafka.consumer import BATCH_BYTES
from sameplace.kafka.messages.inputs import Input
from sameplace.kafka.sender import Compression
from sameplace.kafka.serialization import PLAIN_JSON, Serialization


@dataclass(frozen=True, kw_only=True)
class WorkerSettings:
    access: KafkaAccess
    inputs: Sequence[Input]
    output_topic: str
    dead_letter_topic: str
    group: str
    partitions: int
    batch_size: int
    session_seconds: float
    compression: Compression
    serialization: Serialization = PLAIN_JSON

    @property
    def input_topics(self) -> list[str]:
        return [one.topic for one in self.inputs]

    @property
    def batch_bytes(self) -> int:
        """Most of a change event is its schema and its source, which take no memory beyond the message's."""
        return BATCH_BYTES * (6 if any(one.is_debezium for one in self.inputs) else 1)

    def __post_init__(self) -> None:
        if len({*self.input_topics, self.output_topic, self.dead_letter_topic}) < len(self.inputs) + 2:
            raise StreamError("the input, output and dead-letter topics must be three different topics")
