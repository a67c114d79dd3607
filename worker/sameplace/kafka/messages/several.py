"""A message with named addresses becomes one `Update`, with an event for each of them."""

from collections.abc import Callable

import msgspec
from msgspec import UNSET

from sameplace.core.answers import Rejected
from sameplace.core.events import Event, decode_event
from sameplace.core.updates import Update, part_id
from sameplace.kafka.messages.address_map import AddressMap
from sameplace.kafka.messages.limits import MAX_MESSAGE_BYTES, checked_id, too_large
from sameplace.kafka.messages.paths import Document
from sameplace.kafka.serialization import BadMessage

Decode = Callable[[bytes, str], Event | Rejected]


def update_of(
    whole: Event, mapping: AddressMap, document: Document, most_bytes: int, decode: Decode = decode_event
) -> Update | Rejected:
    """`whole` has the message's `id`, `op` and `meta`."""
    parent = str(whole.id)
    if whole.op == "delete":
        return Update(parent, is_delete=True, meta=whole.meta)
    events: dict[str, Event] = {}
    size, shared_size = 0, len(parent) + len(whole.meta or b"")
    try:
        found = mapping.named_in(document)
        for name, index, fields in found.addresses:
            raw = msgspec.json.encode(fields)
            if len(raw) + shared_size > most_bytes:
                raise too_large(len(raw) + shared_size)
            if (size := size + len(raw) + shared_size) > MAX_MESSAGE_BYTES:
                raise BadMessage("the message's addresses, each with its `meta`, are over 1 MB", "too_large")
            if isinstance(event := decode(raw, index or name), Rejected):
                raise BadMessage(f"in `{name}{index and f'.{index}'}`, {event.reason}", event.cause)
            event.id = checked_id(part_id(parent, name, str(event.id) if index else None), f"the id of `{name}`")
            event.op, event.part_of, event.meta = whole.op, parent, whole.meta if event.meta is UNSET else event.meta
            if events.setdefault(event.id, event) is not event:
                raise BadMessage(f"two items of `{name}` have the same id", "id_taken")
    except BadMessage as bad:
        return Rejected(parent, bad.reason, bad.cause, meta=whole.meta)
    names = () if whole.op == "insert" else tuple(found.names)
    return Update(parent, tuple(events.values()), names, has_unavailable=document.has_unavailable, meta=whole.meta)
