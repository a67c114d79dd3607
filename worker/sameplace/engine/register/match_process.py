"""Parsing and matching in a process of its own. It has no copy of the register, and asks its parent for rows."""

import pickle
from collections.abc import Collection, Sequence
from typing import cast

from sameplace.core.answers import MatchAnswer, Rejected
from sameplace.core.events import Event
from sameplace.core.settings import Settings
from sameplace.engine.child_process import ChildProcess, meet_parent
from sameplace.engine.engine import Engine
from sameplace.engine.register.matching import Register
from sameplace.stores import open_store


class MatchProcess(ChildProcess):
    def __init__(self, settings: Settings, model_name: str) -> None:
        super().__init__(__name__, settings, model_name)

    def match(self, events: Sequence[Event | Rejected], register: Register) -> list[MatchAnswer]:
        self.send(pickle.dumps((events, register.columns)))
        while isinstance(reply := pickle.loads(self.receive()), tuple):
            self.send(pickle.dumps(register.fetch(reply)))
        return cast(list[MatchAnswer], reply)


def _serve() -> None:
    parent, settings, model_name = meet_parent()

    def fetch(wanted: Collection[int]) -> dict[int, bytes]:
        parent.send(pickle.dumps(tuple(wanted)))
        return cast(dict[int, bytes], pickle.loads(parent.receive()))

    engine = Engine(open_store(None), settings)
    while engine.read.parser.name == model_name:
        events, columns = pickle.loads(parent.receive())
        parent.send(pickle.dumps(Register(fetch, columns, settings).match(engine.prepare(events))))


if __name__ == "__main__":
    _serve()
