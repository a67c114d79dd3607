"""Read the folder of training data. `docs/parser.md` describes its layout; every part of it is optional."""

import csv
import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from sameplace_parser.training.examples import Example, Row, TrainingDataError
from sameplace_parser.training.labelled_files import labelled, numbered_records, read_labelled

_ROW_FOLDERS = ("train", "zero_shot")  # never `test`


def is_held_out(text: str, one_in: int = 25) -> bool:
    """Validation takes whole streets, so that it measures the reading of streets never seen."""
    return zlib.crc32(text.casefold().encode(errors="replace")) % one_in == 0


class DataFolder:
    def __init__(self, path: Path | None) -> None:
        if path and not any((path / name).is_dir() for name in ("addresses", "labelled", "gazetteer", "templates")):
            raise TrainingDataError(f"{path}: no addresses, labelled, gazetteer or templates folder in it")
        self._path = path

    def _files(self, pattern: str) -> list[Path]:
        return sorted(self._path.glob(pattern)) if self._path else []

    def rows(self, country: str) -> list[Row]:
        paths = [path for name in _ROW_FOLDERS for path in self._files(f"addresses/{name}/{country.lower()}.jsonl*")]
        return [row for path in paths for row in read_labelled(path) if isinstance(row, Row)]

    def lines(self) -> Iterator[Example]:
        """Whole lines that other projects labelled, less the few whose values were rewritten and cannot be found."""
        for path in self._files("labelled/*_train.jsonl*"):
            for _, record in numbered_records(path):
                with suppress(ValueError):
                    if isinstance(example := labelled(record, in_order=True), Example):
                        yield example

    def places(self, country: str) -> list[dict[str, str]]:
        places = self._table(f"gazetteer/{country.lower()}.tsv.gz")
        if country == "DE":  # firms with a postcode of their own are listed as towns, under a numbered state
            return [place for place in places if not place["province_code"].isdigit()]
        return places

    def streets(self, country: str) -> list[str]:
        return [row["street"] for row in self._table(f"gazetteer/streets/{country.lower()}.tsv.gz")]

    def _table(self, pattern: str) -> list[dict[str, str]]:
        rows: list[dict[str, str]] = []
        for path in self._files(pattern):
            with gzip.open(path, "rt", encoding="utf-8", newline="") as lines:
                rows += csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE, restval="")
        return rows

    def dictionary(self, language: str, name: str) -> list[list[str]]:
        """Each entry is a full form and then its variants."""
        paths = self._files(f"dictionaries/{language}/{name}.txt")
        lines = [line for path in paths for line in path.read_text(encoding="utf-8").splitlines()]
        return [forms for line in lines if (forms := [form for form in line.split("|") if re.search(r"\w", form)])]

    @cached_property
    def templates(self) -> dict[str, Any]:
        return self._yaml("templates/opencage/conf/countries/worldwide.yaml")

    @cached_property
    def states(self) -> dict[str, Any]:
        return self._yaml("templates/opencage/conf/state_codes.yaml")

    def _yaml(self, pattern: str) -> dict[str, Any]:
        # The base loader reads Norway's NO as text, not as false.
        loaded = [yaml.load(path.read_bytes(), yaml.BaseLoader) for path in self._files(pattern)]
        return loaded[0] if loaded else {}
