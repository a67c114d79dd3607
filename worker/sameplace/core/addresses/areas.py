"""Towns, districts and postcodes in canonical form."""

import re
from collections.abc import Mapping
from itertools import pairwise

from sameplace.core.addresses.countries import Rules, rules_of
from sameplace.core.addresses.streets import ROMAN
from sameplace.core.addresses.text import PLACEHOLDERS, fold, groups, to_ascii
from sameplace.core.addresses.vocabulary import Vocabulary

_DISTRICT_NUMBER = re.compile(r"\b\d+[a-z]{0,3}\b|\d+")
_ROMAN_DISTRICT = re.compile(rf"(?<=[a-z]) (i|v|x|{'|'.join(ROMAN)})( ker(?:ulet)?)?$")
_NUMBER_IN_NAME = re.compile(r"(?<!\d)0?([1-9]\d?)(?!\d)")
_LAST_PART = re.compile(r"(?:[(/]| - )([^(/]+)$")
_DIGITS_AFTER_WORD = re.compile(r"(?<=[a-z]{2})(?=\d)")
_BEFORE_GRID_SQUARE = re.compile(r"\bsector\.(?=[a-z]\.\d)")  # F-8 is a sector without saying so
_NUMBERS = {"i": "1", "v": "5", "one": "1", "two": "2", "three": "3", "four": "4", "five": "5"}  # Phase One
_NOT_ALPHANUMERIC = re.compile(r"[^a-z0-9]+")
_NOT_DIGIT = re.compile(r"\D+")


def split_town(text: str) -> tuple[str, str]:
    """A town and the district written with it: "Loučka (Nový Jičín)", "Brno, Líšeň"."""
    town, _, district = text.partition(",")
    if not district and (bracketed := _LAST_PART.search(text)):
        district = bracketed[1]
    return (town, district) if town.strip() else (district, "")


def read_town(text: str, vocabulary: Vocabulary) -> str:
    folded = vocabulary.fold(text)
    if folded in PLACEHOLDERS:
        return ""
    if not folded.isalpha():
        folded = _DISTRICT_NUMBER.sub("", _ROMAN_DISTRICT.sub("", folded))
    words = vocabulary.drop_town_noise(folded).split() or folded.split()
    town = " ".join([vocabulary.synonyms.get(word, word) for word in words])
    if text.isascii() or not vocabulary.town_endings:
        return town
    first, _, ward = town.partition(" ")  # 성남시 분당구
    return f"{_without_ending(first, vocabulary)} {_without_ending(ward, vocabulary)}".strip() or town


def _without_ending(name: str, vocabulary: Vocabulary) -> str:
    return name.removesuffix(next(filter(name.endswith, vocabulary.town_endings), "")).strip()


def district_number(text: str) -> str:
    """Of Dublin 15, Sector 7 or Budapest XV; a Cedex number is the sorting office's."""
    if text.isalpha() and text.isascii():
        return ""
    if (roman := _ROMAN_DISTRICT.search(fold(text))) and (roman[1] in ROMAN or roman[2]):
        return ROMAN.get(roman[1], roman[1])
    found = _NUMBER_IN_NAME.search(to_ascii(text))
    return found[1] if found and "cedex" not in text else ""


def town_aliases(country: str, vocabulary: Vocabulary, own: Mapping[str, str]) -> dict[str, str]:
    """Each other name of a town, as `read_town` gives it, with the name that is compared."""
    aliases = groups(",".join(rules_of(country).towns), lambda name: read_town(name, vocabulary))
    for alias, name in own.items():
        town = read_town(name, vocabulary)
        aliases[read_town(alias, vocabulary)] = aliases.get(town, town)
    aliases.pop("", None)
    return aliases


def read_district(text: str, vocabulary: Vocabulary) -> str:
    """Its words, with each number or letter joined to those beside it and to its sector's word: `f.8.1`, `phase.2`."""
    folded = vocabulary.without_area_words(text)
    if (typed := vocabulary.fold(text)) in PLACEHOLDERS:  # but XX. kerület is the twentieth district
        return ""
    words = [kind] if typed != folded and (kind := vocabulary.area_kinds.get(typed.partition(" ")[0])) else []
    takes_code = False
    typed_words = _DIGITS_AFTER_WORD.sub(" ", vocabulary.ordinal_endings.sub("", folded)).split()
    for word, following in pairwise([*typed_words, ""]):
        is_numeral = takes_code and not following.isdigit()  # the I of I-8 is a letter
        word = (is_numeral and _NUMBERS.get(word)) or ROMAN.get(word, word).lstrip("0") or "0"
        if word in vocabulary.sectors and not (takes_code and len(word) == 1 and "." not in words[-1]):
            words.append(vocabulary.sectors[word])
            takes_code = True
        elif takes_code and is_code(word):
            words[-1] += word if word.isalpha() and words[-1][-1].isdigit() else f".{word}"  # 22-B is 22B
        elif word not in vocabulary.fillers:
            words.append(word if len(word) == 1 else vocabulary.synonyms.get(word, word))
            takes_code = is_code(word)
    kept = (word for word in words if word not in vocabulary.sectors.values() or word in vocabulary.contrasts)
    return _BEFORE_GRID_SQUARE.sub("", " ".join(kept))


def is_code(word: str) -> bool:
    """Whether it is a number or a letter, and so no name."""
    return not word.isalpha() or (len(word) == 1 and word.isascii())


def read_postcode(text: str, rules: Rules) -> str:
    code = digits = to_ascii(text)
    if not code.isdigit():
        code = _NOT_ALPHANUMERIC.sub("", code)
        digits = _NOT_DIGIT.sub("", code)
    if not digits.strip("0"):
        return ""
    if length := rules.postcode_digits:
        return (
            digits.zfill(length)
            if len(digits) == length - 1
            else digits[:length]
            if len(digits) > min(3, length - 1)
            else ""
        )
    if rules.inward_codes:
        return "" if code[0].isdigit() else f"{code[:-3]} {code[-3:]}" if len(code) > 4 else code
    return code


def postcode_area(postcode: str, rules: Rules) -> str:
    return postcode.partition(" ")[0] if rules.inward_codes else postcode[: rules.postcode_area]


def postcode_town(postcode: str, rules: Rules) -> str:
    """The part that tells the town."""
    return postcode.partition(" ")[0][: rules.postcode_town]
