"""Questions to a store's register. They change nothing."""

from collections.abc import Sequence

from sameplace.core.answers import MatchAnswer, Rejected
from sameplace.core.events import Event
from sameplace.core.register.rows import Entry
from sameplace.engine.engine import Engine
from sameplace.engine.register.stored import ask, required
from sameplace.engine.updates import Task


def match(engine: Engine, events: Sequence[Event | Rejected]) -> list[MatchAnswer]:
    return match_prepared(engine, engine.prepare(events))


def match_prepared(engine: Engine, tasks: Sequence[Task]) -> list[MatchAnswer]:
    return required(match_if_any(engine, tasks))


def match_if_any(engine: Engine, tasks: Sequence[Task]) -> list[MatchAnswer] | None:
    return ask(engine.store, engine.checks.for_matching, engine.settings, lambda register: register.match(tasks))


def kept_columns(engine: Engine) -> Sequence[str]:
    return required(ask(engine.store, engine.checks.for_matching, engine.settings, lambda register: register.columns))


def entries(engine: Engine, ids: Sequence[str]) -> dict[str, Entry]:
    """For stored records, which are no newer than the register: so a restored copy of workers' store can be shown."""
    head = engine.checks.for_matching
    return ask(engine.store, head, engine.settings, lambda register: register.entries(ids), needs_latest=False) or {}
