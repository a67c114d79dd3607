"""Whether two names are one name, mistyped or shortened."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from rapidfuzz.distance import OSA

from sameplace.core.addresses.vocabulary import Vocabulary

_KEYBOARD_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_SOUND_ALIKE = ("iy", "ij", "ck", "cs", "sz", "vw", "fv", "yz", "ae", "ao", "ei", "ou")
_EASILY_CONFUSED = {frozenset(pair) for pair in _SOUND_ALIKE} | {
    frozenset(row[i : i + 2]) for row in _KEYBOARD_ROWS for i in range(len(row) - 1)
}
_REPEATED_LETTER = re.compile(r"(.)(?=\1)")

SURE_TYPO = 0.93
LIKELY_TYPO = 0.87
POSSIBLE_TYPO = 0.81
UNLIKELY_TYPO = 0.7


@lru_cache(maxsize=1024)
def typo_similarity(a: str, b: str) -> float:
    """How surely two different words are one word, or 0.

    Swapped and doubled letters are nearly always typos. Another letter often makes another name (Marlow, Harlow).
    """
    distance = OSA.distance(a, b, score_cutoff=2)
    length = max(len(a), len(b))
    if distance > 2 or length < 4:
        return 0
    if distance == 2:
        letters, others = Counter(_undoubled(a)), Counter(_undoubled(b))
        same_letters = (letters - others).total() + (others - letters).total() <= 1
        return POSSIBLE_TYPO if length >= 8 and same_letters else UNLIKELY_TYPO if length >= 6 else 0
    if len(a) != len(b):
        if _undoubled(a) == _undoubled(b):
            return SURE_TYPO
        return LIKELY_TYPO if length >= 6 else POSSIBLE_TYPO if length == 5 else UNLIKELY_TYPO
    changed = [frozenset(pair) for pair in zip(a, b, strict=True) if pair[0] != pair[1]]
    if len(changed) == 2:
        return SURE_TYPO
    if changed[0] in _EASILY_CONFUSED:
        return LIKELY_TYPO if length >= 7 else POSSIBLE_TYPO if length >= 5 else UNLIKELY_TYPO
    return POSSIBLE_TYPO if length >= 8 else UNLIKELY_TYPO


def name_similarity(a: str, b: str, vocabulary: Vocabulary, same_postcode: bool) -> tuple[float, str]:
    """How alike two different street or house names are, and why."""
    if a.replace(" ", "") == b.replace(" ", ""):
        return 0.99, "spaced differently"
    fewer, more = sorted((a.split(), b.split()), key=len)
    if not vocabulary.english and len(fewer) > 1 and more[:-1] == fewer and len(more[-1]) == 1 and not _numerals(fewer):
        return 0.9, "without its closing numeral"  # Corso Vittorio Emanuele II
    if _numerals(fewer) != _numerals(more):
        return 0, "numbered differently"
    only_fewer = [word for word in fewer if word not in more]
    only_more = [word for word in more if word not in fewer]
    if not only_fewer and not only_more:
        return 0.94, "in another word order"
    typo = typo_similarity("".join(only_fewer), "".join(only_more)) if only_fewer and only_more else 0
    initials = {word[0] for word in only_fewer + only_more if len(word) > 1}
    if vocabulary.contrasts.intersection(only_fewer + only_more) - initials and typo < LIKELY_TYPO:
        return 0, "qualified differently"
    similarity, dropped = _pair_words(only_fewer, only_more, len(only_fewer) < len(fewer), vocabulary)
    if typo >= similarity or (typo and dropped):
        return (
            UNLIKELY_TYPO if typo == POSSIBLE_TYPO and not same_postcode else typo,
            "with a typo" if typo else "named differently",
        )
    if not dropped:
        return similarity, "abbreviated or mistyped"
    if all(len(word) == 1 or word in vocabulary.titles for word in dropped) and len("".join(fewer)) > 1:
        return similarity * 0.94, "without a title or initial"
    # Via Oberdan is Via Guglielmo Oberdan, but Park Road is not Victoria Park Road.
    if not vocabulary.english and all(_is_first_name(word, vocabulary) for word in dropped):
        return similarity * 0.86, "without a first name"
    keeps_surname = more[-1] not in dropped and _is_telling_surname(more[-1], vocabulary, same_postcode)
    return similarity * (
        0.8 if keeps_surname or (same_postcode and len(fewer) > 1) else UNLIKELY_TYPO
    ), "with words left out"


def _is_telling_surname(word: str, vocabulary: Vocabulary, same_postcode: bool) -> bool:
    """The longer a word is, the less likely that two streets of an area end in it."""
    is_ordinary = vocabulary.english or word in vocabulary.common_streets or _is_first_name(word, vocabulary)
    return not is_ordinary and len(word) >= (5 if same_postcode else 9)


def _is_first_name(word: str, vocabulary: Vocabulary) -> bool:
    stems = {word[: len(word) - ending] for ending in range(4)}
    return len(word) == 1 or word in vocabulary.titles or not stems.isdisjoint(vocabulary.first_names)


def _pair_words(
    fewer: Sequence[str], more: Sequence[str], anchored: bool, vocabulary: Vocabulary
) -> tuple[float, list[str]]:
    """Pair each word with its abbreviation or typo; give their joint similarity, and the words left over.

    Abbreviations count only beside a word that is spelt out on both sides (`anchored`).
    """
    similarity, left = 1.0, list(more)
    for word in fewer:
        scored = [
            (max(typo_similarity(word, other), 0.95 * _abbreviates(word, other, vocabulary)), other) for other in left
        ]
        best, partner = max(scored, default=(0, ""))
        if not best:
            return 0, []
        anchored = anchored or not _abbreviates(word, partner, vocabulary)
        similarity *= best
        left.remove(partner)
    return (similarity if anchored else 0), left


def _abbreviates(a: str, b: str, vocabulary: Vocabulary) -> bool:
    """An initial, or a first name cut short. Oak is not short for Oakwood."""
    short, long = sorted((a, b), key=len)
    return (
        long.startswith(short) and len(long) - len(short) > 1 and (len(short) == 1 or _is_first_name(long, vocabulary))
    )


def _numerals(words: Sequence[str]) -> list[str]:
    return [word for word in words if word[0].isdigit()]


def _undoubled(word: str) -> str:
    return _REPEATED_LETTER.sub("", word)
