"""Export, restore and reindex, and the checks that guard a store's format and keys."""

import json

import msgspec
import pytest
import redis
from msgspec.structs import replace

from sameplace.core.errors import SameplaceError, StoreRefused, StoreUnavailable
from sameplace.core.settings import Settings
from sameplace.core.storage.store import Change
from sameplace.engine.engine import Engine
from sameplace.engine.operators import operations
from sameplace.engine.questions import queries
from sameplace.engine.reindex import reindex
from sameplace.recovery import backup
from sameplace.stores import open_store
from tests.support.engines import assign, dump, engine_on, fields, put

IDS = ["alder", "alder-flat", "quince", "chestnut", "chetsnut", "nowhere"]


def fill(engine):
    alder = put(engine, "alder", "9 Alder St, Dover, DE 19901")
    put(engine, "alder-flat", "9 Alder Street Apt 2, Dover")
    quince = put(engine, "quince", "2 Quince Rd, Dover")
    chestnut = put(engine, "chestnut", fields("9|Chestnut St|Dover"))
    put(engine, "chetsnut", fields("9|Chetsnut St|Dover"))
    put(engine, "nowhere", "n/a")
    operations.merge(engine, alder.cluster_id, quince.cluster_id)
    operations.split(engine, chestnut.cluster_id, ["chetsnut"])
    return alder.cluster_id


def records(engine):
    return [queries.record(engine, record_id) for record_id in IDS]


def lines_of(engine):
    return b"".join(backup.export(engine)).splitlines()


def test_a_restore_keeps_every_id_and_decision(memory, engine):
    merged_id = fill(memory)
    assert backup.restore(engine, lines_of(memory)) == len(IDS)
    assert (records(engine), engine.store.counts()) == (records(memory), memory.store.counts())
    known = {record.id: record for record in records(memory)}
    flat = put(engine, "new", "9 Alder St #2, Dover")
    assert (flat.cluster_id, flat.unit_id) == (known["quince"].cluster_id, known["alder-flat"].unit_id)
    assert flat.version > queries.stats(memory).version
    assert queries.show(engine, merged_id).cluster_id == flat.cluster_id
    assert put(engine, "typo", fields("9|Chetsnut St|Dover")).cluster_id == known["chetsnut"].cluster_id
    assert operations.finish_merges(engine) == []


def test_an_export_of_either_store_is_readable_json(engine):
    fill(engine)
    exported = [json.loads(line) for line in lines_of(engine)]
    assert sorted(line["id"] for line in exported if line["type"] == "record") == sorted(IDS)
    assert (exported[0]["type"], exported[-1]) == ("header", {"type": "end", "records": len(IDS)})


def test_a_cut_export_leaves_a_store_that_only_another_restore_can_use(memory, engine):
    fill(memory)
    lines = lines_of(memory)
    with pytest.raises(SameplaceError, match="cut short"):
        backup.restore(engine, lines[:-3])
    with pytest.raises(StoreRefused, match="restore"):
        put(engine, "new", "9 Alder St, Dover")
    with pytest.raises(StoreRefused, match="half restored"):
        lines_of(engine)
    backup.restore(engine, lines)
    assert (records(engine), engine.store.counts()) == (records(memory), memory.store.counts())


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([], "not a sameplace export"),
        ([b'{"id": 1, "address": "9 Alder St"}'], "line 1"),
        ([b'{"type": "header", "format": 99, "method": "evidence", "version": 1, "announces": false}'], "format 99"),
    ],
)
def test_what_is_no_export_is_refused(memory, lines, cause):
    with pytest.raises(SameplaceError, match=cause):
        backup.restore(memory, lines)
    assert not memory.store.head().setup


def test_a_restore_never_overwrites_records(memory):
    fill(memory)
    with pytest.raises(StoreRefused, match="already holds records"):
        backup.restore(memory, lines_of(memory))


def test_new_word_lists_need_a_reindex_which_keeps_every_id(engine, state):
    fill(engine)
    before, counts = records(engine), engine.store.counts()
    renamed = Engine(open_store(state), Settings(town_aliases={"Dover": "Capital City"}))
    with pytest.raises(StoreRefused, match="sameplace reindex"):
        put(renamed, "new", fields("2|Quince Rd|Capital City"))
    reindex(renamed)
    assert (records(renamed), renamed.store.counts()) == (before, counts)
    assert put(renamed, "new", fields("9|Alder St|Capital City")).cluster_id == before[2].cluster_id
    with pytest.raises(StoreRefused, match="sameplace reindex"):
        put(engine, "late", "2 Quince Rd, Dover")


def test_a_reindex_that_was_cut_short_is_refused_until_it_is_run_again(engine, monkeypatch):
    fill(engine)

    def interrupt(sources):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(engine, "read", interrupt)
        reindex(engine)
    with pytest.raises(StoreRefused, match="reindex"):
        put(engine, "new", "2 Quince Rd, Dover")
    reindex(engine)
    assert not put(engine, "new", "2 Quince Rd, Dover").created


def test_a_store_refuses_another_method(engine, state):
    put(engine, "a", "9 Alder St, Dover")
    with pytest.raises(StoreRefused, match="--method evidence"):
        put(Engine(open_store(state), Settings(method="jaro-winkler")), "b", "9 Alder St, Dover")


def test_a_store_of_a_newer_format_is_refused_untouched(engine, state):
    put(engine, "a", "9 Alder St, Dover")
    head = engine.store.head()
    engine.store.commit(Change(head, new_head=replace(head, setup=msgspec.json.encode({"format": 3}))))
    before = dump(engine.store), engine.store.head()
    later = engine_on(open_store(state))
    for attempt in (lambda: put(later, "b", "2 Quince Rd"), lambda: queries.stats(later), lambda: reindex(later)):
        with pytest.raises(StoreRefused, match="format 3"):
            attempt()
    assert (dump(engine.store), engine.store.head()) == before


def test_a_store_that_is_emptied_under_an_engine_is_not_silently_started_again(redis_url):
    engine = engine_on(open_store(redis_url))
    put(engine, "a", "9 Alder St, Dover")
    put(engine, "b", "9 Alder St, Dover")
    redis.Redis.from_url(redis_url).flushall()
    with pytest.raises(StoreRefused, match="emptied"):
        put(engine, "c", "9 Alder St, Dover")


def test_an_export_across_a_restart_of_redis_gets_no_end(private_redis):
    engine = engine_on(open_store(private_redis.url))
    assign(engine, "17 Quince Rd, Salem, OR 97301")
    chunks = backup.export(engine)
    next(chunks)
    private_redis.restart()
    with pytest.raises(StoreUnavailable, match="run it again"):
        list(chunks)
