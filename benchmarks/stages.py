"""CPU time an event of each stage of one worker, on a backlog.

    python -m benchmarks.stages EVENTS.jsonl

The worker is this module started again. It puts its threads' CPU clocks around functions that run once a batch.
"""

import inspect
import json
import os
import pkgutil
import sys
import threading
import time
import types
from collections import Counter
from collections.abc import Callable, Coroutine, Generator
from functools import wraps
from pathlib import Path
from typing import Any

from benchmarks.backlog import WORKER_OPTIONS, published
from benchmarks.timing import argument_parser, print_header, print_row
from tests.support.web import client_of

# A function counts without the listed functions that it calls. One that is imported by name is listed where it is used.
STAGES = {
    "aiokafka:AIOKafkaConsumer.getmany": "fetch and decode",
    "aiokafka.consumer.fetcher:Fetcher._proc_fetch_request": "fetch and decode",
    "sameplace.stream.batch_loop:input_events": "fetch and decode",
    "sameplace_parser:Parser.parse_many": "parse",
    "sameplace.engine.engine:Engine.prepare": "normalise",
    "sameplace.core.storage.transaction:RoundTrip.make": "read the store",
    "sameplace.engine.engine:decide": "decide",
    "sameplace.core.storage.transaction:Transaction.commit": "commit",
    "sameplace.stream.outbox:Outbox.deliver": "encode and send",
    "aiokafka.producer.sender:Sender._send_produce_req": "encode and send",
}
REPORT_VARIABLE = "STAGES_REPORT"


class Clocks:
    """CPU seconds by function, from the first fetch on."""

    def __init__(self) -> None:
        self.seconds: Counter[str] = Counter()
        self.began = 0.0
        self._thread = threading.local()

    def wrap(self, name: str) -> None:
        module, _, path = name.partition(":")
        owner, _, attribute = path.rpartition(".")
        function = pkgutil.resolve_name(name)

        def plain(*args: Any, **kwargs: Any) -> Any:
            return self._charge(name, function, *args, **kwargs)

        async def awaited(*args: Any, **kwargs: Any) -> Any:
            return await self._charge_steps(name, function(*args, **kwargs))

        wrapper = awaited if inspect.iscoroutinefunction(function) else plain
        setattr(pkgutil.resolve_name(f"{module}:{owner}"), attribute, wraps(function)(wrapper))

    def _charge(self, name: str, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        if not self.began and name == next(iter(STAGES)):
            self.seconds.clear()
            self.began = time.process_time()
        charged, began = getattr(self._thread, "charged", 0.0), time.thread_time()
        try:
            return function(*args, **kwargs)
        finally:
            spent = time.thread_time() - began
            self.seconds[name] += spent - (getattr(self._thread, "charged", 0.0) - charged)
            self._thread.charged = charged + spent

    @types.coroutine
    def _charge_steps(self, name: str, coroutine: Coroutine[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """While a coroutine waits, its thread works for others."""
        resume, value = coroutine.send, None
        while True:
            try:
                awaited = self._charge(name, resume, value)
            except StopIteration as end:
                return end.value
            try:
                resume, value = coroutine.send, (yield awaited)
            except BaseException as error:
                resume, value = coroutine.throw, error


def run_clocked_worker(report: Path) -> None:
    from sameplace import cli

    clocks = Clocks()
    for name in STAGES:
        clocks.wrap(name)
    try:
        cli.main()
    finally:
        report.write_text(json.dumps([clocks.seconds, time.process_time() - clocks.began]))


def main() -> None:
    with published(argument_parser(__doc__).parse_args().file) as backlog:
        report = backlog.pipeline.folder / "stages.json"
        env = {REPORT_VARIABLE: str(report), "OPENBLAS_NUM_THREADS": "1"}  # NumPy loads before the command can set it
        worker = backlog.pipeline.start_worker(*WORKER_OPTIONS, module="benchmarks.stages", **env)
        client_of(worker)
        backlog.drain()
        worker.stop()
        seconds, total = json.loads(report.read_text())
    if unused := STAGES.keys() - seconds.keys():
        sys.exit(f"the worker never called {', '.join(sorted(unused))}: mend STAGES")
    stages: Counter[str] = Counter()
    for name, stage in STAGES.items():
        stages[stage] += seconds[name]
    print_header(f"stage, {backlog.events:,} events", "CPU µs an event", "share")
    for stage, spent in {**stages, "the rest": total - stages.total(), "in all": total}.items():
        cost = spent / backlog.events
        print_row(stage, f"{1e6 * cost:.1f}", f"{spent / total:.0%}")


if __name__ == "__main__":
    run_clocked_worker(Path(os.environ[REPORT_VARIABLE])) if REPORT_VARIABLE in os.environ else main()
