"""/healthz, /readyz and /metrics. Each answers soon, even while the store hangs."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from aiohttp import web

from sameplace.core.errors import SameplaceError
from sameplace.engine.engine import Engine
from sameplace.engine.questions import queries
from sameplace.monitoring import metrics
from sameplace.web.api.backend import Backend
from sameplace.web.api.replies import Refusal
from sameplace.web.guard import PUBLIC

STUCK_SECONDS = 300


def routes(backend: Backend) -> list[web.RouteDef]:
    async def answer_or_none(question: Callable[[Engine], Any]) -> Any:
        with suppress(SameplaceError, Refusal):
            return await backend.ask_briefly(question)

    async def health(request: web.Request) -> web.Response:
        """A restart cures no outage, so only a stuck batch loop fails this."""
        return _verdict(backend.reporter.silence() < STUCK_SECONDS)

    async def readiness(request: web.Request) -> web.Response:
        if worker := backend.reporter.worker():
            return _verdict(worker.ready)
        return _verdict(await answer_or_none(lambda engine: engine.checks.for_matching()) is not None)

    async def scrape(request: web.Request) -> web.Response:
        nodes = await answer_or_none(lambda engine: engine.store.nodes())
        stats = None if nodes is None else await answer_or_none(queries.stats)
        body = metrics.exposition(backend.reporter, backend.writer.engine, stats, nodes or ())
        return web.Response(body=body, headers={"Content-Type": metrics.CONTENT_TYPE})

    return [
        web.get("/healthz", health, name=f"{PUBLIC}health"),
        web.get("/readyz", readiness, name=f"{PUBLIC}readiness"),
        web.get("/metrics", scrape),
    ]


def _verdict(passes: bool) -> web.Response:
    """Anyone may ask, so it gives no reason: that could name the store's host."""
    return web.Response(text="ok\n") if passes else web.Response(text="not ok\n", status=503)
