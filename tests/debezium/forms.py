"""The forms that Debezium's messages take, how a worker is told to read them, and what its store should then hold."""

import json
from pathlib import Path

FOLDER = Path(__file__).parent
TABLES = ("customers", "orders", "depots")

_NO_SCHEMAS = {
    "key.converter": "org.apache.kafka.connect.json.JsonConverter",
    "key.converter.schemas.enable": "false",
    "value.converter": "org.apache.kafka.connect.json.JsonConverter",
    "value.converter.schemas.enable": "false",
    "decimal.handling.mode": "string",
}
_FLATTENED = {"transforms": "flat", "transforms.flat.type": "io.debezium.transforms.ExtractNewRecordState"}
FORMS = {
    "wrapped": {},
    "bare": _NO_SCHEMAS,
    "flat": _NO_SCHEMAS | _FLATTENED | {"transforms.flat.delete.tombstone.handling.mode": "rewrite"},
    "flatwrapped": _FLATTENED | {"key.converter": "org.apache.kafka.connect.storage.StringConverter"},
}
FIELDS = {
    "customers": {"address": "line1+line2"},
    "orders": {
        **{f"{name}.{field}": f"{name}_{field}" for name in ("ship", "bill") for field in ("street", "number", "city")},
        "stops.address": "stops.*.line",
    },
}


def recorded():
    """Each message's form, table (or kind), key and value."""
    return [json.loads(line) for line in (FOLDER / "messages.jsonl").read_text().splitlines()]


def records_of(tables):
    """The text of each record, by table and id, for these rows."""
    records = {}
    for row in tables["customers"]:
        line = ", ".join(filter(None, [row["line1"], row["line2"]]))
        records[f"customers:{row['id']}"] = {"address": line, "city": row["city"], "postcode": row["postcode"]}
    for row in tables["orders"]:
        order = f"orders:{row['no']}:{row['shop']}"
        for name in ("ship", "bill"):
            records[f"{order}#{name}"] = {field: row[f"{name}_{field}"] for field in ("street", "number", "city")}
        for index, stop in enumerate(row["stops"] or []):
            records[f"{order}#stops.{index}"] = {"address": stop["line"], "city": stop["city"]}
    for row in tables["depots"]:
        records[f"depots:{row['code']}"] = {"address": row["address"]}
    texts = {id: {field: str(value) for field, value in one.items() if value} for id, one in records.items()}
    return {id: text for id, text in texts.items() if text}
