"""Shorten words, or spell them out, as the dictionaries allow."""

from random import Random

from sameplace_parser.training.data_folder import DataFolder

_WORD_DICTIONARIES = ("street_types", "directionals", "personal_titles", "synonyms", "qualifiers")


class Abbreviations:
    def __init__(self, folder: DataFolder, language: str) -> None:
        self._others: dict[str, list[str]] = {}
        for name in _WORD_DICTIONARIES:
            for full, *short in folder.dictionary(language, name):
                if short:
                    # The first variants are the usual ones.
                    self._others.setdefault(full, [short[0], *short[:2], *short])
                for form in short:
                    if len(form) > 1:
                        self._others.setdefault(form, [full])
        self._endings = [forms for forms in folder.dictionary(language, "concatenated_suffixes_separable") if forms[1:]]

    def vary(self, text: str, random: Random) -> str:
        words = text.split(" ")
        if random.random() < 0.08:  # the street's type is left out
            return " ".join([word for word in words if word.lower() not in self._others]) or text
        return " ".join([self._vary_word(word, random) for word in words])

    def _vary_word(self, word: str, random: Random) -> str:
        key = word.lower().rstrip(".")
        if others := self._others.get(key):
            if random.random() < 0.3:
                return word
            other = random.choice(others)
            dot = "." if len(other) < len(key) - 1 and other[-1] != "." and random.random() < 0.4 else ""
            return (other.upper() if word.isupper() else other.capitalize() if word[0].isupper() else other) + dot
        for full, *short in self._endings:
            if key.endswith(full):
                ending = random.choice([short[0] + ".", short[0], random.choice(short), " " + full.title()])
                return word[: len(key) - len(full)] + (ending.upper() if word.isupper() else ending)
        return word
