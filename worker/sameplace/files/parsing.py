"""What `parse` answers: an event's components as the engine would read them, with no store."""

from collections.abc import Sequence

from msgspec import UNSET, Raw, Struct, UnsetType

from sameplace.core.answers import Rejected
from sameplace.core.events import Event, Source, source_of
from sameplace.core.reading import Reading
from sameplace.core.settings import Settings
from sameplace.engine.reader import Reader, default_country
from sameplace_parser import Parse


class Parsed(Struct, gc=False):
    id: str
    components: dict[str, str]
    spans: list[tuple[int, int, str]]  # start and end in code points of `address`, and label
    confidence: float
    country: str | None
    meta: Raw | UnsetType = UNSET


class _Reader(Reader):
    parses: list[Parse]

    def _read(self, source: Source, country: str, parse: Parse) -> Reading:
        self.parses.append(parse)
        return super()._read(source, country, parse)


class EventParser:
    def __init__(self, settings: Settings) -> None:
        self._default_country = default_country(settings)
        self._read = _Reader(settings)

    def __call__(self, events: Sequence[Event | Rejected]) -> list[Parsed | Rejected]:
        valid = [event for event in events if isinstance(event, Event)]
        self._read.parses = []
        readings = self._read([source_of(event, self._default_country) for event in valid])
        parsed = (
            Parsed(str(e.id), r.components, p.spans if e.address else [], p.confidence, r.country, e.meta)
            for e, r, p in zip(valid, readings, self._read.parses, strict=True)
        )
        return [event if isinstance(event, Rejected) else next(parsed) for event in events]
