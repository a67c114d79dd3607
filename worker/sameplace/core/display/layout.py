"""An address in its country's order, by the layouts of Google's libaddressinput, which `i18naddress` ships."""

import re
from functools import cache, lru_cache

from i18naddress import load_validation_data
from msgspec import Struct

from sameplace.core.addresses.countries import rules_of
from sameplace.core.display.spelling import is_latin

# A layout has %A for the street's lines, %D district, %C town, %S province, %Z postcode and %n for a new line.
_FIELD = re.compile(r"([^%]*)%([A-Z])")
_DEFAULT = "%A%n%Z %C"
_OLD_PREFIX = re.compile(r"[A-Z]{1,2}-?(?=%Z)")  # as in CH-8001, which the post offices no longer want
_FIXED_TOWN = re.compile(r"[A-ZÅ]{4,}")
MOST_LABEL_LINES = 6
_POSITIONS = "ADCSZ"


class Address(Struct, gc=False):
    """The parts that are shown, each ready to print."""

    street: str  # with the number, and any house name before them
    district: str
    town: str
    province: str
    postcode: str
    country: str

    def one_line(self) -> str:
        line = self.laid_out(", ")
        return f"{line}, {self.country}" if self.country else line

    def label_lines(self) -> list[str]:
        return self.laid_out("\n").split("\n") + ([_country_name(self.country)] if self.country else [])

    def laid_out(self, between_lines: str) -> str:
        street, district, town, province, postcode = self.street, self.district, self.town, self.province, self.postcode
        present = (
            street != "",
            district not in ("", town),
            town != "",
            province != "" and province != town,
            postcode != "",
        )
        template = _template(self.country, is_latin(street), present, between_lines)
        return template.format(street, district, town, province, postcode)


def street_line(name: str, number: str, street: str, country: str, between: str = " ") -> str:
    first, last = (number, street) if rules_of(country).number_first else (street, number)
    line = f"{first}{between}{last}" if first and last else first or last
    return f"{name}, {line}" if name and line else name or line


def shown_street(name: str, number: str, street: str, country: str) -> str:
    """`street_line` with the country's own punctuation."""
    rules = rules_of(country)
    between = ", " if rules.building_parts else "" if rules.compare_characters and not is_latin(street) else " "
    return street_line(name, number, street, country, between)


def shown_postcode(code: str, country: str) -> str:
    """A normalised postcode, with the spaces and hyphens of the country's examples.

    >>> shown_postcode("12000", "CZ"), shown_postcode("m6j1w6", "CA"), shown_postcode("00950", "PL")
    ('120 00', 'M6J 1W6', '00-950')
    """
    shape = _postcode_shapes(country).get(len(code)) if code.isalnum() else None
    return (shape.format(*code) if shape else code).upper()


@lru_cache(5_000)
def shown_province(path: str, country: str, latin: bool) -> str:
    """The name or code that the post uses for a normalised province, where the address needs one."""
    names = _provinces(country, latin) if path else {}
    return next((names[code] for code in reversed(path.split("/")) if code in names), "") if names else ""


@cache
def _template(country: str, latin: bool, present: tuple[bool, ...], between_lines: str) -> str:
    data = _country_data(country)
    layout = _OLD_PREFIX.sub("", (latin and data.get("lfmt")) or data.get("fmt", _DEFAULT))
    if "%C" not in layout and not _FIXED_TOWN.search(layout):  # the town is then a part of the street's lines
        layout = layout.replace("%A", "%A%n%C" if latin else "%C%A")
    if "%D" not in layout and rules_of(country).shows_district:
        layout = layout.replace("%A", "%A%n%D")
    if "%Z" not in layout:
        layout += "%n%Z"
    shown = {field for field, is_present in zip(_POSITIONS, present, strict=True) if is_present}
    lines = (_line(_FIXED_TOWN.sub(lambda town: town[0].title(), line), shown) for line in layout.split("%n"))
    is_unspaced = "lfmt" in data and not latin and rules_of(country).exact_names
    return (" " if is_unspaced and between_lines != "\n" else between_lines).join(filter(None, lines))


def _line(layout: str, shown: set[str]) -> str:
    """A field that is absent takes the punctuation before it along."""
    line = ""
    for position, (before, field) in enumerate(_FIELD.findall(layout)):
        if field in shown:
            line += f"{before if line or not position else before.lstrip(' ,-/')}{{{_POSITIONS.index(field)}}}"
        elif len(before) > 3:  # a town that is part of the layout
            line += before.rstrip()
    return line.strip() if "%" in layout else layout


@cache
def _postcode_shapes(country: str) -> dict[int, str]:
    examples = reversed(_country_data(country).get("zipex", "").split(","))
    return {
        sum(map(str.isalnum, example)): "" if example.isalnum() else re.sub(r"\w", "{}", example)
        for example in examples
    }


@cache
def _provinces(country: str, latin: bool) -> dict[str, str]:
    data = _country_data(country)
    if "S" not in data.get("require", "") or "sub_isoids" not in data:
        return {}
    names = (latin and data.get("sub_lnames")) or data["sub_keys"]
    return dict(zip(data["sub_isoids"].lower().split("~"), names.split("~"), strict=False))


@cache
def _country_name(code: str) -> str:
    import pycountry  # slow to load

    country = pycountry.countries.get(alpha_2=code)
    return str(getattr(country, "common_name", getattr(country, "name", code))).upper()


@cache
def _country_data(country: str) -> dict[str, str]:
    try:
        return dict(load_validation_data(country)[country])
    except ValueError:  # no country, or one that the library lacks
        return {}
