"""An address against a register's entry: clustering's levels, with some vetoes turned into doubts.

A veto softens only where the words themselves, or the register's lack of the address's street, give a reason.
"""

from msgspec import Struct
from msgspec.structs import replace
from rapidfuzz.distance import Indel

from sameplace.core.addresses.countries import rules_of
from sameplace.core.addresses.houses import HIDDEN, read_house
from sameplace.core.addresses.numbers import offered_numbers
from sameplace.core.addresses.place import Place
from sameplace.core.addresses.vocabulary import standard_vocabulary
from sameplace.core.matching.area_levels import MISSING_POSTCODES, SAME_POSTCODES
from sameplace.core.matching.comparison import compare
from sameplace.core.matching.levels import Level
from sameplace.core.matching.rarity import commonness, town_key, word_key
from sameplace.core.register.clues import Clue, Evidence
from sameplace.core.register.names import is_other_house, is_same_business, numbers_other_place
from sameplace.core.register.numbers import compare_building_parts, compare_units, listed_numbers
from sameplace.core.register.phrases import Phrase, read_phrase
from sameplace.core.register.rows import Door, Site, line_of
from sameplace.core.register.words import Line, read_line
from sameplace.core.storage.rows import Leader

_ALIKE = 0.7  # the share of two streets' letters that are in common
_RARE_WORD = 3
_CLOSE_POSTCODES = (Level.NEXT_POSTCODE, Level.MISTYPED_POSTCODE, Level.NEAR_POSTCODE)
_HARMLESS_POSTCODES = (*SAME_POSTCODES, *MISSING_POSTCODES)
_KINDS_OF_ROUTES = ("", "highway", "route")
_STREETS_FOUND_OTHERWISE = (Clue.STREET_IN_LINE, Clue.STREET_OF_NAME, Clue.ROUTE_NAMED)
_MISSPELT = (
    Level.STREET_ABBREVIATED,
    Level.STREET_LOOKALIKE,
    Level.STREET_LOOSE_TYPO,
    Level.STREET_TYPO,
    Level.STREET_UNKNOWN_TYPO,
)
_UNIT_VETOES = (Clue.UNIT_MISSING, Clue.OTHER_UNIT)
_UNSURE_STREETS = (Level.NO_STREET, Level.STREET_MISSING, Clue.STREET_IN_LINE, Clue.STREET_ALIKE, Clue.TYPE_DIFFERS)
# They show that the parser cut the two lines differently.
_RECUT = (
    Clue.NUMBERS_MOVED,
    Clue.UNIT_MOVED,
    Clue.STREET_IN_LINE,
    Level.WITHOUT_RARE_WORDS,
    Level.WITHOUT_COMMON_WORDS,
)
_SAME_NAMES = (Level.SAME_STREET, Level.STREET_SPACED, Level.STREET_REORDERED, Level.BOTH_BOXES, Level.NO_STREET)


class Address(Struct, gc=False):
    """The address that is being matched."""

    place: Place
    text: str
    has_known_street: bool = False  # the register has this very street in its area
    has_known_postcode: bool = False  # and with its postcode
    compared: dict[Leader, list[Level]] = {}  # a wider search meets the same sites again

    def __post_init__(self) -> None:
        self.place = with_house_name(self.place)

    @property
    def line(self) -> Line:
        return read_line(self.text, self.place.components.get("postcode", ""), self.place.country)

    @property
    def phrase(self) -> Phrase:
        return read_phrase(self.text, self.place.components.get("postcode", ""), self.place.country)


def compare_site(address: Address, site: Site) -> list[tuple[Door, Evidence]]:
    """The entries of the site that are worth a look; at least one."""
    place, leader, doors = address.place, site.leader, site.doors
    if (levels := address.compared.get(leader)) is None:
        levels = address.compared[leader] = [level for level in compare(place, leader) if level.text]
    letters = ("", "")
    if rules_of(place.country).flat_letters:
        letters = _letter(place.number), _letter("".join(leader.numbers))
    if len(doors) > 1:
        doors = [door for door in doors if door.unit == place.unit] or doors
    units = [(door, compare_units(place.unit, door.unit, *letters)) for door in doors]
    if len(units) > 1:
        numbers = address.line.numbers
        units = [
            (door, unit)
            for door, unit in units
            if unit not in _UNIT_VETOES or (not place.unit and any(number in door.unit for number in numbers))
        ] or units[:1]
    return [(door, _Pair(address, leader, door, levels).evidence(unit)) for door, unit in units]


