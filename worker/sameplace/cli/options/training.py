"""The options of `sameplace train` that every kind of network takes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from sameplace.cli.options.common import setting
from sameplace.core.errors import SameplaceError


@dataclass(frozen=True)
class TrainingOptions:
    output: Annotated[Path, typer.Option("--output", "-o", help="A new or empty folder for the model.")]
    model: Annotated[Path | None, setting("model", "The model to fine-tune, in place of the shipped one.")] = None
    from_scratch: Annotated[bool, setting("from_scratch", "Train a new model.")] = False
    further: Annotated[bool, setting("further", "Train the model further on generated text, as after new phrases.")] = (
        False
    )
    data: Annotated[Path | None, setting("data", "A folder of addresses, gazetteers, templates and dictionaries.")] = (
        None
    )
    countries: Annotated[str | None, setting("countries", "Generate text of these alone, as in US,DE,CZ.")] = None
    lines: Annotated[int | None, setting("lines", "How many lines to train on, generated ones too.", min=100)] = None
    seed: Annotated[int, setting("seed", "The same seed and data give the same model.", min=0, max=2**32)] = 0

    def country_codes(self) -> list[str] | None:
        return self.countries.upper().replace(",", " ").split() if self.countries else None

    def require_empty_output(self) -> None:
        if self.output.exists() and any(self.output.iterdir()):
            raise SameplaceError(f"{self.output} is not empty: name a new folder for the model")
        self.output.mkdir(parents=True, exist_ok=True)
