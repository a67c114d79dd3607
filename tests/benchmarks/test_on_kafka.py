"""Each benchmark that needs a broker runs on a tiny input, and reports all of it."""

import json
import re
import shutil
from contextlib import nullcontext

import pytest

from benchmarks import backlog, formats, latency, stages, web
from scripts.servers import ROOT
from tests.support import waiting
from tests.support.memory_worker import ReadingWorker


@pytest.fixture(scope="module", autouse=True)
def one_broker_and_short_waits():
    """Not the tests' shared broker, as benchmarks read their broker's CPU time and its files."""
    with backlog.broker() as kafka, pytest.MonkeyPatch.context() as patch:
        patch.setattr(backlog, "broker", lambda: nullcontext(kafka))
        patch.setattr(backlog, "PARTITIONS", 2)
        patch.setattr(backlog, "PATIENCE_SECONDS", waiting.PATIENCE_SECONDS)
        patch.setattr(backlog, "STALL_SECONDS", 0.1)
        patch.setattr(latency, "UNTIMED_SECONDS", 0)
        patch.setattr(web, "WINDOW_SECONDS", web.POLL_SECONDS)
        patch.setattr(web, "REPEATS", 4)
        yield


def test_worker(table, events, tmp_path):
    rows = table("worker", events, "--truth", "--plot", tmp_path / "plot.png")
    assert rows["events, all answered"] == ["1,000"]
    assert float(rows["pairwise F1"][0]) > 0.9
    assert (tmp_path / "plot.png").exists()


def test_shards(table, events):
    rows = table("shards", events, "--primaries", 3, "--workers", 1)
    assert 33 <= int(rows["its share of memory"][0].rstrip("%")) < 60


def test_stages(table, events):
    rows = table("stages", events)
    assert all(float(rows[stage][0]) > 0 for stage in stages.STAGES.values())


def test_formats(table, events):
    rows = table("formats", events, "--rounds", 1)
    assert all(float(rows[name][0]) > 0 for name in ("Avro", "Protobuf", "Debezium"))


def test_debezium_events_are_read_as_the_plain_ones(events):
    sample = [json.loads(line) for line in events.read_text().splitlines()[:20]]
    for key, value, _ in formats.debezium_runs().values():
        notices = ReadingWorker(envelope="debezium").notices_of([(key(one), value(one)) for one in sample])
        assert [notice.record.source.address for notice in notices] == [event["address"] for event in sample]


def test_latency(table, events):
    median, _, worst, *_ = table("latency", events, "--stored", 500, "--rates", 200, "--seconds", 1)["200"]
    assert 0 < int(median) <= int(worst)


def test_web(run, events):
    printed = run("web", events, "--decisions", 2)
    assert "an open dashboard" in printed
    assert re.search(r"assign, 1,000 +median", printed)
    assert re.search(r"Pages in Chromium\n(.* median .*\n){6}", printed)


def test_compare_runs_the_other_checkouts_code(table, events, tmp_path):
    shutil.copytree(ROOT / "worker", tmp_path / "worker")
    (tmp_path / "parser").symlink_to(ROOT / "parser")
    with (tmp_path / "worker" / "sameplace" / "__init__.py").open("a") as code:
        code.write(f"\nimport sys\nprint(*sys.argv[1:2], file=open({str(tmp_path / 'ran')!r}, 'a'), flush=True)\n")
    rows = table("compare", events, tmp_path, "--rounds", 1)
    assert all(float(rows[name][2]) > 0 for name in ("`parse`", "`cluster --state`", "a worker with its Redis"))
    assert set((tmp_path / "ran").read_text().split()) == {"parse", "cluster", "worker"}


def test_compare_refuses_a_folder_that_is_no_checkout(run, events, tmp_path):
    with pytest.raises(SystemExit, match="not a checkout"):
        run("compare", events, tmp_path)
