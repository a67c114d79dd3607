"""Lets one worker recover the store while the others wait. It only saves work: two at once would do no harm."""

import asyncio
import secrets
import time

from sameplace.engine import recovery
from sameplace.stream.engine_thread import EngineThread

RENEW_SECONDS = 1
SILENCE_SECONDS = 10
POLL_SECONDS = 0.1


class Turn:
    """Its holder keeps changing a mark in the store, and loses the turn when that stops."""

    def __init__(self, call: EngineThread, *, is_needed: bool) -> None:
        self._call = call
        self._mark = ""
        self._renew_at = 0.0 if is_needed else float("inf")

    async def hold(self) -> None:
        """Returns once the turn is ours. Raises `Rewound` if another has finished the recovery by then."""
        seen, seen_at = self._mark, time.monotonic()
        while time.monotonic() >= self._renew_at:
            is_silent = time.monotonic() - seen_at > SILENCE_SECONDS
            mine = secrets.token_hex(8)
            mark = await self._call(recovery.take_turn, mine, seen if is_silent else self._mark)
            if mark == mine:
                self._mark, self._renew_at = mine, time.monotonic() + RENEW_SECONDS
                return
            if mark != seen:
                seen, seen_at = mark, time.monotonic()
            await asyncio.sleep(POLL_SECONDS)
