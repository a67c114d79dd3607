"""A whole address in canonical form."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from sameplace.core.addresses.countries import rules_of
from sameplace.core.addresses.houses import HIDDEN
from sameplace.core.addresses.provinces import UNLISTED
from sameplace.core.answers import Level
from sameplace.core.display.layout import street_line
from sameplace.core.points import Point

# Raise this whenever a change here or in matching gives a stored address other keys: stores then ask for a reindex.
RULES_VERSION = 6

PO_BOX = "#"  # stands where the street would be
CROSSING = "&"  # stands where the street's type would be


class Probe(Struct, gc=False):
    """A blocking key, and the text that the entries under it are compared with."""

    key: int
    text: str
    takes_all: int = 0  # in a block of up to this many, every entry is a candidate whatever its text
    # A block is looked at when a batch is read and again when it is decided, so the last outcome is kept.
    last_block: object = None
    last_near: Sequence[bytes] = ()


class Place(Struct, gc=False):
    country: str
    sure_of_country: bool
    number: str
    stems: tuple[str, ...]
    street: str
    kind: str
    direction: str
    town: str
    postcode: str
    province: str
    district: str
    house: str
    unit: str
    components: Mapping[str, str]
    is_building: bool = False  # `house` names a building, and not a firm in it
    second_street: str = ""  # the street's name in another language
    probes: list[Probe] | None = None  # once they have been worked out
    point: Point | None = None
    doubtful_district: bool = False  # it may be a person's name, so it is compared but never shown

    @property
    def level(self) -> Level:
        return "po_box" if self.street == PO_BOX else "building" if self.number or self.house else "street"

    def identity(self) -> str:
        """All that is compared, but for the unit. Two addresses with one identity are one place."""
        return (
            f"{self.house}|{self.number}|{self.street}|{self.kind}|{self.direction}|{self.district}|{self.town}|"
            f"{self.postcode}|{self.province}|{self.country}{'|' if self.is_building else ''}"
        )

    def shown(self) -> dict[str, str]:
        """Each field as typed, with no unit, note, person or tenant."""
        typed = self.components.get
        may_be_person = self.province[:1] == UNLISTED and " " in self.province  # a name that ends the line is read so
        is_house = (not self.number or self.is_building) and not self.house.startswith(HIDDEN)
        street = typed("street", "") + (f" & {typed('cross_street')}" if self.kind == CROSSING else "")
        return {
            "number": typed("po_box", "") if self.street == PO_BOX else typed("number", "") if self.number else "",
            "name": typed("name", "") if self.house and is_house else "",
            "street": "" if self.street == PO_BOX else street,
            "town": typed("city", ""),
            "district": "" if self.doubtful_district else typed("district", ""),
            "province": "" if may_be_person else typed("province", ""),
            "postcode": typed("postcode", ""),
            "country": self.country,
        }

    def label(self) -> str:
        shown, rules = self.shown(), rules_of(self.country)
        number, street = shown["number"], "" if self.street == PO_BOX else shown["street"] or shown["district"]
        name = shown["name"] if rules.named_houses or not self.number else ""
        parts = (street_line(name, number, street, self.country), shown["town"] or shown["postcode"], self.country)
        return " ".join(", ".join(filter(None, parts)).split())
