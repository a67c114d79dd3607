"""The recovery's state machine on a log in memory. `tests/stream` runs it against Kafka."""

import shutil

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from sameplace.core.errors import NeedsRecovery, StoreRefused
from sameplace.core.events import Event
from sameplace.core.storage.notices import payload_as_json
from sameplace.core.storage.transaction import transact
from sameplace.engine.operators import operations
from sameplace.engine.progress import next_offsets
from sameplace.engine.questions import queries
from sameplace.recovery import lease, spool
from sameplace.recovery.machine import State
from tests.support.memory_worker import INPUT, MemoryLog, Worker
from tests.support.workload import event_at, workload


def started(events=(), state=None):
    worker = Worker(MemoryLog(), state)
    worker.recover()
    worker.answer(events)
    return worker


def step_until(recovery, state):
    while recovery.step() is not state:
        assert recovery.state is not State.READY
    return recovery


def places(count):
    return [event_at(f"r{place}", place) for place in range(count)]


def test_a_new_store_gets_an_epoch_and_a_whole_one_is_only_read():
    worker = Worker(MemoryLog())
    with pytest.raises(NeedsRecovery):
        worker.engine.assign([Event(id="a", address="1 Main St")])
    assert worker.recover() == ["SCANNING", "REPLAYING", "FINISHING", "CHECKING", "SCANNING", "REPLAYING", "READY"]

    worker.answer(places(10))
    head = worker.engine.store.head()
    assert worker.recover() == ["SCANNING", "REPLAYING", "READY"]
    assert worker.engine.store.head() == head


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.integers(0, 1000), st.lists(st.integers(1, 40), max_size=3))
def test_an_emptied_store_is_refilled_however_often_its_recovery_is_cut_short(seed, cuts):
    events = [event for event in workload(80, seed) if event.get("address") != 17]
    lost = started(events)
    refilled = Worker(lost.log)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spool, "NOTICES_AT_ONCE", 7)
        patch.setattr(lease, "SILENCE_SECONDS", 0)
        for steps in cuts:
            recovery = refilled.recovery()
            any(recovery.step() is State.READY for _ in range(steps))
        refilled.recover()

    assert refilled.records() == lost.records()
    assert refilled.engine.store.head().version > lost.engine.store.head().version
    assert refilled.engine.transact(lambda tx: next_offsets(tx, {INPUT: 0})) == {INPUT: len(events)}


def test_a_store_that_is_emptied_between_its_head_and_its_checkpoint_is_refilled(monkeypatch):
    lost = started(places(3))
    worker = Worker(lost.log)
    heads, for_recovery = [lost.engine.store.head()], worker.engine.checks.for_recovery
    monkeypatch.setattr(worker.engine.checks, "for_recovery", lambda: heads.pop() if heads else for_recovery())
    worker.recover()
    assert worker.records() == lost.records()


def test_an_older_copy_of_a_file_is_caught_up_though_it_has_an_epoch(tmp_path):
    worker = started(places(3), tmp_path / "places.db")
    worker.engine.close()
    shutil.copy(tmp_path / "places.db", tmp_path / "copy.db")
    worker = Worker(worker.log, tmp_path / "places.db")
    worker.recover()
    worker.answer(places(9)[3:], start=3)

    copy = Worker(worker.log, tmp_path / "copy.db")
    assert copy.recover()[:3] == ["SCANNING", "CHECKING", "SCANNING"]
    assert (copy.ready.replayed, copy.records()) == (6, worker.records())


def test_a_second_rollback_in_mid_replay_starts_the_recovery_again(monkeypatch):
    monkeypatch.setattr(spool, "NOTICES_AT_ONCE", 4)
    lost = started(places(10))
    worker = Worker(lost.log)
    recovery = step_until(worker.recovery(), State.REPLAYING)
    recovery.step()
    assert len(worker.records()) == 4

    def roll_back(tx):
        for record_id in worker.records():
            worker.engine.clusters(tx).erase(record_id, tx.records[record_id])
        tx.notes.put(f"progress:{INPUT}", None)
        tx.new_head = replace(tx.head, version=0)

    transact(worker.engine.store, roll_back)
    assert worker.recover(recovery)[0] == "CHECKING"
    assert worker.records() == lost.records()


