"""The names of houses, blocks and firms. A person's is none."""

import re
from functools import cache
from typing import Literal

from msgspec import Struct
from xxhash import xxh32_hexdigest

from sameplace.core.addresses.tables import table
from sameplace.core.addresses.text import PLACEHOLDERS, fold, word_set
from sameplace.core.addresses.vocabulary import Vocabulary

Sort = Literal["blocks", "rows", "single", "firm", "other"]
_SORTS: tuple[Sort, ...] = ("rows", "blocks", "single")
HIDDEN = "*"  # starts the hash that stands for a name which may be a person's


class House(Struct, frozen=True, gc=False):
    name: str = ""
    sort: Sort = "other"


def read_house(text: str, vocabulary: Vocabulary) -> House:
    folded = vocabulary.fold(text)
    if _any_of("people").search(folded) or folded in PLACEHOLDERS:
        return House()
    name, has_form = _any_of("legal_forms").subn("", folded)
    words = [vocabulary.synonyms.get(word, word) for word in name.split() if word not in vocabulary.fillers]
    sort = next((sort for sort in _SORTS if words and words[-1] in _house_words(sort)), None)
    return House(" ".join(words), "firm" if has_form else sort or ("single" if folded.startswith("the ") else "other"))


def without_salutation(text: str) -> str:
    """Folded, and without a word such as c/o or Mrs."""
    return _any_of("people").sub("", fold(text)).strip()


def is_firm(text: str) -> bool:
    return bool(_any_of("legal_forms").search(fold(text)))


def is_no_person(name: str) -> bool:
    """`name` is a `House`'s."""
    return name.count(" ") < 2 and name.rpartition(" ")[2] in _house_words("no_surnames")


def hidden(name: str) -> str:
    return name if name.startswith(HIDDEN) else HIDDEN + xxh32_hexdigest(name.replace(" ", "").encode())


@cache
def _house_words(sort: str) -> frozenset[str]:
    return word_set(table("words")["houses"][sort])


@cache
def _any_of(sort: str) -> re.Pattern[str]:
    # "s.r.o." folds to single letters.
    forms = (" ?".join(word.replace(" ", "")) if " " not in word else word for word in _house_words(sort))
    return re.compile(rf"\b(?:{'|'.join(sorted(forms))})\b")
