"""How long a store keeps its records. Times are Unix times, in whole seconds."""

from msgspec import Struct

from sameplace.core.storage.rows import Record

# Starts the id of a kept address. Unicode sets this character aside for a program's own use.
KEPT_PREFIX = "\ufdd0"


class Retention(Struct, gc=False, frozen=True, array_like=True):
    changes: int  # how often it was set. Of two settings, the later one holds
    seconds: int  # 0 once it is turned off again
    since: int  # when it was first set, which stands for the time of the records from before
    expired_until: int = 0  # under earlier settings. A recovery may bring such records back, and they expire again

    def cutoff(self, now: int) -> int:
        return max(self.expired_until, now - self.seconds if self.seconds else 0)

    def is_due(self, record: Record, cutoff: int) -> bool:
        return not record.kept and (record.time or self.since) <= cutoff


class RetentionStamp(Struct, gc=False, frozen=True, array_like=True):
    """Goes out with each answer. Expiry is not published, so this tells a recovery what may have expired by then."""

    setting: Retention
    time: int
    erased: bytes = b""  # the cluster, or the unit's key, whose expired records the answer erased


def is_kept(record_id: str) -> bool:
    return record_id[:1] == KEPT_PREFIX
