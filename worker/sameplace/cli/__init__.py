"""The `sameplace` command. Command modules import what is slow to load inside their functions."""

import gc
import io
import os
import sys
from typing import Annotated

import typer

from sameplace.cli import changes, evaluation, files, questions, stream, topics, train, web
from sameplace.cli.endings import errors_as_one_line, quiet_on_closed_pipe
from sameplace.cli.options import expanded

_COMMANDS = {
    "Files": (files.cluster, files.parse),
    "Kafka": (stream.worker, topics.publish, topics.tail, topics.republish, stream.restore),
    "HTTP": (web.serve, web.schema),
    "Questions": (questions.lookup, questions.explain, questions.show, questions.stats, questions.review),
    "Changes": (changes.merge, changes.split, changes.keep_apart, changes.erase, changes.export, changes.reindex),
    "Quality": (evaluation.evaluate, evaluation.tune),
    "Parser": (train.train,),
}

# Tracebacks with local variables would print addresses and passwords.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for panel, commands in _COMMANDS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(quiet_on_closed_pipe(expanded(command)))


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
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a report may hold letters that the locale lacks
    with errors_as_one_line():
        app()
