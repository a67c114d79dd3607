"""Write labelled addresses: real and made-up parts, in each country's layouts, as people type them."""

from collections.abc import Sequence
from itertools import accumulate
from random import Random

from anyascii import anyascii

from sameplace_parser.labels import LABELS, SUBLABELS
from sameplace_parser.training import world
from sameplace_parser.training.ciphers import ciphered
from sameplace_parser.training.data_folder import DataFolder, is_held_out
from sameplace_parser.training.examples import Example, Row, TrainingDataError
from sameplace_parser.training.layouts import AREA, choose_layout
from sameplace_parser.training.slots import fill
from sameplace_parser.training.typing_habits import BREAK, Part, bare, type_out
from sameplace_parser.training.word_lists import CountryData
from sameplace_parser.training.writers import Writer, share, writers

_LABELLED_LINE_CHANCE = 0.02
_BARE_CHANCE = 0.36  # of a country with many rows
_CIPHER_CHANCE = 0.06
_WHOLE_PARTS = {"street": 1.0, "number": 0.92, "city": 1.0, "province": 0.5, "postcode": 0.8}
_MANY_ROWS = 2500
# The parts that are in Latin letters, where the language has others.
_ROMANISED = [*[()] * 45, *[(*LABELS, *SUBLABELS)] * 3, ("city", "province"), ("street",)]


