"""From a state URL to a Redis client: directly or through Sentinel, with or without TLS."""

import re
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from sameplace.core.errors import SameplaceError
from sameplace.secret import read_secret

_CONNECT_SECONDS = 5
_REPLY_SECONDS = 30
_REDIS_PORT = 6379
_SENTINEL_PORT = 26379
_TLS_OPTIONS = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_DIRECT_PATH = re.compile(r"(?:/(?P<db>[0-9]*))?")
_SENTINEL_PATH = re.compile(r"/(?P<service>[^/@]+)(?:/(?P<db>[0-9]*))?")


def connect(url: str) -> redis.Redis:
    try:
        return _client(url)
    except ValueError:
        # The URL is left out, as it may hold a password.
        raise SameplaceError(
            "the state URL is not valid: expected redis[s]://[user:password@]host[:port][/db] or "
            "redis[s]+sentinel://[user:password@]host:port,host:port/service[/db], with the password percent-encoded"
        ) from None


def _client(url: str) -> redis.Redis:
    parts = urlsplit(url)
    scheme = parts.scheme.removesuffix("+sentinel")
    has_sentinels = scheme != parts.scheme
    path = (_SENTINEL_PATH if has_sentinels else _DIRECT_PATH).fullmatch(parts.path)
    if scheme not in ("redis", "rediss") or not path or parts.fragment or "@" in parts.query:
        raise ValueError
    hosts = parts.netloc.rpartition("@")[2]
    transport = _transport(parts.query, tls=scheme == "rediss")
    options: dict[str, Any] = {
        **transport,
        "db": int(path["db"] or 0),
        "username": unquote(parts.username or "") or None,
        "password": unquote(parts.password or "") or read_secret("REDIS_PASSWORD"),
    }
    if not has_sentinels:
        return redis.Redis(*_address(hosts, _REDIS_PORT), **options)
    sentinels = redis.Sentinel(
        [_address(host, _SENTINEL_PORT) for host in hosts.split(",")],
        sentinel_kwargs={
            **transport,
            "socket_timeout": _CONNECT_SECONDS,
            "password": read_secret("REDIS_SENTINEL_PASSWORD"),
        },
    )
    primary: redis.Redis = sentinels.master_for(unquote(path["service"]), **options)
    return primary


def _address(host_and_port: str, default_port: int) -> tuple[str, int]:
    parts = urlsplit(f"//{host_and_port}")
    if not parts.hostname or "," in parts.hostname:
        raise ValueError
    parts.hostname.encode("idna")  # raises a ValueError now, where connecting would later
    return parts.hostname, parts.port or default_port


def _transport(query: str, *, tls: bool) -> dict[str, Any]:
    files = dict(parse_qsl(query))
    if files.keys() - _TLS_OPTIONS or (files and not tls):
        raise SameplaceError(f"the state URL may set only {', '.join(_TLS_OPTIONS)}, and only with rediss://")
    return {
        "socket_connect_timeout": _CONNECT_SECONDS,
        "socket_timeout": _REPLY_SECONDS,
        # A commit whose reply was lost must not run twice; callers retry from a fresh read instead.
        "retry": Retry(NoBackoff(), 0),
        **({"ssl": True, **files} if tls else {}),
    }
