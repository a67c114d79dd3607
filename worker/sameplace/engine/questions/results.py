"""What the questions of `queries` answer."""

from msgspec import Struct

from sameplace.core.answers import Level, Matched, Unmatched
from sameplace.core.storage.rows import DoubtKind
from sameplace.core.storage.store import ErasedText


class Evidence(Struct):
    field: str
    ours: str  # the address's value, as typed
    theirs: list[str]  # the leader's spellings
    similarity: float
    veto: bool
    note: str
    share: float = 0  # what the field takes off the score's log-odds


class Match(Struct):
    cluster_id: str
    leader: str
    score: float
    reason: str
    evidence: list[Evidence]
    address: str


class Lookup(Struct):
    """`cluster_id` is null where the address would found a cluster, and `unit_id` where it would be a new unit."""

    cluster_id: str | None
    unit_id: str | None
    score: float | None
    level: Level | None  # null where the text names no place
    leader: str | None
    reason: str
    components: dict[str, str]
    country: str | None
    candidates: list[Match]
    register_id: str | None = None
    match: Matched | Unmatched | None = None  # null where the store has no register


class Explanation(Struct):
    same_place: bool
    same_unit: bool
    score: float
    threshold: float
    reason: str
    evidence: list[Evidence]
    components: tuple[dict[str, str], dict[str, str]]


class RecordInfo(Struct):
    id: str
    cluster_id: str | None
    unit_id: str | None
    unit: str | None  # as typed
    pinned: bool
    source: dict[str, str]
    register_id: str | None = None
    lat: float | None = None
    lon: float | None = None


class ClusterSummary(Struct):
    cluster_id: str
    leader: str
    records: int
    address: str  # on one clean line


class ClusterInfo(ClusterSummary):
    country: str
    known: dict[str, list[str]]  # the spellings that the leader has learned from
    merged_ids: list[str]
    members: list[RecordInfo]
    unit_id: str | None = None  # where a unit's id was asked for
    kept_addresses: int = 0  # what has stayed of its expired records


class ReviewPair(Struct):
    kind: DoubtKind
    first: ClusterSummary
    second: ClusterSummary
    score: float
    record_id: str | None  # the record of the first that raised the doubt, if it is still there
    cursor: str  # give it as `after` for the pairs that follow


class RegisterStats(Struct):
    entries: int
    columns: list[str]
    is_lost: bool  # until a worker puts it back, or it is loaded again
    is_refreshing: bool  # some records may still be due an answer with their new entry


class Stats(Struct):
    places: int
    records: int  # in a place
    units: int
    unplaced: int
    largest: list[ClusterSummary]
    version: int
    undelivered_batches: int
    bytes: int
    limit_bytes: int  # 0 for none
    method: str | None
    keys: str | None
    erased_text: ErasedText | None = None  # null once all is purged
    register: RegisterStats | None = None
    retention_seconds: int | None = None  # null where records are kept for ever
    kept_addresses: int = 0  # that stand for expired records
