"""The engine is synchronous. On a thread of its own, a slow store stalls neither heartbeats nor health checks."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Concatenate, ParamSpec, TypeVar

from sameplace.engine import Engine

P = ParamSpec("P")
R = TypeVar("R")


@dataclass(frozen=True)
class EngineThread:
    engine: Engine
    executor: Executor  # with one thread

    async def __call__(self, function: Callable[Concatenate[Engine, P], R], *args: P.args, **kwargs: P.kwargs) -> R:
        return await asyncio.wrap_future(self.executor.submit(function, self.engine, *args, **kwargs))
