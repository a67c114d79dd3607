"""From a topic's message to an event, an update of several records, or the reason why it is neither."""

import re

import msgspec
from aiokafka import ConsumerRecord
from msgspec import UNSET, Raw
from msgspec.structs import replace

from sameplace.core.answers import Rejected
from sameplace.core.events import (
    MAX_DEPTH,
    MAX_EVENT_BYTES,
    MAX_TEXT_LENGTH,
    Event,
    add_source,
    decode_event,
    is_too_deep,
)
from sameplace.core.updates import NO_CHANGE, Update, lacks_text, part_id
from sameplace.kafka import debezium
from sameplace.kafka.address_map import quoted
from sameplace.kafka.aiokafka_patches import MOST_UNPACKED_BYTES, UNREAD_HEADER
from sameplace.kafka.field_map import value_at
from sameplace.kafka.inputs import Input
from sameplace.kafka.keys import Key, read_key
from sameplace.kafka.paths import Document, Level, decode_object, is_blank
from sameplace.kafka.serialization import BadMessage, Serialization

Outcome = Event | Rejected | Update

MAX_MESSAGE_BYTES = 1024 * 1024  # of a change event or a message with several addresses, and of all its events

_BASE64_NUMBER = re.compile(r"[A-Za-z0-9+/]{2,19}==?").fullmatch
_NO_ID = "no id"  # told from an id by its identity
_NEEDS_ENVELOPE = "this comes from Debezium or Kafka Connect: give --envelope debezium"


