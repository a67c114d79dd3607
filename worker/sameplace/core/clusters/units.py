"""Which unit of its cluster an address is in."""

from sameplace.core.addresses.countries import rules_of
from sameplace.core.addresses.houses import hidden
from sameplace.core.addresses.place import Place
from sameplace.core.clusters.unit_ids import unit_key
from sameplace.core.matching.levels import Level
from sameplace.core.matching.number_levels import compare_names
from sameplace.core.storage.rows import Leader
from sameplace.core.storage.transaction import Transaction


def unit_in(tx: Transaction, place: Place, leader_id: bytes, leader: Leader) -> str:
    """A site's first named building stands for the site, and each further one is a unit of it."""
    unit = _with_flat_letter(tx, place, leader_id, leader) if place.number[-1:].isalpha() else place.unit
    if place.is_building and leader.building and compare_names(place, (leader.building,)) is Level.OTHER_NAME:
        return f"{hidden(place.house)}{unit}"  # the same whether or not the name may be a person's
    return unit


def _with_flat_letter(tx: Transaction, place: Place, leader_id: bytes, leader: Leader) -> str:
    """Where 24B and flat B at 24 are one dwelling, it is a unit only if it was first seen as a flat."""
    letter = place.number[-1]
    if not (place.unit in ("", letter) and rules_of(place.country).flat_letters):
        return place.unit
    if tx.units[unit_key(leader.merged_into or leader_id, letter)]:
        return letter
    return "" if place.number.replace("~", "") in leader.numbers else place.unit
