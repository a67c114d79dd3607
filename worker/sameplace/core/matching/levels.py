"""Every way in which a part of an address can compare. The comparators return these, and the scorer weighs them."""

from typing import Literal

from sameplace.core.constants import Constants

# A level agrees, raises a doubt that the scorer weighs, or forbids the match. A circumstance counts only with a doubt.
Effect = Literal["agrees", "doubt", "veto", "circumstance"]


class Level(Constants):
    """Each has the part that it is about, its effect, and its text."""

    def __init__(self, part: str, effect: Effect, text: str) -> None:
        self.part, self.effect, self.text = part, effect, text
        self.rank = len(type(self).__members__)  # its position below, where a part's surer levels come first

    SILENT = "", "agrees", ""  # there is nothing to say of the part

    SAME_NUMBER = "number", "agrees", "same number"
    NO_NUMBER = "number", "agrees", "no number"
    STREET_NUMBER = "number", "doubt", "the building's street number"
    REGISTER_NUMBER = "number", "doubt", "one of the building's two numbers"
    START_OF_RANGE = "number", "doubt", "the first of a range of numbers"
    ONE_OF_LIST = "number", "doubt", "one of a list of numbers"
    END_OF_RANGE = "number", "doubt", "the last of a range of numbers"
    OVERLAPPING_RANGE = "number", "doubt", "ranges with one end in common"
    OPTIONAL_LETTER = "number", "doubt", "same number, with an optional letter"
    OPTIONAL_PART = "number", "doubt", "same number, with an optional part"
    NUMBER_MISSING = "number", "doubt", "number missing"
    NUMBER_UNCONFIRMED = "number", "veto", "only one has a number or a house name"
    OTHER_NUMBER = "number", "veto", "different numbers"

    SAME_NAME = "name", "agrees", "same house name"
    OTHER_BUILDING = "name", "agrees", "another name at the same number"
    SIMILAR_NAME = "name", "doubt", "similar house name"
    NAME_MOVED = "name", "doubt", "the same words, parted differently into name and street"
    OTHER_NAME = "name", "veto", "different house names"

    SAME_STREET = "street", "agrees", "same street"
    BOTH_BOXES = "street", "agrees", "both PO boxes"
    NO_STREET = "street", "doubt", "no street"
    STREET_MISSING = "street", "doubt", "street missing"
    STREET_OF_HOUSE = "street", "doubt", "another street for the same house and postcode"
    STREET_OF_NUMBER = "street", "doubt", "another street for a number that the town has once"
    STREET_SPACED = "street", "doubt", "street spaced differently"
    STREET_REORDERED = "street", "doubt", "street in another word order"
    STREET_MOVED = "street", "doubt", "the same words, parted differently into street and town"
    STREET_ABBREVIATED = "street", "doubt", "street abbreviated"
    STREET_SLIP = "street", "doubt", "street with letters swapped or doubled"
    STREET_TYPO = "street", "doubt", "street with a typo"
    STREET_UNKNOWN_TYPO = "street", "doubt", "a rare street with a typo"
    STREET_VARIANT = "street", "doubt", "two known spellings of a street's name"
    STREET_LOOSE_TYPO = "street", "doubt", "street with a large typo"
    STREET_LOOKALIKE = "street", "doubt", "two names that only look alike"
    STREET_UNCONFIRMED = "street", "veto", "only one has a street, and nothing else names the place"
    NOT_A_BOX = "street", "veto", "only one is a PO box"
    NOT_A_CROSSING = "street", "veto", "only one is a crossing"
    STREET_NUMBERED = "street", "veto", "street numbered differently"
    STREET_QUALIFIED = "street", "veto", "street qualified differently"
    OTHER_STREET = "street", "veto", "different streets"

    WITHOUT_TITLE = "words", "doubt", "a title or initial left out"
    WITHOUT_FIRST_NAME = "words", "doubt", "a first name left out"
    ONLY_SURNAME = "words", "doubt", "words before a surname left out"
    WITHOUT_COMMON_WORDS = "words", "doubt", "common words left out"
    WITHOUT_RARE_WORDS = "words", "doubt", "rare words left out"

    TYPE_MISSING = "type", "doubt", "type missing"
    TELLING_TYPE_MISSING = "type", "doubt", "type missing, and not the usual one"
    REQUIRED_TYPE_MISSING = "type", "doubt", "a type missing that is seldom left out"
    USUAL_TYPE = "type", "doubt", "Street in place of another type, at one point of a grid"
    OTHER_TYPE = "type", "veto", "different street types"

    DIRECTION_MISSING = "direction", "doubt", "direction missing"
    QUARTER_MISSING = "direction", "doubt", "the street's quarter missing"  # the В.О. of 5-я линия В.О.
    ADDED_DIRECTION = "direction", "veto", "only one has a direction"
    OTHER_DIRECTION = "direction", "veto", "different directions"

    SAME_TOWN = "town", "agrees", "same town"
    NO_TOWN = "town", "doubt", "no town"
    TOWN_MISSING = "town", "doubt", "town missing"
    TOWN_TYPO = "town", "doubt", "town written differently"
    TOWN_LOOSE_TYPO = "town", "doubt", "town with a large typo"
    TOWN_SHORTENED = "town", "doubt", "town shortened, or with its district"
    TOWN_EXTENDED = "town", "doubt", "one town's name continues the other's"
    TOWN_IS_DISTRICT = "town", "doubt", "one's town is the other's district"
    TOWN_PINNED = "town", "doubt", "another locality of the postcode"  # which covers one street
    OTHER_LOCALITY = "town", "doubt", "another locality of the postcode"
    NEIGHBOUR_TOWN = "town", "doubt", "another town of the postcode"
    TOWN_ERASED = "town", "veto", "the records that showed the place's town are gone"
    BOX_ANYWHERE = "town", "veto", "nothing shows that the PO boxes are in one town"
    OTHER_TOWN = "town", "veto", "different towns"

    SAME_DISTRICT = "district", "agrees", "same district"
    DISTRICT_MISSING = "district", "doubt", "district missing"
    DISTRICT_RENAMED = "district", "doubt", "another name for the district"
    OTHER_DISTRICT = "district", "veto", "different districts"

    SAME_PROVINCE = "province", "agrees", "same province"
    PROVINCE_RENAMED = "province", "doubt", "another name for the province"
    OTHER_PROVINCE = "province", "veto", "different provinces"

    SAME_POSTCODE = "postcode", "agrees", "same postcode"
    SHARED_POSTCODE = "postcode", "circumstance", "same postcode"  # several villages can share it
    NO_POSTCODE = "postcode", "doubt", "no postcode"
    POSTCODE_MISSING = "postcode", "doubt", "postcode missing"
    POSTCODE_OF_TOWN = "postcode", "doubt", "postcode missing, and the other's is in the town"
    NEXT_POSTCODE = "postcode", "doubt", "neighbouring postcode"
    MISTYPED_POSTCODE = "postcode", "doubt", "nearby or mistyped postcode"
    NEAR_POSTCODE = "postcode", "doubt", "another postcode of the area"
    WRONG_POSTCODE = "postcode", "doubt", "one postcode is not the town's"
    FAR_POSTCODE = "postcode", "doubt", "distant postcodes in one town and province"
    OTHER_POSTCODE = "postcode", "veto", "different postcodes"

    OTHER_COUNTRY = "country", "veto", "different countries"

    USUAL_STREET = "rarity", "circumstance", "several towns have such a street"
    COMMON_STREET = "rarity", "circumstance", "many towns have such a street"
    LOW_NUMBER = "size", "circumstance", "most streets reach that number"
    MIDDLE_NUMBER = "size", "circumstance", "many streets reach that number"
    STREETS_REPEAT = "country", "circumstance", ""  # a town can have two streets of one name
