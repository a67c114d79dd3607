"""The paper's eight tags, and our label for each."""

import numpy as np

from sameplace_parser.labels import LABELS

LABEL_OF_TAG = {
    "StreetNumber": "number",
    "StreetName": "street",
    "Unit": "unit",
    "Municipality": "city",
    "Province": "province",
    "PostalCode": "postcode",
    "Orientation": "street",
    "GeneralDelivery": "po_box",
}
TAGS = tuple(LABEL_OF_TAG)
STREET_NAME, ORIENTATION = TAGS.index("StreetName"), TAGS.index("Orientation")
LABEL_NUMBERS = np.array([LABELS.index(label) for label in LABEL_OF_TAG.values()])  # by tag number

COMPASS_WORDS = frozenset(
    {"n", "s", "e", "w", "ne", "nw", "se", "sw", "north", "south", "east", "west", "nord", "sud", "est", "ouest"}
)
