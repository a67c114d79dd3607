"""Upkeep that no decision depends on: the list of the largest clusters, and tidying the review list."""

import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from heapq import nlargest
from itertools import islice

from sameplace.core.clusters import review
from sameplace.core.clusters.members import count_members
from sameplace.core.errors import StoreUnavailable
from sameplace.core.ids import ID_BYTES
from sameplace.core.storage.store import Change, Head, Store
from sameplace.core.storage.transaction import Transaction, transact

_LARGEST_KEPT = 20
_SECONDS_BETWEEN = 2
_LEADERS_A_COMMIT = 500
_FORMAT_1_FIGURES = ("live:", "largest")  # how their names in `notes` start


def cluster_size(tx: Transaction, cluster: bytes) -> int:
    root = tx.leaders[cluster]
    parts = (cluster, *root.absorbed) if root else ()
    return sum(count_members(tx, part, leader) for part in parts if (leader := tx.leaders[part]))


def largest_clusters(store: Store, tx: Transaction, also: Iterable[bytes] = ()) -> list[tuple[bytes, int]]:
    """Exact sizes, of the clusters that were seen to grow fastest."""
    listed = store.read_side("figures", ["largest"])["largest"]
    ids = [*(listed[start : start + ID_BYTES] for start in range(0, len(listed), ID_BYTES)), *also]
    tx.members.expect(ids)
    roots = dict.fromkeys(leader.merged_into or id for id, leader in tx.leaders.existing(ids).items())
    sizes = [(cluster, cluster_size(tx, cluster)) for cluster in roots]
    return sorted(sizes, key=lambda entry: -entry[1])[:_LARGEST_KEPT]


def rebuild_figures(store: Store) -> None:
    """After a reindex or a restore: drop the figures that format 1 kept in `notes`, and find the largest clusters."""
    if old := [name for rows in store.scan("notes") for name in rows if name.startswith(_FORMAT_1_FIGURES)]:
        store.commit(Change(store.head(), deletes={"notes": old}))
    sizes = Counter[bytes]()
    for rows in store.scan("members"):
        for key, row in rows.items():
            sizes[key[:ID_BYTES]] += len(row)
        sizes = Counter(dict(sizes.most_common(1000)))  # to bound the memory
    _list_largest(store, store.head(), sizes)


def _list_largest(store: Store, head: Head, member_bytes: Counter[bytes]) -> None:
    candidates = [leader_id for leader_id, _ in member_bytes.most_common(2 * _LARGEST_KEPT)]
    largest = largest_clusters(store, Transaction(store, head), candidates)
    store.write_side("figures", {"largest": b"".join(cluster for cluster, size in largest if size > 1)})


class Housekeeping:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._grown: Counter[bytes] = Counter()
        self._doubted: set[bytes] = set()
        self._head: Head | None = None
        self._due = 0.0

    def after_commit(self, tx: Transaction) -> None:
        self._head = tx.head
        self._doubted.update(tx.doubts.appends)
        joined = tx.members.appends
        for size, key in nlargest(_LARGEST_KEPT, zip(map(len, joined.values()), joined, strict=True)):
            self._grown[key[:ID_BYTES]] += size
        if time.monotonic() >= self._due:
            self.run()

    def list_largest(self) -> None:
        if self._head and self._grown:
            _list_largest(self._store, self._head, self._grown)
            self._grown.clear()

    def run(self) -> None:
        if self._head is None:
            return
        # It can wait for the next round, and must not hide the answers of the commit before it.
        with suppress(StoreUnavailable):
            while leader_ids := list(islice(self._doubted, _LEADERS_A_COMMIT)):
                transact(self._store, partial(review.tidy, leader_ids=leader_ids))
                self._doubted.difference_update(leader_ids)
            self.list_largest()
        self._grown.clear()
        self._head, self._due = None, time.monotonic() + _SECONDS_BETWEEN
