"""Delivers committed answers. Any worker may deliver any entry, since a repeat is identical."""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence

from sameplace.core.storage.notices import Dispatch
from sameplace.engine.engine import Engine
from sameplace.engine.operators.operations import finish_merges
from sameplace.engine.register.refresh import announce_changes, is_abandoned
from sameplace.engine.thread import EngineThread
from sameplace.kafka.codec import messages_of
from sameplace.kafka.dead_letters import MOST_LETTER_BYTES
from sameplace.kafka.sender import Sender
from sameplace.recovery.answer_log import Lineage
from sameplace.stream.worker_settings import WorkerSettings

OWNER_SECONDS = 60  # how long a batch is left to its partitions' owners
_REFRESH_SECONDS = 0.2


class Outbox:
    def __init__(self, thread: EngineThread, sender: Sender, settings: WorkerSettings, lineage: Lineage) -> None:
        self._thread, self._sender, self._settings, self._lineage = thread, sender, settings, lineage
        self.letter_limit = MOST_LETTER_BYTES
        self._due: dict[str, float] = {}
        self._put_off: set[str] = set()
        self._refresh: Iterator[object] | None = None

    async def deliver(self, dispatches: Sequence[Dispatch], delivered_before: Mapping[str, int]) -> None:
        notices = (notice for dispatch in dispatches for notice in dispatch.notices)
        answers, letters = messages_of(
            notices, self._lineage, delivered_before, self.letter_limit, self._settings.serialization
        )
        await self._sender.send(self._settings.output_topic, answers)
        if letters:
            await self._sender.send(self._settings.dead_letter_topic, letters)
        keys = [dispatch.key for dispatch in dispatches if dispatch.key]
        await self._thread(lambda engine: engine.store.delivered(keys))

    async def deliver_left_over(self, partitions: Collection[str], epoch_id: str, own: Sequence[Dispatch] = ()) -> None:
        """What earlier owners of these partitions committed and may not have sent."""
        keys = await self._thread(lambda engine: engine.store.outbox_keys())
        for key in (key for key in keys if all(key != mine.key for mine in own)):
            dispatch = await self._thread(Engine.read_dispatch, key, epoch_id)
            if dispatch and any(notice.position and notice.position[0] in partitions for notice in dispatch.notices):
                await self.deliver([dispatch], {})

    async def sweep(self, epoch_id: str) -> None:
        """Deliver the changes of operators, files and the HTTP API, and any batch that no worker has come back for."""
        keys, now = await self._thread(self._announce_and_list), time.monotonic()
        seen_before, self._due = self._due, {key: self._due.get(key, now) for key in keys}
        # Most entries are other workers' batches, which are gone by the next sweep and need not even be read.
        for key in [key for key, due in self._due.items() if key in seen_before and due <= now]:
            dispatch = await self._thread(Engine.read_dispatch, key, epoch_id) or Dispatch(key, [])
            is_of_a_worker = any(notice.position for notice in dispatch.notices)
            if is_of_a_worker and key not in self._put_off:
                self._due[key] = now + OWNER_SECONDS
                self._put_off.add(key)
            else:
                await self.deliver([dispatch], {})
        self._put_off &= self._due.keys()

    def _announce_and_list(self, engine: Engine) -> list[str]:
        finish_merges(engine)
        self._go_on_refreshing(engine)
        return engine.store.outbox_keys()

    def _go_on_refreshing(self, engine: Engine) -> None:
        """A little at a time, where no command is left to announce a changed register."""
        steps, self._refresh = self._refresh, None
        if steps is None and is_abandoned(engine):
            steps = announce_changes(engine, insists=False)
        until = time.monotonic() + _REFRESH_SECONDS
        for _ in steps or ():
            if time.monotonic() >= until:
                self._refresh = steps
                return
