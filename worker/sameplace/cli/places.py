"""The table of a store's places."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from sameplace.cli.cluster import OutputOptions
from sameplace.cli.options.common import EngineOptions, setting


def places(
    options: EngineOptions,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="A file ending in .csv, .tsv, .xlsx, .parquet, .json, .jsonl or .geojson; or .gz."
        ),
    ] = None,
    to: Annotated[
        Literal["csv", "tsv", "xlsx", "parquet", "json", "jsonl", "geojson"] | None,
        setting("to", "The output's format, where no ending names it.", "Output"),
    ] = None,
    keep_formulas: Annotated[
        bool, setting("keep_formulas", "In CSV, put no apostrophe before text that looks like a formula.", "Output")
    ] = False,
) -> None:
    """Write one row a place, with its address, counts and centre. Changes and publishes nothing.

    Example: sameplace places --state places.db -o places.geojson
    """
    from dataclasses import replace

    from sameplace.engine.questions.places import places as places_of
    from sameplace.files.output.places import places_writer

    target = replace(OutputOptions(output, keep_formulas=keep_formulas).target(options.state), format=to)
    with options.open(create=False) as engine, places_writer(target) as write:
        for rows in places_of(engine):
            write(rows)
