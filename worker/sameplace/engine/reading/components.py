"""The calls to the parser that give records their components and countries."""

from collections.abc import Sequence
from itertools import repeat

from sameplace.core.addresses.components import (
    components_of,
    country_in_text,
    has_fields,
    line_to_parse,
    without_placeholders,
)
from sameplace.core.addresses.country_names import country_code
from sameplace.core.errors import SameplaceError
from sameplace.core.events import Source
from sameplace.core.matching.likely_country import ALIKE, likelier_country
from sameplace.core.settings import Settings
from sameplace_parser import ModelError, Parse, Parser
from sameplace_parser.parser import join_parts

# The parser's reading, the components, the country unless it is only inferred, and a caveat for the answer's reason.
SplitAddress = tuple[Parse, dict[str, str], str, str]

_UNKNOWN_COUNTRY = "; the country was not recognised, and counts as absent"


def default_country(settings: Settings) -> str:
    code = country_code(settings.country or "")
    if settings.country and not code:
        raise SameplaceError(f"unknown default country {settings.country!r}: give an ISO code such as CZ, or a name")
    return code


def _second_opinion(parse: Parse) -> str:
    found = parse.components.get
    if not (province := found("province")):
        return ""
    code = found("postcode", "").partition("-")[0]
    if code and not code.isdigit():
        return ""
    return likelier_country(parse.country or "", found("city", ""), province, len(code))


class Splitter:
    def __init__(self, settings: Settings) -> None:
        try:
            self.parser = Parser(settings.model)
        except ModelError as error:
            raise SameplaceError(str(error)) from error

    def __call__(self, sources: Sequence[Source], spans_if: str | None = None) -> list[SplitAddress]:
        """With `spans_if`, a parse that lacks that label may have no spans."""
        if any_fields := any(map(has_fields, sources)):
            sources = [without_placeholders(source) if has_fields(source) else source for source in sources]
        countries = [country_code(source.country) for source in sources]
        caveats = [
            "" if code or not s.country.strip() else _UNKNOWN_COUNTRY
            for code, s in zip(countries, sources, strict=True)
        ]
        hints = [code or source.default_country or None for code, source in zip(countries, sources, strict=True)]
        lines = [line_to_parse(s.address or s.street, s) if any_fields else s.address for s in sources]
        parses = self.parser.parse_many(lines, hints, spans_if=None if any_fields else spans_if)
        if not all(countries):
            countries = [code or country_in_text(parse) for code, parse in zip(countries, parses, strict=True)]
            misled = [i for i, hint in enumerate(hints) if hint and countries[i] not in ("", hint)]
            better = {i: countries[i] for i in misled} | {
                i: code
                for i, parse in enumerate(parses)
                if parse.country in ALIKE and not (hints[i] or countries[i]) and (code := _second_opinion(parse))
            }
            for i, parse in self._parse_some(list(better), [lines[i] for i in better], list(better.values())).items():
                parses[i] = parse
            countries = [code or source.default_country for code, source in zip(countries, sources, strict=True)]
        both = [i for i, source in enumerate(sources) if source.street and source.address]
        street_lines = [line_to_parse(sources[i].street, sources[i]) for i in both]
        street_parses = self._parse_some(both, street_lines, [parses[i].country for i in both])
        components = map(
            components_of, sources, parses, map(street_parses.get, range(len(sources))), repeat(join_parts)
        )
        return list(zip(parses, components, countries, caveats, strict=True))

    def _parse_some(self, positions: list[int], lines: list[str], countries: Sequence[str | None]) -> dict[int, Parse]:
        return dict(zip(positions, self.parser.parse_many(lines, countries), strict=True)) if lines else {}
