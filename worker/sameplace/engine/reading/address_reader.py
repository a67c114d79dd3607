"""From a record's text to a place."""

from collections.abc import Sequence

from sameplace.core.addresses.normaliser import Normaliser
from sameplace.core.events import Source, composed
from sameplace.core.reading import Reading
from sameplace.core.settings import Settings
from sameplace.engine.reading.components import Splitter
from sameplace_parser import Parse

_NO_POINT = "; the coordinates are no usable point, and count as absent"


class AddressReader:
    """Threads may share one."""

    def __init__(self, settings: Settings) -> None:
        self.split = Splitter(settings)
        self._normaliser = Normaliser(settings)
        self.parser = self.split.parser

    def __call__(self, sources: Sequence[Source]) -> list[Reading]:
        """A text that recurs is read once."""
        positions: dict[Source, int] = {}
        order = [positions.setdefault(source, len(positions)) for source in sources]
        return list(map(self._read(composed(list(positions))).__getitem__, order))

    def _read(self, sources: Sequence[Source]) -> list[Reading]:
        readings, normalise, splits = [], self._normaliser.place, self.split(sources, spans_if="name")
        for source, (parse, components, country, caveat) in zip(sources, splits, strict=True):
            number_leads, name_trails = _order_of_name(parse, source) if "name" in components else (False, False)
            place = normalise(
                components,
                country or parse.country or "",
                country != "",
                number_leads,
                parse.subparts,
                parse.possible_people,
                name_trails,
            )
            if source.house and place:
                place.house, place.is_building = source.house.removesuffix("|"), source.house.endswith("|")
            if source.lat is not None and place:
                place.point = source.point
                caveat += "" if place.point else _NO_POINT
            readings.append(Reading(place, components, country or (parse.country if place else None), caveat))
        return readings


def _order_of_name(parse: Parse, source: Source) -> tuple[bool, bool]:
    """Whether the number stands right before the name, and whether the name is between the street and the town."""
    order = f" {' '.join(label for _, _, label in parse.spans)} "
    before, _, after = order.partition(" name ")
    return not source.number and " number name " in order, "street" in before and after.startswith(("city", "postcode"))
