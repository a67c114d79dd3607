"""A pandas or polars frame as a table."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

import narwhals as nw
from xxhash import xxh3_64

from sameplace.core.answers import EventAnswer, Rejected
from sameplace.core.errors import SameplaceError
from sameplace.core.events import Event
from sameplace.core.field_names import POINT_FIELDS
from sameplace.engine.engine import IdTaken
from sameplace.files.batches import IdSettings, RowBlock, Table
from sameplace.files.columns.cells import cell_text
from sameplace.files.columns.recognition import Chosen, Layout, UnclearColumns
from sameplace.files.columns.table_events import table_batches, table_layout
from sameplace.files.output.added_columns import CLUSTER_COLUMNS

_log = logging.getLogger("sameplace")

Assign = Callable[[Sequence[Event | Rejected]], Sequence[EventAnswer]]


class _FrameColumns(Sequence[Sequence[Any]]):
    """Only the columns that are asked for become Python objects."""

    def __init__(self, frame: nw.DataFrame[Any]) -> None:
        self._frame = frame

    def __len__(self) -> int:
        return len(self._frame.columns)

    def __getitem__(self, index: Any) -> Any:
        return self._frame.get_column(self._frame.columns[index]).to_list()


def with_clusters(native: Any, chosen: Chosen, ids: IdSettings, assign: Assign, batch_size: int) -> Any:
    """A new frame of the same kind, with our columns added."""
    try:
        frame = nw.from_native(native, eager_only=True, pass_through=True)
    except nw.exceptions.DuplicateError:
        raise SameplaceError("several columns of the frame have one name: rename them") from None
    if not isinstance(frame, nw.DataFrame):
        raise TypeError(f"expected a pandas or polars DataFrame, got {type(native).__name__}")
    spans = [range(start, min(start + batch_size, len(frame))) for start in range(0, len(frame), batch_size)]
    blocks = [RowBlock(range(s.start + 1, s.stop + 1), _FrameColumns(frame[s.start : s.stop])) for s in spans]
    table, notes = Table(list(map(str, frame.columns)), iter(blocks)), list[str]()
    try:
        layout = table_layout(table, chosen, notes)
    except UnclearColumns as error:
        raise UnclearColumns(f'{error}. In Python, --column FIELD=NAME is columns={{"FIELD": "NAME"}}') from None
    added: list[list[Any]] = [[] for _ in CLUSTER_COLUMNS.types]
    for batch in map(ids.applied, table_batches(table, layout, _fingerprint(blocks, layout.columns), notes)):
        try:
            answers = assign(batch.events)
        except IdTaken as taken:
            raise SameplaceError(
                f"row {batch.number_of(taken.id):,} has the id {taken.id!r}, and {taken}. Give corrections=True to "
                'replace such records, or source="NAME" to keep both'
            ) from None
        for column, values in zip(added, CLUSTER_COLUMNS.columns(answers), strict=True):
            column += values
    _log.info(" ".join(notes))
    types = [nw.Float64 if kind is float else nw.String for kind in CLUSTER_COLUMNS.types.values()]
    columns = zip(CLUSTER_COLUMNS.names_beside(frame.columns), added, types, strict=True)
    return frame.with_columns(nw.new_series(*column, backend=frame.implementation) for column in columns).to_native()


def _fingerprint(blocks: list[RowBlock], layout: Layout) -> str:
    """For generated ids, so that a second run of a frame gives the same records. Only its text counts."""
    digest = xxh3_64()
    for block in blocks:
        for column in (column for field, columns in layout.items() if field not in POINT_FIELDS for column in columns):
            digest.update("\0".join([*map(cell_text, block.columns[column]), ""]).encode(errors="replace"))
    return digest.hexdigest()
