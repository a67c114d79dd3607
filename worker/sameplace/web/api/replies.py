"""JSON replies, and the status that each kind of error gets."""

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from sameplace.core.errors import NotFound, SameplaceError, StaleDecision, StoreRefused, StoreUnavailable
from sameplace.monitoring.logs import log_bug

_ADVICE = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "1"}}


class Problem(msgspec.Struct):
    """Why a request failed."""

    error: str


class Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def json_reply(value: object, status: int = 200) -> web.Response:
    return web.Response(body=msgspec.json.encode(value), status=status, content_type="application/json")


@web.middleware
async def errors_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except Refusal as error:
        return _problem(error.status, str(error))
    except NotFound as error:
        return _problem(404, str(error))
    except StaleDecision as error:
        return _problem(409, str(error))
    except (StoreUnavailable, StoreRefused) as error:
        return _problem(503, str(error))
    except SameplaceError as error:
        return _problem(400, str(error))
    except web.HTTPMethodNotAllowed as error:
        reply = _problem(405, f"this path takes {' or '.join(sorted(error.allowed_methods))}")
        reply.headers["Allow"] = error.headers["Allow"]
        return reply
    except web.HTTPError as error:
        return _problem(error.status, error.reason.lower())
    except Exception as error:
        log_bug("a request met a bug", error)
        return _problem(500, "the server met a bug; its log says where")


def _problem(status: int, message: str) -> web.Response:
    reply = json_reply(Problem(message), status)
    reply.headers.update(_ADVICE.get(status, {}))
    return reply
