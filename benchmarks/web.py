"""What the dashboard and metrics cost a worker, and how soon pages answer on a large store.

    python -m benchmarks.web EVENTS.jsonl

One worker drains the events into a new Redis, watched in every other window. Then the pages are timed on that store.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

import sameplace
from benchmarks.backlog import published
from benchmarks.timing import usage
from sameplace.core.storage.notices import Notice
from sameplace.monitoring.reporter import Reporter
from sameplace.stores import open_store
from tests.support.browser import chromium
from tests.support.web import Client, client_of, start_serve, start_worker

WINDOW_SECONDS = 4
POLL_SECONDS = 2  # the dashboard's pace, and that of a worker's reports
SCRAPE_SECONDS = 15
REPEATS = 20


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def show(name: str, times: list[float], more: str = "") -> None:
    print(f"  {name:<34} median {median(times):6.1f} ms   worst {max(times):6.1f} ms{more}", flush=True)


def drain(worker: Client, pids: list[int], state: str, total: int) -> float:
    """Returns the CPU seconds that an event costs."""
    store, waits = open_store(state), []
    costs: dict[bool, list[float]] = {False: [], True: []}

    def decided() -> int:
        return sum(store.counts().get(name, 0) for name in ("records", "unplaced"))

    def watch() -> None:
        for _ in range(WINDOW_SECONDS // POLL_SECONDS):
            waits.append(milliseconds(partial(worker.get, "/v1/overview")))
            time.sleep(max(0, POLL_SECONDS - waits[-1] / 1000))
        worker.send("GET", "/metrics")

    for window in count():
        events, cpu, watched = decided(), usage(*pids).cpu_seconds, window % 4 in (1, 2)  # cancels a steady drift
        watch() if watched else time.sleep(WINDOW_SECONDS)
        if (now := decided()) >= total:
            break
        if window and now > events:
            costs[watched].append((usage(*pids).cpu_seconds - cpu) / (now - events))
    print("CPU time an event, worker and Redis")
    if not all(costs.values()):
        print("  too few events to compare windows")
        return usage(*pids).cpu_seconds / total
    for watched, some in costs.items():
        spread = f"{1e6 * min(some):.1f} to {1e6 * max(some):.1f} in {len(some)} windows"
        print(f"  {'watched' if watched else 'unwatched':<10} median {1e6 * median(some):.1f} µs ({spread})")
    show("overview, worker flat out", waits)
    return median(costs[False])


def price_each_part(worker: Client, pids: list[int], lines: list[bytes], event_seconds: float) -> None:
    """Windows differ by more than the cost that is sought, so each part of it is also measured alone."""

    def cpu_of(work: Callable[[], object], times: int) -> float:
        start = usage(*pids).cpu_seconds
        for _ in range(times):
            work()
        return (usage(*pids).cpu_seconds - start) / times

    with sameplace.open_store() as places:
        notices = list(map(Notice, places.assign_many(map(json.loads, lines))))
    reporter, times = Reporter("group"), [int(1000 * time.time()) - number // 10 for number in range(len(notices))]
    start = time.process_time()
    for _ in range(REPEATS):
        reporter.batch(notices, 0.1, times)
    shares = {
        "counting events": (time.process_time() - start) / REPEATS / len(notices) / event_seconds,
        "an open dashboard": cpu_of(partial(worker.get, "/v1/overview"), 10 * REPEATS) / POLL_SECONDS,
        "scrapes": cpu_of(partial(worker.send, "GET", "/metrics"), 10 * REPEATS) / SCRAPE_SECONDS,
        "an idle worker, with its reports": cpu_of(partial(time.sleep, 1), REPEATS // 2),
    }
    print("Share of a busy worker's time")
    for name, share in (shares | {"in all": sum(shares.values())}).items():
        print(f"  {name:<34} {share:.2%}")


def decide_pairs(server: Client, most: int) -> None:
    """Merges and keep-aparts in turn, since the estimate of accuracy rests on them."""
    times: dict[str, list[float]] = {"merge": [], "keep-apart": []}
    sides = {"merge": ("merged", "kept"), "keep-apart": ("first", "second")}
    for path in islice(cycle(times), most):
        for pair in server.get("/v1/review?limit=1"):
            order = dict(zip(sides[path], (pair["first"]["cluster_id"], pair["second"]["cluster_id"]), strict=True))
            times[path].append(milliseconds(partial(server.post, f"/v1/{path}", order)))
    print(f"Decisions: {sum(map(len, times.values())):,}")
    for path in filter(times.get, times):
        show(path, times[path])


def time_requests(server: Client, pids: list[int], events: list[dict[str, Any]], cluster: str) -> None:
    def measure(name: str, requests: list[Callable[[], object]]) -> None:
        start = usage(*pids).cpu_seconds
        times = list(map(milliseconds, requests))
        show(name, times, f"   CPU {1000 * (usage(*pids).cpu_seconds - start) / len(times):6.1f} ms")

    def repeat(name: str, path: str, body: dict[str, str] | None = None) -> None:
        request = partial(server.get, f"/v1/{path}") if body is None else partial(server.post, f"/v1/{path}", body)
        measure(name, [request] * REPEATS)

    print(f"Requests; the largest cluster has {server.get(f'/v1/clusters/{cluster}')['records']:,} records")
    some, fresh = events[:REPEATS], ({**event, "id": None} for _ in count() for event in events)
    while server.get("/v1/accuracy")["pending"]:
        pass
    for path in ("overview", "overview?span=24h", "dead-letters", "review", "accuracy"):
        repeat(path, path)
    repeat("cluster", f"clusters/{cluster}?limit=0")
    repeat("its register's entries", f"clusters/{cluster}/register")
    repeat("its log", f"decisions?cluster={cluster}")
    for path, body in (("members", {"id": cluster}), ("places", {}), ("pairs", {})):
        repeat(path, path, body)
        repeat(f"{path}, filtered", path, body | {"text": "nowhere at all"})
    repeat("pairs, instructive", "pairs", {"order": "instructive"})
    other = server.get(f"/v1/records/{events[-1]['id']}")["cluster_id"]
    if other not in (None, cluster):
        repeat("compare", f"compare?first={other}&second={cluster}")
        repeat("merge preview", f"merge-preview?merged={other}&kept={cluster}")
    measure("evidence", [partial(server.get, f"/v1/records/{event['id']}/evidence") for event in some])
    for name, start in (("find", ""), ("find, in vain", "987")):
        measure(name, [partial(server.post, "/v1/find", {"text": start + event["address"]}) for event in some])
    measure("neighbours", [partial(server.post, "/v1/neighbours", {"address": event}) for event in some])
    for name in ("parse", "lookup", "assign"):
        for size, repeats in ((1, REPEATS), (1000, REPEATS // 4)):
            bodies = [list(islice(fresh, size)) for _ in range(repeats)]
            measure(f"{name}, {size:,}", [partial(server.post, f"/v1/{name}", body) for body in bodies])


def time_pages(server: Client, cluster: str) -> None:
    """From the start of a full page load to the page's content. Only the very first finds nothing cached."""
    stopwatch = """new MutationObserver(() => {
        if (document.querySelector("main h1, #health")) window.drawnAt ??= performance.now();
    }).observe(document, {childList: true, subtree: true})"""
    print("Pages in Chromium")
    with chromium() as browser:
        page = browser.new_page()
        page.add_init_script(stopwatch)
        for name in ("overview", "try", "places", f"cluster/{cluster}", "review", "dead-letters"):
            times = []
            for _ in range(REPEATS // 3):
                page.goto("about:blank")
                page.goto(f"{server.url}/#/{name}")
                page.wait_for_selector("main h1, #health")
                times.append(page.evaluate("window.drawnAt"))
            show(name.partition("/")[0], times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("events", type=Path, help="JSON Lines of valid events, each with an id of its own")
    parser.add_argument("--state", help="only time `sameplace serve` on this store of those events; it gains records")
    parser.add_argument("--decisions", type=int, default=0, help="first settle so many pairs blindly, in the store")
    asked = parser.parse_args()
    with asked.events.open("rb") as file:
        lines = list(islice(file, 5000))
        total = len(lines) + sum(1 for _ in file)

    def time_all(server: Client, pids: list[int]) -> None:
        events = list(map(json.loads, lines))
        # A store of small clusters lists none as its largest.
        cluster = (server.get("/v1/stats")["largest"] or server.post("/v1/lookup", events[:1]))[0]["cluster_id"]
        decide_pairs(server, asked.decisions)
        time_requests(server, pids, events, cluster)
        time_pages(server, cluster)

    if asked.state:
        with tempfile.TemporaryDirectory() as folder:
            server = start_serve(asked.state, Path(folder, "log"))
            try:
                time_all(client_of(server), [server.process.pid])
            finally:
                server.stop()
    else:
        with published(asked.events) as backlog:
            worker = start_worker(backlog.pipeline)
            pids = [backlog.pipeline.workers[0].process.pid, backlog.redis.process.pid]
            price_each_part(worker, pids, lines, drain(worker, pids, backlog.redis.url, total))
            time_all(worker, pids)


if __name__ == "__main__":
    main()
