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
RULES_VERSION = 9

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
        typed, (name, number, street, district) = self.components.get, self.shown_line()
        may_be_person = self.province[:1] == UNLISTED and " " in self.province  # a name that ends the line is read so
        return {
            "number": number,
            "name": name,
            "street": street,
            "town": typed("city", ""),
            "district": district,
            "province": "" if may_be_person else typed("province", ""),
            "postcode": typed("postcode", ""),
            "country": self.country,
        }

    def shown_line(self) -> tuple[str, str, str, str]:
        """The name, number, street and district of `shown`."""
        typed = self.components
        is_house = self.house and (not self.number or self.is_building) and self.house[0] != HIDDEN
        name = typed.get("name", "") if is_house else ""
        district = "" if self.doubtful_district else typed.get("district", "")
        if self.street == PO_BOX:
            return name, typed.get("po_box", ""), "", district
        street = typed.get("street", "") + (f" & {typed.get('cross_street')}" if self.kind == CROSSING else "")
        return name, self.number and typed.get("number", ""), street, district

    def label(self) -> str:
        (name, number, street, district), country = self.shown_line(), self.country
        if name and self.number and not rules_of(country).named_houses:
            name = ""
        line = street_line(name, number, "" if self.street == PO_BOX else street or district, country)
        area = self.components.get("city") or self.components.get("postcode")
        label = (
            f"{line}, {area}, {country}"
            if line and area and country
            else ", ".join(filter(None, (line, area, country)))
        )
        return " ".join(label.split())
