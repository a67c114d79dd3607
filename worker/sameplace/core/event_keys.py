"""Which of a sender's other keys are an event's fields, and which may hold a town that was not read.

A stream cannot stop to ask the user, so a key is read only where its name is known and its value fits. Even then it is
a guess, which `addresses/guesses.py` checks against the address's text.
"""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Raw

from sameplace.core.addresses.country_names import country_code
from sameplace.core.field_names import (
    FIELDS,
    LINE_FIELDS,
    POINT_FIELDS,
    Meaning,
    hinted_field,
    is_a_province,
    joined,
    meanings_of,
    point_columns,
)
from sameplace.core.placeholders import is_placeholder

_MOST_CACHED_LETTERS = 4000
_MOST_KEYS_READ = 2000
_LONGEST_VALUE = 200
_DEEPEST_TOWN = 4
_decode_value = msgspec.json.Decoder().decode
_INNER_KEYS = re.compile(rb'"([^"]{1,80})"\s*:').findall
_HAS_DIGIT = re.compile(r"\d").search
_IS_POSTCODE = re.compile(r"[\w -]{4,10}(\.0)?").fullmatch
# A name, perhaps with its postcode before or after it.
IS_TOWN = re.compile(r"(\d[\d -]{2,6} )?[^\W\d_]{2}[^\d@/_]{1,40}( [A-Z]{0,2}\d[\w -]{0,9})?").fullmatch

Choices = list[tuple[str, Meaning]]  # the keys that may hold one part of a field, the best first


def with_other_keys(
    own: Mapping[str, Raw], others: Mapping[str, Raw], line: str = "", mapped: Collection[str] = ()
) -> dict[str, object]:
    """The keys of an `Event` or a `DoubtfulEvent`. `line` is the sender's name for the address, where it is mapped."""
    fields: dict[str, object] = dict(own)
    line_field = "address" if "address" in own else "street" if "street" in own else ""
    keys = tuple(others)[:_MOST_KEYS_READ]
    make_plan = _cached_plans if len("".join(keys)) <= _MOST_CACHED_LETTERS else _plans
    plan, point_keys = make_plan(keys, line or line_field, line_field)
    for field in POINT_FIELDS:
        if field in own:
            fields[field] = _degrees(own[field])
        elif field in point_keys and field not in mapped:
            fields[field] = _degrees(others[point_keys[field]])
    guessed: dict[str, Meaning] = {}
    for field, parts in plan.items():
        given = _text(own[field]) if field in own else ""
        if given is None or (field in mapped and field not in LINE_FIELDS):  # None is rejected as the wrong type
            continue
        for choices in parts:
            if (not given or choices[0][1].part > 1) and (found := _first_fitting(others, choices, fields)):
                if not given and field not in LINE_FIELDS:
                    guessed[field] = found[1]
                fields[field] = given = joined(field, [given, found[0]]) if given else found[0]
    if doubts := guessed and _to_check(guessed, fields):
        earlier = value_of(own.get("sameplace_guessed"))
        fields["sameplace_guessed"] = earlier | doubts if isinstance(earlier, dict) else doubts
    for field in ("city", "postcode"):
        if field in fields and field not in doubts and not is_placeholder(_text(fields[field]) or ""):
            return fields
    if key := unread_key_in(others):
        fields["sameplace_unread_key"] = key
    return fields


def unread_key_in(item: Mapping[str, Raw]) -> str:
    """The first key that may hold a town. Only values with a hint in their key, or in an inner one, are decoded."""
    for key, raw in item.items():
        is_hinted = hinted_field(key) or any(map(_is_hint, _INNER_KEYS(raw)))
        if is_hinted and may_hold_town(key, value_of(raw)):
            return key[:_LONGEST_VALUE]
    return ""


def may_hold_town(name: str, value: Any, depth: int = 0) -> bool:
    """Or a postcode. Both the name and the value must suggest it."""
    hint = hinted_field(name)
    if isinstance(value, dict | list) and depth >= _DEEPEST_TOWN:
        return False
    if isinstance(value, list):
        return any(may_hold_town(name, inner, depth + 1) for inner in value)
    if isinstance(value, dict):
        keys = list(map(str, value))
        # In "town": {"name": "Salem"}, the outer name is the one that counts.
        names = [name] * len(keys) if hint == "city" else keys
        found = any(may_hold_town(key, inner, depth + 1) for key, inner in zip(names, value.values(), strict=True))
        return found and not any(meaning.is_line for meaning in meanings_of(keys).values())  # another address
    if not hint or isinstance(value, bool) or is_placeholder(text := str(value).strip()[:_LONGEST_VALUE]):
        return False
    if hint == "postcode":
        return bool(_HAS_DIGIT(text) and (_IS_POSTCODE(text) or IS_TOWN(text)))
    return hint == "city" or bool(IS_TOWN(text))


