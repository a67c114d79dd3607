"""What the parser and the normaliser make of one record's text."""

from collections.abc import Callable, Sequence

from msgspec import Struct
from xxhash import xxh3_128_digest

from sameplace.core.addresses.place import Place
from sameplace.core.events import Source


class Reading(Struct, gc=False):
    place: Place | None
    components: dict[str, str]
    country: str | None
    caveat: str = ""  # added to the answer's reason
    key: bytes = b""  # in the address index
    building_key: bytes = b""  # that of the address without its unit

    def __post_init__(self) -> None:
        if self.key:  # it comes from another process
            return
        if place := self.place:
            # A country that is only inferred may be wrong, and must not lead an address that states it into another.
            building = f"{place.identity()}{'!' if place.sure_of_country else '?'}"
            self.key = self.building_key = index_key(building.encode())
            if place.unit:
                self.key = index_key(f"{building}{place.unit}".encode())
        else:  # older rules may have found a place in it
            self.key = index_key(repr((self.components, self.country)).encode())


Read = Callable[[Sequence[Source]], list[Reading]]


def index_key(name: bytes) -> bytes:
    """96 bits: among a billion addresses, the odds that any two collide are under 1 in 10**11."""
    return xxh3_128_digest(name)[:12]
