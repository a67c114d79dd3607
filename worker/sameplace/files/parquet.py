"""Parquet. Columns that only pass through keep their types, and never become Python objects."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from sameplace.core.errors import SameplaceError
from sameplace.files.cells import text_of
from sameplace.files.inputs import Block, Columns, Table
from sameplace.files.source import ByteSource

_ROWS_A_GROUP = 50_000
_TYPES = {str: pa.string(), float: pa.float64(), int: pa.int64()}


class ArrowColumns(Sequence[Sequence[Any]]):
    def __init__(self, batch: Any) -> None:
        self.batch = batch

    def __len__(self) -> int:
        return int(self.batch.num_columns)

    def __getitem__(self, index: Any) -> Any:
        column = self.batch.column(index)
        try:  # Python has no type for nanoseconds
            return (column.cast(pa.string()) if getattr(column.type, "unit", "") == "ns" else column).to_pylist()
        except (ValueError, OverflowError, pa.ArrowException):
            name = self.batch.schema.names[index]
            raise SameplaceError(f"the column {name!r} holds a value that only Parquet output can keep") from None


def read_parquet(source: ByteSource, batch_size: int) -> Table:
    with _errors(source.name):
        file = pq.ParquetFile(source.seekable(), buffer_size=256 * 1024, pre_buffer=False)

    def blocks() -> Iterator[Block]:
        first = 1
        with _errors(source.name):
            for batch in file.iter_batches(batch_size, use_threads=False):
                yield Block(range(first, first + batch.num_rows), ArrowColumns(batch))
                first += batch.num_rows

    return Table(file.schema_arrow.names, blocks(), row_count=file.metadata.num_rows)


@contextmanager
def _errors(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise SameplaceError(f"{name} is damaged or not Parquet: {str(error).splitlines()[0]}") from None


class ParquetWriter:
    """The user's columns are text unless they came from Parquet: a type cannot be known before the last row."""

    def __init__(self, stream: IO[bytes], our_types: Sequence[type], stack: ExitStack) -> None:
        self._stream, self._our_types, self._stack = stream, [_TYPES[kind] for kind in our_types], stack
        self._header: Sequence[str] = ()
        self._held: list[Any] = []
        self._writer: Any = None

    def start(self, header: Sequence[str]) -> None:
        self._header = header

    def write(self, theirs: Columns, ours: Columns) -> None:
        metadata = None
        if isinstance(theirs, ArrowColumns):
            arrays, metadata = theirs.batch.columns, theirs.batch.schema.metadata
        else:
            arrays = [pa.array([v if v is None else text_of(v) for v in column], pa.string()) for column in theirs]
        arrays += map(pa.array, ours, self._our_types)
        self._held.append(pa.record_batch(arrays, names=self._header, metadata=metadata))
        if sum(map(len, self._held)) >= _ROWS_A_GROUP:
            self._write_group()

    def finish(self) -> None:
        if not (self._held or self._writer):
            self.write([[]] * (len(self._header) - len(self._our_types)), [[]] * len(self._our_types))
        if self._held:
            self._write_group()
        self._writer.close()

    def _write_group(self) -> None:
        if not self._writer:
            self._writer = pq.ParquetWriter(self._stream, self._held[0].schema)
            self._stack.callback(self._close_quietly)
        self._writer.write_table(pa.Table.from_batches(self._held))
        self._held = []

    def _close_quietly(self) -> None:
        with suppress(OSError):  # the error that ended the run is the one to report
            self._writer.close()
