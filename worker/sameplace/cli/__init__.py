"""The `sameplace` command. Command modules import what is slow to load inside their functions."""

import gc
import os
import sys
from typing import Annotated

import typer

from sameplace.cli import changes, files, questions
from sameplace.cli.options import expanded
from sameplace.cli.output import say
from sameplace.core.errors import SameplaceError

_COMMANDS = {
    "Files": (files.cluster, files.parse),
    "Questions": (questions.lookup, questions.explain, questions.show, questions.stats, questions.review),
    "Changes": (changes.merge, changes.split, changes.keep_apart, changes.erase, changes.export, changes.reindex),
}

# Tracebacks with local variables would print addresses and passwords.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for panel, commands in _COMMANDS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(expanded(command))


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


def main() -> None:
    # The parser's arrays are small: a thread pool would only burn CPU time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A batch makes many objects and no cycles, and the default would scan them over and over.
    gc.set_threshold(200_000, 20, 100)
    try:
        app()
    except SameplaceError as error:
        say(f"sameplace: {error}")
        sys.exit(1)
