"""The store is lost when only some answers of a message, or of several, have been published."""

import random

import pytest

from sameplace.core.errors import StoreRefused
from sameplace.engine.progress import PROGRESS
from sameplace.recovery.checkpoint import claim_input
from tests.support.memory_worker import INPUT, MemoryLog, ReadingWorker

FIELDS = {"ship.address": "ship", "stops.address": "stops.*"}
LINES = [f"{number} Mill Lane, Bath" for number in range(1, 5)]


def messages(chance, envelope):
    def value():
        row = {"ship": chance.choice([*LINES, None]), "stops": chance.choices(LINES, k=chance.randrange(3))}
        return row if envelope == "none" else {"op": chance.choice("cuu"), "after": row, "source": {}}

    return [(chance.choice("ab"), value() if chance.random() < 0.8 else None) for _ in range(8)]


def table_of(notices):
    """What a consumer holds that keeps the highest version of each id."""
    latest = {notice.answer.id: notice.answer for notice in sorted(notices, key=lambda one: one.answer.version)}
    return {id: answer.cluster_id for id, answer in latest.items() if answer.cluster_id}


@pytest.mark.parametrize("envelope", ["none", "debezium"])
def test_nothing_is_lost_or_answered_twice(envelope):
    for seed in range(40):
        chance, log = random.Random(seed), MemoryLog()
        sent, lost = messages(chance, envelope), ReadingWorker(FIELDS, envelope, log=log)
        notices = lost.notices_of(sent)
        # Each record's answers are in one partition, which may be cut short anywhere.
        cut = {notice.answer.id: chance.choice([0, chance.randrange(8), 8]) for notice in notices}
        published = [notice for notice in notices if notice.position[1] < cut[notice.answer.id]]
        log.publish(published, lost.ready.checkpoint.lineage)

        worker = ReadingWorker(FIELDS, envelope, log=log)
        later = worker.notices_of(sent)

        assert worker.stored() == lost.stored(), seed
        assert table_of(published + later) == {id: line["cluster_id"] for id, line in worker.records().items()}, seed
        answered = [(notice.position, notice.answer.id) for notice in published + later]
        assert len(set(answered)) == len(answered), seed
        assert PROGRESS.get(worker.engine.view(), INPUT).answered == {}


def test_an_update_without_an_answer_does_not_undo_a_later_one():
    sent = [("a", {"op": op, "after": {"address": LINES[n]}, "source": {}}) for op, n in [("c", 0), ("u", 0), ("u", 1)]]
    lost = ReadingWorker(envelope="debezium")
    assert len(lost.notices_of(sent)) == 2
    lost.send_outbox()

    worker = ReadingWorker(envelope="debezium", log=lost.log)
    assert worker.notices_of(sent) == []
    assert worker.records() == lost.records()


@pytest.mark.parametrize("source", ["", "crm"])
def test_a_store_that_has_forgotten_a_topics_source_still_refuses_another(source):
    lost = ReadingWorker(source=source)
    lost.read("1", {"address": LINES[0]})
    lost.send_outbox()

    engine = ReadingWorker(log=lost.log).engine
    with pytest.raises(StoreRefused, match=f"--input-source addresses={source},"):
        engine.transact(lambda tx: claim_input(tx, "addresses", "group", "addresses", [INPUT]))
    engine.transact(lambda tx: claim_input(tx, "addresses", "group", source, [INPUT]))
