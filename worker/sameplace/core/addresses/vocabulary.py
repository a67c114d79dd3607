"""The words of one country's languages, ready for look-up."""

import re
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from itertools import permutations

from sameplace.core.addresses.tables import table
from sameplace.core.addresses.text import Fold, fold, groups, replacer, word_set

_LONG_WORD = 6  # letters from which a type or direction is still recognised with a typo


class Endings:
    """Street types that are glued to a name."""

    def __init__(self, kinds: dict[str, str]) -> None:
        self.kinds = kinds
        self.longest_first = tuple(sorted(kinds, key=len, reverse=True))


class Vocabulary:
    """`data/languages.toml` explains each table."""

    def __init__(self, languages: str, abbreviations: Mapping[str, str]) -> None:
        self._tables = [table("languages")[language] for language in (*languages.split(), "all")]
        spellings = groups(self._tables[0].get("spellings", ""))
        self._respell = replacer({old: new for old, new in spellings.items() if old != new}, whole_words=False)
        self.short_names = bool(self._tables[0].get("short_names"))
        self.kind_comes_last = self._tables[0].get("kind_at") == "last"
        self.kinds, self.endings = self._groups("kinds"), Endings(self._groups("endings"))
        self.cut_endings = self._groups("cut_endings")
        self.directions, self.synonyms = self._groups("directions"), self._groups("synonyms")
        self.fillers, plain = self._words("fillers"), self._words("plain")
        # Beside German spellings, Italian "due" folds to French "du".
        self.numerals = {word: digits for word, digits in self._groups("numerals").items() if word not in self.fillers}
        self.telling_kinds = frozenset(self.kinds.values()) - plain if plain else frozenset()
        self.side_kinds, self.articles = self._words("side_kinds"), self._words("articles")
        self.titles, self.contrasts = self._words("titles"), self._words("contrasts")
        # After a space, "st" and "rd" are street types, and "e" is a direction.
        ordinals = self._words("ordinals")
        spaced = [
            ending for ending in ordinals - self.fillers if ending not in self.kinds and ending not in self.directions
        ]
        self.ordinal_endings = re.compile(rf"(?<=\d)(?:{'|'.join(ordinals)}| (?:{'|'.join(spaced)}))\b")
        self.name_route = replacer(self._groups("routes"), before=r" ?\d")
        self.motorways = self._words("motorways")
        self.number_signs = self._words("signs") | self._words("signs", fold)  # a number is not respelt
        self.plots, self.sectors = self._groups("plots"), self._groups("sectors")
        self.area_kinds = self._groups("area_kinds")
        self.offshoots, self.near = self._words("offshoots"), self._words("near")
        self.regions = self._words("regions")
        self.common_streets = self._words("common")
        self.town_endings = tuple(sorted(self._words("town_endings"), key=len, reverse=True))
        # In Canada "rue" leads even though English types trail.
        leading = {word for words in self._tables if words.get("kind_at") == "first" for word in self._kinds_of(words)}
        self.leading_kinds = leading.difference(self._kinds_of(self._tables[0]))
        self.directions = _mistyped(self.directions) | self.directions
        if not self.short_names:  # a lone letter is an initial, or San
            self.directions = {word: short for word, short in self.directions.items() if len(word) > 1}
        self.mistyped_kinds = _mistyped({kind: kind for kind in self.kinds.values()})
        # Without its first letter, an ending would be found in too many names.
        endings = {kind: kind for kind in self.endings.kinds.values()}
        self.mistyped_endings = Endings({typo: kind for typo, kind in _mistyped(endings).items() if typo != kind[1:]})

        tables = (dict.fromkeys(self.fillers, ""), self.synonyms, self.directions, self.kinds)
        self.shorten_phrases = replacer({old: new for words in tables for old, new in words.items() if " " in old})
        self.drop_town_noise = replacer(dict.fromkeys(self._words("town_noise"), ""))
        area_words = self._words("areas").difference(self.sectors) | self._words("town_noise")
        self._drop_area_words = replacer(dict.fromkeys(area_words, ""))
        self.expand = replacer({self.fold(short): self.fold(full) for short, full in abbreviations.items()})

    @cached_property
    def first_names(self) -> frozenset[str]:
        return word_set(table("words")["first_names"], self.fold)

    @cached_property
    def alike_kinds(self) -> set[tuple[str, ...]]:
        """Two types of one language are no translations: chemin, route."""
        owns, words = [set(self._kinds_of(language).values()) for language in self._tables], table("words")
        pairs = self._pairs(words["translated_kinds"])
        translated = (pair for pair in pairs if not any(own.issuperset(pair) for own in owns))
        return {*self._pairs(words["alike_kinds"]), *translated}

    def fold(self, text: str) -> str:
        # Twice, since one replacement can make another: Russian "-yj" becomes "-ii" and then "-i".
        folded = fold(text)
        respelt = self._respell(folded)
        return respelt if respelt == folded else self._respell(respelt)

    def without_area_words(self, text: str) -> str:
        folded = self.fold(text)
        return " ".join(self._drop_area_words(folded).split()) or folded

    def _pairs(self, text: str) -> Iterator[tuple[str, ...]]:
        return (pair for group in text.split(",") for pair in permutations(word_set(group, self.fold), 2))

    def _kinds_of(self, language: dict[str, str]) -> dict[str, str]:
        return groups(language.get("kinds", ""), self.fold)

    def _groups(self, name: str) -> dict[str, str]:
        merged: dict[str, str] = {}
        for language in reversed(self._tables):
            merged |= groups(language.get(name, ""), self.fold)
        return merged

    def _words(self, name: str, fold: Fold | None = None) -> frozenset[str]:
        return word_set(" ".join(language.get(name, "") for language in self._tables), fold or self.fold)


def _mistyped(words: Mapping[str, str]) -> dict[str, str]:
    """Each long word with a letter swapped, dropped or doubled. Another letter makes another word: Squire, Square."""
    return {
        typo: canonical
        for word, canonical in words.items()
        if len(word) >= _LONG_WORD and " " not in word
        for i, letter in enumerate(word)
        for start, rest in [(word[:i], word[i + 1 :])]
        for typo in (start + rest, start + 2 * letter + rest, start + rest[:1] + letter + rest[1:])
    }


@cache
def standard_vocabulary(languages: str) -> Vocabulary:
    return Vocabulary(languages, {})
