"""A worker's steps with no Kafka: its output topic is a log in memory."""

import json
import zlib
from collections import deque
from itertools import count
from types import SimpleNamespace

import msgspec

from sameplace.core.events import Event
from sameplace.core.storage.notices import InputEvent, Original
from sameplace.engine.engine import Engine
from sameplace.kafka.codec import Run, input_events, messages_of, reader_for
from sameplace.kafka.messages.inputs import inputs_of
from sameplace.kafka.serialization import PLAIN_JSON
from sameplace.recovery import backup
from sameplace.recovery.machine import Recovery, State
from sameplace.stores import open_store
from tests.support.engines import engine_on

INPUT = "addresses@1:0"


class MemoryLog:
    """Two partitions, read three messages at a time. None stands for a message that compaction took."""

    def __init__(self, name="answers"):
        self.name, self.identity = name, f"{name}@1"
        self.partitions, self.firsts = {0: [], 1: []}, {0: 0, 1: 0}

    def bounds(self):
        return dict(self.firsts), {number: len(messages) for number, messages in self.partitions.items()}

    def read(self, positions, ends):
        reached = {number: min(at + 3, ends[number]) for number, at in positions.items()}
        return [one for n, end in reached.items() for one in self.partitions[n][positions[n] : end] if one], reached

    def publish(self, notices, lineage):
        for key, value, [(_, header)] in messages_of(notices, lineage, {}, 10**6)[0]:
            self.partitions[zlib.crc32(key) % 2].append((value, header))


class Worker:
    def __init__(self, log, state=None, settings=None):
        self.log, self.engine = log, Engine(open_store(state), settings, announces=True)
        self.engine.read = engine_on(self.engine.store).read

    def recovery(self, **options):
        return Recovery(self.engine, self.log, **options)

    def recover(self, recovery=None, **options):
        """The states that it went through, each once in a row."""
        self.ready, states = recovery or self.recovery(**options), []
        while self.ready.state is not State.READY:
            if self.ready.step().name not in states[-1:]:
                states.append(self.ready.state.name)
        return states

    def decide(self, events, start=0):
        events = [Event(**{key: event[key] for key in event.keys() - {"meta"}}) for event in events]
        inputs = [InputEvent(event, (INPUT, start + n), Original(None, None)) for n, event in enumerate(events)]
        return [one for dispatch in self.engine.consume(inputs, self.ready.epoch_id) for one in dispatch.notices]

    def answer(self, events, start=0):
        self.decide(events, start)
        self.send_outbox()

    def send_outbox(self):
        store = self.engine.store
        for key in store.outbox_keys():
            self.log.publish(self.engine.read_dispatch(key, self.ready.epoch_id).notices, self.ready.checkpoint.lineage)
            store.delivered([key])

    def records(self):
        lines = map(msgspec.json.decode, b"".join(backup.export(self.engine)).splitlines())
        return {line["id"]: line for line in lines if line["type"] == "record"}


def reader_of(fields=None, envelope="none", source=""):
    options = [f"{field}={path}" for field, path in (fields or {}).items()]
    return reader_for(inputs_of(["addresses"], options, [envelope], [source])[0], PLAIN_JSON)


def record_of(key, value, offset=0):
    """Text and bytes are sent as they are, and other values as JSON."""
    key, value = (
        one if one is None or isinstance(one, bytes) else (one if isinstance(one, str) else json.dumps(one)).encode()
        for one in (key, value)
    )
    return SimpleNamespace(topic="addresses", partition=0, offset=offset, key=key, value=value, headers=())


class ReadingWorker(Worker):
    """Takes messages, as keys and values."""

    def __init__(self, fields=None, envelope="none", source="", log=None, **options):
        super().__init__(log or MemoryLog(), **options)
        self.reader, self._offsets = reader_of(fields, envelope, source), count()
        self.recover()

    def notices_of(self, messages, most_addresses=2000):
        records = [record_of(key, value, next(self._offsets)) for key, value in messages]
        runs, notices = deque([Run(INPUT, self.reader, records)]), []
        while runs:
            dispatches = self.engine.consume(input_events(runs, most_addresses), self.ready.epoch_id)
            notices += [notice for dispatch in dispatches for notice in dispatch.notices]
        return notices

    def read(self, key, value):
        """The answers to one message."""
        return [notice.answer for notice in self.notices_of([(key, value)])]

    def stored(self):
        return {id: line["source"] for id, line in self.records().items()}
