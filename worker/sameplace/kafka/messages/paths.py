"""Finds values in a message by paths such as `to.lines.0`. Only the objects on a path are decoded, each once."""

import re

import msgspec
from msgspec import Raw

from sameplace.core.updates import UNAVAILABLE

Level = dict[str, Raw]

NULL = Raw(b"null")
UNAVAILABLE_VALUE = Raw(msgspec.json.encode(UNAVAILABLE))

decode_object = msgspec.json.Decoder(Level).decode
_decode_level = msgspec.json.Decoder(Level | list[Raw] | str | float | bool | None).decode
_NO_TEXT = rb'null|"(?: |\\[tnr])*+"'  # a database pads a CHAR column with spaces
_BLANK = re.compile(rb"%b|\[(?:[\s,]|%b)*+\]" % (_NO_TEXT, _NO_TEXT)).fullmatch


class Items(Level):
    """A list, by its indexes."""


class Document:
    def __init__(self, root: Level, has_unavailable: bool = False) -> None:
        self.root, self.has_unavailable = root, has_unavailable
        self._levels: dict[int, Level | None] = {}

    def find(self, path: str) -> Raw | None:
        """None where the message lacks the path. What lies inside a null is null, and likewise for unavailable."""
        if (found := self.root.get(path)) is not None or "." not in path:
            return found
        levels, rest = self.walk(path)
        if (found := levels[-1].get(rest)) is not None:
            return found
        outer = levels[-1].get(rest.partition(".")[0])
        return outer if outer in (NULL, UNAVAILABLE_VALUE) else None

    def walk(self, path: str) -> tuple[list[Level], str]:
        """The objects and lists on the path as far as it leads, from the root on, and the rest of the path."""
        levels = [self.root]
        while path not in levels[-1]:
            step, _, rest = path.partition(".")
            if step not in levels[-1] or (inner := self.level_in(levels[-1][step])) is None:
                break
            levels.append(inner)
            path = rest
        return levels, path

    def level_in(self, value: Raw) -> Level | None:
        """Also in a text that holds JSON, which is how a database's JSON columns come."""
        if id(value) not in self._levels:  # the values live as long as the document
            inner = _decode_level(value)
            if isinstance(inner, str) and inner.lstrip()[:1] in ("{", "["):
                try:
                    inner = _decode_level(inner)
                except msgspec.DecodeError:
                    inner = None
            if isinstance(inner, list):
                inner = Items((str(index), item) for index, item in enumerate(inner))
            self._levels[id(value)] = inner if isinstance(inner, dict) else None
        return self._levels[id(value)]


def object_in(raw: bytes) -> Level:
    """The decoder alone does not check the text of the values that it leaves as they are."""
    return decode_object(raw if raw.isascii() else raw.decode().removeprefix("\ufeff"))


def is_object(value: Raw) -> bool:
    return memoryview(value)[0] == ord("{")


def is_list(value: Raw) -> bool:
    return memoryview(value)[0] == ord("[")


def is_blank(value: Raw | None) -> bool:
    return value is None or bool(_BLANK(memoryview(value)))
