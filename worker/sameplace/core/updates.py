"""A message whose effect depends on what is stored: one with several addresses, or a change to a table's row."""

from typing import Any

from msgspec import UNSET, Raw, Struct, UnsetType
from msgspec.structs import replace

from sameplace.core.answers import Rejected
from sameplace.core.events import Event, Source
from sameplace.core.field_names import POINT_FIELDS

UNAVAILABLE = "__debezium_unavailable_value"  # stands for a large column that an update left alone
ADDRESS_FIELDS = tuple(field for field in Source.__struct_fields__ if field in Event.__struct_fields__)
TEXT_FIELDS = tuple(field for field in ADDRESS_FIELDS if field not in POINT_FIELDS)


class Update(Struct, gc=False):
    """All of it is committed together, or the message is rejected whole."""

    id: str
    events: tuple[Event, ...] = ()  # the addresses that the id has now
    names: tuple[str, ...] = ()  # the parts `ID#NAME` and `ID#NAME.ITEM` are erased, unless they are among the events
    is_delete: bool = False  # of the record and all its parts
    is_quiet: bool = False  # what changes nothing gets no answer
    has_unavailable: bool = False
    aliases: tuple[str, ...] = ()  # other readings of the key. The first that the store holds takes the id's place
    meta: Raw | UnsetType = UNSET


NO_CHANGE = Update("")


def part_id(parent: str, name: str, item: str | None = None) -> str:
    """Its last `#` follows the parent, so that the parts of two parents cannot share an id."""
    return f"{parent}#{name}" if item is None else f"{parent}#{name}.{item.replace('%', '%25').replace('#', '%23')}"


def name_of_part(parent: str, record_id: str) -> str:
    return record_id[len(parent) + 1 :].partition(".")[0]


def lacks_text(event: Event) -> bool:
    return any(UNAVAILABLE in str(getattr(event, field)) for field in ADDRESS_FIELDS)


def with_stored_text(event: Event, stored: Source | None, is_redacted: bool) -> Event | Rejected:
    """Each field that holds the marker is completed from the record's stored text."""
    texts: dict[str, Any] = {}
    for field in TEXT_FIELDS:
        if UNAVAILABLE not in (text := str(getattr(event, field))):
            continue
        if stored is None or (whole := _completed(text, getattr(stored, field), is_redacted)) is None:
            why = "the record is not stored" if stored is None else "its other columns are not as stored"
            reason = f"Debezium left out a column of `{field}`, and {why}: give the table REPLICA IDENTITY FULL"
            return Rejected(str(event.id), reason, "incomplete", meta=event.meta)
        texts[field] = whole or None
    texts |= {axis: getattr(stored, axis, None) for axis in POINT_FIELDS if getattr(event, axis) == UNAVAILABLE}
    return replace(event, **texts)


def _completed(text: str, stored: str, is_redacted: bool) -> str | None:
    """A field's columns are joined with commas, and the stored text does not show where each began."""
    head, *_, tail = pieces = text.split(UNAVAILABLE)
    if stored.startswith(head) and stored.endswith(tail) and all(piece in stored for piece in pieces):
        return stored
    is_one_column = len(pieces) == 2 and stored and ", " not in stored and not is_redacted
    return head + stored + tail if is_one_column else None
