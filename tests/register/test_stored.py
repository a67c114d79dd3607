"""A store's register: refreshes, backups and recovery."""

import shutil

import pytest

from sameplace.core.answers import Matched, Unmatched
from sameplace.core.errors import RegisterLost, StoreRefused, StoreUnavailable
from sameplace.core.settings import Settings
from sameplace.core.storage.store import REGISTER_TABLES
from sameplace.engine.engine import Engine
from sameplace.engine.operators import operations
from sameplace.engine.questions import queries
from sameplace.engine.register import loading, questions
from sameplace.engine.register import refresh as refreshing
from sameplace.engine.reindex import reindex
from sameplace.recovery import backup
from sameplace.stores import open_store
from tests.support.engines import dump, event, ids, put, restored
from tests.support.memory_worker import MemoryLog, Worker
from tests.support.registers import announced, refresh, switch_to

ONE, TWO, THREE, FOUR = (f"{number} Alder Street, Dover, DE 19901" for number in (1, 2, 3, 4))
OLD, NEW = {"a": ONE, "b": TWO, "c": THREE}, {"a": ONE, "b2": TWO, "d": FOUR}
EVENTS = [{"id": f"r{n}", "address": address, "country": "US"} for n, address in enumerate((ONE, TWO, THREE, FOUR), 1)]


def entries_for(engine, *addresses):
    return [one.register_id for one in questions.match(engine, [event(address) for address in addresses])]


def fill(engine):
    return [put(engine, one["id"], one["address"]) for one in EVENTS]


def test_a_refresh_announces_the_records_whose_entry_changed_and_keeps_their_clusters(engine):
    assert refresh(engine, OLD) == []
    before = {answer.id: answer for answer in fill(engine)}
    assert [answer.register_id for answer in before.values()] == ["a", "b", "c", None]
    changed = refresh(engine, NEW)
    assert {answer.id: answer.register_id for answer in changed} == {"r2": "b2", "r3": None, "r4": "d"}
    assert all(ids(one) == ids(before[one.id]) and one.cause == "register" for one in changed)
    assert min(one.version for one in changed) > before["r4"].version
    assert refresh(engine, NEW) == []
    assert sum(map(bool, dump(engine.store, REGISTER_TABLES).values())) == 1
    assert queries.lookup_one(engine, event(FOUR)).register_id == queries.record(engine, "r4").register_id == "d"

    loading.remove(engine)
    assert {answer.id: answer.register_id for answer in announced(engine)} == dict.fromkeys(["r1", "r2", "r4"])
    assert not any(dump(engine.store, REGISTER_TABLES).values())


def test_traffic_and_operators_change_no_entry(engine):
    switch_to(engine, {"range": "21-23 Alder St, Dover", "next": "25 Alder St, Dover"})
    rows = dump(engine.store, REGISTER_TABLES)
    first, second, third = (put(engine, f"r{n}", f"{n} Alder St, Dover") for n in (21, 23, 25))
    assert (first.register_id, second.register_id) == ("range", "range")
    assert operations.merge(engine, third.cluster_id, first.cluster_id)[-1].register_id == "next"
    operations.erase(engine, ["r21", "r23", "r25"])
    assert dump(engine.store, REGISTER_TABLES) == rows


@pytest.mark.parametrize("commits", range(1, 6))
def test_a_load_that_fails_at_any_commit_leaves_one_whole_register(engine, monkeypatch, commits):
    refresh(engine, OLD)
    fill(engine)
    commit, left = engine.store.commit, iter(range(commits))

    def failing(change):
        if next(left, None) is None:
            raise StoreUnavailable("down")
        return commit(change)

    with monkeypatch.context() as patch, pytest.raises(StoreUnavailable):
        patch.setattr(engine.store, "commit", failing)
        refresh(engine, NEW)
        failing(None)
    assert entries_for(engine, TWO, THREE, FOUR) in (["b", "c", None], ["b2", None, "d"])
    refresh(engine, NEW)
    assert [queries.record(engine, one["id"]).register_id for one in EVENTS] == ["a", "b2", None, "d"]


@pytest.mark.parametrize("ask", [lambda engine: put(engine, "r", TWO).register_id, lambda e: entries_for(e, TWO)[0]])
def test_a_batch_that_meets_a_refresh_starts_again(engine, state, ask):
    switch_to(engine, OLD)
    read, pending = engine.store.read, [NEW]

    def read_after_refresh(wanted):
        if pending and wanted.keys() & set(REGISTER_TABLES):
            with engine.on(open_store(state)) as other:
                refresh(other, pending.pop())
        return read(wanted)

    engine.store.read = read_after_refresh
    assert ask(engine) == "b2"


def test_of_two_loads_at_once_the_earlier_stops(engine, state):
    scan, pending = engine.store.scan, [NEW]

    def scan_after_load(*arguments):
        if pending:
            with engine.on(open_store(state)) as other:
                refresh(other, pending.pop())
        return scan(*arguments)

    engine.store.scan = scan_after_load
    with pytest.raises(StoreRefused, match="another load"):
        switch_to(engine, OLD)
    assert entries_for(engine, TWO, THREE) == ["b2", None]


