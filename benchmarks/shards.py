"""How a backlog's cost spreads over the primaries of a Redis Cluster, beside one Redis. Each primary has a replica.

    python -m benchmarks.shards EVENTS.jsonl [--primaries 1 3 6] [--workers 8]

Times are each process's CPU time, from when all workers are running. Replicas are not counted.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from benchmarks import backlog
from benchmarks.timing import argument_parser, count_lines, print_header, print_row, redis_bytes, usage
from benchmarks.worker import counters
from scripts.servers import HOST, KafkaServer, RedisCluster, RedisServer
from tests.support import waiting
from tests.support.pipeline import Pipeline
from tests.support.web import client_of


@contextmanager
def store_on(folder: Path, count: int) -> Iterator[tuple[str, list[RedisServer]]]:
    """Its URL and its primaries."""
    if count > 1:
        with RedisCluster(folder, count, replicas=1, arguments=["--cluster-node-timeout", "60000"]) as cluster:
            yield cluster.url, cluster.primaries()
        return
    with (
        RedisServer(folder / "primary", arguments=["--repl-diskless-sync-delay", "0"]) as primary,
        RedisServer(folder / "replica", arguments=["--replicaof", HOST, str(primary.port)]),
    ):
        yield primary.url, [primary]


def measure(kafka: KafkaServer, file: Path, count: int, worker_count: int) -> dict[str, str]:
    events = count_lines(file)
    with (
        tempfile.TemporaryDirectory() as folder,
        store_on(Path(folder), count) as (url, primaries),
        Pipeline(kafka.brokers, url, Path(folder), backlog.PARTITIONS) as pipeline,
    ):
        workers = pipeline.start_workers(worker_count, *backlog.WORKER_OPTIONS)
        clients = list(map(client_of, workers))
        pids = [one.process.pid for one in (*primaries, *workers)]
        empty = list(map(redis_bytes, primaries))
        for worker in workers:  # so that they meet a backlog
            worker.pause()
        pipeline.run("publish", file)
        before = [usage(pid).cpu_seconds for pid in pids]
        for worker in workers:
            worker.resume()
        pipeline.drain(*workers)
        seconds = [(usage(pid).cpu_seconds - was) / events for pid, was in zip(pids, before, strict=True)]
        memory = [(redis_bytes(primary) - was) / events for primary, was in zip(primaries, empty, strict=True)]
        totals = counters(clients)
    if totals["sameplace_events_total"] < events:
        raise SystemExit("some events were not answered")
    of_redis = seconds[:count]
    return {
        "workers, µs an event": f"{1e6 * sum(seconds[count:]):.0f}",
        "primaries, µs an event": f"{1e6 * sum(of_redis):.0f}",
        "both, µs an event": f"{1e6 * sum(seconds):.0f}",
        "each primary, µs an event": " ".join(f"{1e6 * one:.1f}" for one in of_redis),
        "the fullest primary's share of CPU time": f"{max(of_redis) / sum(of_redis):.0%}",
        "its share of memory": f"{max(memory) / sum(memory):.0%}",
        "memory, B an event": f"{sum(memory):.0f}",
        "events decided twice": f"{totals['sameplace_decided_again_total'] / events:.1%}",
        "events/s that would fill it, projected": f"{1 / max(of_redis):,.0f}",
    }


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--primaries", nargs="+", type=int, default=[1, 3, 6])
    parser.add_argument("--workers", type=int, default=8)
    options = parser.parse_args()
    with mock.patch.object(waiting, "PATIENCE_SECONDS", backlog.PATIENCE_SECONDS), backlog.broker() as kafka:
        runs = [measure(kafka, options.file, count, options.workers) for count in options.primaries]
    print_header("primaries", *options.primaries)
    for name in runs[0]:
        print_row(name, *(run[name] for run in runs))


if __name__ == "__main__":
    main()
