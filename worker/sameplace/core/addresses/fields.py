"""Each field's canonical form. Streets, towns and numbers recur, so each is read once and kept in a bounded cache."""

import re
from functools import cache, lru_cache

from msgspec.structs import replace

from sameplace.core.addresses import areas
from sameplace.core.addresses.countries import rules_of
from sameplace.core.addresses.memo import Memo
from sameplace.core.addresses.numbers import read_number
from sameplace.core.addresses.provinces import read_province
from sameplace.core.addresses.repairs import street_needs_repair
from sameplace.core.addresses.streets import Street, read_street, with_arabic_digits
from sameplace.core.addresses.text import characters
from sameplace.core.addresses.units import read_unit
from sameplace.core.addresses.vocabulary import Vocabulary, standard_vocabulary
from sameplace.core.settings import Settings

_AFTER_DIVISION = re.compile("(?<=..[区區县縣镇])|(?<=街道)")  # a smaller one may follow, or be left out


class Fields:
    """Each reader takes the text and the country; give streets and towns in lower case, so that more are found."""

    def __init__(self, settings: Settings) -> None:
        self.street = Memo(150_000, self._street)
        self.town = Memo(75_000, self._town)
        self.district = Memo(30_000, self._district)
        self.number = Memo(50_000, lambda text, country: read_number(text, rules_of(country)))
        self.postcode = Memo(75_000, lambda text, country: areas.read_postcode(text, rules_of(country)))
        self.province = Memo(10_000, read_province)
        self.unit = lru_cache(5_000)(read_unit)
        own = settings.abbreviations
        by_languages = cache(lambda languages: Vocabulary(languages, own)) if own else standard_vocabulary
        self.vocabulary = cache(lambda country: by_languages(rules_of(country).languages))
        self._aliases = cache(lambda code: areas.town_aliases(code, self.vocabulary(code), settings.town_aliases))

    def _street(self, text: str, country: str) -> Street:
        vocabulary, rules = self.vocabulary(country), rules_of(country)
        street = read_street(text, vocabulary)
        if rules.compare_characters:  # they stand in for the type
            street = replace(street, kind=characters(with_arabic_digits(text)) or street.kind)
        return replace(street, needs_repair=True) if street_needs_repair(text, rules, vocabulary) else street

    def _town(self, text: str, country: str) -> tuple[str, str]:
        """The town, and the district written with it."""
        vocabulary, aliases = self.vocabulary(country), self._aliases(country)
        typed, district = areas.split_town(text)
        town = areas.read_town(typed, vocabulary)
        if not vocabulary.regions.isdisjoint(town.split()):
            return "", " ".join(word for word in town.split() if word not in vocabulary.regions)
        rules = rules_of(country)
        town = aliases.get(town) or (rules.compare_characters and characters(typed).removesuffix("市")) or town
        if district:
            return town, self._district(district, country)
        return town, areas.district_number(typed)

    def _district(self, text: str, country: str) -> str:
        if rules_of(country).compare_characters and characters(text):
            text = with_arabic_digits(text)
            names = map(characters, _AFTER_DIVISION.sub(" ", text).split())
            return " ".join(filter(None, (*names, areas.district_number(text))))
        name = areas.read_district(text, self.vocabulary(country))
        return self._aliases(country).get(name, name)
