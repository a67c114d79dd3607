"""How a command ends: with one line and an exit code, never a traceback, for all that is not a bug."""

import errno
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

import typer

from sameplace.cli.printing import say
from sameplace.core.errors import SameplaceError

# Typer ends with 2 for a wrong command line, and with 130 after Ctrl-C.
EXIT_FAILED = 1
EXIT_REJECTED = 3
EXIT_CLOSED_PIPE = 141


def quiet_on_closed_pipe(command: Callable[..., None]) -> Callable[..., None]:
    """As in `sameplace cluster … | head`. SIGPIPE stays ignored, or a lost connection would kill a worker."""

    @wraps(command)
    def run(**values: Any) -> None:
        try:
            command(**values)
            sys.stdout.flush()
        except OSError as error:
            # Windows reports a closed pipe as an invalid argument.
            is_closed_on_windows = os.name == "nt" and error.errno == errno.EINVAL and not error.filename
            if not (isinstance(error, BrokenPipeError) or is_closed_on_windows):
                raise
            _drop_unwritten_output()
            raise typer.Exit(EXIT_CLOSED_PIPE) from None

    return run


@contextmanager
def errors_as_one_line() -> Iterator[None]:
    try:
        yield
    except SameplaceError as error:
        say(f"sameplace: {error}")
        sys.exit(EXIT_FAILED)
    except UnicodeEncodeError as error:
        # Python holds such bytes as lone surrogates, which fail wherever they are first encoded.
        text = error.object[error.start : error.end]
        if error.reason != "surrogates not allowed" or not any(text in v for v in (*sys.argv, *os.environ.values())):
            raise
        say("sameplace: an argument or a variable is not UTF-8 text: check the terminal's encoding")
        sys.exit(EXIT_FAILED)
    except OSError as error:
        say(f"sameplace: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}")
        try:
            sys.stdout.flush()
        except OSError:
            _drop_unwritten_output()
        sys.exit(EXIT_FAILED)


def _drop_unwritten_output() -> None:
    """Python would try it again at exit, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
