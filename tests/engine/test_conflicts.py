"""A conflict repeats only the events that it touched, and the result is that of some serial order."""

import gc
import random
from collections import defaultdict
from itertools import count, groupby

import pytest
from msgspec.structs import replace

from sameplace.core.errors import Conflict
from sameplace.core.events import Event
from sameplace.core.ids import new_id, stored_id
from sameplace.core.storage.notices import InputEvent, Original
from sameplace.core.storage.store import CLUSTER_TABLES
from sameplace.core.storage.transaction import Transaction
from sameplace.core.updates import Update
from sameplace.engine.contention import Contention
from sameplace.engine.housekeeping import Housekeeping
from sameplace.stores import open_store
from tests.support.engines import assign, dump, engine_on, event, fields
from tests.support.memory_worker import MemoryLog, Worker
from tests.support.registers import refresh

STREETS = ("Alder St", "ALDER STREET", "Aldre St", "Quince Rd", "Birchwood Ave", "Mill Lane")
AREAS = ("Dover|19901", "Dover|19901", "Dover|", "|19901", "Salem|97301", "|")


def address(dice):
    parts = fields(f"{dice.randint(1, 5)}|{dice.choice(STREETS)}|{dice.choice(AREAS)}")
    point = {"lat": 39.1 + dice.randrange(3) / 10_000, "lon": -75.5} if dice.random() < 0.1 else {}
    return parts | point | {"unit": dice.choice((None, None, "1", "2"))}


def message(dice):
    """Of any kind, over few ids and places."""
    id, roll = f"r{dice.randrange(30)}", dice.random()

    def part(name):
        return Event(f"{id}#{name}", country="US", part_of=id, **address(dice))

    if roll < 0.12:
        return Event(id, op="delete")
    if roll < 0.18:
        return Update(id, is_delete=True)
    if roll < 0.3:
        names = dice.sample("abc", dice.randint(1, 2))
        return Update(id, tuple(map(part, names)), tuple("abc") if dice.random() < 0.7 else ())
    if roll < 0.4:
        return part(dice.choice("abc"))
    return Event(id, country="US", op="insert" if roll < 0.5 else "upsert", **address(dice))


def owner(message):
    return getattr(message, "part_of", None) or message.id


def new_worker(state, has_register):
    worker = Worker(MemoryLog(), state)
    worker.recover()
    if has_register:
        refresh(worker.engine, {f"e{n}": fields(f"{n}|Alder Street|Dover|19901") for n in (1, 2, 3)})
    return worker


def consume(engine, partition, messages, first=0):
    inputs = [InputEvent(one, (partition, first + n), Original(None, None)) for n, one in enumerate(messages)]
    return engine.consume(inputs, engine.store.head().epoch_id)


def before_commits(store, action):
    """`action` runs before each commit that has answers, but not before its own."""
    commit = store.commit

    def late(change):
        store.commit = commit
        try:
            if change.answers:
                action()
        finally:
            store.commit = late
        return commit(change)

    store.commit = late


def run_race(engine, dice):
    """Returns each partition's messages."""
    rival, sent = engine_on(engine.store), {"ours": [message(dice) for _ in range(120)], "theirs": []}

    def race():
        if (roll := dice.random()) < 0.1:
            raise Conflict  # a store may, though no row differs
        if roll < 0.7:
            messages = [message(dice) for _ in range(dice.randint(1, 2))]
            consume(rival, "theirs", messages, len(sent["theirs"]))
            sent["theirs"] += messages

    before_commits(engine.store, race)
    for first in range(0, 120, 40):
        engine.contention.expect_rivals()
        engine.contention.commit_size = 40
        consume(engine, "ours", sent["ours"][first : first + 40], first)
    return sent


def check_race(state, seed, monkeypatch):
    monkeypatch.setattr(Housekeeping, "run", lambda self: None)  # it tidies the review list by the clock
    monkeypatch.setattr("sameplace.core.clusters.members._SAMPLE", 2)
    monkeypatch.setattr("sameplace.core.clusters.members._PAGE_SIZE", 2)
    with new_worker(state, seed % 3 == 0).engine as engine, new_worker(None, seed % 3 == 0).engine as serial:
        sent, epoch_id = run_race(engine, random.Random(seed)), engine.store.head().epoch_id
        notices = [one for key in engine.store.outbox_keys() for one in engine.read_dispatch(key, epoch_id).notices]
        engine.store.delivered(engine.store.outbox_keys())  # or closing would wait for that
        positions, offsets, new_ids, known = count(), defaultdict(list), [], set()
        make_ids_with(lambda: new_ids.pop(0), monkeypatch)
        for (partition, offset), answers in by_message(notices):
            offsets[partition, owner(one := sent[partition][offset])].append(offset)
            for id in (getattr(answer, key, None) for answer in answers for key in ("cluster_id", "unit_id")):
                if id and id not in known:
                    known.add(id)
                    new_ids.append(stored_id(id))
            [dispatch] = consume(serial, "all", [one], next(positions))
            assert [without_version(notice.answer) for notice in dispatch.notices] == answers
        make_ids_with(new_id, monkeypatch)
        assert sum(map(len, offsets.values())) == len(sent["ours"]) + len(sent["theirs"])
        assert all(some == sorted(set(some)) for some in offsets.values()), "an id's events keep their order"
        tables = CLUSTER_TABLES.keys() - {"notes"}
        assert dump(engine.store, tables) == dump(serial.store, tables)
        assert nonzero(engine.store.counts()) == nonzero(serial.store.counts())
        return [position[1] for position, _ in by_message(notices) if position[0] == "ours"]


