"""An operation of the API, described once for both the router and the OpenAPI document."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, get_type_hints

from aiohttp import web
from msgspec import Raw

from sameplace.core.answers import Rejected
from sameplace.core.events import Event
from sameplace.web.api.backend import Backend
from sameplace.web.api.replies import json_reply
from sameplace.web.api.requests import decode_body, decode_events, decode_parameters, read_body
from sameplace.web.guard import CALLER
from sameplace.web.tokens import Role

PostedEvents = list[Event | Rejected]


@dataclass(frozen=True)
class Endpoint:
    """`work` takes the backend and `asked`, whose type says how a request is read.

    `PostedEvents` is one event or an array of them. Any other type is the body of a POST, or else the parameters.
    """

    method: Literal["GET", "POST", "DELETE"]
    path: str
    work: Callable[[Backend, Any], Awaitable[Any]]
    role: Role | None = None

    @property
    def least_role(self) -> Role:
        """An operation that names none is open to readers only if it is a GET."""
        return self.role or ("read" if self.method == "GET" else "mend")

    @property
    def asked(self) -> Any:
        return get_type_hints(self.work)["asked"]

    @property
    def returns(self) -> Any:
        return get_type_hints(self.work)["return"]

    def route(self, shared: Backend) -> web.RouteDef:
        shape = self.asked

        async def handle(request: web.Request) -> web.Response:
            backend = replace(shared, caller=request[CALLER])
            backend.require(self.least_role)
            if self.method != "POST":
                return json_reply(await self.work(backend, decode_parameters(request, shape)))
            body = await read_body(request)
            if shape != PostedEvents:
                return json_reply(await self.work(backend, decode_body(body, shape)))
            if body.startswith(b"["):
                return json_reply(await self.work(backend, decode_events(decode_body(body, list[Raw]))))
            (result,) = await self.work(backend, decode_events([Raw(body)]))
            return json_reply(result, 422 if isinstance(result, Rejected) else 200)

        # A record's id may hold any character, and aiohttp's own pattern leaves out braces.
        return web.route(self.method, self.path.replace("{id}", "{id:[^/]+}"), handle)
