"""A pandas or polars frame as a table."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import narwhals as nw
from xxhash import xxh3_64

from sameplace.core.answers import EventAnswer
from sameplace.core.errors import SameplaceError
from sameplace.core.field_names import POINT_FIELDS
from sameplace.engine.deciding import Task
from sameplace.engine.engine import Engine, IdTaken
from sameplace.files.batches import Batch, RowBlock, Table
from sameplace.files.columns.cells import cell_text
from sameplace.files.columns.recognition import Chosen, Layout, UnclearColumns
from sameplace.files.columns.table_events import table_batches, table_layout
from sameplace.files.output.added_columns import Added

_log = logging.getLogger("sameplace")


class _FrameColumns(Sequence[Sequence[Any]]):
    """Only the columns that are asked for become Python objects."""

    def __init__(self, frame: nw.DataFrame[Any]) -> None:
        self._frame = frame

    def __len__(self) -> int:
        return len(self._frame.columns)

    def __getitem__(self, index: Any) -> Any:
        return self._frame.get_column(self._frame.columns[index]).to_list()


def assign_rows(engine: Engine, batch: Batch, tasks: Sequence[Task]) -> Sequence[EventAnswer]:
    try:
        return engine.assign_prepared(tasks, stop_if_taken=True)
    except IdTaken as taken:
        raise SameplaceError(
            f"row {batch.number_of(taken.id):,} has the id {taken.id!r}, and {taken}. Give corrections=True to "
            'replace such records, or source="NAME" to keep both'
        ) from None


def with_columns(native: Any, ours: Added, answered: Iterable[Sequence[object]]) -> Any:
    """A new frame of the same kind, with our columns added. `answered` gives each batch's answers."""
    frame = _frame(native)
    added: list[list[Any]] = [[] for _ in ours.types]
    for answers in answered:
        for column, values in zip(added, ours.columns(answers), strict=True):
            column += values
    types = [nw.Float64 if kind is float else nw.String for kind in ours.types.values()]
    columns = zip(ours.names_beside(frame.columns), added, types, strict=True)
    return frame.with_columns(nw.new_series(*column, backend=frame.implementation) for column in columns).to_native()


def frame_header(native: Any) -> list[str]:
    return list(map(str, _frame(native).columns))


def frame_batches(native: Any, chosen: Chosen, batch_size: int) -> Iterator[Batch]:
    frame = _frame(native)
    spans = [range(start, min(start + batch_size, len(frame))) for start in range(0, len(frame), batch_size)]
    blocks = [RowBlock(range(s.start + 1, s.stop + 1), _FrameColumns(frame[s.start : s.stop])) for s in spans]
    table, notes = Table(frame_header(native), iter(blocks)), list[str]()
    try:
        layout = table_layout(table, chosen, notes)
    except UnclearColumns as error:
        raise UnclearColumns(f'{error}. In Python, --column FIELD=NAME is columns={{"FIELD": "NAME"}}') from None
    yield from table_batches(table, layout, _fingerprint(blocks, layout.columns), notes)
    _log.info(" ".join(notes))


def _frame(native: Any) -> nw.DataFrame[Any]:
    try:
        frame = nw.from_native(native, eager_only=True, pass_through=True)
    except nw.exceptions.DuplicateError:
        raise SameplaceError("several columns of the frame have one name: rename them") from None
    if not isinstance(frame, nw.DataFrame):
        raise TypeError(f"expected a pandas or polars DataFrame, got {type(native).__name__}")
    return frame


def _fingerprint(blocks: list[RowBlock], layout: Layout) -> str:
    """For generated ids, so that a second run of a frame gives the same records. Only its text counts."""
    digest = xxh3_64()
    for block in blocks:
        for column in (column for field, columns in layout.items() if field not in POINT_FIELDS for column in columns):
            digest.update("\0".join([*map(cell_text, block.columns[column]), ""]).encode(errors="replace"))
    return digest.hexdigest()
