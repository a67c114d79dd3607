"""From Kafka records to events, and from notices to Kafka messages."""

from collections.abc import Iterable, Mapping

from aiokafka import ConsumerRecord

from sameplace.core.answers import Rejected
from sameplace.core.events import MAX_EVENT_BYTES, MAX_TEXT_LENGTH, Event, decode_event
from sameplace.core.storage.notices import InputEvent, Notice
from sameplace.core.storage.rows import FORMAT
from sameplace.kafka.aiokafka_patches import MOST_UNPACKED_BYTES, UNREAD_HEADER
from sameplace.kafka.dead_letters import dead_letter, original_of
from sameplace.kafka.field_map import FieldMap
from sameplace.kafka.sender import Message
from sameplace.kafka.serialization import PLAIN_JSON, BadMessage, Serialization
from sameplace.kafka.topics import Topic
from sameplace.recovery.answer_log import Lineage, RecoveryHeader, pack_header

RECOVERY_HEADER = "sameplace-recovery"

_FRAMING_BYTES = 200  # of a batch with one message
_ANSWER_BYTES = 2000  # that an answer adds to its event, apart from repeating the text in its header
_TEXT_BYTES = 40_000  # the most that an event's texts can take


def most_event_bytes(output_limit: int) -> int:
    """The largest event whose answer fits an output topic with this `max.message.bytes`."""
    room = output_limit - _ANSWER_BYTES
    return min(MAX_EVENT_BYTES, max(room // 2, room - _TEXT_BYTES))


def input_events(
    records: list[ConsumerRecord], topic: Topic, fields: FieldMap | None, most_bytes: int, serialization: Serialization
) -> list[InputEvent]:
    """`records` are of one partition."""
    name = topic.partition_name(records[0].partition)
    return [
        InputEvent(_event_of(record, fields, most_bytes, serialization), (name, record.offset), original_of(record))
        for record in records
    ]


def _event_of(
    record: ConsumerRecord, fields: FieldMap | None, most_bytes: int, serialization: Serialization
) -> Event | Rejected:
    key = ""
    try:
        key = serialization.key_as_text(record.key, record.topic) if record.key else ""
        value = record.value and serialization.value_as_json(record.value, record.topic)
    except BadMessage as bad:
        return Rejected(
            key[:MAX_TEXT_LENGTH] or f"{record.topic}-{record.partition}-{record.offset}", bad.reason, bad.cause
        )
    has_usable_key = 0 < len(key) <= MAX_TEXT_LENGTH
    fallback_id = key if has_usable_key else f"{record.topic}-{record.partition}-{record.offset}"
    event: Event | Rejected
    if value and most_bytes < len(value) <= MAX_EVENT_BYTES:
        return Rejected(fallback_id, "the answer might not fit max.message.bytes of the output topic", "too_large")
    if value is not None:
        value = fields.apply(value) if fields else value
        event = decode_event(value, fallback_id, fallback_names_record=bool(key))
    elif key:
        event = Event(id=fallback_id, op="delete")
    elif UNREAD_HEADER in record.headers:
        reason = f"the producer's batch is damaged, or unpacks to more than {MOST_UNPACKED_BYTES >> 20} MB"
        return Rejected(fallback_id, reason, "too_large")
    else:
        return Rejected(fallback_id, "a tombstone needs a key", "incomplete")
    if key and not has_usable_key and event.id == fallback_id:
        return Rejected(fallback_id, f"the Kafka key is longer than {MAX_TEXT_LENGTH:,} characters", "too_long")
    return event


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
            header = pack_header(RecoveryHeader(FORMAT, lineage, answer.version, notice.record, position, before))
            answers.append((answer.id.encode(), serialization.encode_answer(answer), [(RECOVERY_HEADER, header)]))
        elif position:  # a reject from a file or the HTTP API was told to its sender
            key = answer.id.encode()
            letter = dead_letter(answer, position, notice.original, letter_limit - len(key) - _FRAMING_BYTES)
            letters.append((key, letter, []))
    return answers, letters


def packed_header(record: ConsumerRecord) -> bytes | None:
    """None for a message that no worker wrote."""
    return next((value for name, value in record.headers if name == RECOVERY_HEADER), None)
