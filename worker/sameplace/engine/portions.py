"""Work on many records in several commits, which get smaller after a conflict and so get through at a busy place."""

from collections.abc import Callable, Iterator, Sequence
from typing import Generic, TypeVar

from sameplace.core.storage.transaction import Transaction
from sameplace.engine.engine import Engine

T = TypeVar("T")
R = TypeVar("R")


class Portions(Generic[T]):
    def __init__(self, items: Sequence[T], most: int | None = None) -> None:
        self._items, self._most = items, most or len(items)
        self._start, self._size = 0, min(self._most, len(items))
        self._is_taken = False

    def take(self) -> Sequence[T]:
        """The items for one try at a commit: half as many as the last try had, if that was not `done`."""
        if self._is_taken:
            self._size = max(1, self._size // 2)
        self._is_taken = True
        return self._items[self._start : self._start + self._size]

    def done(self) -> None:
        self._start, self._is_taken = self._start + self._size, False
        self._size = min(2 * self._size, self._most, len(self._items) - self._start)

    def commit_rest(self, engine: Engine, work: Callable[[Transaction, Sequence[T]], R]) -> Iterator[R]:
        while self._start < len(self._items):
            result = engine.transact(lambda tx: work(tx, self.take()))
            self.done()
            yield result
