import json
import os
import signal
import subprocess
import sys

import pandas as pd
import psutil
import pytest

import sameplace as library
from sameplace.core.errors import SameplaceError
from sameplace.core.events import Event, Source
from sameplace.core.settings import Settings
from sameplace.engine.child_process import ProcessFailed
from sameplace.engine.engine import Engine
from sameplace.engine.reading.reader_process import ReaderProcess
from sameplace.engine.register.match_process import MatchProcess
from sameplace.files.batches import Batch
from sameplace.files.read_ahead import prepared_ahead
from sameplace.stores import open_store
from tests.files.running import csv_rows, groups, sameplace
from tests.files.samples import delimited
from tests.support.waiting import wait_until

STREETS = ("Maple Avenue", "Mapel Avenue Apt 4", "Maple Ave, c/o Ann Lee", "Marple Avenue, tel. 555 010 0199")
AREAS = ("", ", Springfield, MA", ", Dover, DE 19901", " 19901")
ADDRESSES = [f"{n % 11 + 1} {STREETS[n % 4]}{AREAS[n % 7 % 4]}" for n in range(140)] + ["no address", "Ann Lee"]


@pytest.fixture
def asked(monkeypatch):
    """Makes small inputs worth a process, and lists the process of each call that one has answered."""
    calls = []

    def listed(ask):
        return lambda one, *args: (ask(one, *args), calls.append(one._process))[0]

    monkeypatch.setattr("sameplace.files.read_ahead._EVENTS_WORTH_A_PROCESS", 0)
    for module in ("engine.engine", "api.store", "api.registers"):
        monkeypatch.setattr(f"sameplace.{module}.BATCH_SIZE", 20)
    monkeypatch.setattr("sameplace.cli.cluster._PARSE_BATCH_SIZE", 20)
    monkeypatch.setattr(ReaderProcess, "_ask", listed(ReaderProcess._ask))
    monkeypatch.setattr(MatchProcess, "match", listed(MatchProcess.match))
    return calls


def batches():
    events = [Event(id=str(n), address=text, lat=n % 2 * 42.1, lon=-72.5) for n, text in enumerate(ADDRESSES)]
    return [Batch(events[start : start + 20], ()) for start in range(0, len(events), 20)]


@pytest.mark.parametrize("redact", [False, True])
def test_other_processes_read_as_this_one_does(asked, redact):
    engine = Engine(open_store(None), Settings(country="US", redact=redact, abbreviations={"maple": "acer"}))
    prepared = [tasks for _, tasks in prepared_ahead(batches(), engine, 2)]
    assert prepared == [engine.prepare(batch.events) for batch in batches()]
    assert len(asked) >= 7 and len(set(asked)) <= 2 and all(process.returncode is not None for process in asked)


def test_a_small_input_starts_no_process(monkeypatch):
    monkeypatch.delattr(subprocess, "Popen")
    assert len(list(prepared_ahead(batches(), Engine(open_store(None)), 2))) == len(batches())


def test_the_work_of_a_process_that_dies_is_done_here(asked):
    engine, prepared = Engine(open_store(None)), []
    for _, tasks in prepared_ahead(batches(), engine, 1):
        prepared.append(tasks)
        for process in asked:
            process.kill()
    assert 0 < len(asked) < 7 and prepared == [engine.prepare(batch.events) for batch in batches()]


def test_a_process_with_another_model_answers_nothing():
    process = ReaderProcess(Settings(), "fast-00000000")
    with pytest.raises(ProcessFailed):
        process([Source("1 Main St")])
    process.close()


def test_the_batches_before_a_damaged_one_still_come_and_few_are_read_ahead(asked):
    read, seen = [], []

    def damaged():
        for batch in batches():
            read.append(batch)
            yield batch
        raise SameplaceError("damaged")

    with pytest.raises(SameplaceError, match="damaged"):
        for batch, _ in prepared_ahead(damaged(), Engine(open_store(None)), 1):
            seen.append(batch)
            assert len(read) <= len(seen) + 1
    assert seen == batches()


