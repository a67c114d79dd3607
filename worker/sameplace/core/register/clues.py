"""What a closed world adds to the levels of `core/matching/`. A clue has a part, an effect and a text, as they do."""

from sameplace.core.constants import Constants
from sameplace.core.matching.levels import Effect, Level


class Clue(Constants):
    def __init__(self, part: str, effect: Effect, text: str) -> None:
        self.part, self.effect, self.text = part, effect, text

    SILENT = "", "agrees", ""

    NUMBER_LISTED = "number", "doubt", "a number inside a range or a list"
    NUMBERS_MOVED = "number", "doubt", "the same numbers, parted differently"
    NUMBER_ELSEWHERE = "number", "veto", "the same number in another block or street"
    LETTER_MISSING = "number", "doubt", "the building's letter left out"
    LETTER_NOT_LISTED = "number", "doubt", "a building's letter that the entry lacks"
    PART_MISSING = "number", "doubt", "the building's part left out"
    PART_NOT_LISTED = "number", "doubt", "a building's part that the entry lacks"
    PART_RENAMED = "number", "doubt", "the building's part written differently"

    NAME_IN_LINE = "name", "doubt", "the house's name among the other's words"
    NAME_OF_BUSINESS = "name", "doubt", "the same name but for the trade or the town"
    OTHER_HOUSE = "name", "veto", "different house names"
    NAME_DIFFERS = "name", "doubt", "another name at the same number"

    STREET_IN_LINE = "street", "doubt", "the entry's street among the address's words"
    STREET_OF_NAME = "street", "doubt", "another street for the same house name and postcode"
    ROUTE_NAMED = "street", "doubt", "a road's number for its name"
    STREET_SHORTENED = "street", "doubt", "part of the street's name left out"
    STREET_ALIKE = "street", "doubt", "a similar street, where the register lacks the address's"
    STREET_LEFT_OUT = "street", "doubt", "no street, and the same number"
    TYPE_DIFFERS = "type", "doubt", "another street type, where the register lacks the address's"
    DIRECTION_LEFT_OUT = "direction", "doubt", "direction missing"

    TOWN_IN_LINE = "town", "doubt", "one's town among the other's words"
    TOWN_OF_POSTCODE = "town", "doubt", "another town with the same postcode"
    TOWN_FOREIGN = "town", "doubt", "the town in another script than the street"
    TOWN_NEARBY = "town", "doubt", "another town with a close postcode"
    TOWN_UNKNOWN = "town", "doubt", "a locality in place of the town"
    DISTRICT_DIFFERS = "district", "doubt", "another district"
    PROVINCE_DIFFERS = "province", "doubt", "another province with the same postcode"
    POSTCODE_DIFFERS = "postcode", "doubt", "another postcode"
    ELSEWHERE = "postcode", "veto", "neither street nor postcode is the same"
    NAMESAKE = "postcode", "veto", "another street of that name"

    SAME_UNIT = "unit", "agrees", "same unit"
    SAME_DOOR = "unit", "doubt", "same unit, with more detail on one side"
    ROOM_OF_UNIT = "unit", "doubt", "a room of the unit"
    SAME_FLOOR = "unit", "doubt", "a unit on the same floor"
    UNIT_MOVED = "unit", "doubt", "the unit's number among the other's words"
    UNIT_NOT_LISTED = "unit", "doubt", "the building's entry, as the register lacks the unit"
    UNIT_MISSING = "unit", "veto", "the entry is a unit, and the address names none"
    OTHER_UNIT = "unit", "veto", "different units"

    SAME_WORDS = "line", "agrees", "same numbers, and same words around them"
    WORDS_FIT = "line", "doubt", "same numbers, and the words around them fit"
    MORE_NUMBERS = "line", "doubt", "a further number in the address"
    FEWER_NUMBERS = "line", "doubt", "a further number in the entry"
    OTHER_NUMBERS = "line", "doubt", "further numbers that differ"
    OTHER_LETTERS = "line", "doubt", "further letters that differ"
    OTHER_WORDS = "line", "doubt", "further words that differ"

    NEAR = "distance", "agrees", "coordinates agree"
    NOT_NEAREST = "distance", "doubt", "another entry is nearer"
    FAR = "distance", "veto", "coordinates far apart"

    OWN_STREET = "street", "veto", "a similar street, though the register has the address's own"
    STREET_KNOWN = "register", "circumstance", "the register has the address's own street"


Evidence = tuple[Level | Clue, ...]