def test_an_export_holds_the_register_and_what_a_refresh_left_undone(engine):
    refresh(engine, OLD)
    fill(engine)
    switch_to(engine, NEW | {"d": {"address": FOUR, "lat": 39.1, "lon": -75.5}})
    copy = restored(engine)
    assert [queries.record(copy, one["id"]).register_id for one in EVENTS] == ["a", "b2", None, "d"]
    assert questions.match(copy, [event(FOUR)])[0].lat == 39.1


def test_a_restore_does_not_replace_a_register(engine, memory):
    fill(memory)
    switch_to(engine, OLD)
    with pytest.raises(StoreRefused, match="holds a register"):
        backup.restore(engine, b"".join(backup.export(memory)).splitlines())


def test_a_reindex_reads_the_register_again(engine):
    switch_to(engine, {"a": "1 Alder Street, Eastwick"})
    put(engine, "r", "1 Alder Street, Boston")
    renamed = Engine(engine.store, Settings(town_aliases={"Eastwick": "Boston"}))
    reindex(renamed)
    assert queries.record(renamed, "r").register_id == entries_for(renamed, "1 Alder St, Boston")[0] == "a"


def worker_with(entries, state=None):
    worker = Worker(MemoryLog(), state)
    worker.recover()
    refresh(worker.engine, entries)
    return worker


def test_a_refilled_store_answers_no_address_until_it_has_its_register_again():
    first = worker_with(OLD)
    first.answer(EVENTS[:3])
    second = Worker(first.log)
    second.recover()
    assert second.records() == first.records()
    assert queries.stats(second.engine).register.is_lost
    assert queries.stats(restored(second.engine)).register.is_lost
    for ask in (lambda: second.answer(EVENTS[3:], 3), lambda: entries_for(second.engine, ONE)):
        with pytest.raises(RegisterLost, match="sameplace register"):
            ask()
    assert operations.erase(second.engine, ["r1"])[0].previous_cluster_id
    assert refresh(second.engine, OLD) == []
    assert second.decide(EVENTS[:1], 3)[0].answer.register_id == "a"


def test_a_register_that_is_loaded_before_the_recovery_holds():
    first = worker_with(OLD)
    first.answer(EVENTS)
    second = Worker(first.log)
    switch_to(second.engine.on(second.engine.store), NEW)
    second.recover()
    assert refreshing.is_abandoned(second.engine)
    assert {one.id: one.register_id for one in announced(second.engine)} == {"r2": "b2", "r3": None, "r4": "d"}


def test_a_rollback_to_an_older_register_is_noticed(tmp_path):
    path, saved = tmp_path / "state.db", tmp_path / "saved.db"
    worker = worker_with(OLD, path)
    worker.answer(EVENTS[:2])
    worker.engine.close()
    shutil.copy(path, saved)
    worker = Worker(worker.log, path)
    worker.recover()
    refresh(worker.engine, NEW)
    worker.send_outbox()
    worker.engine.close()
    behind = Worker(worker.log, saved)
    behind.recover()
    with pytest.raises(RegisterLost):
        behind.answer(EVENTS[2:], 2)


def test_a_refresh_is_replayed_in_a_few_round_trips():
    lines = [f"{number} Alder Street Apt 2, Dover, DE 19901" for number in range(1, 201)]
    first = worker_with({f"old-{n}": line for n, line in enumerate(lines)})
    first.answer([{"id": f"r{n}", "address": line, "country": "US"} for n, line in enumerate(lines)])
    refresh(first.engine, {f"new-{n}": line for n, line in enumerate(lines)})
    first.send_outbox()
    second = Worker(first.log)
    trips, read = [], second.engine.store.read
    second.engine.store.read = lambda wanted: trips.append(wanted) or read(wanted)
    second.recover()
    assert second.records() == first.records()
    assert len([wanted for wanted in trips if wanted.keys() != {"notes"}]) < len(lines) / 4


def test_a_worker_remembers_a_register_that_no_answer_shows():
    first = worker_with(OLD)
    second = Worker(first.log)
    second.engine.checks.latest_register = first.engine.checks.latest_register
    second.recover()
    with pytest.raises(RegisterLost):
        second.answer(EVENTS)


def test_a_worker_that_only_matches_stores_no_record_and_recovers():
    worker = worker_with(OLD)
    worker.engine.only_matches = True
    answers = [notice.answer for notice in worker.decide(EVENTS[2:])]
    assert [(type(one), one.register_id, one.version) for one in answers] == [(Matched, "c", 1), (Unmatched, None, 2)]
    assert worker.records() == {}
    worker.send_outbox()
    second = Worker(worker.log)
    second.recover()
    refresh(second.engine, OLD)
    assert second.decide(EVENTS[2:]) == []
