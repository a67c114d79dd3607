"""The word lists that the phrases of one country and language can name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from random import Random
from typing import Any

from sameplace_parser.training import templates, world
from sameplace_parser.training.data_folder import DataFolder, is_held_out
from sameplace_parser.training.examples import Row

_DICTIONARIES = {
    "street_type": "street_types",
    "unit_type": "unit_types_numbered",
    "level_type": "level_types_numbered",
    "box_type": "post_office",
    "place_type": "place_names",
    "company_type": "company_types",
    "stair_type": "staircases",
    "side_word": "unit_directions",
}
_COMMON_LANGUAGES = ["de", "fr", "es", "it", "nl", "pl", "pt", "cs", "ru"]
_FEWEST_TO_SPLICE = 500
_LARGE = 400_000  # people
_BRACKETED_TOWNS = ("DE", "CH")  # "Halle (Saale)" is the name itself
_SUBURBS_LISTED = ("DE",)  # after their town, as in "Varel Dangast"
_NO_TOWNS_LISTED = ("SG", "PH", "BD", "CA")  # their gazetteers name streets, offices or parts of towns


class CountryData:
    """What the data folder holds on one country, read when first needed."""

    def __init__(self, folder: DataFolder, code: str) -> None:
        self.folder = folder
        self.code = code
        self.rows: list[Row] = []
        self.held_out_rows: list[Row] = []
        for row in folder.rows(code):
            (self.held_out_rows if is_held_out(row.components.get("street", "")) else self.rows).append(row)

    def values(self, label: str) -> list[str]:
        return [row.components[label] for row in self.rows if label in row.components]

    @cached_property
    def streets(self) -> list[str]:
        return sorted({*self.values("street"), *(s for s in self.folder.streets(self.code) if not is_held_out(s))})

    @cached_property
    def listed(self) -> dict[str, list[str]]:
        places = self.folder.places(self.code)
        columns = {name: {place[name] for place in places} for name in ("city", "province", "district", "postcode")}
        postcodes = {code.split(" CEDEX")[0] for code in columns.pop("postcode")}
        listed = {name: _tidied(names) for name, names in columns.items()}
        listed["suburb"] = []
        if self.code in _SUBURBS_LISTED:
            listed["city"], listed["suburb"] = _towns_and_suburbs(listed["city"])
        if self.code in _BRACKETED_TOWNS:
            listed["city"] += sorted(name for name in columns["city"] if name.endswith(")"))
        return {"postcode": sorted(postcodes - {""}), **listed}


class WordLists:
    def __init__(self, data: CountryData, language: str, script: str, faker_locales: list[str]) -> None:
        self._data = data
        self._language = language
        self._script = script
        self._faker_locales = faker_locales

    def __call__(self, name: str) -> list[str]:
        data, code, language = self._data, self._data.code, self._language
        if name in world.FAKER_LISTS:
            words = [word for locale in self._faker_locales for word in world.faker_list(locale, name)]
            if name == "company":  # a surname alone is a person
                words = [word for word in words if " " in word or self._script != "LATIN"]
            return self._own(word.title() if name == "word" else word for word in words)
        if name in _DICTIONARIES:
            return self._own(forms[0].title() for forms in data.folder.dictionary(language, _DICTIONARIES[name]))
        states = data.folder.states.get(code, {})
        layouts = templates.layouts(data.folder.templates, code, language)
        lists: dict[str, Callable[[], list[str]]] = {
            "real_street": lambda: self._own(data.streets),
            "real_city": lambda: self._own(data.values("city")),
            "real_province": lambda: self._own(data.values("province")),
            "real_postcode": lambda: data.values("postcode"),
            "real_number": lambda: data.values("number"),
            "number_range": lambda: _ranges("-"),
            "number_list": lambda: _ranges(",") + _ranges(";")[:1000],
            "spaced_range": lambda: _ranges(" "),
            "foreign_first_name": lambda: world.names_from_everywhere("first_name"),
            "foreign_last_name": lambda: world.names_from_everywhere("last_name"),
            "english_given_name": world.english_given_names,
            "english_word": lambda: [word.title() for word in world.faker_list("en_US", "word") if len(word) > 3],
            "spliced_street": self._spliced_streets,
            "street_word": self._street_words,
            "listed_town": lambda: self._own([] if code in _NO_TOWNS_LISTED else data.listed["city"]) or self._towns(),
            "listed_suburb": lambda: data.listed["suburb"],
            "listed_province": lambda: self._own(data.listed["province"]),
            "listed_postcode": lambda: data.listed["postcode"] or self._shaped_postcodes(),
            "shaped_postcode": self._shaped_postcodes,
            "listed_county": lambda: self._own(data.listed["district"]),
            "rural_county": lambda: sorted(set(self("listed_county")) - set(self("listed_town"))),
            "any_town": self._towns,
            "unlisted_town": lambda: sorted(set(self._towns()) - {*data.listed["city"], *self._big_towns()}),
            "invented_town": self._invented_towns,
            "foreign_town": lambda: [name for town in self._large_towns() for name in town["alternatenames"] if name],
            "big_town": self._big_towns,
            "subdivision": lambda: self._own(world.subdivisions(code, language)),
            "region1": lambda: self._own(world.regions(code, 1)),
            "region2": lambda: self._own(world.regions(code, 2)),
            "region3": lambda: self._own(world.regions(code, 3)),
            "state": lambda: self._own(n if isinstance(n, str) else n.get("default", "") for n in states.values()),
            "state_code": lambda: list(states),
            "alpha2": lambda: [code],
            "alpha3": lambda: [world.countries()[code]["iso3"]],
            "english_country": lambda: [*world.country_names(code, ["en"]), world.countries()[code]["name"]],
            "local_country": lambda: world.country_names(code, [language]),
            "foreign_country": lambda: world.country_names(code, _COMMON_LANGUAGES),
            "templated_layout": lambda: [layout for layout, _ in layouts],
            "templated_core": lambda: [core for _, core in layouts],
        }
        return lists[name]()

    def _own(self, words: Iterable[str]) -> list[str]:
        """Keep the words in the language's script."""
        return [word for word in words if word and (_script(word[0]) or _script(word[-1])) in (self._script, "")]

    def _street_words(self) -> list[str]:
        """The words of real streets, less the street types and particles that are the commonest."""
        counts = Counter(word for street in self._own(self._data.streets) for word in street.title().split())
        most = max(20, len(self._data.streets) // 150)
        words = [word for word, count in counts.items() if count < most and len(word) > 3 and word.isalpha()]
        return words if len(words) > 200 else words + self("last_name")

    def _spliced_streets(self) -> list[str]:
        """Real streets with other rare words in them, so that long names are read by their form and not by rote."""
        random, streets = Random(0), self._own(self._data.streets)
        if len(streets) <= _FEWEST_TO_SPLICE or not (rare := dict.fromkeys(self._street_words())):
            return []
        words = [*rare, *self("last_name"), *random.sample(towns := self("invented_town"), min(len(towns), len(rare)))]
        return [
            " ".join(random.choice(words) if word in rare else word for word in street.title().split())
            for street in random.choices(streets, k=30_000)
        ]

    @cached_property
    def _town_names(self) -> list[tuple[list[str], int]]:
        latin = self._script == "LATIN"
        named = [
            ([town["name"]] if latin else self._own(town["alternatenames"])[:3], town["population"])
            for town in world.towns()[self._data.code]
        ]
        return [(names, population) for names, population in named if names]

    def _towns(self) -> list[str]:
        return [name for names, _ in self._town_names for name in names]

    def _big_towns(self) -> list[str]:
        """Towns repeated by size, and once each the other names of the largest (Praha, Prague, Prag)."""
        weighted = [
            n for names, size in self._without_boroughs() for n in names * int((size / 8000) ** 0.7 / len(names))
        ]
        others = [name for town in self._large_towns() for name in self._own(town["alternatenames"])]
        others = [name for name in others if name.istitle() and name.isalpha()]
        return weighted + others[:: len(others) * 8 // (len(weighted) + 1) + 1] or self._towns()

    def _without_boroughs(self) -> list[tuple[list[str], int]]:
        """GeoNames lists boroughs among its towns. Where the gazetteer has most towns, it tells them apart."""
        listed = {*self._data.listed["city"], *self._data.values("city")}
        kept = [(names, size) for names, size in self._town_names if size > _LARGE or not listed.isdisjoint(names)]
        return kept if len(kept) > 0.6 * len(self._town_names) else self._town_names

    def _large_towns(self) -> list[Any]:
        return [town for town in world.towns()[self._data.code] if town["population"] > _LARGE]

    def _invented_towns(self) -> list[str]:
        """Halves of two real names, standing for the many places that no list has."""
        random, names = Random(0), [name for name in self("listed_town") if name.isalpha()]
        pairs = [(random.choice(names), random.choice(names)) for _ in range(min(len(names) * 8, 30_000))]
        return [first[: (len(first) + 1) // 2] + second[len(second) // 2 :] for first, second in pairs]

    def _shaped_postcodes(self) -> list[str]:
        random = Random(0)
        return [
            code[0] + re.sub(r"\d", lambda _: str(random.randrange(10)), code[1:])
            for code in world.postcode_examples(self._data.code) * 50
        ]


@cache
def _ranges(dash: str) -> list[str]:
    """Near numbers on one side of a street: only their nearness tells "88 92" from a flat and a number."""
    random = Random(0)
    firsts = [int(2000 ** random.uniform(0.1, 1)) for _ in range(5000)]
    return [f"{first}{dash}{first + random.choice((2, 2, 2, 2, 4, 4, 6, 1))}" for first in firsts]


@cache
def _script(character: str) -> str:
    return unicodedata.name(character, " ").split(" ")[0] if character.isalpha() else ""


def _towns_and_suburbs(names: list[str]) -> tuple[list[str], list[str]]:
    known = set(names)
    cuts = {name: name.partition(" ") for name in names}
    suburbs = {name: rest for name, (town, _, rest) in cuts.items() if town in known and rest[:1].isupper()}
    return [name for name in names if name not in suburbs], sorted(set(suburbs.values()))


def _tidied(names: Iterable[str]) -> list[str]:
    """Gazetteers add post offices' numbers, parts of towns and second spellings to a name."""
    parts = {re.sub(r"\s*[(,].*|[\s\d-]+$", "", part) for name in names for part in name.split(" / ")}
    return sorted(part for part in parts if part and part.count(" ") < 5)
