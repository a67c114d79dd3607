"""Reads a topic with no envelope."""

from contextlib import suppress

import msgspec
from aiokafka import ConsumerRecord
from msgspec.structs import replace

from sameplace.core.answers import Rejected
from sameplace.core.events import MAX_EVENT_BYTES, Event, decode_event
from sameplace.core.updates import Update, lacks_text
from sameplace.kafka.messages import debezium
from sameplace.kafka.messages.connect import is_wrapped
from sameplace.kafka.messages.limits import checked_id, too_large
from sameplace.kafka.messages.paths import Document, object_in
from sameplace.kafka.messages.reader import MessageReader, Outcome, check_message, position_id
from sameplace.kafka.messages.several import update_of
from sameplace.kafka.serialization import BadMessage

_NO_ID = "no id"  # told from an id by its identity
_UNDERSCORE = ord("_")  # a byte is found ten times as fast as a text
_NEEDS_ENVELOPE = "this comes from Debezium or Kafka Connect: give --envelope debezium"


class PlainReader(MessageReader):
    def _message(self, record: ConsumerRecord, value: bytes) -> Outcome:
        if self._mapping.named:
            return self._several(record, value)
        mapped = value
        if self._input.is_mapped:
            if len(value) > MAX_EVENT_BYTES:  # an order with many items
                check_message(value)
            mapped = self._mapping.single.apply(value)
        if self._most_bytes < len(mapped):
            raise too_large(len(mapped))
        event = decode_event(mapped, _NO_ID, fallback_names_record=bool(record.key))
        is_doubted = isinstance(event, Rejected) or (mapped is not value and not (event.address or event.street))
        if is_doubted or (_UNDERSCORE in value and b"__de" in value):  # as in `__deleted` and the marker
            event = self._checked_against_settings(event, value)
        if event.id is not _NO_ID:
            return event
        key = self._key_of(record) if isinstance(event, Event) else ""
        event = self._named_by_key(record, key, event, mapped)
        if not key or event.id == key or self._input.source or isinstance(event, Rejected):
            return event
        # Version 0.1.0 took the key's whole text for the id, and a record that it stored keeps that id.
        events = () if event.op == "delete" else (event,)
        return Update(str(event.id), events, is_delete=not events, aliases=(key,), meta=event.meta)

    def _several(self, record: ConsumerRecord, value: bytes) -> Outcome:
        check_message(value)
        document = self._document(value)
        if debezium.is_change(document.root) or debezium.MARKER in value:
            raise BadMessage(_NEEDS_ENVELOPE, "needs_envelope")
        header = msgspec.json.encode(self._mapping.header_of(document))
        whole = decode_event(header, _NO_ID, fallback_names_record=bool(record.key))
        if whole.id is _NO_ID:
            whole = self._named_by_key(record, self._key_of(record), whole, header)
        return whole if isinstance(whole, Rejected) else update_of(whole, self._mapping, document, self._most_bytes)

    def _named_by_key(self, record: ConsumerRecord, key: str, event: Event | Rejected, raw: bytes) -> Event | Rejected:
        if isinstance(event, Rejected):
            return replace(event, id=self._id_of_rejected(record))
        event.id = checked_id(self._keys.id_in(key) or key) or position_id(record)
        # `part_of` counts only beside the real id.
        return decode_event(raw, event.id, fallback_names_record=True) if b"part_of" in raw else event

    def _checked_against_settings(self, event: Event | Rejected, value: bytes) -> Event | Rejected:
        """Where the topic's envelope or mapping is wrong, that is the cause to name."""
        if isinstance(event, Rejected) and event.cause not in ("wrong_type", "incomplete"):
            return event
        with suppress(msgspec.DecodeError):
            document = self._document(value)
            is_marked = lacks_text(event) if isinstance(event, Event) else is_wrapped(document.root)
            if is_marked or debezium.is_change(document.root):
                raise BadMessage(_NEEDS_ENVELOPE, "needs_envelope")
            # With a mistyped path, the town alone would take the place of each address.
            if isinstance(event, Event):
                is_mapped = bool(self._mapping.single.line_field)
                lacks_line = is_mapped and event.op != "delete" and not (event.address or event.street)
            else:
                lacks_line = event.reason.startswith("the event has none") and bool(self._mapping.address_paths())
            if lacks_line and not self._mapping.fits(document):
                return Rejected(str(event.id), self._mapping.misfit().reason, "incomplete", meta=event.meta)
        return event

    def _tombstone(self, key: str) -> Outcome:
        key_id = self._keys.id_in(key)
        # Events that have an id of their own are stored under that, whatever else their key holds.
        record_id = checked_id(self._mapping.id_in(Document(self._keys.fields_in(key))) or key_id)
        aliases = tuple(one for one in ("" if self._input.source else key, key_id) if one not in ("", record_id))
        if aliases or self._mapping.named:
            return Update(record_id, is_delete=True, aliases=aliases)
        return Event(id=record_id, op="delete")

    def _document(self, value: bytes) -> Document:
        return Document(object_in(value))
