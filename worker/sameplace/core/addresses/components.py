"""A record's components: the parser's reading of its text, overruled by the fields that the sender gave."""

import re
from collections.abc import Callable, Sequence
from copy import copy
from typing import Any, Protocol

from msgspec.structs import replace

from sameplace.core.addresses.countries import rules_of
from sameplace.core.addresses.country_names import country_code
from sameplace.core.addresses.provinces import is_province
from sameplace.core.addresses.roles import PEOPLE, Subpart
from sameplace.core.addresses.strays import is_position
from sameplace.core.addresses.text import fold
from sameplace.core.events import Source
from sameplace.core.placeholders import is_placeholder

Join = Callable[[list[tuple[str, str]]], dict[str, str]]

_FIELDS = ("number", "unit", "city", "province", "postcode")
_LINE_LABELS = ("number", "street", "unit", "po_box", "name", "note", "district")
_WORDS = re.compile(r"\w+").findall
_MORE_THAN_A_NAME = re.compile(r"[\d,;(]").search


class Parse(Protocol):
    """The parser's result, as the core may not import the parser."""

    components: dict[str, str]
    spans: list[tuple[int, int, str]]
    confidence: float
    country: str | None
    subparts: tuple[Any, ...]  # structs that are each a `Subpart`


def has_fields(source: Source) -> str:
    return source.street or source.city or source.postcode or source.number or source.unit or source.province


def without_placeholders(source: Source) -> Source:
    """A field that holds "N/A", "-" or 0 must not win over the text."""
    return replace(source, **{field: "" for field in ("street", *_FIELDS) if is_placeholder(getattr(source, field))})


def line_to_parse(text: str, source: Source) -> str:
    """The text with the area's fields after it: they help the parser to read it, and to tell the country."""
    if not (source.city or source.postcode or source.province):
        return text
    # A street can be named after its town, so only the postcode, or the town at the end, shows a whole address.
    words = _spaced(text)
    is_whole = source.address and (_spaced(source.postcode) in words or words.endswith(_spaced(source.city)))
    return text if is_whole else ", ".join(filter(None, (text, source.city, source.province, source.postcode)))


def components_of(source: Source, parse: Parse, street_parse: Parse | None, join_parts: Join) -> dict[str, str]:
    """`parse` is cut down to what lies within the address. `join_parts` is the parser's."""
    components = parse.components
    if has_fields(source):
        line_parse = street_parse or copy(parse)
        parse.spans = _spans_within(source.address, parse)
        components = join_parts([(label, source.address[start:end]) for start, end, label in parse.spans])
        line = _street_line(source, line_parse, "street" in components, join_parts) if source.street.strip() else {}
        if "name" in components and line_parse.subparts and _names_only_people(line_parse.subparts):
            line.pop("name", None)  # the other line's may be the house's
        given = {field: value for field in _FIELDS if (value := getattr(source, field).strip())}
        components |= line
        if parse.subparts or line_parse.subparts:
            parse.subparts = (
                *_subparts_within(source.address, parse, components.keys() - line.keys() - given.keys()),
                *_subparts_within(source.street, line_parse, line.keys() - given.keys()),
            )
        if source.city.strip() and (town := components.get("city")) and "street" not in components:
            components.setdefault("district", town)  # "Drásov 32" in the town given
        components |= given
    if "country" in components:
        _relabel_country(components, country_code(source.country) or parse.country or "", bool(source.country))
    if source.country:
        components["country"] = source.country
    return components


def _relabel_country(components: dict[str, str], country: str, is_stated: bool) -> None:
    """The SG of Buchs SG is a canton, and a lone Luxembourg after a street is the city."""
    name = components["country"]
    if country_code(name) != country:
        if "province" not in components and is_province(name, country):
            components["province"] = components.pop("country")
        elif "unit" not in components and not country_code(name) and is_position(fold(name)):
            components["unit"] = components.pop("country")
        elif components.keys().isdisjoint(("city", "postcode", "province")) and country_code(name) and is_stated:
            components["city"] = name  # Guernsey, in an address that is said to be British
    elif components.keys().isdisjoint(("city", "postcode", "province")) and _is_a_town(name, country):
        components["city"] = name


def _is_a_town(name: str, country: str) -> bool:
    return any(fold(name) == fold(town.partition(" ")[0]) for town in rules_of(country).towns)


def _street_line(source: Source, parse: Parse, has_other_line: bool, join_parts: Join) -> dict[str, str]:
    """The components of the `street` field, which may also hold the number, a unit or a name."""
    text, number = source.street, source.number.strip()
    holds_number = bool(number) and _spaced(number) in _spaced(text)
    if parse.subparts and _is_no_street(text, parse.subparts):
        return {parse.subparts[0].label: text.strip()}
    person = _person_before_street(text, parse.subparts, has_other_line)
    if not _MORE_THAN_A_NAME(text):
        return {
            label: part.strip() for label, part in (("name", text[:person]), ("street", text[person:])) if part.strip()
        }
    spans = _spans_within(text, parse)
    if number and not holds_number and "," not in text and not person:  # then its digits belong to its name: Highway 7
        start = next(
            (start for start, _, label in spans if label == "unit" and start and not text[start].isdigit()), None
        )
        return {"street": text[:start].strip()} | ({"unit": text[start:].strip()} if start else {})
    return join_parts(
        [(label if label in _LINE_LABELS else "district", text[start:end]) for start, end, label in spans]
    )


def _spans_within(text: str, parse: Parse) -> list[tuple[int, int, str]]:
    return [(start, min(end, len(text)), label) for start, end, label in parse.spans if start < len(text)]


def _subparts_within(text: str, parse: Parse, labels: set[str]) -> list[Any]:
    """Those of the labels whose components were read from this text."""
    inside = [subpart for subpart in parse.subparts if subpart.start < len(text) and subpart.label in labels]
    return [replace(part, end=min(part.end, len(text)), text=text[part.start : part.end]) for part in inside]


def _spaced(text: str) -> str:
    """For finding whole words: each has a space on both sides."""
    return f" {' '.join(_WORDS(text.casefold()))} "


def country_in_text(parse: Parse) -> str:
    name = parse.components.get("country")
    if not name or (country_code(name) != parse.country and is_province(name, parse.country or "")):  # Georgia
        return ""
    return country_code(name)


def _is_no_street(text: str, subparts: Sequence[Subpart]) -> bool:
    """Whether a `street` field holds nothing but a placeholder or a care-of line."""
    inside = [subpart for subpart in subparts if subpart.sublabel in ("placeholder", "care_of")]
    return bool(inside) and not any(map(str.isalnum, text[: inside[0].start] + text[inside[0].end :]))


def _person_before_street(text: str, subparts: Sequence[Subpart], has_other_line: bool) -> int:
    """The end of a person's name that opens a `street` field, or 0. Streets bear such names, so one must be left."""
    if not subparts or subparts[0].sublabel not in PEOPLE or text[: subparts[0].start].strip():
        return 0
    first, words_left = subparts[0], len(text[subparts[0].end :].split())
    is_full_name = " " in first.text and (words_left > 1 or (has_other_line and not words_left))
    return first.end if is_full_name or first.sublabel == "care_of" else 0


def _names_only_people(subparts: Sequence[Subpart]) -> bool:
    return {subpart.sublabel for subpart in subparts if subpart.label == "name"} <= set(PEOPLE)
