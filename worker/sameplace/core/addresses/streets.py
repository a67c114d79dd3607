"""A street as its name, its type and its direction."""

import re

from msgspec import Struct

from sameplace.core.addresses.text import PLACEHOLDERS
from sameplace.core.addresses.vocabulary import Endings, Vocabulary
from sameplace.core.matching.rarity import commonness, word_key

_MOST_WORDS = 12
_COMPASS, _LETTERED_KINDS = ("north", "south", "east", "west"), ("street", "avenue")
_LETTER_DIGIT_BORDER = re.compile(r"(?<=\d)(?=[a-z]{2})|(?<=[a-z])(?=\d)")  # 104A Street keeps its letter
_YEAR_OF_DATE = re.compile(r"^(\d\d? [a-z]+) 1\d{3}$")  # often left out: rue du 8 Mai 1945
_HAS_DIGIT = re.compile(r"\d").search
ROMAN = {
    "x" * tens + units: str(10 * tens + value)
    for tens in range(4)
    for value, units in enumerate(("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"))
    if len("x" * tens + units) > 1
}
_CHINESE_DIGITS = {digit: value for value, digit in enumerate("〇一二三四五六七八九")}
_CHINESE_NUMBER = re.compile(
    "(?:([二三四五六七八九]?)(十))?([一二三四五六七八九]?)(?=丁目|单元|[路街段巷弄条號号番栋棟幢楼樓层階])"
)


class Street(Struct, frozen=True, gc=False):
    name: str = ""
    kind: str = ""
    direction: str = ""
    needs_repair: bool = False


def read_street(text: str, vocabulary: Vocabulary) -> Street:
    folded = vocabulary.expand(vocabulary.fold(with_arabic_digits(text)))
    if _HAS_DIGIT(folded):
        folded = _LETTER_DIGIT_BORDER.sub(" ", vocabulary.ordinal_endings.sub("", vocabulary.name_route(folded)))
    words = (vocabulary.shorten_phrases(folded) if " " in folded else folded).split()
    if not words or folded in PLACEHOLDERS:
        return Street()
    if len(words) > _MOST_WORDS:  # no street is that long, and comparing word by word takes quadratic time
        words[_MOST_WORDS:] = ["".join(words[_MOST_WORDS:])]
    if text[-1] == "." and (ending := _cut_ending(words[-1], vocabulary)):
        words[-1] = words[-1][:-1] + ending
    words = _first_street(words, vocabulary)
    if words[-1].isdigit() and words[1:-1] in ([], ["no"]) and len(words[0]) > 1 and words[0] in vocabulary.kinds:
        return Street(words[-1].lstrip("0") or "0", vocabulary.kinds[words[0]])  # no saint in St 5, no north in No. 5
    if len(words) > 1 and words[1][0].isdigit() and len(words[0]) > 2:
        words[0] = vocabulary.sectors.get(words[0], words[0])
    is_qualified = len(words) > 2 and vocabulary.synonyms.get(words[-1], words[-1]) in vocabulary.contrasts
    if is_qualified and words[-2] in vocabulary.kinds:  # Mount Street Lower
        words.insert(0, words.pop())
    after = _take_direction(words, -1, vocabulary)
    kind = _take_kind(words, vocabulary)
    after = after or _take_direction(words, -1, vocabulary)
    before = _take_direction(words, 0, vocabulary)
    if before and not kind:
        kind = _take_kind(words, vocabulary)
    if kind and len(words) > 1 and same_kind(kind, vocabulary.kinds.get(words[-1], ""), vocabulary):
        del words[-1]  # Rue Queen Street
    if not kind:  # then the "St" of "Birch St Camp" is no saint
        words[1:] = [vocabulary.kinds.get(word, word) if len(word) > 1 else word for word in words[1:]]
        words[:-1] = [_with_full_ending(word, vocabulary.endings) for word in words[:-1]]
    # East St is not the E St that comes after D St. In W South St, either word may be the name.
    is_compass_point = kind in _LETTERED_KINDS and not (before or after) and words[0] in _COMPASS and not words[1:]
    name = words[0] if is_compass_point else " ".join(_name_words(words, vocabulary))
    return Street(
        _YEAR_OF_DATE.sub(r"\1", name) if name[-1].isdigit() else name,
        kind,
        after if after.startswith(before) else f"{before} {after}".strip(),
    )


