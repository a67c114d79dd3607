"""The address on a cluster's answers. It is laid out when the leader changes, and stored as an edit of its label."""

from operator import ge

from msgspec.structs import replace
from rapidfuzz.distance import Postfix, Prefix

from sameplace.core.addresses.place import Place
from sameplace.core.display.layout import Address, shown_postcode, shown_province, shown_street
from sameplace.core.display.parts import street_parts
from sameplace.core.display.spelling import is_latin, local_town
from sameplace.core.storage.rows import LabelEdit, Leader


def address_of(leader: Leader) -> str:
    label, edit = leader.label, leader.address
    return f"{label[: edit.start]}{edit.text}{label[edit.end :]}" if edit else label


def with_address(leader: Leader, place: Place, before: Leader | None = None) -> Leader:
    """For a leader that has just learned the place. It keeps its street and town as spelt, and takes what it lacked."""
    street = town = ""
    if before and (edit := before.address):
        old = address_of(before)
        town = old[edit.town_start : edit.town_end]
        if not _adds_to_street(place, before):
            street = old[edit.street_start : edit.street_end]
            if (town or not place.town) and _area(before) == _area(leader) and before.label == leader.label:
                return leader
    country = leader.country
    shown = {} if street and town else place.shown()
    if not street:
        name, number, street, _ = street_parts(place, shown)
        street = shown_street(name, number, street, country)
    latin = is_latin(street)
    town = town or local_town(shown["town"], place.town, country, latin)
    codes = leader.postcodes
    postcode = shown_postcode(codes[0] if len(codes) == 1 else max(codes, key=len), country) if codes else ""
    line = Address(street, "", town, shown_province(leader.province, country, latin), postcode, country).one_line()
    return replace(leader, address=_edit(leader.label, line, street, town))


def _area(leader: Leader) -> tuple[object, ...]:
    return leader.postcodes, leader.province, leader.country


def _adds_to_street(place: Place, leader: Leader) -> bool:
    ours = (place.number != "", place.street != "", place.kind != "", place.direction != "")
    theirs = (leader.numbers != (), leader.streets != (), leader.kind != "", leader.direction != "")
    return ours != theirs and all(map(ge, ours, theirs))


def _edit(label: str, line: str, street: str, town: str) -> LabelEdit:
    street_start, town_start = line.find(street), line.rfind(town)
    if town_start < 0:  # the layout has a town of its own
        town_start, town = 0, ""
    start = Prefix.similarity(label, line)
    kept = Postfix.similarity(label[start:], line[start:])
    text = line[start : len(line) - kept]
    return LabelEdit(
        start, len(label) - kept, text, street_start, street_start + len(street), town_start, town_start + len(town)
    )
