"""Workers on a store with a register. The fault run refreshes one while they fail."""

import json

import redis

from tests.support.waiting import wait_until
from tests.support.workload import event_at


def write_register(path, ids):
    path.write_text("".join(json.dumps(event_at(id, place)) + "\n" for place, id in enumerate(ids)))
    return path


def test_a_worker_that_only_matches_waits_for_its_lost_register(pipeline, private_redis, tmp_path):
    register = write_register(tmp_path / "register.jsonl", "ab")
    pipeline.run("register", register)
    worker = pipeline.start_worker("--match-only")
    pipeline.send([event_at("r0", 0), event_at("r5", 5) | {"meta": 7}])
    pipeline.drain(worker)
    with redis.Redis.from_url(private_redis.url) as client:
        client.flushall()
    pipeline.send([event_at("r1", 1)])
    wait_until(lambda: any("lost its register" in entry["reason"] for entry in worker.logged("paused")))
    pipeline.run("register", register)
    pipeline.drain(worker)
    assert sorted((one["id"], one["type"], one["register_id"], one.get("meta")) for one in pipeline.answers()) == [
        ("r0", "matched", "a", None),
        ("r1", "matched", "b", None),
        ("r5", "unmatched", None, 7),
    ]
    assert pipeline.stored() == {}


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
