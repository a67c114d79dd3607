"""What a store was made with, and its epochs. Both are kept in its head."""

import secrets
from functools import lru_cache

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from sameplace.core.errors import StoreRefused
from sameplace.core.settings import MethodName
from sameplace.core.storage.retention import Retention
from sameplace.core.storage.rows import FORMAT, RegisterStamp
from sameplace.core.storage.store import EPOCH_GAP, Head, RegisterTable


class _Format(Struct, frozen=True):
    format: int


class HeldRegister(Struct, frozen=True):
    table: RegisterTable
    digest: str
    entries: int
    columns: tuple[str, ...]


class Setup(_Format, frozen=True):
    """Stored as JSON with named keys, so that any release can read `format`."""

    method: MethodName
    keys: str  # names the rules, model and settings behind the blocking keys
    announces: bool = False  # a worker has used the store, so every answer goes through the outbox
    restoring: bool = False
    reindexing: bool = False
    stamp: RegisterStamp = RegisterStamp()  # the register that the store should hold
    held: HeldRegister | None = None  # the one that it does hold; after a loss, that can be an older one
    retention: Retention | None = None  # None where it was never set

    @property
    def register(self) -> HeldRegister | None:
        return self.held if self.held and self.held.digest == self.stamp.digest else None


def setup_of(head: Head) -> Setup | None:
    """None for a new store."""
    return _decode(head.setup) if head.setup else None


@lru_cache(8)
def _decode(stored: bytes) -> Setup:
    if (found := msgspec.json.decode(stored, type=_Format).format) > FORMAT:
        raise StoreRefused(f"the store has format {found} and this release reads {FORMAT}: upgrade sameplace")
    return msgspec.json.decode(stored, type=Setup)


def with_setup(head: Head, setup: Setup) -> Head:
    return replace(head, setup=msgspec.json.encode(setup))


def retention_of(head: Head) -> Retention | None:
    return _decode(head.setup).retention if head.setup else None


def with_retention(head: Head, retention: Retention) -> Head:
    return with_setup(head, replace(_decode(head.setup), retention=retention))


def with_new_epoch(head: Head, published: int = 0) -> Head:
    """Start an epoch above every version that may have been given out."""
    latest = max(head.version, published)
    version = latest + EPOCH_GAP if latest else 0
    return replace(head, epoch_id=secrets.token_hex(8), version=version)
