"""The questions and changes as users call them, and the ranking of settings."""

import json
import os
import sqlite3
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from sameplace.cli import app
from sameplace.core.errors import SameplaceError
from scripts.servers import free_port
from tests.files.running import sameplace

LINES = ["9 Chestnut St, Dover DE", "9 Chetsnut Street Apt 2, Dover", "2 Quince Rd, Dover"]
NEAR_MISS = (
    '{"street": "Mill Lane", "number": 5, "city": "Ely"}',
    '{"street": "Hill Lane", "number": 5, "city": "Ely"}',
)


def run(*arguments, env=None):
    return CliRunner().invoke(app, list(map(str, arguments)), env=env, catch_exceptions=False).stdout


def answers(*arguments):
    return [json.loads(line) for line in run(*arguments).splitlines()]


def write_events(path, lines, first_id=0):
    events = ({"id": f"r{i}", "address": line, "country": "US"} for i, line in enumerate(lines, first_id))
    path.write_text("".join(json.dumps(event) + "\n" for event in events))
    return path


@pytest.fixture
def state(tmp_path):
    return ("--state", tmp_path / "state.db")


@pytest.fixture
def placed(tmp_path, state):
    return answers("cluster", write_events(tmp_path / "events.jsonl", LINES), *state)


def test_a_sweep_fills_the_review_list_which_is_read_in_pages(tmp_path, state):
    lines = [f"{number} {street} St, Dover" for number in (1, 2) for street in ("Chestnut", "Chetsnut")]
    run("cluster", write_events(tmp_path / "events.jsonl", lines), "--threshold", 1, *state)
    with sqlite3.connect(state[1]) as database:
        database.executescript("DELETE FROM review; DELETE FROM doubts")
    assert answers("review", *state) == []
    first, second = answers("review", "--sweep", *state)
    assert first["kind"] == "twin" and first["score"] >= second["score"]
    assert answers("review", "--limit", 1, *state) == [first]
    assert answers("review", "--after", first["cursor"], *state) == [second]


def test_questions(state, placed):
    cluster = placed[0]["cluster_id"]
    found = json.loads(run("lookup", "9 chestnut street, dover", "--country", "US", *state))
    assert (found["cluster_id"], found["candidates"][0]["evidence"][0]["note"]) == (cluster, "same number")
    for any_id in (cluster, placed[1]["unit_id"], "r1"):
        assert [member["id"] for member in json.loads(run("show", any_id, *state))["members"]] == ["r0", "r1"]
    stats = json.loads(run("stats", *state))
    assert (stats["places"], stats["records"], stats["units"], stats["version"]) == (2, 3, 1, 3)


def test_changes(tmp_path, state, placed):
    chestnut, quince = placed[0]["cluster_id"], placed[2]["cluster_id"]
    assert [answer["type"] for answer in answers("split", chestnut, "r1", *state)] == ["split", "assigned"]
    assert [answer["cluster_id"] for answer in answers("merge", chestnut, quince, *state)] == [quince, quince]
    assert answers("erase", "r2", *state)[0]["previous_cluster_id"] == quince
    run("reindex", *state)
    run("export", "-o", tmp_path / "export.jsonl", *state)
    assert "Quince" not in (tmp_path / "export.jsonl").read_text()
    run("restore", tmp_path / "export.jsonl", "--state", tmp_path / "copy.db")
    assert json.loads(run("show", chestnut, "--state", tmp_path / "copy.db"))["cluster_id"] == quince
    with pytest.raises(SameplaceError, match="overwrite the store"):
        run("export", "-o", state[1], *state)


def test_reindex_says_when_it_turns_redaction_off(state, placed):
    def warns(*flags):
        result = CliRunner().invoke(app, list(map(str, ["reindex", *state, *flags])), catch_exceptions=False)
        return "turns --redact off" in result.stderr

    assert [warns("--redact"), warns("--redact"), warns(), warns()] == [False, False, True, False]


def test_explain_shows_each_field_and_the_veto():
    table = run("explain", "12 Alder St, Dover", "12A Alder Street, Dover", "--country", "US").splitlines()
    assert table[1].split() == ["number", "12", "12A", "veto", "different", "numbers"]
    assert table[-1].startswith("different places")


def test_explain_says_why_one_address_joins_under_the_threshold():
    verdict = run("explain", "8 Mill Ln, Bath", "8 Mill Lane, Bath", "--threshold", "1").splitlines()[-1]
    assert verdict.startswith("same place") and "at any threshold" in verdict


