"""An address against an entry word by word, for when the parser has cut one of the lines wrongly.

They are one address if they have the same numbers, and the same run of words around those numbers. What follows the run
is the area, of which either may leave some out. What stands before the run may be a firm's name.
"""

import re
from collections.abc import Iterator, Sequence

from sameplace.core.addresses.areas import read_postcode
from sameplace.core.addresses.countries import rules_of
from sameplace.core.addresses.houses import hidden
from sameplace.core.addresses.place import Place
from sameplace.core.addresses.vocabulary import standard_vocabulary
from sameplace.core.events import Source
from sameplace.core.matching.area_levels import MISSING_POSTCODES, SAME_POSTCODES
from sameplace.core.matching.levels import Level
from sameplace.core.reading import Reading
from sameplace.core.register.clues import Clue, Evidence
from sameplace.core.register.comparison import Address
from sameplace.core.register.names import goes_on, may_be_firm, numbers_other_place
from sameplace.core.register.phrases import (
    Phrase,
    block_words,
    has_word,
    is_respelt,
    is_same,
    read_phrase,
    unit_words,
)
from sameplace.core.register.rows import Door, Site, line_of
from sameplace.core.storage.rows import Leader

_DIGITS = re.compile(r"[1-9]\d*").findall
_OF_HOUSE = ("number", "name", "street", "words", "type", "unit", "line")
_FULL_POSTCODE = 6  # characters


def place_of(source: Source, reading: Reading) -> Place | None:
    """The parser may take an address's house name for a village. With a postcode of one street, its words will do."""
    rules, typed = rules_of(country := reading.country or ""), reading.components
    if reading.place or not (rules.named_houses and rules.postcode_covers == "street" and "postcode" in typed):
        return reading.place
    code = typed["postcode"]
    postcode, words = read_postcode(code, rules), read_phrase(line_of(source), code, country).words
    if len(postcode) < _FULL_POSTCODE or words in ((), read_phrase(typed.get("city", ""), "", country).words):
        return None
    house = hidden(" ".join(words))  # so that nothing but the words is compared
    return Place(country, False, "", ("",), "", "", "", "", postcode, "", "", house, "", {"postcode": code})


def compare_words(address: Address, site: Site, parsed: Sequence[tuple[Door, Evidence]]) -> list[tuple[Door, Evidence]]:
    """Further evidence for the site's entries, unless one of those in `parsed` plainly fits."""
    levels = address.compared[site.leader]
    postcode = next((level for level in levels if level.part == "postcode"), Level.NO_POSTCODE)
    is_in_area = postcode in SAME_POSTCODES or (postcode in MISSING_POSTCODES and Level.OTHER_PROVINCE not in levels)
    if not is_in_area or Level.OTHER_COUNTRY in levels or any(_is_plain(evidence) for _, evidence in parsed):
        return []
    ours, found = address.phrase, []
    for door in site.doors:
        if all(number in ours.marks for number in _DIGITS(door.unit)):  # a tower has too many lines to read
            theirs = read_phrase(line_of(door.entry.source), door.postcode, site.leader.country)
            if ours.marks == theirs.marks and (evidence := _Pair(address, theirs, site.leader, postcode).evidence()):
                found.append((door, evidence))
    return found


def words_held(address: Address, theirs: Phrase, evidence: Evidence) -> frozenset[str]:
    """The address's telling words that an entry has. Within one postcode, its start (^) and numbers (#) count too."""
    vocabulary = standard_vocabulary(rules_of(address.place.country).languages)
    words = (word for word in address.phrase.words if len(word) > 2 and word not in vocabulary.kinds)
    held = frozenset(word for word in words if has_word(theirs.words, word, vocabulary))
    if Level.SAME_POSTCODE not in evidence:
        return held
    return held.union("^" * (address.phrase.start == theirs.start), "#" * (address.phrase.marks == theirs.marks))


def _is_plain(evidence: Evidence) -> bool:
    return all(one.effect != "veto" and (one.effect != "doubt" or one.part not in _OF_HOUSE) for one in evidence)


