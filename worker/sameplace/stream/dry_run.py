"""Shows how a worker would read each topic's latest messages. It joins no group, and creates and stores nothing."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from aiokafka import ConsumerRecord

from sameplace.core.answers import Rejected
from sameplace.core.events import DoubtfulEvent, Event, text_of
from sameplace.core.updates import NO_CHANGE, Update, lacks_text
from sameplace.engine.engine import Engine
from sameplace.kafka.codec import reader_for
from sameplace.kafka.connection import KafkaAccess
from sameplace.kafka.messages.inputs import Input
from sameplace.kafka.messages.paths import Document
from sameplace.kafka.messages.reader import Outcome
from sameplace.kafka.serialization import Serialization
from sameplace.kafka.topic_reader import open_reader
from sameplace.kafka.topics import find_topic

Line = dict[str, Any]


@dataclass
class Preview:
    lines: list[Line] = field(default_factory=list)  # one a message
    unused_paths: list[str] = field(default_factory=list)  # that no message has, not even with null in it
    other_keys: int = 0  # messages to store whose key does not name their record

    @property
    def actions(self) -> Counter[str]:
        return Counter(line["action"] for line in self.lines)


async def latest_messages(access: KafkaAccess, name: str, count: int) -> list[ConsumerRecord]:
    topic = await find_topic(access, name)
    latest: list[ConsumerRecord] = []
    async with open_reader(access, topic) as reader:
        firsts, ends = await reader.bounds(topic)
        # The marker that ends a transaction takes an offset too.
        positions = {number: max(first, ends[number] - 2 * count) for number, first in firsts.items()}
        while positions != ends:
            records, positions = await reader.read(positions, ends)
            latest = sorted(latest + records, key=lambda one: (one.timestamp, one.partition, one.offset))[-count:]
    return latest


def preview(
    engine: Engine, settings: Input, serialization: Serialization, records: Sequence[ConsumerRecord]
) -> Preview:
    reader = reader_for(settings, serialization)
    lines = [
        {"topic": record.topic, "partition": record.partition, "offset": record.offset}
        | _described(engine, reader.read(record))
        for record in records
    ]
    documents = list(filter(None, map(reader.document_in, records)))
    paths = dict.fromkeys(settings.mapping.paths()) if documents else ()
    stored = [(one, line["id"]) for one, line in zip(records, lines, strict=True) if line["action"] == "store"]
    return Preview(
        lines,
        [path for path in paths if not any(_has_path(one, path) for one in documents)],
        sum(not reader.is_named_by_key(record, record_id) for record, record_id in stored if record.key),
    )


def _described(engine: Engine, outcome: Outcome) -> Line:
    if outcome is NO_CHANGE:
        return {"action": "skip"}
    if isinstance(outcome, Rejected):
        return {"action": "reject", "id": outcome.id, "cause": outcome.cause, "reason": outcome.reason}
    if outcome.is_delete if isinstance(outcome, Update) else outcome.op == "delete":
        return {"action": "delete", "id": outcome.id}
    records = list(_records(engine, outcome.events if isinstance(outcome, Update) else [outcome]))
    if rejected := next((one for one in records if isinstance(one, Rejected)), None):
        return _described(engine, rejected) | {"id": outcome.id}
    return {"action": "store", "id": outcome.id, "records": records}


def _records(engine: Engine, events: Sequence[Event]) -> Iterator[Line | Rejected]:
    for task in engine.prepare(events):
        assert not isinstance(task, Rejected)
        event, source, reading = task
        assert source and reading
        if lacks_text(event):  # its stored text would complete it
            yield {"id": event.id, "text": text_of(source)}
        elif isinstance(event, DoubtfulEvent) and (rejected := event.rejection(reading.place)):
            yield rejected
        else:
            found = {"components": reading.components, "country": reading.country, "placed": reading.place is not None}
            yield {"id": event.id, "text": text_of(source), **found}


def _has_path(document: Document, path: str) -> bool:
    holder, star, _ = path.partition(".*")
    value = document.find(holder if star else path)
    if value is None or not star or not (items := document.level_in(value)):
        return value is not None and not star
    return any(document.find(path.replace("*", index)) is not None for index in items)
