"""Aligning the words of two names: which are one word, mistyped or shortened, and which are left over."""

import re
from functools import lru_cache
from itertools import groupby, pairwise

from msgspec import Struct
from rapidfuzz.distance import OSA, LCSseq

from sameplace.core.addresses.vocabulary import Vocabulary
from sameplace.core.constants import Constants
from sameplace.core.matching.rarity import commonness, word_key

_KEYBOARD_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_SOUND_ALIKE = ("iy", "ij", "ck", "cs", "sz", "vw", "fv", "yz", "ae", "ao", "ei", "ou")
_EASILY_CONFUSED = {frozenset(pair) for pair in _SOUND_ALIKE} | {
    frozenset(row[i : i + 2]) for row in _KEYBOARD_ROWS for i in range(len(row) - 1)
}
_HAS_VOWEL = re.compile("[aeiou]").search
_DIGITS = re.compile(r"\d+").findall


class Spelling(int, Constants):
    """From the surest to the least sure."""

    SAME = 0
    SPACED = 1
    REORDERED = 2
    ABBREVIATED = 3
    SLIP = 4  # letters swapped or doubled
    TYPO = 5  # one edit makes an unknown word a known one: Pensylvania
    UNKNOWN_TYPO = 6  # one edit, and neither word is known
    VARIANT = 7  # both are known, and only a doubled or swapped letter, a last s or Mac for Mc parts them
    LOOSE_TYPO = 8  # two edits, or one that seldom happens by accident
    LOOKALIKE = 9  # both are known (Carlton, Charlton), or neither is and the edit is a loose one
    DIFFERENT = 10


class Alignment(Struct, frozen=True, gc=False):
    spelling: Spelling  # the worst of the paired words'
    ours: tuple[str, ...] = ()  # the words with no counterpart
    theirs: tuple[str, ...] = ()
    paired: bool = True  # some word has a counterpart


@lru_cache(maxsize=20_000)
def align(ours: str, theirs: str, vocabulary: Vocabulary, exact: bool = False) -> Alignment:
    """`exact` allows no typo and no abbreviation."""
    if ours == theirs:
        return Alignment(Spelling.SAME)
    if not exact and ours.isalpha() and theirs.isalpha():  # the usual case, of one word each
        spelling = _relation(ours, theirs, vocabulary, _is_near(ours, theirs))
        is_paired = spelling is not Spelling.DIFFERENT
        return Alignment(spelling) if is_paired else Alignment(Spelling.SAME, (ours,), (theirs,), False)
    if ours.replace(" ", "") == theirs.replace(" ", "") and _DIGITS(ours) == _DIGITS(theirs):
        return Alignment(Spelling.SPACED)
    words, others = ours.split(), theirs.split()
    left, right = [w for w in words if w not in others], [w for w in others if w not in words]
    anchored = len(left) < len(words)
    if not ours.replace(" ", "").isalpha() and _has_moved_numbers(words, others, not (left or right)):
        return Alignment(Spelling.DIFFERENT, tuple(words), tuple(others), False)
    if not (left or right):
        return Alignment(Spelling.REORDERED)
    if exact or not (left and right):
        return Alignment(Spelling.SAME, tuple(left), tuple(right), anchored)
    if _is_acronym(left, right) or _is_acronym(right, left):
        return Alignment(Spelling.ABBREVIATED)
    if len(left) + len(right) > 2 and (glued := _glued(left, right)) <= Spelling.UNKNOWN_TYPO:
        return Alignment(glued)
    worst = Spelling.SAME
    anchored = anchored or any(_is_near(word, other) for word in left for other in right)
    for word in list(left):
        pairs = ((_relation(word, other, vocabulary, anchored), other) for other in right)
        spelling, other = min(pairs, default=(Spelling.DIFFERENT, ""))
        if spelling is not Spelling.DIFFERENT:
            worst = max(worst, spelling)
            left.remove(word)
            right.remove(other)
    return Alignment(worst, tuple(left), tuple(right), len(left) < len(words))


def _has_moved_numbers(words: list[str], others: list[str], is_reordered: bool) -> bool:
    """SS 2/24 is not SS 24/2, but 2nd Main 6th Cross is 6th Cross 2nd Main: each number keeps the word beside it."""
    ours, theirs = ([word for word in side if word[0].isdigit()] for side in (words, others))
    if len(ours + theirs) < 3 or set(ours) != set(theirs) or (ours == theirs and not is_reordered):
        return False
    return all(_beside_numbers(words[::step]) != _beside_numbers(others[::step]) for step in (1, -1))


