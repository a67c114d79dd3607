"""What the API's operations work on."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from sameplace.engine.engine import Engine
from sameplace.engine.thread import EngineThread
from sameplace.evaluation.labelling import Labels
from sameplace.monitoring.reporter import Reporter
from sameplace.web.api.replies import Refusal
from sameplace.web.tokens import LOCAL, Caller, Role

T = TypeVar("T")

MOST_WAITING = 128
STORE_SECONDS = 3


@dataclass
class Backend:
    """`change` and `ask` give an engine's thread, unless too many calls wait for it."""

    writer: EngineThread
    reader: EngineThread
    reporter: Reporter
    labels: Labels = field(default_factory=Labels)  # for the reader's thread
    caller: Caller = LOCAL  # each request gets a copy with its own

    def require(self, role: Role) -> None:
        if not self.caller.may(role):
            raise Refusal(403, f"this needs the role {role}, and {self.caller.name} has the role {self.caller.role}")

    @property
    def change(self) -> EngineThread:
        return _unless_crowded(self.writer)

    @property
    def ask(self) -> EngineThread:
        return _unless_crowded(self.reader)

    async def ask_briefly(self, question: Callable[[Engine], T]) -> T:
        """For what is polled. It tells of a hung store long before the store's client gives up, and leaves no queue."""
        try:
            return await asyncio.wait_for(self.ask(question), STORE_SECONDS)
        except TimeoutError:
            problem = (
                f"the store (Redis or SQLite) gave no answer in {STORE_SECONDS} seconds: it hangs or is overloaded"
            )
            raise Refusal(503, problem) from None


def _unless_crowded(thread: EngineThread) -> EngineThread:
    if thread.waiting >= MOST_WAITING:
        raise Refusal(429, f"{MOST_WAITING} requests are already waiting: send fewer at once, in batches")
    return thread