def test_a_flag_outranks_a_variable_which_outranks_the_config_file(tmp_path):
    config = tmp_path / "settings.toml"
    config.write_text('threshold = 0.5\nbrokers = "for another command"\n[town-alias]\n"Wheel Works" = "Detroit"\n')

    def threshold(*flags, env=None):
        return json.loads(run("explain", *NEAR_MISS, "--json", "--config", config, *flags, env=env))["threshold"]

    variable = {"SAMEPLACE_THRESHOLD": "0.6"}
    assert (threshold(), threshold(env=variable), threshold("--threshold", "0.7", env=variable)) == (0.5, 0.6, 0.7)
    towns = [json.dumps({"street": "Alder St", "number": 5, "city": town}) for town in ("Wheel Works", "Detroit")]
    assert json.loads(run("explain", *towns, "--json", "--config", config))["same_place"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("treshold = 1", "unknown setting 'treshold'"),
        ("= 1", "not valid TOML"),
        ('country = ["US"]', "'country' takes one value"),
        ("[threshold]", "'threshold' takes one value"),
        ("weight = 2", "two values joined by '='"),
    ],
)
def test_a_wrong_config_file_is_named(tmp_path, text, cause):
    (tmp_path / "settings.toml").write_text(text)
    with pytest.raises(SameplaceError, match=cause):
        run("explain", *NEAR_MISS, "--config", tmp_path / "settings.toml")


@pytest.mark.parametrize("text", ["threshold = true", "threshold = 2020-01-01", "town-letters = 2.5"])
def test_a_config_value_is_checked_as_a_flag_is(tmp_path, text):
    (tmp_path / "settings.toml").write_text(text)
    result = CliRunner().invoke(app, ["explain", *NEAR_MISS, "--config", str(tmp_path / "settings.toml")])
    assert (result.exit_code, "is not a valid" in result.stderr) == (2, True)


@pytest.mark.parametrize("value", ['"street=0"', '["street=0"]', "{ street = 0 }"])
def test_a_repeatable_setting_takes_a_text_a_list_or_a_table(tmp_path, value):
    (tmp_path / "settings.toml").write_text(f"weight = {value}")
    weighted = run("explain", *NEAR_MISS, "--config", tmp_path / "settings.toml")
    assert weighted == run("explain", *NEAR_MISS, "--weight", "street=0") != run("explain", *NEAR_MISS)


def test_an_unreachable_redis_gets_one_line():
    url = f"redis://:hunter2@127.0.0.1:{free_port()}"
    done = subprocess.run([sys.executable, "-m", "sameplace", "stats", "--state", url], capture_output=True, text=True)
    assert (done.returncode != 0, len(done.stderr.splitlines()), "hunter2" in done.stderr) == (True, 1, False)


def test_two_runs_on_one_state_group_as_one_run_does(tmp_path, state, placed):
    later = answers("cluster", write_events(tmp_path / "more.jsonl", ["2 QUINCE ROAD, DOVER"], 3), *state)
    again = answers("cluster", tmp_path / "events.jsonl", *state)
    assert later[0]["cluster_id"] == placed[2]["cluster_id"]
    assert [(a["cluster_id"], a["unit_id"]) for a in again] == [(a["cluster_id"], a["unit_id"]) for a in placed]
    assert json.loads(run("stats", *state))["records"] == 4


# Runs the command, and dies as `kill -9` would at one gap of the second batch's commit order.
CRASHING = """
import os, sys
import sameplace.engine.engine as engine
from sameplace.cli import main
from sameplace.stores.sqlite_store import SqliteStore

engine.BATCH_SIZE = 4
name, when = os.environ["GAP"].split()
method, calls = getattr(SqliteStore, name), []

def dying(store, change, *more):
    calls.extend([change] if change.answers else [])
    if len(calls) == 2 and when == "before":
        os._exit(9)
    result = method(store, change, *more)
    if len(calls) == 2:
        os._exit(9)
    return result

setattr(SqliteStore, name, dying)
main()
"""


@pytest.mark.parametrize(("gap", "kept"), [("commit before", 4), ("_write after", 4), ("commit after", 8)])
def test_a_crash_at_each_gap_loses_nothing_and_changes_no_printed_id(tmp_path, state, gap, kept):
    events = write_events(tmp_path / "events.jsonl", [f"{1 + i % 6} Alder St, Dover DE" for i in range(12)])
    command = [sys.executable, "-c", CRASHING, "cluster", events, *state]
    crashed = subprocess.run(command, capture_output=True, env=os.environ | {"GAP": gap})
    printed = [json.loads(line)["cluster_id"] for line in crashed.stdout.splitlines()]
    with sqlite3.connect(state[1]) as db:
        assert (crashed.returncode, len(printed), *db.execute("SELECT count(*) FROM records")) == (9, 4, (kept,))
    clusters = [answer["cluster_id"] for answer in answers("cluster", events, *state)]
    assert (clusters[:4], clusters[6:], len(set(clusters))) == (printed, clusters[:6], 6)


def test_an_argument_that_is_not_utf8_gets_one_line():
    result = sameplace("explain", "1 Elm St", "1 Elm Street", "--town-alias", "M\udcfcnchen=Munich")
    result.fails_with("is not UTF-8 text")
