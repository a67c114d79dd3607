"""Write labelled addresses: real and made-up parts, in each country's layouts, as people type them."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate
from random import Random

from anyascii import anyascii

from sameplace_parser.training import world
from sameplace_parser.training.data_folder import DataFolder, is_held_out
from sameplace_parser.training.examples import Example, Row
from sameplace_parser.training.typing_habits import BREAK, Part, type_out
from sameplace_parser.training.word_lists import CountryData
from sameplace_parser.training.writers import Writer, share, writers

_LABELLED_LINE_CHANCE = 0.025
_SLOT = re.compile(r"(\(?)<(\w+)(?::(\w+))?>(\)?)")
_AREA = ("district", "city", "province", "postcode", "country")
_NAME_PLACES = [*["<name>, <road>"] * 8, "<road>, <name>", "<name> - <road>", "<road> (<name>)"]
_NOTE_PLACES = [*["{} (<note>)"] * 4, "{}, <note>", "{}, <note>", "{} - <note>"]


class Generator:
    """The same folder, countries and seed give the same text."""

    def __init__(self, folder: DataFolder, countries: Sequence[str] | None = None, seed: int = 0) -> None:
        self.countries = tuple(sorted(countries or world.countries()))
        self._random = Random(seed)
        self._data = {code: CountryData(folder, code) for code in self.countries}
        self._cumulative_shares = list(accumulate(map(share, self._data.values())))
        self._writers: dict[str, list[Writer]] = {}
        lines = [line for line in folder.lines() if line.country in self._data]
        self._lines = [line for line in lines if not is_held_out(line.text, 8)]
        self.held_out_lines = [line for line in lines if is_held_out(line.text, 8)]
        self.held_out_rows = [row for data in self._data.values() for row in data.held_out_rows[:400]]

    def examples(self, count: int) -> list[Example]:
        random = self._random
        return [
            self.retyped(random.choice(self._lines))
            if self._lines and random.random() < _LABELLED_LINE_CHANCE
            else self._write(country, self._real_parts(country))
            for country in random.choices(self.countries, cum_weights=self._cumulative_shares, k=count)
        ]

    def written(self, row: Row) -> Example:
        """Write a row out in one of its country's layouts, with none but its own parts."""
        country = row.country if row.country in self._data else self._random.choice(self.countries)
        writer = self._writer(country)
        extras = [f"<{label}>" for label in ("unit", "po_box") if label in row.components]
        road = BREAK.join(["<name>", writer.grammar.draw("core"), *extras, "<note>"])
        layout = writer.grammar.draw("layout").replace("<road>", road)
        parts, ending = _fill(layout, lambda label, _: row.components.get(label, ""))
        parts = (
            parts
            or _fill(BREAK.join(f"<{label}>" for label in _AREA), lambda label, _: row.components.get(label, ""))[0]
        )
        return type_out(parts, ending, row.country, self._random)

    def retyped(self, line: Example) -> Example:
        """Keep a real line's words and order, and vary its case and commas."""
        parts, reached = [], 0
        for start, end, label in line.spans:
            gap = line.text[reached:start]
            kept, comma, _ = gap.partition(BREAK)
            if comma and parts and gap.endswith(BREAK):
                parts[-1], gap = Part(*parts[-1][:2], parts[-1].text + kept), BREAK
            parts.append(Part(gap, label, line.text[start:end]))
            reached = end
        return type_out(parts, line.text[reached:], line.country, self._random)

    def _writer(self, country: str) -> Writer:
        if country not in self._writers:
            self._writers[country] = writers(self._data[country], self._random)
        return self._random.choice(self._writers[country])

    def _real_parts(self, country: str) -> dict[str, str]:
        """A real row, less some parts to be made anew. Few rows are used seldom, lest they be learned by rote."""
        rows, chance = self._data[country].rows, self._random.random
        if chance() >= min(0.55, len(rows) / 2500):
            return {}
        parts = self._random.choice(rows).components
        return parts if chance() < 0.6 else {label: text for label, text in parts.items() if chance() < 0.6}

    def _write(self, country: str, real: dict[str, str]) -> Example:
        random, chance = self._random, self._random.random
        writer = self._writer(country)
        draw = writer.grammar.draw
        layout, area = self._layout(writer, real)
        abbreviated, romanised = chance() < 0.25, not writer.is_latin and chance() < 0.05

        def text_of(label: str, rule: str | None) -> str:
            if label in _AREA and label not in area:
                return ""
            if label == "city" and "district" in area:
                rule = "city_with_district"
            text = draw(rule) if rule else real.get(label) or draw(label)
            if abbreviated and (label == "street" or (label == "city" and chance() < 0.3)):
                text = writer.abbreviations.vary(text, random)
            elif label == "postcode" and chance() < 0.12:
                text = _respaced(text, country)
            return anyascii(text) if romanised else text

        parts, ending = _fill(layout, text_of)
        if not parts:
            return self._write(country, {})
        return type_out(parts, ending, country, random, chance() < writer.unspaced_chance)

    def _layout(self, writer: Writer, real: dict[str, str]) -> tuple[str, set[str]]:
        """Choose a layout, and which parts of the area the address names."""
        random, chance, draw = self._random, self._random.random, writer.grammar.draw
        layout = draw("layout")
        road = draw("with_unit" if "unit" in real else "road")
        area = {"city"}
        for label, likelihood in (
            ("postcode", 0.88),
            ("province", 0.9 if "province" in real else writer.province_chance),
            ("district", writer.district_chance),
            ("country", 0.14),
        ):
            if chance() < likelihood:
                area.add(label)

        completeness = chance()
        if completeness < 0.09:
            area.clear()
        elif completeness < 0.3:
            area = {label for label in sorted(area) if chance() < 0.55}
            if "city" not in area:
                area.discard("district")
            if area and chance() < 0.45:
                return layout.replace("<road>", ""), area
        if chance() < 0.06 and "<name" not in road:
            if layout.startswith("<road>") or chance() < 0.5:
                road = random.choice(_NAME_PLACES).replace("<road>", road)
            else:
                layout = "<name>, " + layout
        if chance() < 0.035:
            place = random.choice(_NOTE_PLACES)
            layout, road = (place.format(layout), road) if chance() < 0.65 else (layout, place.format(road))
        return layout.replace("<road>", road), area


@lru_cache(maxsize=50_000)
def _slots(layout: str) -> list[tuple[str, str, str, str | None, str]]:
    """Each slot as its separator, opening bracket, label, rule and closing bracket."""
    pieces = _SLOT.split(layout)
    return [(pieces[at], *pieces[at + 1 : at + 5]) for at in range(0, len(pieces) - 1, 5)]  # type: ignore[misc]


def _fill(layout: str, text_of: Callable[[str, str | None], str]) -> tuple[list[Part], str]:
    """Return the parts that have a text, and what closes the last. A missing part leaves its break behind."""
    parts: list[Part] = []
    closing, broken = "", False
    for separator, opening, label, rule, closer in _slots(layout):
        broken = broken or "," in separator
        if text := text_of(label, rule):
            before = " (" if opening else BREAK if broken else separator or " "
            parts.append(Part(closing + before if parts else opening, label, text))
            closing, broken = closer, False
    return parts, closing


def _respaced(postcode: str, country: str) -> str:
    if country in ("CZ", "SK", "SE", "GR") and postcode.isdigit():
        return f"{postcode[:3]} {postcode[3:]}"
    return postcode.replace(" ", "").replace("-", "")
