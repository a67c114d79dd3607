"""A record's components and country: the parser's reading, overruled by the fields that the sender gave."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from sameplace.core.addresses.country_names import country_code
from sameplace.core.addresses.provinces import is_province
from sameplace.core.errors import SameplaceError
from sameplace.core.events import Source
from sameplace.core.placeholders import is_placeholder
from sameplace.core.settings import Settings
from sameplace.engine.subparts import is_no_street, names_only_people, person_before_street
from sameplace_parser import ModelError, Parse, Parser, Subpart
from sameplace_parser.parser import join_parts

# The parser's reading, the components, the country unless it is only inferred, and a caveat for the answer's reason.
SplitAddress = tuple[Parse, dict[str, str], str, str]

_UNKNOWN_COUNTRY = "; the country was not recognised, and counts as absent"
_FIELDS = ("number", "unit", "city", "province", "postcode")
_LINE_LABELS = ("number", "street", "unit", "po_box", "name", "note", "district")
_WORDS = re.compile(r"\w+").findall
_MORE_THAN_A_NAME = re.compile(r"[\d,;(]").search


def default_country(settings: Settings) -> str:
    code = country_code(settings.country or "")
    if settings.country and not code:
        raise SameplaceError(f"unknown default country {settings.country!r}: give an ISO code such as CZ, or a name")
    return code


class Splitter:
    def __init__(self, settings: Settings) -> None:
        try:
            self.parser = Parser(settings.model)
        except ModelError as error:
            raise SameplaceError(str(error)) from error

    def __call__(self, sources: Sequence[Source]) -> list[SplitAddress]:
        sources = [_without_placeholders(source) if _has_fields(source) else source for source in sources]
        countries = [country_code(source.country) for source in sources]
        caveats = [
            "" if code or not s.country.strip() else _UNKNOWN_COUNTRY
            for code, s in zip(countries, sources, strict=True)
        ]
        hints = [code or source.default_country or None for code, source in zip(countries, sources, strict=True)]
        lines = [_line(source.address or source.street, source) for source in sources]
        parses = self.parser.parse_many(lines, hints)
        if not all(countries):
            countries = [code or _country_in_text(parse) for code, parse in zip(countries, parses, strict=True)]
            misled = [i for i, hint in enumerate(hints) if hint and countries[i] not in ("", hint)]
            for i, parse in self._parse_some(
                misled, [lines[i] for i in misled], [countries[i] for i in misled]
            ).items():
                parses[i] = parse
            countries = [code or source.default_country for code, source in zip(countries, sources, strict=True)]
        both = [i for i, source in enumerate(sources) if source.street and source.address]
        street_lines = [_line(sources[i].street, sources[i]) for i in both]
        street_parses = self._parse_some(both, street_lines, [parses[i].country for i in both])
        components = map(_components, sources, parses, map(street_parses.get, range(len(sources))))
        return list(zip(parses, components, countries, caveats, strict=True))

    def _parse_some(self, positions: list[int], lines: list[str], countries: Sequence[str | None]) -> dict[int, Parse]:
        return dict(zip(positions, self.parser.parse_many(lines, countries), strict=True))


def _has_fields(source: Source) -> str:
    return source.street or source.city or source.postcode or source.number or source.unit or source.province


def _without_placeholders(source: Source) -> Source:
    """A field that holds "N/A", "-" or 0 must not win over the text."""
    return replace(source, **{field: "" for field in ("street", *_FIELDS) if is_placeholder(getattr(source, field))})


def _line(text: str, source: Source) -> str:
    """The text with the area's fields after it: they help the parser to read it, and to tell the country."""
    if not (source.city or source.postcode or source.province):
        return text
    # A street can be named after its town, so only the postcode, or the town at the end, shows a whole address.
    words = _spaced(text)
    is_whole = source.address and (_spaced(source.postcode) in words or words.endswith(_spaced(source.city)))
    return text if is_whole else ", ".join(filter(None, (text, source.city, source.province, source.postcode)))


def _components(source: Source, parse: Parse, street_parse: Parse | None) -> dict[str, str]:
    components = parse.components
    if _has_fields(source):
        line_parse = street_parse or replace(parse)
        parse.spans = _spans_within(source.address, parse)
        components = join_parts([(label, source.address[start:end]) for start, end, label in parse.spans])
        line = _street_line(source, line_parse, "street" in components) if source.street.strip() else {}
        if "name" in components and line_parse.subparts and names_only_people(line_parse.subparts):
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
    if source.country:
        components["country"] = source.country
    return components


def _street_line(source: Source, parse: Parse, has_other_line: bool) -> dict[str, str]:
    """The components of the `street` field, which may also hold the number, a unit or a name."""
    text, number = source.street, source.number.strip()
    holds_number = bool(number) and _spaced(number) in _spaced(text)
    if parse.subparts and is_no_street(text, parse.subparts):
        return {parse.subparts[0].label: text.strip()}
    person = person_before_street(text, parse.subparts, has_other_line)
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


def _subparts_within(text: str, parse: Parse, labels: set[str]) -> list[Subpart]:
    """Those of the labels whose components were read from this text."""
    inside = [subpart for subpart in parse.subparts if subpart.start < len(text) and subpart.label in labels]
    return [replace(part, end=min(part.end, len(text)), text=text[part.start : part.end]) for part in inside]


def _spaced(text: str) -> str:
    """For finding whole words: each has a space on both sides."""
    return f" {' '.join(_WORDS(text.casefold()))} "


def _country_in_text(parse: Parse) -> str:
    name = parse.components.get("country")
    if not name or (country_code(name) != parse.country and is_province(name, parse.country or "")):  # Georgia
        return ""
    return country_code(name)
