"""Keeps a copy of the store's register in a topic of its own, and puts it back into a store that has lost it."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, suppress
from itertools import islice
from typing import TypeVar

from aiokafka.errors import OffsetOutOfRangeError

from sameplace.core.errors import KafkaUnavailable, StoreRefused, StoreUnavailable, StreamError
from sameplace.core.storage.rows import RegisterStamp
from sameplace.core.storage.setup import setup_of
from sameplace.core.storage.transaction import Transaction, pack, transact
from sameplace.engine.engine import Engine
from sameplace.engine.register import loading
from sameplace.engine.register.refresh import expect_register
from sameplace.engine.register.stored import is_lost
from sameplace.engine.thread import EngineThread
from sameplace.kafka.connection import DENIALS, KafkaAccess
from sameplace.kafka.sender import open_sender, partition_of
from sameplace.kafka.topic_reader import TopicReader, open_reader
from sameplace.kafka.topics import KEPT_UNTIL_REPLACED, Admin, Topic
from sameplace.monitoring.logs import log
from sameplace.recovery.register_copy import (
    PROGRESS,
    Copy,
    CopyProgress,
    Piece,
    pieces_of,
    unpack_entries,
    unpack_piece,
)
from sameplace.stores.register_index import RegisterIndex

T = TypeVar("T")

POLL_SECONDS = 0.5
CHECK_SECONDS = 60  # somebody may have deleted the copy
_KEY = b"register"


class _Copies:
    """The topic as it was when opened. All pieces have one key, so they share a partition."""

    def __init__(self, reader: TopicReader, firsts: dict[int, int], ends: dict[int, int]) -> None:
        self._reader, self.topic = reader, reader.topic
        self.partition = partition_of(_KEY, self.topic.partitions)
        self.first, self.end = firsts[self.partition], ends[self.partition]

    async def pieces(self, start: int = 0) -> AsyncIterator[Piece]:
        positions, ends = {self.partition: max(start, self.first)}, {self.partition: self.end}
        while positions != ends:
            records, positions = await self._reader.read(positions, ends)
            for record in records:
                if piece := unpack_piece(record.value):
                    yield piece

    async def latest(self, output: str) -> Piece | None:
        found = [piece async for piece in self.pieces(self.end - 1)]
        return found[0] if found and found[0].copy.output == output else None

    def ends_whole_copy(self, piece: Piece) -> bool:
        return piece.is_last and piece.copy.start >= self.first


class RegisterKeeper:
    """It gives the engine small pieces of work, so that batches go on meanwhile."""

    def __init__(self, thread: EngineThread, access: KafkaAccess, admin: Admin, output: Topic) -> None:
        self._thread, self._access, self._admin = thread, access, admin
        self._output, self._name = output.identity, f"{output.name}-register"
        self._epoch_id = ""  # in which the store is known to be no older than the copy

    async def expect_latest(self, epoch_id: str) -> None:
        """Before the first batch of an epoch: the store may have lost a load that no answer shows."""
        if epoch_id != self._epoch_id and not await self._admin.missing([self._name]):
            with suppress(StreamError):  # `run` reports it
                async with self._open() as copies:
                    if piece := await copies.latest(self._output):
                        await self._thread(_expect, piece.copy.stamp)
        self._epoch_id = epoch_id

    async def run(self, is_its_turn: Callable[[], bool]) -> None:
        """Two workers at once would only waste work."""
        done, due = None, 0.0
        while True:
            await asyncio.sleep(POLL_SECONDS)
            with suppress(StoreUnavailable, StoreRefused):  # the batch loop reports those that last
                head = await self._thread(lambda engine: engine.store.head()) if is_its_turn() else None
                if not (head and head.epoch_id == self._epoch_id and (setup := setup_of(head)) and setup.stamp.time):
                    continue
                if done != (state := (head.epoch_id, head.setup)) or time.monotonic() >= due:
                    await self._tend(setup.stamp, is_lost(setup))
                    done, due = state, time.monotonic() + CHECK_SECONDS

    async def _tend(self, stamp: RegisterStamp, lacks_it: bool) -> None:
        try:
            async with self._open() as copies:
                await (self._put_back(copies, stamp) if lacks_it else self._keep_copy(copies, stamp))
        except StreamError as refusal:  # the stream need not stop for want of a copy
            log.warning("cannot keep the register's copy", reason=str(refusal))
            await self._note(CopyProgress(stamp, is_done=True, refusal=str(refusal)))

    async def _keep_copy(self, copies: _Copies, stamp: RegisterStamp) -> None:
        epoch_id, last = self._epoch_id, await copies.latest(self._output)
        if not (last and last.copy.stamp == stamp and copies.ends_whole_copy(last)):
            last, pieces = None, pieces_of(self._thread.engine, epoch_id, self._output, copies.end)
            async with open_sender(self._access, "gzip") as sender:
                async for last in self._steps(pieces):
                    await sender.send(self._name, [(_KEY, pack(last), [])])
                    await self._note(CopyProgress(stamp, last.number))
            if not (last and last.is_last):
                return
            log.info("copied the register", topic=self._name, loaded=last.copy.stamp.time)
        await self._note(CopyProgress(last.copy.stamp, is_done=True))
        if last.copy.start > copies.first:
            try:
                await self._admin.delete_before(copies.topic, copies.partition, last.copy.start)
            except StreamError as refusal:
                log.warning("older copies of the register remain", reason=str(refusal))

    async def _put_back(self, copies: _Copies, stamp: RegisterStamp) -> None:
        whole = [one.copy async for one in copies.pieces() if copies.ends_whole_copy(one)]
        if not (copy := next((one for one in whole if one.stamp.digest == stamp.digest), None)):
            log.error("the register has no copy: load it again with `sameplace register`", topic=self._name)
            return
        log.info("putting the register back", topic=self._name)
        # Not closed here: after a cancellation another thread may still be using it.
        if index := await self._index_of(copies, copy):
            await asyncio.to_thread(index.finish)
            async for _ in self._steps(loading.refill(self._thread.engine, index, stamp.digest, copy.columns)):
                pass
            index.close()
            log.info("put the register back", entries=index.entries)

    async def _index_of(self, copies: _Copies, copy: Copy) -> RegisterIndex | None:
        index, wanted = RegisterIndex(), 0
        async for piece in copies.pieces(copy.start):
            if piece.copy == copy and piece.number == wanted:  # a send may have been repeated
                if piece.is_last:
                    return index
                await self._thread(_add, index, piece)
                wanted += 1
        return None

    async def _steps(self, steps: Iterator[T]) -> AsyncIterator[T]:
        while taken := await self._thread(lambda _: list(islice(steps, 1))):
            yield taken[0]

    async def _note(self, progress: CopyProgress) -> None:
        await self._thread(lambda engine: engine.transact(lambda tx: PROGRESS.put(tx, progress)))

    @asynccontextmanager
    async def _open(self) -> AsyncIterator[_Copies]:
        [topic] = await self._admin.find([self._name], 1, KEPT_UNTIL_REPLACED)
        await self._admin.check_for_writing(topic)
        try:
            async with open_reader(self._access, topic) as reader:
                yield _Copies(reader, *await reader.bounds(topic))
        except DENIALS:
            raise StreamError(f"Kafka does not allow this user to read the topic {self._name}") from None
        except OffsetOutOfRangeError:
            raise KafkaUnavailable(f"a copy in {self._name} was deleted while it was read") from None


def _expect(engine: Engine, stamp: RegisterStamp) -> None:
    def work(tx: Transaction) -> None:
        if (setup := setup_of(tx.head)) and stamp.time > setup.stamp.time:
            expect_register(tx, stamp)

    transact(engine.store, work, engine.checks.for_recovery)


def _add(engine: Engine, index: RegisterIndex, piece: Piece) -> None:
    loading.add_entries(index, unpack_entries(piece.entries), engine.read)