def with_arabic_digits(text: str) -> str:
    """Write the numbers of blocks and sections in digits: 二段 is 2段."""

    def digits(match: re.Match[str]) -> str:
        tens, ten, units = match.groups()
        return str((_CHINESE_DIGITS.get(tens, 1) * 10 if ten else 0) + _CHINESE_DIGITS.get(units, 0) or "")

    return text if text.isascii() else _CHINESE_NUMBER.sub(digits, text)


def same_kind(a: str, b: str, vocabulary: Vocabulary) -> bool:
    return a == b or (a, b) in vocabulary.alike_kinds


def _cut_ending(word: str, vocabulary: Vocabulary) -> str:
    """The type that the g of "Lindeng." stands for. "Am Berg." only ends in a full stop."""
    ending = vocabulary.cut_endings.get(word[-1], "")
    is_whole = not ending or len(word) < 5 or word.endswith(vocabulary.endings.longest_first)
    return "" if is_whole or commonness(word_key(word)) >= commonness(word_key(word[:-1])) else ending


def _first_street(words: list[str], vocabulary: Vocabulary) -> list[str]:
    """A corner building may give its other address too: rue Royale / 22 rue Désirée."""
    if not vocabulary.kind_comes_last and words[0] in vocabulary.kinds:
        for i in range(2, len(words) - 2):
            if words[i].isdigit() and len(words[i + 1]) > 1 and words[i + 1] in vocabulary.kinds:
                return words[:i]
    return words


def _take_direction(words: list[str], end: int, vocabulary: Vocabulary) -> str:
    if len(words) < 2 or words[end] not in vocabulary.directions:
        return ""
    if end == -1 and len(words) == 2 and words[0] in vocabulary.kinds and not vocabulary.kind_comes_last:
        return ""
    if end == -1 and len(words) == 2 and vocabulary.kinds.get(words[0]) == "avenue":  # Avenue N
        return ""
    return vocabulary.directions[words.pop(end)]


def _take_kind(words: list[str], vocabulary: Vocabulary) -> str:
    usual, other = (-1, 0) if vocabulary.kind_comes_last and words[0] not in vocabulary.leading_kinds else (0, -1)
    if len(words) > 1:
        if words[usual] in vocabulary.kinds:
            return vocabulary.kinds[words.pop(usual)]
        # At the other end, "St" is a saint and a lone letter is an initial.
        if words[other] in vocabulary.kinds and words[other] not in vocabulary.synonyms and len(words[other]) > 1:
            return vocabulary.kinds[words.pop(other)]
        if words[-1] == "st":  # in any country's address written in English; no name ends in Saint
            del words[-1]
            return "street"
    return _take_ending(words, vocabulary.endings) or _take_mistyped_kind(words, usual, vocabulary)


def _take_mistyped_kind(words: list[str], usual: int, vocabulary: Vocabulary) -> str:
    if len(words) > 1:
        for end in (usual, -1 - usual):
            if words[end] in vocabulary.mistyped_kinds:
                return vocabulary.mistyped_kinds[words.pop(end)]
    return _take_ending(words, vocabulary.mistyped_endings)


def _take_ending(words: list[str], endings: Endings) -> str:
    last = words[-1]
    if not last.endswith(endings.longest_first):
        return ""
    ending = next(filter(last.endswith, endings.longest_first))
    if len(last) < len(ending) + 2:
        return ""
    words[-1] = last.removesuffix(ending)
    return endings.kinds[ending]


def _with_full_ending(word: str, endings: Endings) -> str:
    """Of a word that is not the street's last: Industriestr. A is Industriestraße A."""
    kind = _take_ending(stem := [word], endings)
    return stem[0] + kind


def _name_words(words: list[str], vocabulary: Vocabulary) -> list[str]:
    name: list[str] = []
    tens_in_words = False
    for word in words:
        if word in vocabulary.numerals:
            word = vocabulary.numerals[word]
            if tens_in_words and len(word) == 1:  # twenty first
                word = str(int(name.pop()) + int(word))
            tens_in_words = word.endswith("0")
        else:
            # Vinte e Cinco is 25, but Tenth and Fifth is a corner.
            tens_in_words = tens_in_words and word in ("e", "y", "et") and word in vocabulary.fillers
            if tens_in_words:
                continue
            if word.isdigit():
                word = word.lstrip("0") or "0"
            elif word in vocabulary.synonyms:
                word = vocabulary.synonyms[word]
            elif len(word) > 1:
                word = ROMAN.get(word) or vocabulary.kinds.get(word, word)
            elif name and name[-1].isdigit() and word not in vocabulary.fillers:
                word = name.pop() + word
        name.append(word)
    return [word for word in name if word not in vocabulary.fillers] or name