def test_a_second_worker_waits_and_takes_over_only_from_a_silent_one(monkeypatch):
    lost = started(places(10))
    worker = Worker(lost.log)
    step_until(worker.recovery(), State.REPLAYING)
    second = step_until(worker.recovery(), State.WAITING)
    assert second.step() is State.WAITING

    monkeypatch.setattr(lease, "SILENCE_SECONDS", 0)
    assert "FINISHING" in worker.recover(second)
    assert worker.records() == lost.records()


def test_a_waiting_worker_goes_on_once_the_other_has_finished():
    worker = Worker(started(places(10)).log)
    first = step_until(worker.recovery(), State.REPLAYING)
    second = step_until(worker.recovery(), State.WAITING)
    worker.recover(first)

    assert worker.recover(second) == ["CHECKING", "SCANNING", "REPLAYING", "READY"]
    assert (second.replayed, second.epoch_id) == (0, first.epoch_id)


def test_an_answer_that_was_in_flight_is_put_back_after_the_recovery():
    lost = started(places(2))
    in_flight = lost.decide([event_at("late", 7)], start=2)
    worker = Worker(lost.log)
    worker.recover()
    assert "late" not in worker.records()

    lost.log.publish(in_flight, lost.ready.checkpoint.lineage)
    assert "FINISHING" not in worker.recover()
    assert worker.records() == lost.records()


def test_a_worker_of_an_earlier_epoch_commits_and_sends_nothing():
    worker = started()
    worker.decide(places(1))
    stale = worker.ready
    transact(worker.engine.store, lambda tx: setattr(tx, "new_head", replace(tx.head, epoch_id=None)))
    worker.recover()

    worker.ready = stale
    with pytest.raises(NeedsRecovery):
        worker.decide([event_at("b", 2)], start=1)
    with pytest.raises(NeedsRecovery):
        worker.send_outbox()
    assert worker.records().keys() == {"r0"}


def expire(log):
    log.firsts[0] = 1


def compact(log):
    log.partitions[0][1] = None


@pytest.mark.parametrize(("damage", "cause"), [(expire, "does not reach back"), (compact, "compaction has taken 1")])
def test_a_hole_in_the_log_is_refused_until_the_loss_is_accepted(damage, cause, monkeypatch):
    monkeypatch.setattr(lease, "SILENCE_SECONDS", 0)
    lost = started(places(10))
    damage(lost.log)
    lost.recover()  # a store that has lost nothing needs none of it
    worker = Worker(lost.log)
    with pytest.raises(StoreRefused, match=cause):
        worker.recover()

    worker.recover(accept_loss=True)
    assert len(worker.records()) == 9
    assert worker.engine.store.head().version > 100 << 40


def test_another_log_and_another_stores_log_are_refused():
    worker, stranger = started(places(2)), started(places(2))
    worker.log = MemoryLog("mistyped")
    with pytest.raises(StoreRefused, match="go to the topic answers, not mistyped"):
        worker.recover(accept_loss=True)

    worker.log = stranger.log
    with pytest.raises(StoreRefused, match="another store's answers"):
        worker.recover()
    with pytest.raises(StoreRefused, match="another store's answers"):
        Worker(stranger.log).recover(input_topics=["other-addresses"])


def test_the_review_list_and_pairs_kept_apart_come_back():
    lines = ["Springfield, IL 62701", "Springfield, MA 01103", "Springfield"]
    lost = started([{"id": line, "address": f"12 Main Street, {line}", "country": "US"} for line in lines])
    apart, still_open = queries.review_list(lost.engine)
    operations.keep_apart(lost.engine, apart.first.cluster_id, apart.second.cluster_id)
    lost.send_outbox()

    worker = Worker(lost.log)
    worker.recover()
    assert queries.review_list(worker.engine) == [still_open]


def test_a_file_of_large_events_makes_outbox_entries_that_a_worker_can_hold():
    worker, meta = started(), msgspec.Raw(b'"' + b"m" * 60_000 + b'"')
    assert len(worker.engine.assign([Event(**event, meta=meta) for event in places(300)])) == 300

    store = worker.engine.store
    assert max(len(payload_as_json(store.read_outbox(key)[1])) for key in store.outbox_keys()) < 5_000_000


def test_a_large_outbox_entry_is_compressed_and_gives_the_very_answers():
    worker = started()
    notices = worker.decide(places(200))
    [key] = worker.engine.store.outbox_keys()
    payload = worker.engine.store.read_outbox(key)[1]
    assert len(payload) < len(payload_as_json(payload)) / 2
    assert worker.engine.read_dispatch(key, worker.ready.epoch_id).notices == notices
