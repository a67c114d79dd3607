"""Operators' decisions as users make them: by command, from a file, and in Python."""

import getpass
import json

import polars as pl
import pytest

import sameplace as api
from tests.files.running import sameplace

LINES = {"a": "9 Alder St", "x": "9 Alder St", "y": "9 Alder St", "7": "9 Alder St", "b": "4 Birch St", "c": "2 Oak Rd"}
HEADER = ["decision", "cluster_id", "other_cluster_id", "record_id", "group", "reason"]


@pytest.fixture
def places(tmp_path):
    with api.open_store(tmp_path / "state.db") as places:
        yield places


@pytest.fixture
def clusters(places):
    answers = places.assign_many({"id": id, "address": f"{line}, Dover, DE, USA"} for id, line in LINES.items())
    return [answer.cluster_id for answer in answers if answer.created]


@pytest.fixture
def run(tmp_path):
    return lambda *arguments: sameplace(*arguments, "--state", tmp_path / "state.db")


def members(places, cluster):
    return sorted(member.id for member in places.show(cluster).members)


def test_the_commands(run, places, clusters):
    a, b, c = clusters
    assert json.loads(run("merge", a, b, "--dry-run").out)["records"] == 4
    assert len(run("merge", a, b, "--actor", "anna", "--reason", "one site").answers) == 5
    assert {answer["cluster_id"] for answer in run("unmerge", a).answers} == {a}
    run("unmerge", a).fails_with("not merged")
    moved, _ = run("move", "x", "--to", c).answers
    assert run("undo", moved["decision_id"]).answers[1]["cluster_id"] == a
    run("erase", "y", "--reason", "x" * 501).fails_with("501 characters")
    assert run("erase", "y").answers
    log = run("decisions").answers
    assert [entry["decision"] for entry in log] == ["erase", "undo_move", "move", "unmerge", "merge"]
    assert (log[0]["actor"], log[-1]["actor"], log[-1]["reason"]) == (getpass.getuser(), "anna", "one site")
    assert run("decisions", b, "--limit", 1).answers == [log[3]]
    assert run("decisions", "--record", "y").answers == [log[0]]
    run("undo", log[0]["id"]).fails_with("erasure cannot be undone")


def test_python_has_the_commands_too(places, clusters):
    a, b, c = clusters
    preview = places.preview_merge(a, b)
    merged = places.merge(a, b, actor="anna", reason="one site", seen=preview.seen)[0]
    assert places.decision_behind(7).id == merged.decision_id
    with pytest.raises(api.StaleDecision):
        places.keep_apart(a, c, seen=preview.seen)
    places.unmerge(a)
    places.undo(places.split(a, ["x", "y"], seen=places.stamps(a))[0].decision_id)
    places.move(7, c)
    places.keep_apart(a, b)
    places.erase("x", reason="asked for")
    assert [members(places, cluster) for cluster in clusters] == [["a", "y"], ["b"], ["7", "c"]]
    assert [(one.actor, one.reason) for one in places.decisions(a)[::6]] == [
        (getpass.getuser(), "asked for"),
        ("anna", "one site"),
    ]
    assert (places.sweep(), places.review(), places.reindex()) == (0, [], 4)


def write(path, rows):
    frame = pl.DataFrame(rows, dict.fromkeys(HEADER, pl.String), orient="row")
    if path.name == "typed.csv":
        text = frame.rename(lambda name: name.replace("_", " ").title()).write_csv(
            separator=";", line_terminator="\r\n"
        )
        path.write_text(f"Checked in May\r\n\r\n{text}", encoding="utf-8-sig")
    else:
        getattr(frame, "write_" + {".jsonl": "ndjson", ".xlsx": "excel"}.get(path.suffix, path.suffix[1:]))(path)
    return path


