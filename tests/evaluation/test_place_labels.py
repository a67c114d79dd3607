import pytest

from sameplace.evaluation.labelled import read_labelled
from sameplace.files.batches import InputSettings
from tests.files.running import sameplace
from tests.files.samples import json_lines

LINES = ["12 Maple Avenue", "12 Maple Ave", "14 Maple Avenue"]


def labelled(table, *labels):
    return read_labelled(table(zip(labels, LINES, strict=True)), InputSettings(), None)


@pytest.mark.parametrize("name", ["place", "location"])
def test_a_label_is_not_taken_for_the_town_that_an_address_lacks(tmp_path, table, name):
    rows = list(zip(["Bakery", "Bakery", "Dentist"], LINES, strict=True))
    (tmp_path / "a.jsonl").write_text(json_lines([{name: label, "address": line} for label, line in rows]))
    for path in (table(rows, (name, "address")), "a.jsonl"):
        assert read_labelled(path, InputSettings(), name).labels == ["Bakery", "Bakery", "Dentist"]


def test_whole_numbers_that_pandas_wrote_are_a_registers_ids(table):
    assert labelled(table, "7.0", "7", "").labels == ["7", "7", ""]
    assert labelled(table, "7.0", "7", "7.1").labels == ["7.0", "7", "7.1"]


def test_labels_that_differ_in_case_alone_are_pointed_out(table):
    assert "letter case are different places: lines 2 and 4" in labelled(table, "a", "b", "A").notes[-1]


@pytest.mark.parametrize("label", ["#REF!", "ditto"])
def test_a_cell_that_is_no_label_is_named(table, label):
    sameplace("evaluate", table(zip(["a", label, "b"], LINES, strict=True))).fails_with("line 3: the label is a")
