"""Which unit of its cluster an address is in."""

from sameplace.core.addresses.countries import rules_of
from sameplace.core.addresses.place import Place
from sameplace.core.clusters.membership import unit_key
from sameplace.core.storage.rows import Leader
from sameplace.core.storage.transaction import Transaction


def unit_in(tx: Transaction, place: Place, leader_id: bytes, leader: Leader) -> str:
    """Where 24B and flat B at 24 are one dwelling, it is a unit only if it was first seen as a flat."""
    letter = place.number[-1:]
    if not (letter.isalpha() and place.unit in ("", letter) and rules_of(place.country).named_houses):
        return place.unit
    if tx.units[unit_key(leader.merged_into or leader_id, letter)]:
        return letter
    return "" if place.number.replace("~", "") in leader.numbers else place.unit
