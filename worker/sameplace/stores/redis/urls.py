"""The servers that a state URL names: one, the primary behind Sentinel, or a cluster; with or without TLS."""

import re
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from sameplace.core.errors import SameplaceError
from sameplace.secret import read_secret
from sameplace.stores.redis.servers import Cluster, OneServer, Servers

_CONNECT_SECONDS = 5
_REPLY_SECONDS = 30
_REDIS_PORT = 6379
_SENTINEL_PORT = 26379
_TLS_OPTIONS = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_PATHS = {
    "": re.compile(r"(?:/(?P<db>[0-9]*))?"),
    "sentinel": re.compile(r"/(?P<service>[^/@]+)(?:/(?P<db>[0-9]*))?"),
    "cluster": re.compile(r"(?:/0?)?"),
}


def connect(url: str) -> Servers:
    """Nothing is sent until the first command."""
    try:
        return _servers(url)
    except ValueError:
        # The URL is left out, as it may hold a password.
        raise SameplaceError(
            "the state URL is not valid: expected redis[s]://[user:password@]host[:port][/db], "
            "redis[s]+cluster://[user:password@]host:port,host:port or "
            "redis[s]+sentinel://[user:password@]host:port,host:port/service[/db], with the password percent-encoded"
        ) from None


def _servers(url: str) -> Servers:
    parts = urlsplit(url)
    scheme, _, kind = parts.scheme.partition("+")
    path = _PATHS[kind].fullmatch(parts.path) if kind in _PATHS else None
    if scheme not in ("redis", "rediss") or not path or parts.fragment or "@" in parts.query:
        raise ValueError
    hosts = parts.netloc.rpartition("@")[2]
    transport = _transport(parts.query, tls=scheme == "rediss")
    options: dict[str, Any] = {
        **transport,
        "username": unquote(parts.username or "") or None,
        "password": unquote(parts.password or "") or read_secret("REDIS_PASSWORD"),
    }
    if kind == "cluster":
        return Cluster([_address(host, _REDIS_PORT) for host in hosts.split(",")], options)
    options["db"] = int(path["db"] or 0)
    if not kind:
        host, port = _address(hosts, _REDIS_PORT)
        return OneServer(f"{host}:{port}", redis.Redis(host, port, **options))
    sentinels = redis.Sentinel(
        [_address(host, _SENTINEL_PORT) for host in hosts.split(",")],
        sentinel_kwargs={
            **transport,
            "socket_timeout": _CONNECT_SECONDS,
            "password": read_secret("REDIS_SENTINEL_PASSWORD"),
        },
    )
    service = unquote(path["service"])
    return OneServer(service, sentinels.master_for(service, **options))


def _address(host_and_port: str, default_port: int) -> tuple[str, int]:
    parts = urlsplit(f"//{host_and_port}")
    if not parts.hostname or "," in parts.hostname:
        raise ValueError
    parts.hostname.encode("idna")  # raises a ValueError now, where connecting would later
    return parts.hostname, parts.port or default_port


def _transport(query: str, *, tls: bool) -> dict[str, Any]:
    tls_files = dict(parse_qsl(query))
    if tls_files.keys() - _TLS_OPTIONS or (tls_files and not tls):
        raise SameplaceError(f"the state URL may set only {', '.join(_TLS_OPTIONS)}, and only with rediss://")
    return {
        "socket_connect_timeout": _CONNECT_SECONDS,
        "socket_timeout": _REPLY_SECONDS,
        "protocol": 2,  # some proxies speak no other
        # A commit whose reply was lost must not run twice; callers retry from a fresh read instead.
        "retry": Retry(NoBackoff(), 0),
        **({"ssl": True, **tls_files} if tls else {}),
    }
