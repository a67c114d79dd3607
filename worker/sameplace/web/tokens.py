"""The server's tokens: whose each is, and what its role allows."""

import hmac
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from msgspec import Struct

from sameplace.core.errors import SameplaceError
from sameplace.secret import read_secret

Role = Literal["read", "assign", "mend"]
ROLES: tuple[Role, ...] = get_args(Role)  # each allows all that the earlier ones do

LEAST_TOKEN_LENGTH = 16
_NAME = re.compile(r"[\w.@+-]{1,64}")


class Caller(Struct, frozen=True):
    """Who asks. `admin` holds SAMEPLACE_HTTP_TOKEN, and `local` asks a server that has no token."""

    name: str
    role: Role

    def may(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)


ADMIN = Caller("admin", "mend")
LOCAL = Caller("local", "mend")


@dataclass(frozen=True)
class Token:
    secret: str = field(repr=False)
    caller: Caller = ADMIN

    def __post_init__(self) -> None:
        if len(self.secret) < LEAST_TOKEN_LENGTH or not all("!" <= character <= "~" for character in self.secret):
            raise SameplaceError(
                f"an HTTP token must be {LEAST_TOKEN_LENGTH} or more ASCII characters without spaces: "
                "`openssl rand -hex 24` makes one"
            )


def read_tokens() -> tuple[Token, ...]:
    """SAMEPLACE_HTTP_TOKEN, and those that SAMEPLACE_HTTP_TOKENS lists."""
    one, listed = read_secret("HTTP_TOKEN"), read_secret("HTTP_TOKENS")
    tokens = [] if one is None else [Token(one)]
    for number, line in enumerate((listed or "").splitlines(), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            try:
                tokens.append(_named_token(line, tokens))
            except SameplaceError as error:
                raise SameplaceError(f"line {number} of SAMEPLACE_HTTP_TOKENS: {error}") from None
    if listed is not None and not tokens:  # else taking out the last token would open the server
        raise SameplaceError("SAMEPLACE_HTTP_TOKENS lists no token: add a line `NAME ROLE TOKEN`, or unset it")
    return tuple(tokens)


def holder_of(secret: str, tokens: Sequence[Token]) -> Caller | None:
    matches = [token.caller for token in tokens if secret.isascii() and hmac.compare_digest(secret, token.secret)]
    return matches[0] if matches else None


def _named_token(line: str, earlier: Sequence[Token]) -> Token:
    """No error quotes the line, as any of its words may be the secret."""
    if len(words := line.split()) != 3:
        raise SameplaceError("expected three words, `NAME ROLE TOKEN`")
    name, role, secret = words[0], words[1].lower(), words[2]
    if role not in ROLES:
        raise SameplaceError("the role, its second word, must be read, assign or mend")
    if not _NAME.fullmatch(name):
        raise SameplaceError("a name has at most 64 letters, digits and signs of `.@+-_`")
    if name in (ADMIN.name, LOCAL.name):
        raise SameplaceError(f"the names {ADMIN.name} and {LOCAL.name} are reserved")
    token = Token(secret, Caller(name, role))
    if holder_of(secret, earlier):
        raise SameplaceError("this token is already in use, and each name needs its own")
    return token