class _Pair:
    """Two lines with the same numbers."""

    def __init__(self, address: Address, theirs: Phrase, leader: Leader, postcode: Level) -> None:
        place, rules = address.place, rules_of(address.place.country)
        self._address, self._ours, self._theirs, self._postcode = address, address.phrase, theirs, postcode
        self._vocabulary = standard_vocabulary(rules.languages)
        self._is_pinned = postcode is Level.SAME_POSTCODE and rules.postcode_covers == "street"
        areas = (place.street, place.district, place.town, *leader.streets, *leader.districts, *leader.towns)
        self._areas = " ".join(areas).split()

    def evidence(self) -> Evidence:
        return next(filter(None, (self._from(*starts) for starts in self._starts())), ())

    def _starts(self) -> Iterator[tuple[int, int]]:
        """Where the run may start in each line."""
        ours, theirs, vocabulary = self._ours, self._theirs, self._vocabulary
        yield 0, 0
        if ours.marks:
            our_name, their_name = ours.words[: ours.places[0]], theirs.words[: theirs.places[0]]
            if bool(our_name) != bool(their_name) and may_be_firm(our_name or their_name, vocabulary):
                yield len(our_name), len(their_name)
        if self._is_pinned and self._starts_with_name(theirs):
            # One word before a house's name makes another name: Windy Hill Farm.
            for start in range(2, ours.places[0] if ours.marks else len(ours.words)):
                if len(self._run(ours.words[start:], theirs.words)[0]) > 1 and may_be_firm(
                    ours.words[:start], vocabulary
                ):
                    yield start, 0

    def _starts_with_name(self, phrase: Phrase) -> bool:
        """And not with a number, a street or the town."""
        if phrase.places[:1] == (0,) or len(phrase.words) < 2 or phrase.words[1] in self._vocabulary.kinds:
            return False
        return phrase.words[1] not in self._address.place.town.split()

    def _from(self, our_start: int, their_start: int) -> Evidence:
        ours, theirs, place = self._ours, self._theirs, self._address.place
        run, respelt = self._run(ours.words[our_start:], theirs.words[their_start:])
        our_end, their_end = our_start + len(run), their_start + len(run)
        if len(run) == len(respelt) or not (self._ends(ours, our_end, run) and self._ends(theirs, their_end, run)):
            return ()
        our_rest, their_rest = ours.words[our_end:], theirs.words[their_end:]
        more, fewer = self._lacking(our_rest, their_rest), self._lacking(their_rest, our_rest)
        if not self._is_pinned and (more or any(map(self._qualifies, fewer))):  # Windsor is not East Windsor
            return ()
        if any(map(self._may_be_unit, more + fewer)) or not self._counts_alike(run):
            return ()
        is_located = bool(place.town or place.postcode)
        if not (ours.marks or is_located):
            return ()
        if self._address.has_known_street and any(word in respelt for word in place.street.split()):  # so no typo
            return ()
        if more or respelt or our_start or their_start or (fewer and not ours.marks):
            return Clue.WORDS_FIT, self._postcode
        if not is_located:
            return Clue.SAME_WORDS, Level.TOWN_MISSING, self._postcode
        return Clue.SAME_WORDS, *[Level.DISTRICT_MISSING] * bool(fewer), self._postcode

    def _run(self, ours: Sequence[str], theirs: Sequence[str]) -> tuple[list[str], list[str]]:
        """The words that both start with, and those of the address's among them that are spelt differently."""
        run, respelt = [], []
        for word, other in zip(ours, theirs, strict=False):
            if not is_same(word, other, self._vocabulary):
                if not is_respelt(word, other, self._vocabulary):
                    break
                respelt.append(word)
            run.append(max(word, other, key=len))
        return run, respelt

    def _ends(self, phrase: Phrase, end: int, run: list[str]) -> bool:
        """Whether the run holds all numbers, and ends where a name does."""
        if phrase.places and phrase.places[-1] > end:
            return False
        if end == len(phrase.words):
            return True
        following, vocabulary = phrase.words[end], self._vocabulary
        if goes_on(phrase.words[end:], vocabulary):
            return False
        if end in phrase.commas:
            return True
        if following in vocabulary.kinds or self._qualifies(following):
            return False
        is_whole = any(map(self._ends_name, run[1:]))  # in first place, St and Rue begin a name
        if phrase.marks and end not in phrase.places:
            return is_whole
        return following in self._areas or (not phrase.marks and is_whole)

    def _counts_alike(self, run: list[str]) -> bool:
        """Flat 4, Mill Court can be 4 Mill Court, but Flat 4, Mill Street is not 4 Mill Street."""
        ours, theirs = self._ours, self._theirs
        if ours.ends_in_unit != theirs.ends_in_unit:
            return next(filter(self._ends_name, run), "") in block_words()
        return not numbers_other_place(ours, theirs, self._vocabulary)

    def _ends_name(self, word: str) -> bool:
        return word in block_words() or (self._vocabulary.kind_comes_last and word in self._vocabulary.kinds)

    def _qualifies(self, word: str) -> bool:
        return word in self._vocabulary.directions or word in self._vocabulary.contrasts

    def _may_be_unit(self, word: str) -> bool:
        is_short = len(word) <= 2 and word not in self._vocabulary.kinds and word not in self._vocabulary.synonyms
        return is_short or word in unit_words()

    def _lacking(self, words: tuple[str, ...], others: tuple[str, ...]) -> list[str]:
        return [word for word in words if not has_word(others, word, self._vocabulary)]
