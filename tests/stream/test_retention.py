import json

import redis

from tests.support.waiting import wait_until
from tests.support.workload import event_at


def test_workers_expire_records_with_no_flag_and_again_after_a_refill(pipeline, private_redis):
    def stats():
        return json.loads(pipeline.run("stats"))

    def is_expired():
        with redis.Redis.from_url(private_redis.url) as client:
            return client.hmget("{sameplace}:counts", "records", "kept") == [b"0", b"20"]

    pipeline.run("retention", "--keep-records", "2 seconds")
    pipeline.send([event_at(f"old-{place}", place) for place in range(20)])
    worker = pipeline.start_worker()
    wait_until(is_expired)
    pipeline.drain(worker)
    with redis.Redis.from_url(private_redis.url) as client:
        client.flushall()
    worker.wait_for("recovered")
    wait_until(is_expired)

    pipeline.send([event_at(f"new-{place}", place) for place in range(20)])
    pipeline.drain(worker)
    answers = pipeline.current()
    assert all(answers[f"new-{n}"]["cluster_id"] == answers[f"old-{n}"]["cluster_id"] for n in range(20))
    assert stats()["retention_seconds"] == 2
