"""Write addresses as the paper's data is written: one order a country, lower case, no commas, no country name."""

from collections.abc import Iterable, Sequence
from random import Random

from sameplace_parser.paper.tags import LABEL_OF_TAG
from sameplace_parser.training.examples import Example, Row

Parts = list[tuple[str, str]]  # label and text, in writing order

_NUMBER_FIRST = "number street unit po_box city province postcode"
_STREET_FIRST = "street number unit po_box postcode city province"
_ORDERS = {
    country: order
    for order, countries in {
        _NUMBER_FIRST: "AU CA GB IE IN MY NZ SG US ZA",
        "number street unit po_box postcode city province": "FR RE",
        "street number unit po_box city province postcode": "BR BY CO ID KZ LV RU",
        "province city street number unit po_box postcode": "KR",
        "postcode province city street number unit po_box": "HU JP",
    }.items()
    for country in countries.split()
}
_NEEDED = ("street", "postcode", "city", "province")  # an address that lacks one is incomplete


def complete(address: Row | Example) -> Example:
    """A line keeps its own order. Parts that the paper has no tag for are left out."""
    return _written(_parts(address), address.country)


def incomplete(address: Row | Example, random: Random) -> Example:
    """Drop some, but not all, of street, postcode, city and province. Number and unit go with the street."""
    parts = _parts(address)
    present = [label for label in _NEEDED if label in dict(parts)]
    dropped = random.sample(present, random.randint(1, len(present) - 1)) if len(present) > 1 else []
    if "street" in dropped:
        dropped += ["number", "unit"]
    return _written([part for part in parts if part[0] not in dropped], address.country)


def reordered(rows: Sequence[Row]) -> list[Example]:
    """The paper's probe of Korean addresses: half in each of the two commonest orders."""
    orders = (_NUMBER_FIRST, _STREET_FIRST)
    return [_written(_in_order(row, orders[index % 2]), row.country) for index, row in enumerate(rows)]


def _parts(address: Row | Example) -> Parts:
    if isinstance(address, Row):
        return _in_order(address, _ORDERS.get(address.country or "", _STREET_FIRST))
    return [(label, address.text[start:end]) for start, end, label in address.spans if label in LABEL_OF_TAG.values()]


def _in_order(row: Row, order: str) -> Parts:
    return [(label, row.components[label]) for label in order.split() if label in row.components]


def _written(parts: Iterable[tuple[str, str]], country: str | None) -> Example:
    text, spans = "", []
    for label, value in parts:
        if words := " ".join(value.lower().replace(",", " ").split()):
            spans.append((len(text), len(text) + len(words), label))
            text += words + " "
    return Example(text.rstrip(), spans, country)
