"""A dict whose keys are a table's column names, as the keys of an event."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from sameplace.files.cells import field_texts
from sameplace.files.column_names import meanings_of
from sameplace.files.columns import FIELDS, recognise
from sameplace.files.tables import joined

_EVENT_KEYS = frozenset((*FIELDS, "op", "meta"))


def renamed(record: Mapping[str, Any], renaming: Mapping[str, list[str]]) -> dict[str, Any]:
    event = {key: record[key] for key in _EVENT_KEYS if key in record and renaming.get(key) != []}
    for field, keys in renaming.items():
        if values := [record[key] for key in keys if key in record]:
            texts, faults = field_texts(field, values)
            event[field] = values[min(faults)] if faults else joined(field, texts)
    return event


def as_event(record: Mapping[str, Any]) -> dict[str, Any]:
    """For dicts such as a frame's rows, with their column names, NaNs and NumPy numbers."""
    if _EVENT_KEYS.issuperset(record) and set(map(type, record.values())) <= {str}:
        return dict(record)
    return renamed(record, _renaming(tuple(key for key in record if isinstance(key, str))))


@lru_cache(256)
def _renaming(keys: tuple[str, ...]) -> dict[str, list[str]]:
    own = {key: [key] for key in keys if key in FIELDS}
    if _EVENT_KEYS.issuperset(keys) or not any(meaning.is_line for meaning in meanings_of(keys).values()):
        return own
    return {field: [keys[i] for i in columns] for field, columns in recognise(keys, own, lambda _: ()).items()}
