"""Tokens for SASL OAUTHBEARER: from an OAuth token endpoint, or signed with AWS credentials for MSK."""

import asyncio
import os
import re
import ssl
import threading
import time
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from typing import Annotated
from urllib.parse import quote_plus, urlencode

import aiokafka.abc
import kafka.errors
import kafka.net.sasl.oauth
import msgspec

from sameplace.core.errors import KafkaUnavailable, SameplaceError, StreamError
from sameplace.kafka.http_service import HttpService, NoReply, basic_login

RENEW_AFTER = 0.75  # of a token's life. kafka-python logs in again at 0.85, and must get a new token then
UNSTATED_SECONDS = 60
MSK_SECONDS = 60  # a signature lasts 15 minutes, but the credentials behind it may end sooner

TokenSource = Callable[[], tuple[str, float]]
"""Gives a new token, and for how many seconds it is good."""

_OAUTH_ERRORS = re.compile(rb"invalid_(?:request|client|grant|scope)|unauthorized_client|unsupported_grant_type")
_MSK_REGION = re.compile(r"\.kafka(?:-serverless)?\.([a-z0-9-]+)\.amazonaws\.com")


class Tokens:
    """One token for all of a process's clients, renewed when a login finds it near its end."""

    def __init__(self, source: TokenSource, extensions: Mapping[str, str]) -> None:
        self._source, self.extensions = source, dict(extensions)
        self._lock = threading.Lock()
        self._token, self._renew_at, self._ends_at = "", 0.0, 0.0

    def current(self) -> str:
        with self._lock:
            # The wall clock, which also runs while the machine sleeps.
            if (now := time.time()) >= self._renew_at:
                try:
                    self._token, seconds = self._source()
                    self._renew_at, self._ends_at = now + RENEW_AFTER * seconds, now + seconds
                except KafkaUnavailable:
                    if time.time() >= self._ends_at:
                        raise
                    self._renew_at = (time.time() + self._ends_at) / 2
            return self._token

    def forget(self) -> None:
        self._renew_at = self._ends_at = 0.0


class TokenProvider(aiokafka.abc.AbstractTokenProvider):  # type: ignore[misc]
    """For aiokafka. With no token a connection fails as any other does, and `KafkaAccess.check` names the cause."""

    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens

    async def token(self) -> str:
        try:
            return await asyncio.to_thread(self._tokens.current)
        except SameplaceError:
            raise aiokafka.errors.KafkaConnectionError("no token") from None

    def extensions(self) -> dict[str, str]:
        return self._tokens.extensions


class AdminTokenProvider(kafka.net.sasl.oauth.AbstractTokenProvider):  # type: ignore[misc]
    """The same for kafka-python."""

    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens

    def token(self) -> str:
        try:
            return self._tokens.current()
        except SameplaceError:
            raise kafka.errors.KafkaConnectionError("no token") from None

    def extensions(self) -> dict[str, str]:
        return self._tokens.extensions


class _Grant(msgspec.Struct):
    access_token: Annotated[str, msgspec.Meta(pattern=r"^[!-~]+\Z")]
    expires_in: float | None = None


def client_credentials(url: str, client_id: str, secret: str, scope: str | None, tls: ssl.SSLContext) -> TokenSource:
    """The grant of RFC 6749, section 4.4."""
    service = HttpService(url, "--kafka-oauth-token-url", tls)
    where = f"the token endpoint at {service.name}"
    target = (service.url.path or "/") + (f"?{service.url.query}" if service.url.query else "")
    form = urlencode({"grant_type": "client_credentials"} | ({"scope": scope} if scope else {})).encode()
    # The RFC wants the two URL-encoded first, but Kafka's own clients send them as they are, and servers differ.
    logins = dict.fromkeys([basic_login(client_id, secret), basic_login(quote_plus(client_id), quote_plus(secret))])
    headers = {"Accept": "application/json", "Content-Type": "application/x-www-form-urlencoded"}

    def fetch() -> tuple[str, float]:
        for login in logins:
            try:
                status, body = service.ask(target, headers | {"Authorization": login}, form)
            except NoReply as cause:
                raise KafkaUnavailable(f"cannot reach {where}: {cause}") from None
            if status not in (400, 401, 403):
                break
        else:
            code = f" ({found[0].decode()})" if (found := _OAUTH_ERRORS.search(body)) else ""
            raise StreamError(f"{where} refused the client id, secret or scope{code}")
        try:
            grant = msgspec.json.decode(body if status == 200 else b"", type=_Grant, strict=False)
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise KafkaUnavailable(f"{where} answered with HTTP {status} and no token") from None
        return grant.access_token, grant.expires_in or UNSTATED_SECONDS

    return fetch


def msk_signatures(brokers: str) -> TokenSource:
    if not find_spec("aws_msk_iam_sasl_signer"):
        raise SameplaceError("--kafka-sasl AWS_MSK_IAM needs `pip install 'sameplace[msk]'`")
    named = _MSK_REGION.search(brokers.lower())
    region = named[1] if named else os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")
    if not region:
        raise SameplaceError("the brokers' names hold no AWS region: set AWS_REGION")

    def sign() -> tuple[str, float]:
        from aws_msk_iam_sasl_signer.MSKAuthTokenProvider import generate_auth_token
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            return generate_auth_token(region)[0], MSK_SECONDS
        except (AttributeError, ValueError):  # how the signer takes a lack of credentials
            raise KafkaUnavailable("found no AWS credentials to log in to Kafka with") from None
        except (BotoCoreError, ClientError) as error:  # their text may quote a credential program's output
            raise KafkaUnavailable(f"cannot get AWS credentials: {type(error).__name__}") from None

    return sign
