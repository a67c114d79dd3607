"""One suite for all stores."""

import random
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import redis
from msgspec.structs import replace

from sameplace.core.errors import Conflict, SameplaceError, StoreRefused, StoreUnavailable
from sameplace.core.storage.store import Change, StaleRows
from sameplace.core.storage.transaction import transact
from sameplace.stores import open_store
from scripts.servers import free_port


def read(store, table, keys):
    return store.read({table: keys})[table]


def commit(store, **parts):
    return store.commit(Change(store.head(), **parts))


def test_rows_of_each_key_type_come_back_as_written(store):
    writes = {
        "records": {"é\n\0'": b"\0\xff", "1": b"a"},
        "blocks": {2**52 - 1: b"b", 0: b"c"},
        "leaders": {b"\0\xff": b"d" * 5000},
    }
    commit(store, writes=writes)
    for table, rows in writes.items():
        assert read(store, table, list(rows)) == rows
        assert {key: value for chunk in store.scan(table) for key, value in chunk.items()} == rows
    assert read(store, "records", ["01", "missing"]) == {}


def test_a_large_commit_is_whole(store):
    rows = {f"id{i}": b"%d" % i for i in range(20_000)}
    commit(store, writes={"records": rows})
    assert read(store, "records", list(rows)) == rows
    assert sum(map(len, store.scan("records"))) == len(rows)
    store.clear("records")
    assert not list(store.scan("records"))


@pytest.mark.parametrize("before", [None, b"old"])
def test_a_commit_whose_reads_are_stale_writes_nothing(store, before):
    found = {"a": before} if before else {}
    commit(store, writes={"records": found})
    head = store.head()
    commit(store, writes={"records": {"a": b"theirs"}})
    ours = Change(head, {"records": ["a"]}, {"records": found}, {"records": {"b": b"ours"}}, counts={"places": 1})
    with pytest.raises(Conflict):
        store.commit(replace(ours, answers=1, outbox=("key", b"payload")))
    assert (read(store, "records", ["b"]), store.counts(), store.outbox_keys()) == ({}, {}, [])
    assert store.head().version == 0


def test_commits_over_other_rows_and_racing_appends_do_not_conflict(store):
    head = store.head()
    for name in ("a", "b"):
        reads = {"records": [name]}, {"records": {}}
        store.commit(
            Change(head, *reads, {"records": {name: b"x"}}, appends={"members": {b"m": b"\0\xff" + name.encode()}})
        )
    assert read(store, "members", [b"m"]) == {b"m": b"\0\xffa\0\xffb"}


def test_racing_increments_add_up(store):
    head = store.head()
    for amount in (b"9", b"101"):
        store.commit(Change(head, increments={"unit_counts": {b"\0\xff": amount}}))
    assert read(store, "unit_counts", [b"\0\xff"]) == {b"\0\xff": b"110"}


def test_a_scan_goes_on_after_a_chunk(store):
    commit(store, writes={"records": {f"id{i}": b"x" for i in range(5000)}})
    first = list(next(store.scan("records")))
    rest = [key for rows in store.scan("records", first[-1]) for key in rows]
    assert rest and len(first + rest) == len(set(first + rest)) == 5000


def test_review_keys_come_in_order(store):
    keys = [b"\0\xff", b"\1", b"\1\0", b"(", b"\xff"]
    commit(store, writes={"review": dict.fromkeys([b"gone", *reversed(keys)], b"x")})
    commit(store, deletes={"review": [b"gone"]})
    assert (store.review_keys(b"", 9), store.review_keys(keys[1], 2)) == (keys, keys[2:4])


def test_versions_counts_and_the_outbox_are_part_of_the_commit(store):
    big = 8000 << 40
    commit(store, new_head=replace(store.head(), version=big, epoch_id="one"))
    assert commit(store, answers=3, counts={"places": 2}, outbox=("z", b"first")) == big
    assert commit(store, answers=1, counts={"places": -1}, outbox=("a", b"second")) == big + 3
    assert (store.counts(), store.outbox_keys()) == ({"places": 1}, ["z", "a"])
    assert store.read_outbox("a") == (big + 3, b"second")
    store.delivered(["z", "unknown"])
    assert (store.outbox_keys(), store.read_outbox("z")) == (["a"], None)


