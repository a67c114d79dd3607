"""Prometheus metrics. Counters are this process's own; the store's gauges are the same in every process."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate, chain
from math import inf
from operator import attrgetter
from types import SimpleNamespace
from typing import Any, get_args, get_type_hints

from prometheus_client import ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.utils import floatToGoString

from sameplace.core.answers import Rejected
from sameplace.core.storage.store import ErasedText, NodeState
from sameplace.engine.engine import Engine
from sameplace.engine.questions.results import Stats
from sameplace.monitoring.batch_stats import SCORE_BOUNDS, SECONDS_BOUNDS, Histogram, Outcome
from sameplace.monitoring.history import WorkerState
from sameplace.monitoring.reporter import Reporter

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

# Each starts at zero, since Prometheus misses the first rise of a series that appears with it.
_NO_OUTCOMES = dict.fromkeys(get_args(Outcome), 0)
_NO_REJECTS = dict.fromkeys(get_args(get_type_hints(Rejected)["cause"]), 0)
_NODE_GAUGES: tuple[tuple[str, str, Callable[[NodeState], int | None]], ...] = (
    ("up", "Whether this primary of Redis answered.", lambda node: node.problem is None),
    ("shards", "The store's hash slots on it.", attrgetter("shards")),
    ("rows", "The store's rows on it.", attrgetter("rows")),
    ("bytes", "Its memory in use.", attrgetter("bytes")),
    ("limit_bytes", "Its maxmemory; 0 for no limit.", attrgetter("limit_bytes")),
    ("replicas", "Its replicas that are online.", attrgetter("replicas")),
)


def exposition(reporter: Reporter, engine: Engine, store: Stats | None, nodes: Sequence[NodeState]) -> bytes:
    """`store` is None where it did not answer."""
    return generate_latest(
        SimpleNamespace(collect=lambda: chain(_metrics(reporter, engine, store), _node_gauges(nodes)))
    )


def _metrics(reporter: Reporter, engine: Engine, store: Stats | None) -> Iterator[Metric]:
    yield from ProcessCollector(registry=None).collect()
    totals = reporter.totals
    yield _counter("events", "Events answered.", "outcome", _NO_OUTCOMES | totals.outcomes)
    yield _counter("rejects", "Events rejected.", "cause", _NO_REJECTS | totals.rejects)
    yield _counter("assigned", "Events put in a cluster.", "country", totals.countries)
    yield _histogram("join_score", "Scores of events that joined a cluster.", totals.scores, (*SCORE_BOUNDS, inf))
    yield CounterMetricFamily("sameplace_conflicts", "Commits that lost a race.", engine.contention.conflicts)
    yield CounterMetricFamily("sameplace_decided_again", "Events that a conflict touched.", engine.contention.repeats)
    yield CounterMetricFamily("sameplace_comparisons", "Leaders compared.", engine.method.comparisons)
    if worker := reporter.worker():
        yield from _worker_gauges(worker)
        yield _histogram("latency_seconds", "From publishing to the answer.", totals.latencies, SECONDS_BOUNDS)
        yield _histogram("batch_seconds", "To decide and send a batch.", reporter.batch_seconds, SECONDS_BOUNDS)
    yield _gauge("store_up", "Whether the store answered this scrape.", store is not None)
    if store:
        yield from _store_gauges(store)


def _worker_gauges(worker: WorkerState) -> Iterator[Metric]:
    yield _gauge("worker_ready", "Whether the worker is deciding events.", worker.ready)
    yield _gauge("reject_alarm", "Whether the worker sees a flood of rejects.", worker.reject_alarm)
    yield _gauge("input_partitions", "Partitions of the input topics, whoever owns them.", worker.partitions)
    lag = GaugeMetricFamily("sameplace_lag", "Events that wait in this worker's partitions.", labels=["partition"])
    for partition, events in worker.lag.items():
        lag.add_metric([str(partition)], events)
    yield lag


def _store_gauges(store: Stats) -> Iterator[Metric]:
    largest = store.largest[0].records if store.largest else 0
    yield _gauge("store_places", "Clusters.", store.places)
    yield _gauge("store_records", "Records in a cluster.", store.records)
    yield _gauge("store_units", "Flats and suites.", store.units)
    yield _gauge("store_unplaced", "Records that name no place.", store.unplaced)
    yield _gauge("store_largest_cluster", "Records in the largest cluster.", largest)
    yield _gauge("store_undelivered_batches", "Commits whose answers are not yet sent.", store.undelivered_batches)
    yield _gauge("store_bytes", "Redis's memory in use, or the SQLite file's size.", store.bytes)
    yield _gauge("store_limit_bytes", "Redis's maxmemory; 0 for no limit.", store.limit_bytes)
    erased = store.erased_text or ErasedText(0, None)
    yield _gauge("store_erased_text_seconds", "Since the first erasure that is not yet purged.", erased.seconds)
    yield _gauge("store_purge_failing", "Whether erased text cannot be purged in time.", erased.problem is not None)


def _node_gauges(nodes: Sequence[NodeState]) -> Iterator[Metric]:
    for name, meaning, value_of in _NODE_GAUGES:
        family = GaugeMetricFamily(f"sameplace_node_{name}", meaning, labels=["node"])
        for node in nodes:
            if (value := value_of(node)) is not None and (name == "up" or not node.problem):
                family.add_metric([node.address], value)
        yield family


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"sameplace_{name}", meaning, value)


def _counter(name: str, meaning: str, label: str, counts: Mapping[Any, int]) -> Metric:
    family = CounterMetricFamily(f"sameplace_{name}", meaning, labels=[label])
    for value, count in counts.items():
        family.add_metric([value], count)
    return family


def _histogram(name: str, meaning: str, histogram: Histogram, bounds: Sequence[float]) -> Metric:
    counts = accumulate(histogram.counts.get(bound, 0) for bound in bounds)
    buckets = list(zip(map(floatToGoString, bounds), counts, strict=True))
    return HistogramMetricFamily(f"sameplace_{name}", meaning, buckets, histogram.total)
