"""What each event of a batch read and wrote, so that a conflict repeats only the events that it touched.

The untouched events keep their answers and go first. The touched ones are decided again after them, so the commit is
the same as if the batch had come in that order.
"""

import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from typing import Any, TypeVar

from msgspec import Struct

from sameplace.core.storage.notices import Notice
from sameplace.core.storage.store import CLUSTER_TABLES, StaleRows
from sameplace.core.storage.transaction import ByteRows, CountRows, Rows, Transaction

T = TypeVar("T")

Cell = tuple[str, Any]  # a table's name, and a key
Redo = Callable[[Transaction, str, Any, Any], None]  # given a cell and a value


class _Entry(Struct, gc=False):
    number: int  # the event's, in its batch
    reads: list[Cell]
    writes: list[tuple[Cell, Redo, Any]] = []
    notices: list[Notice] = []


class Journal:
    """One try at a batch. Call `start` once the rows are prefetched, decide the events of `each`, and `finish`."""

    def __init__(self, tx: Transaction, undecided: Iterable[int], kept: Iterable[_Entry] = ()) -> None:
        self.tx, self.undecided, self._entries = tx, list(undecided), list(kept)
        self.kept_notices = [notice for entry in self._entries for notice in entry.notices]
        self.entry = self._shared = _Entry(-1, [])  # every event depends on what is read before the first

    def start(self) -> None:
        """The tables change class only now, so that no other transaction pays for a journal."""
        journal = weakref.proxy(self)  # a cycle would keep the whole batch until the next full collection
        self.tx.counts = _Additions(journal, "counts", self.tx.counts)
        for table in CLUSTER_TABLES:
            rows = getattr(self.tx, table)
            rows.__class__, rows.journal = _JOURNALED[type(rows)], journal
            if name := rows.ADDITIONS:
                setattr(rows, name, _Additions(journal, table, getattr(rows, name)))

    def each(self, events: Iterable[T], ids_of: Callable[[T], Iterable[str]]) -> Iterator[T]:
        """Events keep their order where they read one record, or where `ids_of` names one for both."""
        notices = self.tx.notices
        for number, event in zip(self.undecided, events, strict=True):
            self.entry = entry = _Entry(number, [("records", id) for id in ids_of(event)])
            before = len(notices)
            yield event
            entry.notices = notices[before:]
            self._entries.append(entry)
        self.entry = _Entry(-1, [])  # what follows is done again in each try

    def finish(self) -> None:
        self.tx.notices[:0] = self.kept_notices

    def notices_by_event(self) -> list[Notice]:
        """In the batch's order, where the transaction has them in the order of their versions."""
        return [notice for entry in sorted(self._entries, key=attrgetter("number")) for notice in entry.notices]

    def next_try(self, tx: Transaction, stale: StaleRows | None) -> "Journal | None":
        """Give a new transaction the writes of the untouched events. None where a change concerns them all."""
        if (tx.head.setup, tx.head.epoch_id) != (self.tx.head.setup, self.tx.head.epoch_id):
            return None
        tainted = tx.read_again(self.tx, stale)
        if not tainted.isdisjoint(self._shared.reads):
            return None
        kept, touched = [], []
        for entry in self._entries:
            if tainted.isdisjoint(entry.reads):
                kept.append(entry)
                for (table, key), redo, value in entry.writes:
                    redo(tx, table, key, value)
            else:
                touched.append(entry.number)
                tainted.update(cell for cell, _, _ in entry.writes)
                tainted.update(cell for cell in entry.reads if cell[0] == "records")
        tx.erases = self.tx.erases
        return Journal(tx, sorted(touched), kept)


class _JournaledRows(Rows[Any, Any]):
    journal: Journal

    def __getitem__(self, key: Any) -> Any:
        self.journal.entry.reads.append((self.table, key))
        return dict.__getitem__(self, key)

    def get(self, key: Any, default: Any = None) -> Any:
        self.journal.entry.reads.append((self.table, key))
        return dict.get(self, key, default)

    def put(self, key: Any, value: Any) -> None:
        self.journal.entry.writes.append(((self.table, key), _put, value))
        super().put(key, value)


class _JournaledByteRows(_JournaledRows, ByteRows[Any]):
    pass


class _JournaledCountRows(_JournaledRows, CountRows):
    pass


_JOURNALED: dict[type, type] = {Rows: _JournaledRows, ByteRows: _JournaledByteRows, CountRows: _JournaledCountRows}


class _Additions(defaultdict[Any, Any]):
    """Appends, increments or counts, which grow by `+=`. Adding reads nothing."""

    def __init__(self, journal: Journal, table: str, so_far: defaultdict[Any, Any]) -> None:
        super().__init__(so_far.default_factory, so_far)
        self._journal, self._table = journal, table

    def __setitem__(self, key: Any, total: Any) -> None:
        added = total[len(self.get(key, b"")) :] if type(total) is bytes else total - self.get(key, 0)
        if added:
            self._journal.entry.writes.append(((self._table, key), _add, added))
        dict.__setitem__(self, key, total)


def _put(tx: Transaction, table: str, key: Any, value: Any) -> None:
    getattr(tx, table).put(key, value)


def _add(tx: Transaction, table: str, key: Any, value: Any) -> None:
    additions = tx.counts if table == "counts" else getattr(rows := getattr(tx, table), rows.ADDITIONS)
    additions[key] += value
