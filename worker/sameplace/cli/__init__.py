"""The `sameplace` command. Its modules import Kafka, HTTP and torch inside functions, as `--help` loads them all."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

from sameplace.cli.commands import LazyGroup
from sameplace.cli.exit_codes import errors_as_one_line

# Tracebacks with local variables would print addresses and passwords.
app = typer.Typer(cls=LazyGroup, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"sameplace {version('sameplace')}")
        raise typer.Exit


@app.callback()
def _sameplace(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Group raw postal addresses into places, in one pass, from Kafka or a file."""


def _skip_last_collection() -> None:
    """Scanning every loaded module as Python ends is a tenth of a short run."""
    if "torch" not in sys.modules:  # its compiler would report what is left as leaks
        gc.freeze()


def main() -> None:
    # The parser's arrays are small: a thread pool would only burn CPU time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A batch makes many objects and no cycles, and the default would scan them over and over.
    gc.set_threshold(200_000, 20, 100)
    atexit.register(_skip_last_collection)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a report may hold letters that the locale lacks
    with errors_as_one_line():
        app()
