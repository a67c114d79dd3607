"""A record's components and country: the parser's reading, overruled by the fields that the sender gave."""

import re
from collections.abc import Sequence

from sameplace.core.errors import SameplaceError
from sameplace.core.events import Source
from sameplace.core.normalising.countries import country_code, is_province
from sameplace.core.settings import Settings
from sameplace_parser import ModelError, Parse, Parser

# The parser's reading, the components, the country unless it is only inferred, and a caveat for the answer's reason.
Split = tuple[Parse, dict[str, str], str, str]

_UNKNOWN_COUNTRY = "; the country was not recognised, and counts as absent"
_FIELDS = ("number", "unit", "city", "province", "postcode")
_LINE_LABELS = ("number", "street", "unit", "po_box", "name", "note", "district")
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

    def __call__(self, sources: Sequence[Source]) -> list[Split]:
        given = [country_code(source.country) for source in sources]
        hints = [code or source.default_country or None for code, source in zip(given, sources, strict=True)]
        parses = self.parser.parse_many([source.address or _line(source) for source in sources], hints)
        return list(map(self._split, sources, given, parses))

    def _split(self, source: Source, country: str, parse: Parse) -> Split:
        caveat = ""
        if not country:
            caveat = _UNKNOWN_COUNTRY if source.country.strip() else ""
            country = _country_in_text(parse)
            if country and source.default_country not in ("", country):
                parse = self.parser.parse(source.address or _line(source), country)
            country = country or source.default_country
        components = parse.components
        if source.street or source.city or source.postcode or source.number or source.unit or source.province:
            components = self._with_fields(source, parse)
        if source.country:
            components["country"] = source.country
        return parse, components, country, caveat

    def _with_fields(self, source: Source, parse: Parse) -> dict[str, str]:
        components = dict(parse.components) if source.address else {}
        if source.street.strip():
            line = self.parser.parse(_line(source), parse.country) if source.address else parse
            components |= _street_line(source, line)
        if source.city.strip() and (town := components.get("city")) and "street" not in components:
            components.setdefault("district", town)  # "Drásov 32" in the town given
        return components | {field: value for field in _FIELDS if (value := getattr(source, field).strip())}


def _line(source: Source) -> str:
    """The fields as one line. What follows the street helps the parser to read it, and to tell the country."""
    return ", ".join(filter(None, (source.street, source.city, source.province, source.postcode)))


def _street_line(source: Source, parse: Parse) -> dict[str, str]:
    """The components of the `street` field, which may also hold the number, a unit or a name."""
    text, number = source.street, source.number.strip()
    holds_number = bool(number) and re.search(rf"(?<!\w){re.escape(number)}(?!\w)", text) is not None
    if not _MORE_THAN_A_NAME(text) or (number and not holds_number and "," not in text):
        return {"street": text.strip()}
    pieces: dict[str, list[str]] = {}
    for start, end, label in parse.spans:
        if start < len(text):
            pieces.setdefault(label if label in _LINE_LABELS else "district", []).append(text[start:end])
    return {label: " ".join(texts) for label, texts in pieces.items()}


def _country_in_text(parse: Parse) -> str:
    name = parse.components.get("country")
    if not name or (country_code(name) != parse.country and is_province(name, parse.country or "")):  # Georgia
        return ""
    return country_code(name)
