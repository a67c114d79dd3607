"""The operations that make operators' decisions and read their log. Each is logged under its token's name."""

from typing import cast

from msgspec.structs import astuple

from sameplace.core.answers import Answer, Removed, Split
from sameplace.engine.operators import decision_log, operations
from sameplace.engine.operators.decision_log import LogEntry
from sameplace.engine.operators.operations import Operator
from sameplace.engine.questions import queries
from sameplace.engine.questions.merge_preview import MergePreview, merge_preview
from sameplace.engine.questions.results import Lookup
from sameplace.web.api import shapes
from sameplace.web.api.backend import Backend
from sameplace.web.api.endpoint import Endpoint


class Placement(Lookup):
    decision: LogEntry | None = None  # the one without which the record would be elsewhere


class KeptApart(shapes.ClusterPair):
    decision_id: str | None  # null where the two were kept apart already


async def why(backend: Backend, asked: shapes.ById) -> Placement:
    """Say why a record is in its cluster, and compare it with that and the other candidates as they are now."""
    found = Placement(*astuple(await backend.ask(queries.why, asked.id)))
    found.decision = await backend.ask(decision_log.decision_behind, asked.id)
    return found


async def decisions(backend: Backend, asked: shapes.LogQuery) -> list[LogEntry]:
    """List the decisions about one cluster, or all, the newest first. `after` takes an entry's `id`."""
    return await backend.ask(decision_log.decisions, asked.cluster, asked.limit, asked.after)


async def preview(backend: Backend, asked: shapes.MergeQuery) -> MergePreview:
    """Say what a merge would move, and what speaks against it. Changes nothing."""
    return await backend.ask(merge_preview, asked.merged, asked.kept)


async def merge(backend: Backend, asked: shapes.MergeOrder) -> list[Answer]:
    """Merge one cluster into another, which keeps its id."""
    return await backend.change(operations.merge, asked.merged, asked.kept, _by(backend, asked), asked.seen)


async def unmerge(backend: Backend, asked: shapes.UnmergeOrder) -> list[Answer]:
    """Give a merged id its records back."""
    return await backend.change(operations.unmerge, asked.merged, _by(backend, asked), asked.seen)


async def split(backend: Backend, asked: shapes.SplitOrder) -> list[Answer]:
    """Move records out of a cluster into one new cluster."""
    ids = list(map(str, asked.record_ids))
    return await backend.change(operations.split, asked.cluster_id, ids, _by(backend, asked), asked.seen)


async def move(backend: Backend, asked: shapes.MoveOrder) -> list[Answer]:
    """Move records of one cluster to another."""
    ids = list(map(str, asked.record_ids))
    return await backend.change(operations.move, ids, asked.to, _by(backend, asked), asked.seen)


async def keep_apart(backend: Backend, asked: shapes.KeepApartOrder) -> KeptApart:
    """Take a pair of clusters off the review list."""
    answers = await backend.change(operations.keep_apart, asked.first, asked.second, _by(backend, asked), asked.seen)
    return KeptApart(asked.first, asked.second, str(cast(Split, answers[0]).decision_id) if answers else None)


async def undo(backend: Backend, asked: shapes.UndoOrder) -> list[Answer]:
    """Undo a logged decision, other than an erasure."""
    return await backend.change(operations.undo, asked.decision_id, _by(backend, asked), asked.seen)


async def erase_many(backend: Backend, asked: shapes.EraseOrder) -> list[Removed]:
    """Erase records. Each one's answer is followed by those of the further rows that a table gave its id."""
    ids = list(map(str, asked.record_ids))
    answers = await backend.change(operations.erase, ids, _by(backend, asked), asked.seen)
    backend.reporter.count(removed := cast(list[Removed], answers))
    return removed


async def erase(backend: Backend, asked: shapes.ById) -> Removed:
    """Erase a record and the further rows that a table gave its id, with all that was learned from them alone."""
    return (await erase_many(backend, shapes.EraseOrder([asked.id])))[0]


ENDPOINTS = (
    Endpoint("GET", "/v1/records/{id}/evidence", why),
    Endpoint("GET", "/v1/decisions", decisions),
    Endpoint("GET", "/v1/merge-preview", preview),
    Endpoint("POST", "/v1/merge", merge),
    Endpoint("POST", "/v1/unmerge", unmerge),
    Endpoint("POST", "/v1/split", split),
    Endpoint("POST", "/v1/move", move),
    Endpoint("POST", "/v1/keep-apart", keep_apart),
    Endpoint("POST", "/v1/undo", undo),
    Endpoint("POST", "/v1/erase", erase_many),
    Endpoint("DELETE", "/v1/records/{id}", erase),
)


def _by(backend: Backend, asked: shapes.Order) -> Operator:
    return Operator(backend.caller.name, asked.reason)
