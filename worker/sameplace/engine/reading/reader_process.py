"""An `AddressReader` in a process of its own.

It is a fresh interpreter that runs this module. `multiprocessing` would fork a caller's threads and open files, or
run the caller's `__main__` again. Both ends are ours, so replies are in `marshal`, which keeps shared strings shared.
"""

import gc
import marshal
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import starmap
from pathlib import Path
from typing import IO, Any, cast

import msgspec
from msgspec.structs import astuple

from sameplace.core.addresses.place import Place
from sameplace.core.events import Source
from sameplace.core.reading import Reading
from sameplace.core.settings import Settings
from sameplace.engine.reading.address_reader import AddressReader
from sameplace.engine.reading.components import SplitAddress, Splitter
from sameplace_parser import Parse, Subpart

_PIPE_BYTES = 2**20  # a thread has to wait for the interpreter's lock after each pipeful
_SOURCES_A_STEP = 4096  # their objects stay in the processor's cache until they are packed
_decode_request = msgspec.msgpack.Decoder(tuple[str, list[Source], str | None]).decode


class ProcessFailed(Exception):
    """It could not start, or ended. Doing its work in this process shows the cause, if the work was the cause."""


def can_start() -> bool:
    """In a frozen program or an embedded Python, `sys.executable` is the host program."""
    return not getattr(sys, "frozen", False) and Path(sys.executable or "").name.lower().startswith("python")


class ReaderProcess(AddressReader):
    """For one thread at a time. It has no `parser`. The process also ends when this one does, however that happens."""

    def __init__(self, settings: Settings, model_name: str) -> None:
        self.split = cast(Splitter, self._split)
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,  # Ctrl-C reaches it too, and a traceback may hold an address
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OPENBLAS_NUM_THREADS": "1"},
                pipesize=_PIPE_BYTES,
            )
            self._requests, self._replies = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)
            _send(self._requests, pickle.dumps((settings, model_name)))
        except OSError as error:
            raise ProcessFailed from error

    def kill(self) -> None:
        """A call that another thread waits for then fails."""
        self._process.kill()

    def close(self) -> None:
        self.kill()
        with suppress(OSError), self._process:
            pass

    def _read(self, sources: Sequence[Source]) -> list[Reading]:
        return self._ask("read", sources, None, _reading)

    def _split(self, sources: Sequence[Source], spans_if: str | None = None) -> list[SplitAddress]:
        return self._ask("split", sources, spans_if, _split_address)

    def _ask(self, job: str, sources: Sequence[Source], spans_if: str | None, build: Callable[..., Any]) -> list[Any]:
        made: list[Any] = []
        try:
            _send(self._requests, msgspec.msgpack.encode((job, sources, spans_if)))
            while len(made) < len(sources):
                made += starmap(build, marshal.loads(_receive(self._replies)))
        except (OSError, EOFError, ValueError) as error:
            raise ProcessFailed from error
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


def _send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(8) + message)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> bytes:
    if size := pipe.read(8):
        return pipe.read(int.from_bytes(size))
    raise EOFError


def _serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    settings, model_name = pickle.loads(_receive(requests))
    read = AddressReader(settings)
    while read.parser.name == model_name:  # the folder may have been written anew since the caller read it
        job, asked, spans_if = _decode_request(_receive(requests))
        for start in range(0, len(asked), _SOURCES_A_STEP):
            sources = asked[start : start + _SOURCES_A_STEP]
            made = (
                map(_reading_row, read._read(sources))
                if job == "read"
                else map(_split_row, read.split(sources, spans_if))
            )
            _send(replies, marshal.dumps(list(made)))


if __name__ == "__main__":
    gc.set_threshold(1_000_000)  # reading makes many objects and no cycles
    _serve(sys.stdin.buffer, sys.stdout.buffer)
