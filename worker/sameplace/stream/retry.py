import asyncio

FIRST_SECONDS = 0.1
LONGEST_SECONDS = 3.0


class Backoff:
    def __init__(self) -> None:
        self._seconds = FIRST_SECONDS

    def reset(self) -> None:
        self._seconds = FIRST_SECONDS

    async def wait(self) -> None:
        await asyncio.sleep(self._seconds)
        self._seconds = min(2 * self._seconds, LONGEST_SECONDS)
