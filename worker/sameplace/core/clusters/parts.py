"""Several records under one id of the sender's: the second row with the id 17 is 17#2, a part of the parent 17."""

from xxhash import xxh3_128_digest

from sameplace.core.storage.rows import Record
from sameplace.core.storage.transaction import Transaction

_END = b"\xff"  # never part of UTF-8 text
_NUMBERS_TRIED = 4


def parts_of(tx: Transaction, parent: str) -> list[str]:
    return [part.decode() for part in tx.members.whole(_key(parent)).split(_END)[:-1]]


def list_part(tx: Transaction, record_id: str, old: Record | None, parent: str) -> None:
    """Keep the lists of parts true to a record whose parent changes. It has none once it is erased."""
    was, entry = old.parent if old else "", record_id.encode() + _END
    if was and was != parent:
        tx.members.put(_key(was), (_END + tx.members.whole(_key(was))).replace(_END + entry, _END, 1)[1:])
    if parent and was != parent:
        tx.members.appends[_key(parent)] += entry


def take_parts(tx: Transaction, parent: str) -> dict[str, Record]:
    """Empty the list. The caller erases the records."""
    if parts := parts_of(tx, parent):
        tx.members.put(_key(parent), None)
    return tx.records.existing(parts)


def numbered_like(tx: Transaction, parent: str) -> list[str]:
    """Stored ids that look like parts. Format 1 did not mark its parts, so these may or may not be some."""
    found: list[str] = []
    numbers = range(2, 2 + _NUMBERS_TRIED)
    while True:
        if not (stored := tx.records.existing([f"{parent}#{number}" for number in numbers])):
            return found
        found += stored
        numbers = range(numbers.stop, 2 * numbers.stop)


def expect_lists(tx: Transaction, parents: list[str]) -> None:
    tx.members.expect(map(_key, parents))


def expect_parts(tx: Transaction, parents: list[str]) -> None:
    expect_lists(tx, parents)
    tx.records.expect(f"{parent}#{number}" for parent in parents for number in range(2, 2 + _NUMBERS_TRIED))


def _key(parent: str) -> bytes:
    """The lists share the table of the clusters' members, whose keys are shorter."""
    return b"#" + xxh3_128_digest(parent.encode())
