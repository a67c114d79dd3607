"""Each leader's list of record ids. Joining only appends, and no row grows with the size of the cluster.

In a large cluster each id is followed by the `value_hashes` of its address, so that the members who know a value can be
found without parsing them all.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import filterfalse, takewhile
from zlib import crc32

from msgspec.structs import replace

from sameplace.core.storage.retention import KEPT_PREFIX, is_kept
from sameplace.core.storage.rows import Leader
from sameplace.core.storage.transaction import Transaction

_END, _HASHES = b"\xff", b"\xfe"  # never part of UTF-8 text
_KEPT = KEPT_PREFIX.encode()
_PAGE_SIZE = 256
_SAMPLE = 64  # one join in so many reads its page, to see whether the list needs more pages


def start_members(tx: Transaction, leader_id: bytes, record_id: str) -> None:
    tx.members.put(leader_id, record_id.encode() + _END)


def add_member(tx: Transaction, leader_id: bytes, leader: Leader, record_id: str, hashes: str = "") -> None:
    member = record_id.encode()
    key = leader_id if leader.pages == 1 else _key_of(leader_id, leader.pages, member)
    tx.members.appends[key] += _entry(member, hashes) if hashes else member + _END
    if crc32(member) % _SAMPLE == 0 and tx.members.whole(key).count(_END) > _PAGE_SIZE:
        _double_pages(tx, leader_id, leader)


def sampled(record_ids: Iterable[str]) -> list[int]:
    """The positions of the records for which `add_member` will look at a page."""
    return [i for i, checksum in enumerate(map(crc32, map(str.encode, record_ids))) if checksum % _SAMPLE == 0]


def expect_pages(tx: Transaction, joins: Iterable[tuple[str, bytes]]) -> None:
    """Each record's page, should it join that leader."""
    tx.members.expect(
        _key_of(id, leader.pages, record_id.encode()) for record_id, id in joins if (leader := tx.leaders[id])
    )


def remove_member(tx: Transaction, leader_id: bytes, leader: Leader, record_id: str) -> int:
    """Return the page that it was on."""
    member = record_id.encode()
    page = _page_of(member, leader.pages)
    key = _page_key(leader_id, page)
    row = _END + tx.members.whole(key)
    if (start := max(row.find(_END + member + _END), row.find(_END + member + _HASHES))) >= 0:
        tx.members.put(key, (row[:start] + row[row.index(_END, start + 1) :])[1:])
    return page


def members_of(tx: Transaction, leader_id: bytes, leader: Leader, first_page: int = 0) -> Iterator[str]:
    for page in range(first_page, first_page + leader.pages):
        yield from members_on_page(tx, leader_id, page % leader.pages)


def records_of(tx: Transaction, leader_id: bytes, leader: Leader) -> Iterator[str]:
    """The members that users know of: all but the kept addresses."""
    return filterfalse(is_kept, members_of(tx, leader_id, leader))


def members_on_page(tx: Transaction, leader_id: bytes, page: int) -> list[str]:
    """When the pages double, a member stays on its page or moves to a later one."""
    return [member.decode() for member, _, _ in _entries(tx.members.whole(_page_key(leader_id, page)))]


def search_pages(
    tx: Transaction, leader_id: bytes, pages: int, first_page: int, wanted: set[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    """The pages where a member may have a wanted hash, with each member's hashes, until the caller empties `wanted`.

    A member that joined while the cluster was small has no hashes.
    """
    for step in takewhile(lambda _: wanted, range(pages)):
        if step.bit_count() == 1:  # each round trip brings as many pages as all before it
            tx.members.fetch(_page_key(leader_id, (first_page + later) % pages) for later in range(step, 2 * step))
        row = tx.members.whole(_page_key(leader_id, page := (first_page + step) % pages))
        if row.count(_HASHES) < row.count(_END) or any(one.encode() in row for one in wanted):
            yield page, {member.decode(): hashes.decode() for member, _, hashes in _entries(row)}


def write_hashes(tx: Transaction, leader_id: bytes, page: int, members: Mapping[str, str]) -> None:
    row = b"".join(_entry(record_id.encode(), hashes) for record_id, hashes in members.items())
    tx.members.put(_page_key(leader_id, page), row)


def count_members(tx: Transaction, leader_id: bytes, leader: Leader) -> int:
    return sum(page.count(_END) for page in _all_pages(tx, leader_id, leader)) - count_kept(tx, leader_id, leader)


def count_kept(tx: Transaction, leader_id: bytes, leader: Leader) -> int:
    return sum(page.startswith(_KEPT) + page.count(_END + _KEPT) for page in _all_pages(tx, leader_id, leader))


def _all_pages(tx: Transaction, leader_id: bytes, leader: Leader) -> list[bytes]:
    keys = [_page_key(leader_id, page) for page in range(leader.pages)]
    tx.members.fetch(keys)
    return [tx.members.whole(key) for key in keys]


def _double_pages(tx: Transaction, leader_id: bytes, leader: Leader) -> None:
    pages = 2 * leader.pages
    rows: dict[bytes, list[bytes]] = {_page_key(leader_id, page): [] for page in range(pages)}
    for entry in _entries(b"".join(_all_pages(tx, leader_id, leader))):
        rows[_key_of(leader_id, pages, entry[0])] += *entry, _END
    for key, members in rows.items():
        tx.members.put(key, b"".join(members))
    tx.leaders.put(leader_id, replace(leader, pages=pages))


def _entry(member: bytes, hashes: str) -> bytes:
    return member + _HASHES + hashes.encode() + _END


def _entries(row: bytes) -> list[tuple[bytes, bytes, bytes]]:
    return [entry.partition(_HASHES) for entry in row.split(_END)[:-1]]


def _page_of(member: bytes, pages: int) -> int:
    return crc32(member) // _SAMPLE % pages


def _key_of(leader_id: bytes, pages: int, member: bytes) -> bytes:
    return _page_key(leader_id, _page_of(member, pages))


def _page_key(leader_id: bytes, page: int) -> bytes:
    return leader_id + page.to_bytes(4) if page else leader_id