def is_street_line(address: str, city: str) -> bool:
    """Plainly so, with no need to parse it: the town has a field of its own, and the text nothing after a comma."""
    return bool(city) and "," not in address and city not in address


def value_of(raw: Raw | None) -> Any:
    try:
        return None if raw is None else _decode_value(raw)
    except msgspec.DecodeError:  # a number out of range
        return []


def _plan(keys: tuple[str, ...], line: str, line_field: str) -> dict[str, list[Choices]]:
    """For each field, its parts in order."""
    names = (*keys, line)
    known = {names[i]: meaning for i, meaning in meanings_of(names).items() if meaning.field != "id"}
    if not line and all(meaning.is_vague for meaning in known.values()):
        return {}  # nothing shows that these keys are about an address
    lines = [meaning for meaning in known.values() if meaning.is_line]
    prefixes = {meaning.prefix for meaning in lines}
    if line:
        prefix = known.pop(line).prefix if line in known else ""
    elif "" in prefixes or len(prefixes) <= 1:
        prefix = min(prefixes, default="")
    else:  # a billing and a shipping address
        return {}
    is_only_address = prefixes <= {prefix}
    line_field = line_field or ("street" if {meaning.field for meaning in lines} == {"street"} else "address")
    parts: dict[tuple[int, int], Choices] = {}
    for key, meaning in sorted(known.items(), key=lambda entry: (entry[1].prefix != prefix, entry[1].is_fallback)):
        is_ours = meaning.prefix == prefix or (is_only_address and not meaning.owner)
        if is_ours and not (line and meaning.is_line):
            field = line_field if meaning.field in LINE_FIELDS and meaning.part > 1 else meaning.field
            parts.setdefault((FIELDS.index(field), meaning.part), []).append((key, meaning))
    plan: dict[str, list[Choices]] = {}
    for (field_number, _), choices in sorted(parts.items()):
        plan.setdefault(FIELDS[field_number], []).append(choices)
    return plan


def _plans(keys: tuple[str, ...], line: str, line_field: str) -> tuple[dict[str, list[Choices]], dict[str, str]]:
    """`_plan`, and the keys of `lat` and `lon`."""
    plan = _plan(keys, line, line_field)
    line = line or next((plan[field][0][0][0] for field in LINE_FIELDS if field in plan), "")
    return plan, {field: keys[index] for field, index in point_columns(keys, line).items()}


_cached_plans = lru_cache(256)(_plans)


def _degrees(raw: Raw) -> str:
    """A value that cannot be a coordinate is no reason to reject its event."""
    text = _text(raw)
    return "?" if text is None else text


def _to_check(guessed: Mapping[str, Meaning], fields: Mapping[str, object]) -> dict[str, str]:
    """The guesses that the text might contradict."""
    address, city = _text(fields.get("address")) or "", "" if "city" in guessed else _text(fields.get("city")) or ""
    if "sameplace_is_row" in fields:
        guessed = {field: meaning for field, meaning in guessed.items() if meaning.is_guess}
    if not address or is_street_line(address, city):
        in_line = ("number", "unit") if address else ()
        guessed = {f: m for f, m in guessed.items() if f in in_line or (m.is_vague and f != "province")}
    return {field: meaning.name for field, meaning in guessed.items()}


@lru_cache(4096)
def _is_hint(key: bytes) -> bool:
    return b"\\" in key or bool(hinted_field(key.decode(errors="replace")))  # an escape may hide one


def _text(value: object) -> str | None:
    """None for an object, an array or a truth value."""
    found = value_of(value) if isinstance(value, Raw) else value
    if type(found) is str:
        return found.strip()
    if isinstance(found, dict | list | bool):
        return None
    return "" if found is None else str(int(found) if type(found) is float and found.is_integer() else found)


def _first_fitting(item: Mapping[str, Raw], keys: Choices, fields: Mapping[str, object]) -> tuple[str, Meaning] | None:
    for key, meaning in keys:
        text = _text(item[key])
        if text and (meaning.is_line or _fits(meaning, text, fields)):
            return text, meaning
    return None


def _fits(meaning: Meaning, text: str, fields: Mapping[str, object]) -> bool:
    if len(text) > _LONGEST_VALUE:
        return False
    match meaning.field:
        case "country":
            return bool(country_code(text))
        case "province" if meaning.is_vague:
            return is_a_province(text)
        case "postcode":
            return len(text) in (5, 6) and text.isdecimal() if meaning.is_vague else bool(_HAS_DIGIT(text))
        case "number" if meaning.is_fallback:  # "no" may number the order, unless the street lacks a number
            line = "".join(_text(fields.get(key)) or "" for key in LINE_FIELDS)
            return bool(line and _HAS_DIGIT(text)) and not _HAS_DIGIT(line)
        case "number" | "unit" if "sameplace_is_row" not in fields:  # not "kg" or "Acme Ltd"
            return len(text) == 1 or bool(_HAS_DIGIT(text)) or meaning.part > 1
    return True
