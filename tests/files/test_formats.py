"""Files as people save them give the clean file's events, or a message that names the cause."""

import bz2
import csv
import datetime
import gzip
import json
import tarfile

import pyarrow as pa
import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sameplace.core.errors import SameplaceError
from tests.files.running import groups, sameplace
from tests.files.samples import EVENTS, GROUPS, HEADER, OBJECTS, ROWS, delimited, json_lines, parquet, workbook

CLEAN = [{field: text for field, text in event.items() if text} for event in EVENTS]
TITLES = [["Customer addresses"], ["Exported", "2 May"], []]
FORMS = {
    "clean.csv": delimited(),
    "semicolons.csv": delimited(separator=";"),
    "pipes.csv": delimited(separator="|"),
    "tabs.tsv": delimited(separator="\t"),
    "tabs.csv": delimited(separator="\t"),
    "tabs.txt": delimited(separator="\t"),
    "text-named-as-excel.xls": delimited(separator="\t"),
    "separator-line.csv": "sep=;\n" + delimited(separator=";"),
    "crlf.csv": delimited(newline="\r\n"),
    "cr.csv": delimited(newline="\r"),
    "no-last-newline.csv": delimited().rstrip(),
    "all-quoted.csv": delimited(quoting=csv.QUOTE_ALL),
    "utf-8-mark.csv": delimited().encode("utf-8-sig"),
    "utf-16-le.csv": ("\ufeff" + delimited(separator="\t", newline="\r\n")).encode("utf-16-le"),
    "utf-16-be.csv": ("\ufeff" + delimited()).encode("utf-16-be"),
    "titles.csv": delimited([*TITLES, HEADER, *ROWS]),
    "padded-titles.csv": delimited([["Address", "", "", "", ""], HEADER, *ROWS], ";"),
    "empty-rows.csv": delimited([[], HEADER, [""] * 5, *ROWS[:3], [], [" "], *ROWS[3:], [""] * 5]),
    "empty-first-column.csv": delimited([["", *row] for row in (HEADER, *ROWS)]),
    "separator-ends-rows.csv": delimited([HEADER, *([*row, ""] for row in ROWS)]),
    "stray-spaces.csv": delimited([[f" {value} " for value in row] for row in (HEADER, *ROWS)]),
    "spaces-around-quotes.csv": delimited(quoting=csv.QUOTE_ALL).replace('","', '" , "'),
    "upper-case.CSV": delimited([[name.upper() for name in HEADER], *ROWS]),
    "line-break-in-another-column.csv": delimited([HEADER, *([f"{row[0]}\nb\r\nc", *row[1:]] for row in ROWS)]),
    "zipped.csv.gz": gzip.compress(delimited().encode()),
    "zipped-utf-16.csv": gzip.compress(delimited().encode("utf-16")),
    "clean.xlsx": workbook(),
    "titles.xlsx": workbook([*TITLES, [None, *HEADER], [], *([None, *row] for row in ROWS)]),
    "second-sheet.xlsx": workbook([["Read me"]], [HEADER, *ROWS]),
    "workbook-named.csv": workbook(),
    "zipped.xlsx.gz": gzip.compress(workbook()),
    "clean.parquet": parquet(),
    "zipped.parquet.gz": gzip.compress(parquet()),
    "array.json": json.dumps(OBJECTS),
    "indented.json": json.dumps(OBJECTS, indent=2),
    "wrapped.json": json.dumps({"count": 6, "data": OBJECTS}),
    "one-after-another.json": "\n".join(json.dumps(item, indent=2) for item in OBJECTS),
    "array.jsonl": json.dumps(OBJECTS, indent=2),
    "utf-16.json": json.dumps(OBJECTS).encode("utf-16"),
    "lines.json": json_lines(EVENTS),
    "events.jsonl": json_lines(EVENTS),
    "column-names.jsonl": json_lines(OBJECTS),
    "windows.jsonl": json_lines(EVENTS).replace("\n", "\r\n\r\n").encode("utf-16"),
    "zipped.jsonl.gz": gzip.compress(json_lines(EVENTS).encode("utf-8-sig")),
}


