"""Each field's canonical form. Streets, towns and numbers recur, so each is read once and kept in a bounded cache."""

from functools import cache, lru_cache

from msgspec.structs import replace

from sameplace.core.normalising import areas
from sameplace.core.normalising.countries import rules_of
from sameplace.core.normalising.numbers import read_number
from sameplace.core.normalising.repairs import street_needs_repair
from sameplace.core.normalising.streets import Street, read_street
from sameplace.core.normalising.units import read_unit
from sameplace.core.normalising.vocabulary import Vocabulary, standard_vocabulary
from sameplace.core.settings import Settings


class Fields:
    """Each reader takes the text and the country; give streets and towns in lower case, so that more are found."""

    def __init__(self, settings: Settings) -> None:
        self.street = lru_cache(100_000)(self._street)
        self.town = lru_cache(50_000)(self._town)
        self.number = lru_cache(30_000)(lambda text, country: read_number(text, rules_of(country)))
        self.postcode = lru_cache(50_000)(lambda text, country: areas.read_postcode(text, rules_of(country)))
        self.province = lru_cache(5_000)(areas.read_province)
        self.unit = lru_cache(5_000)(read_unit)
        own = settings.abbreviations
        by_languages = cache(lambda languages: Vocabulary(languages, own)) if own else standard_vocabulary
        self.vocabulary = cache(lambda country: by_languages(rules_of(country).languages))
        self._aliases = cache(lambda code: areas.town_aliases(code, self.vocabulary(code), settings.town_aliases))

    def _street(self, text: str, country: str) -> Street:
        vocabulary = self.vocabulary(country)
        street = read_street(text, vocabulary)
        return (
            replace(street, needs_repair=True) if street_needs_repair(text, rules_of(country), vocabulary) else street
        )

    def _town(self, text: str, country: str) -> tuple[str, str]:
        """The town, and the district written with it."""
        vocabulary, aliases = self.vocabulary(country), self._aliases(country)
        town, district = areas.split_town(text)
        town, district = areas.read_town(town, vocabulary), district and areas.read_town(district, vocabulary)
        return aliases.get(town, town), aliases.get(district, district)
