"""What a record's answer may show of its leader, whose text is another record's.

The parser can take a person's name for part of a street, for a town or for a house. So an answer shows the leader's
only where the record has those words too, or the table of streets and towns does. Otherwise it shows the record's own.
"""

from msgspec.structs import replace
from rapidfuzz.distance import OSA

from sameplace.core.addresses.countries import rules_of
from sameplace.core.addresses.houses import is_no_person
from sameplace.core.addresses.place import Place
from sameplace.core.addresses.vocabulary import standard_vocabulary
from sameplace.core.display.leader_address import address_of, with_address
from sameplace.core.matching.area_levels import lies_in
from sameplace.core.matching.rarity import commonness, street_key, town_key
from sameplace.core.matching.spelling import align
from sameplace.core.storage.rows import Leader


def as_shown_to(place: Place | None, leader: Leader) -> Leader:
    """The leader, or a copy with the place's own label and address."""
    if place is None:
        return leader
    unconfirmed, street, town = [], place.street, place.town
    for other in leader.streets:
        if other != street and not _is_typo(other, street) and not commonness(street_key(other)):
            unconfirmed.append(other)
    for other in leader.towns:  # the members may have voted for any of them
        if other != town and not _is_its_town(other, town, leader):
            unconfirmed.append(other)
    if leader.houses:
        unconfirmed += [other for other in leader.houses if other != place.house and not is_no_person(other)]
    if leader.districts:
        unconfirmed += [other for other in leader.districts if other != place.district]
    if unconfirmed and _shows_any(unconfirmed, place, leader):
        return with_address(replace(leader, label=place.label(), address=None), place)
    return leader


def _is_typo(one: str, other: str) -> bool:
    return OSA.distance(one, other, score_cutoff=2) <= 2


def _is_its_town(town: str, own: str, leader: Leader) -> bool:
    """People share names with towns, so against the record's own town it takes the postcode to confirm another."""
    if not own:
        return commonness(town_key(leader.country, town)) > 0
    return _is_typo(town, own) or any(lies_in(postcode, town, leader.country) for postcode in leader.postcodes)


def _shows_any(values: list[str], place: Place, leader: Leader) -> bool:
    """Whether the label or the address has a word of those values that the place has in no spelling."""
    vocabulary, typed = standard_vocabulary(rules_of(leader.country).languages), f"{leader.label} {address_of(leader)}"
    shown = f"{typed} {vocabulary.fold(typed)}"
    own = " ".join(filter(None, (place.house, place.street, place.district, place.town)))
    own_text = vocabulary.fold(" ".join(place.components.values()))
    return any(
        word in align(own, value, vocabulary).theirs
        for value in values
        for word in value.split()
        if len(word) > 1 and word in shown and f" {word} " not in f" {own_text} "
    )
