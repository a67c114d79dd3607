"""Sends a workload through three workers while the register changes and they, Kafka and Redis fail at random."""

import json
import random
import time
from itertools import cycle, islice

from scripts.servers import KafkaServer, RedisServer
from tests.support import redis_faults
from tests.support.checker import Evidence
from tests.support.pipeline import Pipeline
from tests.support.waiting import wait_until
from tests.support.workload import entry_of, event_at, workload

WORKERS = 3
PAUSE_SECONDS = 4  # longer than the session timeout, so that the group goes on without the worker
FAULTS = (
    *("kill_worker", "pause_worker", "roll_redis_back", "restart_broker", "stop_worker", "restart_redis"),
    *("refresh_register", "refresh_register_and_roll_back"),
    *("pause_worker_and_roll_back", "kill_worker_and_roll_back", "kill_worker", "pause_worker"),
)


class FaultRun:
    def __init__(self, pipeline, kafka, redis, seed, places):
        self.pipeline, self.kafka, self.redis, self.dice = pipeline, kafka, redis, random.Random(seed)
        self.places, self.edition = places, 0
        self._load_register()
        self.workers = pipeline.start_workers(WORKERS, "--max-batch", 500)
        self._await_copy()
        self.snapshots, self.losses, self.sent_at = [], [], {}

    def run(self, events, faults):
        share = -(-len(events) // len(faults))
        for turn, fault in enumerate(faults):
            part = events[turn * share : (turn + 1) * share]
            self.sent_at |= dict.fromkeys((event["meta"]["number"] for event in part), time.time())
            self._prepare(fault)
            self._strike_in_mid_stream(part, getattr(self, fault))
            self.pipeline.assert_workers_live(self.workers)
        wait_until(self._has_answered_all, "the last answers")
        self.pipeline.drain(*self.workers)
        for worker in self.workers:
            worker.wait_for("running")
        wait_until(self._all_are_running, "the last recovery")
        wait_until(self._has_answered_all, "the last announcements")
        for worker in self.workers:
            worker.stop()

    def evidence(self, events):
        return Evidence.of(self.pipeline, events, sent_at=self.sent_at, losses=self.losses, edition=self.edition)

    def _prepare(self, fault):
        self.snapshots = [*self.snapshots[-2:], redis_faults.snapshot(self.redis)]

    def _strike_in_mid_stream(self, events, fault):
        # Sent while the workers stand still, so that they are all at work when the fault comes.
        wait_until(self._all_are_running, "the workers to get over the last fault")
        for worker in self.workers:
            worker.pause()
        self.pipeline.send(events)
        for worker in self.workers:
            worker.resume()
        self._await_moment(len(events))
        fault()

    def _await_moment(self, event_count):
        time.sleep(self.dice.uniform(0.02, 0.1 + event_count / 10_000))

    def _all_are_running(self):
        self.pipeline.assert_workers_live(self.workers)
        return all(worker.status == "running" for worker in self.workers)

    def _has_answered_all(self):
        stats = json.loads(self.pipeline.run("stats")) if self._all_are_running() else {}
        register = stats.get("register")
        return register and not (register["is_lost"] or register["is_refreshing"] or stats["undelivered_batches"])

    def _load_register(self):
        entries = [event_at(id, place) for place in range(self.places) if (id := entry_of(place, self.edition))]
        (path := self.pipeline.folder / "register.jsonl").write_text("\n".join(map(json.dumps, entries)))
        self.pipeline.run("register", path)

    def _await_copy(self):
        """`register` waits for it too, but gives up on workers that a busy machine holds up."""
        wait_until(lambda: self._copies() > self.edition, "the register's copy")

    def _copies(self):
        self.pipeline.assert_workers_live(self.workers)
        return len({entry["loaded"] for one in self.pipeline.workers for entry in one.logged("copied the register")})

    def refresh_register(self):
        self.edition += 1
        self._load_register()
        self._await_copy()

    def refresh_register_and_roll_back(self):
        self.refresh_register()
        self.roll_redis_back()

    def kill_worker(self, meanwhile=lambda: None):
        self.workers.pop(self.dice.randrange(WORKERS)).kill()
        meanwhile()
        self.workers.append(self.pipeline.start_worker("--max-batch", 500))

    def stop_worker(self):
        self.workers.pop(self.dice.randrange(WORKERS)).stop()
        self.workers.append(self.pipeline.start_worker("--max-batch", 500))

    def pause_worker(self, meanwhile=lambda: None):
        worker = self.dice.choice(self.workers)
        worker.pause()
        meanwhile()
        time.sleep(self.dice.choice([PAUSE_SECONDS, PAUSE_SECONDS, 1]))
        worker.resume()

    def restart_broker(self):
        self.kafka.restart()

    def restart_redis(self):
        self.losses.append(time.time())
        self.redis.restart()

    def roll_redis_back(self):
        self.losses.append(time.time())
        redis_faults.roll_back(self.redis, self.dice.choice(self.snapshots))

    def wipe_redis(self):
        self.losses.append(time.time())
        redis_faults.wipe(self.redis)

    def pause_worker_and_roll_back(self):
        self.pause_worker(self.roll_redis_back)

    def kill_worker_and_roll_back(self):
        self.kill_worker(self.roll_redis_back)


def fault_run(folder, event_count, fault_count, seed):
    """Returns the evidence for the checker, and the faults in their order."""
    events, faults = workload(event_count, seed), ["wipe_redis", *islice(cycle(FAULTS), fault_count - 1)]
    random.Random(seed).shuffle(faults)
    with (
        KafkaServer(folder / "kafka") as kafka,
        RedisServer(folder / "redis") as redis,
        Pipeline(kafka.brokers, redis.url, folder, partitions=6) as pipeline,
    ):
        pipeline.create_topic(pipeline.output, **{"message.timestamp.type": "LogAppendTime"})
        run = FaultRun(pipeline, kafka, redis, seed, places=event_count // 5)
        run.run(events, faults)
        return run.evidence(events), faults
