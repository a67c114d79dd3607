"""What a line's words say of its house, whatever labels the parser gave them."""

from collections.abc import Collection, Sequence

from sameplace.core.addresses.text import groups, word_set
from sameplace.core.addresses.vocabulary import Vocabulary
from sameplace.core.register.phrases import Phrase, has_word, house_words, unit_words

_MORE_OF_NAME = tuple(word_set("house lodge cottage cottages cotts mews farm farmhouse barn bungalow annexe"))
_OUTBUILDINGS = word_set("old stables dairy granary caravan")
# They say what a business is, and people add or omit them: The Swan, Swan Inn.
_TRADES = groups(
    """inn hotel pub ph, restaurant, store stores superstore supermarket supermarkets, shopping, primary,
    care nursing residential, petrol filling service"""
)


def goes_on(rest: Sequence[str], vocabulary: Vocabulary) -> bool:
    """Whether the words after a name start with Cottage or the like, and not with a street such as Farm Lane."""
    if not rest or (len(rest) > 1 and rest[1] in vocabulary.kinds):
        return False
    return has_word(_MORE_OF_NAME, rest[0], vocabulary)


def may_be_firm(words: Sequence[str], vocabulary: Vocabulary) -> bool:
    """And not a flat or the initials of one, a house or its outbuilding, a street, or the start of the next name."""
    last = words[-1]
    if last in house_words() or last in vocabulary.kinds or last in vocabulary.contrasts:
        return False
    return unit_words().isdisjoint(words) and _OUTBUILDINGS.isdisjoint(words) and any(len(word) > 3 for word in words)


def is_same_business(name: str, other: str, area: Collection[str]) -> bool:
    """Whether one name only adds the trade or the town to the other. Park Hotel is not Park Stores."""
    names = (one.replace("public house", "pub").split() for one in (name, other))
    short, long = sorted(({_TRADES.get(word, word) for word in words} for words in names), key=len)
    is_telling = any(word not in _TRADES and word not in house_words() and word not in area for word in short)
    return is_telling and short <= long and all(word in _TRADES or word in area for word in long - short)


def is_other_house(ours: Phrase, theirs: Phrase, vocabulary: Vocabulary) -> bool:
    """An entry with no number is known by its first words. Mill Farm is not Mill Farm Cottage."""
    if theirs.marks or not theirs.words:
        return False
    start = next((at for at, word in enumerate(ours.words) if has_word(theirs.words[:1], word, vocabulary)), None)
    if start is None:
        return theirs.words[0] not in "".join(ours.words) and not "".join(theirs.words).startswith(ours.words[:1])
    for at, (word, other) in enumerate(zip(ours.words[start:], theirs.words, strict=False)):
        if not has_word((other,), word, vocabulary):
            rests = ours.words[start + at :], theirs.words[at:]
            is_other_side = word in vocabulary.directions and other in vocabulary.directions
            return is_other_side or any(goes_on(rest, vocabulary) for rest in rests)
    return False


def numbers_other_place(ours: Phrase, theirs: Phrase, vocabulary: Vocabulary) -> bool:
    """A number counts in what follows it: 3 Mill House, High Street is not 3 High Street."""
    if not (ours.numbered and theirs.numbered) or ours.marks[-1] != theirs.marks[-1]:
        return False
    return _numbers_more(ours, theirs, vocabulary) or _numbers_more(theirs, ours, vocabulary)


def _numbers_more(one: Phrase, other: Phrase, vocabulary: Vocabulary) -> bool:
    """A block may be named after its street, and then its second word tells: 12 Hudson Court, Hudson Street."""
    first, *rest = one.numbered[:3]
    is_block = bool(rest) and (rest[0] in house_words() or first in rest)
    name, glued = (first, rest[0]) if is_block else (first,), "".join(other.words)
    return not all(word in glued or has_word(other.words, word, vocabulary) for word in name)
