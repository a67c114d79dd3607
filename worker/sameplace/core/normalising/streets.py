"""A street as its name, its type and its direction."""

import re

from msgspec import Struct

from sameplace.core.normalising.text import PLACEHOLDERS
from sameplace.core.normalising.vocabulary import Endings, Vocabulary

_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th|ere?|i?eme|re|de|ste|ia|go|ogo|[aeio])\b|(?<=\d) (?:th|nd|ia|i|go|eme)\b")
_LETTER_DIGIT_BORDER = re.compile(r"(?<=\d)(?=[a-z])|(?<=[a-z])(?=\d)")
_YEAR_OF_DATE = re.compile(r"^(\d\d? [a-z]+) 1\d{3}$")  # often left out: rue du 8 Mai 1945
_HAS_DIGIT = re.compile(r"\d").search
_ROMAN = {
    "x" * tens + units: str(10 * tens + value)
    for tens in range(4)
    for value, units in enumerate(("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"))
    if len("x" * tens + units) > 1
}
_CHINESE_DIGITS = {digit: value for value, digit in enumerate("〇一二三四五六七八九")}
_CHINESE_NUMBER = re.compile("(?:([二三四五六七八九]?)(十))?([一二三四五六七八九]?)(?=丁目|段|巷|弄|条|號|号|番)")


class Street(Struct, frozen=True, gc=False):
    name: str = ""
    kind: str = ""
    direction: str = ""
    needs_repair: bool = False


def read_street(text: str, vocabulary: Vocabulary) -> Street:
    folded = vocabulary.expand(vocabulary.fold(with_arabic_digits(text)))
    if _HAS_DIGIT(folded):
        folded = _LETTER_DIGIT_BORDER.sub(" ", _ORDINAL.sub("", folded))
    words = vocabulary.shorten_phrases(folded).split()
    if not words or folded in PLACEHOLDERS:
        return Street()
    after = _take_direction(words, -1, vocabulary)
    kind = _take_kind(words, vocabulary)
    after = after or _take_direction(words, -1, vocabulary)
    before = _take_direction(words, 0, vocabulary)
    if before and not kind:
        kind = _take_kind(words, vocabulary)
    if not kind:  # then the "St" of "Birch St Camp" is no saint
        words[1:] = [vocabulary.kinds.get(word, word) if len(word) > 1 else word for word in words[1:]]
    name = " ".join(_name_words(words, vocabulary))
    return Street(_YEAR_OF_DATE.sub(r"\1", name) if name[-1].isdigit() else name, kind, before + after)


def with_arabic_digits(text: str) -> str:
    """Write the numbers of blocks and sections in digits: 二段 is 2段."""

    def digits(match: re.Match[str]) -> str:
        tens, ten, units = match.groups()
        return str((_CHINESE_DIGITS.get(tens, 1) * 10 if ten else 0) + _CHINESE_DIGITS.get(units, 0) or "")

    return text if text.isascii() else _CHINESE_NUMBER.sub(digits, text)


def _take_direction(words: list[str], end: int, vocabulary: Vocabulary) -> str:
    if len(words) < 2:
        return ""
    if words[end] not in vocabulary.directions:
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
            tens_in_words = False
            if word.isdigit():
                word = word.lstrip("0") or "0"
            elif word in vocabulary.synonyms:
                word = vocabulary.synonyms[word]
            elif len(word) > 1:
                word = _ROMAN.get(word) or vocabulary.kinds.get(word, word)
        name.append(word)
    return [word for word in name if word not in vocabulary.fillers] or name