class MessageReader:
    """`most_bytes` is the largest event whose answer fits the output topic."""

    def __init__(self, settings: Input, serialization: Serialization, most_bytes: int = MAX_EVENT_BYTES) -> None:
        self._input, self._mapping = settings, settings.mapping
        self._serialization, self._most_bytes = serialization, most_bytes
        self._is_plain = not (settings.is_debezium or settings.mapping.named)
        self._map = settings.mapping.single.apply if settings.is_mapped else None
        self._changes_ids = bool(settings.source or settings.other_sources)

    def read(self, record: ConsumerRecord) -> Outcome:
        try:
            if record.value is None:
                outcome = self._tombstone(record)
            else:
                value = self._serialization.value_as_json(record.value, record.topic)
                outcome = self._plain(record, value) if self._is_plain else self._mapped(record, value)
        except BadMessage as bad:
            outcome = Rejected(self._id_of_rejected(record), bad.reason, bad.cause)
        return self._with_source(outcome) if self._changes_ids and outcome is not NO_CHANGE else outcome

    def document_in(self, record: ConsumerRecord) -> Document | None:
        """What the mapping's paths start from, in a message that holds a row or an event."""
        try:
            raw = self._serialization.value_as_json(record.value or b"", record.topic)
            message = _object_in(raw)
            if not self._input.is_debezium:
                return Document(message)
            change = debezium.change_in(message, raw)
            return change.row if change and change.kind != "delete" else None
        except (BadMessage, msgspec.DecodeError, RecursionError):
            return None

    def _plain(self, record: ConsumerRecord, value: bytes) -> Outcome:
        """The key is read only for an event that has no id."""
        if self._most_bytes < len(value):
            raise _too_large(len(value))
        mapped = self._map(value) if self._map else value
        event = decode_event(mapped, _NO_ID, fallback_names_record=bool(record.key))
        if type(event) is Rejected or b"__de" in value:
            self._explain(event, value)
        if self._map and isinstance(event, Event) and self._misses_line(event, value):
            event = Rejected(str(event.id), self._lacks_paths().reason, "incomplete", meta=event.meta)
        if event.id is not _NO_ID:
            return event
        if isinstance(event, Rejected):
            return replace(event, id=self._id_of_rejected(record))
        key = self._key_of(record)
        event.id = _checked_id(read_key(key).id or key) or _fallback_id(record, "")
        if b"part_of" in mapped:  # which counts only beside the real id
            event = decode_event(mapped, event.id, fallback_names_record=True)
        if event.id == key or not key or self._input.source or isinstance(event, Rejected):
            return event
        # Version 0.1.0 took the key's whole text for the id, and a record that it stored keeps that id.
        if event.op == "delete":
            return Update(str(event.id), is_delete=True, aliases=(key,), meta=event.meta)
        return Update(str(event.id), (event,), aliases=(key,))

    def _misses_line(self, event: Event, message: bytes | Document) -> bool:
        """With a mistyped path, the town alone would take the place of each address."""
        if event.address or event.street or event.op == "delete" or not self._mapping.single.line_field:
            return False
        document = Document(_object_in(message)) if isinstance(message, bytes) else message
        return not self._mapping.has_address_paths(document)

    def _explain(self, event: Event | Rejected, value: bytes) -> None:
        """Raises where the topic's settings are a likelier cause than the message."""
        if isinstance(event, Rejected) and event.cause not in ("wrong_type", "incomplete"):
            return
        try:
            message = _object_in(value)
            if (debezium.is_wrapped(message) and isinstance(event, Rejected)) or debezium.is_change(message):
                raise BadMessage(_NEEDS_ENVELOPE, "unsupported")
            if isinstance(event, Event):
                if lacks_text(event):
                    raise BadMessage(_NEEDS_ENVELOPE, "unsupported")
            elif event.reason.startswith("the event has none") and self._mapping.address_paths():
                event.reason = self._lacks_paths().reason
        except (msgspec.DecodeError, RecursionError):
            return

    def _mapped(self, record: ConsumerRecord, value: bytes) -> Outcome:
        key = self._key_of(record)
        if len(value) > MAX_MESSAGE_BYTES:
            raise BadMessage("the message is larger than the limit of 1 MB", "too_large")
        try:
            message = _object_in(value)
            if not self._input.is_debezium:
                if debezium.is_change(message) or debezium.MARKER in value:
                    raise BadMessage(_NEEDS_ENVELOPE, "unsupported")
                _check_depth(value)
                return self._several(record, read_key(key).id, Document(message), is_quiet=False)
            change = debezium.change_in(message, value)
            return self._change(record, key, change) if change else NO_CHANGE
        except RecursionError:
            raise _too_deep() from None
        except UnicodeDecodeError as error:
            raise BadMessage(f"the event is not UTF-8 text (at byte {error.start})", "not_utf8") from None
        except msgspec.ValidationError as error:
            raise BadMessage(f"a message and its rows are JSON objects: {error}", "wrong_type") from None
        except msgspec.DecodeError as error:
            raise BadMessage(f"the event is not valid JSON: {error}", "not_json") from None

    def _change(self, record: ConsumerRecord, key: str, change: debezium.Change) -> Outcome:
        row, record_id = change.row, self._id_of_row(read_key(key), change.row)
        if not record_id and change.kind != "insert":
            raise BadMessage("the change names no record: the table needs a primary key, or --field id=", "incomplete")
        is_quiet = change.kind != "insert"
        if change.kind == "delete":
            return Update(record_id, is_delete=True, is_quiet=True)
        if self._mapping.named:
            return self._several(record, record_id, row, is_quiet)
        fields = self._mapping.single.fields_in(row)
        fields.pop("id", None)
        event = self._event(msgspec.json.encode(fields), record_id := record_id or _fallback_id(record, ""))
        if isinstance(event, Rejected) and event.cause != "incomplete":
            return event
        if isinstance(event, Rejected) or event.op == "delete" or _has_no_text(event):
            if not self._mapping.has_address_paths(row):
                raise self._lacks_paths()
            return Update(record_id, is_delete=True, is_quiet=True, meta=event.meta)
        if self._misses_line(event, row):
            raise self._lacks_paths()
        if is_quiet or row.has_unavailable:
            return Update(record_id, (event,), is_quiet=is_quiet, has_unavailable=row.has_unavailable)
        return event

    def _id_of_row(self, key: Key, row: Document) -> str:
        """From the key where there is one, as that is all that a delete is sure to have."""
        paths = self._mapping.id_paths
        if key.id and not (key.fields and "id" in self._mapping.single.choices):
            return _checked_id(key.id)
        if not (found := _id_at(Document(key.fields) if key.id else row, paths)) and key.id:
            reason = f"the key has no {quoted(paths[0])}, so a delete could not name the record"
            raise BadMessage(f"{reason}: leave out --field id=, or set Debezium's message.key.columns", "incomplete")
        return found

    def _several(self, record: ConsumerRecord, key_id: str, document: Document, is_quiet: bool) -> Outcome:
        header = self._mapping.header_of(document)
        if self._input.is_debezium:
            header.pop("id", None)
        header_json = msgspec.json.encode(header)
        fallback_id = _fallback_id(record, key_id)
        whole = decode_event(header_json, fallback_id, fallback_names_record=bool(key_id))
        if isinstance(whole, Rejected):
            return whole
        parent = _checked_id(key_id) if key_id and whole.id is fallback_id else str(whole.id)
        if whole.op == "delete":
            return Update(parent, is_delete=True, meta=whole.meta)
        try:
            events, names = self._parts(whole, document)
        except BadMessage as bad:
            return Rejected(parent, bad.reason, bad.cause, meta=whole.meta)
        return Update(parent, events, names, False, is_quiet, document.has_unavailable, meta=whole.meta)

    def _parts(self, whole: Event, document: Document) -> tuple[tuple[Event, ...], tuple[str, ...]]:
        if not self._mapping.has_address_paths(document):
            raise self._lacks_paths()
        found, parent = self._mapping.named_in(document), str(whole.id)
        events: dict[str, Event] = {}
        size, shared_size = 0, len(parent) + len(whole.meta or b"")
        for name, index, raw in found.addresses:
            if (size := size + len(raw) + shared_size) > MAX_MESSAGE_BYTES:
                raise BadMessage("the message's addresses, each with its `meta`, are over 1 MB", "too_large")
            event = self._event(raw, index or name, shared_size)
            if isinstance(event, Rejected):
                raise BadMessage(f"in `{name}{f'.{index}' if index else ''}`, {event.reason}", event.cause)
            event.id = _checked_id(part_id(parent, name, str(event.id) if index else None), f"the id of `{name}`")
            event.op, event.part_of, event.meta = whole.op, parent, whole.meta if event.meta is UNSET else event.meta
            if events.setdefault(event.id, event) is not event:
                raise BadMessage(f"two items of `{name}` have the same id", "id_taken")
        return tuple(events.values()), () if whole.op == "insert" else tuple(found.names)

    def _event(self, raw: bytes, record_id: str, more_bytes: int = 0) -> Event | Rejected:
        if self._most_bytes < len(raw) + more_bytes:
            raise _too_large(len(raw) + more_bytes)
        event = decode_event(raw, record_id, fallback_names_record=True)
        if self._input.is_debezium and b'="' in raw and isinstance(event, Event):
            for field in ("number", "unit", "postcode"):
                if _BASE64_NUMBER(str(getattr(event, field))):
                    reason = f"`{field}` is a decimal with no schema: set Debezium's decimal.handling.mode to string"
                    return Rejected(record_id, reason, "wrong_type")
        return event

    def _tombstone(self, record: ConsumerRecord) -> Outcome:
        if UNREAD_HEADER in record.headers:
            reason = f"the producer's batch is damaged, or unpacks to more than {MOST_UNPACKED_BYTES >> 20} MB"
            raise BadMessage(reason, "too_large")
        if not (key := read_key(text := self._key_of(record))).id:
            raise BadMessage("a tombstone needs a key", "incomplete")
        if self._input.is_debezium:
            return Update(self._id_of_row(key, Document({})), is_delete=True, is_quiet=True)
        # Events that have an id of their own are stored under that, whatever else their key holds.
        record_id = _checked_id(_id_at(Document(key.fields), self._mapping.id_paths) or key.id)
        aliases = tuple(one for one in ("" if self._input.source else text, key.id) if one not in ("", record_id))
        if aliases or self._mapping.named:
            return Update(record_id, is_delete=True, aliases=aliases)
        return Event(id=record_id, op="delete")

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

    def _key_of(self, record: ConsumerRecord) -> str:
        return self._serialization.key_as_text(record.key, record.topic) if record.key else ""

    def _id_of_rejected(self, record: ConsumerRecord) -> str:
        try:
            return _fallback_id(record, read_key(self._key_of(record)).id)
        except BadMessage:
            return _fallback_id(record, "")

    def _lacks_paths(self) -> BadMessage:
        if paths := self._mapping.address_paths():
            return BadMessage(f"the message has no address at {quoted(paths)}", "incomplete")
        return BadMessage("no column of the row is named like an address: map one with --field", "incomplete")


