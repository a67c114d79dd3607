"""Writing a file so that a failed run leaves the old one, or none."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from sameplace.core.errors import SameplaceError


@contextmanager
def atomic_file(path: Path | None, mode: int = 0o666) -> Iterator[BinaryIO]:
    """The file appears, whole, when the block ends without an error. None or `-` is standard output.

    A file that is replaced keeps its permissions; a new one gets `mode`, less the umask.
    """
    if path is None or str(path) == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif path.is_dir():
        raise SameplaceError(f"cannot write {path}: it is a folder")
    elif path.exists() and not path.is_file():  # a device or a pipe, which must not be replaced
        with path.open("wb") as stream:
            yield stream
    else:
        with _replacing(path, mode) as stream:
            yield stream


@contextmanager
def _replacing(path: Path, mode: int) -> Iterator[BinaryIO]:
    target = path.resolve()
    partial = target.with_name(f".sameplace-{secrets.token_hex(4)}.partial")
    try:
        stream = open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode))  # noqa: SIM115
    except OSError as error:
        raise SameplaceError(f"cannot write {path}: {error.strerror}") from None
    try:
        with stream:
            if target.exists():
                shutil.copymode(target, partial)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
