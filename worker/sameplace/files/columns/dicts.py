"""A dict whose keys are a table's column names, as the keys of an event."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from sameplace.core.event_keys import may_hold_town
from sameplace.core.events import OWN_KEYS
from sameplace.core.field_names import joined, meanings_of, point_columns
from sameplace.files.columns.cells import field_texts
from sameplace.files.columns.layout import Doubt


def renamed(
    record: Mapping[str, Any], renaming: Mapping[str, list[str]], seen: set[str], doubt: Doubt | None
) -> dict[str, Any]:
    """Keys that were not `seen` when the renaming was chosen stay, to be read as any event's."""
    event = {
        key: value for key, value in record.items() if (renaming.get(key) != [] if key in OWN_KEYS else key not in seen)
    }
    for field, keys in renaming.items():
        if values := [record[key] for key in keys if key in record]:
            event[field] = _value(field, values)
    if doubt:
        event |= {
            "sameplace_guessed": doubt.guessed,
            "sameplace_unread_key": doubt.unread_key,
            "sameplace_is_row": True,
        }
    return event


def as_event(record: Mapping[str, Any]) -> dict[str, Any]:
    """For dicts such as a frame's rows, with their `ID`, NaNs and NumPy numbers, and values that are not JSON."""
    if OWN_KEYS.issuperset(record) and set(map(type, record.values())) <= {str}:
        return dict(record)
    keys = tuple(key for key in record if isinstance(key, str))
    event = {key: record[key] for key in OWN_KEYS if key in record}
    for key, event_key, field in _readable(keys):
        event[event_key] = _value(field, [record[key]])
    if not OWN_KEYS.issuperset(event):
        event["sameplace_is_row"] = True
    if key := next((key for key in keys if key not in event and may_hold_town(key, record[key])), ""):
        event["sameplace_unread_key"] = key
    return event


@lru_cache(16)
def _readable(keys: tuple[str, ...]) -> list[tuple[str, str, str]]:
    """Each key that holds a field, its name in the event, and the field."""
    meanings = {keys[index]: meaning for index, meaning in meanings_of(keys).items()}
    line = next((key for key, meaning in meanings.items() if meaning.is_line), "")
    found = [(key, "id" if m.field == "id" and "id" not in keys else key, m.field) for key, m in meanings.items()]
    return found + [(keys[index], field, field) for field, index in point_columns(keys, line).items()]


def _value(field: str, values: list[Any]) -> Any:
    texts, faults = field_texts(field, values)
    return values[min(faults)] if faults else joined(field, texts)
