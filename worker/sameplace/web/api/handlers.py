"""The operations of the HTTP API. Their docstrings and types are published in the OpenAPI document."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Annotated, TypeVar, cast

from msgspec import Meta, Raw, Struct

from sameplace.core.answers import Answer, EventAnswer, MatchAnswer, Rejected, Removed
from sameplace.core.errors import NotFound
from sameplace.core.events import Event, Text, convert_event
from sameplace.engine import operations, queries
from sameplace.engine.engine import Engine
from sameplace.engine.register import questions
from sameplace.engine.results import ClusterInfo, Explanation, Lookup, RecordInfo, ReviewPair, Stats
from sameplace.files.parsing import EventParser, Parsed
from sameplace.monitoring import history
from sameplace.monitoring.history import RecentReject, TimeSpan
from sameplace.monitoring.overview import Overview, overview
from sameplace.web.api.backend import Backend
from sameplace.web.api.endpoint import Endpoint, PostedEvents
from sameplace.web.api.replies import Refusal
from sameplace.web.api.requests import MAX_EVENTS
from sameplace.web.tokens import Caller

T = TypeVar("T")
Limit = Annotated[int, Meta(ge=0, le=1000)]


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


class Search(Struct):
    """A cluster's, a unit's or a record's id, or an address."""

    text: Text


class Found(Struct):
    """`record` is set where the text was a record's id, and `cluster_id` where it led to a cluster."""

    cluster_id: str | None
    record: RecordInfo | None = None


class MergeOrder(Struct):
    merged: Text
    kept: Text


class SplitOrder(Struct):
    cluster_id: Text
    record_ids: Annotated[list[Text | int], Meta(max_length=MAX_EVENTS)]


class ClusterPair(Struct):
    first: Text
    second: Text


async def parse(backend: Backend, asked: PostedEvents) -> list[Parsed | Rejected]:
    """Split addresses into labelled components."""
    return await backend.ask(lambda engine: EventParser.sharing(engine)(asked))


async def lookup(backend: Backend, asked: PostedEvents) -> list[Lookup | Rejected]:
    """Say which cluster each address would join, with the evidence for each candidate. Changes nothing."""
    return await _for_valid(asked, lambda events: backend.ask(queries.lookup, events))


async def match(backend: Backend, asked: PostedEvents) -> list[MatchAnswer]:
    """Find each address in the store's register. Changes nothing."""
    return await backend.ask(questions.match, asked)


async def assign(backend: Backend, asked: PostedEvents) -> list[EventAnswer]:
    """Decide events and store them. Where workers use the store, the answers also reach the output topic."""
    if any(isinstance(event, Event) and event.op == "delete" for event in asked):
        backend.require("mend")
    answers = await _for_valid(asked, lambda events: backend.change(Engine.assign, events))
    backend.reporter.count(answers)
    return answers


async def explain(backend: Backend, asked: AddressPair) -> Explanation:
    """Compare two addresses field by field."""
    return await backend.ask(queries.explain, _event(asked.first), _event(asked.second))


async def find(backend: Backend, asked: Search) -> Found:
    """Find a cluster by any id, or by an address."""
    return await backend.ask(_find, asked.text)


async def cluster(backend: Backend, asked: ClusterQuery) -> ClusterInfo:
    """Show a cluster with up to `limit` records. A merged id or a unit's id leads to its cluster."""
    return await backend.ask(queries.show, asked.id, asked.limit)


async def record(backend: Backend, asked: ById) -> RecordInfo:
    """Show a record's text, cluster and unit."""
    return await backend.ask(queries.record, asked.id)


async def why(backend: Backend, asked: ById) -> Lookup:
    """Compare a stored record with its own cluster and the other candidates, as they are now."""
    return await backend.ask(queries.why, asked.id)


async def erase(backend: Backend, asked: ById) -> Removed:
    """Erase a record and the further rows that a table gave its id, with all that was learned from them alone."""
    (answer,) = await assign(backend, [Event(id=asked.id, op="delete")])
    return cast(Removed, answer)


