"""Lets one worker recover a store while the others wait. It only saves work: two at once would do no harm."""

import secrets
import time

from sameplace.core.storage.notes import Note
from sameplace.core.storage.transaction import Transaction, transact
from sameplace.engine.engine import Engine

RENEW_SECONDS = 1
SILENCE_SECONDS = 10
_MOST_DOUBLINGS = 3

LEASE: Note[str | None] = Note("recovering", str, None)  # a token, with a + before it for each takeover


class RecoveryLease:
    """Its holder keeps writing a new token, and loses the lease when that stops. So no two clocks need agree.

    A takeover doubles the silence allowed, or workers whose steps outlast it would keep replaying against each other.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._own_token = self._seen_token = secrets.token_hex(8)
        self._seen_at = self._renew_at = 0.0

    def hold(self) -> bool:
        """Take or renew the lease. False if another worker has it, or has finished the recovery."""
        if time.monotonic() >= self._renew_at:
            if not (token := transact(self._engine.store, self._take, self._engine.checks.for_recovery)):
                return False
            self._own_token, self._renew_at = token, time.monotonic() + RENEW_SECONDS
        return True

    def _take(self, tx: Transaction) -> str | None:
        if tx.head.epoch_id:
            return None
        stored = LEASE.get(tx) or ""
        takeovers = stored.count("+")
        if stored and stored != self._own_token:
            if stored != self._seen_token:
                self._seen_token, self._seen_at = stored, time.monotonic()
            if time.monotonic() - self._seen_at < SILENCE_SECONDS * 2**takeovers:
                return None
            takeovers = min(takeovers + 1, _MOST_DOUBLINGS)
        LEASE.put(tx, token := "+" * takeovers + secrets.token_hex(8))
        return token
