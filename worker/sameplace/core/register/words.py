"""An address as bare words and numbers, whatever labels the parser gave them."""

import re
from functools import lru_cache

from msgspec import Struct

from sameplace.core.addresses.countries import rules_of
from sameplace.core.addresses.vocabulary import Vocabulary, standard_vocabulary
from sameplace.core.matching.spelling import Spelling, edit_between

_TOKENS = re.compile(r"\d+|[a-z]+").findall


class Line(Struct, frozen=True, gc=False):
    text: str
    numbers: tuple[str, ...]  # in their order, without the postcode
    letters: frozenset[str]  # that stand alone
    words: tuple[str, ...]

    def has(self, name: str) -> bool:
        """Whether it holds each word of a normalised name, perhaps with a typo or a glued street type."""
        return bool(name) and all(map(self._has_word, name.split()))

    def _has_word(self, word: str) -> bool:
        if word in self.words or word in self.numbers or word in self.letters:
            return True
        return len(word) > 3 and any(
            other.startswith(word) or (other[0] == word[0] and edit_between(word, other) <= Spelling.TYPO)
            for other in self.words
        )


@lru_cache(maxsize=20_000)
def read_line(text: str, postcode: str, country: str) -> Line:
    vocabulary = standard_vocabulary(rules_of(country).languages)
    before, found, after = text.rpartition(postcode) if postcode else ("", "", text)
    tokens = _TOKENS(vocabulary.ordinal_endings.sub("", vocabulary.fold(f"{before} {after}" if found else text)))
    return Line(
        text,
        tuple(token.lstrip("0") or "0" for token in tokens if token.isdigit()),
        frozenset(token for token in tokens if len(token) == 1 and token.isalpha()),
        tuple(filter(None, (_word(token, vocabulary) for token in tokens if len(token) > 1 and token.isalpha()))),
    )


@lru_cache(maxsize=50_000)
def _word(token: str, vocabulary: Vocabulary) -> str:
    return "" if token in vocabulary.fillers else vocabulary.kinds.get(token) or vocabulary.synonyms.get(token, token)
