"""Whether a store may be used: its format, its method, its keys, and whether it may have lost commits."""

import secrets
from collections.abc import Callable
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from sameplace.core.errors import Conflict, NeedsRecovery, StoreRefused
from sameplace.core.rows import FORMAT, Setup
from sameplace.core.settings import MethodName
from sameplace.core.store import SEQUENCE_BITS, Change, Head, Store


class _Format(msgspec.Struct):
    format: int


def setup_of(head: Head) -> Setup | None:
    """None for a new store."""
    if not head.setup:
        return None
    stored_format = msgspec.json.decode(head.setup, type=_Format).format
    if stored_format > FORMAT:
        raise StoreRefused(f"the store has format {stored_format} and this release reads {FORMAT}: upgrade sameplace")
    return msgspec.json.decode(head.setup, type=Setup)


def with_setup(head: Head, setup: Setup) -> Head:
    return replace(head, setup=msgspec.json.encode(setup))


def with_new_life(head: Head, published: int = 0) -> Head:
    """Start an epoch above every version that may have been given out."""
    latest = max(head.version, published)
    version = ((latest >> SEQUENCE_BITS) + 1) << SEQUENCE_BITS if latest else 0
    return replace(head, life=secrets.token_hex(8), version=version)


class Gate:
    def __init__(self, store: Store, method: MethodName, keys: Callable[[], str], announces: bool) -> None:
        self._store, self._method, self._keys, self._is_worker = store, method, keys, announces
        self._accepted = b""
        self.announces = announces

    def for_matching(self) -> Head:
        """The head of a store whose keys these settings can use. Nothing is written."""
        head = self._store.head()
        if head.setup != self._accepted and (setup := setup_of(head)):
            self._check(setup)
            self._accepted, self.announces = head.setup, setup.announces
        return head

    def for_recovery(self) -> Head:
        """The head of a store that is set up, though it may have lost commits."""
        while True:
            head = self.for_matching()
            if head.setup and (self.announces or not self._is_worker):
                return head
            if not head.setup and self._accepted and not self._is_worker:
                raise StoreRefused("the store was emptied while it was in use: restore it before going on")
            # A worker's store starts without a life, as its output topic may hold answers that it lacks.
            setup = Setup(FORMAT, self._method, self._keys(), self._is_worker)
            self.try_head(head, replace(with_setup(head, setup), life=""))

    def for_writing(self) -> Head:
        while not (head := self.for_recovery()).life:
            if self.announces:
                raise NeedsRecovery(
                    "the store was restarted and may have lost published answers: "
                    "start a worker, which recovers them from the output topic"
                )
            self.try_head(head, with_new_life(head))
        return head

    def try_head(self, old: Head, new: Head) -> None:
        with suppress(Conflict):
            self._store.commit(Change(old, new_head=new))

    def check_method(self, setup: Setup) -> None:
        if setup.method != self._method:
            raise StoreRefused(
                f"the store was made with --method {setup.method}, not {self._method}: "
                "use that method, or another --state"
            )

    def _check(self, setup: Setup) -> None:
        self.check_method(setup)
        if not setup.keys:
            command = "restore" if setup.restoring else "reindex"
            raise StoreRefused(f"a {command} of this store is running or was cut short: run it to its end")
        if setup.keys != self._keys():
            raise StoreRefused(
                f"the store's keys were made by other rules, model or word lists ({setup.keys}, now {self._keys()}): "
                "use the same settings as before, or run `sameplace reindex`"
            )
