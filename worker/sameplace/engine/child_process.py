"""A fresh interpreter that runs one of our modules, and answers over its standard streams.

`multiprocessing` would fork a caller's threads and open files, or run the caller's `__main__` again. Both ends are
ours, so they may use `pickle` and `marshal`.
"""

import gc
import os
import pickle
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

from sameplace.core.settings import Settings

_PIPE_BYTES = 2**20  # a thread has to wait for the interpreter's lock after each pipeful


class ProcessFailed(Exception):
    """It could not start, or ended. Doing its work in this process shows the cause, if the work was the cause."""


def can_start() -> bool:
    """In a frozen program or an embedded Python, `sys.executable` is the host program."""
    return not getattr(sys, "frozen", False) and Path(sys.executable or "").name.lower().startswith("python")


class Pipes:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing

    def send(self, message: bytes) -> None:
        try:
            self._outgoing.write(len(message).to_bytes(8) + message)
            self._outgoing.flush()
        except OSError as error:
            raise ProcessFailed from error

    def receive(self) -> bytes:
        size = int.from_bytes(self._incoming.read(8))
        if not size or len(message := self._incoming.read(size)) < size:
            raise ProcessFailed
        return message


class ChildProcess(Pipes):
    """For one thread at a time. The process also ends when this one does, however that happens."""

    def __init__(self, module: str, settings: Settings, model_name: str) -> None:
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", module],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,  # Ctrl-C reaches it too, and a traceback may hold an address
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OPENBLAS_NUM_THREADS": "1"},
                pipesize=_PIPE_BYTES,
            )
        except OSError as error:
            raise ProcessFailed from error
        super().__init__(cast(IO[bytes], self._process.stdout), cast(IO[bytes], self._process.stdin))
        self.send(pickle.dumps((settings, model_name)))

    def kill(self) -> None:
        """A call that another thread waits for then fails."""
        self._process.kill()

    def close(self) -> None:
        self.kill()
        with suppress(OSError), self._process:
            pass


def meet_parent() -> tuple[Pipes, Settings, str]:
    """The child's first step. The name is of the parent's model, whose folder may have been written anew since."""
    gc.set_threshold(1_000_000)  # the work makes many objects and no cycles
    parent = Pipes(sys.stdin.buffer, sys.stdout.buffer)
    settings, model_name = pickle.loads(parent.receive())
    return parent, settings, model_name