@pytest.mark.parametrize("part", [{"epoch_id": "another"}, {"setup": b"another"}])
def test_a_commit_from_before_a_new_setup_or_epoch_conflicts(store, part):
    head = store.head()
    commit(store, new_head=replace(head, **part))
    with pytest.raises(Conflict):
        store.commit(Change(head))


def test_a_new_head_conflicts_with_any_commit_since(store):
    head = store.head()
    commit(store)
    with pytest.raises(Conflict):
        store.commit(Change(head, new_head=head))


def test_a_side_table_is_written_only_as_expected_and_is_no_part_of_a_commit(store):
    head, read_first = store.head(), store.read_side("figures", ["a", "b"])
    store.write_side("figures", {"a": b"\0\xff"}, expected=read_first)
    with pytest.raises(Conflict):
        store.write_side("figures", {"b": b"late"}, expected=read_first)
    assert store.read_side("figures", ["b", "a"]) == {"b": b"", "a": b"\0\xff"}
    assert (store.head(), store.counts(), store.read_side("purge", ["a"])) == (head, {}, {"a": b""})


def test_namespaces_share_nothing(redis_url):
    one, other = open_store(redis_url, "one"), open_store(redis_url, "other")
    commit(one, writes={"records": {"a": b"x"}})
    assert read(other, "records", ["a"]) == {}


def test_a_restarted_redis_keeps_its_rows_and_ends_its_epoch(private_redis):
    store = open_store(private_redis.url)
    commit(store, writes={"records": {"a": b"x"}}, new_head=replace(store.head(), epoch_id="one"))
    head = store.head()
    private_redis.restart()
    store = open_store(private_redis.url)
    assert (head.epoch_id, store.head().epoch_id, read(store, "records", ["a"])) == ("one", None, {"a": b"x"})
    with pytest.raises(Conflict):
        store.commit(Change(head))


def test_an_evicting_redis_is_refused(private_redis):
    redis.Redis.from_url(private_redis.url).config_set("maxmemory-policy", "allkeys-lru")
    with pytest.raises(StoreRefused, match="noeviction"):
        open_store(private_redis.url).head()


def test_a_full_redis_takes_no_part_of_a_commit_but_lets_the_outbox_drain(private_redis):
    store = open_store(private_redis.url)
    commit(store, outbox=("key", b"payload"))
    redis.Redis.from_url(private_redis.url).config_set("maxmemory", 1)
    with pytest.raises(StoreUnavailable, match="full"):
        commit(store, writes={"records": {"a": b"x"}})
    store.delivered(["key"])
    assert (read(store, "records", ["a"]), store.outbox_keys()) == ({}, [])


def test_a_full_disk_takes_no_part_of_a_commit(tmp_path):
    store = open_store(tmp_path / "state.db")
    store._db.execute("PRAGMA max_page_count = 30")
    with pytest.raises(StoreUnavailable, match="full"):
        commit(store, writes={"records": {str(i): b"x" * 100 for i in range(5000)}})
    assert (read(store, "records", ["0"]), store.head().commits) == ({}, 0)


def test_an_unreachable_redis_is_an_outage_that_shows_no_password():
    with pytest.raises(StoreUnavailable, match="cannot reach Redis") as raised:
        open_store(f"redis://user:hunter2@127.0.0.1:{free_port()}").head()
    assert "hunter2" not in str(raised.value)


def test_a_state_file_is_private(tmp_path):
    open_store(tmp_path / "state.db").close()
    assert stat.S_IMODE((tmp_path / "state.db").stat().st_mode) == 0o600


