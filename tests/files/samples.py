"""One small table, and its forms."""

import csv
import io
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

HEADER = ["Ref", "Address", "Town", "ZIP", "Country"]
ROWS = [
    ["001", "12 Maple Avenue", "Springfield", "01103", "US"],
    ["002", "12 Maple Ave, Suite 4", "Springfield", "01103", "US"],
    ["003", "14 Maple Avenue", "Springfield", "01103", "US"],
    ["004", "Lindenstraße 7", "München", "81545", "DE"],
    ["005", "Lindenstr. 7", "München", "81545", "DE"],
    ["006", "25 Independence Avenue", "Windhoek", "", "NA"],
]
GROUPS = [0, 0, 1, 2, 2, 3]
EVENTS = [dict(zip(("address", "city", "postcode", "country"), row[1:], strict=True)) for row in ROWS]
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def delimited(rows=(HEADER, *ROWS), separator=",", newline="\n", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=newline, **options).writerows(rows)
    return text.getvalue()


def json_lines(objects):
    return "".join(json.dumps(item, ensure_ascii=False) + "\n" for item in objects)


def workbook(*sheets, change=None):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for number, rows in enumerate(sheets or [[HEADER, *ROWS]], 1):
        sheet = book.create_sheet(f"Tab {number}")
        for row in rows:
            sheet.append(row)
    if change:
        change(book)
    book.save(content)
    return content.getvalue()


def parquet(table=None):
    content = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(OBJECTS) if table is None else table, content)
    return content.getvalue()
