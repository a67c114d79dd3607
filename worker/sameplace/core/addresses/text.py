"""Any script, case and punctuation, as lower-case ASCII words."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from functools import cache

from anyascii import anyascii

Fold = Callable[[str], str]

_WORDS = re.compile(r"[a-z0-9]+")
# An apostrophe parts the words of l'Église, but not those of Mary's, nor a romanised soft sign from its word.
_INNER_APOSTROPHE = re.compile(r"(?<![^a-z][dl])(?<!^[dl])(?<!dell)(?<!sant)(?<!grand)['`]")
_CHARACTERS = re.compile("[\u3041-\u30fa\u4e00-\u9fff]").findall
# Alef is romanised as nothing, but on its own it is the first letter: 4א is 4a.
_LONE_ALEF = re.compile(r"[\u05d0\u0623\u0627](?<![^\W\d].)(?![^\W\d])")
_BLANKS = ("n a", "na", "null", "none", "nan", "unknown", "x", "xx", "xxx", "tbd", "tba", "undefined")
_EXCUSES = ("same", "same as above", "same as billing", "as above", "see above", "ditto", "no address", "not provided")
PLACEHOLDERS = frozenset(_BLANKS + _EXCUSES)


class _Romanised(dict[int, str]):
    """A table for `str.translate` that fills itself. It cannot outgrow Unicode."""

    def __missing__(self, code: int) -> str:
        self[code] = anyascii(unicodedata.normalize("NFKC", chr(code)))
        return self[code]


_ROMANISED = _Romanised.fromkeys(map(ord, "ºª°"), " ")


def to_ascii(text: str) -> str:
    if not text.isascii():
        text = _LONE_ALEF.sub("a", unicodedata.normalize("NFC", text)).translate(_ROMANISED)
    return text.lower()


def fold(text: str) -> str:
    """Words with one space between them.

    >>> fold("St. Mary's, Rue de l'Église, Большая")
    'st marys rue de l eglise bolshaya'
    """
    text = text.lower() if text.isascii() else to_ascii(text)
    if text.isalnum():
        return text
    if (words := text.split()) and "".join(words).isalnum():
        return " ".join(words)
    if "'" in text or "`" in text:
        text = _INNER_APOSTROPHE.sub("", text)
    return " ".join(_WORDS.findall(text))


def characters(text: str) -> str:
    """Its Chinese and Japanese characters, for names that differ though they are romanised alike."""
    return "" if text.isascii() else "".join(_CHARACTERS(unicodedata.normalize("NFKC", text))).replace("臺", "台")


def groups(text: str, fold: Fold = fold) -> dict[str, str]:
    """Map each word of a table's groups to the first of its group."""
    lines = [[fold(word) for word in group.split()] for group in text.split(",")]
    return {word: words[0] for words in lines for word in words}


def word_set(text: str, fold: Fold = fold) -> frozenset[str]:
    return frozenset(map(fold, text.split()))


def replacer(replacements: Mapping[str, str], *, whole_words: bool = True, before: str = "") -> Fold:
    """A function that replaces each key in folded text, the longest key first. The pattern `before` must follow."""
    if not replacements:
        return str
    options = "|".join(map(re.escape, sorted(replacements, key=len, reverse=True)))
    end = f"(?={before})" if before else r"\b"
    pattern = cache(lambda: re.compile(rf"\b(?:{options}){end}" if whole_words else options))  # many are never used

    def replacement(match: re.Match[str]) -> str:
        return replacements[match[0]]

    if before or not whole_words:
        return lambda text: pattern().sub(replacement, text)
    first_words = {key.partition(" ")[0] for key in replacements}  # far quicker to look for than the pattern
    return lambda text: text if first_words.isdisjoint(text.split()) else pattern().sub(replacement, text)
