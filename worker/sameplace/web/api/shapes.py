"""What the operations take: a POST's body, or else the parameters."""

from typing import Annotated, Literal

from msgspec import Meta, Raw, Struct

from sameplace.core.clusters.history import MOST_REASON_CHARACTERS
from sameplace.core.events import Text
from sameplace.core.storage.rows import DoubtKind
from sameplace.monitoring.history import TimeSpan
from sameplace.web.api.requests import MAX_EVENTS

Limit = Annotated[int, Meta(ge=0, le=1000)]
RecordIds = Annotated[list[Text | int], Meta(max_length=MAX_EVENTS)]


class Nothing(Struct):
    pass


class ById(Struct):
    id: Text


class ClusterQuery(ById):
    limit: Limit = 100


class ReviewQuery(Struct):
    limit: Limit = 100
    after: Text = ""


class OverviewQuery(Struct):
    span: TimeSpan = "5m"


class AddressPair(Struct):
    """Each is an address as text, or an event."""

    first: Text | dict[str, Raw]
    second: Text | dict[str, Raw]


class OneAddress(Struct):
    """An address as text, or an event."""

    address: Text | dict[str, Raw]


class Search(Struct):
    """A cluster's, a unit's or a record's id, or an address."""

    text: Text


class Filter(Struct, kw_only=True):
    """`text` keeps the rows that hold all its words. `after` takes the last page's `cursor`."""

    text: Text = ""
    after: Text = ""


class MemberFilter(Filter):
    id: Text  # a cluster's, or a unit's for that unit alone


class PairFilter(Filter):
    kind: DoubtKind | None = None
    order: Literal["likeliest", "instructive"] = "likeliest"


class ClusterPair(Struct):
    first: Text
    second: Text


class LogQuery(Struct):
    cluster: Text | None = None
    limit: Limit = 100
    after: Text = ""


class MergeQuery(Struct):
    merged: Text
    kept: Text


class Order(Struct, kw_only=True):
    """With `seen`, the stamps that came with what the caller looked at, a stale decision gets 409."""

    reason: Annotated[str, Meta(max_length=MOST_REASON_CHARACTERS)] = ""
    seen: Annotated[dict[Text, Text], Meta(max_length=10)] = {}


class MergeOrder(Order):
    merged: Text
    kept: Text


class UnmergeOrder(Order):
    merged: Text


class SplitOrder(Order):
    cluster_id: Text
    record_ids: RecordIds


class MoveOrder(Order):
    record_ids: RecordIds
    to: Text


class KeepApartOrder(Order):
    first: Text
    second: Text


class UndoOrder(Order):
    decision_id: Text


class EraseOrder(Order):
    record_ids: RecordIds
