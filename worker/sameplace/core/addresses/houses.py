"""The names of houses and blocks, told apart from the names of firms and people."""

import re
from functools import cache
from typing import Literal

from msgspec import Struct

from sameplace.core.addresses.tables import table
from sameplace.core.addresses.text import PLACEHOLDERS, word_set
from sameplace.core.addresses.vocabulary import Vocabulary

Sort = Literal["blocks", "rows", "single", "other"]
_SORTS: tuple[Sort, ...] = ("rows", "blocks", "single")


class House(Struct, frozen=True, gc=False):
    name: str = ""
    sort: Sort = "other"


def read_house(text: str, vocabulary: Vocabulary) -> House:
    folded = vocabulary.fold(text)
    if _firm_pattern().search(folded) or folded in PLACEHOLDERS:
        return House()
    words = [vocabulary.synonyms.get(word, word) for word in folded.split() if word not in vocabulary.fillers]
    sort = next((sort for sort in _SORTS if words and words[-1] in _house_words(sort)), None)
    return House(" ".join(words), sort or ("single" if folded.startswith("the ") else "other"))


@cache
def _house_words(sort: str) -> frozenset[str]:
    return word_set(table("words")["houses"][sort])


@cache
def _firm_pattern() -> re.Pattern[str]:
    # "s.r.o." folds to single letters.
    forms = (" ?".join(word.replace(" ", "")) for word in _house_words("firms"))
    return re.compile(rf"\b(?:{'|'.join(sorted(forms))})\b")
