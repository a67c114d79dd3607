"""The output topic as the recovery's answer log, and the loop that steps a recovery."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from sameplace.core.errors import KafkaUnavailable
from sameplace.engine.thread import EngineThread
from sameplace.kafka.codec import packed_header
from sameplace.kafka.serialization import Serialization
from sameplace.kafka.topic_reader import ANSWER_SECONDS, TopicReader
from sameplace.recovery.answer_log import LoggedAnswer, Offsets
from sameplace.recovery.machine import Recovery, State

T = TypeVar("T")

_WAIT_SECONDS = 0.1


class AnswerTopic:
    """Made on the event loop, and asked from the engine's thread."""

    def __init__(self, reader: TopicReader, serialization: Serialization) -> None:
        self._reader, self._serialization, self._loop = reader, serialization, asyncio.get_running_loop()
        self.name, self.identity = reader.topic.name, reader.topic.identity

    def bounds(self) -> tuple[Offsets, Offsets]:
        return self._wait_for(self._reader.bounds(self._reader.topic))

    def read(self, positions: Offsets, ends: Offsets) -> tuple[list[LoggedAnswer], Offsets]:
        records, positions = self._wait_for(self._reader.read(positions, ends))
        as_json = self._serialization.answer_as_json
        logged = [(record.value, packed_header(record)) for record in records]
        return [(as_json(value) if value and header else value, header) for value, header in logged], positions

    def _wait_for(self, request: Coroutine[Any, Any, T]) -> T:
        try:
            return asyncio.run_coroutine_threadsafe(request, self._loop).result(3 * ANSWER_SECONDS)
        except TimeoutError:  # the loop has ended, and the thread must not outlive it
            raise KafkaUnavailable(f"Kafka has not answered about {self.name}") from None


async def recover(thread: EngineThread, recovery: Recovery, on_loss: Callable[[], None] = lambda: None) -> None:
    """Other calls get the engine between two steps. `on_loss` is told while the store takes no commits."""
    while (state := await thread(lambda _: recovery.step())) is not State.READY:
        if recovery.may_lack_commits:
            on_loss()
        if state is State.WAITING:
            await asyncio.sleep(_WAIT_SECONDS)
