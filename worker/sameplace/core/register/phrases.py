"""A line as its numbers and its words in their order, and the comparison of two words."""

import re
from functools import cache, lru_cache

from msgspec import Struct
from rapidfuzz.distance import LCSseq

from sameplace.core.addresses.countries import rules_of
from sameplace.core.addresses.tables import table
from sameplace.core.addresses.text import word_set
from sameplace.core.addresses.vocabulary import Vocabulary, standard_vocabulary
from sameplace.core.matching.spelling import Spelling, is_known, typo

_TOKENS = re.compile(r"\d+|[a-z]+").findall
_HAS_VOWEL = re.compile("[aeiouy]").search
_SIGNS = frozenset(("no", "nr", "number", "blk"))  # before a house's number as well as a flat's
_SITES = frozenset(("estate", "park", "center", "centre", "village", "arcade", "market", "yard"))  # they number units
_MOST_WORDS = 40


class Phrase(Struct, frozen=True, gc=False):
    words: tuple[str, ...]
    marks: tuple[str, ...]  # numbers and their letters, without the postcode
    places: tuple[int, ...]  # for each mark, the count of words before it
    commas: frozenset[int]  # the same for each comma
    ends_in_unit: bool  # the last number follows a word such as Flat, which is not among the words

    @property
    def start(self) -> tuple[str, ...]:
        return self.marks[:1] if self.places[:1] == (0,) else self.words[:1]

    @property
    def numbered(self) -> tuple[str, ...]:
        """The words after the last number."""
        return self.words[self.places[-1] :] if self.places else ()


@lru_cache(maxsize=20_000)
def read_phrase(text: str, postcode: str, country: str) -> Phrase:
    vocabulary, signs = standard_vocabulary(rules_of(country).languages), _signs()
    words: list[str] = []
    marks: list[str] = []
    places, commas, ends_in_unit = [], set(), False
    for part in (",".join(text.rsplit(postcode, 1)) if postcode else text).split(","):
        start, previous = len(words), ""
        for token in _tokens(part, vocabulary):
            if token.isdigit() or (len(token) == 1 and (previous.isdigit() or previous in signs)):
                ends_in_unit &= not token.isdigit()
                while len(words) > start and words[-1] in signs:
                    ends_in_unit |= words.pop() not in _SIGNS
                marks.append(token.lstrip("0") or "0")
                places.append(start := len(words))
            elif token not in vocabulary.fillers and token not in _legal_forms():
                words.append(token)
            previous = token
        commas.add(len(words))
    return Phrase(tuple(words[:_MOST_WORDS]), tuple(marks), tuple(places), frozenset(commas), ends_in_unit)


@lru_cache(maxsize=20_000)
def _tokens(part: str, vocabulary: Vocabulary) -> tuple[str, ...]:
    text = " ".join(vocabulary.ordinal_endings.sub("", word) for word in vocabulary.fold(part).split())
    return tuple(vocabulary.numerals.get(token, token) for token in _TOKENS(text))


def has_word(words: tuple[str, ...], word: str, vocabulary: Vocabulary) -> bool:
    return word in words or any(is_same(word, one, vocabulary) or is_respelt(word, one, vocabulary) for one in words)


@lru_cache(maxsize=50_000)
def is_same(word: str, other: str, vocabulary: Vocabulary) -> bool:
    tables = (vocabulary.kinds, vocabulary.synonyms, vocabulary.directions)
    return any(words.get(word, word) == words.get(other, other) for words in tables)


@lru_cache(maxsize=50_000)
def is_respelt(word: str, other: str, vocabulary: Vocabulary) -> bool:
    """Mistyped, or shortened to what is no word: Hse, Gnd, Jln. Oak is not short for Oakwood."""
    short, long = sorted((word, other), key=len)
    if not (len(short) > 1 and len(long) - len(short) > 1 and short[0] == long[0]):
        return typo(word, other) <= Spelling.UNKNOWN_TYPO
    if short in house_words() or LCSseq.similarity(short, long) < len(short):
        return False
    if long in block_words() or long in unit_words():
        return len(short.removesuffix("s")) <= 4 or not is_known(short)
    is_taken = short in vocabulary.kinds or short in vocabulary.directions
    return not is_taken and (not _HAS_VOWEL(short, 1) or (len(short) > 2 and not is_known(short)))


@cache
def house_words() -> frozenset[str]:
    """They end the name of a block, a row or a single house."""
    return _words("houses", "blocks", "rows", "single")


@cache
def block_words() -> frozenset[str]:
    """They end a name before which a number is a unit's."""
    return house_words() | _SITES


@cache
def unit_words() -> frozenset[str]:
    words = _words("units", "door", "floor", "room", "sides", "positions")
    return frozenset(word for word in words if len(word) > 2) - house_words()


@cache
def _signs() -> frozenset[str]:
    return frozenset(word for word in _words("units", "door") if len(word) > 1) - house_words() | _SIGNS


@cache
def _legal_forms() -> frozenset[str]:
    return frozenset(word for word in _words("houses", "legal_forms") if len(word) > 2)


def _words(section: str, *lists: str) -> frozenset[str]:
    return word_set(" ".join(table("words")[section][name] for name in lists).replace(",", " "))
