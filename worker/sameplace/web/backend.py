"""The ways from the event loop to the engines, each of which one thread at a time may use."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Concatenate, ParamSpec, TypeVar

from sameplace.engine import Engine
from sameplace.web.observer import Observer
from sameplace.web.replies import Refusal

P = ParamSpec("P")
T = TypeVar("T")

MOST_WAITING = 128


class Lane:
    """An engine, its one thread, and a bounded queue for it."""

    def __init__(self, engine: Engine, executor: Executor) -> None:
        self.engine, self._executor = engine, executor
        self._waiting = 0

    async def __call__(self, work: Callable[Concatenate[Engine, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        if self._waiting >= MOST_WAITING:
            raise Refusal(429, f"{MOST_WAITING} requests are already waiting: send fewer at once, in batches")
        self._waiting += 1
        try:
            return await asyncio.wrap_future(self._executor.submit(work, self.engine, *args, **kwargs))
        finally:
            self._waiting -= 1


@dataclass
class Backend:
    change: Lane
    ask: Lane
    observer: Observer
