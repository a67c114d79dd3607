"""`--redact`: cuts people, contacts and notes out of a record's text, before it is matched and stored.

What is left is read anew, since the store must find a record's keys again from the stored text alone.
"""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import asdict, replace

from sameplace.core.addresses.houses import HIDDEN
from sameplace.core.events import Source, composed
from sameplace.core.reading import Reading
from sameplace.core.storage.rows import Record
from sameplace.engine.reading.address_reader import AddressReader
from sameplace_parser import Parse, Subpart

Span = tuple[int, int]

_MOST_ROUNDS = 8  # a cut can uncover another name
_NOTES_KEPT = ("placeholder", "repeat")  # they tell of no person, and "Unknown 1" must not become house 1
_SEPARATORS = " \t\r\n,;:/|-–—，、；："

# The parser can take half of a phone number for a postcode, and does not read every field.
_CONTACT = re.compile(
    r"""
    (?<![\w.+'-]) [\w.+'-]+ @ [\w-]+ (?:\.[\w-]+)* \.[a-z]{2,}
    | (?<![a-z\d+]) \+? \d{11,15} (?!\d)  # longer than any postcode
    | (?: \b(?:tel|telephone|telefon|phone|mob|mobile|cell)\b [.:\s]{0,3} )? (?<![\w-]) (?:
        \+\d (?:[ ().-]{0,2}\d){7,14}
        | (?: \(\d{2,5}\)\ ? | \d{3}[.-](?=\d{3}[.-]\d{4}) ) \d{3,5} [ .-] \d{4}
        | (?=(?:[ .-]?\d){10}) 0\d{1,4} (?P<gap>[ .-]?) \d{2,8} (?:(?P=gap)\d{2,4}){0,3}
    ) (?=\s*(?:$|[,;)\n]))  # otherwise its last digits may be the house's number
    """,
    re.VERBOSE | re.IGNORECASE,
)


def redacted(texts: Sequence[Source], read: AddressReader) -> tuple[list[Source], list[Reading]]:
    """What is left of each text, and its reading."""
    sources = list(map(_without_contacts, composed(texts)))
    readings = read(sources)
    unsure: Sequence[int] = range(len(sources))
    for _ in range(_MOST_ROUNDS):
        lines = [(i, field, line) for i in unsure for field, line in _lines(sources[i], readings[i])]
        shorter: dict[int, Source] = {}
        for (i, field, _line), (parse, *_) in zip(lines, read.split([line for _, _, line in lines]), strict=True):
            text = getattr(sources[i], field)
            if spans := _personal_spans(parse, field, text, readings[i]):
                shorter[i] = replace(shorter.get(i, sources[i]), **{field: without(text, spans)})
        if not (unsure := list(shorter)):
            break
        left = list(map(_without_contacts, shorter.values()))
        for i, source, reading in zip(unsure, left, read(left), strict=True):
            sources[i], readings[i] = source, reading
    return sources, readings


def redacted_records(records: Sequence[Record], read: AddressReader) -> list[Record]:
    """For records that may be from before the setting. Cutting a text again leaves it as it is."""
    sources, _ = redacted([record.source for record in records], read)
    return [replace(record, source=source) for record, source in zip(records, sources, strict=True)]


def _lines(source: Source, reading: Reading) -> Iterator[tuple[str, Source]]:
    """Each field that may hold personal text, put first in a line so that the parser's offsets are its own."""
    if "name" in reading.components or "note" in reading.components or not reading.place:
        if source.address:
            yield "address", replace(source, street="")
        if source.street:
            yield "street", replace(source, address=source.street, street="")
    if " " in source.unit:  # a form's second line
        line = f"{source.unit}, {source.address or f'{source.number} {source.street}'}"
        yield "unit", replace(source, address=line, street="", unit="")


def _personal_spans(parse: Parse, field: str, text: str, reading: Reading) -> list[Span]:
    spans: list[Span] = []
    # A note can be all that names the unit: "upstairs".
    unit = (
        reading.place.components.get("unit", "").strip() if reading.place and "unit" not in reading.components else ""
    )
    for start, end, label in parse.spans:
        subparts = [one for one in parse.subparts if start <= one.start < end]
        if label == "note" and (at := text.find(unit, start, end) if unit else -1) >= 0:
            spans += [(start, at), (at + len(unit), end)]
        elif label == "note":
            for kept in (one for one in subparts if one.sublabel in _NOTES_KEPT):
                spans.append((start, kept.start))
                start = kept.end
            spans.append((start, end))
        elif label == "name":
            names = subparts or [Subpart(label, "", text[start:end], start, end)]  # an older model has no sublabels
            spans += [(one.start, one.end) for one in names if _is_personal(one, parse, reading, field)]
        elif label == "street" and label in parse.possible_people and not reading.place:
            spans.append((start, end))
    # Streets bear people's names, and the sender has said that this is one.
    street = reading.components.get("street", "") if field == "street" and reading.place else ""
    return [(start, end) for start, end in spans if text[start:end].strip(_SEPARATORS) not in street]


def _is_personal(name: Subpart, parse: Parse, reading: Reading, field: str) -> bool:
    """A name that may be a person's is kept only where the place cannot do without it."""
    place = reading.place
    if name.sublabel == "care_of":
        return True
    if name.sublabel == "person":
        return not (place and place.house and place.components.get("person", "\0") in name.text)
    if field == "unit" or (name.sublabel and "name" not in parse.possible_people):
        return False
    if place is None or place.level == "po_box":
        return True
    # After a number or a flat it may be a row of houses or a block, which tells them from their neighbours.
    opens_line = all(label in ("name", "note") for start, _, label in parse.spans if start < name.start)
    has_own_number = place.number and place.street and (not place.house or place.house.startswith(HIDDEN))
    return bool(opens_line and has_own_number)


def _without_contacts(source: Source) -> Source:
    changes = {
        field: without(text, [found.span() for found in _CONTACT.finditer(text)])
        for field, text in asdict(source).items()
        if isinstance(text, str) and _CONTACT.search(text)
    }
    return _without_contacts(replace(source, **changes)) if changes else source


def without(text: str, spans: Sequence[Span]) -> str:
    """A comma takes the place of each cut, and of the punctuation around it."""
    pieces, at = [], 0
    for start, end in spans:
        pieces.append(text[at:start].rstrip(_SEPARATORS + "([（\"'*+"))
        at = len(text) - len(text[end:].lstrip(_SEPARATORS + ")]）\"'*.!"))
    return ", ".join(filter(None, [*pieces, text[at:]]))
