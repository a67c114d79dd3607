"""What the name of a column, or of an event's key, says that it holds."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise
from typing import Any, NamedTuple

from anyascii import anyascii

POINT_FIELDS = ("lat", "lon")
# In the order of Event's.
FIELDS = ("id", "address", "country", "street", "number", "unit", "city", "province", "postcode", *POINT_FIELDS)
LINE_FIELDS = ("address", "street")
_REMARK = re.compile(r"\([^()]*\)\W*$")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_ALTERNATIVES = re.compile(r"/| or ")
_GERMAN_OWNER = re.compile(r"\b(Liefer|Rechnungs|Versand)(?=[a-z])", re.IGNORECASE)
_JOINED_HINT = re.compile(r"(?P<city>(?<![aio])city|(?<!down)town)$|(?P<postcode>zip|(zip|post|postal)code)$")
_LONGEST_NAME = 80


class Meaning(NamedTuple):
    field: str
    part: int = 1  # 2 for "Address line 2"
    is_fallback: bool = False
    owner: str = ""  # "billing" for "Billing city"
    prefix: str = ""  # as `owner`, but also "customer" for "Customer city", which has no owner
    is_vague: bool = False  # the name has other uses, as "State" has
    name: str = ""  # as the list of names has it: "city" for "Billing city"

    @property
    def is_guess(self) -> bool:
        """Even as a table's column, it may only fill in what the address's text lacks."""
        return self.field in ("number", "city", "province", "postcode") and (self.is_vague or self.is_fallback)

    @property
    def is_line(self) -> bool:
        return self.field in LINE_FIELDS and self.part == 1


def name_key(name: str) -> str:
    return "".join(_words(name))


def meanings_of(header: Sequence[str]) -> dict[int, Meaning]:
    """By position, the columns whose names are known."""
    found = {
        index: meaning
        for index, name in enumerate(header)
        if len(name) <= _LONGEST_NAME and (meaning := _meaning(name))
    }
    shows_language = any(meaning.name in _listed("show_language") for meaning in found.values())
    for index, meaning in list(found.items()):
        name = header[index]
        if meaning.name in _listed("need_spelling") and name.isascii() and ("/" in name or not shows_language):
            del found[index]
            if meaning.name == "cp":
                found[index] = meaning._replace(field="postcode", is_fallback=True, is_vague=True)
    if any(meaning.field == "city" and meaning.part > 1 for meaning in found.values()):
        # Beside "City 2", "Address 2" is another address, and no second line. SAP's CITY1 and CITY2 are of one STREET.
        numbers = {i: words[-1] for i in found if (words := _words(header[i]))[-1].isdigit()}
        of_lines = {number for i, number in numbers.items() if found[i].field in LINE_FIELDS}
        found |= {i: found[i]._replace(part=1, owner=n, prefix=n) for i, n in numbers.items() if n in of_lines}
    found = {i: m for i, m in found.items() if m.part == 1 or m.field in (*LINE_FIELDS, "number")}
    # "Depot street" beside "Depot city" or "City" is a column's name. "Baker Street" alone is an address.
    owners = {meaning.owner for meaning in found.values() if meaning.field != "street"}
    return {i: m for i, m in found.items() if m.field != "street" or not m.owner or owners & {m.owner, ""}}


def point_columns(header: Sequence[str], line: str) -> dict[str, int]:
    """The positions of `lat` and `lon` for the address in the column `line`. Where that is unclear, there are none."""
    meanings = meanings_of([line, *header])
    prefix = meanings[0].prefix if 0 in meanings else ""
    is_only_address = all(meaning.prefix == prefix for meaning in meanings.values() if meaning.is_line)
    axes = [_axis(name) if len(name) <= _LONGEST_NAME else None for name in header]
    found: dict[str, int] = {}
    for field in POINT_FIELDS:
        for owner in (prefix, "") if is_only_address else (prefix,):
            if columns := [index for index, axis in enumerate(axes) if axis == (field, owner)]:
                exact = [index for index in columns if header[index] == field] or columns
                found |= {field: exact[0]} if len(exact) == 1 else {}
                break
    return found


def hinted_field(name: str) -> str | None:
    """`city` or `postcode`, where a name holds a word for it among others. `location` is a weaker hint."""
    return _hint(name[:_LONGEST_NAME])


def names_postcode_in(name: str, country: str) -> bool:
    """A CAP is a postcode in Italy, and a PIN code in India."""
    return country in _table()["postcode_countries"].get(name, country)


def is_about_something_else(name: str) -> bool:
    """The name is a usual one for names, codes or amounts, which can look like towns and postcodes."""
    words = _words(name[:_LONGEST_NAME])
    return "".join(words) in _listed("something_else_alone") or not _listed("something_else").isdisjoint(words)


@lru_cache(1024)
def is_a_province(text: str) -> bool:
    """Of any country."""
    return name_key(text) in _provinces()


def joined(field: str, parts: Sequence[str]) -> str:
    """One field from the values of several columns."""
    present = list(filter(None, parts))
    if field == "number":  # 12 and A; 1200 and 46
        return "".join(f"/{part}" if i and part[0].isdigit() else part for i, part in enumerate(present))
    return {"id": "-", "address": ", ", "street": ", "}.get(field, " ").join(present)


@lru_cache(4096)
def _hint(name: str) -> str | None:
    words, meaning = _words(name), meanings_of([name]).get(0)
    if meaning and meaning.field in ("city", "postcode"):
        return meaning.field
    words += ["".join(pair) for pair in pairwise(words)]  # "post code"
    if not _listed("not_hints").isdisjoint(words):
        return None
    for field in ("city", "postcode", "location"):
        if not _listed(f"{field}_hints").isdisjoint(words):
            return field
    match = _JOINED_HINT.search(name_key(name))  # SHIPCITY, but not capacity
    return match.lastgroup if match else None


@lru_cache(4096)
def _meaning(name: str) -> Meaning | None:
    name = _REMARK.sub("", name)
    if len(alternatives := _ALTERNATIVES.split(name)) > 1 and name_key(name) not in _names():  # "Town / Suburb"
        return next(filter(None, map(_meaning, alternatives)), None)
    words = _words(name)
    if whole := _names().get("".join(words)):
        return None if words == ["line"] else whole
    part = int(words.pop()) if words and words[-1] in ["1", "2", "3", "4", "5"] else 0
    for start in range(min(len(words), 4)):
        owner, tail = "".join(words[:start]), "".join(words[start:])
        if not (meaning := _names().get(tail)):
            continue
        if (part > 1 and meaning.field in ("id", "number")) or (tail == "line" and (owner or not part)):
            return None
        if owner and (meaning.field == "id" or (meaning.field == "number" and meaning.is_fallback)):
            return None
        if any(map(str.isdigit, owner)) or _listed("not_postal") & {owner, *words[:start]}:
            return None
        prefix = "" if owner in _listed("empty") else owner.removesuffix("to")  # "Ship to" is "Ship"
        return meaning._replace(
            part=part or meaning.part, owner="" if owner in _listed("own") else prefix, prefix=prefix
        )
    return None


@lru_cache(4096)
def _axis(name: str) -> tuple[str, str] | None:
    """`lat` or `lon`, and a prefix as in `Meaning`."""
    words = [word for word in _words(_REMARK.sub("", name)) if word not in _listed("about_points")]
    for field in POINT_FIELDS:
        if words and words[-1] in _listed(f"{field}_names") and (town := _meaning(" ".join([*words[:-1], "city"]))):
            return field, town.prefix
    return None


def _words(name: str) -> list[str]:
    spelt_out = _GERMAN_OWNER.sub(r"\1 ", name).replace("#", " no ").replace("°", "o")
    return [word.lower() for word in _WORD.findall(anyascii(spelt_out))]


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("data/columns.toml").read_text(encoding="utf-8"))


@cache
def _listed(kind: str) -> set[str]:
    return set(map(name_key, _table()[kind].split(",")))


@cache
def _provinces() -> set[str]:
    import pycountry  # slow to load

    names = (name for one in pycountry.subdivisions for name in (one.name, one.code, one.code.partition("-")[2]))
    return {key for key in map(name_key, names) if key.isalpha()}


@cache
def _names() -> dict[str, Meaning]:
    return {
        key: Meaning(
            field, 1 + (section == "second"), section == "fallback", is_vague=key in _listed("vague"), name=key
        )
        for section in ("fallback", "second", "usual")
        for field, names in _table()[section].items()
        for key in map(name_key, names.split(","))
    }
