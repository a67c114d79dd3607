"""Maps the fields of one address in users' own messages, nested ones too, onto an event's."""

import re
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache

import msgspec
from msgspec import Raw

from sameplace.core.errors import SameplaceError
from sameplace.core.event_keys import unread_key_in, with_other_keys
from sameplace.core.events import OWN_KEYS, Event
from sameplace.core.field_names import LINE_FIELDS, POINT_FIELDS, meanings_of
from sameplace.core.updates import ADDRESS_FIELDS
from sameplace.kafka.messages.limits import MAX_MESSAGE_BYTES
from sameplace.kafka.messages.paths import NULL, UNAVAILABLE_VALUE, Document, Items, Level, is_blank, is_list, object_in

Joined = list[str]  # the paths whose texts make one value

_EVENT_KEYS = Event.__struct_fields__
_PREFIX = re.compile(r"(.*[a-z]{2})(?:[ _-]+[a-z]+|[A-Z][a-z]+)[ _-]?\d?|(.*[A-Z]{2})[ _-]+[A-Z]+[ _-]?\d?").fullmatch
_FIRST_WORD = re.compile(r"[^_]*_|[A-Z]?[a-z]+(?=[A-Z])").match
_THROUGH_LIST = re.compile(r"[^*]+\.\*(\.[^*]+)?").fullmatch

_decode_part = msgspec.json.Decoder(str | int | list[str | None] | None).decode


