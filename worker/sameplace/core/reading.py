"""What the parser and the normaliser make of one record's text."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from sameplace.core.addresses.place import Place
from sameplace.core.events import Source


class Reading(Struct, gc=False):
    place: Place | None
    components: dict[str, str]
    country: str | None
    caveat: str = ""  # added to the answer's reason


Read = Callable[[Sequence[Source]], list[Reading]]
