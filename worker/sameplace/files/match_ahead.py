"""Matching a large input's batches in other processes."""

from collections.abc import Generator, Iterable
from functools import partial

from sameplace.core.answers import MatchAnswer
from sameplace.engine.engine import Engine
from sameplace.engine.register.match_process import MatchProcess
from sameplace.engine.register.questions import Consult
from sameplace.files.batches import Batch
from sameplace.files.read_ahead import Events, work_ahead


def matched_ahead(
    batches: Iterable[Batch], engine: Engine, consult: Consult, processes: int | None
) -> Generator[tuple[Batch, list[MatchAnswer]], None, None]:
    def here(events: Events) -> list[MatchAnswer]:
        return consult(lambda register: register.match(engine.prepare(events)))

    def there(process: MatchProcess, events: Events) -> list[MatchAnswer]:
        return consult(partial(process.match, events))

    return work_ahead(batches, here, there, partial(MatchProcess, engine.settings, engine.read.parser.name), processes)
