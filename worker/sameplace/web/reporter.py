"""Adds this process's figures to the group's every few seconds."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from sameplace.core.errors import SameplaceError
from sameplace.web import live
from sameplace.web.backend import Backend
from sameplace.web.replies import Refusal, log_fault

_FAREWELL_SECONDS = 2


@asynccontextmanager
async def reporting(backend: Backend) -> AsyncIterator[None]:
    stopping = asyncio.Event()

    async def keep_reporting() -> None:
        while not stopping.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(stopping.wait(), live.REPORT_SECONDS)
            await _report(backend, leaving=stopping.is_set())

    task = asyncio.create_task(keep_reporting())
    try:
        yield
    finally:
        stopping.set()
        with suppress(TimeoutError):
            await asyncio.wait_for(task, _FAREWELL_SECONDS)


async def _report(backend: Backend, *, leaving: bool) -> None:
    report = backend.observer.take_report()
    report.leaving = leaving
    if not (report.worker or report.tallies):
        return
    try:
        if await backend.change(live.save, report):
            return
    except (SameplaceError, Refusal):
        pass  # the worker and the probes tell of outages
    except Exception as error:
        log_fault("the dashboard's figures met a bug", error)
    backend.observer.put_back(report)
