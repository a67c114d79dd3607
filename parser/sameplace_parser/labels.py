"""The parts of an address. A model's outputs are in this order."""

LABELS = (
    "number",
    "street",
    "unit",
    "po_box",
    "district",
    "city",
    "province",
    "postcode",
    "country",
    "name",
    "note",
)