async def review(backend: Backend, asked: ReviewQuery) -> list[ReviewPair]:
    """List pairs of clusters that may be one place, the likeliest first. `after` takes a pair's `cursor`."""
    return await backend.ask(queries.review_list, asked.limit, asked.after)


async def merge(backend: Backend, asked: MergeOrder) -> list[Answer]:
    """Merge one cluster into another, which keeps its id."""
    return await backend.change(operations.merge, asked.merged, asked.kept)


async def split(backend: Backend, asked: SplitOrder) -> list[Answer]:
    """Move records out of a cluster into one new cluster."""
    return await backend.change(operations.split, asked.cluster_id, list(map(str, asked.record_ids)))


async def keep_apart(backend: Backend, asked: ClusterPair) -> ClusterPair:
    """Take a pair of clusters off the review list for good."""
    await backend.change(operations.keep_apart, asked.first, asked.second)
    return asked


async def stats(backend: Backend, asked: Nothing) -> Stats:
    """Count the store's places, records and units."""
    return await backend.ask(queries.stats)


async def group_overview(backend: Backend, asked: OverviewQuery) -> Overview:
    """Give the health and recent figures of all workers on the store."""
    own = backend.reporter.worker()
    return await backend.ask_briefly(lambda engine: overview(engine, asked.span, own))


async def dead_letters(backend: Backend, asked: Nothing) -> list[RecentReject]:
    """List the latest 50 events that workers rejected in the last day, without their text."""
    return await backend.ask_briefly(lambda engine: history.group_state(engine.store).rejects)


async def me(backend: Backend, asked: Nothing) -> Caller:
    """Give the name and the role of the token that asks."""
    return backend.caller


ENDPOINTS = (
    Endpoint("POST", "/v1/parse", parse, "read"),
    Endpoint("POST", "/v1/lookup", lookup, "read"),
    Endpoint("POST", "/v1/match", match, "read"),
    Endpoint("POST", "/v1/assign", assign, "assign"),
    Endpoint("POST", "/v1/explain", explain, "read"),
    Endpoint("POST", "/v1/find", find, "read"),
    Endpoint("GET", "/v1/clusters/{id}", cluster),
    Endpoint("GET", "/v1/records/{id}", record),
    Endpoint("DELETE", "/v1/records/{id}", erase),
    Endpoint("GET", "/v1/records/{id}/evidence", why),
    Endpoint("GET", "/v1/review", review),
    Endpoint("POST", "/v1/merge", merge),
    Endpoint("POST", "/v1/split", split),
    Endpoint("POST", "/v1/keep-apart", keep_apart),
    Endpoint("GET", "/v1/stats", stats),
    Endpoint("GET", "/v1/overview", group_overview),
    Endpoint("GET", "/v1/dead-letters", dead_letters),
    Endpoint("GET", "/v1/me", me),
)


async def _for_valid(events: PostedEvents, work: Callable[[list[Event]], Awaitable[list[T]]]) -> list[T | Rejected]:
    """Rejects go back to the caller in their places, and never to the dead-letter topic."""
    valid = [event for event in events if isinstance(event, Event)]
    results = iter(await work(valid) if valid else ())
    return [next(results) if isinstance(event, Event) else event for event in events]


def _event(given: str | dict[str, Raw]) -> Event:
    event = convert_event({"address": given} if isinstance(given, str) else given, "")
    if isinstance(event, Rejected):
        raise Refusal(422, event.reason)
    return event


def _find(engine: Engine, text: str) -> Found:
    for record_id in (text, text.strip()):
        with suppress(NotFound):
            found = queries.record(engine, record_id)
            return Found(found.cluster_id, found)
    with suppress(NotFound):
        return Found(queries.show(engine, text, 0).cluster_id)
    return Found(queries.lookup_one(engine, Event(address=text)).cluster_id)
