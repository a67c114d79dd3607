"""Running the command in this process, which is far quicker than starting one."""

import csv
import gc
import io
import json
import sys
from dataclasses import dataclass
from unittest import mock

from sameplace.cli import main

COMMAND = [sys.executable, "-m", "sameplace"]


@dataclass
class Result:
    code: int
    out: bytes
    err: str

    @property
    def answers(self):
        assert self.code == 0, self.err
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def rows(self):
        assert self.code == 0, self.err
        return csv_rows(self.out)

    def fails_with(self, *words):
        assert (self.code, self.out) == (1, b""), self
        assert self.err.splitlines()[-1].startswith("sameplace: ")
        assert all(word in self.err for word in words), self.err


def sameplace(*arguments):
    out, err, code, thresholds = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO(), 0, gc.get_threshold()
    with mock.patch.multiple(sys, argv=["sameplace", *map(str, arguments)], stdout=out, stderr=err):
        try:
            main()
        except SystemExit as ending:
            code = ending.code
    gc.set_threshold(*thresholds)
    out.flush()
    return Result(code, out.buffer.getvalue(), err.getvalue())


def csv_rows(content, separator=","):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline=""), delimiter=separator))


def groups(cluster_ids):
    """Ids are random: each becomes the number of its first appearance."""
    numbers = {}
    return [numbers.setdefault(cluster, len(numbers)) if cluster else None for cluster in cluster_ids]