def test_files_and_frames_come_out_the_same_with_any_number_of_processes(asked, save):
    path = save("a.csv", delimited([["address", "country"], *([address, "US"] for address in ADDRESSES)]))

    def run(command, processes):
        asked.clear()
        assert sameplace(command, path, "-o", path.with_name("out.csv"), "--processes", str(processes)).code == 0
        assert bool(asked) == bool(processes)
        return csv_rows(path.with_name("out.csv").read_bytes())

    grouped, parsed = groups(row["cluster_id"] for row in run("cluster", 0)), run("parse", 0)
    assert groups(row["cluster_id"] for row in run("cluster", 2)) == grouped
    assert run("parse", 1) == parsed
    asked.clear()
    frame = library.cluster(pd.DataFrame({"address": ADDRESSES, "country": "US"}), processes=1)
    assert groups(frame["cluster_id"].fillna("")) == grouped
    assert len(asked) == 7


REGISTER = [
    ["id", "address", "route"],
    *([f"p{n}", f"{n} Maple Avenue, Dover, DE 19901", f"r{n}"] for n in range(1, 9)),
]


@pytest.mark.parametrize("is_stored", [False, True])
def test_matches_are_the_same_with_any_number_of_processes(asked, save, is_stored):
    lines = [json.dumps({"id": n, "address": text, "country": "US", "meta": [n]}) for n, text in enumerate(ADDRESSES)]
    path = save("a.jsonl", "\n".join([*lines, "{broken"]).encode())
    register, state = save("points.csv", delimited(REGISTER)), path.with_name("places.db")
    assert sameplace("register", register, "--state", state, "--keep", "route").code == 0
    against = ("--state", state) if is_stored else ("--register", register)

    def run(processes):
        output = path.with_name("out.jsonl")
        assert sameplace("match", path, *against, "--keep", "route", "-o", output, "--processes", processes).code == 0
        return [json.loads(line) for line in output.read_text().splitlines()]

    alone = run("0")
    assert not asked and {answer["type"] for answer in alone} == {"matched", "unmatched", "rejected"}
    assert run("2") == alone and len(asked) == 7

    frame = pd.DataFrame({"address": ADDRESSES, "country": "US"})
    with library.open_store(state, processes=2) as places:
        matched = places.match_frame(frame) if is_stored else library.match(frame, register, processes=2)
    assert list(matched["register_id"].fillna("")) == [answer["register_id"] or "" for answer in alone[:-1]]
    assert len(asked) == 14


def test_a_process_that_dies_while_it_matches_loses_no_row(asked, save, monkeypatch):
    frame, register = pd.DataFrame({"address": ADDRESSES, "country": "US"}), save("points.csv", delimited(REGISTER))
    alone, receive = library.match(frame, register, processes=0), MatchProcess.receive

    def dying(process):
        message = receive(process)
        if len(asked) == 2:
            process.kill()
        return message

    monkeypatch.setattr(MatchProcess, "receive", dying)
    assert library.match(frame, register, processes=1).equals(alone)
    assert len(asked) == 2


UNGUARDED = """
import itertools, time, sameplace, sameplace.api.store, sameplace.files.read_ahead as ahead
ahead._EVENTS_WORTH_A_PROCESS, sameplace.api.store.BATCH_SIZE = 0, 20
print("started", flush=True)

def addresses():
    for number in itertools.count(1):
        if number == 100:
            print("working", flush=True)
            while True:  # Python drops a Ctrl-C that comes during a finaliser
                time.sleep(0.01)
        yield f"{number} Main St, Boston"

try:
    sameplace.open_store(processes=1).assign_many(addresses())
except KeyboardInterrupt:
    print("stopped")
"""


@pytest.mark.parametrize("interrupts", [True, False])
def test_a_script_with_no_guard_runs_once_and_leaves_no_process(save, interrupts):
    command = [sys.executable, save("script.py", UNGUARDED.encode())]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes, start_new_session=True, preexec_fn=hear_ctrl_c) as script:
        try:
            assert [script.stdout.readline(), script.stdout.readline()] == ["started\n", "working\n"]
            (child,) = psutil.Process(script.pid).children()
            if interrupts:
                os.killpg(script.pid, signal.SIGINT)
                assert script.communicate(timeout=60) == ("stopped\n", "")
        finally:
            script.kill()
    wait_until(lambda: has_ended(child))


def hear_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a test run in the background ignores it


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
