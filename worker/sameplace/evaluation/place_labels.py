"""The column that names each row's true place. It is taken out of the rows, or it might pass for their town."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from sameplace.core.errors import SameplaceError
from sameplace.core.events import MAX_EVENT_BYTES
from sameplace.core.field_names import meanings_of, name_key
from sameplace.files.batches import RowBlock, Table
from sameplace.files.columns.cells import JSON_ENCODER, field_texts
from sameplace.files.columns.recognition import listed, position_of
from sameplace.files.formats.json_files import Lines, keys_of, object_in
from sameplace.files.reader import Content

_IS_USUAL_NAME = re.compile("(place|group)(id)?|true(place|cluster|id)|label|truth|entityid|registerid").fullmatch


class PlaceLabels:
    def __init__(self, name: str | None) -> None:
        self.name = name or ""  # the column's own, once the header is read
        self._labels: dict[int, tuple[str, str | None]] = {}  # by row, with why it is none
        self._is_field = False  # such a column is still read as one

    def taken_from(self, content: Content) -> Content:
        if not isinstance(content, Table):
            return self._from_lines(content)
        column = self._find(content.header)
        return replace(content, blocks=(self._from_block(block, column) for block in content.blocks))

    def of(self, row: int, where: str) -> str:
        label, fault = self._labels.pop(row)
        if fault:
            raise SameplaceError(f"{where} {row:,}: {fault.replace('`id`', 'the label')}")
        return label

    def _find(self, header: Sequence[str]) -> int:
        found = [index for index, column in enumerate(header) if _IS_USUAL_NAME(name_key(column))]
        if not self.name and len(found) != 1:
            among = listed([header[index] for index in found] or header)
            raise SameplaceError(
                f"which of {among} holds each row's true place? Name it with --label. "
                "For a file of pairs, name the two addresses' columns with --pair"
            )
        column = position_of(header, self.name) if self.name else found[0]
        self.name, self._is_field = header[column], column in meanings_of(header)
        return column

    def _from_block(self, block: RowBlock, column: int) -> RowBlock:
        self._keep(block.numbers, block.columns[column])
        if self._is_field:
            return block
        return replace(block, columns=[[None] * len(c) if i == column else c for i, c in enumerate(block.columns)])

    def _from_lines(self, chunks: Iterator[Lines]) -> Iterator[Lines]:
        for position, (numbers, lines) in enumerate(chunks):
            if position == 0:
                self._find(keys_of(lines))
            items = [object_in(line) if len(line) <= MAX_EVENT_BYTES else None for line in lines]
            self._keep(numbers, [item.pop(self.name, None) if item else None for item in items])
            rest = [JSON_ENCODER.encode(item) if item else line for item, line in zip(items, lines, strict=True)]
            yield numbers, lines if self._is_field else rest

    def _keep(self, numbers: Sequence[int], values: Sequence[Any]) -> None:
        texts, faults = field_texts("id", values)
        self._labels |= {number: (texts[i], faults.get(i)) for i, number in enumerate(numbers)}
