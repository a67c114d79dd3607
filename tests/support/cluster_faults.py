"""What befalls a Redis Cluster whose primaries have one replica each. `redis_faults.py` has what befalls one node."""

import signal

import redis
from redis.crc import key_slot

from sameplace.stores.redis.cluster_store import prefixes_of
from scripts.servers import HOST
from tests.support.waiting import wait_until

HEAD, *SHARDS = prefixes_of("sameplace")
PATIENT = ["--cluster-node-timeout", "60000"]  # so that a busy machine starts no failover


def owner_of(cluster, prefix):
    """A replica answers MOVED, as does any other primary."""
    return wait_until(
        lambda: next((node for node in cluster.nodes if cluster.ask(node, "exists", prefix).strip() == "0"), None),
        "the slot's owner",
    )


def head_field(cluster, name):
    return cluster.ask(owner_of(cluster, HEAD), "hget", f"{HEAD}head", name).strip()


def replica_of(cluster, primary):
    return next(node for node in cluster.nodes if f"master_port:{primary.port}\r" in cluster.ask(node, "info"))


def is_primary(cluster, node):
    return cluster.ask(node, "role").startswith("master")


def fail_over_cleanly(cluster, primary):
    replica = replica_of(cluster, primary)
    # A node refuses its vote until gossip has told it whose replica this is.
    ids = cluster.id_of(primary), cluster.id_of(replica)
    wait_until(lambda: all(ids[1] in cluster.ask(node, "cluster", "replicas", ids[0]) for node in cluster.nodes))

    def has_failed_over():
        if not is_primary(cluster, replica) and not _is_trying(replica):
            cluster.ask(replica, "cluster", "failover")
        return is_primary(cluster, replica)

    wait_until(has_failed_over, "the failover")
    settle(cluster, primary)


def _is_trying(replica):
    """Redis gives each try five seconds."""
    log = replica.log.read_text()
    ended = max(map(log.rfind, ("Manual failover timed out", "Failover election won", "Ready to accept connections")))
    return log.rfind("Manual failover user request accepted") > ended


def cut_off_replica(cluster, primary):
    """From now on it gets no writes."""
    replica = replica_of(cluster, primary)
    replica.process.send_signal(signal.SIGSTOP)
    cluster.ask(primary, "client", "kill", "type", "replica")
    return replica


def replace_primary(cluster, primary, replica, *, by_election=False):
    """The primary is killed, and comes back as a replica. An election comes only after the node timeout."""
    primary.kill()
    replica.process.send_signal(signal.SIGCONT)
    if not by_election:
        cluster.ask(replica, "cluster", "failover", "takeover")
    wait_until(lambda: is_primary(cluster, replica), "the failover")
    primary.start()
    settle(cluster, primary)


def settle(cluster, demoted):
    wait_until(lambda: not is_primary(cluster, demoted), "the old primary to step down")
    cluster.wait_until_whole()


def move_slot(cluster, prefix, target, midway=lambda: None):
    """In the steps of `redis-cli --cluster reshard`, which cannot be given a slot."""
    slot, source = key_slot(prefix.encode()), owner_of(cluster, prefix)
    if source is target:
        return
    target_id = cluster.id_of(target)
    cluster.tell(target, "cluster", "setslot", slot, "importing", cluster.id_of(source))
    cluster.tell(source, "cluster", "setslot", slot, "migrating", target_id)
    midway()
    with redis.Redis(HOST, source.port, socket_timeout=None) as client:
        while keys := client.execute_command("CLUSTER", "GETKEYSINSLOT", slot, 10):
            client.migrate(HOST, target.port, keys, 0, 60_000)
    for node in dict.fromkeys([target, source, *cluster.primaries()]):
        cluster.tell(node, "cluster", "setslot", slot, "node", target_id)