class FieldMap:
    """`{"id": "order.no", "address": "to.lines.0 + to.lines.1 | to.text"}`.

    A dot steps inside, a plus joins texts, a bar falls back, and `*` stands for the index of a list's item.
    `own_keys` keep their usual meaning at the message's root unless they are mapped. `foreign` are other addresses'.
    """

    def __init__(
        self, paths: Mapping[str, str], own_keys: Collection[str] = OWN_KEYS, foreign: Collection[str] = ()
    ) -> None:
        self.choices = {field: parse_paths(field, text) for field, text in paths.items()}
        every_path = [path for field in self.choices for path in self.paths_of(field)]
        # A key of theirs that shares a name with one of ours, such as an `address` object, is not read twice.
        taken = {path.partition(".")[0] for path in every_path}
        # Coordinates are read only beside the address: at the root they may be a vehicle's.
        self._unmapped = sorted(set(own_keys) - paths.keys() - taken - set(POINT_FIELDS))
        self.line_field = next((field for field in LINE_FIELDS if self.choices.get(field)), "")
        lists = {path.partition(".*")[0] for path in every_path if "*" in path}
        if len(lists) > 1 or not all(_THROUGH_LIST(path) for path in every_path if "*" in path):
            raise SameplaceError("an address's paths may step through one list, as in stops.*.line and stops.*.city")
        self.list_path = next(iter(lists), "")
        self._read = {path.rpartition(".")[2] for path in every_path}
        self._read_at_root = self._read | {*self._unmapped, *foreign}
        self._checks_town = self.choices.get("city") != [] != self.choices.get("postcode")  # `city=`: no key holds it

    def paths_of(self, field: str) -> list[str]:
        return [path for joined in self.choices.get(field, ()) for path in joined]

    def apply(self, raw: bytes) -> bytes:
        return mapped(raw, self.fields_in)

    def fields_in(self, document: Document, index: str = "") -> dict[str, object]:
        """The keys of an event."""
        root = document.root
        ours = {field: root[field] for field in self._unmapped if field in root}
        choices = self.choices
        if index:
            choices = {f: [[path.replace("*", index) for path in one] for one in all_] for f, all_ in choices.items()}
        line = ""
        if lines := choices.get(self.line_field):
            line = (lines[0] if len(lines) == 1 else _first_filled(document, lines))[0]
        first = lines[0][0] if lines else ""
        may_mix = line != first or "city" in ours or "postcode" in ours
        if is_second_address := may_mix and _is_another_address(document, line, first):
            ours = {field: value for field, value in ours.items() if field not in ADDRESS_FIELDS}
        for field, joins in choices.items():
            if len(joins) > 1 and lines and len(lines) > 1 and field in ADDRESS_FIELDS:
                joins = _of_the_same_address(joins, line, lines)
            if (value := value_at(document, joins)) is not None:
                ours[field] = _joined([value]) if field in LINE_FIELDS and is_list(value) else value
        if "." not in line and root.keys() <= self._read_at_root and not document.has_unavailable:
            return dict(ours)
        return self._with_other_keys(ours, document, line, is_second_address)

    def with_line_beside(self, document: Document, index: str) -> dict[str, object] | None:
        """For a blank line: the keys of an event, if a second line beside it holds the address."""
        levels, line = document.walk(self.paths_of(self.line_field)[0].replace("*", index))
        fields = self.fields_in(document, index) if line in levels[-1] else {}
        lines = (Raw(msgspec.json.encode(fields.get(field))) for field in LINE_FIELDS)
        return None if all(map(is_blank, lines)) else fields

    def _with_other_keys(self, ours: Level, document: Document, line: str, is_second: bool) -> dict[str, object]:
        """Only the keys beside the address are read, but one anywhere on its path may hold the town."""
        levels, line = document.walk(line) if "." in line else ([document.root], line)
        if document.has_unavailable and line not in levels[-1] and ours.get(self.line_field) == UNAVAILABLE_VALUE:
            return {**dict.fromkeys(set(ADDRESS_FIELDS) - self.choices.keys(), UNAVAILABLE_VALUE), **ours}
        if self.list_path:  # the keys outside a list belong to none of its items
            levels = levels[len(document.walk(self.list_path)[0]) + 1 :]
        *outer, beside = [self._unread(one, document) for one in levels if not isinstance(one, Items)] or [{}]
        if is_second:
            beside["address"] = NULL  # so the keys with no prefix are known to be another line's
        if prefix := _unknown_prefix(line):
            line, beside = f"{prefix} address", _with_known_lines(beside, line)
        fields = with_other_keys(ours, beside, line, self.choices.keys())
        if self.line_field and self.line_field not in ours:  # a second line alone would hide a mistyped path
            fields = {key: value for key, value in fields.items() if key in ours or key not in LINE_FIELDS}
        if document.has_unavailable:
            fields = dict.fromkeys(_unavailable_fields(beside, line) - self.choices.keys(), UNAVAILABLE_VALUE) | fields
        if not self._checks_town:
            fields.pop("sameplace_unread_key", None)
        elif key := next(filter(None, map(unread_key_in, outer)), ""):
            fields.setdefault("sameplace_unread_key", key)
        return fields

    def _unread(self, level: Level, document: Document) -> Level:
        read = self._read_at_root if level is document.root else self._read
        return {key: value for key, value in level.items() if key not in read}


def mapped(raw: bytes, fields_in: Callable[[Document], object]) -> bytes:
    """Bytes that are no readable JSON object come back unchanged, to be rejected with their real cause."""
    if len(raw) > MAX_MESSAGE_BYTES:
        return raw
    try:
        return msgspec.json.encode(fields_in(Document(object_in(raw))))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return raw


def parse_paths(field: str, text: str) -> list[Joined]:
    """The choices in order. There are none where the user has said that no key holds the field."""
    if field not in _EVENT_KEYS:
        raise SameplaceError(f"there is no field {field!r} to map onto: use {', '.join(_EVENT_KEYS)}")
    if not text.strip():
        return []
    choices = [[path.strip() for path in joined.split("+")] for joined in text.split("|")]
    if not all(map(all, choices)):
        raise SameplaceError(f"the field {field!r} needs a path, as in {field}=shipping.{field}")
    return choices


def value_at(document: Document, choices: list[Joined]) -> Raw | None:
    if not choices:
        return None
    paths = choices[0] if len(choices) == 1 else _first_filled(document, choices)
    if len(paths) == 1:
        return document.find(paths[0])
    found = [value for value in map(document.find, paths) if value is not None]
    if found and found.count(UNAVAILABLE_VALUE) == len(paths):
        return UNAVAILABLE_VALUE
    return _joined(found) if found else None


