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
_ALTERNATIVES = re.compile(r"/| or ")
_GERMAN_OWNER = re.compile(r"\b(Liefer|Rechnungs|Versand)(?=[a-z])", re.IGNORECASE)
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
    # "Depot street" beside "Depot city" or "City" is a column's name. "Baker Street" alone is an address.
    owners = {meaning.owner for meaning in found.values() if meaning.field != "street"}
    return {i: m for i, m in found.items() if m.field != "street" or not m.owner or owners & {m.owner, ""}}


def hinted_field(name: str) -> str | None:
    """The town or the postcode, where a name holds a word for it among others."""
    words = set(_words(name[:_LONGEST_NAME]))
    return next((field for field, hints in _table()["hints"].items() if words & set(_words(hints))), None)


def _meaning(name: str) -> Meaning | None:
    if len(name) > _LONGEST_NAME:
        return None
    name = _REMARK.sub("", name)
    if len(alternatives := _ALTERNATIVES.split(name)) > 1 and key_of(name) not in _names():  # "Town / Suburb"
        return next(filter(None, map(_meaning, alternatives)), None)
    words = _words(name)
    if whole := _names().get("".join(words)):
        return None if words == ["line"] else whole
    part = int(words.pop()) if words and words[-1] in ["1", "2", "3", "4", "5"] else 0
    for start in range(min(len(words), 4)):
        owner, tail = "".join(words[:start]), "".join(words[start:])
        if not (meaning := _names().get(tail)):
            continue
        if (part > 1 and meaning.field not in _LINE_FIELDS) or (tail == "line" and (owner or not part)):
            return None
        if owner and (meaning.field == "id" or (meaning.field == "number" and meaning.is_fallback)):
            return None
        if any(map(str.isdigit, owner)) or _listed("not_postal") & {owner, *words[:start]}:
            return None
        owner = "" if owner in _listed("own") else owner.removesuffix("to")  # "Ship to" is "Ship"
        return meaning._replace(part=part or meaning.part, owner=owner)
    return None


def _words(name: str) -> list[str]:
    spelt_out = _GERMAN_OWNER.sub(r"\1 ", name).replace("#", " no ").replace("°", "o")
    return [word.lower() for word in _WORD.findall(anyascii(spelt_out))]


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
