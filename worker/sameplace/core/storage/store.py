"""What a store has to do: read many rows, and commit a change if what was read still holds."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, Literal, Protocol, get_args

from msgspec import Struct

from sameplace.core.errors import Conflict

RegisterTable = Literal["register_a", "register_b"]
TableName = Literal[
    RegisterTable,
    "records",
    "leaders",
    "members",
    "blocks",
    "units",
    "links",
    "notes",
    "addresses",
    "address_counts",
    "unit_counts",
    "review",
    "doubts",
    "decisions",
    "histories",
    "merged_units",
]

# The tables of a `Transaction`.
CLUSTER_TABLES: dict[TableName, type] = {
    "records": str,
    "leaders": bytes,
    "members": bytes,
    "blocks": int,
    "units": bytes,
    "links": bytes,
    "notes": str,
    "addresses": bytes,
    "address_counts": bytes,
    "unit_counts": bytes,
    "review": bytes,
    "doubts": bytes,
    "decisions": bytes,
    "histories": bytes,
    "merged_units": bytes,
}
REGISTER_TABLES: tuple[RegisterTable, ...] = get_args(RegisterTable)
KEY_TYPES: dict[TableName, type] = CLUSTER_TABLES | dict.fromkeys(REGISTER_TABLES, int)

# Small tables beside the system of record: the dashboard's figures, and the state of purging. They are no part of a
# commit, of the head's counts or of an export.
SideTable = Literal["figures", "purge"]
SIDE_TABLES = get_args(SideTable)

# A new epoch skips at least this many versions: more than can be given out and lost unpublished. Versions stay under
# 2**53, for JSON and Lua.
EPOCH_GAP = 2**32


class Head(Struct, frozen=True):
    """The state of a store as a whole."""

    setup: bytes = b""  # format, method and key version; empty in a new store
    epoch_id: str | None = None  # names one unbroken run of commits; None while the store may have lost some
    commits: int = 0  # changes with each commit
    version: int = 0  # of the latest answer


class Change(Struct):
    """One atomic commit.

    It conflicts unless the head's setup and epoch still hold, and each key in `asked` still has its value in `found`.
    """

    head: Head
    asked: dict[TableName, list[Any]] = {}
    found: dict[TableName, dict[Any, bytes]] = {}
    writes: dict[TableName, dict[Any, bytes]] = {}
    deletes: dict[TableName, list[Any]] = {}
    appends: dict[TableName, dict[Any, bytes]] = {}  # applied last; racing appends do not conflict
    increments: dict[TableName, dict[Any, bytes]] = {}  # likewise: numbers above 0, in decimal, to add to rows
    counts: dict[str, int] = {}  # added to the counters
    answers: int = 0  # how many versions to give out
    outbox: tuple[str, bytes] | None = None
    erases: bool = False  # text was removed, and must not linger on disk
    is_only_copy: bool = False  # no input topic could bring it back
    new_head: Head | None = None  # sets setup, epoch and version; conflicts with any other commit since `head`

    @property
    def erases_own_answers(self) -> bool:
        """Whether its outbox entry may hold text that it erases. Answers to deletes hold none."""
        return self.erases and self.answers > len(self.deletes.get("records", ()))


class StaleRows(Conflict):
    """A conflict over just these keys. As of `head`, all other rows that were asked for are as they were found."""

    def __init__(self, head: Head, keys: Mapping[TableName, Collection[Any]]) -> None:
        super().__init__()
        self.head, self.keys = head, keys


class ErasedText(Struct, frozen=True):
    """Text that was erased, and may still be in the store's files."""

    seconds: int  # since the first such erasure
    problem: str | None  # why it is not purged in time


class NodeState(Struct, frozen=True):
    """One of the servers that hold a store."""

    address: str
    shards: int
    rows: int = 0
    bytes: int = 0
    limit_bytes: int = 0  # 0 for none
    replicas: int | None = None  # that are online; None where the server does not say
    problem: str | None = None  # why it does not answer


class Store(Protocol):
    """Every method raises `StoreUnavailable` in an outage."""

    def head(self) -> Head: ...

    def read(self, wanted: Mapping[TableName, list[Any]]) -> dict[TableName, dict[Any, bytes]]:
        """The rows that exist among each table's keys, in one round trip."""

    def commit(self, change: Change) -> int:
        """Return the version just before the change's first answer, or raise `Conflict` with nothing written."""

    def scan(self, table: TableName, after: Any = None) -> Iterator[Mapping[Any, bytes]]:
        """All rows, in chunks and in the store's own order. A row that exists throughout the scan comes exactly once.

        Given a chunk's last key as `after`, it goes on with the rows after that chunk.
        """

    def review_keys(self, after: bytes, most: int) -> list[bytes]:
        """The next keys of the table `review`, in ascending order."""

    def clear(self, table: TableName) -> None: ...

    def read_side(self, table: SideTable, keys: Collection[str]) -> dict[str, bytes]:
        """A value for each key, empty where there is no row."""

    def write_side(self, table: SideTable, rows: Mapping[str, bytes], expected: Mapping[str, bytes] = ...) -> None:
        """All at once, or raise `Conflict` if a row that was read is no longer as `expected`."""

    def counts(self) -> dict[str, int]: ...

    def size(self) -> int:
        """Bytes in use."""

    def limit(self) -> int:
        """The most bytes that may be used, or 0."""

    def nodes(self) -> list[NodeState]:
        """The primaries. A file has none."""

    def empty_if_broken(self) -> None:
        """Delete all of a store that raises `ShardLost`, unless another process has done so."""

    def erased_text(self) -> ErasedText | None:
        """None once all is purged."""

    def outbox_keys(self) -> list[str]:
        """Oldest first."""

    def read_outbox(self, key: str) -> tuple[int, bytes] | None:
        """What the entry's commit returned, and its payload."""

    def delivered(self, keys: Collection[str]) -> None: ...

    def close(self) -> None:
        """Purges what was erased through this store first."""