class Generator:
    """The same folder, countries and seed give the same text."""

    def __init__(self, folder: DataFolder, countries: Sequence[str] | None = None, seed: int = 0) -> None:
        self.countries = tuple(sorted(countries or world.countries()))
        if unknown := sorted(set(self.countries) - set(world.countries())):
            raise TrainingDataError(f"unknown country code {unknown[0]!r}")
        self._random = Random(seed)
        self._data = {code: CountryData(folder, code) for code in self.countries}
        self._cumulative_shares = list(accumulate(map(share, self._data.values())))
        self._writers: dict[str, list[Writer]] = {}
        lines = [line for line in folder.lines() if line.country in self._data]
        self._lines = [line for line in lines if not is_held_out(line.text, 8)]
        self.held_out_lines = [line for line in lines if is_held_out(line.text, 8)]
        self.held_out_rows = [row for data in self._data.values() for row in data.held_out_rows[:400]]

    def examples(self, count: int) -> list[Example]:
        countries = self._random.choices(self.countries, cum_weights=self._cumulative_shares, k=count)
        return [self._example(country) for country in countries]

    def written(self, row: Row) -> Example:
        """Write a row out in one of its country's layouts, with none but its own parts."""
        draw = self._writer(row.country).grammar.draw
        pattern = draw("layout").replace("<road>", f"<name>, {draw('core')}, <unit>, <po_box>")
        pattern += "".join(f", <{label}>" for label in row.components if f"<{label}" not in pattern)
        return type_out(*fill(pattern, lambda label, _: row.components.get(label, "")), row.country, self._random)

    def retyped(self, line: Example) -> Example:
        """Keep a real line's words and order, and vary its case and commas."""
        parts: list[Part] = []
        reached = 0
        for start, end, label in line.spans:
            gap = line.text[reached:start]
            if parts and gap == "." + BREAK:
                parts[-1], gap = parts[-1]._replace(text=parts[-1].text + "."), BREAK
            parts.append(Part(gap, label, line.text[start:end]))
            reached = end
        return type_out(parts, line.text[reached:], line.country, self._random)

    def _writer(self, country: str | None) -> Writer:
        if country is None or country not in self._data:
            country = self._random.choices(self.countries, cum_weights=self._cumulative_shares)[0]
        if country not in self._writers:
            self._writers[country] = writers(self._data[country], self._random)
        return self._random.choice(self._writers[country])

    def _example(self, country: str) -> Example:
        random, chance, rows = self._random, self._random.random, self._data[country].rows
        if self._lines and chance() < _LABELLED_LINE_CHANCE:
            return self.retyped(random.choice(self._lines))
        # Few rows are used seldom, lest they be learned by rote.
        plenty = min(1.0, len(rows) / _MANY_ROWS)
        if chance() < _CIPHER_CHANCE:
            return ciphered(self._whole(country), random)
        if chance() < _BARE_CHANCE * plenty:
            return self._bare(country, random.choice(rows).components)
        real = random.choice(rows).components if chance() < 0.45 * plenty else {}
        if chance() < 0.5:
            real = {label: text for label, text in real.items() if chance() < 0.6}
            if "city" not in real:  # Berlin is the province of no other town
                real.pop("province", "")
        return self._typed(country, real)

    def _whole(self, country: str) -> Example:
        """A plain address with its street and town, mostly in a usual layout and with a usual postcode."""
        random, rows, draw = self._random, self._data[country].rows, self._writer(country).grammar.draw
        real = random.choice(rows).components if rows else {}
        labels = [label for label, likelihood in _WHOLE_PARTS.items() if random.random() < likelihood]
        pattern = draw("usual" if random.random() < 0.75 else "reordered").replace("<road>", draw("core"))
        if random.random() < 0.3:
            real = {**real, "postcode": draw("any_postcode")}
        if random.random() < 0.4:  # in many countries a province is named after a town
            real = {**real, "province": draw("listed_town")}
        parts, ending = fill(pattern, lambda label, _: (real.get(label) or draw(label)) if label in labels else "")
        if not parts:
            return self._typed(country, {})
        return bare(parts, country) if random.random() < 0.6 else type_out(parts, ending, country, random)

    def _bare(self, country: str, real: dict[str, str]) -> Example:
        """A row as the parsing paper writes it: lower case, no commas, and often with any of its fields lost."""
        random, draw = self._random, self._writer(country).grammar.draw
        parts = {label: draw(label) if label == "street" and random.random() < 0.3 else real[label] for label in real}
        fields = [label for label in ("street", *AREA) if label in parts]
        if len(fields) > 1 and random.random() < 0.65:
            for label in random.sample(fields, random.randrange(1, len(fields))):
                del parts[label]
        road = f"{draw('core')} <unit>" if "street" in parts else ""
        filled, _ = fill(draw("usual").replace("<road>", road), lambda label, _: parts.get(label, ""))
        return bare(filled, country) if filled else self._typed(country, real)

    def _typed(self, country: str, real: dict[str, str]) -> Example:
        random, chance = self._random, self._random.random
        writer = self._writer(country)
        draw = writer.grammar.draw
        pattern, area = choose_layout(writer, real, random)
        abbreviated, romanised = chance() < 0.25, () if writer.is_latin else random.choice(_ROMANISED)
        if "district" in area and chance() < 0.7:
            real = {**real, "city": draw("city_with_district"), "province": ""}
            if chance() < 0.05:  # a town's own centre, or a county that is named after it
                real["district"] = real["city"]
        elif chance() < writer.village_chance:
            real = {**real, **dict.fromkeys(("street", "city"), draw("listed_town"))}

        def text_of(label: str, rule: str) -> str:
            if label in AREA and label not in area:
                return ""
            text = draw(rule) if rule else real.get(label) or draw(label)
            if abbreviated and (label == "street" or (label == "city" and chance() < 0.3)):
                text = writer.abbreviations.vary(text, random)
            elif label == "unit" and text and (rule or label not in real):
                text = f"$door:{text}"  # unless its phrase marks it otherwise
            elif label == "postcode" and chance() < 0.15:
                text = _respaced(text, country)
            return anyascii(text) if label in romanised else text

        parts, ending = fill(pattern, text_of)
        if not parts:
            return self._typed(country, {})
        return type_out(parts, ending, country, random, chance() < writer.unspaced_chance)


def _respaced(postcode: str, country: str) -> str:
    if country in ("CZ", "SK", "SE", "GR") and postcode.isdigit():
        return f"{postcode[:3]} {postcode[3:]}"
    if country == "NL" and " " not in postcode:
        return f"{postcode[:4]} {postcode[4:]}"
    return postcode.replace(" ", "").replace("-", "")