def test_an_old_sqlite_is_refused(monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(StoreRefused, match=r"SQLite 3\.35 or later"):
        open_store(None)


def test_other_files_are_refused_untouched(tmp_path):
    with sqlite3.connect(tmp_path / "other.db") as other:
        other.execute("CREATE TABLE customers (name)")
    (tmp_path / "table.csv").write_text("id,address\n" * 100)
    for name in ("other.db", "table.csv"):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(StoreRefused, match="not a sameplace store"):
            open_store(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


def test_a_state_that_names_no_store_says_why(tmp_path):
    with pytest.raises(StoreRefused, match="there is no store"):
        open_store(tmp_path / "typo.db", create=False)
    with pytest.raises(StoreRefused, match="cannot create"):
        open_store(tmp_path / "no-folder" / "state.db")
    for mistyped in ("postgres://127.0.0.1/db", "127.0.0.1:16379", "redis:/:hunter2@127.0.0.1"):
        with pytest.raises(SameplaceError, match="file path, or a redis") as raised:
            open_store(mistyped)
        assert "hunter2" not in str(raised.value)


def test_several_tables_are_read_at_once(store):
    rows = {"records": {"a": b"1"}, "blocks": {7: b"2"}, "units": {b"u": b"3"}}
    store.commit(Change(store.head(), writes=rows))
    wanted = {"records": ["missing", "a"], "notes": [], "blocks": [7, 8], "links": [b"u"], "units": [b"u"]}
    assert store.read(wanted) == rows | {"notes": {}, "links": {}}


def test_a_scan_meets_each_row_once_while_the_table_grows(store):
    old = {f"old{i}": b"x" for i in range(6000)}
    commit(store, writes={"records": old})
    seen, after = [], None
    for step in range(1000):
        if not (chunk := next(store.scan("records", after), None)):
            break
        seen += chunk
        after = seen[-1]
        if step < 4:
            commit(store, writes={"records": {f"new{step}-{i}": b"x" for i in range(5000)}})
    assert len(seen) == len(set(seen)) and old.keys() <= set(seen)


def test_racing_processes_keep_a_sum_while_the_tables_grow(state, store):
    accounts = [f"account{i}" for i in range(12)]
    commit(store, writes={"notes": dict.fromkeys(accounts, b"100")})

    def transfer(seed):
        def work(tx):
            tx.notes.fetch(both := rng.sample(accounts, 2))
            for account, amount in zip(both, (-7, 7), strict=True):
                tx.notes.put(account, b"%d" % (int(tx.notes[account]) + amount))
            for i in range(60):
                tx.links.put(b"%d-%d-%d" % (seed, step, i), b"x")
            tx.members.appends[b"all"] += b"."

        rng = random.Random(seed)
        with closing(open_store(state)) as own:
            for step in range(25):  # noqa: B007
                transact(own, work)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(transfer, range(4)))
    store.head()
    assert sum(map(int, read(store, "notes", accounts).values())) == 1200
    assert (sum(map(len, store.scan("links"))), read(store, "members", [b"all"])) == (6000, {b"all": b"." * 100})


def test_the_number_of_buckets_follows_the_rows(redis_url):
    store, client = open_store(redis_url), redis.Redis.from_url(redis_url)
    for size in range(1000, 41_000, 1000):
        commit(store, writes={"records": {f"id{i}": b"x" for i in range(size - 1000, size)}})
        if size in (1000, 40_000):
            sizes = [client.hlen(key) for key in client.keys("*:records:*")]
            assert 30 < size / len(sizes) < 55 and max(sizes) < 128


@pytest.mark.parametrize("state", ["redis", "cluster"], indirect=True)
def test_a_conflict_names_the_stale_rows_and_a_head_under_which_the_others_hold(store):
    head, asked = store.head(), {"notes": [], "records": ["a", "b", "c"], "blocks": [1, 2]}
    commit(store, writes={"records": {"b": b"x", "other": b"x"}, "blocks": {2: b"x"}})
    with pytest.raises(StaleRows) as raised:
        store.commit(Change(head, asked, {table: {} for table in asked}))
    assert {table: keys for table, keys in raised.value.keys.items() if keys} == {"records": ["b"], "blocks": [2]}
    assert raised.value.head == store.head()
