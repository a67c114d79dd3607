"""Matching parsed events to a register, wherever its rows are."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from sameplace.core.answers import MatchAnswer, Rejected
from sameplace.core.events import DoubtfulEvent, Source
from sameplace.core.reading import Reading
from sameplace.core.register.answers import answer_of
from sameplace.core.register.by_words import place_of
from sameplace.core.register.comparison import Address
from sameplace.core.register.matcher import Outcome, Search
from sameplace.core.register.rows import Entry, Fetch, line_of
from sameplace.core.register.scoring import Scorer, load_weights
from sameplace.core.settings import Settings
from sameplace.engine.updates import Task

_NO_PLACE = Outcome(False, "the text names no street, house or PO box", [])
_ADDRESSES_A_SEARCH = 2000  # a search keeps all that it has read


@dataclass(frozen=True)
class Register:
    fetch: Fetch
    columns: Sequence[str]
    settings: Settings

    def match(self, tasks: Sequence[Task]) -> list[MatchAnswer]:
        """One answer for each, in order."""
        checked = list(map(_checked, tasks))
        outcomes = iter(self.outcomes([one for one in checked if not isinstance(one, Rejected)]))
        answers: list[MatchAnswer] = []
        for task, one in zip(tasks, checked, strict=True):
            if isinstance(one, Rejected):
                answers.append(one)
            elif not isinstance(task, Rejected):
                answers.append(answer := answer_of(str(task[0].id), next(outcomes), self.columns))
                answer.meta = task[0].meta
        return answers

    def outcomes(self, asked: Sequence[tuple[Source, Reading]], *, wants_misses: bool = True) -> list[Outcome]:
        """A text that recurs is matched once."""
        places = [(source, place) for source, reading in dict(asked).items() if (place := place_of(source, reading))]
        found: dict[Source, Outcome] = {}
        for start in range(0, len(places), _ADDRESSES_A_SEARCH):
            some = places[start : start + _ADDRESSES_A_SEARCH]
            addresses = [Address(place, line_of(source)) for source, place in some]
            outcomes = self._search().match(addresses, wants_misses=wants_misses)
            found.update(zip((source for source, _ in some), outcomes, strict=True))
        return [found.get(source, _NO_PLACE) for source, _ in asked]

    def entries(self, ids: Sequence[str]) -> dict[str, Entry]:
        return self._search().entries(ids)

    def _search(self) -> Search:
        return Search(self.fetch, _scorer(self.settings.scorer), self.settings.match_threshold)


@lru_cache(4)
def _scorer(folder: Path | None) -> Scorer:
    return Scorer(load_weights(folder))


def _checked(task: Task) -> tuple[Source, Reading] | Rejected:
    if isinstance(task, Rejected):
        return task
    event, source, reading = task
    if not (source and reading):
        return Rejected(str(event.id), "a delete has no address to match", "incomplete", meta=event.meta)
    return (isinstance(event, DoubtfulEvent) and event.rejection(reading.place)) or (source, reading)
