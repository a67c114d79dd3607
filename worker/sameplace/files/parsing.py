"""What `parse` answers: an event's components as the engine would read them, with no store."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from msgspec import UNSET, Raw, Struct, UnsetType

from sameplace.core.answers import Rejected
from sameplace.core.events import Event, source_of
from sameplace.core.settings import Settings
from sameplace.engine.reading.components import Splitter, default_country
from sameplace.engine.reading.guesses import without_wrong_guesses
from sameplace.files.batches import Columns
from sameplace.files.output.added_columns import Added
from sameplace_parser import LABELS, Subpart

if TYPE_CHECKING:
    from sameplace.engine.engine import Engine


class Parsed(Struct, gc=False):
    id: str
    components: dict[str, str]
    spans: list[tuple[int, int, str]]  # start and end in code points of `address`, and label
    confidence: float
    country: str | None
    subparts: tuple[Subpart, ...]  # offsets count in `street` where that field gave the component
    meta: Raw | UnsetType = UNSET


class EventParser:
    def __init__(self, split: Splitter, default_country: str) -> None:
        self._split, self._default_country = split, default_country

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(Splitter(settings), default_country(settings))

    @classmethod
    def sharing(cls, engine: "Engine") -> Self:
        """With the model that the engine has loaded."""
        return cls(engine.read.split, engine.default_country)

    def __call__(self, events: Sequence[Event | Rejected]) -> list[Parsed | Rejected]:
        events = without_wrong_guesses(events, self._split, self._default_country)
        valid = [event for event in events if isinstance(event, Event)]
        splits = self._split([source_of(event, self._default_country) for event in valid])
        parsed = (
            Parsed(
                str(e.id),
                components,
                p.spans if e.address else [],
                p.confidence,
                country or p.country,
                p.subparts,
                e.meta,
            )
            for e, (p, components, country, _) in zip(valid, splits, strict=True)
        )
        return [event if isinstance(event, Rejected) else next(parsed) for event in events]


def _parse_columns(answers: Sequence[Parsed | Rejected]) -> Columns:
    components = [answer.components if isinstance(answer, Parsed) else {} for answer in answers]
    return [
        *([found.get(label) for found in components] for label in LABELS),
        *([getattr(answer, field, None) for answer in answers] for field in ("country", "confidence", "reason")),
    ]


PARSE_COLUMNS = Added(
    {f"parsed_{label}": str for label in LABELS} | {"country_code": str, "confidence": float, "rejected_because": str},
    _parse_columns,
)