def make_ids_with(function, monkeypatch):
    for module in ("membership", "unit_ids"):
        monkeypatch.setattr(f"sameplace.core.clusters.{module}.new_id", function)


def by_message(notices):
    """The answers for the parts that a plain delete erased have no position."""
    position = None
    placed = [(position := notice.position or position, without_version(notice.answer)) for notice in notices]
    return [(position, [answer for _, answer in some]) for position, some in groupby(placed, lambda pair: pair[0])]


def without_version(answer):
    return replace(answer, version=0) if hasattr(answer, "version") else answer


def nonzero(counts):
    return {name: number for name, number in counts.items() if number}


def test_racing_commits_equal_a_serial_order(monkeypatch):
    orders = [check_race(None, seed, monkeypatch) for seed in range(16)]
    assert sum(order != sorted(order) for order in orders) > 12, "touched events were put behind the others"


def test_racing_commits_equal_a_serial_order_in_each_store(state, monkeypatch):
    check_race(state, 100, monkeypatch)


def test_racing_commits_equal_a_serial_order_on_a_cluster(cluster_url, monkeypatch):
    check_race(cluster_url, 101, monkeypatch)


def once(action):
    actions = [action]
    return lambda: actions and actions.pop()()


def test_only_touched_events_are_decided_again_and_answers_keep_their_order(engine):
    assign(engine, fields("1|Quince Rd|Dover"))
    rival, theirs = engine_on(engine.store), []
    before_commits(engine.store, once(lambda: theirs.extend(assign(rival, fields("9|Alder St|Dover")))))
    engine.contention.expect_rivals()
    events = [event(fields(line)) for line in ("9|Alder St|Dover", "2|Mill Lane|Salem", "1|Quince Rd|Dover")]
    ours = engine.assign(events)
    assert [answer.id for answer in ours] == [one.id for one in events]
    assert ours[0].cluster_id == theirs[0].cluster_id and ours[0].version > ours[2].version
    assert (engine.contention.conflicts, engine.contention.repeats) == (1, 1)


@pytest.mark.parametrize("delete_is_first", [False, True])
def test_a_part_and_the_erasure_of_its_parent_keep_their_order(memory, delete_is_first):
    alder, rival = fields("9|Alder St|Dover"), engine_on(memory.store)
    memory.assign([event(alder, id="17")])
    part = Event("17#home", country="US", part_of="17", **(fields("2|Mill Lane|Salem") if delete_is_first else alder))
    before_commits(memory.store, once(lambda: rival.assign([event(alder | {"postcode": "19901"})])))
    memory.contention.expect_rivals()
    memory.assign([Event("17", op="delete"), part][:: 1 if delete_is_first else -1])
    assert memory.contention.repeats == 2
    assert ("17#home" in dump(memory.store)["records"]) == delete_is_first


def test_events_that_a_former_owner_decided_meanwhile_get_no_second_answer():
    with new_worker(None, has_register=False).engine as engine:
        messages = [Update("gone", is_delete=True), event(fields("2|Mill Lane|Salem"))]
        before_commits(engine.store, once(lambda: consume(engine_on(engine.store), "ours", messages[:1])))
        engine.contention.expect_rivals()
        dispatches = consume(engine, "ours", messages)
        assert [notice.position[1] for dispatch in dispatches for notice in dispatch.notices] == [1]


def test_a_commit_that_keeps_losing_starts_anew_and_smaller(memory):
    assign(memory, "n/a")
    commit = memory.store.commit

    def only_small_ones(change):
        if change.answers > 2:
            raise Conflict
        return commit(change)

    memory.store.commit = only_small_ones
    assert len(assign(memory, *(fields(f"{number}|Alder St|Dover") for number in range(1, 9)))) == 8


def test_a_process_keeps_a_journal_only_for_a_while_after_a_conflict():
    contention = Contention(2000)
    assert not contention.needs_journal
    contention.after_conflict(2000, 2000)
    assert contention.needs_journal and contention.commit_size == 1000
    for _ in range(100):
        contention.after_commit(contention.commit_size)
    assert not contention.needs_journal and contention.commit_size == 2000


def test_the_journal_knows_all_that_a_transaction_holds():
    """State that events add to a transaction must be carried over in `Journal.next_try`."""
    store = open_store(None)
    others = vars(Transaction(store, store.head())).keys() - CLUSTER_TABLES
    assert others == {"_store", "head", "announces", "new_head", "outbox_key", "counts", "erases", "notices"}


def test_a_race_leaves_no_transaction_to_the_garbage_collector(state):
    """A worker seldom collects, so its memory would grow with each conflict."""

    def transactions():
        return sum(type(one) is Transaction for one in gc.get_objects())

    with new_worker(state, has_register=False).engine as engine:
        gc.collect()
        gc.disable()
        try:
            before = transactions()
            run_race(engine, random.Random(2))
            left = transactions() - before
        finally:
            gc.enable()
        engine.store.delivered(engine.store.outbox_keys())
        assert engine.contention.conflicts > 0
        assert left == 0
