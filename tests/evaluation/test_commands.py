import json
import tomllib
from xml.etree import ElementTree

import pytest

from tests.files.running import sameplace
from tests.files.samples import json_lines

TOWN = "Springfield, MA"
LABELLED = [
    ["a", f"12 Maple Avenue, {TOWN}"],
    ["a", f"12 Maple Ave, {TOWN}"],
    ["a", f"3 Harbour Road, {TOWN}"],
    ["b", f"12 Maple Avenue, Apt 4, {TOWN}"],
    ["", f"12 Maple Avenue, {TOWN}"],
    ["c", "x" * 1001],
]


def with_near_twins(count=30):
    """Each place has an exact repeat, and a neighbour that only a strict threshold keeps apart."""
    streets = [("a", "Washington Avenue"), ("a", "Washington Avenue"), ("b", "Washingtan Avenue")]
    return [[f"{kind}{number}", f"{number} {street}, {TOWN}"] for number in range(1, count) for kind, street in streets]


def test_evaluate_gives_measures_and_the_worst_errors(table):
    result = sameplace("evaluate", table(LABELLED), "--json")
    report = json.loads(result.out)
    assert [report["measures"][name] for name in ("records", "wrongly_merged", "split_off")] == [4, 1, 1]
    assert (report["measures"]["precision"], report["unlabelled"]) == (pytest.approx(1 / 3), 1)
    [merge], [split] = report["worst_merges"], report["worst_splits"]
    assert [(error["first"]["row"], error["second"]["row"]) for error in (merge, split)] == [(2, 5), (2, 4)]
    assert "Rejected line 7" in result.err


def test_evaluate_prints_text_and_can_judge_units(table):
    assert "wrongly merged  25.00% (1 record)" in sameplace("evaluate", table(LABELLED)).out.decode()
    by_unit = sameplace("evaluate", table(LABELLED), "--units").out.decode()
    assert "wrongly merged  0.00%" in by_unit and "row 4 [a] 3 Harbour Road" in by_unit


def test_events_are_labelled_by_a_key_and_may_share_an_id(tmp_path):
    (tmp_path / "a.jsonl").write_text(json_lines({"id": 1, "site": ord(p), "address": a} for p, a in LABELLED[:4]))
    measures = json.loads(sameplace("evaluate", "a.jsonl", "--label", "site", "--json").out)["measures"]
    assert (measures["records"], measures["places"], measures["clusters"]) == (4, 2, 2)


def test_a_missing_label_is_named(table):
    sameplace("evaluate", table(LABELLED, ("site", "address"))).fails_with("'site', 'address'", "--label")
    sameplace("evaluate", table([["", "1 Elm St"]])).fails_with("no row with an address and a label")
    sameplace("tune", table(LABELLED)).fails_with("10 labelled places")


def test_tune_writes_a_config_that_keeps_to_the_limit(table, tmp_path):
    path, settings = table(with_near_twins()), ["--country", "US", "--abbreviation", "žl=žlutá", "--weight", "town=2"]
    assert json.loads(sameplace("evaluate", path, "--json").out)["measures"]["wrongly_merged"] == 29
    tuning = json.loads(sameplace("tune", path, "--max-wrong", "1", "--json", *settings).out)
    chosen = tuning["chosen"]
    assert chosen["tuning"]["places"] == chosen["held_out"]["places"] == 29
    assert chosen["threshold"] == min(
        point["threshold"] for point in tuning["points"] if not point["tuning"]["wrongly_merged"]
    )
    assert tomllib.loads((tmp_path / "tuned.toml").read_text("utf-8")) == {
        "threshold": chosen["threshold"],
        "method": "evidence",
        "country": "US",
        "weight": {"town": 2},
        "abbreviation": {"žl": "žlutá"},
    }
    assert json.loads(sameplace("evaluate", path, "--json", "--config", "tuned.toml").out)["measures"]["f1"] == 1
    assert {"Wrongly merged", "Split off", "chosen"} <= set(
        ElementTree.parse(tmp_path / "tuned.svg").getroot().itertext()
    )


def test_tune_stays_put_where_the_labels_show_no_difference(table):
    result = sameplace("tune", table([row for row in with_near_twins() if row[0].startswith("a")]))
    assert "Threshold 0.75 wrongly merges 0.00% of the 28 held-out records, within" in result.out.decode()
    assert "too few to be sure" in result.out.decode()


def test_the_held_out_half_has_no_say_and_can_fail_the_limit(table):
    rows = [row for row in with_near_twins() if row[0].startswith("a")]
    verdicts = set()
    for label in ("x", "y", "z", "w", "v", "u"):  # one stray record, which falls in either half
        result = sameplace("tune", table([*rows, [label, f"1 Washingtan Avenue, {TOWN}"]]), "--max-wrong", "0")
        verdicts.add(("Threshold 0.75 " in result.out.decode(), "OVER the limit" in result.out.decode(), result.code))
    assert verdicts == {(True, True, 1), (False, False, 0)}


def test_tune_says_when_no_threshold_will_do(table, tmp_path):
    result = sameplace("tune", table([[number, f"1 Elm Street, {TOWN}"] for number in range(12)]))
    assert result.code == 1 and "no threshold keeps wrong merges to 0.2%" in result.err
    assert (tmp_path / "tuned.svg").exists() and not (tmp_path / "tuned.toml").exists()


def test_tune_overwrites_no_other_settings(table, tmp_path):
    (tmp_path / "mine.toml").write_text('state = "places.db"\n')
    sameplace("tune", table(with_near_twins()), "-o", "mine.toml").fails_with("would be overwritten")
    assert (tmp_path / "mine.toml").read_text() == 'state = "places.db"\n'
