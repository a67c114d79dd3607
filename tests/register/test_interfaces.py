"""`match`, `register`, `lookup` and Python, as a user runs them."""

import json

import pandas as pd
import polars as pl
import pytest

import sameplace as api
from tests.files.running import sameplace

POINTS = """Point ID;Address;Lat;Lon;Route
p1;12 Alder Street, Dover, DE 19901;39,1581;-75,5244;R7
p2;16 Alder Street, Dover, DE 19901;;;R8
"""
ORDERS = 'order,address\n1,"12 Alder St, Dover"\n2,"15 Alder St, Dover"\n3,\n'


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SAMEPLACE_COUNTRY", "US")
    (tmp_path / "points.csv").write_text(POINTS)
    (tmp_path / "orders.csv").write_text(ORDERS)
    return tmp_path


def test_a_table_comes_back_with_its_entries(files):
    result = sameplace("match", "orders.csv", "--register", "points.csv", "--keep", "route")
    found, missed, empty = result.rows
    assert [found[f"register_{name}"] for name in ("id", "lat", "route")] == ["p1", "39.1581", "R7"]
    assert (missed["status"], missed["register_id"], missed["next_id"]) == ("unmatched", "", "p2")
    assert (empty["order"], empty["register_id"]) == ("3", "")
    assert "1 matched" in result.err


def test_a_store_gives_the_same_answers_and_cluster_adds_the_entry(files):
    assert sameplace("register", "points.csv", "--state", "s.db", "--keep", "route").code == 0
    from_file = sameplace("match", "orders.csv", "--register", "points.csv", "--keep", "route")
    assert sameplace("match", "orders.csv", "--state", "s.db").rows == from_file.rows
    assert json.loads(sameplace("stats", "--state", "s.db").out)["records"] == 0
    assert [row["register_id"] for row in sameplace("cluster", "orders.csv", "--state", "s.db").rows] == ["p1", "", ""]
    for source in (("--state", "s.db"), ("--register", "points.csv")):
        assert json.loads(sameplace("lookup", "16 Alder St, Dover", *source).out)["register_id"] == "p2"
    (files / "new.jsonl").write_text('{"id": "p3", "address": "15 Alder St, Dover", "route": 4}\n')
    changed = sameplace("register", "new.jsonl", "--state", "s.db", "--keep", "route").answers
    assert {answer["register_id"] for answer in changed} == {"p3", None}
    assert sameplace("match", "orders.csv", "--state", "s.db").rows[1]["register_route"] == "4"


def test_a_refresh_keeps_the_kept_columns_until_told_otherwise(files):
    def routes():
        return [row.get("register_route") for row in sameplace("match", "orders.csv", "--state", "s.db").rows]

    sameplace("register", "points.csv", "--state", "s.db", "--keep", "route")
    (files / "points.csv").write_text(POINTS.replace("R7", "R9"))
    sameplace("register", "points.csv", "--state", "s.db")
    with api.open_store("s.db") as places:
        places.load_register("points.csv")
    (files / "bare.csv").write_text(POINTS.replace("Route", "Van"))
    assert "no column 'route'" in sameplace("register", "bare.csv", "--state", "s.db").err
    assert routes()[0] == "R9"
    assert sameplace("register", "bare.csv", "--state", "s.db", "--keep", "").code == 0
    assert routes()[0] is None


def test_the_places_of_a_file_are_those_of_its_store(files):
    sameplace("register", "points.csv", "--state", "s.db")
    of_file = sameplace("cluster", "orders.csv", "--state", "s.db", "--places").rows
    assert (of_file[0]["address"], of_file[0]["lat"]) == ("12 Alder Street, Dover, DE 19901, US", "39.1581")
    assert sorted(of_file, key=str) == sorted(sameplace("places", "--state", "s.db", "--to", "csv").rows, key=str)


@pytest.mark.parametrize(
    ("content", "flags", "words"),
    [
        ("id,address\n", (), "no entries"),
        ('id,address,lat,lon\n1,"1 Elm St, Dover",39.1,(75.5)\n', ("--strict",), "line 2 (id '1'): kept without its"),
        ("id,address\n1,call first\n", (), "names no street"),
        ('address\n"1 Elm St, Dover"\n', (), "needs an id"),
        ('id,address\n1,"1 Elm St, Dover"\n', ("--keep", "zone"), "no column 'zone'"),
        ('id,address\n1,"1 Elm St, Dover"\n1,"2 Elm St, Dover"\n', ("--strict",), "lines 2, 3 (id '1'): a duplicate"),
        (
            'id,address\n1,"1 Elm St, Dover"\n2,"1 ELM STREET, Dover"\n',
            ("--strict",),
            "lines 2, 3 (id '1', '2'): twins",
        ),
        ('id,address\n1,"1 Elm St, Dover"\n,"2 Elm St, Dover"\n', ("--strict",), "line 3 (id ''): left out"),
    ],
)
def test_a_refused_load_names_its_cause_and_leaves_the_old_register(files, content, flags, words):
    sameplace("register", "points.csv", "--state", "s.db")
    (files / "bad.csv").write_text(content)
    sameplace("register", "bad.csv", "--state", "s.db", *flags).fails_with(words)
    assert sameplace("match", "orders.csv", "--state", "s.db").rows[0]["register_id"] == "p1"


def test_a_missing_register_is_an_error(files):
    sameplace("match", "orders.csv").fails_with("--register")
    sameplace("cluster", "orders.csv", "--state", "s.db")
    sameplace("match", "orders.csv", "--state", "s.db").fails_with("holds no register")
    sameplace("match", "orders.csv", "--register", "points.csv", "-o", "points.csv").fails_with("overwrite")


