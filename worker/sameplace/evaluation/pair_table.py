"""A table with two addresses a row, turned into one with one address a row, which the usual reader takes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, combinations

from sameplace.core.errors import SameplaceError
from sameplace.core.field_names import LINE_FIELDS, meanings_of, name_key
from sameplace.files.batches import Columns, RowBlock, Table
from sameplace.files.columns.cells import cell_text
from sameplace.files.columns.recognition import Chosen, listed, position_of
from sameplace.files.formats.json_files import Lines, block_of, keys_of
from sameplace.files.reader import Content

Sides = dict[str, tuple[int, int]]  # a name without its side's mark, and its column on each side

_MARKS = ("a", "b", "1", "2", "l", "r", "x", "y", "left", "right", "first", "second")
HEADER_NAMES = [name for mark in _MARKS for word in ("address", "street") for name in (word + mark, mark + word)]
HEADER_NAMES += ["left", "right", "first", "second"]

_WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![^\W\d_A-Z])|\d+")
_IS_LABEL_NAME = re.compile(
    "(is|are)?(the)?(same|match(es|ed)?|dup(licate|e)?)(place|address|building|ordifferent|different)?"
    "|label|truth|verdict|decision|judge?ment|clericalmatchscore"
).fullmatch
# With what a spreadsheet makes of true and false in each language.
_SAME = (
    "1 y yes t true same match matched duplicate dup positive ja oui si sim ano tak да "
    "wahr vrai verdadero verdadeiro vero waar sant sand pravda prawda истина"
)
_DIFFERENT = (
    "0 n no f false different diff distinct negative no-match non-match not-match not-a-match mismatch not-same "
    "not-duplicate nein non ne nee nej nie não нет falsch faux falso onwaar falskt falsk nepravda fałsz ложь"
)
_VERDICTS: dict[str, bool | None] = {
    **dict.fromkeys(map(name_key, _SAME.split()), True),
    **dict.fromkeys(map(name_key, _DIFFERENT.split()), False),
    **dict.fromkeys(["", "?", "unsure", "unknown", "maybe", "na"], None),
}
_IS_DECIMAL_VERDICT = re.compile(r"([01])[.,]0+").fullmatch


class PairTable:
    def __init__(self, label: str | None, sides: Sequence[str], chosen: Chosen) -> None:
        if len(sides) not in (0, 2):
            raise SameplaceError("give --pair twice, once for each column of addresses")
        self._label, self._sides = label, sides
        self._has_chosen_line = any(map(chosen.get, LINE_FIELDS))
        self._labels: dict[int, str] = {}  # by row
        self.description = ""  # stays empty unless the table is one of pairs

    def stacked(self, content: Content) -> Content:
        """Each pair as two rows, or the content as it is where it holds no pairs."""
        if isinstance(content, Table):
            head = [block for block in [next(content.blocks, None)] if block]
            table, content.blocks = content, chain(head, content.blocks)
        else:
            chunks = [chunk for chunk in [next(content, None)] if chunk]
            table, content = _as_table(chunks, content), chain(chunks, content)
            head = [block_of(*chunk, table.header) for chunk in chunks]
        header = table.header
        sides = self._chosen_sides(header) if self._sides else _sides_in(header)
        first_rows = head[0].columns if head else [[]] * len(header)
        if not sides or (label := self._label_column(header, first_rows)) is None:
            return content
        paired = {column for both in sides.values() for column in both}
        # Of the other columns, only those that name a field are shared by the two: the rest are about the pair.
        shared = {header[i]: (i, i) for i, one in meanings_of(header).items() if i not in paired and not one.is_line}
        columns = {name: both for name, both in (shared | sides).items() if _field_of(name) != "id"}
        first, second = (" + ".join(header[i].strip() for i in side) for side in zip(*sides.values(), strict=True))
        self.description = f"Pairs: {first} against {second}. Labels: {header[label].strip()}."
        blocks = (self._stacked(block, list(columns.values()), label) for block in table.blocks)
        return replace(table, header=list(columns), blocks=blocks)

    def is_same(self, row: int, where: str) -> bool | None:
        if (key := _verdict_key(label := self._labels.pop(row))) not in _VERDICTS:
            raise SameplaceError(f"{where}: {listed([label])} is no label for a pair: write same or different")
        return _VERDICTS[key]

    def _stacked(self, block: RowBlock, columns: list[tuple[int, int]], label: int) -> RowBlock:
        self._labels.update(zip(block.numbers, map(cell_text, block.columns[label]), strict=True))
        return RowBlock(
            [number for number in block.numbers for _ in range(2)],
            [list(chain(*zip(block.columns[one], block.columns[other], strict=True))) for one, other in columns],
            {2 * position: fault for position, fault in block.faults.items()},
        )

    def _chosen_sides(self, header: Sequence[str]) -> Sides:
        first, second = (position_of(header, name) for name in self._sides)
        if first == second:
            raise SameplaceError("give --pair two different columns")
        return usual if (first, second) in (usual := _sides_in(header)).values() else {"address": (first, second)}

    def _label_column(self, header: Sequence[str], columns: Columns) -> int | None:
        """None where the labels name places: "Address 1" and "Address 2" are then the lines of one address."""
        if self._label:
            named = [position_of(header, self._label)]
        else:
            named = [i for i, name in enumerate(header) if _IS_LABEL_NAME(name_key(name))]
        has_line = self._has_chosen_line or any(meaning.is_line for meaning in meanings_of(header).values())
        must_be_pairs = bool(self._sides) or not has_line
        found = [i for i in named if _are_verdicts(columns[i])] or (named if must_be_pairs else [])
        if len(found) > 1 or (must_be_pairs and not found):
            among = listed([header[i] for i in found] or header)
            raise SameplaceError(f"which of {among} says whether a pair is the same? Name it with --label")
        return found[0] if found else None


def _as_table(head: list[Lines], rest: Iterator[Lines]) -> Table:
    keys = keys_of(line for _, lines in head for line in lines)
    return Table(keys, (block_of(*chunk, keys) for chunk in chain(head, rest)))


def _sides_in(header: Sequence[str]) -> Sides:
    """The two sides' names differ by a first or last word, as in `city_a` and `city_b`, or `city` and `other city`."""
    by_mark: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for column, name in enumerate(header):
        if words := [word.lower() for word in _WORD.findall(name[:80])]:
            for mark, rest in ((words[-1], words[:-1]), (words[0], words[1:]), ("", words)):
                is_bare = mark in _MARKS and rest in ([], ["text"], ["record"])
                by_mark[mark].setdefault("address" if is_bare else " ".join(rest), column)
    with_lines = [names for names in by_mark.values() if any(map(_is_plain_line, names))][: len(_MARKS)]
    options = [
        {name: (one[name], other[name]) for name in one if name in other and one[name] != other[name]}
        for one, other in combinations(with_lines, 2)
    ]
    best = max((sides for sides in options if any(map(_is_plain_line, sides))), key=len, default={})
    is_reversed = any(first > second for name, (first, second) in best.items() if _is_plain_line(name))
    return {name: (second, first) for name, (first, second) in best.items()} if is_reversed else best


def _is_plain_line(name: str) -> bool:
    return any(meaning.is_line and not meaning.prefix for meaning in meanings_of([name]).values())


def _field_of(name: str) -> str:
    return "".join(meaning.field for meaning in meanings_of([name]).values())


def _verdict_key(label: str) -> str:
    """A lone sign, such as + or a tick, stays: it is not an empty label."""
    label = label.strip()
    if number := _IS_DECIMAL_VERDICT(label):
        return number[1]
    return "0" if label == "-1" else name_key(label) or label


def _are_verdicts(values: Sequence[object]) -> bool:
    """A few may be mistyped. Places may be numbered 0 and 1, but not all of them."""
    labels = [key for key in map(_verdict_key, map(cell_text, values)) if key]
    others = [label for label in labels if label not in _VERDICTS]
    return 2 * len(others) < len(labels) and not any(map(str.isdigit, others))
