"""Questions to a store's register. They change nothing."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from threading import Lock

from sameplace.core.answers import MatchAnswer, Rejected
from sameplace.core.events import Event
from sameplace.core.register.rows import Entry
from sameplace.engine.engine import Engine
from sameplace.engine.register.matching import Register
from sameplace.engine.register.stored import ask, required
from sameplace.engine.updates import Task

Question = Callable[[Register], list[MatchAnswer]]
Consult = Callable[[Question], list[MatchAnswer]]  # puts a question to one whole register; threads may share it


def match(engine: Engine, events: Sequence[Event | Rejected]) -> list[MatchAnswer]:
    return required(match_if_any(engine, engine.prepare(events)))


def consult(engine: Engine, lock: Lock, question: Question) -> list[MatchAnswer]:
    """The lock guards the store. It is free while the question runs, except for its reads."""

    def unlocked(register: Register) -> list[MatchAnswer]:
        def fetch(wanted: Collection[int]) -> Mapping[int, bytes]:
            with lock:
                return register.fetch(wanted)

        lock.release()
        try:
            return question(replace(register, fetch=fetch))
        finally:
            lock.acquire()

    with lock:
        return required(ask(engine.store, engine.checks.for_matching, engine.settings, unlocked))


def match_if_any(engine: Engine, tasks: Sequence[Task]) -> list[MatchAnswer] | None:
    return ask(engine.store, engine.checks.for_matching, engine.settings, lambda register: register.match(tasks))


def kept_columns(engine: Engine) -> Sequence[str]:
    return required(ask(engine.store, engine.checks.for_matching, engine.settings, lambda register: register.columns))


def entries(engine: Engine, ids: Sequence[str]) -> dict[str, Entry]:
    """For stored records, which are no newer than the register: so a restored copy of workers' store can be shown."""
    head = engine.checks.for_matching
    return ask(engine.store, head, engine.settings, lambda register: register.entries(ids), needs_latest=False) or {}
