"""Where the server listens, and the rule that anything but loopback needs a token."""

import ipaddress
from dataclasses import dataclass
from urllib.parse import urlsplit

from sameplace.core.errors import SameplaceError
from sameplace.web.tokens import Token


@dataclass(frozen=True)
class Listener:
    host: str
    port: int
    tokens: tuple[Token, ...] = ()
    may_move: bool = False  # to a free port, where this one is taken

    def __post_init__(self) -> None:
        if not (self.tokens or is_loopback(self.host)):
            raise SameplaceError(
                f"other machines can reach {self.host}, so it needs a token: "
                "set SAMEPLACE_HTTP_TOKEN or SAMEPLACE_HTTP_TOKEN_FILE"
            )

    @classmethod
    def parse(cls, address: str, tokens: tuple[Token, ...] = ()) -> "Listener":
        """HOST:PORT, or a port alone for loopback."""
        host, port = split_address(f"127.0.0.1:{address.removeprefix(':')}" if ":" not in address[1:] else address)
        if not host or port is None:
            raise SameplaceError("--http takes HOST:PORT, as in 127.0.0.1:8080 or [::1]:8080")
        return cls(host, port, tokens)


def split_address(address: str) -> tuple[str, int | None]:
    """The host is empty where the text is more or less than HOST[:PORT]."""
    try:
        parts = urlsplit(f"//{address}")
        return (parts.hostname or "", parts.port) if parts.netloc == address and "@" not in address else ("", None)
    except ValueError:
        return "", None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
