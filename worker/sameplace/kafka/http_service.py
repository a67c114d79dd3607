"""Requests to the services beside Kafka: a token endpoint, or a schema registry."""

import ssl
from base64 import b64encode
from collections.abc import Mapping
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import urlsplit

from sameplace.core.errors import SameplaceError

ANSWER_SECONDS = 5
MOST_REPLY_BYTES = 8 * 1024 * 1024


class NoReply(Exception):
    """The message names the cause."""


class HttpService:
    """Asks only the host of its URL: it follows no redirect and uses no proxy."""

    def __init__(self, url: str, flag: str, tls: ssl.SSLContext) -> None:
        try:
            self.url = urlsplit(url.strip())
            host, port = self.url.hostname, self.url.port
        except ValueError:
            host = None
        if not host or self.url.scheme not in ("http", "https") or not url.isascii() or " " in url.strip():
            raise SameplaceError(f"{flag} takes a URL that starts with https:// or http://")
        self.name = self.url.netloc.rpartition("@")[2]  # for messages, so with no password
        self._tls = tls if self.url.scheme == "https" else None
        self._address = host, port or (443 if self._tls else 80)

    def ask(self, target: str, headers: Mapping[str, str], body: bytes | None = None) -> tuple[int, bytes]:
        """A GET, or with a body a POST. Returns the reply's status and body."""
        connection = (
            HTTPSConnection(*self._address, timeout=ANSWER_SECONDS, context=self._tls)
            if self._tls
            else HTTPConnection(*self._address, timeout=ANSWER_SECONDS)
        )
        try:
            with closing(connection):
                connection.request("GET" if body is None else "POST", target, body, headers)
                reply = connection.getresponse()
                return reply.status, reply.read(MOST_REPLY_BYTES)
        except ssl.SSLCertVerificationError as error:
            raise NoReply(f"its certificate is not trusted: {error.verify_message}") from None
        except TimeoutError:
            raise NoReply("no answer") from None
        except ConnectionRefusedError:
            raise NoReply("connection refused") from None
        except (ssl.SSLError, HTTPException, ConnectionError):
            raise NoReply("it closed the connection; check http or https, and the client certificate") from None
        except OSError as error:
            raise NoReply(str(error)) from None
        except ValueError:  # its text would quote the header
            raise NoReply("the host's name or a secret holds a character that HTTP does not allow") from None


def basic_login(user: str, password: str) -> str:
    return "Basic " + b64encode(f"{user}:{password}".encode()).decode()