@pytest.mark.parametrize("name", FORMS)
def test_each_form_gives_the_clean_events(read, name):
    assert read(name, FORMS[name]) == CLEAN


@pytest.mark.parametrize("name", [name for name in FORMS if name != "wrapped.json"])
def test_each_form_is_told_by_its_content_alone(read, name):
    assert read("no-ending", FORMS[name]) == CLEAN


@pytest.mark.parametrize("name", ["clean.csv", "clean.xlsx", "clean.parquet", "array.json", "events.jsonl"])
def test_each_format_is_clustered_alike(save, name):
    answers = sameplace("cluster", save(name, FORMS[name]), "--to", "jsonl").answers
    assert groups(answer["cluster_id"] for answer in answers) == GROUPS
    assert answers[-1]["leader"].endswith("Windhoek, NA")


def test_plain_lines_are_addresses_whatever_they_hold(read):
    lines = ["12 High St,Street,Somerset", "no address", "Baker Street, London", "address", '"Rose Cottage" Kew']
    assert read("list.txt", "\r\n\r\n".join(lines)) == [{"address": line} for line in lines]


def test_an_event_among_plain_lines_is_not_read_as_an_address(read):
    assert read("list", 'oops\n{"address": "1 Elm St"}\n', format="lines") == [
        {"address": "oops"},
        {"address": "1 Elm St"},
    ]


def test_one_column_needs_no_quotes_around_commas(read):
    assert read("a.csv", "Address\n1 Elm St, Dover\n2 Elm St\n") == [
        {"address": "1 Elm St, Dover"},
        {"address": "2 Elm St"},
    ]


def test_a_line_break_in_an_address_joins_the_same_place(save):
    table = delimited([["address"], ["12 Maple Avenue, Springfield, MA"], ["12 Maple Avenue\r\nSpringfield, MA"]])
    assert groups(row["cluster_id"] for row in sameplace("cluster", save("a.csv", table)).rows) == [0, 0]


@pytest.mark.parametrize("spoilt", ["1103", "1103.0", '="01103"'])
def test_a_postcode_that_became_a_number_is_the_same_postcode(save, spoilt):
    table = delimited([["address", "zip", "country"], ["12 Maple Ave", "01103", "US"], ["12 Maple Ave", spoilt, "US"]])
    first, second = sameplace("cluster", save("a.csv", table)).rows
    assert (second["cluster_id"], second["zip"].lstrip("'")) == (first["cluster_id"], spoilt)
    assert "the same address" in second["reason"]


def test_typed_numbers_are_read_without_a_decimal_point(read):
    table = pa.table({"street": ["Elm St"] * 3, "house no": [7.0, None, float("nan")], "zip": [12000, 1103, None]})
    assert read("a.parquet", parquet(table)) == [
        {"street": "Elm St", "number": "7", "postcode": "12000"},
        {"street": "Elm St", "postcode": "1103"},
        {"street": "Elm St"},
    ]


def test_zeros_that_excel_only_shows_are_kept(save):
    def show_zeros(book):
        book.active["B2"].number_format, book.active["C2"].number_format = "00000", r"000\ 00"

    path = save("a.xlsx", workbook([["address", "zip", "other"], ["1 Elm St", 1103, 12000]], change=show_zeros))
    assert [(row["zip"], row["other"]) for row in sameplace("cluster", path).rows] == [("01103", "120 00")]


def test_a_house_number_that_became_a_date_is_rejected(read):
    [event] = read("a.xlsx", workbook([["street", "house number"], ["Elm St", datetime.date(2024, 3, 5)]]))
    assert event["type"] == "rejected" and "`number` is a date" in event["reason"]


def test_words_for_a_missing_value_are_no_unit_or_town(read):
    assert read("a.csv", "street,unit,city,country\n1 Elm St,NA,NULL,NA\n") == [{"street": "1 Elm St", "country": "NA"}]


