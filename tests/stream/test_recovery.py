import json
import resource
import time

import pytest
import redis

from sameplace.stream.batch_loop import CONFIRM_SECONDS
from scripts.servers import RedisServer
from tests.support import redis_faults
from tests.support.checker import Evidence, check
from tests.support.waiting import wait_until
from tests.support.workload import event_at, workload


def answer_and_stop(pipeline, events):
    pipeline.send(events)
    worker = pipeline.start_worker()
    pipeline.drain(worker)
    worker.stop()


def test_a_running_worker_catches_up_when_redis_is_rolled_back_flushed_or_full(pipeline, private_redis):
    events = workload(1600)
    worker = pipeline.start_worker()
    pipeline.send(events[:400])
    pipeline.drain(worker)
    saved = redis_faults.snapshot(private_redis)
    pipeline.send(events[400:800])
    pipeline.drain(worker)

    redis_faults.roll_back(private_redis, saved)
    assert worker.wait_for("recovered")["answers"] == sum(e["id"].startswith("r") for e in events[400:800])
    pipeline.send(events[800:1200])
    pipeline.drain(worker)

    with redis.Redis.from_url(private_redis.url) as client:
        client.flushall()
        worker.wait_for("recovered", times=2)
        client.config_set("maxmemory", 1)
        pipeline.send(events[1200:])
        wait_until(lambda: any("Redis is full" in entry["reason"] for entry in worker.logged("paused")))
        client.config_set("maxmemory", 0)
    pipeline.drain(worker)

    assert check(Evidence.of(pipeline, events)).faults == []
    distinct_letters = {record.value for record in pipeline.records(pipeline.dead_letters)}
    assert len(distinct_letters) == sum(event["id"].startswith("bad") for event in events)


def test_an_idle_worker_notices_an_emptied_node_of_a_cluster(pipeline, cluster_url, session_cluster):
    events, pipeline.state = workload(100), cluster_url
    worker = pipeline.start_worker()
    pipeline.send(events)
    pipeline.drain(worker)
    session_cluster.ask(session_cluster.nodes[-1], "flushall")
    worker.wait_for("recovered")
    assert check(Evidence.of(pipeline, events)).faults == []


class RedisThatOutlivesFailedWrites(RedisServer):
    """A full disk only fails a write. A limit on file size, which stands in for it, also sends a fatal signal."""

    def command(self):
        return ["sh", "-c", 'trap "" XFSZ; exec "$@"', "sh", *super().command()]


