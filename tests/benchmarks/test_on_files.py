"""Each benchmark that needs no broker runs on a tiny input, and reports all of it."""

import pytest

from benchmarks.peers import PEERS


def test_accuracy(table, sets):
    rows, ours, _, _, *others, spread, ceiling = table("accuracy", sets, "--shuffles", 1)["tiny"]
    assert rows == "200"
    assert 0.9 < float(ours.strip("*").split()[0]) <= 1
    assert len(others) == 4 and float(spread) < 0.1 and 0.9 < float(ceiling) <= 1


def test_accuracy_names_a_folder_with_no_sets(run, tmp_path):
    with pytest.raises(SystemExit, match="holds no NAME"):
        run("accuracy", tmp_path)


def test_peers(run, events):
    scored = [row for line in run("peers", events).splitlines() if len(row := line.split(" | ")) == 8]
    f1 = {row[0].removeprefix("| "): row[5] for row in scored}
    for name in ("`sameplace cluster --state`", *(f"usaddress + {peer}" for peer in PEERS)):
        assert 0.5 < float(f1[name]) <= 1


def test_adding(table, events):
    rows = table("adding", events, "--added", 100)
    assert all(int(rows[name][-1]) > 50 for name in ("`sameplace cluster --state`", "usaddress + Splink 4"))


def test_commands(table, events, sets):
    rows = table("commands", events, "--events", 20)
    for name in ("parse", "cluster on Redis", "Excel", "polars", "HTTP, one by one", "restore", "match", "merge"):
        assert float(rows[name][1]) > 0
    assert "real sets, n = 200" in table("commands", events, "--events", "--sets", sets, "--only", "parse")


def test_scale(table, events, tmp_path):
    rows = table("scale", events, "--plot", tmp_path / "plot.png")
    assert float(rows["1,000"][-3]) > 0.9
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_hot_keys(table, events):
    rows = table("hot_keys", events, "--events", 500)
    assert rows["ordinary"][1] == "1.00"
    assert float(rows["number 1 on 100 streets of a town"][0]) > 0


def test_retention(table):
    *_, records, kept, _, _ = table("retention", "--events-a-day", 50, "--days", 4, "--keep-days", 2)["200"]
    assert 0 < int(records) <= 50 and int(kept) > 0
