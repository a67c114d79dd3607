"""Debezium's change events, whole or flattened."""

from typing import Literal

import msgspec
from msgspec import Raw

from sameplace.core.updates import UNAVAILABLE
from sameplace.kafka.messages.connect import Scales, with_decimals
from sameplace.kafka.messages.paths import NULL, UNAVAILABLE_VALUE, Document, Level, is_object, object_in
from sameplace.kafka.serialization import BadMessage

Kind = Literal["insert", "update", "delete"]
Change = tuple[Kind, Document]  # for a delete, with what is known of the row as it was

MARKER = UNAVAILABLE.encode()

_KINDS: dict[bytes, Kind] = {b'"c"': "insert", b'"r"': "insert", b'"u"': "update", b'"d"': "delete"}
_TRUE = Raw(b'"true"'), Raw(b"true")

_decode_row = msgspec.json.Decoder(Level | None).decode


def change_in(payload: bytes, scales: Scales) -> Change | None:
    """None for what changes no row: a heartbeat, a transaction's bounds, a schema change or a logical message."""
    if payload == b"null":  # a tombstone that ExtractNewRecordState has given a schema
        return "delete", Document({})
    message = object_in(payload)
    if is_envelope(message):
        if (kind := _KINDS.get(op := bytes(message["op"]))) is None:
            if op == b'"m"':
                return None
            if op == b'"t"':
                reason = "the table was truncated, and its records are still stored: erase them, or use DELETE"
                raise BadMessage(reason, "table_truncated")
            raise BadMessage("the change event's `op` is none of c, r, u, d, t and m", "wrong_type")
        row = _decode_row(message.get("before" if kind == "delete" else "after", NULL))
        if row is None and kind != "delete":
            raise BadMessage("the change event has no row in `after`", "incomplete")
    elif _is_about_no_row(message):
        return None
    else:
        is_deleted = message.pop("__deleted", None) in _TRUE
        kind, row = "delete" if is_deleted else _KINDS.get(bytes(message.pop("__op", NULL)), "update"), message
    row, has_unavailable = row or {}, MARKER in payload
    if has_unavailable:  # an array or an hstore comes as one that holds only the marker
        marked = (key for key, value in row.items() if len(value) < 3 * len(MARKER) and MARKER in bytes(value))
        row |= dict.fromkeys(marked, UNAVAILABLE_VALUE)
    if scales or b'"scale"' in payload:
        row = with_decimals(row, scales)
    return kind, Document(row, has_unavailable)


def is_envelope(message: Level) -> bool:
    """A flattened row may have columns of these names, but they hold no objects."""
    if "op" not in message:
        return False
    for key in ("after", "before", "source"):
        if key in message and is_object(message[key]):
            return True
    return message.get("after") == NULL and message.keys() <= {"op", "before", "after", "source", "ts_ms"}


def is_change(message: Level) -> bool:
    """One that would do harm, or make no sense, if it were read as a plain event."""
    return message.get("__deleted") in _TRUE or (is_envelope(message) and len(message["op"]) == len('"c"'))


def _is_about_no_row(message: Level) -> bool:
    return (
        (len(message) == 1 and "ts_ms" in message)
        or ("data_collections" in message and "event_count" in message)
        or ("ddl" in message and "source" in message)
    )