@pytest.mark.parametrize("store", ["Redis", "SQLite"])
def test_a_full_disk_pauses_the_work_and_loses_nothing(pipeline, tmp_path, store):
    events, unlimited = workload(2000), resource.RLIM_INFINITY
    with RedisThatOutlivesFailedWrites(tmp_path / "limited") as server:
        pipeline.state = server.url if store == "Redis" else tmp_path / "places.db"
        worker = pipeline.start_worker("--max-batch", 200)
        worker.wait_for("running")
        writer = (server if store == "Redis" else worker).process.pid
        resource.prlimit(writer, resource.RLIMIT_FSIZE, (100_000, unlimited))
        pipeline.send(events)
        assert "disk" in (reason := worker.wait_for("paused")["reason"]) or "MISCONF" in reason

        resource.prlimit(writer, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        pipeline.drain(worker)
        assert check(Evidence.of(pipeline, events)).faults == []


@pytest.mark.parametrize("source", ["the topic alone", "an export and the tail"])
def test_restore_keeps_every_id_and_the_operators_decisions(pipeline, private_redis, tmp_path, source):
    answer_and_stop(
        pipeline, [event_at(id, place) for id, place in zip([*"abcde", "gone"], [1, 2, 3, 3, 4, 5], strict=True)]
    )
    before = pipeline.current()
    pipeline.run("merge", before["a"]["cluster_id"], before["b"]["cluster_id"])
    arguments = []
    if source == "an export and the tail":
        arguments = [tmp_path / "export.jsonl"]
        arguments[0].write_text(pipeline.run("export"))
        pipeline.expire(pipeline.output)
    pipeline.run("split", before["d"]["cluster_id"], "d")
    pipeline.send([{"id": "gone", "op": "delete"}, event_at("f", 6)])
    worker = pipeline.start_worker()
    wait_until(lambda: {"split", "merged", "removed"} <= {answer["type"] for answer in pipeline.answers()})
    pipeline.drain(worker)
    worker.stop()
    before |= pipeline.current()

    redis_faults.wipe(private_redis)
    pipeline.run("restore", *arguments)
    assert '"gone"' not in pipeline.run("export")
    answer_and_stop(pipeline, [event_at("a2", 1), event_at("d", 3), event_at("e2", 4), event_at("f2", 6)])

    after = pipeline.current()
    for new, old in {"a2": "b", "d": "d", "e2": "e", "f2": "f"}.items():
        assert after[new]["cluster_id"] == before[old]["cluster_id"]
        assert after[new]["version"] > max(answer["version"] for answer in before.values())
    assert after["d"]["cluster_id"] != before["c"]["cluster_id"]


def test_a_hole_in_the_output_topic_stops_everything_until_the_loss_is_accepted(pipeline, private_redis):
    answer_and_stop(pipeline, [event_at("a", 1)])
    lost = pipeline.current()["a"]
    pipeline.expire(pipeline.output)
    redis_faults.wipe(private_redis)

    assert "does not reach back far enough" in pipeline.start_worker().last_line()
    assert "does not reach back far enough" in pipeline.run("restore", fails=True)

    pipeline.run("restore", "--accept-loss")
    answer_and_stop(pipeline, [event_at("b", 2)])
    assert pipeline.current()["a"]["version"] > lost["version"]


def test_events_that_expired_unanswered_stop_the_worker_until_the_loss_is_accepted(pipeline):
    answer_and_stop(pipeline, [event_at("a", 1)])
    pipeline.send([event_at("expired", 2)])
    pipeline.expire(pipeline.input)

    assert "expired before they were answered" in pipeline.start_worker().last_line()

    pipeline.run("restore", "--accept-loss")
    answer_and_stop(pipeline, [event_at("b", 3)])
    assert pipeline.current().keys() == {"a", "b"}


def test_an_input_topic_made_anew_under_a_running_worker_is_read_from_its_start(pipeline):
    def delete_input():
        with pipeline.admin() as admin:
            admin.delete_topics([pipeline.input])
            if worker.is_paused:
                wait_until(lambda: pipeline.input not in admin.list_topics())

    worker = pipeline.start_worker()
    pipeline.send([event_at(f"old{n}", n) for n in range(12)])
    pipeline.drain(worker)

    worker.pause()
    delete_input()
    pipeline.send([event_at(f"new{n}", n) for n in range(60)])
    time.sleep(CONFIRM_SECONDS)
    worker.resume()
    wait_until(lambda: len(pipeline.current()) == 72, "the events of the second topic")

    joins = len(worker.logged("assigned"))
    delete_input()
    worker.wait_for("assigned", times=joins + 1)
    pipeline.send([event_at("last", 1)])
    wait_until(lambda: "last" in pipeline.current(), "the event of the third topic")


def test_a_backfill_goes_from_sqlite_to_redis_and_is_never_forgotten_in_silence(pipeline, private_redis, tmp_path):
    sqlite = ["--state", tmp_path / "backfill.db"]
    old = json.loads(pipeline.run("cluster", "-", *sqlite, stdin=json.dumps(event_at("old", 1))))
    export = pipeline.run("export", *sqlite)
    pipeline.run("restore", "-", "--output-topic", f"{pipeline.output}-not-made-yet", stdin=export)
    before_any_answer = pipeline.start_worker()
    before_any_answer.wait_for("running")
    redis_faults.wipe(private_redis)
    assert "cannot refill the store" in before_any_answer.last_line()

    pipeline.run("restore", "-", stdin=export)
    answer_and_stop(pipeline, [event_at("new", 1)])
    assert pipeline.current()["new"]["cluster_id"] == old["cluster_id"]

    redis_faults.wipe(private_redis)
    assert "cannot refill the store" in pipeline.run("restore", fails=True)

    pipeline.run("restore", "-", stdin=export)
    assert all(f'"{id}"' in pipeline.run("export") for id in ("old", "new"))


def test_a_worker_with_another_store_is_kept_out_of_the_group(pipeline):
    rightful = pipeline.start_worker()
    rightful.wait_for("running")
    stranger = pipeline.start_worker("--namespace", "other")
    assert "use another store" in stranger.wait_for("paused")["reason"]

    pipeline.send([event_at(f"r{n}", 1) for n in range(20)])
    pipeline.drain(rightful)

    assert len({answer["cluster_id"] for answer in pipeline.answers()}) == 1
    assert "holds another store's answers" in stranger.last_line()


def test_a_worker_on_a_restored_copy_of_the_store_is_kept_out_of_the_group(pipeline):
    rightful = pipeline.start_worker()
    rightful.wait_for("running")
    pipeline.run("restore", "-", "--namespace", "copy", stdin=pipeline.run("export"))
    assert "use another store" in pipeline.start_worker("--namespace", "copy").wait_for("paused")["reason"]


def test_an_output_topic_that_is_not_fit_for_the_store_is_refused(pipeline):
    answer_and_stop(pipeline, [event_at("a", 1)])
    pipeline.create_topic(f"{pipeline.group}-compacted", **{"cleanup.policy": "compact"})

    other_pipeline = pipeline.start_worker(
        "--namespace", "other", "--input-topic", f"{pipeline.group}-other", "--group", f"{pipeline.group}-other"
    )
    compacted = [
        pipeline.start_worker(option, f"{pipeline.group}-compacted")
        for option in ("--output-topic", "--dead-letter-topic")
    ]

    assert "holds another store's answers" in other_pipeline.last_line()
    assert all("is compacted" in worker.last_line() for worker in compacted)