def test_a_shifted_row_is_rejected_and_kept(save):
    result = sameplace(
        "cluster", save("a.csv", "address,city,note\n1 Elm St,Dover,\n2 Elm St, Apt 4,Dover,\n3 Elm St,Dover,x\n")
    )
    assert [row["status"] for row in result.rows] == ["assigned", "rejected", "assigned"]
    assert result.rows[1]["note"] == "Dover,"
    assert "Rejected line 3: the row has more values than the header's 3 columns" in result.err


def test_bad_rows_are_rejected_and_the_rest_go_on(read):
    rows = [["address", "city"], ["x" * 1001, "Dover"], ["address", "city"], ["1 Elm St"]]
    long, header, short = read("a.csv", delimited(rows))
    assert (long["cause"], header["reason"], short) == (
        "too_long",
        "the row repeats the header",
        {"address": "1 Elm St"},
    )


def test_items_of_the_wrong_type_are_rejected(read):
    events = read("a.json", json.dumps([{"address": {"line": "1 Elm St"}}, 7, {"address": "1 Elm St"}]))
    assert [event.get("cause") for event in events] == ["wrong_type", "wrong_type", None]


def test_a_json_array_of_events_may_delete(read):
    assert read("a.json", '[{"id": 1, "op": "delete"}]', ids=True) == [{"id": "1", "op": "delete"}]


def test_a_code_page_is_read_when_it_is_named(read):
    assert read("a.csv", delimited().encode("cp1252"), encoding="cp1252") == CLEAN


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", delimited().encode("cp1252"), "line 5 of .* not UTF-8.*--encoding"),
        ("a.txt", "1 Elm St\nLindenstraße 7\n".encode("cp1252"), "line 2 of .*--encoding"),
        ("a.json", json.dumps(OBJECTS, ensure_ascii=False).encode("cp1252"), "--encoding"),
        ("a.csv", delimited().encode("utf-16-le"), "--encoding"),
        ("a.csv", 'address,city\n"1 Elm St,Dover\n2 Elm St,Dover\n', "line 2 of .* quote"),
        ("a.csv", 'address,city\n"1 Elm St,Dover\n"2 Elm St",Dover\n', "line 2 of .* quote"),
        ("a.csv", 'address,city\n1 Elm St,Dover\n"2 Elm St,Dover', "line 3 of .* quote"),
        ("a.csv", "address\n" + "x" * 9_000_000, "line 2 of .* limit of 8 MB"),
        ("a.csv", "1 Elm St,Dover\n2 Elm St,Dover\n", "--column address=NAME.*--format lines"),
        ("a", "ref,where\n1,1 Elm St\n", "'ref', 'where'.*--column"),
        ("a.csv", "Address,City\n1 Elm St,Dover\n\nAddress,City,Zip\n2 Elm St,Dover,1\n", "row 4 is a second header"),
        ("a.csv", "Address,City\n1 Elm St,Dover\nCity,Address\nDover,2 Elm St\n", "row 3 is a second header"),
        ("a.csv", "", "is empty"),
        ("a.xlsx", workbook([]), "is empty"),
        ("a.csv.gz", gzip.compress(delimited().encode())[:-20], "unfinished gzip"),
        ("a.xlsx", workbook()[:-200], "damaged or not an Excel workbook"),
        ("a.xls", "<html><table><tr><td>1 Elm St, Dover</td></tr></table></html>", "HTML or XML"),
        ("a", '<?xml version="1.0"?>\n<Workbook/>'.encode("utf-16"), "HTML or XML"),
        ("a.zip", b"PK\x03\x04" + bytes(100), "unpack it"),
        ("a.csv.bz2", bz2.compress(delimited().encode()), "unpack it"),
        ("a.tgz", gzip.compress(tarfile.TarInfo("a.csv").tobuf()), "unpack it"),
        ("a.pdf", "%PDF-1.4\n1 0 obj\n", "PDF"),
        ("places.db", b"SQLite format 3\0\x10", "--state"),
        ("a.xls", b"\xd0\xcf\x11\xe0" + bytes(100), "save it as .xlsx"),
        ("a.xlsx", workbook([HEADER, *ROWS], [HEADER, *ROWS]), "'Tab 1', 'Tab 2'.*--sheet"),
        ("a.parquet", parquet()[:-20], "damaged or not Parquet"),
        ("a.json", '[\n{"address": "a"},\n]', "not valid JSON at line 3"),
        ("a.json", json.dumps([{"address": "a", str(n): 1} for n in range(2000)]), "2,001 different keys"),
        ("a.json", "[" * 100_000, "nested more than 64"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_file_that_cannot_be_read_names_the_cause(read, name, content, message):
    with pytest.raises(SameplaceError, match=message):
        read(name, content)


def test_unknown_encodings_and_sheets_are_named(read):
    with pytest.raises(SameplaceError, match="unknown --encoding 'klingon'"):
        read("a.csv", delimited(), encoding="klingon")
    with pytest.raises(SameplaceError, match="no sheet 'x' among 'Tab 1'"):
        read("a.xlsx", workbook(), sheet="x")


def test_two_sheets_of_one_workbook_are_different_records(read):
    content = workbook([HEADER, ROWS[0]], [HEADER, ROWS[3]])
    [first], [second] = (read("a.xlsx", content, ids=True, sheet=sheet) for sheet in ("Tab 1", "tab 2"))
    assert (first["city"], second["city"]) == ("Springfield", "München")
    assert first["id"] != second["id"]


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.lists(st.text('ab1é ,;\t"\r\n|', max_size=8), min_size=2, max_size=2), max_size=8),
    st.sampled_from(",;\t|"),
    st.integers(1, 5),
)
def test_no_value_moves_a_row_or_a_column(read, notes, separator, batch_size):
    rows = [[before, f"{number} Elm St", after] for number, (before, after) in enumerate(notes)]
    table = delimited([["before", "address", "after"], *rows], separator, "\r\n")
    assert read("a.csv", table, batch_size=batch_size) == [{"address": row[1]} for row in rows]


