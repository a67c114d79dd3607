"""Redirects from one cluster to another.

A merge only redirects: the merged leaders keep their members and their keys, and point at the cluster that they
now belong to. Their records are then announced page by page, from a list of moves that survives a crash.
"""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from sameplace.core.clusters.membership import Clusters
from sameplace.core.clusters.review import tidy
from sameplace.core.clusters.unit_ids import link_path, resolve
from sameplace.core.errors import NotFound
from sameplace.core.ids import public_id
from sameplace.core.storage.notes import Note
from sameplace.core.storage.rows import Leader
from sameplace.core.storage.transaction import Transaction


class Move(Struct, frozen=True, array_like=True):
    """A leader whose records are due an answer, and the next page of them."""

    leader: bytes
    page: int = 0
    unmerged: bytes = b""  # the cluster whose unmerge this is a part of
    has_moved_expired: bool = False  # a replay has moved those that get no answer


PENDING_MOVES: Note[tuple[Move, ...]] = Note("moves", tuple[Move, ...], ())


def cluster_named(tx: Transaction, any_id: bytes) -> bytes:
    if found := resolve(tx, any_id):
        return found[0]
    raise NotFound(f"there is no cluster {public_id(any_id)}")


def leaders_of(tx: Transaction, cluster: bytes) -> dict[bytes, Leader]:
    """Its own leader, and those merged into it."""
    root = tx.leaders[cluster]
    return tx.leaders.existing((cluster, *root.absorbed)) if root else {}


def add_moves(tx: Transaction, leader_ids: Iterable[bytes], unmerged: bytes = b"") -> None:
    PENDING_MOVES.put(tx, PENDING_MOVES.get(tx) + tuple(Move(id, 0, unmerged) for id in leader_ids))


def redirect(clusters: Clusters, old: bytes, new: bytes) -> None:
    """Make one id stand for another. In a restore, either may be unknown so far."""
    tx, leaders = clusters.tx, clusters.tx.leaders
    path, leader = link_path(tx, new), leaders[old]
    if old in path or (leader and leader.merged_into):
        return
    tx.links.put(old, new)  # and not to the end of the path: the links say what an unmerge takes with it
    if leader is None:
        return
    parts, cluster = leaders_of(tx, old), path[-1]
    for part, row in parts.items():
        leaders.put(part, replace(row, merged_into=cluster, absorbed=()))
    root = leaders[cluster]
    tx.counts["places"] -= root is not None
    leaders.put(cluster, replace(root or Leader(), absorbed=(*(root.absorbed if root else ()), *parts)))
    add_moves(tx, parts)
    clusters.remove_if_empty(old)
    tidy(tx, (cluster, *parts, *(root.absorbed if root else ())))


def restore_link(clusters: Clusters, old: bytes, new: bytes) -> None:
    """An export's records come first, and name only the end of a chain of merges."""
    redirect(clusters, old, new)
    if old not in link_path(clusters.tx, new):
        clusters.tx.links.put(old, new)
