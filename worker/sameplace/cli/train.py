"""`sameplace train`: fine-tune the parser on a user's labelled addresses, or train one from scratch."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sameplace.cli.options.training import TrainingOptions
from sameplace.cli.printing import say
from sameplace.cli.train_paper import PaperOptions, train_paper
from sameplace.core.errors import SameplaceError

if TYPE_CHECKING:
    from sameplace_parser import Parser
    from sameplace_parser.training.examples import Example

_LINES_FROM_SCRATCH = 11_000_000
_LINES_FURTHER = 2_400_000


def train(
    options: TrainingOptions,
    paper: PaperOptions,
    files: Annotated[list[Path] | None, typer.Argument(help="Labelled lines or rows, as JSON Lines or CSV.")] = None,
) -> None:
    """Fine-tune the parser on your own labelled addresses, or train one from scratch."""
    if options.further and (options.from_scratch or paper.asked_for()):
        raise SameplaceError("--further goes on from a trained model, so it cannot go with --from-scratch or --network")
    if not (paper.asked_for() or files or options.from_scratch or options.further):
        raise SameplaceError("name a file of labelled addresses to fine-tune on, or give --from-scratch")
    try:
        import torch

        from sameplace_parser import ModelError
        from sameplace_parser.training import from_scratch  # noqa: F401  (it imports the rest of the extra)
        from sameplace_parser.training.examples import TrainingDataError

        if paper.asked_for():
            from sameplace_parser.paper import training  # noqa: F401
    except ModuleNotFoundError as error:
        raise SameplaceError(f"training needs {error.name}: pip install 'sameplace[train]'") from None
    try:
        if paper.asked_for():
            train_paper(options, paper, files or [])
        else:
            torch.set_num_threads(1)  # the network is too small to gain from more, and results stay repeatable
            options.require_empty_output()
            _train(options, files or [])
    except (ModelError, TrainingDataError) as error:
        raise SameplaceError(str(error)) from None
    except OSError as error:
        raise SameplaceError(f"cannot use {error.filename}: {error.strerror}") from None
    say(f"Use it with --model {options.output}")


def _train(options: TrainingOptions, files: list[Path]) -> None:
    from sameplace_parser import Parser
    from sameplace_parser.manifest import SHIPPED_MODEL
    from sameplace_parser.training.data_folder import DataFolder
    from sameplace_parser.training.fine_tuning import fine_tune, lines_for
    from sameplace_parser.training.from_scratch import train_from_scratch, validation_sets
    from sameplace_parser.training.generator import Generator
    from sameplace_parser.training.labelled_files import ignored_fields, read_labelled
    from sameplace_parser.training.own_data import OwnData

    records = [record for path in files for record in read_labelled(path)]
    for path in files:
        if ignored := ignored_fields(path):
            say(f"{path}: not labels, so ignored: {', '.join(ignored)}")
    before = Parser(options.model)
    say("Gathering names of places and streets…")
    generator = Generator(DataFolder(options.data), options.country_codes(), options.seed)
    own = OwnData(records, generator, options.seed) if records else None
    validation = validation_sets(generator)
    base = options.model or SHIPPED_MODEL
    if own and not (options.from_scratch or options.further):
        lines = options.lines or lines_for(own)
        with _progress(lines) as advance:
            fine_tune(base, own, generator, options.output, lines, options.seed, advance)
    else:
        lines = options.lines or (_LINES_FURTHER if options.further else _LINES_FROM_SCRATCH)
        start = base if options.further else None
        with _progress(lines) as advance:
            train_from_scratch(generator, own, validation, options.output, lines, options.seed, advance, start)
    yours = {"yours, held out": own.held_out, "yours, trained on": own.learned[:5000]} if own else {}
    _report(before, Parser(options.output), {**yours, **validation})


@contextmanager
def _progress(lines: int) -> Iterator[Callable[[int], None]]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), refresh_per_second=1) as progress:
        task = progress.add_task("Training", total=lines)
        yield lambda count: progress.advance(task, count)


def _report(before: "Parser", after: "Parser", sets: dict[str, list["Example"]]) -> None:
    from sameplace_parser.training.evaluation import evaluate

    print(f"Before: {before.name}. After: {after.name}.")
    print(f"{'':20}{'lines':>7}{'addresses right, %':>22}{'tokens right, %':>22}")
    for name, examples in sets.items():
        if examples:
            old, new = evaluate(before, examples), evaluate(after, examples)
            addresses = f"{100 * old.address_accuracy:.2f} -> {100 * new.address_accuracy:.2f}"
            tokens = f"{100 * old.token_accuracy:.2f} -> {100 * new.token_accuracy:.2f}"
            print(f"{name:20}{len(examples):7}{addresses:>22}{tokens:>22}")
