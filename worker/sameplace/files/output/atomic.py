"""Writing a file so that a failed run leaves the old one, or none, and nothing that others can read."""

import gzip
import os
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, cast

from sameplace.core.errors import SameplaceError

_ENDING_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")]


@contextmanager
def atomic_file(path: Path | None, mode: int = 0o666) -> Iterator[IO[bytes]]:
    """The file appears, whole, when the block ends without an error. None or `-` is standard output; `.gz` zips.

    A file that is replaced keeps its owner and permissions; a new one gets `mode`, less the umask.
    """
    with terminating_cleanly(), ExitStack() as stack:
        if path is None or str(path) in ("-", "/dev/stdout"):
            stream: IO[bytes] = sys.stdout.buffer
        elif path.exists() and not path.is_file() and not path.is_dir():  # a device or a pipe is not replaced
            stream = stack.enter_context(path.open("wb"))
        else:
            stream = stack.enter_context(_replacing(path, mode))
        if path and path.suffix.lower() == ".gz":
            stream = cast(IO[bytes], stack.enter_context(gzip.GzipFile("", "wb", 6, stream)))
        yield stream
        stream.flush()


@contextmanager
def terminating_cleanly() -> Iterator[None]:
    """Signals that would end the process unwind it, as Ctrl-C does. One that `nohup` ignores stays ignored."""
    with ExitStack() as stack:
        # Only the main thread may set handlers.
        for number in _ENDING_SIGNALS if threading.current_thread() is threading.main_thread() else ():
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, lambda received, _: sys.exit(128 + received))
                stack.callback(signal.signal, number, signal.SIG_DFL)
        yield


@contextmanager
def _replacing(path: Path, mode: int) -> Iterator[IO[bytes]]:
    """Until it is whole, the file has no name or, where the system needs one, lies in a private folder."""
    target = path.resolve()
    with ExitStack() as stack:

        def private_name() -> Path:
            return Path(stack.enter_context(tempfile.TemporaryDirectory(".partial", ".sameplace-", target.parent)), "f")

        try:
            if target.exists():  # fail now if it is a folder, read-only, or open in Excel
                target.open("ab").close()
            unnamed = _unnamed_file(target.parent, mode)
            partial = private_name() if unnamed is None else None
            if partial:
                partial.touch(mode)
            stream = partial.open("wb") if partial else os.fdopen(cast(int, unnamed), "wb")
        except OSError as error:
            raise SameplaceError(f"cannot write {path}: {error.strerror}") from None
        with stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
            if partial is None:
                partial = private_name()
                # Only with a descriptor does Python call linkat(), which follows the link.
                os.link(f"/proc/self/fd/{unnamed}", partial, src_dir_fd=unnamed)
        if target.exists():
            _copy_access(target, partial)
        partial.replace(target)


def _unnamed_file(folder: Path, mode: int) -> int | None:
    if sys.platform == "linux" and Path("/proc/self/fd").is_dir():
        with suppress(OSError):  # not every file system has them
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, mode)
    return None


def _copy_access(old: Path, new: Path) -> None:
    status = old.stat()
    shutil.copystat(old, new)  # with its access control list, on Linux
    os.utime(new)
    if sys.platform != "win32":
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.chown(new, owner, group)
        if new.stat().st_gid != status.st_gid:  # another group must not gain the old one's rights
            new.chmod(status.st_mode & 0o707)
