"""What the parser and the normaliser make of one record's text."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from sameplace.core.events import Source
from sameplace.core.normalising.place import Place


class Reading(Struct, gc=False):
    place: Place | None
    components: dict[str, str]
    country: str | None
    caveat: str = ""  # added to the answer's reason


Read = Callable[[Sequence[Source]], list[Reading]]
