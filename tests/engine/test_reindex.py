"""Reindexing under other rules, and going on after a crash."""

from itertools import count

import pytest
from msgspec.structs import replace

from sameplace.core.errors import StoreRefused
from sameplace.core.events import Source
from sameplace.core.ids import stored_id
from sameplace.core.settings import Settings
from sameplace.core.storage.rows import Record
from sameplace.engine.engine import Engine
from sameplace.engine.operators import operations
from sameplace.engine.questions import queries
from sameplace.engine.reindex import reindex
from sameplace.stores import open_store
from tests.support.engines import assign, counting, delete, dump, engine_on, event, fields, ids, put, restored

DOVER, CAPITAL = fields("9|Alder St|Dover"), fields("9|Alder St|Capital City")
ALIAS = Settings(town_aliases={"Dover": "Capital City"})


def listed(engine):
    return [(pair.kind, {pair.first.cluster_id, pair.second.cluster_id}) for pair in queries.review_list(engine)]


@pytest.mark.parametrize("erased", [0, 1])
def test_two_texts_that_now_read_alike_keep_their_clusters_and_go_to_review(engine, state, erased):
    texts = [DOVER | {"unit": "1"}, CAPITAL | {"unit": "1"}]
    stored = assign(engine, *texts)
    with Engine(open_store(state), ALIAS) as renamed:
        reindex(renamed)
        for store in (restored(renamed), renamed):
            again = assign(store, *texts)
            assert list(map(ids, again)) == list(map(ids, stored))
            assert listed(store) == [("twin", {answer.cluster_id for answer in stored})]
            delete(store, [stored[erased].id, again[erased].id])
            last = assign(store, *texts)
            assert set(map(ids, last)) == {ids(stored[1 - erased])}
            delete(store, [answer.id for answer in stored + again + last])
            assert not any(dump(store.store).values())


def test_leaders_that_now_fit_each_other_go_to_review_unless_they_are_kept_apart(memory):
    others = [DOVER | {"number": "2"}, CAPITAL | {"number": "2"}]
    one, other, *apart = assign(memory, DOVER | {"postcode": "19901"}, CAPITAL, *others)
    operations.keep_apart(memory, *(answer.cluster_id for answer in apart))
    renamed = Engine(memory.store, ALIAS)
    reindex(renamed)
    assert listed(renamed) == [("twin", {one.cluster_id, other.cluster_id})]


@pytest.mark.parametrize(
    "old_names",
    [{"1": "one", "2": "two"}, {"1": "2", "2": "1"}, {"1": ""}, {"": "whole"}, {"1": "both", "2": "both"}],
    ids=["renamed", "swapped", "given", "taken", "parted"],
)
def test_no_record_changes_its_unit_id_when_the_rules_for_units_change(engine, state, old_names):
    read = engine.read

    class OldRules:
        parser, split = read.parser, read.split

        def __call__(self, sources):
            return [
                type(one)(replace(one.place, unit=old_names.get(one.place.unit, one.place.unit)), {}, "US")
                for one in read(sources)
            ]

    engine.read = OldRules()
    texts = [DOVER, DOVER | {"unit": "1"}, DOVER | {"unit": "2"}] * 2
    stored = assign(engine, *texts)
    with engine_on(open_store(state)) as newer:
        reindex(newer)
        assert [ids(queries.record(newer, answer.id)) for answer in stored] == list(map(ids, stored))
        for store in (restored(newer), newer):
            again = assign(store, *texts)
            assert list(map(ids, again)) == list(map(ids, stored))
            delete(store, [answer.id for answer in stored + again])
            assert not any(dump(store.store).values())


def test_a_stored_text_keeps_its_cluster_where_the_new_rules_find_no_place_in_it(memory):
    known = put(memory, "known", DOVER)
    old = Record(stored_id(known.cluster_id), Source("n/a", "US"), "1")
    memory.transact(lambda tx: memory.clusters(tx).put("old", old, memory.read([Source("9 Alder St, Dover")])[0]))
    reindex(memory)
    own = ids(queries.record(memory, "old"))
    for engine in (restored(memory), memory):
        assert ids(queries.lookup_one(engine, event("n/a"))) == ids(put(engine, "new", "n/a")) == own
        assert put(engine, "other", "unknown").cluster_id is None
        delete(engine, ["known", "old", "new", "other"])
        assert not any(dump(engine.store).values())


def test_a_reindex_goes_on_from_wherever_it_was_cut_short(engine):
    stored = assign(engine, *[DOVER | {"number": str(1 + n % 2100), "unit": "1"} for n in range(2500)])
    whole, commit, cost = dump(engine.store), engine.store.commit, counting(engine)
    assert reindex(engine) == 2100
    texts = cost.pop("texts")
    commits = count(1)

    def commit_and_crash(change):
        version = commit(change)
        if not change.new_head and next(commits) % 3 == 0:
            raise KeyboardInterrupt
        return version

    engine.store.commit = commit_and_crash
    for crashes in count():
        assert crashes < 40
        try:
            assert reindex(engine) == 2100
            break
        except KeyboardInterrupt:
            with pytest.raises(StoreRefused, match="reindex"):
                put(engine, "new", DOVER)
    engine.store.commit = commit
    assert crashes >= 3 and cost["texts"] == texts + crashes  # each refused event was parsed
    kept = whole.keys() - {"blocks", "leaders"}  # which depend on the order of learning
    assert dump(engine.store, kept) == {table: whole[table] for table in kept}
    assert ids(put(engine, "new", DOVER | {"unit": "1"})) == ids(stored[8])


def test_a_reindex_with_other_word_lists_starts_again_and_stops_the_one_before(memory):
    first, renamed, scan = put(memory, "a", DOVER), Engine(memory.store, ALIAS), memory.store.scan

    def scan_and_be_overtaken(table, after=None):
        if table == "records":
            memory.store.scan = scan
            reindex(renamed)
        return scan(table, after)

    memory.store.scan = scan_and_be_overtaken
    with pytest.raises(StoreRefused, match="taken over"):
        reindex(memory)
    assert ids(put(renamed, "b", CAPITAL | {"postcode": "19901"})) == ids(first)