@pytest.mark.parametrize("name", ["d.csv", "typed.csv", "d.xlsx", "d.parquet", "d.json", "d.jsonl"])
def test_a_file_is_applied_once(tmp_path, run, places, clusters, name):
    a, b, c = clusters
    rows = [
        ("Keep apart", a, c, None, None, None),
        ("split", a, None, "x", "1", None),
        (None, a, b, None, None, "not sure yet"),
        ("split", a, None, "y", "1", None),
        ("move", None, c, "7", None, None),
        ("MERGE", a, b, None, None, "one site"),
        ("unmerge", a, None, None, None, None),
        ("erase", None, None, "c", None, None),
    ]
    path = write(tmp_path / name, rows)
    first = run("decide", path, "--reason", "May")
    assert "Made 6 decisions" in first.err
    assert [members(places, cluster) for cluster in clusters] == [["a"], ["b"], ["7"]]
    assert members(places, first.answers[1]["cluster_id"]) == ["x", "y"]
    assert [entry.reason for entry in places.decisions(b)] == ["May", "one site"]
    second = run("decide", path)
    assert second.answers == [] and "6 had been made before" in second.err


def test_a_file_that_gained_rows_and_a_record_that_came_back(tmp_path, places, clusters):
    a, b, _ = clusters
    rows = [("split", a, None, "x", None, None), ("erase", None, None, "y", None, None)]
    places.decide(write(tmp_path / "d.csv", rows))
    path = write(tmp_path / "d.csv", [*rows, ("merge", a, b, None, None, None)])
    assert [bool(applied.answers) for applied in places.decide(path)] == [False, False, True]
    places.assign("9 Alder St, Dover, DE, USA", "y")
    assert [applied.row for applied in places.decide(path) if applied.answers] == ["line 3"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (("join", 0, 1, None), "`decision` must be one of"),
        (("merge", 0, None, None), "merge needs `other_cluster_id`"),
        (("merge", 0, "p12", None), "24 hexadecimal"),
        (("move", None, 2, "nobody"), "no record 'nobody'"),
        (("keep-apart", 0, 1, None), "one cluster"),  # after the first row
        (("split", 2, None, "c"), "at least one must stay"),
    ],
)
def test_a_bad_row_is_named_before_anything_changes(tmp_path, run, places, clusters, row, cause):
    rows = [("merge", 0, 1, None), row]
    rows = [[clusters[cell] if isinstance(cell, int) else cell for cell in one] + [None, None] for one in rows]
    run("decide", write(tmp_path / "d.csv", rows)).fails_with("nothing was changed. line 3: ", cause)
    assert places.decisions() == []


def test_a_file_without_the_column_is_refused(tmp_path, run, clusters):
    (tmp_path / "d.csv").write_text("id,address\n1,9 Alder St\n")
    run("decide", tmp_path / "d.csv").fails_with("no column `decision`")


@pytest.mark.parametrize(
    ("text", "line", "flag", "value", "erased"),
    [
        ('decision,record_id,note\nerase,x,"asked\nerase,y,twice"\n', 2, "--quotes", "text", ["x", "y"]),
        ('record_id;decision;note\nx;erase;"asked\ny;Erase;twice"\n', 2, "--quotes", "enclose", ["x"]),
        ("erase,x\ndecision,record_id\nerase,y\n", 1, "--header-row", 2, ["y"]),
    ],
)
def test_no_decision_is_lost_in_quotes_or_as_a_title(tmp_path, run, clusters, text, line, flag, value, erased):
    (path := tmp_path / "d.csv").write_text(text)
    run("decide", path).fails_with(f"nothing was changed. line {line}: ", flag)
    assert [answer["id"] for answer in run("decide", path, flag, value).answers] == erased


def test_what_a_file_leaves_out_is_counted(tmp_path, run, clusters):
    (tmp_path / "d.csv").write_text('Erase\ndecision,record_id,reason\nerase,x,"asked to\nerase"\n,y,\n')
    result = run("decide", tmp_path / "d.csv")
    assert [answer["id"] for answer in result.answers] == ["x"]
    assert "1 title row" in result.err and "1 row with no decision" in result.err
