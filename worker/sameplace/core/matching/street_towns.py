"""Which towns a street is known in, whatever the house number: each has a few of its leaders listed as examples."""

from collections import Counter
from functools import lru_cache
from operator import countOf, itemgetter
from zlib import crc32

from msgspec.structs import replace

from sameplace.core.addresses.areas import postcode_area
from sameplace.core.addresses.countries import Rules, rules_of
from sameplace.core.addresses.place import Place
from sameplace.core.addresses.provinces import UNLISTED, lies_within
from sameplace.core.addresses.streets import same_kind
from sameplace.core.addresses.vocabulary import standard_vocabulary
from sameplace.core.matching.area_levels import compare_towns
from sameplace.core.matching.blocks import key_of
from sameplace.core.matching.leaders import new_leader
from sameplace.core.matching.levels import Level
from sameplace.core.matching.rarity import commonness, country_key, town_key
from sameplace.core.storage.rows import Leader
from sameplace.core.storage.transaction import Transaction

_ONE_TOWN = (Level.SAME_TOWN, Level.TOWN_TYPO, Level.TOWN_SHORTENED)
_AREA = itemgetter(0)
_A_TOWN = 2
_MOST = 30
_MANY_TOWNS = 6  # the list may then be too full to show them all


def street_towns_key(street: str) -> int:
    return key_of(f"?{street.replace(' ', '')}")


def add_street_town(tx: Transaction, leader_id: bytes, place: Place) -> None:
    if not (place.street and (place.town or place.postcode)):
        return
    key = street_towns_key(place.street)
    block = tx.blocks[key] or ()
    if len(block) >= _MOST:
        return
    area = f"{place.town or postcode_area(place.postcode, rules_of(place.country))}|{place.kind[:3]}{place.direction}"
    examples = countOf(map(_AREA, block), area) if block else 0
    if examples and (area, leader_id) in block:
        return
    if examples < _A_TOWN:
        tx.blocks.put(key, (*block, (area, leader_id)))
    # After the examples keep a short hash of the town, so that we still know of it after their records are erased.
    elif (mark := (_short_hash(area), b"")) not in block:
        tx.blocks.put(key, (*block, mark))


def may_be_elsewhere(tx: Transaction, place: Place, leader: Leader) -> bool:
    """Whether the store shows the street in a town other than the one that a guess would settle on."""
    keys = dict.fromkeys(map(street_towns_key, (place.street, *leader.streets)))
    block = [entry for key in keys for entry in tx.blocks[key] or ()]
    tx.leaders.fetch(leader_id for _, leader_id in block if leader_id)
    ours = new_leader(place, "")
    seen = [(text.partition("|")[0], example) for text, id in block if id and (example := tx.leaders[id])]
    areas = Counter(area for area, _ in seen)
    # Against a street that is seen again and again in one area, a lone postcode or unknown town is taken for a slip.
    recurs = areas.total() > len(areas)
    examples = [example for area, example in seen if not recurs or areas[area] > 1 or _with_known_towns(example).towns]
    if any(_links(example, place, leader) for example in examples):
        return False
    rules = rules_of(place.country)
    here = [
        area
        for side in (ours, leader)
        for area in (*side.towns, *(postcode_area(code, rules) for code in side.postcodes))
    ]
    if {text for text, leader_id in block if not leader_id}.difference(map(_short_hash, (*areas, *here))):
        return True
    kind, direction = place.kind or leader.kind, place.direction and leader.direction
    vocabulary = standard_vocabulary(rules.languages)
    return len(areas) >= _MANY_TOWNS or any(
        _are_apart(ours, example, rules) or _are_apart(leader, example, rules)
        for example in examples
        if not (kind and example.kind and not same_kind(kind, example.kind, vocabulary))
        and direction in ("", example.direction)
        and not (place.sure_of_country and example.sure_of_country and place.country != example.country)
    )


def _with_known_towns(leader: Leader) -> Leader:
    return replace(leader, towns=_known_towns(leader.towns, leader.country))


@lru_cache(maxsize=5_000)
def _known_towns(towns: tuple[str, ...], country: str) -> tuple[str, ...]:
    """All of them in a country whose towns were not counted."""
    if not commonness(country_key(country)):
        return towns
    return tuple(town for town in towns if commonness(town_key(country, town)))


def _short_hash(area: str) -> str:
    return f"{crc32(area.partition('|')[0].encode()) % 2**16:x}"


def _are_apart(a: Leader, b: Leader, rules: Rules) -> bool:
    """Whether two addresses are known to be in different towns."""
    if not set(a.postcodes).isdisjoint(b.postcodes):
        return False
    if (
        a.province
        and b.province
        and UNLISTED not in a.province + b.province
        and not lies_within(a.province, b.province)
    ):
        return True
    if a.towns and b.towns:
        return all(compare_towns(town, other, a.country) not in _ONE_TOWN for town in a.towns for other in b.towns)
    # A large city spans several postal areas, so postcodes alone must lie further apart.
    areas, others = ({postcode_area(postcode, rules)[:2] for postcode in side.postcodes} for side in (a, b))
    return bool(areas and others) and areas.isdisjoint(others)


def _links(example: Leader, place: Place, leader: Leader) -> bool:
    """Whether the example has the town that one side gives, and the postcode that the other gives."""
    return (place.town in example.towns and not set(leader.postcodes).isdisjoint(example.postcodes)) or (
        place.postcode in example.postcodes and not set(leader.towns).isdisjoint(example.towns)
    )
