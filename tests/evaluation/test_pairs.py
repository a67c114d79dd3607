import json

import pytest

from tests.files.running import sameplace
from tests.files.samples import delimited, json_lines

TOWN = "Springfield, MA"
PAIRS = [
    ("12 Maple Avenue", "12 Maple Ave", True),
    ("12 Maple Avenue", "3 Harbour Road", True),
    ("12 Maple Avenue", "12 Maple Avenue Apt 4", False),
    ("12 Maple Avenue", "14 Maple Avenue", False),
    ("7 Oak Street", "9 Oak Street", False),
]


def rows(yes="same", no="different"):
    return [[f"{first}, {TOWN}", f"{second}, {TOWN}", yes if is_same else no] for first, second, is_same in PAIRS]


def counts(*arguments):
    result = sameplace("evaluate", *arguments, "--json")
    assert result.code == 0, result.err
    return [json.loads(result.out)["measures"][name] for name in ("pairs", "wrongly_merged", "split_off")]


@pytest.mark.parametrize(
    ("header", "yes", "no"),
    [
        (("address_a", "address_b", "same"), "yes", "no"),
        (("Address 1", "Address 2", "Label"), "1", "0"),
        (("a", "b", "same_place"), "TRUE", "FALSE"),
        (("Left", "Right", "Match?"), "Match", "Non-match"),
        (("address", "matchedAddress", "is_duplicate"), "1.0", "0.0"),
        (("CRM address", "ERP address", "Verdict"), " Same ", "DIFFERENT"),
    ],
)
def test_pairs_are_read_under_their_usual_names(table, header, yes, no):
    assert counts(table(rows(yes, no), header)) == [5, 1, 1]


def test_a_title_semicolons_and_empty_rows_change_nothing(tmp_path):
    lines = ["Checked pairs", "", "Address A;Address B;Same", *(";".join(row) + "\n;;" for row in rows())]
    (tmp_path / "a.csv").write_text("\n".join(lines), "utf-8-sig")
    assert counts("a.csv") == [5, 1, 1]


def test_pairs_in_json_and_in_separate_fields(tmp_path, table):
    objects = [{"id": 1, "a": a, "b": b, "same": same} for a, b, same in rows(True, False)]
    (tmp_path / "a.jsonl").write_text(json_lines(objects))
    (tmp_path / "a.json").write_text(json.dumps(objects))
    assert counts("a.jsonl") == counts("a.json") == [5, 1, 1]
    fields = [[1, a, "Springfield", 2, b, "Springfield", "US", int(same)] for a, b, same in PAIRS]
    fields.append([1, "5 Elm Street", "Springfield", 2, "5 Elm Street", "Boston", "US", 0])
    header = ("id_l", "street_l", "city_l", "id_r", "street_r", "city_r", "country", "label")
    assert counts(table(fields, header)) == [6, 1, 1]


def test_other_names_are_given_and_units_can_be_judged(table):
    path = table(rows(), ("ours", "theirs", "ok"))
    assert counts(path, "--pair", "ours", "--pair", "theirs", "--label", "ok", "--units") == [5, 0, 1]
    sameplace("evaluate", path, "--pair", "ours", "--pair", "theirs").fails_with("'ok'", "--label")
    sameplace("evaluate", path, "--pair", "ours").fails_with("--pair twice")


def test_two_address_lines_with_numbered_places_are_no_pairs(table):
    lines = [["12 Maple Avenue", TOWN, 0], ["12 Maple Ave", TOWN, 0], ["3 Oak Road", TOWN, 1], ["4 Oak Road", TOWN, 2]]
    assert counts(table(lines, ("address1", "address2", "label"))) == [0, 0, 0]


def test_an_empty_label_is_left_out_and_a_strange_one_is_named(table):
    header, extra = ("a", "b", "same"), ["1 Elm St", "1 Elm Street"]
    assert "Left out: 1 pair" in sameplace("evaluate", table([*rows(), [*extra, ""]], header)).err
    sameplace("evaluate", table([*rows(), [*extra, "smae"]], header)).fails_with("line 7", "'smae'")


def test_the_text_gives_intervals_and_the_wrong_pairs(tmp_path):
    (tmp_path / "a.csv").write_text(delimited([("a", "b", "same"), *rows()]))
    text = sameplace("evaluate", "a.csv").out.decode()
    assert "5 pairs, each judged alone: 2 same, 3 different." in text
    assert "33.33% (1 pair)   6.15% to 79.23%" in text
    assert "row 4 [different] 12 Maple Avenue Apt 4" in text and "row 3 [same] 3 Harbour Road" in text


@pytest.mark.parametrize(("yes", "no"), [("VERDADERO", "FALSO"), ("ИСТИНА", "ЛОЖЬ"), ("1,00", "0,00")])
def test_labels_as_a_spreadsheet_saves_them(table, yes, no):
    assert counts(table(rows(yes, no), ("Address 1", "Address 2", "same"))) == [5, 1, 1]


@pytest.mark.parametrize(
    ("content", "header", "cause"),
    [
        (rows("x", ""), ("address_a", "address_b", "same"), "line 2: 'x' is no label"),
        (rows("+", "no"), ("address_a", "address_b", "same"), "line 2: '+' is no label"),
        (rows("", "?"), ("address_a", "address_b", "same"), "no row with two addresses and a label"),
        ([], ("address_a", "address_b", "same"), "no row with two addresses and a label"),
        (rows(), ("address_a", "address_b", "ok"), "says whether a pair is the same? Name it with --label"),
    ],
)
def test_pairs_with_unusable_labels_are_told_so(table, content, header, cause):
    sameplace("evaluate", table(content, header)).fails_with(cause)


def test_one_side_can_be_judged_by_its_places(table):
    path = table(rows("p1", "p2"), ("address_a", "address_b", "label"))
    assert counts(path, "--column", "address=address_a", "--column", "city=")[0] == 0
