"""Setting a store's retention, and erasing what has stayed of expired records. Both reach the output topic."""

import re
from secrets import token_hex

from msgspec.structs import replace

from sameplace.core.answers import Removed
from sameplace.core.clusters import history
from sameplace.core.clusters.expiry import erase_expired, expired_among, members_at
from sameplace.core.clusters.history import Operator
from sameplace.core.clusters.unit_ids import link_path, resolve
from sameplace.core.errors import NotFound, SameplaceError
from sameplace.core.ids import public_id, stored_id
from sameplace.core.storage.notices import Notice
from sameplace.core.storage.retention import Retention, RetentionStamp, is_kept
from sameplace.core.storage.setup import retention_of, with_retention
from sameplace.core.storage.transaction import Transaction
from sameplace.engine.engine import Engine
from sameplace.engine.operators.operations import finish_merges
from sameplace.engine.retention.expiry import EXPIRED_UNTIL, expire
from sameplace.wording import counted, duration

_UNNAMED = Operator()
# No `m`, which could be minutes or months, and no `s`, which lies next to `d`.
_UNITS = dict.fromkeys(("d", "day", "days"), 86_400) | dict.fromkeys(("h", "hour", "hours"), 3600) | {"seconds": 1}


def seconds_in(age: str) -> int:
    if (age := age.strip().lower()) == "forever":
        return 0
    if (found := re.fullmatch(r"([1-9]\d{0,4}) ?([a-z]+)", age, re.ASCII)) and found[2] in _UNITS:
        return int(found[1]) * _UNITS[found[2]]
    raise SameplaceError("the age to keep records for is a number of days or hours, as in 90d or 36h, or `forever`")


def set_retention(engine: Engine, seconds: int, *, may_shorten: bool = False) -> None:
    """0 turns it off. The first age expires nothing until it has passed; a shorter one may, and needs `may_shorten`."""

    def work(tx: Transaction) -> None:
        now, old = int(engine.clock()), retention_of(tx.head)
        if seconds == (old.seconds if old else 0):
            return
        if old and seconds and not (may_shorten or 0 < old.seconds < seconds):
            raise SameplaceError(
                f"the store keeps records {f'for {duration(old.seconds)}' if old.seconds else 'for ever'}, and those "
                f"older than {duration(seconds)} would go for good: "
                "add --shorten, or `shorten=True` in Python, if you mean that"
            )
        setting = Retention(1, seconds, now)
        if old:
            expired_until = max(old.expired_until, min(EXPIRED_UNTIL.get(tx), old.cutoff(now)))
            setting = Retention(old.changes + 1, seconds, old.since, expired_until)
        tx.new_head = with_retention(tx.head, setting)
        if tx.announces:  # or a rollback could bring a shorter age back
            reason = "there was no such record: the store's retention has changed"
            answer = Removed(id=f"retention-{token_hex(8)}", previous_cluster_id=None, reason=reason, version=0)
            tx.announce([Notice(answer, retention=RetentionStamp(setting, now))])

    engine.transact(work)


def expire_now(engine: Engine) -> int:
    if not retention_of(engine.store.head()):
        raise SameplaceError("the store keeps records for ever: set an age with `sameplace retention`")
    return expire(engine)


def erase_place(engine: Engine, cluster_or_unit_id: str, by: Operator = _UNNAMED) -> Removed:
    """Erase the kept addresses of a cluster, or of one unit. Records that have not expired stay."""
    any_id = stored_id(cluster_or_unit_id)

    def work(tx: Transaction) -> Removed:
        if not (found := resolve(tx, any_id)):
            raise NotFound(f"there is no cluster or unit {public_id(any_id)}")
        if not (setting := retention_of(tx.head)):
            raise SameplaceError("no record of this store has expired: erase records by their ids")
        cluster, unit = found
        unit_key = tx.links[link_path(tx, unit)[-1]] if unit != cluster else None
        stamp = RetentionStamp(setting, int(engine.clock()), unit_key or cluster)
        count = erase_expired(engine.clusters(tx), stamp, _members_to_erase(engine, tx, stamp))
        reason = f"erased {counted(count, 'kept spelling')}; "
        reason += "it stays for its records that have not expired" if resolve(tx, unit) else "the place is gone"
        answer = Removed(id=f"place-{token_hex(8)}", previous_cluster_id=public_id(cluster), reason=reason, version=0)
        history.log(tx, decision := replace(history.new_decision(tx, "erase", by, cluster), count=count))
        tx.announce([Notice(answer, decision=decision, retention=stamp)])
        return answer

    # A unit's row moves only as a merge is announced.
    finish_merges(engine)
    return engine.transact(work)


def _members_to_erase(engine: Engine, tx: Transaction, stamp: RetentionStamp) -> list[str]:
    """Found outside the commit, where each record that joins or is renewed would conflict."""
    view = engine.view()
    found = expired_among(view, stamp, members_at(view, stamp))
    tx.records.fetch(found)
    # One that expires from here on makes the commit conflict. One that has just expired has left a kept address.
    return [*found, *filter(is_kept, members_at(engine.view(), stamp))]
