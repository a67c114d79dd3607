"""The fault run on a Redis Cluster with replicas. Each fault strikes one primary, the victim, unless it names all."""

import random
import time
from contextlib import closing, suppress
from itertools import cycle, islice

from sameplace.core.errors import SameplaceError
from sameplace.stores.redis import open_redis
from scripts.servers import KafkaServer, RedisCluster
from tests.support import cluster_faults, redis_faults
from tests.support.cluster_faults import HEAD, SHARDS, head_field, owner_of
from tests.support.fault_run import FaultRun
from tests.support.pipeline import Pipeline
from tests.support.waiting import wait_until
from tests.support.workload import workload

NODE_TIMEOUT_MS = 15_000  # Redis's default
SHORT_FAULTS = (
    *("lose_writes_of_head", "fail_over_cleanly", "lose_writes_of_shards", "move_slots"),
    *("roll_redis_back", "kill_worker_and_wipe", "restart_cluster"),
)
FAULTS = (
    *SHORT_FAULTS,
    *("kill_primary", "roll_back_past_a_purge", "pause_worker_and_roll_back", "restart_redis", "wipe_redis"),
    *("kill_worker", "refresh_register", "kill_worker_and_lose_writes", "restart_broker"),
)


class ClusterFaultRun(FaultRun):
    def __init__(self, pipeline, kafka, cluster, seed, places):
        super().__init__(pipeline, kafka, None, seed, places)
        self.cluster, self.new_node = cluster, None
        self._marks = {"cut": set(), "origin": set()}

    def outcomes(self):
        """How often the store was seen to have gone either way back, and how often a worker put answers back."""
        self._note_marks()
        cuts, origins = (len(marks - {""}) for marks in self._marks.values())
        replays = sum(len(worker.logged("recovered")) for worker in self.pipeline.workers)
        return {"stepped_back": cuts, "refilled": origins, "replays": replays}

    def _note_marks(self):
        for name, seen in self._marks.items():
            seen.add(head_field(self.cluster, name))

    def _prepare(self, fault):
        cluster = self.cluster
        cluster.wait_until_whole()
        wait_until(self._has_epoch, "the workers to get over the last fault")
        self._note_marks()
        if fault == "move_slots" and not self.new_node:
            cluster.add_node(replica_of=(node := cluster.add_node()))
            self.new_node = node
        head = self.redis = owner_of(cluster, HEAD)
        if fault == "lose_writes_of_shards" or (fault != "lose_writes_of_head" and self.dice.random() < 0.6):
            owners = (owner_of(cluster, shard) for shard in self.dice.sample(SHARDS, len(SHARDS)))
            self.redis = next(node for node in owners if node is not head)
        if "roll" in fault:
            self.snapshots = [redis_faults.snapshot(self.redis)]
        if "lose_writes" in fault:
            self._replica = cluster_faults.cut_off_replica(cluster, self.redis)
        self._published = self._count_answers()

    def _has_epoch(self):
        self.pipeline.assert_workers_live(self.workers)
        with closing(open_redis(self.cluster.url, "sameplace")) as store, suppress(SameplaceError):
            store.review_keys(b"", 1)  # asks every shard, and so finds a loss that no worker has met yet
            return store.head().epoch_id
        return None

    def _has_answered_all(self):
        return self._has_epoch() and super()._has_answered_all()

    def _await_moment(self, event_count):
        """After some answers, so that there is something to lose."""

        def has_written():
            self.pipeline.assert_workers_live(self.workers)
            return self._count_answers() > self._published

        wait_until(has_written, "an answer")
        time.sleep(self.dice.uniform(0, event_count / 20_000))

    def _count_answers(self):
        return sum(self.pipeline.end_offsets(self.pipeline.output).values())

    def kill_worker(self, meanwhile=lambda: None):
        """A worker that starts while the cluster is down says so and exits."""
        super().kill_worker(lambda: (meanwhile(), self.cluster.wait_until_whole()))

    def kill_primary(self):
        replica = cluster_faults.replica_of(self.cluster, self.redis)
        self.losses.append(time.time())
        cluster_faults.replace_primary(self.cluster, self.redis, replica, by_election=True)

    def lose_writes_of_head(self):
        self.losses.append(time.time())
        cluster_faults.replace_primary(self.cluster, self.redis, self._replica)

    lose_writes_of_shards = lose_writes_of_head

    def kill_worker_and_lose_writes(self):
        self.kill_worker(self.lose_writes_of_head)

    def fail_over_cleanly(self):
        cluster_faults.fail_over_cleanly(self.cluster, self.redis)

    def roll_back_past_a_purge(self):
        with closing(open_redis(self.cluster.url, "sameplace")) as store:
            store.purge(f"fault-{len(self.losses)}")
        self.roll_redis_back()

    def kill_worker_and_wipe(self):
        self.kill_worker(self.wipe_redis)

    def restart_cluster(self):
        self.losses.append(time.time())
        for node in self.cluster.nodes:
            node.kill()
        for node in self.cluster.nodes:
            node.start()

    def move_slots(self):
        for prefix in [HEAD, *self.dice.sample(SHARDS, 5)]:
            is_there = owner_of(self.cluster, prefix) is (target := self._primary_of_new_pair())
            cluster_faults.move_slot(self.cluster, prefix, self.redis if is_there else target)

    def _primary_of_new_pair(self):
        return next(node for node in self.cluster.nodes[-2:] if cluster_faults.is_primary(self.cluster, node))


def run_on_cluster(folder, brokers, events, faults, seed, primaries, kafka=None):
    """Returns the evidence for the checker, and the store's ways back."""
    timeout = ["--cluster-node-timeout", str(NODE_TIMEOUT_MS)] if "kill_primary" in faults else cluster_faults.PATIENT
    with (
        RedisCluster(folder / "cluster", primaries, replicas=1, arguments=timeout) as cluster,
        Pipeline(brokers, cluster.url, folder, partitions=6) as pipeline,
    ):
        pipeline.create_topic(pipeline.output, **{"message.timestamp.type": "LogAppendTime"})
        run = ClusterFaultRun(pipeline, kafka, cluster, seed, places=len(events) // 5)
        run.run(events, faults)
        return run.evidence(events), run.outcomes()


def cluster_fault_run(folder, event_count, fault_count, seed, primaries):
    faults = list(islice(cycle(FAULTS), fault_count))
    random.Random(seed).shuffle(faults)
    with KafkaServer(folder / "kafka") as kafka:
        events = workload(event_count, seed)
        evidence, outcomes = run_on_cluster(folder, kafka.brokers, events, faults, seed, primaries, kafka)
    return evidence, faults, outcomes
