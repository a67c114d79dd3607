"""An `AddressReader` in a process of its own. Its replies are in `marshal`, which keeps shared strings shared."""

import marshal
from collections.abc import Callable, Sequence
from itertools import starmap
from typing import Any, cast

import msgspec
from msgspec.structs import astuple

from sameplace.core.addresses.place import Place
from sameplace.core.events import Source
from sameplace.core.reading import Reading
from sameplace.core.settings import Settings
from sameplace.engine.child_process import ChildProcess, meet_parent
from sameplace.engine.reading.address_reader import AddressReader
from sameplace.engine.reading.components import SplitAddress, Splitter
from sameplace_parser import Parse, Subpart

_SOURCES_A_STEP = 4096  # their objects stay in the processor's cache until they are packed
_decode_request = msgspec.msgpack.Decoder(tuple[str, list[Source], str | None]).decode


class ReaderProcess(ChildProcess, AddressReader):
    """It has no `parser`."""

    def __init__(self, settings: Settings, model_name: str) -> None:
        super().__init__(__name__, settings, model_name)
        self.split = cast(Splitter, self._split)

    def _read(self, sources: Sequence[Source]) -> list[Reading]:
        return self._ask("read", sources, None, _reading)

    def _split(self, sources: Sequence[Source], spans_if: str | None = None) -> list[SplitAddress]:
        return self._ask("split", sources, spans_if, _split_address)

    def _ask(self, job: str, sources: Sequence[Source], spans_if: str | None, build: Callable[..., Any]) -> list[Any]:
        made: list[Any] = []
        self.send(msgspec.msgpack.encode((job, sources, spans_if)))
        while len(made) < len(sources):
            made += starmap(build, marshal.loads(self.receive()))
        return made


def _reading_row(reading: Reading) -> tuple[Any, ...]:
    place = reading.place and astuple(reading.place)
    return place, reading.components, reading.country, reading.caveat, reading.key, reading.building_key


def _reading(place: Any, components: Any, country: Any, caveat: str, key: bytes, building_key: bytes) -> Reading:
    return Reading(place and Place(*place), components, country, caveat, key, building_key)


def _split_row(split: SplitAddress) -> tuple[Any, ...]:
    parse = split[0]
    subparts, parse.subparts = tuple(map(astuple, parse.subparts)), ()
    return astuple(parse), subparts, *split[1:]


def _split_address(fields: Any, subparts: Any, components: Any, country: str, caveat: str) -> SplitAddress:
    parse = Parse(*fields)
    if subparts:
        parse.subparts = tuple(starmap(Subpart, subparts))
    return parse, components, country, caveat


def _serve() -> None:
    parent, settings, model_name = meet_parent()
    read = AddressReader(settings)
    while read.parser.name == model_name:
        job, asked, spans_if = _decode_request(parent.receive())
        for start in range(0, len(asked), _SOURCES_A_STEP):
            sources = asked[start : start + _SOURCES_A_STEP]
            made = (
                map(_reading_row, read._read(sources))
                if job == "read"
                else map(_split_row, read.split(sources, spans_if))
            )
            parent.send(marshal.dumps(list(made)))


if __name__ == "__main__":
    _serve()
