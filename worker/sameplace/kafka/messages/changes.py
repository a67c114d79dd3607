"""Reads a topic of Debezium's change events."""

import re
from functools import cached_property

import msgspec
from aiokafka import ConsumerRecord

from sameplace.core.answers import Rejected
from sameplace.core.events import Event, decode_event
from sameplace.core.updates import NO_CHANGE, Update
from sameplace.kafka.messages.address_map import quoted
from sameplace.kafka.messages.connect import Unwrapper
from sameplace.kafka.messages.debezium import Change, change_in
from sameplace.kafka.messages.limits import checked_id, too_large
from sameplace.kafka.messages.paths import Document
from sameplace.kafka.messages.reader import MessageReader, Outcome, check_message, position_id
from sameplace.kafka.messages.several import update_of
from sameplace.kafka.serialization import BadMessage

_BASE64_NUMBER = re.compile(r"[A-Za-z0-9+/]{2,19}==?").fullmatch


class ChangeReader(MessageReader):
    @cached_property
    def _unwrap(self) -> Unwrapper:
        return Unwrapper()

    def _message(self, record: ConsumerRecord, value: bytes) -> Outcome:
        if (change := self._change_in(value)) is None:
            return NO_CHANGE
        kind, row = change
        if not (record_id := self._id_of(self._key_of(record), row)):
            if kind != "insert":
                raise BadMessage("the change names no record: give the table a key, or --field id=COLUMN", "incomplete")
            record_id = position_id(record)
        if kind == "delete":
            return Update(record_id, is_delete=True, is_quiet=True)
        if self._mapping.named:
            return self._several(record_id, row, is_quiet=kind == "update")
        fields = self._mapping.single.fields_in(row)
        fields.pop("id", None)
        if len(raw := msgspec.json.encode(fields)) > self._most_bytes:
            raise too_large(len(raw))
        event = _decode(raw, record_id)
        if isinstance(event, Rejected):
            return self._without_address(record_id, row) if event.cause == "incomplete" else event
        if event.op == "delete":
            return Update(record_id, is_delete=True, is_quiet=True, meta=event.meta)
        if not (_has_text(event.address) or _has_text(event.street)):
            if not any(map(_has_text, (event.number, event.city, event.postcode))):
                return self._without_address(record_id, row)
            if self._mapping.single.line_field and not self._mapping.fits(row):
                raise self._mapping.misfit()
        if kind == "update" or row.has_unavailable:
            return Update(record_id, (event,), is_quiet=kind == "update", has_unavailable=row.has_unavailable)
        return event

    def _several(self, record_id: str, row: Document, is_quiet: bool) -> Outcome:
        whole = _decode(msgspec.json.encode(self._mapping.header_of(row) | {"id": None}), record_id)
        if isinstance(whole, Rejected):
            return whole
        if isinstance(outcome := update_of(whole, self._mapping, row, self._most_bytes, _decode), Update):
            outcome.is_quiet = is_quiet
        return outcome

    def _without_address(self, record_id: str, row: Document) -> Update:
        if not self._mapping.fits(row):
            raise self._mapping.misfit()
        return Update(record_id, is_delete=True, is_quiet=True)

    def _id_of(self, key: str, row: Document) -> str:
        """From the key where there is one, as that is all that a delete is sure to have."""
        if not (key_id := self._keys.id_in(key)):
            return self._mapping.id_in(row)
        if not self._mapping.single.choices.get("id") or not (fields := self._keys.fields_in(key)):
            return checked_id(key_id)
        if found := self._mapping.id_in(Document(fields)):
            return found
        reason = f"the key has no {quoted(self._mapping.single.paths_of('id'))}, so a delete could not name the record"
        raise BadMessage(f"{reason}: leave out --field id=, or set Debezium's message.key.columns", "incomplete")

    def _tombstone(self, key: str) -> Outcome:
        return Update(self._id_of(key, Document({})), is_delete=True, is_quiet=True)

    def _document(self, value: bytes) -> Document | None:
        change = self._change_in(value)
        return change[1] if change and change[0] != "delete" else None

    def _change_in(self, value: bytes) -> Change | None:
        payload, scales = self._unwrap(value)
        check_message(payload)
        return change_in(payload, scales)


def _has_text(value: str | int | None) -> bool:
    """Padded columns that are joined leave only spaces and commas."""
    return value is not None and bool(str(value).strip(" ,\t\r\n"))


def _decode(raw: bytes, record_id: str) -> Event | Rejected:
    event = decode_event(raw, record_id, fallback_names_record=True)
    if b'="' in raw and isinstance(event, Event):
        for field in ("number", "unit", "postcode"):
            if _BASE64_NUMBER(str(getattr(event, field))):
                reason = f"`{field}` is a decimal with no schema: set Debezium's decimal.handling.mode to string"
                return Rejected(record_id, reason, "wrong_type")
    return event