def _beside_numbers(words: list[str]) -> list[tuple[str, str]]:
    return sorted(pair for pair in pairwise([*words, ""]) if pair[0][0].isdigit())


@lru_cache(maxsize=64)  # `align` asks twice
def typo(a: str, b: str) -> Spelling:
    """How two different words compare, by their letters and by whether each is known."""
    edit = edit_between(a, b)
    if edit is Spelling.DIFFERENT:
        return edit
    known = is_known(a) + is_known(b)
    if known == 2:
        return Spelling.VARIANT if edit is Spelling.SLIP or _plain_name(a) == _plain_name(b) else Spelling.LOOKALIKE
    if known or edit is Spelling.SLIP:
        return edit
    return Spelling.UNKNOWN_TYPO if edit is Spelling.TYPO else Spelling.LOOKALIKE


def _plain_name(word: str) -> str:
    return ("mc" + word[3:] if word.startswith("mac") else word).removesuffix("s")


def _is_near(a: str, b: str) -> bool:
    return typo(a, b) <= Spelling.UNKNOWN_TYPO


def edit_between(a: str, b: str) -> Spelling:
    """By the letters alone. Swapped and doubled ones are nearly always typos; another often makes another name."""
    distance, length = OSA.distance(a, b, score_cutoff=2), max(len(a), len(b))
    if distance > 2 or length < (4 if distance == 1 else 7) or not (a.isalpha() and b.isalpha()):
        return Spelling.DIFFERENT
    if set(a) == set(b) and _without_repeats(a) == _without_repeats(b):
        return Spelling.SLIP
    if distance == 2:  # two other letters make another word
        return Spelling.LOOSE_TYPO if len(a) != len(b) or sorted(a) == sorted(b) else Spelling.DIFFERENT
    if len(a) != len(b):
        return Spelling.TYPO if length >= 5 and a[0] == b[0] else Spelling.LOOSE_TYPO
    changed = [frozenset(pair) for pair in zip(a, b, strict=True) if pair[0] != pair[1]]
    if len(changed) == 2:
        return Spelling.SLIP
    is_likely = length >= 5 and changed[0] in _EASILY_CONFUSED
    return Spelling.TYPO if is_likely or (length >= 9 and a[0] == b[0]) else Spelling.LOOSE_TYPO


def _without_repeats(word: str) -> list[str]:
    return [letter for letter, _ in groupby(word)]


def is_known(word: str) -> bool:
    return commonness(word_key(word)) > 0


def is_first_name(word: str, vocabulary: Vocabulary) -> bool:
    return not vocabulary.first_names.isdisjoint(word[: len(word) - ending] for ending in range(4))


def _is_acronym(short: list[str], long: list[str]) -> bool:
    return len(long) > 2 and short == ["".join(word[0] for word in long)] and "".join(long).isalpha()


def _glued(left: list[str], right: list[str]) -> Spelling:
    """A typo in words that are also spaced differently. A word of one letter is an initial, and no typo."""
    if len(left) == len(right) or min(map(len, left + right)) == 1:
        return Spelling.DIFFERENT
    ours, theirs = "".join(left), "".join(right)
    edit = Spelling.SPACED if ours == theirs and ours.isalpha() else edit_between(ours, theirs)
    return Spelling.UNKNOWN_TYPO if edit is Spelling.TYPO else edit


def _relation(a: str, b: str, vocabulary: Vocabulary, anchored: bool) -> Spelling:
    short, long = (a, b) if len(a) < len(b) else (b, a)
    return Spelling.ABBREVIATED if _abbreviates(short, long, vocabulary, anchored) else typo(a, b)


def _abbreviates(short: str, long: str, vocabulary: Vocabulary, anchored: bool) -> bool:
    """By its form, whether or not a list holds it. Oak is a word of its own, and so not short for Oakwood.

    One or two letters count only beside a word that is spelt out on both sides (`anchored`).
    """
    in_order = short[0] == long[0] and LCSseq.similarity(short, long) == len(short)
    if not (in_order and len(long) - len(short) > 1 and long.isalpha()):
        return False
    if len(short) <= 2:
        return anchored and (long.startswith(short) or not _HAS_VOWEL(short, 1))
    if not _HAS_VOWEL(short, 1):  # TMPNS
        return anchored or len(short) > 3
    if anchored and short[-1] == long[-1] and len(long) > 6 and not _HAS_VOWEL(short[1:-1]):  # Tte, Bdo
        return True
    if not (anchored and long.startswith(short)):
        return False
    return is_first_name(long, vocabulary) or (is_known(long) and not is_known(short))
