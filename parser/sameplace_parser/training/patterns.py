"""The small grammar in which `phrases/` describes what people write.

`a|b` or a new line is a choice, `3*a` weights it, `(...)` groups, `[...]` is there half of the time, `{rule}` names
another rule or a list of words, and a backslash escapes.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from random import Random

Draw = Callable[[], str]
WordList = Callable[[str], Sequence[str]]

_PIECE = re.compile(r"\d+\*|\{\w+\}|\\.|[()\[\]|\n]|[^()\[\]{|\n\\]+")


class Grammar:
    """Draws text from rules. A choice that needs an empty word list is left out."""

    def __init__(self, rules: Mapping[str, str], word_list: WordList, random: Random) -> None:
        self._rules = rules
        self._word_list = word_list
        self._random = random.random
        self._compiled: dict[str, Draw | None] = {}

    def draw(self, rule: str) -> str:
        draw = self._rule(rule)
        return draw() if draw else ""

    def _rule(self, name: str) -> Draw | None:
        if name not in self._compiled:
            if name in self._rules:
                compiled = self._choice(iter(_PIECE.findall(self._rules[name].strip("\n"))))
            else:
                compiled = self._one_of(self._word_list(name))
            self._compiled[name] = compiled.__str__ if isinstance(compiled, str) else compiled
        return self._compiled[name]

    def _choice(self, pieces: Iterator[str]) -> Draw | str | None:
        options: list[Draw | str] = []
        sequence: list[Draw | str | None] = []
        weight = 1
        while True:
            piece = next(pieces, ")")
            if piece in ("|", "\n", ")", "]"):
                if (option := _in_a_row(sequence)) is not None:
                    options += [option] * weight
                if piece in (")", "]"):
                    return self._one_of(options)
                sequence, weight = [], 1
            elif piece == "(":
                sequence.append(self._choice(pieces))
            elif piece == "[":
                sequence.append(self._one_of(["", self._choice(pieces) or ""]))
            elif piece[0] == "{":
                sequence.append(self._rule(piece[1:-1]))
            elif piece[-1] == "*":
                weight = int(piece[:-1])
            else:
                sequence.append(piece.removeprefix("\\"))

    def _one_of(self, options: Sequence[Draw | str]) -> Draw | str | None:
        if len(options) < 2:
            return options[0] if options else None
        random, count = self._random, len(options)

        def draw() -> str:
            option = options[int(random() * count)]
            return option if isinstance(option, str) else option()

        return draw


def _in_a_row(sequence: list[Draw | str | None]) -> Draw | str | None:
    parts = [part for part in sequence if part is not None]
    if len(parts) < len(sequence):
        return None
    if len(parts) < 2:
        return parts[0] if parts else ""
    return lambda: "".join([part if isinstance(part, str) else part() for part in parts])
