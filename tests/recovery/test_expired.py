"""Expiry is not published. A store that is refilled from its output topic must come to the same places."""

import pytest

from sameplace.core.errors import NotFound
from sameplace.core.storage.setup import retention_of
from sameplace.engine.questions import queries
from sameplace.engine.retention.expiry import expire
from sameplace.engine.retention.policy import erase_place, set_retention
from tests.support.ageing import after, with_retention
from tests.support.memory_worker import MemoryLog, Worker
from tests.support.workload import event_at


@pytest.fixture
def lost():
    worker = Worker(MemoryLog())
    worker.recover()
    with_retention(worker.engine)
    worker.answer([event_at(f"r{place}", place) for place in range(5)] + [event_at("p#2", 5) | {"part_of": "p"}])
    return worker


def refilled(lost):
    lost.send_outbox()
    worker = Worker(lost.log)
    worker.engine.clock = lost.engine.clock
    worker.recover()
    expire(worker.engine)
    assert retention_of(worker.engine.store.head()) == retention_of(lost.engine.store.head())
    assert worker.engine.store.counts() == lost.engine.store.counts()
    return worker


def test_an_expired_id_that_is_used_again_or_deleted_leaves_its_place(lost):
    after(lost.engine, 31)
    deletes = [{"id": id, "op": "delete"} for id in ("r1", "r2", "p")]
    lost.answer([event_at("r0", 9), event_at("r2", 2), *deletes], start=6)
    assert queries.stats(lost.engine).places == 7
    assert refilled(lost).records() == lost.records()


def test_a_record_that_was_due_and_still_stored_is_corrected_and_erased_as_any(lost):
    lost.engine.clock.now += 31 * 86_400
    lost.answer([event_at("r0", 9), {"id": "r1", "op": "delete"}, {"id": "p", "op": "delete"}], start=6)
    expire(lost.engine)
    assert queries.stats(lost.engine).places == 4
    assert refilled(lost).records() == lost.records()


def test_an_erased_place_stays_erased(lost):
    cluster = lost.records()["r3"]["cluster_id"]
    after(lost.engine, 31)
    erase_place(lost.engine, cluster)
    with pytest.raises(NotFound):
        queries.show(refilled(lost).engine, cluster)


def test_expired_records_do_not_come_back_for_good_once_retention_is_off(lost):
    after(lost.engine, 31)
    lost.answer([event_at("young", 9)], start=6)
    set_retention(lost.engine, 0)
    after(lost.engine, 100)
    records = refilled(lost).records()
    assert records == lost.records() and "young" in records and "r0" not in records
