"""Putting a register into a store, all at once.

A store has two tables for registers. The new one is written into the spare table while the old one answers, and one
commit of the head then makes it the store's. That commit makes every batch that used the old one start again.
"""

import secrets
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial

from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from sameplace.core.addresses.place import Place
from sameplace.core.errors import Conflict, StoreRefused
from sameplace.core.reading import Read
from sameplace.core.register.rows import Entry
from sameplace.core.storage.notes import Note
from sameplace.core.storage.rows import RegisterStamp
from sameplace.core.storage.setup import HeldRegister, Setup, setup_of, with_setup
from sameplace.core.storage.store import REGISTER_TABLES, Change, Head, RegisterTable, Store
from sameplace.core.storage.transaction import Transaction, transact
from sameplace.engine.engine import Engine
from sameplace.engine.register.refresh import ask_for_refresh
from sameplace.engine.register.stored import doors_in, is_lost
from sameplace.stores.register_index import RegisterIndex

LOAD_NOTE = "register-load"

Steps = Iterator[None]  # one commit at a time
_Stamping = Callable[[RegisterStamp], RegisterStamp]  # from the store's stamp to the new one

_STEP = Note(LOAD_NOTE, str, "")  # random, and new with each commit of a load
_NO_PLACE = Place("", False, "", ("",), "", "", "", "", "", "", "", "", "", {})


class _Load:
    """Each step commits only if the last one still stands: no other load has begun, and the store has lost nothing."""

    def __init__(self, store: Store, head: Callable[[], Head], *, is_attended: bool = True) -> None:
        self._store, self._head = store, head
        self._is_attended = is_attended  # a command will announce what it changes
        self._step: str | None = None
        self.setup = self.commit(lambda _: None)

    def commit(self, work: Callable[[Transaction], object]) -> Setup:
        step = secrets.token_hex(8)
        setup = transact(self._store, lambda tx: (self._advance(tx, step), work(tx))[0], self._head)
        self._step = step
        return setup

    def fill_and_switch(self, index: RegisterIndex, digest: str, columns: Sequence[str], stamp: _Stamping) -> Steps:
        table = next(one for one in REGISTER_TABLES if not self.setup.held or one != self.setup.held.table)
        yield from self._empty(table)
        for rows in index.chunks():
            self._change(table, rows, [])
            yield
        yield from self.switch(HeldRegister(table, digest, index.entries, tuple(columns)), stamp)

    def switch(self, held: HeldRegister | None, stamp: _Stamping) -> Steps:
        def work(tx: Transaction) -> None:
            setup = _setup(tx.head)
            self.setup = replace(setup, held=held, stamp=stamp(setup.stamp))
            tx.new_head = with_setup(tx.head, self.setup)
            ask_for_refresh(tx, is_attended=self._is_attended and not (setup.restoring or setup.reindexing))

        self.commit(work)
        for table in REGISTER_TABLES:
            if not held or table != held.table:
                yield from self._empty(table)

    def run(self, steps: Steps) -> RegisterStamp:
        deque(steps, 0)
        return self.setup.stamp

    def _empty(self, table: RegisterTable) -> Steps:
        for rows in self._store.scan(table):
            self._change(table, {}, list(rows))
            yield

    def _change(self, table: RegisterTable, writes: dict[int, bytes], deletes: list[int]) -> None:
        step = secrets.token_hex(8)
        while self._step != step:
            self._advance(tx := Transaction(self._store, self._head()), step)
            tx.notes.add_to(change := Change(tx.head, writes={table: writes}, deletes={table: deletes}))
            with suppress(Conflict):
                self._store.commit(change)
                self._step = step

    def _advance(self, tx: Transaction, step: str) -> Setup:
        if _STEP.get(tx) != self._step and self._step is not None:
            raise StoreRefused("another load of a register has taken over, or the store has lost writes: try again")
        _STEP.put(tx, step)
        return _setup(tx.head)


def load(engine: Engine, index: RegisterIndex, columns: Sequence[str]) -> RegisterStamp:
    """Until its last commit, the old register stays whole. `announce_changes` is to follow."""
    digest = xxh3_64_hexdigest(repr((index.checksum, *columns)).encode())
    loading = _Load(engine.store, engine.checks.for_recovery)
    held, stamp = loading.setup.held, partial(_next_stamp, digest)
    is_held = held and held.digest == digest
    return loading.run(
        loading.switch(held, stamp) if is_held else loading.fill_and_switch(index, digest, columns, stamp)
    )


def columns_to_keep(engine: Engine, named: Sequence[str] | None) -> list[str]:
    """A refresh that names none keeps those of the store's register. An empty name stands for none."""
    if named is None:
        setup = setup_of(engine.checks.for_matching())
        named = setup.held.columns if setup and setup.held else ()
    return list(dict.fromkeys(filter(None, named)))


def remove(engine: Engine) -> RegisterStamp:
    loading = _Load(engine.store, engine.checks.for_recovery)
    return loading.run(loading.switch(None, partial(_next_stamp, "")))


def refill(engine: Engine, index: RegisterIndex, digest: str, columns: Sequence[str]) -> Steps:
    """The register that the store has lost, unless a user has loaded one since."""

    def is_wanted(setup: Setup) -> bool:
        return is_lost(setup) and setup.stamp.digest == digest

    if is_wanted(_setup(engine.store.head())):  # asked first, as beginning a load ends any other
        loading = _Load(engine.store, engine.checks.for_recovery, is_attended=False)
        if is_wanted(loading.setup):
            yield from loading.fill_and_switch(index, digest, columns, lambda old: old)


def put_back(store: Store, index: RegisterIndex, stamp: RegisterStamp, columns: Sequence[str]) -> None:
    """The same register under the present rules, into a store that a restore or a reindex has locked."""
    index.finish()
    loading = _Load(store, store.head)
    loading.run(loading.fill_and_switch(index, stamp.digest, columns, lambda _: stamp))


def add_entries(index: RegisterIndex, rows: Sequence[tuple[int, Entry]], read: Read) -> None:
    """One in which the present rules find no place is kept, though nothing leads to it."""
    readings = read([entry.source for _, entry in rows])
    index.add([(*row, reading.place or _NO_PLACE) for row, reading in zip(rows, readings, strict=True)])


def rebuild(engine: Engine) -> None:
    setup = _setup(engine.store.head())
    if held := setup.register:
        with closing(RegisterIndex()) as index:
            for doors in doors_in(engine.store, held):
                add_entries(index, [(door.row, door.entry) for door in doors], engine.read)
            put_back(engine.store, index, setup.stamp, held.columns)
    elif setup.held:  # outdated, and now with outdated keys too
        loading = _Load(engine.store, engine.store.head)
        loading.run(loading.switch(None, lambda old: old))


def _next_stamp(digest: str, old: RegisterStamp) -> RegisterStamp:
    return RegisterStamp(max(old.time + 1, time.time_ns() // 1_000_000), digest)


def _setup(head: Head) -> Setup:
    if not (setup := setup_of(head)):
        raise StoreRefused("the store was emptied during the load: try again")
    return setup
