"""What an event costs the workers, the broker and Redis, on a backlog and with default settings.

    python -m benchmarks.worker EVENTS.jsonl [--workers 1 2 4] [--truth] [--plot worker.png]

Each number of workers gets a new broker and a new Redis. The plot is of the last.
"""

import asyncio
import os
import time
from collections import Counter
from pathlib import Path

from aiokafka import AIOKafkaConsumer, TopicPartition

from benchmarks.backlog import WORKER_OPTIONS, Backlog, published
from benchmarks.growth import Growth
from benchmarks.timing import Watch, argument_parser, print_header, print_row, redis_bytes, usage
from benchmarks.truth import ACCURACY_COLUMNS, Answer, accuracy_cells, keep_latest, require_all
from tests.support.pipeline import Pipeline
from tests.support.web import Client, client_of

SECONDS_BETWEEN_SCRAPES = 0.4, 2  # in the first minute, and later: each costs a worker some time


def counters(workers: list[Client]) -> Counter[str]:
    """Summed over the workers and over labels."""
    totals: Counter[str] = Counter()
    for worker in workers:
        for name, value in worker.metrics().items():
            totals[name.partition(" ")[0]] += value
    return totals


def answer_backlog(backlog: Backlog, count: int, growth: Growth) -> dict[str, str]:
    pipeline, events = backlog.pipeline, backlog.events
    servers = {"broker, consuming and answering": backlog.kafka.process.pid, "Redis": backlog.redis.process.pid}
    before = {name: usage(pid).cpu_seconds for name, pid in servers.items()}
    clients: list[Client] = []
    spent: dict[str, float] = {}
    due, is_drained = 0.0, False

    def look(watch: Watch) -> None:
        """The last look that finds new answers ends the run, so that waiting for the end counts for nothing."""
        nonlocal due
        if not clients or (watch.seconds < due and not is_drained):
            return
        totals, seen = counters(clients), len(growth.points)
        memory = {f"worker {number}": usage(pid).megabytes for number, pid in enumerate(watch.pids, 1)}
        answered, comparisons = int(totals["sameplace_events_total"]), int(totals["sameplace_comparisons_total"])
        growth.add(watch, answered, comparisons, memory | {"Redis": redis_bytes(backlog.redis) / 1e6})
        if len(growth.points) > seen:
            spent.update({name: usage(pid).cpu_seconds - before[name] for name, pid in servers.items()})
        due = watch.seconds + SECONDS_BETWEEN_SCRAPES[watch.seconds > 60]

    own_seconds = time.process_time()
    with Watch(on_look=look) as watch:
        workers = [pipeline.start_worker(*WORKER_OPTIONS) for _ in range(count)]
        watch.pids += [worker.process.pid for worker in workers]
        clients += list(map(client_of, workers))
        backlog.drain()
        is_drained = True
    own_seconds = time.process_time() - own_seconds
    totals = counters(clients)
    for worker in workers:
        worker.stop()

    end, running = growth.points[-1], growth.rates()
    costs = {
        "workers": end.cpu_seconds / events,
        "workers, once started": running.cpu_seconds,
        **{name: seconds / events for name, seconds in spent.items()},
        "broker, publishing": backlog.broker_seconds_publishing / events,
        "`sameplace publish`": backlog.publisher.cpu_seconds / events,
        "this benchmark": own_seconds / events,
    }
    quarters = [growth.points[(len(growth.points) - 1) * quarter // 4].megabytes for quarter in (1, 2, 3, 4)]
    largest = (max(size for name, size in sizes.items() if name != "Redis") for sizes in quarters)
    return {
        "wall s": f"{end.wall_seconds:.1f}",
        "events/s": f"{events / end.wall_seconds:,.0f}",
        "events/s, once started": f"{running.events_a_second:,.0f}",
        **{f"CPU µs an event: {name}": f"{1e6 * cost:.1f}" for name, cost in costs.items()},
        "Redis, B an event": f"{redis_bytes(backlog.redis) / events:.0f}",
        "input topic, B an event": f"{backlog.topic_bytes(pipeline.input) / events:.0f}",
        "output topic, B an event": f"{backlog.topic_bytes(pipeline.output) / events:.0f}",
        "largest worker after each quarter, MB": ", ".join(f"{size:.0f}" for size in largest),
        "conflicts": f"{totals['sameplace_conflicts_total']:,.0f}",
        "events decided again": f"{totals['sameplace_decided_again_total'] / events:.1%}",
    }


async def latest_answers(pipeline: Pipeline) -> dict[str, Answer]:
    latest: dict[str, Answer] = {}
    async with AIOKafkaConsumer(bootstrap_servers=pipeline.brokers, auto_offset_reset="earliest") as consumer:
        partitions = [TopicPartition(pipeline.output, number) for number in range(pipeline.partitions)]
        consumer.assign(partitions)
        unread = sum((await consumer.end_offsets(partitions)).values())
        while unread > 0:
            for records in (await consumer.getmany(timeout_ms=1000)).values():
                keep_latest(latest, (record.value for record in records))
                unread -= len(records)
    return latest


def measure(events: Path, count: int, growth: Growth, with_truth: bool) -> dict[str, str]:
    with published(events) as backlog:
        figures = answer_backlog(backlog, count, growth)
        answers = asyncio.run(latest_answers(backlog.pipeline))
    require_all(events, answers)
    accuracy = dict(zip(ACCURACY_COLUMNS, accuracy_cells(events, answers), strict=True)) if with_truth else {}
    return {"events, all answered": f"{len(answers):,}"} | figures | accuracy


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--workers", nargs="+", type=int, default=[1])
    parser.add_argument("--truth", action="store_true", help="score the output topic against EVENTS.truth")
    parser.add_argument("--plot", type=Path)
    options, runs = parser.parse_args(), []
    for count in options.workers:
        runs.append(measure(options.file, count, growth := Growth(), options.truth))
    print_header(f"workers (cores: {len(os.sched_getaffinity(0))})", *options.workers)
    for name in runs[0]:
        print_row(name, *(run[name] for run in runs))
    if options.plot:
        growth.print_table()
        growth.plot(options.plot)


if __name__ == "__main__":
    main()
