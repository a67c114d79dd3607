"""The same address, once normalised, gets the same cluster and unit for as long as a record of it is stored."""

import pytest

from sameplace.core.clusters import mending
from sameplace.core.clusters.address_index import SAME_ADDRESS, SAME_BUILDING
from sameplace.core.events import Source
from sameplace.core.ids import stored_id
from sameplace.core.settings import Settings
from sameplace.core.storage.rows import Record
from sameplace.engine.engine import Engine
from sameplace.engine.operators import operations
from sameplace.engine.questions import queries
from sameplace.stores import open_store
from tests.support.engines import assign, counting, dump, engine_on, event, fields, ids, put, restored

WALD = "Waldstraße 36, Berlin"
ALDER, ALDER_STREET, QUINCE = fields("9|Alder St|Dover"), fields("9|ALDER STREET|Dover"), fields("2|Quince Rd|Dover")
INDEX = ("addresses", "address_counts", "unit_counts")


def crowded(engine):
    """An address that two places have come to fit."""
    first, _, other = assign(engine, WALD, "Waldstraße 36, 10551 Berlin", "Waldstraße 36, 12487 Berlin", country="DE")
    assert other.cluster_id != first.cluster_id
    return first


def test_an_address_keeps_its_cluster_after_other_places_have_come_to_fit_it(engine):
    first = crowded(engine)
    for store in (restored(engine), engine):
        found = queries.lookup_one(store, event("Waldstr. 36, BERLIN", "DE"))
        again = put(store, "again", "Waldstr. 36, BERLIN", "DE")
        assert ids(found) == ids(again) == ids(first)
        assert (found.reason, found.score) == (again.reason, again.score) == (SAME_ADDRESS, 1)


def test_a_correction_to_a_stored_address_or_to_its_own_follows_it(engine):
    first = crowded(engine)
    assert ids(put(engine, first.id, "Waldstr. 36, Berlin", "DE")) == ids(first)
    put(engine, "moves", "Uferstraße 2, Bonn", "DE")
    assert ids(put(engine, "moves", WALD, "DE")) == ids(first)


def test_flats_follow_their_building(memory):
    first = crowded(memory)
    flat = put(memory, "flat", {"address": WALD, "unit": "3"}, "DE")
    assert (flat.cluster_id, flat.reason) == (first.cluster_id, SAME_BUILDING) and flat.unit_id != first.unit_id
    operations.erase(memory, [first.id])
    assert ids(put(memory, "whole", WALD, "DE")) == ids(first)


def test_an_address_keeps_its_unit_after_a_flat_of_that_name_has_come(memory):
    house = put(memory, "a", fields("24B|Grove Rd|Leeds"), "GB")
    flat = Record(stored_id(house.cluster_id), Source("Flat B, 24 Grove Rd, Leeds", "GB"), "b")
    memory.transact(lambda tx: memory.clusters(tx).put("b", flat, memory.read([flat.source])[0]))
    assert queries.record(memory, "b").unit_id != house.unit_id
    assert ids(put(memory, "c", fields("24B|Grove Rd|Leeds"), "GB")) == ids(house)


def test_jaro_winkler_keeps_an_address_where_an_older_leader_would_take_it():
    with Engine(open_store(None), Settings(method="jaro-winkler")) as engine:
        old, joined = assign(engine, fields("9|Alder St|Dover|19901"), ALDER)
        own = operations.split(engine, old.cluster_id, [joined.id])[1]
        assert engine.method.choose(engine.view(), engine.prepare([event(ALDER)])[0][2].place).chosen.id == stored_id(
            old.cluster_id
        )
        assert ids(put(engine, "again", ALDER_STREET)) == ids(own)


def test_a_repeat_compares_nothing_and_rewrites_no_row_but_its_own(engine):
    flat = ALDER | {"unit": "1"}
    assign(engine, flat, ALDER)
    compared, commit, changes = engine.method.comparisons, engine.store.commit, []
    engine.store.commit = lambda change: changes.append(change) or commit(change)
    engine.assign([event(flat, id="a"), event(ALDER_STREET, id="b")])
    [change] = changes
    assert [table for table, rows in change.writes.items() if rows] == ["records"]
    assert {table for table, keys in change.asked.items() if keys} == {"records", "addresses", "leaders", "units"}
    assert engine.method.comparisons == compared


@pytest.mark.parametrize("rival_erases", [False, True])
def test_repeats_race_without_a_conflict_and_an_erasure_does_not_pass_one(engine, state, rival_erases):
    flat = ALDER | {"unit": "1"}
    first, rival, commit = put(engine, "a", flat), engine_on(open_store(state)), engine.store.commit

    def commit_second(change):
        engine.store.commit = commit
        operations.erase(rival, ["a"]) if rival_erases else put(rival, "b", flat)
        return commit(change)

    engine.store.commit = commit_second
    ours = put(engine, "c", flat)
    assert (engine.contention.conflicts, ids(ours) != ids(first)) == (rival_erases, rival_erases)
    operations.erase(engine, ["a", "b"])
    assert ids(put(engine, "d", flat)) == ids(ours)
    operations.erase(engine, ["c", "d"])
    assert not any(dump(engine.store, INDEX).values())


def test_a_unit_keeps_its_id_while_its_merge_is_being_announced(engine):
    flat, kept = put(engine, "a", ALDER | {"unit": "1"}), put(engine, "b", QUINCE)
    pair = stored_id(flat.cluster_id), stored_id(kept.cluster_id)
    engine.transact(lambda tx: mending.merge(engine.clusters(tx), *pair, operations.Operator()))
    meanwhile = put(engine, "c", ALDER | {"unit": "1"})
    assert [ids(meanwhile), *map(ids, operations.finish_merges(engine))] == [(kept.cluster_id, flat.unit_id)] * 2


@pytest.mark.parametrize(
    ("split_off", "followers"), [("b", ""), ("bc", "bc"), ("a", "a"), ("abc", "abc"), ("ab", "a")], ids=str
)
def test_a_text_follows_a_split_once_all_its_copies_have_gone(memory, split_off, followers):
    texts = {"a": ALDER, "b": ALDER_STREET, "c": ALDER_STREET, "d": fields("9|Alder St|Dover|19901")}
    old, *_ = (put(memory, id, text).cluster_id for id, text in texts.items())
    new = operations.split(memory, old, list(split_off))[0].cluster_id
    for engine in (restored(memory), memory):
        assert {id: assign(engine, text)[0].cluster_id for id, text in texts.items()} == {
            id: new if id in followers else old for id in texts
        }
        assert assign(engine, fields("9|alder st.|dover"))[0].cluster_id == (new if split_off == "abc" else old)
        assert queries.review_list(engine) == []


def test_an_entry_goes_with_its_last_record_at_a_cost_that_the_cluster_does_not_raise(memory):
    assign(memory, fields("9|Alder St|Dover|19901"), *[ALDER] * 6000)
    before = dump(memory.store, INDEX)
    rare = assign(memory, *[ALDER | {"unit": "7"}] * 2)
    cost = counting(memory)
    operations.erase(memory, [rare[0].id])
    assert dump(memory.store, INDEX) != before
    operations.erase(memory, [rare[1].id])
    assert dump(memory.store, INDEX) == before
    assert cost["texts"] == 2 and cost["rows"] < 60
