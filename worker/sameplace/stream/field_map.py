"""Maps the fields of users' own events, nested ones too, onto ours."""

from collections.abc import Mapping

import msgspec
from msgspec import Raw

from sameplace.core.errors import SameplaceError
from sameplace.core.events import MAX_EVENT_BYTES, Event

FIELDS = Event.__struct_fields__

_decode_object = msgspec.json.Decoder(dict[str, Raw]).decode
_decode_level = msgspec.json.Decoder(dict[str, Raw] | list[Raw] | str | float | bool | None).decode
_decode_part = msgspec.json.Decoder(str | int | None).decode


class FieldMap:
    """`{"id": "order.no", "address": "to.lines.0+to.lines.1"}`: a dot steps inside, and a plus joins texts."""

    def __init__(self, paths: Mapping[str, str]) -> None:
        self._paths = {field: [path.strip() for path in joined.split("+")] for field, joined in paths.items()}
        for field, parts in self._paths.items():
            if field not in FIELDS:
                raise SameplaceError(f"there is no field {field!r} to map onto: use {', '.join(FIELDS)}")
            if not all(parts):
                raise SameplaceError(f"the field {field!r} needs a path, as in {field}=shipping.{field}")
        # A key of theirs that shares a name with one of ours, such as an `address` object, is not read twice.
        taken = {path.partition(".")[0] for parts in self._paths.values() for path in parts}
        self._unmapped = [field for field in FIELDS if field not in paths and field not in taken]

    def apply(self, raw: bytes) -> bytes:
        """Bytes that are no readable JSON object come back unchanged, to be rejected with their real cause."""
        if len(raw) > MAX_EVENT_BYTES:
            return raw
        try:
            theirs = _decode_object(raw.decode("utf-8-sig"))
            ours: dict[str, object] = {field: theirs[field] for field in self._unmapped if field in theirs}
            for field, paths in self._paths.items():
                if found := [value for path in paths if (value := _find(theirs, path)) is not None]:
                    ours[field] = found[0] if len(paths) == 1 else _joined(found)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return raw
        return msgspec.json.encode(ours)


def _find(level: object, path: str) -> Raw | None:
    if isinstance(level, list):
        level = {str(index): item for index, item in enumerate(level)}
    if not isinstance(level, dict):
        return None
    if path in level:
        found: Raw = level[path]
        return found
    step, _, rest = path.partition(".")
    return _find(_decode_level(level[step]), rest) if step in level else None


def _joined(values: list[Raw]) -> object:
    try:
        parts = [_decode_part(value) for value in values]
    except msgspec.ValidationError:
        return values  # rejected later as the wrong type
    return ", ".join(str(part) for part in parts if part not in (None, ""))
