"""Who may ask: a holder of a token or, without one, this account on this machine; and never another site's page."""

from collections.abc import Sequence

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from sameplace.web.api.replies import Refusal
from sameplace.web.listener import is_loopback, split_address
from sameplace.web.peers import is_another_account
from sameplace.web.tokens import LOCAL, Caller, Token, holder_of

PUBLIC = "public-"
"""Starts the name of each route that holds no data. Every other route is guarded."""

CALLER = web.RequestKey("caller", Caller)

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
    "Server": "sameplace",
}


def guard(tokens: Sequence[Token]) -> Middleware:
    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        # A site can point its own name at 127.0.0.1, and its pages then count as ours. It cannot change the name.
        if not tokens and not is_loopback(split_address(request.headers.get("Host", ""))[0]):
            raise Refusal(403, "without a token, the server answers only to localhost or a loopback address")
        if not is_public(request):
            if _is_from_another_site(request):
                raise Refusal(403, "requests from other sites' pages are refused")
            request[CALLER] = _token_holder(request, tokens) if tokens else _own_account(request)
        return await handler(request)

    return check


def is_public(request: web.Request) -> bool:
    return (request.match_info.route.name or "").startswith(PUBLIC)


async def add_safety_headers(request: web.Request, response: web.StreamResponse) -> None:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)


def _is_from_another_site(request: web.Request) -> bool:
    """Browsers send Sec-Fetch-Site only to loopback and over TLS; there it outranks Host, which a proxy may change."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("Origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("Host")


def _own_account(request: web.Request) -> Caller:
    ours, theirs = request.get_extra_info("sockname"), request.get_extra_info("peername")
    if request.path != "/metrics" and (not (ours and theirs) or is_another_account(ours, theirs)):
        raise Refusal(403, "without a token, only the server's own account may ask: set SAMEPLACE_HTTP_TOKEN")
    return LOCAL


def _token_holder(request: web.Request, tokens: Sequence[Token]) -> Caller:
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer" and (caller := holder_of(given.strip(), tokens)):
        return caller
    raise Refusal(401, "send the server's token in the header `Authorization: Bearer TOKEN`")
