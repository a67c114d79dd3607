"""Brings a store level with its output topic, which is the record of what users were told."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field

from sameplace.core.errors import Rewound
from sameplace.core.store import SEQUENCE_BITS, Head
from sameplace.engine import recovery
from sameplace.engine.recovery import Tail
from sameplace.engine.streaming import partition_of_name
from sameplace.stream.codec import Trace, packed_trace, unpack_trace
from sameplace.stream.engine_thread import EngineThread
from sameplace.stream.errors import StreamError
from sameplace.stream.reader import Offsets, Reader
from sameplace.stream.spool import Spool, open_spool
from sameplace.stream.topics import Topic
from sameplace.stream.turn import Turn

# The versions of lost answers are unknown, and new ones must outrank them.
EPOCHS_IN_A_HOLE = 100

WAY_OUT = "Restore a recent export with `sameplace restore FILE`, or go on with `sameplace restore --accept-loss`"


@dataclass
class _Survey:
    """What the traces in a tail show as a whole."""

    lowest_version: int | None = None
    delivered_before: dict[str, int] = field(default_factory=dict)

    def add(self, traces: list[Trace]) -> None:
        for trace in traces:
            self.lowest_version = min(trace.version, self.lowest_version or trace.version)
            if trace.position:
                name = trace.position[0]
                self.delivered_before[name] = max(trace.delivered_before, self.delivered_before.get(name, 0))


@dataclass
class Recovery:
    call: EngineThread
    reader: Reader
    find_output: Callable[[], Awaitable[Topic]]
    input_topic: str | None = None  # a store is not started from the answers to other topics than this
    accept_loss: bool = False
    on_start: Callable[[], None] = lambda: None
    replayed: int = 0

    async def catch_up(self) -> str:
        """Return the life of the store, which then lacks no answer that the topic holds."""
        while True:
            with suppress(Rewound):
                head, tail = await self.call(recovery.standing)
                if not head.life:
                    self.on_start()
                await self._replay_tail(head, tail)
                if head.life:
                    return head.life

    async def _replay_tail(self, head: Head, tail: Tail | None) -> None:
        topic = await self.find_output()
        if topic.is_compacted:
            raise StreamError(
                f"the topic {topic.name} is compacted, which drops answers that a recovery needs "
                "and keeps erased addresses for ever: set its cleanup.policy to delete"
            )
        firsts, ends = await self.reader.first_offsets(topic), await self.reader.end_offsets(topic)
        is_same_topic = tail is None or tail.topic == topic.identity
        wanted = {number: tail.offsets.get(number, 0) if tail and is_same_topic else 0 for number in ends}
        starts = {n: start if firsts.get(n, 0) <= start <= ends[n] else firsts[n] for n, start in wanted.items()}
        hole = None if head.life else _hole(topic, is_same_topic, wanted, starts)
        if hole and not self.accept_loss:
            raise StreamError(f"the store may lack published answers, and {hole}. {WAY_OUT}")
        turn = Turn(self.call, is_needed=not head.life)
        await turn.hold()
        with open_spool() as spool:
            survey = await self._collect(topic, starts, ends, spool, turn)
            if tail is None or (head.life and not is_same_topic):
                self._refuse_other_history(topic, head, survey)
                await self.call(recovery.set_tail, head.life, Tail(topic.identity, wanted))
            reached = head.version
            for notices, version in spool.in_order():
                await turn.hold()
                await self.call(recovery.replay, notices, reached)
                reached = max(reached, version)
                self.replayed += len(notices)
        if not head.life:
            published = reached + (EPOCHS_IN_A_HOLE << SEQUENCE_BITS if hole else 0)
            await self.call(recovery.resume, reached, published, Tail(topic.identity, ends), survey.delivered_before)

    async def _collect(self, topic: Topic, starts: Offsets, ends: Offsets, spool: Spool, turn: Turn) -> _Survey:
        survey = _Survey()
        async for records in self.reader.read(topic, starts, ends):
            await turn.hold()
            ours = [(record.value, packed) for record in records if (packed := packed_trace(record)) and record.value]
            traces = [unpack_trace(packed) for _, packed in ours]
            survey.add(traces)
            lacking = await self.call(recovery.lacks, [(trace.version, trace.position) for trace in traces])
            spool.add((trace.version, *one) for trace, one, lacks in zip(traces, ours, lacking, strict=True) if lacks)
        return survey

    def _refuse_other_history(self, topic: Topic, head: Head, survey: _Survey) -> None:
        """For a store that meets its output topic for the first time."""
        if survey.lowest_version is None:
            return
        inputs = {partition_of_name(name)[0] for name in survey.delivered_before}
        is_for_others = self.input_topic and inputs and self.input_topic not in inputs
        if is_for_others or survey.lowest_version <= head.version:
            raise StreamError(f"the topic {topic.name} holds another store's answers: give this one its own")
        # Only a store that was filled before it met a worker publishes its first answer in a later epoch.
        if not head.version and survey.lowest_version >> SEQUENCE_BITS and not self.accept_loss:
            raise StreamError(
                f"the store is empty, and the topic {topic.name} cannot refill it: "
                f"the store held records before its first answer was published. {WAY_OUT}"
            )


def _hole(topic: Topic, is_same_topic: bool, wanted: Offsets, available: Offsets) -> str | None:
    if not is_same_topic:
        return f"{topic.name} is not the topic that its answers went to"
    for number, offset in sorted(wanted.items()):
        if offset != available[number]:
            return f"the topic {topic.name} does not reach back far enough: partition {number} lacks offset {offset}"
    return None
