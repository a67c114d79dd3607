"""The way from the event loop to the engine, which one thread at a time may use."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor
from functools import cached_property
from typing import Concatenate, ParamSpec, TypeVar

from sameplace.engine import Engine
from sameplace.files.parsing import EventParser
from sameplace.web.observer import Observer
from sameplace.web.replies import Refusal

P = ParamSpec("P")
T = TypeVar("T")

MOST_WAITING = 128


class Backend:
    def __init__(self, engine: Engine, executor: Executor, observer: Observer) -> None:
        self.engine, self.observer = engine, observer
        self._executor = executor
        self._waiting = 0

    @cached_property
    def parser(self) -> EventParser:
        return EventParser(self.engine.settings)

    async def run(self, work: Callable[Concatenate[Engine, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        if self._waiting >= MOST_WAITING:
            raise Refusal(429, f"{MOST_WAITING} requests are already waiting: send fewer at once, in batches")
        self._waiting += 1
        try:
            return await asyncio.wrap_future(self._executor.submit(work, self.engine, *args, **kwargs))
        finally:
            self._waiting -= 1
