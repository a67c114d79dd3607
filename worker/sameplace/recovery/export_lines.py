"""The lines of an export. This is a stored format."""

from typing import Annotated

from msgspec import Meta, Struct

from sameplace.core.settings import MethodName
from sameplace.core.storage.retention import Retention
from sameplace.core.storage.rows import Decision, DoubtKind
from sameplace.engine.operators.decision_log import LogEntry


class HeaderLine(Struct, tag="header"):
    format: int
    method: MethodName
    version: int
    announces: bool
    retention: Retention | None = None
    redacted: bool = False


class RecordLine(Struct, tag="record", omit_defaults=True):
    id: str
    source: dict[str, str]
    cluster_id: str | None = None
    unit_id: str | None = None
    unit: str = ""
    merged_from: str | None = None
    pinned: bool = False
    part_of: str = ""
    takes_text: bool = False
    register_id: str = ""
    lat: float | None = None
    lon: float | None = None
    time: int = 0
    kept: int = 0


class RegisterLine(Struct, tag="register"):
    """Its entries follow, unless the store had lost them."""

    loaded: int
    digest: str
    columns: tuple[str, ...]


class EntryLine(Struct, tag="entry", omit_defaults=True):
    id: str
    row: int
    source: dict[str, str]
    lat: float | None = None
    lon: float | None = None
    columns: tuple[str, ...] = ()


class PairLine(Struct, tag="pair", omit_defaults=True):
    kind: DoubtKind
    score: Annotated[float, Meta(ge=0, le=1)]
    first: str
    second: str
    record_id: str = ""


class RedirectLine(Struct, tag="redirect"):
    old_id: str
    new_id: str


class DecisionLine(Struct, tag="decision"):
    """`entry` is for people, and `row` for a restore."""

    entry: LogEntry
    row: Decision


class MergedUnitsLine(Struct, tag="merged_units"):
    cluster_id: str
    unit_ids: list[str]


class NoteLine(Struct, tag="note"):
    name: str
    value: bytes


class UndeliveredLine(Struct, tag="undelivered"):
    key: str
    version: int
    notices: bytes


class EndLine(Struct, tag="end"):
    records: int


Line = (
    HeaderLine
    | RegisterLine
    | EntryLine
    | RecordLine
    | RedirectLine
    | PairLine
    | DecisionLine
    | MergedUnitsLine
    | NoteLine
    | UndeliveredLine
    | EndLine
)
