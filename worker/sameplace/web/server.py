"""Puts the routes together, and serves them."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from functools import cache, partial
from typing import cast

from aiohttp import web

from sameplace.core.errors import SameplaceError
from sameplace.engine.engine import Engine
from sameplace.engine.questions import search
from sameplace.engine.thread import EngineThread
from sameplace.monitoring.logs import log
from sameplace.monitoring.reporter import Reporter, saving_figures
from sameplace.signals import stop_signal
from sameplace.web import dashboard, probes
from sameplace.web.api.backend import Backend
from sameplace.web.api.handlers import ENDPOINTS
from sameplace.web.api.replies import errors_as_json, json_reply
from sameplace.web.api.schemas import openapi
from sameplace.web.connections import Connection, Connections
from sameplace.web.guard import PUBLIC, add_safety_headers, guard
from sameplace.web.listener import Listener
from sameplace.web.tokens import Token

_STOP_SECONDS = 3
_BACKLOG = 1024  # these wait in the kernel, and uvloop takes them one at a time


async def serve_alone(engine: Engine, listener: Listener) -> None:
    """With no Kafka, until a signal stops it."""
    engine.checks.for_matching()  # a wrong store or setting is an error now, not on the first request
    search.preload(engine)
    with stop_signal() as stopped, EngineThread(engine) as thread:
        async with serving(thread, Reporter(), listener):
            await stopped.wait()


@asynccontextmanager
async def serving(
    change: EngineThread, reporter: Reporter, listener: Listener | None, asker: Engine | None = None
) -> AsyncIterator[str | None]:
    """Gives the server's URL. With no listener, the process still adds its figures to the group's.

    `asker` is a second engine on the same store, so that questions need not wait for a worker's batch.
    """
    async with AsyncExitStack() as stack:
        ask = change
        if asker and listener:
            ask = stack.enter_context(EngineThread(asker))
            await ask(lambda engine: engine.read)  # now, since the model on disk may be replaced while a worker runs
        await stack.enter_async_context(saving_figures(reporter, change))
        yield await _listen(stack, Backend(change, ask, reporter), listener) if listener else None


async def _listen(stack: AsyncExitStack, backend: Backend, listener: Listener) -> str:
    connections = Connections()
    runner = web.AppRunner(_application(backend, listener.tokens, connections), shutdown_timeout=_STOP_SECONDS)
    await runner.setup()
    stack.push_async_callback(runner.cleanup)
    bound = await _bind(partial(Connection, cast(web.Server, runner.server), connections), listener)
    stack.callback(bound.close)
    host, port = bound.sockets[0].getsockname()[:2]
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    log.info("dashboard", url=url)
    return url


async def _bind(connect: Callable[[], Connection], listener: Listener) -> asyncio.Server:
    try:
        return await asyncio.get_running_loop().create_server(connect, listener.host, listener.port, backlog=_BACKLOG)
    except OSError as error:
        if not listener.may_move:
            problem = f"cannot listen on {listener.host}:{listener.port} ({error.strerror or error})"
            raise SameplaceError(f"{problem}: change --http") from None
        return await _bind(connect, replace(listener, port=0, may_move=False))


def _application(backend: Backend, tokens: Sequence[Token], connections: Connections) -> web.Application:
    document = cache(openapi)

    async def api_document(request: web.Request) -> web.Response:
        return json_reply(document())

    application = web.Application(middlewares=[errors_as_json, guard(tokens), connections.admit])
    application.on_response_prepare.append(add_safety_headers)
    application.add_routes([*dashboard.routes(), *probes.routes(backend)])
    application.add_routes(endpoint.route(backend) for endpoint in ENDPOINTS)
    application.router.add_get("/openapi.json", api_document, name=f"{PUBLIC}openapi")
    return application
