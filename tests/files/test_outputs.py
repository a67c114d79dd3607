import datetime
import gzip
import json
import stat
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.files.running import csv_rows, groups, sameplace
from tests.files.samples import EVENTS, GROUPS, HEADER, OBJECTS, ROWS, delimited, json_lines, parquet, workbook

ADDED = ["cluster_id", "unit_id", "status", "score", "level", "leader", "reason", "record_id", "register_id"]
FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(A1)", " =1+1", "\t=1"]


def sheet_rows(path):
    header, *rows = openpyxl.load_workbook(path).active.values
    return [{name: "" if value is None else value for name, value in zip(header, row, strict=True)} for row in rows]


LOADERS = {
    ".csv": lambda path: csv_rows(path.read_bytes()),
    ".csv.gz": lambda path: csv_rows(gzip.decompress(path.read_bytes())),
    ".tsv": lambda path: csv_rows(path.read_bytes(), "\t"),
    ".xlsx": sheet_rows,
    ".parquet": lambda path: pq.read_table(path).to_pylist(),
    ".json": lambda path: json.loads(path.read_bytes()),
    ".jsonl": lambda path: list(map(json.loads, path.read_bytes().splitlines())),
}


@pytest.fixture
def clustered(save, tmp_path):
    def run(name, content, ending, *options):
        result = sameplace("cluster", save(name, content), "-o", tmp_path / f"out{ending}", *options)
        assert (result.code, result.out) == (0, b""), result.err
        return tmp_path / f"out{ending}"

    return run


@pytest.mark.parametrize("ending", LOADERS)
@pytest.mark.parametrize(
    ("name", "content"), [("a.csv", delimited()), ("a.parquet", parquet())], ids=["csv", "parquet"]
)
def test_the_output_is_the_table_with_columns_added(clustered, name, content, ending):
    rows = LOADERS[ending](clustered(name, content, ending))
    assert list(rows[0]) == HEADER + ADDED
    assert [{column: row[column] for column in HEADER} for row in rows] == OBJECTS
    assert groups(row["cluster_id"] for row in rows) == GROUPS


@pytest.mark.parametrize("ending", LOADERS)
def test_a_header_alone_gives_an_empty_table(clustered, ending):
    assert LOADERS[ending](clustered("a.csv", "address,city\n", ending)) == []


@pytest.mark.parametrize("ending", [".csv", ".xlsx", ".parquet", ".json"])
def test_rows_stay_in_order_across_batches(clustered, monkeypatch, ending):
    monkeypatch.setattr("sameplace.engine.engine.BATCH_SIZE", 7)
    addresses = [f"{number} Elm St" for number in range(1, 80)]
    path = clustered("a.csv", delimited([["address"], *zip(addresses)]), ending)
    assert [row["address"] for row in LOADERS[ending](path)] == addresses


def test_events_become_a_table_with_every_key(clustered):
    lines = json_lines(EVENTS) + 'broken\n{"address": "1 Elm St", "late": {"a": 1}}\n'
    rows = LOADERS[".csv"](clustered("a.jsonl", lines, ".csv"))
    assert list(rows[0]) == [*EVENTS[0], "unread_line", "late", *ADDED] and rows[-2]["unread_line"] == "broken"
    assert [(row["status"], row["late"]) for row in rows[-2:]] == [("rejected", ""), ("assigned", '{"a":1}')]


def test_a_spreadsheets_csv_keeps_its_separator_and_stays_readable_there(clustered):
    content = clustered("a.csv", delimited(separator=";").encode("cp1252"), ".csv", "--encoding", "cp1252").read_bytes()
    assert content.startswith("\ufeffRef;Address;".encode()) and "München".encode() in content


def test_our_names_give_way_to_the_tables_own(clustered):
    [row] = LOADERS[".json"](clustered("a.csv", "address,Score,cluster_id,x,x,\n1 Elm St,a,b,c,d,e\n", ".json"))
    assert list(row.items())[1:6] == [("Score", "a"), ("cluster_id", "b"), ("x", "c"), ("x_2", "d"), ("column_6", "e")]
    assert (row["sameplace_score"], row["sameplace_cluster_id"][0]) == (1, "p")


def test_text_is_escaped_in_csv_unless_that_is_turned_off(save):
    notes = [*FORMULAS, "-12.5", "+420123456789", "a=b"]
    path = save("a.csv", delimited([["address", "=note"], *(["1 Elm St", note] for note in notes)]))
    assert [row["'=note"] for row in sameplace("cluster", path).rows] == [f"'{text}" for text in FORMULAS] + notes[-3:]
    assert [row["=note"] for row in sameplace("cluster", path, "--keep-formulas").rows] == notes


def test_our_own_columns_are_escaped_too(save):
    [row] = sameplace("parse", save("a.csv", "street,city\nElm St,=1+1\n")).rows
    assert row["parsed_city"] == "'=1+1"


def test_text_is_typed_as_text_in_excel(clustered):
    notes = [*FORMULAS, "007", "https://example.com", "<r><t>x</t></r>"]
    path = clustered("a.csv", delimited([["address", "note"], *(["1 Elm St", note] for note in notes)]), ".xlsx")
    assert [(cell.value, cell.data_type) for cell in openpyxl.load_workbook(path).active["B"][1:]] == [
        (n, "s") for n in notes
    ]


def test_excel_values_keep_their_types(clustered):
    values = ["1 Elm St", 7, 2.5, True, datetime.datetime(2024, 3, 5), datetime.datetime(2024, 3, 5, 8, 30), "007"]
    [row] = sheet_rows(clustered("a.xlsx", workbook([["address", *"abcdef"], values]), ".xlsx"))
    assert list(row.values())[:7] == values


