"""What a column's name says that it holds."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from anyascii import anyascii

_REMARK = re.compile(r"\([^()]*\)\W*$")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_LONGEST_NAME = 80
_LINE_FIELDS = ("address", "street")


class Meaning(NamedTuple):
    field: str
    part: int = 1  # 2 for "Address line 2"
    is_fallback: bool = False
    owner: str = ""  # "billing" for "Billing city"

    @property
    def is_line(self) -> bool:
        return self.field in _LINE_FIELDS and self.part == 1


def key_of(name: str) -> str:
    return "".join(_words(name))


def meanings_of(header: Sequence[str]) -> dict[int, Meaning]:
    """By position, the columns whose names are known."""
    found = {index: meaning for index, name in enumerate(header) if (meaning := _meaning(name))}
    owners = [meaning.owner for meaning in found.values()]
    # "Depot street" beside "Depot city" is a column's name. "Baker Street" alone is an address.
    return {i: m for i, m in found.items() if m.field != "street" or not m.owner or owners.count(m.owner) > 1}


def _meaning(name: str) -> Meaning | None:
    words = _words(_REMARK.sub("", name)) if len(name) <= _LONGEST_NAME else []
    if whole := _names().get("".join(words)):
        return None if words == ["line"] else whole
    part = int(words.pop()) if words and words[-1] in ["1", "2", "3", "4", "5"] else 0
    for start in range(min(len(words), 4)):
        owner, tail = "".join(words[:start]), "".join(words[start:])
        if not (meaning := _names().get(tail)):
            continue
        if (part and meaning.field not in _LINE_FIELDS) or (tail == "line" and (owner or not part)):
            return None
        if owner and (meaning.field == "id" or (meaning.field == "number" and meaning.is_fallback)):
            return None
        if any(map(str.isdigit, owner)) or _listed("not_postal") & {owner, *words[:start]}:
            return None
        return meaning._replace(part=part or meaning.part, owner="" if owner in _listed("own") else owner)
    return None


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(anyascii(name))]


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("data/columns.toml").read_text(encoding="utf-8"))


@cache
def _listed(kind: str) -> set[str]:
    return set(map(key_of, _table()[kind].split(",")))


@cache
def _names() -> dict[str, Meaning]:
    return {
        key_of(name): Meaning(field, 2 if section == "second" else 1, section == "fallback")
        for section in ("fallback", "second", "usual")
        for field, names in _table()[section].items()
        for name in names.split(",")
    }
