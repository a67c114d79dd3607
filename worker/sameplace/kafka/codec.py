"""From Kafka records to events, and from notices to Kafka messages."""

from collections import deque
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from aiokafka import ConsumerRecord

from sameplace.core.answers import Rejected
from sameplace.core.events import MAX_EVENT_BYTES
from sameplace.core.storage.notices import InputEvent, Notice
from sameplace.core.storage.rows import FORMAT
from sameplace.core.updates import Update
from sameplace.kafka.dead_letters import dead_letter, original_of
from sameplace.kafka.messages.changes import ChangeReader
from sameplace.kafka.messages.inputs import Input
from sameplace.kafka.messages.plain import PlainReader
from sameplace.kafka.messages.reader import MessageReader
from sameplace.kafka.sender import Message
from sameplace.kafka.serialization import PLAIN_JSON, Serialization
from sameplace.recovery.answer_log import Lineage, RecoveryHeader, pack_header

RECOVERY_HEADER = "sameplace-recovery"

_FRAMING_BYTES = 200  # of a batch with one message
_ANSWER_BYTES = 2000  # that an answer adds to its event, apart from repeating the text in its header
_TEXT_BYTES = 40_000  # the most that an event's texts can take
_META_BYTES_AN_ADDRESS = 1000  # each answer repeats its message's `meta`, which takes memory as an address does


def most_event_bytes(output_limit: int) -> int:
    """The largest event whose answer fits an output topic with this `max.message.bytes`."""
    room = output_limit - _ANSWER_BYTES
    return min(MAX_EVENT_BYTES, max(room // 2, room - _TEXT_BYTES))


def reader_for(settings: Input, serialization: Serialization, most_bytes: int = MAX_EVENT_BYTES) -> MessageReader:
    return (ChangeReader if settings.is_debezium else PlainReader)(settings, serialization, most_bytes)


class Run(NamedTuple):
    """Messages of one partition, in order."""

    partition_name: str
    reader: MessageReader
    records: list[ConsumerRecord]


def input_events(runs: deque[Run], most_addresses: int) -> list[InputEvent]:
    """Takes from `runs` up to about `most_addresses`, since a small message can hold many."""
    inputs: list[InputEvent] = []
    weight = 0
    while runs and weight < most_addresses:
        name, reader, records = run = runs.popleft()
        for count, record in enumerate(records, 1):
            event = reader.read(record)
            inputs.append(InputEvent(event, (name, record.offset), original_of(record)))
            if type(event) is Update and len(event.events) > 1:
                weight += len(event.events) * (1 + len(event.meta or b"") // _META_BYTES_AN_ADDRESS)
                if weight >= most_addresses and count < len(records):
                    runs.appendleft(run._replace(records=records[count:]))
                    break
    return inputs


def messages_of(
    notices: Iterable[Notice],
    lineage: Lineage,
    delivered_before: Mapping[str, int],
    letter_limit: int,
    serialization: Serialization = PLAIN_JSON,
) -> tuple[list[Message], list[Message]]:
    """The answers, and the dead letters."""
    answers: list[Message] = []
    letters: list[Message] = []
    for notice in notices:
        answer, position = notice.answer, notice.position
        if not isinstance(answer, Rejected):
            before = delivered_before.get(position[0], 0) if position else 0
            header = pack_header(
                RecoveryHeader(
                    FORMAT,
                    lineage,
                    answer.version,
                    notice.record,
                    position,
                    before,
                    notice.out_of,
                    notice.register,
                    notice.decision,
                    notice.retention,
                )
            )
            answers.append((answer.id.encode(), serialization.encode_answer(answer), [(RECOVERY_HEADER, header)]))
        elif position:  # a reject from a file or the HTTP API was told to its sender
            key = answer.id.encode()
            letter = dead_letter(answer, position, notice.original, letter_limit - len(key) - _FRAMING_BYTES)
            letters.append((key, letter, []))
    return answers, letters


def packed_header(record: ConsumerRecord) -> bytes | None:
    """None for a message that no worker wrote."""
    return next((value for name, value in record.headers if name == RECOVERY_HEADER), None)
