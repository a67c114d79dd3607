"""The second core: a file's next batch is parsed while this one is decided or written.

Threads are enough, since the network and SQLite run outside the interpreter's lock, and they copy nothing.
Batches come out in their order, so the grouping is that of a single thread.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from sameplace.core.answers import Rejected
from sameplace.core.errors import SameplaceError
from sameplace.core.events import Event
from sameplace.files.inputs import Batch, Input

T = TypeVar("T")


def prepared_ahead(source: Input, prepare: Callable[[Sequence[Event | Rejected]], T]) -> Iterator[tuple[Batch, T]]:
    """Each batch, with what `prepare` made of it. Where a file is damaged, the batches before that still come."""
    if source.is_pipe:  # its writer may be waiting for these answers before it sends more
        yield from ((batch, prepare(batch.events)) for batch in source.batches)
        return
    waiting: deque[tuple[Batch, Future[T]]] = deque()
    threads = ThreadPoolExecutor(2)

    def all_but(kept: int) -> Iterator[tuple[Batch, T]]:
        while len(waiting) > kept:
            yield waiting[0][0], waiting.popleft()[1].result()

    try:
        for batch in source.batches:
            waiting.append((batch, threads.submit(prepare, batch.events)))
            yield from all_but(1)
    except SameplaceError:
        yield from all_but(0)
        raise
    finally:
        threads.shutdown(wait=False)
    yield from all_but(0)
