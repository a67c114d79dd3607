"""The operations of the HTTP API. Their docstrings and types are published in the OpenAPI document."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from msgspec import Raw

from sameplace.core.answers import EventAnswer, MatchAnswer, Rejected
from sameplace.core.events import Event, convert_event
from sameplace.engine.operators import operations
from sameplace.engine.questions import browsing, pairs, queries, search
from sameplace.engine.questions.browsing import MemberPage, PlacePage, RegisterEntry
from sameplace.engine.questions.pairs import Comparison, PairPage
from sameplace.engine.questions.results import ClusterInfo, Explanation, Lookup, Match, RecordInfo, ReviewPair, Stats
from sameplace.engine.questions.search import Found
from sameplace.engine.register import questions
from sameplace.evaluation import labelling
from sameplace.evaluation.labelling import Accuracy
from sameplace.files.parsing import EventParser, Parsed
from sameplace.monitoring import history
from sameplace.monitoring.history import RecentReject
from sameplace.monitoring.overview import Overview, overview
from sameplace.web.api import decisions
from sameplace.web.api.backend import Backend
from sameplace.web.api.endpoint import Endpoint, PostedEvents
from sameplace.web.api.replies import Refusal
from sameplace.web.api.shapes import (
    AddressPair,
    ById,
    ClusterPair,
    ClusterQuery,
    Filter,
    MemberFilter,
    Nothing,
    OneAddress,
    OverviewQuery,
    PairFilter,
    ReviewQuery,
    Search,
)
from sameplace.web.tokens import Caller

T = TypeVar("T")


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
    by = operations.Operator(backend.caller.name)
    answers = await _for_valid(asked, lambda events: backend.change(operations.assign, events, by))
    backend.reporter.count(answers)
    return answers


async def explain(backend: Backend, asked: AddressPair) -> Explanation:
    """Compare two addresses field by field."""
    return await backend.ask(queries.explain, _event(asked.first), _event(asked.second))


async def find(backend: Backend, asked: Search) -> Found:
    """Find clusters by any id, or by an address with or without its country."""
    return await backend.ask(search.find, asked.text)


async def neighbours(backend: Backend, asked: OneAddress) -> list[Match]:
    """Compare an address with a few other houses of its street."""
    return await backend.ask(search.neighbours, _event(asked.address))


async def places(backend: Backend, asked: Filter) -> PlacePage:
    """List the store's places, a page at a time."""
    return await backend.ask(browsing.places, asked.text, asked.after)


async def members(backend: Backend, asked: MemberFilter) -> MemberPage:
    """List the records of a cluster or a unit, a page at a time."""
    return await backend.ask(browsing.members, asked.id, asked.text, asked.after)


async def register_entries(backend: Backend, asked: ById) -> list[RegisterEntry]:
    """Show the register's commonest entries among the records of a cluster or a unit."""
    return await backend.ask(browsing.register_entries, asked.id)


async def cluster(backend: Backend, asked: ClusterQuery) -> ClusterInfo:
    """Show a cluster with up to `limit` records. A merged id or a unit's id leads to its cluster."""
    return await backend.ask(queries.show, asked.id, asked.limit)


async def record(backend: Backend, asked: ById) -> RecordInfo:
    """Show a record's text, cluster and unit."""
    return await backend.ask(queries.record, asked.id)


async def review(backend: Backend, asked: ReviewQuery) -> list[ReviewPair]:
    """List pairs of clusters that may be one place, the likeliest first. `after` takes a pair's `cursor`."""
    return await backend.ask(queries.review_list, asked.limit, asked.after)


async def review_pairs(backend: Backend, asked: PairFilter) -> PairPage:
    """List pairs for review in full. `instructive` gives one page, of those that `tune` would learn most from."""
    if asked.order == "instructive":
        return await backend.ask(labelling.instructive, backend.labels, asked.kind, asked.text)
    return await backend.ask(pairs.likeliest, asked.kind, asked.text, asked.after)


async def compare(backend: Backend, asked: ClusterPair) -> Comparison:
    """Compare two clusters field by field."""
    return await backend.ask(pairs.compare, asked.first, asked.second)


async def accuracy(backend: Backend, asked: Nothing) -> Accuracy:
    """Score the matcher against operators' latest decisions, which are the labels of `tune --state`."""
    return await backend.ask(labelling.accuracy, backend.labels)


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
    Endpoint("POST", "/v1/neighbours", neighbours, "read"),
    Endpoint("POST", "/v1/places", places, "read"),
    Endpoint("POST", "/v1/members", members, "read"),
    Endpoint("GET", "/v1/clusters/{id}", cluster),
    Endpoint("GET", "/v1/clusters/{id}/register", register_entries),
    Endpoint("GET", "/v1/records/{id}", record),
    Endpoint("GET", "/v1/review", review),
    Endpoint("POST", "/v1/pairs", review_pairs, "read"),
    Endpoint("GET", "/v1/compare", compare),
    Endpoint("GET", "/v1/accuracy", accuracy),
    *decisions.ENDPOINTS,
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