def test_parquet_columns_keep_their_types_in_parquet_and_their_values_elsewhere(clustered):
    table = pa.table(
        {
            "address": pa.array(["1 Elm St"]).dictionary_encode(),
            "big": [2**62 + 1],
            "price": [Decimal("1.50")],
            "at": pa.array([1_700_000_000_123_456_789], pa.timestamp("ns")),
            "tags": [["a", "b"]],
        }
    )
    assert pq.read_table(clustered("a.parquet", parquet(table), ".parquet")).select(table.column_names).equals(table)
    [text], [cells] = (LOADERS[ending](clustered("a.parquet", parquet(table), ending)) for ending in (".csv", ".xlsx"))
    assert list(text.values())[1:5] == [str(2**62 + 1), "1.50", "2023-11-14 22:13:20.123456789", '["a","b"]']
    assert (cells["big"], cells["price"]) == (str(2**62 + 1), 1.5)


def test_what_excel_cannot_hold_is_refused_not_cut(save, tmp_path, monkeypatch):
    long = save("a.csv", f"address,note\n1 Elm St,{'x' * 40_000}\n")
    sameplace("cluster", long, "-o", tmp_path / "o.xlsx").fails_with("row 2", "too long for an Excel cell")
    monkeypatch.setattr("sameplace.files.output.excel_writer.MOST_ROWS", len(ROWS))
    sameplace("cluster", save("a.csv", delimited()), "-o", tmp_path / "o.xlsx").fails_with("at most 6 rows")
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]


@pytest.mark.parametrize("ending", [".csv", ".xlsx", ".parquet", ".json"])
def test_places_have_a_count_and_the_best_spelling(clustered, ending):
    addresses = [
        "Acme Ltd, 14 Maple Avenue, Springfield",
        "12 MAPLE AVE, SPRINGFIELD",
        "12 Mapel Avenue, Springfield",
        "12 Maple Avenue, Apt 2, Springfield",
        "12 Maple Avenue, Springfield 01103",
        "n/a",
    ]
    rows = LOADERS[ending](clustered("a.txt", "\n".join(addresses), ending, "--places", "--country", "US"))
    assert [(int(row["records"]), row["address"]) for row in rows] == [
        (4, "12 Maple Avenue, Springfield 01103, US"),
        (1, "14 Maple Avenue, Springfield, US"),
    ]


def test_places_count_each_record_where_it_ends_up(save):
    events = [{"id": 1, **EVENTS[0]}, {"id": 2, **EVENTS[2]}, {"id": 3, **EVENTS[3]}]
    path = save("a.jsonl", json_lines([*events, {"id": 2, **EVENTS[0]}, {"id": 3, "op": "delete"}]))
    assert [(place["records"], place["number"]) for place in sameplace("cluster", path, "--places").answers] == [
        (2, "12")
    ]


@pytest.mark.parametrize("ending", LOADERS)
def test_a_failed_run_leaves_the_good_file(save, tmp_path, monkeypatch, ending):
    monkeypatch.setattr("sameplace.engine.engine.BATCH_SIZE", 20)
    good, bad = save(f"out{ending}", "good"), save("a.csv", b"address\n" + b"1 Elm St\n" * 100 + b"\xff\n")
    sameplace("cluster", bad, "-o", good).fails_with("line 102")
    assert good.read_text() == "good" and sorted(tmp_path.iterdir()) == [bad, good]


def test_a_replaced_file_keeps_its_permissions_and_links(save, clustered, tmp_path):
    real = save("real.csv", "old")
    real.chmod(0o600)
    (tmp_path / "out.csv").symlink_to(real)
    assert clustered("a.csv", delimited(), ".csv").is_symlink()
    assert (stat.S_IMODE(real.stat().st_mode), len(csv_rows(real.read_bytes()))) == (0o600, len(ROWS))


def test_a_wrong_output_is_refused_before_the_store_is_made(save, tmp_path):
    path, state = save("a.csv", delimited()), tmp_path / "state"
    for output, message in [
        (path, "would overwrite"),
        (state, "would overwrite"),
        ("o.pdf", ".xlsx"),
        ("no/o.csv", "cannot write"),
    ]:
        sameplace("cluster", path, "--state", state, "-o", tmp_path / output).fails_with(message)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == delimited()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_csv_keeps_its_line_ending_and_the_breaks_in_its_values(save, newline):
    result = sameplace("cluster", save("a.csv", f'address,a,b{newline}1 Elm St,"x\ry","x\ny"{newline}'))
    assert result.out.endswith(b"-2," + newline.encode())
    assert [(row["a"], row["b"]) for row in result.rows] == [("x\ry", "x\ny")]


def test_a_date_past_pythons_range_passes_through_parquet_and_is_text_elsewhere(clustered, tmp_path):
    table = pa.table({"address": ["1 Elm St"], "until": pa.array([5_000_000], pa.date32())})
    assert pq.read_table(clustered("a.parquet", parquet(table), ".parquet"))["until"].equals(table["until"])
    assert sameplace("cluster", tmp_path / "a.parquet").rows[0]["until"] == "15659-07-15"


@pytest.mark.parametrize(("name", "ending"), [("a.jsonl", ".csv"), ("a.json", ".json")])
def test_json_numbers_are_kept_digit_for_digit(clustered, name, ending):
    text = clustered(
        name, '{"address": "1 Elm St", "a": 1.10, "b": 0.12345678901234567890123, "c": 1e999}', ending
    ).read_text()
    assert all(number in text for number in ("1.10,", "0.12345678901234567890123,", "1E+999,"))