def _object_in(raw: bytes) -> Level:
    return decode_object(raw if raw.isascii() else raw.decode("utf-8-sig"))


def _fallback_id(record: ConsumerRecord, key: str) -> str:
    return key if 0 < len(key) <= MAX_TEXT_LENGTH else f"{record.topic}-{record.partition}-{record.offset}"


def _checked_id(record_id: str, what: str = "the Kafka key") -> str:
    if len(record_id) > MAX_TEXT_LENGTH:
        raise BadMessage(f"{what} is longer than {MAX_TEXT_LENGTH:,} characters", "too_long")
    return record_id


def _id_at(document: Document, paths: list[list[str]]) -> str:
    found: Raw | None = value_at(document, paths)
    return "" if found is None or is_blank(found) else _checked_id(read_key(bytes(found).decode()).id, "`id`")


def _has_no_text(event: Event) -> bool:
    return all(text in (None, "") for text in (event.address, event.street, event.number, event.city, event.postcode))


def _check_depth(raw: bytes) -> None:
    if is_too_deep(raw):
        raise _too_deep()


def _too_large(size: int) -> BadMessage:
    if size > MAX_EVENT_BYTES:
        return BadMessage("the event is larger than the limit of 64 kB", "too_large")
    return BadMessage("the answer might not fit max.message.bytes of the output topic", "too_large")


def _too_deep() -> BadMessage:
    return BadMessage(f"the event is nested more than {MAX_DEPTH} levels deep", "too_deep")
