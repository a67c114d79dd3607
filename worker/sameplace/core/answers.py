"""What users read: one answer for each event, and one for each decision of an operator."""

from typing import Literal, final

from msgspec import UNSET, Raw, Struct, UnsetType

SCHEMA = 1

Level = Literal["building", "street", "po_box"]
Cause = Literal["event", "merged", "split", "register"]
# Stored by position: add new ones last.
DecisionKind = Literal[
    "merge", "split", "move", "keep_apart", "erase", "unmerge", "undo_split", "undo_move", "undo_keep_apart"
]
RejectCause = Literal[
    "too_large",
    "too_deep",
    "not_utf8",
    "not_json",
    "wrong_type",
    "too_long",
    "incomplete",
    "id_taken",
    "unread_town",
    "needs_registry",
    "unknown_schema",
    "bad_frame",
    "needs_envelope",
    "table_truncated",
]


class Assigned(Struct, tag="assigned", gc=False):
    """The record joined a cluster, or founded one."""

    id: str
    cluster_id: str
    unit_id: str
    created: bool
    score: float
    level: Level
    leader: str
    reason: str
    components: dict[str, str]
    country: str | None
    previous_cluster_id: str | None
    cause: Cause
    version: int
    model: str
    address: str = ""  # absent from the answers of release 0.1.0, which a recovery may read
    register_id: str | None = None
    schema: int = SCHEMA
    meta: Raw | UnsetType = UNSET


class Unplaced(Struct, tag="unplaced", gc=False, kw_only=True):
    """The event is readable but names no place."""

    id: str
    cluster_id: None = None
    unit_id: None = None
    register_id: None = None
    reason: str
    components: dict[str, str]
    country: str | None
    previous_cluster_id: str | None
    cause: Cause = "event"
    version: int
    model: str
    schema: int = SCHEMA
    meta: Raw | UnsetType = UNSET


class Removed(Struct, tag="removed", gc=False, kw_only=True):
    """A delete was carried out."""

    id: str
    cluster_id: None = None
    previous_cluster_id: str | None
    reason: str
    version: int
    part_of: str | UnsetType = UNSET  # the id that the delete named, where it was not this one
    schema: int = SCHEMA
    meta: Raw | UnsetType = UNSET


class Merged(Struct, tag="merged", gc=False):
    """An operator merged the cluster `id` into `cluster_id`."""

    id: str
    cluster_id: str
    version: int
    schema: int = SCHEMA
    decision: DecisionKind | UnsetType = UNSET  # absent from the answers of release 0.1.0
    decision_id: str | UnsetType = UNSET


class Split(Struct, tag="split", gc=False):
    """An operator decided on the clusters `id` and `cluster_id`, which are two. Any records that moved follow."""

    id: str
    cluster_id: str
    version: int
    schema: int = SCHEMA
    decision: DecisionKind | UnsetType = UNSET
    decision_id: str | UnsetType = UNSET


@final
class Rejected(Struct, tag="rejected", gc=False):
    """Not a valid event. It changes nothing, so it has no version."""

    id: str
    reason: str
    cause: RejectCause
    schema: int = SCHEMA
    meta: Raw | UnsetType = UNSET


class RunnerUp(Struct, gc=False):
    """An entry of the register that the address was not given."""

    register_id: str
    address: str
    score: float
    reason: str


class Unmatched(Struct, tag="unmatched", gc=False, kw_only=True):
    """The register has no entry for the address. `nearest` is the entry that came closest."""

    id: str
    register_id: None = None
    score: float  # the nearest entry's
    reason: str
    nearest: RunnerUp | None
    runners_up: list[RunnerUp]
    version: int = 0
    schema: int = SCHEMA
    meta: Raw | UnsetType = UNSET


class Matched(Struct, tag="matched", gc=False, kw_only=True):
    """The register's entry for the address, with its line, its coordinates and the columns that were asked for."""

    id: str
    register_id: str
    score: float
    reason: str
    address: str
    lat: float | None
    lon: float | None
    columns: dict[str, str]
    runners_up: list[RunnerUp]
    version: int = 0
    schema: int = SCHEMA
    meta: Raw | UnsetType = UNSET


MatchAnswer = Matched | Unmatched | Rejected
EventAnswer = Assigned | Unplaced | Removed | Rejected
Answer = EventAnswer | Merged | Split | Matched | Unmatched
