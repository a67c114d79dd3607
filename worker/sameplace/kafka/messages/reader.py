"""From a topic's message to an event, an update of several records, or the reason why it is neither."""

from abc import ABC, abstractmethod

import msgspec
from aiokafka import ConsumerRecord
from msgspec.structs import replace

from sameplace.core.answers import RejectCause, Rejected
from sameplace.core.events import MAX_EVENT_BYTES, MAX_TEXT_LENGTH, Event, add_source, decode_event, is_too_deep
from sameplace.core.updates import NO_CHANGE, Update
from sameplace.kafka.aiokafka_patches import MOST_UNPACKED_BYTES, UNREAD_HEADER
from sameplace.kafka.messages.inputs import Input
from sameplace.kafka.messages.keys import KeyReader
from sameplace.kafka.messages.limits import MAX_MESSAGE_BYTES, message_too_large
from sameplace.kafka.messages.paths import Document
from sameplace.kafka.serialization import BadMessage, Serialization, too_deep

Outcome = Event | Rejected | Update

_UNREADABLE = BadMessage, RecursionError, UnicodeDecodeError, msgspec.DecodeError


class MessageReader(ABC):
    """For one topic. `most_bytes` is the largest event whose answer fits the output topic."""

    def __init__(self, settings: Input, serialization: Serialization, most_bytes: int = MAX_EVENT_BYTES) -> None:
        self._input, self._mapping, self._keys = settings, settings.mapping, KeyReader()
        self._serialization, self._most_bytes = serialization, most_bytes
        self._changes_ids = bool(settings.source or settings.other_sources)

    def read(self, record: ConsumerRecord) -> Outcome:
        try:
            if (value := record.value) is None:
                outcome = self._tombstone(self._key_of_tombstone(record))
            else:
                outcome = self._message(record, self._serialization.value_as_json(value, record.topic))
        except _UNREADABLE as error:
            # A variable that kept the error would hold the message, through its traceback, until a garbage collection.
            outcome = Rejected(self._id_of_rejected(record), *_reason_and_cause(error))
        return self._with_source(outcome) if self._changes_ids and outcome is not NO_CHANGE else outcome

    def is_named_by_key(self, record: ConsumerRecord, record_id: str) -> bool:
        """Whether a tombstone with this message's key would erase that record."""
        try:
            erased = self._tombstone(self._key_of_tombstone(record))
        except _UNREADABLE:
            return False
        return record_id == (self._with_source(erased) if self._changes_ids else erased).id

    def document_in(self, record: ConsumerRecord) -> Document | None:
        """What the mapping's paths start from, in a message that holds a row or an event."""
        try:
            return self._document(self._serialization.value_as_json(record.value or b"", record.topic))
        except _UNREADABLE:
            return None

    @abstractmethod
    def _message(self, record: ConsumerRecord, value: bytes) -> Outcome: ...

    @abstractmethod
    def _tombstone(self, key: str) -> Outcome: ...

    @abstractmethod
    def _document(self, value: bytes) -> Document | None: ...

    def _key_of(self, record: ConsumerRecord) -> str:
        return self._serialization.key_as_text(record.key, record.topic) if record.key else ""

    def _key_of_tombstone(self, record: ConsumerRecord) -> str:
        if UNREAD_HEADER in record.headers:
            reason = f"the producer's batch is damaged, or unpacks to more than {MOST_UNPACKED_BYTES >> 20} MB"
            raise BadMessage(reason, "too_large")
        if not self._keys.id_in(key := self._key_of(record)):
            raise BadMessage("a tombstone needs a key", "incomplete")
        return key

    def _id_of_rejected(self, record: ConsumerRecord) -> str:
        try:
            key_id = self._keys.id_in(self._key_of(record))
        except BadMessage:
            key_id = ""
        return key_id if 0 < len(key_id) <= MAX_TEXT_LENGTH else position_id(record)

    def _with_source(self, outcome: Outcome) -> Outcome:
        if not (source := self._input.source):
            if str(outcome.id).startswith(self._input.other_sources) and not isinstance(outcome, Rejected):
                return Rejected(str(outcome.id), "the id begins with the source of another input topic", "id_taken")
            return outcome
        if not isinstance(outcome, Update):
            return add_source(outcome, source)
        for event in (Event(id=outcome.id), *outcome.events):
            if isinstance(rejected := add_source(event, source), Rejected):
                return rejected
        return replace(outcome, id=f"{source}:{outcome.id}", aliases=tuple(f"{source}:{a}" for a in outcome.aliases))


def position_id(record: ConsumerRecord) -> str:
    """For a message that names no record."""
    return f"{record.topic}-{record.partition}-{record.offset}"


def check_message(value: bytes) -> None:
    """For one that is not itself an event."""
    if len(value) > MAX_MESSAGE_BYTES:
        raise message_too_large()
    if is_too_deep(value):
        raise RecursionError
    # An event's reasons tell plain text and an empty value from broken JSON.
    if not value.startswith(b"{") and isinstance(bad := decode_event(value, ""), Rejected) and bad.cause == "not_json":
        raise BadMessage(bad.reason, bad.cause)


def _reason_and_cause(error: Exception) -> tuple[str, RejectCause]:
    match error:
        case BadMessage():
            return error.reason, error.cause
        case RecursionError():
            return _reason_and_cause(too_deep())
        case UnicodeDecodeError():
            return f"the event is not UTF-8 text (at byte {error.start})", "not_utf8"
        case msgspec.ValidationError():
            return f"a message and its rows are JSON objects: {error}", "wrong_type"
    return f"the event is not valid JSON: {error}", "not_json"