def _first_filled(document: Document, choices: list[Joined]) -> Joined:
    return next((paths for paths in choices if not all(is_blank(document.find(path)) for path in paths)), choices[0])


def _of_the_same_address(choices: list[Joined], line: str, lines: list[Joined]) -> list[Joined]:
    """With `ship.line | bill.line`, a shipping address that has no unit does not get the billing address's."""
    owners = sorted((_owner(paths[0]) for paths in lines), key=len, reverse=True)
    own = _owner(line)
    if line != lines[0][0] and own:  # in `city | bill_city`, the plain one is the first address's
        choices = choices[next((n for n, one in enumerate(choices) if one[0].startswith(own)), 0) :]
    return [one for one in choices if next((o for o in owners if o and one[0].startswith(o)), own) == own]


def _owner(path: str) -> str:
    """`ship.` of `ship.line`, `bill_` of `bill_street`, and `bill` of `billStreet`."""
    steps = path.split(".")
    while len(steps) > 1 and steps[-1].isdecimal():  # as in ship.lines.0
        steps.pop()
    if len(steps) > 1:
        return ".".join(steps[:-1]) + "."
    return first[0] if (first := _FIRST_WORD(steps[0])) else ""


def _is_another_address(document: Document, line: str, first: str) -> bool:
    """`billing_line1` with a town of its own, beside a plain `line1`: a plain `city` or `unit` is then not its."""
    if "." not in line and not _prefix_of(line):
        return False
    levels, name = document.walk(line)
    roots = [key for key in (*document.root, first) if "." not in key and key != line.partition(".")[0]]
    if not any(one.is_line and not one.prefix for one in meanings_of(roots).values()):
        return False
    prefix, beside = _prefix_of(name), meanings_of(list(levels[-1])).values()
    is_apart = bool(prefix) or len(levels) > 1
    return is_apart and any(one.field in ("city", "postcode") and one.prefix == prefix for one in beside)


@lru_cache(256)
def _prefix_of(line: str) -> str:
    meaning = meanings_of([f"{prefix} address" if (prefix := _unknown_prefix(line)) else line]).get(0)
    return meaning.prefix if meaning else ""


@lru_cache(256)
def _unknown_prefix(line: str) -> str:
    """`billing` of `billing_line1` or `billing_text`. Only the mapping shows that such a key holds an address."""
    found = None if meanings_of([line]) else _PREFIX(line)
    return (found[1] or found[2]) if found else ""


def _with_known_lines(beside: Level, line: str) -> Level:
    """`billing_line2` beside `billing_line1` gets a name that is read as a second line."""
    stem, prefix = line.removesuffix("1"), _unknown_prefix(line)
    names = {f"{stem}{number}": f"{prefix} address {number}" for number in (2, 3) if stem != line}
    return {names.get(key, key): value for key, value in beside.items()}


def _unavailable_fields(beside: Level, line: str) -> set[str]:
    """The marker looks like no postcode or number, so such a column would otherwise count as emptied."""
    keys = [line, *(key for key, value in beside.items() if value == UNAVAILABLE_VALUE)]
    meanings = meanings_of(keys)
    owners = {"", meanings.pop(0).owner if 0 in meanings else ""}
    return {one.field for one in meanings.values() if one.owner in owners and not one.is_vague} - {"id", *LINE_FIELDS}


def _joined(values: list[Raw]) -> Raw:
    """Texts, and lists of them such as an address's lines."""
    try:
        parts = [one for part in map(_decode_part, values) for one in (part if isinstance(part, list) else [part])]
    except msgspec.ValidationError:
        return Raw(msgspec.json.encode(values))  # rejected later as the wrong type
    return Raw(msgspec.json.encode(", ".join(str(part) for part in parts if part not in (None, ""))))
