"""Whether a store may be used: its format, its method, its keys, and whether it may have lost commits."""

from collections.abc import Callable

from msgspec.structs import replace

from sameplace.core.errors import NeedsRecovery, StoreRefused
from sameplace.core.settings import MethodName
from sameplace.core.storage.rows import FORMAT, RegisterStamp
from sameplace.core.storage.setup import Setup, setup_of, with_new_epoch, with_setup
from sameplace.core.storage.store import Head, Store
from sameplace.core.storage.transaction import Transaction, transact
from sameplace.engine.keys_version import REDACTED


class StoreChecks:
    """Each `for_` method returns the head of a store that is fit for that use, and asks more than the one before."""

    def __init__(self, store: Store, method: MethodName, keys: Callable[[], str], is_worker: bool) -> None:
        self._store, self._method, self._keys, self._is_worker = store, method, keys, is_worker
        self._accepted: Setup | None = None
        self.latest_register = RegisterStamp()  # that this process has seen the store hold

    def for_matching(self) -> Head:
        """These settings can use its keys. Nothing is written."""
        head = self._store.head()
        if (setup := setup_of(head)) and setup != self._accepted:
            self._check(setup)
            self._accepted = setup
            self.latest_register = max(self.latest_register, setup.stamp, key=lambda stamp: stamp.time)
        return head

    def for_recovery(self) -> Head:
        """It is set up, though it may have lost commits."""
        while not self._is_set_up(head := self.for_matching()):
            transact(self._store, self._set_up, self.for_matching)
        return head

    def for_writing(self, epoch_id: str | None = None) -> Head:
        """It has an epoch: the given one, for a worker that has read its progress in that."""
        while (head := self.for_recovery()).epoch_id is None:
            transact(self._store, _begin_epoch, self.for_recovery)
        if epoch_id not in (None, head.epoch_id):
            raise NeedsRecovery("the store has begun another epoch")
        return head

    def check_method(self, setup: Setup) -> None:
        if setup.method != self._method:
            raise StoreRefused(
                f"the store was made with --method {setup.method}, not {self._method}: "
                "use that method, or another --state"
            )

    def _check(self, setup: Setup) -> None:
        self.check_method(setup)
        if setup.restoring or setup.reindexing:
            command = "restore" if setup.restoring else "reindex"
            raise StoreRefused(f"a {command} of this store is running or was cut short: run it to its end")
        if setup.format < FORMAT:
            raise StoreRefused("the store is of an older release: stop its workers, and run `sameplace reindex`")
        if (is_redacted := setup.keys.endswith(REDACTED)) != self._keys().endswith(REDACTED):
            raise StoreRefused(
                "the store keeps personal data out: give --redact, or end that with `sameplace reindex`"
                if is_redacted
                else "the store was filled without --redact: `sameplace reindex --redact` cuts its texts for good"
            )
        if setup.keys != self._keys():
            raise StoreRefused(
                f"the store's keys were made by other rules, model or word lists ({setup.keys}, now {self._keys()}): "
                "use the same settings as before, or run `sameplace reindex`"
            )

    def _is_set_up(self, head: Head) -> bool:
        setup = setup_of(head)
        return setup is not None and (setup.announces or not self._is_worker)

    def _set_up(self, tx: Transaction) -> None:
        if self._is_set_up(tx.head):  # another process was quicker
            return
        if self._accepted and not self._is_worker:
            raise StoreRefused("the store was emptied while it was in use: restore it before going on")
        # A worker's store starts without an epoch, as its output topic may hold answers that it lacks.
        setup = Setup(FORMAT, self._method, self._keys(), announces=self._is_worker)
        if old := setup_of(tx.head):
            setup = replace(setup, stamp=old.stamp, held=old.held, retention=old.retention)
        tx.new_head = replace(with_setup(tx.head, setup), epoch_id=None)


def _begin_epoch(tx: Transaction) -> None:
    """A store that has published nothing has nothing to recover."""
    if tx.head.epoch_id is None:
        if tx.announces:
            raise NeedsRecovery(
                "the store was restarted and may have lost published answers: "
                "start a worker, which recovers them from the output topic"
            )
        tx.new_head = with_new_epoch(tx.head)
