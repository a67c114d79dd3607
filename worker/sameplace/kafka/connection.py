"""How to reach a Kafka cluster: addresses, TLS and SASL."""

import asyncio
import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from aiokafka import errors
from aiokafka.conn import collect_hosts, create_conn
from aiokafka.protocol.metadata import MetadataRequest

from sameplace.core.errors import KafkaUnavailable, StreamError
from sameplace.kafka import aiokafka_patches
from sameplace.kafka.tokens import AdminTokenProvider, TokenProvider, Tokens

SaslMechanism = Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"]

CONNECT_TIMEOUT_MS = 10_000
REQUEST_TIMEOUT_MS = 30_000

_HOST = re.compile(r"(?:[\w-]{1,63}\.)*[\w-]{1,63}\.?|\[[\da-fA-F:.]+\]", re.ASCII)
_REFUSED_LOGINS = (errors.AuthenticationFailedError, errors.SaslAuthenticationFailed)
DENIALS = (
    errors.ClusterAuthorizationFailedError,
    errors.GroupAuthorizationFailedError,
    errors.TopicAuthorizationFailedError,
)


@dataclass(frozen=True)
class Tls:
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None
    key_password: str = field(default="", repr=False)

    def context(self) -> ssl.SSLContext:
        try:
            context = ssl.create_default_context(cafile=self.ca_file)
        except OSError as error:
            raise StreamError(f"cannot load the CA from {self.ca_file}: {error.strerror}") from None
        if self.cert_file:
            try:
                context.load_cert_chain(self.cert_file, self.key_file, self.key_password)
            except OSError as error:
                raise StreamError(
                    f"cannot load the client certificate {self.cert_file} with its key and password: {error.strerror}"
                ) from None
        return context


@dataclass(frozen=True)
class Sasl:
    mechanism: SaslMechanism
    username: str
    password: str = field(repr=False)


@dataclass(frozen=True)
class KafkaAccess:
    brokers: str
    tls: Tls | None = None
    sasl: Sasl | Tokens | None = None

    def client_options(self) -> dict[str, Any]:
        """For aiokafka."""
        return {"bootstrap_servers": self._addresses(), "request_timeout_ms": REQUEST_TIMEOUT_MS, **self._security()}

    def admin_options(self) -> dict[str, Any]:
        """For kafka-python."""
        if isinstance(self.sasl, Tokens):
            return self.client_options() | {"sasl_oauth_token_provider": AdminTokenProvider(self.sasl)}
        return self.client_options()

    async def check(self, *, is_retry: bool = False) -> None:
        """Logs in to one broker. The clients report every failure as "unable to bootstrap"; this names the cause."""
        cause, login = "", "user name or password"
        if isinstance(self.sasl, Tokens):
            login = "token"
            await asyncio.to_thread(self.sasl.current)
        for host, port, _ in collect_hosts(self._addresses(), randomize=False):
            try:
                return await self._log_in(host, port)
            except _REFUSED_LOGINS:
                if isinstance(self.sasl, Tokens) and not is_retry:  # the token may have been withdrawn
                    self.sasl.forget()
                    return await self.check(is_retry=True)
                raise StreamError(f"Kafka at {host}:{port} refused the {login}") from None
            except (errors.UnsupportedSaslMechanismError, errors.IllegalSaslStateError):
                raise StreamError(f"Kafka at {host}:{port} does not offer this SASL mechanism") from None
            except ssl.SSLCertVerificationError as error:
                raise StreamError(
                    f"the certificate of Kafka at {host}:{port} is not trusted: {error.verify_message}"
                ) from None
            except TimeoutError:
                cause = "no answer"
            except (errors.KafkaError, ssl.SSLError, ConnectionResetError):
                cause = "it closed the connection; check the TLS, client certificate and SASL settings"
            except OSError as error:
                cause = "connection refused" if isinstance(error, ConnectionRefusedError) else str(error)
        raise KafkaUnavailable(f"cannot reach Kafka at {self.brokers}: {cause}")

    async def _log_in(self, host: str, port: int) -> None:
        connection = await create_conn(host, port, request_timeout_ms=CONNECT_TIMEOUT_MS, **self._security())
        try:
            await connection.send(MetadataRequest([]))
        finally:
            connection.close()

    def _addresses(self) -> list[str]:
        addresses = [address.strip() for address in self.brokers.split(",")]
        for address in addresses:
            host, _, port = address.rpartition(":")
            if not _HOST.fullmatch(host) or not port.isdecimal() or int(port) > 65535:
                raise StreamError("--brokers takes HOST:PORT, or several of them separated by commas")
        return addresses

    def _security(self) -> dict[str, Any]:
        aiokafka_patches.apply()
        transport = "SSL" if self.tls else "PLAINTEXT"
        options: dict[str, Any] = {"client_id": "sameplace", "security_protocol": transport}
        if self.tls:
            options["ssl_context"] = self.tls.context()
        if self.sasl:
            options["security_protocol"] = f"SASL_{transport}"
        if isinstance(self.sasl, Tokens):
            options |= {"sasl_mechanism": "OAUTHBEARER", "sasl_oauth_token_provider": TokenProvider(self.sasl)}
        elif self.sasl:
            options |= {
                "sasl_mechanism": self.sasl.mechanism,
                "sasl_plain_username": self.sasl.username,
                "sasl_plain_password": self.sasl.password,
            }
        return options


@contextmanager
def kafka_errors() -> Iterator[None]:
    """Turns the client's errors into ours, which tell an outage from a refusal."""
    try:
        yield
    except DENIALS as error:
        raise StreamError(f"Kafka does not give this user a right that it needs: {error}") from None
    except errors.InvalidSessionTimeoutError:
        raise StreamError("Kafka does not allow this --session-timeout") from None
    except errors.InconsistentGroupProtocolError:
        raise KafkaUnavailable("the group's members use another store: check --state and --group") from None
    except errors.KafkaError as error:
        raise KafkaUnavailable(f"Kafka failed: {type(error).__name__}") from None