def test_a_register_with_no_ids_is_numbered_and_its_columns_can_be_named(files):
    (files / "plain.txt").write_text("1 Elm St, Dover\n12 Alder Street, Dover\n")
    assert sameplace("match", "orders.csv", "--register", "plain.txt").rows[0]["register_id"] == "2"
    (files / "named.csv").write_text(POINTS)
    named = sameplace("match", "orders.csv", "--register", "named.csv", "--register-column", "id=Point ID")
    assert named.rows[0]["register_id"] == "p1"


def test_places_and_answers_take_the_spelling_of_the_register(files):
    (files / "one.jsonl").write_text('{"id": "o", "address": "12 Adler St, Dover"}')
    sameplace("register", "points.csv", "--state", "s.db")
    [answer] = sameplace("cluster", "one.jsonl", "--state", "s.db").answers
    [place] = sameplace("places", "--state", "s.db", "--to", "jsonl").answers
    assert answer["address"] == place["address"]
    assert place["address"].startswith("12 Alder St") and "19901" in place["address"]
    assert (place["register_id"], place["lat"]) == ("p1", 39.1581)


def test_evaluate_and_tune_count_right_wrong_and_missed_matches(files):
    numbers = range(1, 41)
    (files / "all.csv").write_text("id,address\n" + "".join(f'e{n},"{n} Alder St, Dover"\n' for n in numbers))
    rows = "address,truth\n" + "".join(f'"{n} Alder Street, Dover",e{n}\n' for n in numbers)
    (files / "clean.csv").write_text(rows)
    (files / "noisy.csv").write_text(rows + '"1 Alder St, Dover",\n"1 Oak St, Dover",e1\n"77 Alder St, Dover",\n')
    report = json.loads(sameplace("evaluate", "noisy.csv", "--register", "all.csv", "--json").out)
    assert [report["figures"][name] for name in ("rows", "matches", "wrong", "recall")] == [43, 41, 1, 0.9756]
    assert ([one["row"] for one in report["wrong"]], [one["row"] for one in report["missed"]]) == ([42], [43])
    assert sameplace("tune", "clean.csv", "--register", "all.csv").code == 0
    assert "match_threshold" in (files / "tuned.toml").read_text()
    assert b"F1 1.000" in sameplace("evaluate", "clean.csv", "--register", "all.csv", "--config", "tuned.toml").out


@pytest.mark.parametrize(("count", "label", "cause"), [(1, "e", "too few"), (2, "e", "too few"), (9, "x", "only 9")])
def test_tune_says_when_the_matched_rows_are_too_few(files, count, label, cause):
    lines = {n: f'"{n} Alder St, Dover"' for n in range(1, count + 1)}
    (files / "all.csv").write_text("id,address\n" + "".join(f"e{n},{line}\n" for n, line in lines.items()))
    (files / "few.csv").write_text("address,truth\n" + "".join(f"{line},{label}{n}\n" for n, line in lines.items()))
    run = sameplace("tune", "few.csv", "--register", "all.csv")
    assert run.code and cause in run.err and not (files / "tuned.toml").exists()


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_and_python(files, frame):
    points = frame({"id": [7, 8], "address": ["12 Alder St, Dover, DE", "16 Alder St, Dover, DE"], "zone": ["x", "y"]})
    orders = frame({"address": ["16 Alder Street, Dover, DE", "12 Alder Street, Dover, DE"]})
    matched = api.match(orders, points, keep=["zone"])
    assert (list(matched["register_id"]), list(matched["register_zone"])) == (["8", "7"], ["y", "x"])
    with api.open_store() as places:
        places.cluster(orders)
        assert places.load_register("points.csv").changed == 2
        assert list(places.match_frame(orders)["register_id"]) == ["p2", "p1"]
        assert places.match("12 Alder St, Dover, DE").register_id == "p1"


def test_a_repeating_column_is_not_taken_for_the_ids(files):
    (files / "points.csv").write_text('Route ID,address\nR1,"12 Alder St, Dover"\nR1,"16 Alder St, Dover"\n')
    result = sameplace("match", "orders.csv", "--register", "points.csv")
    assert result.rows[0]["register_id"] == "2" and "its row's number" in result.err


def test_a_place_gets_neither_its_entrys_other_address_nor_a_wrong_country(files, monkeypatch):
    monkeypatch.delenv("SAMEPLACE_COUNTRY")
    (files / "points.csv").write_text('id,address\n1,"21 High Street, Bath BA1 5AL"\n1,"9 Mill Road, Bath BA1 5AB"\n')
    (files / "orders.csv").write_text('address\n21 High Street\n"9 Mill Rd, Bath BA1 5AB"\n')
    sameplace("register", "points.csv", "--state", "s.db")
    sameplace("cluster", "orders.csv", "--state", "s.db")
    rows = sameplace("places", "--state", "s.db").rows
    assert {row["register_id"] for row in rows} == {"1"}
    assert {row["address"] for row in rows} == {"21 High Street, Bath, BA1 5AL, GB", "9 Mill Rd, Bath, BA1 5AB, GB"}


def test_a_frames_whole_numbers_stay_whole_beside_a_missing_one():
    addresses = ["12 Alder St, Dover", "16 Alder St, Dover", "18 Alder St, Dover"]
    register = pd.DataFrame({"uprn": [100023336956, 7, None], "address": addresses, "zone": [1, None, 3]})
    found = api.match(pd.DataFrame({"address": addresses}), register, keep=["zone"])
    assert found[["register_id", "register_zone"]].fillna("").values.tolist() == [
        ["100023336956", "1"],
        ["7", ""],
        ["", ""],
    ]