def test_a_line_break_alone_in_the_first_and_last_column_is_no_ditto_mark(read):
    table = 'before,address,after\r\n"\n",3 Elm St,"\n"\r\n'
    assert read("a.csv", table) == [{"address": "3 Elm St"}]


def test_a_value_that_only_starts_with_quotes_keeps_them(read):
    table = 'address,city\n"The Elms" 3 Mill Lane,"Bath"\n"1, ""Elm"" St","Kew" Green\n'
    assert read("a.csv", table) == [
        {"address": '"The Elms" 3 Mill Lane', "city": "Bath"},
        {"address": '1, "Elm" St', "city": '"Kew" Green'},
    ]


def test_a_formula_is_its_saved_result_and_with_none_is_rejected_and_kept(read, save, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "saved.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["address", "1 Elm St", None, None, "3 Elm St"])
        sheet.write_formula(3, 0, '="2 Elm "&"St"', None, "2 Elm St")
    assert read("a.xlsx", (tmp_path / "saved.xlsx").read_bytes()) == [{"address": f"{n} Elm St"} for n in (1, 2, 3)]
    rows = sameplace("cluster", save("a.xlsx", workbook([["address", "sum"], ["=B9", 1], ["1 Elm St", "=1+1"]]))).rows
    assert "formula with no saved result" in rows[0]["reason"]
    assert (rows[1]["status"], rows[1]["sum"]) == ("assigned", "'=1+1")


def test_a_house_number_that_was_saved_as_a_date_is_rejected(read):
    dates = ["01-Feb", "Dec-46", "03. Mrz", "1-Feb-24", "2024-02-01 00:00:00"]
    numbers = ["1-2", "12/46", "1-8-2010", "12-A", "3 May"]
    events = read("a.csv", delimited([["Street", "House number"], *(["Elm St", n] for n in dates + numbers)]))
    assert [event.get("number") for event in events] == [None] * len(dates) + numbers
    assert all("is a date" in event["reason"] for event in events[: len(dates)])
