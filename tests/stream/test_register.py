"""Workers on a store with a register. The fault run refreshes one while they fail."""

import json

from tests.support import redis_faults
from tests.support.waiting import wait_until
from tests.support.workload import event_at


def write_register(path, ids):
    path.write_text("".join(json.dumps(event_at(id, place)) + "\n" for place, id in enumerate(ids)))
    return path


def test_a_worker_that_only_matches_puts_its_lost_register_back(pipeline, private_redis, tmp_path):
    register = write_register(tmp_path / "register.jsonl", "ab")
    pipeline.run("register", register)
    worker = pipeline.start_worker("--match-only")
    pipeline.send([event_at("r0", 0), event_at("r5", 5) | {"meta": 7}])
    pipeline.drain(worker)
    worker.wait_for("copied the register")
    redis_faults.wipe(private_redis)
    pipeline.send([event_at("r1", 1)])
    pipeline.drain(worker)
    assert sorted((one["id"], one["type"], one["register_id"], one.get("meta")) for one in pipeline.answers()) == [
        ("r0", "matched", "a", None),
        ("r1", "matched", "b", None),
        ("r5", "unmatched", None, 7),
    ]
    assert pipeline.stored() == {}


def test_a_refresh_that_no_answer_shows_comes_back_whole_and_leaves_no_older_copy(pipeline, private_redis, tmp_path):
    pipeline.run("register", write_register(tmp_path / "old.jsonl", ["old-0", "old-1"]))
    worker = pipeline.start_worker()
    worker.wait_for("copied the register")
    before = redis_faults.snapshot(private_redis)
    entries = [event_at(f"new-{place}", place) | {"note": "n" * 5000} for place in range(100)]  # several pieces
    (tmp_path / "new.jsonl").write_text("\n".join(map(json.dumps, entries)))
    pipeline.run("register", tmp_path / "new.jsonl", "--keep", "note")
    worker.wait_for("copied the register", 2)
    wait_until(lambda: not any(b"old-0" in one.value for one in copy_in(pipeline)))
    assert len(copy_in(pipeline)) > 3
    exported = register_lines(pipeline)
    worker.stop()
    redis_faults.roll_back(private_redis, before)
    pipeline.send([event_at("r", 1)])
    pipeline.drain(pipeline.start_worker())
    assert [answer["register_id"] for answer in pipeline.answers()] == ["new-1"]
    assert register_lines(pipeline) == exported


def test_without_a_copy_workers_wait_for_a_load_by_hand(pipeline, private_redis, tmp_path):
    pipeline.create_topic(f"{pipeline.output}-register", **{"cleanup.policy": "compact"})
    pipeline.run("register", register := write_register(tmp_path / "register.jsonl", "ab"))
    worker = pipeline.start_worker()
    assert "is compacted" in worker.wait_for("cannot keep the register's copy")["reason"]
    pipeline.send([event_at("r0", 0)])
    pipeline.drain(worker)
    redis_faults.wipe(private_redis)
    pipeline.send([event_at("r1", 1)])
    wait_until(lambda: any("lost its register" in entry["reason"] for entry in worker.logged("paused")))
    pipeline.run("register", register)
    pipeline.drain(worker)
    assert {id: answer["register_id"] for id, answer in pipeline.current().items()} == {"r0": "a", "r1": "b"}


def copy_in(pipeline):
    return pipeline.records(f"{pipeline.output}-register", partitions=1)


def register_lines(pipeline):
    lines = pipeline.run("export").splitlines()
    return sorted(line for line in lines if json.loads(line)["type"] in ("register", "entry"))


def test_a_worker_announces_what_a_reindex_changed(pipeline, tmp_path):
    (tmp_path / "register.jsonl").write_text('{"id": "a", "address": "1 Alder Street, Eastwick", "country": "US"}')
    pipeline.run("register", tmp_path / "register.jsonl")
    worker = pipeline.start_worker()
    pipeline.send([{"id": "r", "address": "1 Alder Street, Boston", "country": "US"}])
    pipeline.drain(worker)
    worker.stop()
    assert pipeline.current()["r"]["register_id"] is None
    pipeline.run("reindex", "--town-alias", "Eastwick=Boston")
    pipeline.start_worker("--town-alias", "Eastwick=Boston")
    wait_until(lambda: pipeline.current()["r"]["register_id"] == "a")
