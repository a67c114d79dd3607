"""What a worker is told at its start."""

from dataclasses import dataclass

from sameplace.core.errors import StreamError
from sameplace.kafka.connection import KafkaAccess
from sameplace.kafka.field_map import FieldMap
from sameplace.kafka.sender import Compression
from sameplace.kafka.serialization import PLAIN_JSON, Serialization


@dataclass(frozen=True, kw_only=True)
class WorkerSettings:
    access: KafkaAccess
    input_topic: str
    output_topic: str
    dead_letter_topic: str
    group: str
    partitions: int
    batch_size: int
    session_seconds: float
    compression: Compression
    fields: FieldMap | None
    serialization: Serialization = PLAIN_JSON

    def __post_init__(self) -> None:
        if len({self.input_topic, self.output_topic, self.dead_letter_topic}) < 3:
            raise StreamError("the input, output and dead-letter topics must be three different topics")
