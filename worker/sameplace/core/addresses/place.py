"""A whole address in canonical form."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from sameplace.core.addresses.countries import rules_of
from sameplace.core.answers import Level

# Raise this whenever a change here or in matching gives a stored address other keys: stores then ask for a reindex.
RULES_VERSION = 2

PO_BOX = "#"  # stands where the street would be


class Probe(Struct, gc=False):
    """A blocking key, and the text that the entries under it are compared with."""

    key: int
    text: str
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
    probes: list[Probe] | None = None  # once they have been worked out

    @property
    def level(self) -> Level:
        return "po_box" if self.street == PO_BOX else "building" if self.number or self.house else "street"

    def identity(self) -> str:
        """All that is compared, but for the unit. Two addresses with one identity are one place."""
        street = f"{self.street}|{self.kind}|{self.direction}"
        area = f"{self.district}|{self.town}|{self.postcode}|{self.province}|{self.country}"
        return f"{self.house}|{self.number}|{street}|{area}"

    def label(self) -> str:
        """The place as typed, with no unit, firm, care-of or note."""
        typed = self.components.get
        if self.street == PO_BOX:
            line = typed("po_box", "")
        else:
            number = typed("number", "") if self.number else ""
            street = typed("street") or (typed("district", "") if self.number else "")
            line = f"{number} {street}" if rules_of(self.country).number_first else f"{street} {number}"
        parts = (self.house and typed("name"), line.strip(), typed("city") or typed("postcode"), self.country)
        return " ".join(", ".join(filter(None, parts)).split())