def with_house_name(place: Place) -> Place:
    """Clustering keeps only a hash of a name that may be a person's. A register is the user's own list of names."""
    if not place.house.startswith(HIDDEN):
        return place
    vocabulary = standard_vocabulary(rules_of(place.country).languages)
    return replace(place, house=read_house(place.components.get("name", ""), vocabulary).name or place.house)


def _unread(line: Line, other: Line, compared: str) -> list[str]:
    return [number for number in line.numbers if number not in other.numbers and number not in compared]


def _is_latin(text: str) -> bool:
    return not any(letter.isalpha() and letter >= "\u0370" and not "\u1e00" <= letter <= "\u1eff" for letter in text)


def _letter(number: str) -> str:
    return number[-1] if number[-1:].isalpha() and "-" not in number else ""


class _Pair:
    def __init__(self, address: Address, leader: Leader, door: Door, levels: list[Level]) -> None:
        self._address, self._place, self._leader, self._door, self._levels = (
            address,
            address.place,
            leader,
            door,
            levels,
        )

    @property
    def _theirs(self) -> Line:
        return read_line(line_of(self._door.entry.source), self._door.postcode, self._leader.country)

    def evidence(self, unit: Clue) -> Evidence:
        found: list[Level | Clue] = list(self._levels)
        for position, level in enumerate(self._levels):
            if level.effect == "veto":
                if (softened := self._softened(level)) is None:
                    return tuple(found)
                found[position] = softened
            elif level is Level.OTHER_BUILDING:
                found[position] = Clue.NAME_DIFFERS
        if any(one in found for one in _STREETS_FOUND_OTHERWISE):  # the type and direction are another name's
            found = [one for one in found if one.part not in ("type", "direction")]
        if self._address.has_known_street and any(map(_names_other_street, found)):
            found.append(Clue.OWN_STREET if any(one in found for one in _MISSPELT) else Clue.STREET_KNOWN)
        if self._is_namesake(found):
            found.append(Clue.NAMESAKE)
        if unit is not Clue.SILENT:
            found.append(self._unit(unit))
        if veto := self._other_house(found):
            found.append(veto)
        return (*found, *self._left_over(found))

    def _other_house(self, found: list[Level | Clue]) -> Clue | None:
        """Where houses have names, the parser may have cut off the words that tell two of them apart."""
        rules, leader = rules_of(self._place.country), self._leader
        if not rules.named_houses:
            return None
        has_other_postcode = any(one.part == "postcode" and one not in _HARMLESS_POSTCODES for one in found)
        lacks_street = Clue.STREET_LEFT_OUT in found and Level.SAME_POSTCODE not in found
        if lacks_street or (has_other_postcode and any(one in found for one in _UNSURE_STREETS)):
            return Clue.ELSEWHERE
        is_recut = any(one in found for one in _RECUT)
        if leader.numbers and not is_recut:
            return None
        ours, vocabulary = self._address.phrase, standard_vocabulary(rules.languages)
        theirs = read_phrase(line_of(self._door.entry.source), self._door.postcode, leader.country)
        if is_recut and numbers_other_place(ours, theirs, vocabulary):
            return Clue.NUMBER_ELSEWHERE
        is_other = Clue.NAME_OF_BUSINESS not in found and is_other_house(ours, theirs, vocabulary)
        return Clue.OTHER_HOUSE if is_other else None

    def _is_namesake(self, found: list[Level | Clue]) -> bool:
        """Whether the entry is on another street of that name. A postcode alone is too often wrong to show it."""
        if not any(
            one.part == "postcode" and one not in _HARMLESS_POSTCODES and one.effect == "doubt" for one in found
        ):
            return False
        if Clue.DISTRICT_DIFFERS in found:
            return True
        is_exact = rules_of(self._place.country).postcode_covers == "street"
        is_slip = Level.NEXT_POSTCODE in found or Level.MISTYPED_POSTCODE in found
        return is_exact and self._address.has_known_postcode and (not is_slip or Clue.STREET_KNOWN in found)

    def _unit(self, unit: Clue) -> Clue:
        place, number = self._place, "".join(self._leader.numbers)
        if unit is Clue.SAME_UNIT or (place.unit and self._door.unit):
            return unit
        if unit is Clue.UNIT_MISSING and self._door.unit.split()[0] in listed_numbers(number, self._theirs.text):
            return Clue.SILENT  # the parser took the first of a list for a unit
        return Clue.UNIT_MOVED if self._has_same_numbers(2 if place.number and number else 1) else unit

    def _softened(self, level: Level) -> Level | Clue | None:
        has_same_postcode = any(one in SAME_POSTCODES for one in self._levels)
        match level:
            case Level.OTHER_NUMBER | Level.NUMBER_UNCONFIRMED | Level.OTHER_NAME:
                return self._number(level)
            case Level.OTHER_TOWN:
                return Clue.TOWN_OF_POSTCODE if has_same_postcode else self._town()
            case Level.OTHER_DISTRICT:
                # A register names every entry's district, and not just where two streets share a name.
                return Clue.DISTRICT_DIFFERS if self._place.district else Level.DISTRICT_MISSING
            case Level.OTHER_PROVINCE:
                return Clue.PROVINCE_DIFFERS if has_same_postcode else None
            case Level.OTHER_POSTCODE:
                return None if Level.BOTH_BOXES in self._levels else Clue.POSTCODE_DIFFERS
            case Level.STREET_UNCONFIRMED:
                return Clue.STREET_IN_LINE if self._has_their_street() else Clue.STREET_LEFT_OUT
        if self._address.has_known_street:
            return None
        match level:
            case Level.OTHER_STREET | Level.STREET_NUMBERED | Level.STREET_QUALIFIED:
                return self._street(level)
            case Level.OTHER_TYPE:
                return Clue.TYPE_DIFFERS
            case Level.ADDED_DIRECTION:
                return Clue.DIRECTION_LEFT_OUT
        return None

    def _number(self, level: Level) -> Clue | None:
        place, leader, ours = self._place, self._leader, self._address.line
        number, house = "".join(leader.numbers[:1]), "".join(leader.houses[:1])
        if level is Level.OTHER_NUMBER:
            if rules_of(place.country).building_parts:
                return compare_building_parts(place.number, number)
            our_list, their_list = listed_numbers(place.number, ours.text), listed_numbers(number, self._theirs.text)
            if {*our_list, *offered_numbers(place.number)} & {*their_list, number} and (our_list or their_list):
                return Clue.NUMBER_LISTED
        if level is Level.OTHER_NAME and self._is_pinned():
            area = " ".join((place.town, place.district, *leader.towns, *leader.districts)).split()
            if is_same_business(place.house, house, area):
                return Clue.NAME_OF_BUSINESS
        if self._has_same_numbers(1 if level is Level.NUMBER_UNCONFIRMED else 2):
            return Clue.NUMBERS_MOVED if level is not Level.OTHER_NAME else None
        if not (place.house and house) and (ours.has(house) or self._theirs.has(place.house)):
            return None if place.number and number else Clue.NAME_IN_LINE
        return Clue.NAME_IN_LINE if self._starts_with_same_name() else None

    def _street(self, level: Level) -> Clue | None:
        place, street = self._place, "".join(self._leader.streets[:1])
        vocabulary = standard_vocabulary(rules_of(place.country).languages)
        ours, theirs = set(place.street.split()), set(street.split())
        if not place.kind and all(word in vocabulary.kinds or word in vocabulary.directions for word in ours):
            return Clue.STREET_LEFT_OUT
        if place.street == place.town and not place.kind:  # the village stands in for the street
            return Clue.STREET_LEFT_OUT
        if ours < theirs:
            return Clue.STREET_SHORTENED
        if level is not Level.STREET_QUALIFIED and self._has_their_street():
            return Clue.STREET_IN_LINE
        if self._starts_with_same_name():
            return Clue.STREET_OF_NAME
        our_digits, their_digits = ({word for word in words if word.isdigit()} for words in (ours, theirs))
        if our_digits and our_digits == their_digits and level is Level.OTHER_STREET:  # one road: CO-92, Highway 92
            return Clue.STREET_ALIKE
        if self._is_named_route(our_digits, their_digits):
            return Clue.ROUTE_NAMED
        if level is not Level.OTHER_STREET or rules_of(place.country).exact_names:
            return None
        short, long = sorted((place.street, street), key=len)
        is_alike = (
            (len(short) > 3 and long.startswith(short))
            or Indel.normalized_similarity(short, long) >= _ALIKE
            or any(len(word) > 3 and commonness(word_key(word)) <= _RARE_WORD for word in ours & theirs)
        )
        return Clue.STREET_ALIKE if is_alike and vocabulary.contrasts.isdisjoint(ours ^ theirs) else None

    def _is_named_route(self, our_digits: set[str], their_digits: set[str]) -> bool:
        """A long road has a number and a name, and its high house numbers seldom recur in one postcode."""
        kind = self._place.kind if our_digits else self._leader.kind
        is_route = bool(our_digits) != bool(their_digits) and kind in _KINDS_OF_ROUTES
        return is_route and len(self._place.stems[0]) > 3 and any(one in SAME_POSTCODES for one in self._levels)

    def _town(self) -> Clue | None:
        place, town = self._place, "".join(self._leader.towns[:1])
        if self._address.line.has(town) or self._theirs.has(place.town):
            vocabulary = standard_vocabulary(rules_of(place.country).languages)
            added = set(town.split()) ^ set(place.town.split())
            if added and all(word in vocabulary.contrasts or word in vocabulary.directions for word in added):
                return None  # East Windsor is not Windsor
            return Clue.TOWN_IN_LINE
        if any(level in self._levels for level in _CLOSE_POSTCODES):
            return Clue.TOWN_NEARBY
        if Level.OTHER_POSTCODE in self._levels or commonness(town_key(place.country, place.town)):
            return None
        is_foreign = _is_latin(place.components.get("street", "")) and not _is_latin(place.components.get("city", ""))
        return Clue.TOWN_FOREIGN if is_foreign else Clue.TOWN_UNKNOWN

    def _has_their_street(self) -> bool:
        """The name of a town or a number that is the house's own shows nothing."""
        street, place = "".join(self._leader.streets[:1]), self._place
        if street == place.town or street in place.stems:
            return False
        return self._address.line.has(street) and not (street.isdigit() and place.street.isdigit())

    def _has_same_numbers(self, least: int) -> bool:
        ours, theirs = self._address.line, self._theirs
        is_same = bool(ours.numbers) and ours.numbers == theirs.numbers and ours.letters == theirs.letters
        in_street = sum(map(str.isdigit, self._place.street.split()))
        return is_same and len(ours.numbers) + len(ours.letters) - in_street >= least

    def _is_pinned(self) -> bool:
        return Level.SAME_POSTCODE in self._levels and rules_of(self._place.country).postcode_covers == "street"

    def _starts_with_same_name(self) -> bool:
        """A house with no number, in a postcode of one street."""
        if not self._is_pinned():
            return False
        ours, theirs = self._address.line, self._theirs
        if ours.numbers or theirs.numbers or not ours.words:
            return False
        names = [name for name in (self._place.house, *self._leader.houses) if name]
        return ours.words[0] == "".join(theirs.words[:1]) and any(ours.has(name) and theirs.has(name) for name in names)

    def _left_over(self, found: list[Level | Clue]) -> list[Clue]:
        """What the parser passed over may tell two entries apart. Each word counts once, so not in a doubted part."""
        doubted = {one.part for one in found if one.effect in ("doubt", "veto")}
        if not doubted.isdisjoint(("number", "unit", "street", "words")):
            return []
        ours, theirs, clues = self._address.line, self._theirs, []
        place, leader = self._place, self._leader
        more = _unread(ours, theirs, f"{place.number} {place.district} {place.town}")
        fewer = _unread(theirs, ours, " ".join(leader.numbers + leader.districts + leader.towns))
        if more or fewer:
            clues.append(Clue.OTHER_NUMBERS if more and fewer else Clue.MORE_NUMBERS if more else Clue.FEWER_NUMBERS)
        if ours.letters - theirs.letters and theirs.letters - ours.letters:
            clues.append(Clue.OTHER_LETTERS)
        known = f"{self._place.identity()} {' '.join(self._leader.streets + self._leader.towns)}"
        lacking = ((ours, theirs), (theirs, ours))
        if all(any(word not in other.words and word not in known for word in one.words) for one, other in lacking):
            clues.append(Clue.OTHER_WORDS)
        return clues


def _names_other_street(level: Level | Clue) -> bool:
    if level.part == "street":
        return level not in _SAME_NAMES
    return level.part in ("words", "direction") or level is Clue.TYPE_DIFFERS
