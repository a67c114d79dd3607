"""Every interface, as whole processes with default settings.

    python -m benchmarks.commands EVENTS.jsonl [--events 1 1000 1000000] [--sets FOLDER] [--only parse Excel]

The labelled sets of FOLDER are timed as one more input, all together. A table is written back in its own format, and
a frame is loaded from Parquet, which counts. HTTP counts the server's time once it is ready. Commands on a store need
`cluster` first. The rows of `places` are the register, to which the events are then matched.
"""

import json
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from itertools import islice
from pathlib import Path

import pyarrow
import xlsxwriter
from pyarrow import csv, parquet

from benchmarks.timing import (
    SAMEPLACE,
    Timing,
    Watch,
    argument_parser,
    count_lines,
    print_header,
    print_row,
    timed,
)
from benchmarks.truth import labelled_sets
from scripts.servers import HOST, RedisServer
from tests.support.web import client_of, start_serve

COLUMNS = ("id", "address", "country")
REGISTER_COLUMNS = ("--column", "id=cluster_id", "--column", "address=address", "--column", "country=country")
EVENTS_A_REQUEST = 1000
MOST_SINGLE_REQUESTS = 10_000
PYTHON_API = """
import itertools, json, sys, sameplace
with sameplace.open_store(sys.argv[2]) as places, open(sys.argv[1], "rb") as lines:
    while batch := [json.loads(line) for line in itertools.islice(lines, 20_000)]:
        places.assign_many(batch)
"""
CLUSTER_FRAME = """
import importlib, sys, sameplace
frame = importlib.import_module(sys.argv[1]).read_parquet(sys.argv[2])
with sameplace.open_store(sys.argv[3]) as places:
    assert len(places.cluster(frame)) == len(frame)
"""


def write_excel(table: pyarrow.Table, path: Path) -> None:
    with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as book:
        sheet = book.add_worksheet()
        for number, name in enumerate(COLUMNS):
            sheet.write_column(0, number, [name, *table[name].to_pylist()])


WRITERS = {".csv": csv.write_csv, ".parquet": parquet.write_table, ".xlsx": write_excel}


class Interfaces:
    """Ways to time one input, each into a store of its own."""

    def __init__(self, events: Path) -> None:
        self.events, self.count = events, count_lines(events)
        self.folder = events.parent

    def all(self) -> Iterator[tuple[str, Callable[[], Timing]]]:
        state, export = ("--state", self.folder / "state.db"), self.folder / "export.jsonl"
        answers, places = self.folder / "answers.jsonl", self.folder / "places.csv"
        in_register = "--state", self.folder / "register.db"
        yield "parse", partial(self.command, "parse", self.events, "--quiet")
        yield "cluster", partial(self.command, "cluster", self.events, "--quiet", *state, "-o", answers)
        yield "cluster in memory", partial(self.command, "cluster", self.events, "--quiet")
        yield "cluster on Redis", self.on_redis
        for name, suffix in (("CSV", ".csv"), ("Parquet", ".parquet"), ("Excel", ".xlsx")):
            yield name, partial(self.table, suffix)
        yield "Python", partial(self.python, PYTHON_API, self.events, self.folder / "python.db")
        for library in ("pandas", "polars"):
            yield library, partial(self.frame, library)
        yield "HTTP", partial(self.http, EVENTS_A_REQUEST)
        if self.count <= MOST_SINGLE_REQUESTS:
            yield "HTTP, one by one", partial(self.http, 1)
        yield "export", partial(self.command, "export", *state, "-o", export)
        yield "restore", partial(self.command, "restore", export, "--state", self.folder / "restored.db")
        yield "reindex", partial(self.command, "reindex", *state)
        yield "places", partial(self.command, "places", *state, "-o", places)
        yield "register", partial(self.command, "register", places, *REGISTER_COLUMNS, *in_register)
        yield "match", partial(self.command, "match", self.events, "--quiet", *in_register)
        if len(clusters := first_clusters(answers)) > 1:
            yield "merge", partial(self.command, "merge", *clusters[:2], *state)

    def command(self, *arguments: object) -> Timing:
        return timed([*SAMEPLACE, *arguments])

    def python(self, program: str, *arguments: object) -> Timing:
        return timed([sys.executable, "-c", program, *arguments])

    def on_redis(self) -> Timing:
        with RedisServer(self.folder / "redis") as redis:
            return self.command("cluster", self.events, "--quiet", "--state", redis.url)

    def table(self, suffix: str) -> Timing:
        state, output = self.folder / f"{suffix[1:]}.db", self.folder / f"answers{suffix}"
        return self.command("cluster", self.saved_as(suffix), "--quiet", "--state", state, "-o", output)

    def frame(self, library: str) -> Timing:
        return self.python(CLUSTER_FRAME, library, self.saved_as(".parquet"), self.folder / f"{library}.db")

    def http(self, events_a_request: int) -> Timing:
        server = start_serve(self.folder / f"http-{events_a_request}.db", self.folder / "serve.log")
        try:
            with (
                closing(HTTPConnection(HOST, client_of(server).port)) as connection,
                self.events.open("rb") as lines,
                Watch([server.process.pid]) as watch,
            ):
                while batch := list(islice(lines, events_a_request)):
                    body = b"[%b]" % b",".join(batch)
                    connection.request("POST", "/v1/assign", body, {"Content-Type": "application/json"})
                    text = (reply := connection.getresponse()).read()
                    if reply.status != 200:
                        sys.exit(f"the server answered {reply.status}: {text.decode()}")
        finally:
            server.stop()
        return watch.timing

    def saved_as(self, suffix: str) -> Path:
        if not (path := self.events.with_suffix(suffix)).exists():
            with self.events.open("rb") as lines:
                WRITERS[suffix](pyarrow.Table.from_pylist(list(map(json.loads, lines))).select(COLUMNS), path)
        return path


def first_clusters(answers: Path) -> list[str]:
    if not answers.exists():
        return []
    with answers.open("rb") as lines:
        return sorted({json.loads(line).get("cluster_id") for line in islice(lines, 10)} - {None})


def lines_of_sets(folder: Path) -> Iterator[bytes]:
    for _, rows in labelled_sets(folder):
        for row in rows:
            yield json.dumps({name: row[name] for name in COLUMNS}, ensure_ascii=False).encode() + b"\n"


def time_input(name: str, lines: Iterable[bytes], only: list[str] | None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        with (events := Path(folder, "events.jsonl")).open("wb") as copy:
            copy.writelines(lines)
        interfaces = Interfaces(events)
        print_header(f"{name}, n = {interfaces.count:,}", *Timing.COLUMNS)
        for label, run in interfaces.all():
            if not only or label in only:
                print_row(label, *run().cells(interfaces.count))


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--events", nargs="*", type=int, default=[1, 1000, 1_000_000])
    parser.add_argument("--sets", type=Path, help="a folder of labelled sets")
    parser.add_argument("--only", nargs="+", help="the rows to run, by their names in the table")
    options = parser.parse_args()
    for count in options.events:
        with options.file.open("rb") as lines:
            time_input("stream", islice(lines, count), options.only)
    if options.sets:
        time_input("real sets", lines_of_sets(options.sets), options.only)


if __name__ == "__main__":
    main()
