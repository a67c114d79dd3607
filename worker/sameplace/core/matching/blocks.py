"""The blocking keys of the default method, and the blocks under them.

Each key holds the house number (or marks a named house) with one more field, so no single typo or missing field
hides a leader:

    number + postcode    entries carry the street
    number + town        entries carry the street
    number + street      (its set of letters) entries carry the town

A block that fills up is sealed. Later leaders go under a narrower key that adds the start of the entry's text, and
then all of it, so work stays bounded and an exact match is still found.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import product
from operator import attrgetter, itemgetter

from rapidfuzz.distance.LCSseq import similarity as common_length
from xxhash import xxh3_64_intdigest

from sameplace.core.addresses.houses import HIDDEN
from sameplace.core.addresses.numbers import stems_of
from sameplace.core.addresses.place import Place, Probe
from sameplace.core.matching.number_levels import is_only_such_number
from sameplace.core.storage.rows import Block, Leader
from sameplace.core.storage.transaction import Transaction

_BLOCK_SIZE = 16
_SEAL = ("", b"")  # the last entry of a full block, and the only one with no id
_NARROWER_TEXT = (2, 1000)
_SHARE_IN_COMMON = 0.7  # of the shorter text
_FEW = 3  # towns with one street and number; any of them may be the place's town under another name
_HOUSE = "@"
_KEY, _LEADER_ID = attrgetter("key"), itemgetter(1)


def key_of(name: str) -> int:
    # Keys that collide only add candidates, and 52 bits keep the rows small.
    return xxh3_64_intdigest(name.encode()) >> 12


def probes_of(place: Place) -> list[Probe]:
    """The first is the one that most often finds the place by itself."""
    if place.probes is not None:
        return place.probes
    probes = place.probes = []
    for stem in place.stems if place.number or not place.house else ():
        probes += _probes(stem, place.street, place.town, place.postcode)
    if is_only_such_number(place):
        probes[bool(place.postcode)].takes_all = _BLOCK_SIZE
    if place.house:
        probes += _probes(_HOUSE, place.house, place.town, place.postcode)
    if place.second_street and (place.number or not place.house):
        probes += _probes(place.stems[0], place.second_street, place.town, place.postcode)
    return probes


def all_probes_of(leader: Leader) -> list[Probe]:
    """Every probe that the leader can have been filed under."""
    stems = {stem for form in leader.numbers for stem in stems_of(form)} or {""}
    anchors = [*product(stems, (*leader.streets, "")), *product([_HOUSE], leader.houses)]
    areas = product((*leader.towns, ""), (*leader.postcodes, ""))
    return [probe for anchor, area in product(anchors, areas) for probe in _probes(*anchor, *area)]


def fetch_blocks(tx: Transaction, probes: Sequence[Probe]) -> None:
    """With the narrower ones of those that are sealed, or that these probes may fill."""
    blocks, keys = tx.blocks, Counter(map(_KEY, probes))
    blocks.fetch(keys)
    for length in _NARROWER_TEXT:
        full = {
            key
            for key, times in keys.items()
            if len(block := blocks[key] or ()) + times > _BLOCK_SIZE or (block and not block[-1][1])
        }
        if not full:
            return
        probes = [Probe(_narrower(probe.key, probe.text, length), probe.text) for probe in probes if probe.key in full]
        blocks.fetch(keys := Counter(map(_KEY, probes)))


def leaders_near(tx: Transaction, probe: Probe) -> Sequence[bytes]:
    """The leaders under a probe whose text could be the same, mistyped or shortened."""
    block = tx.blocks[probe.key]
    if block is probe.last_block:
        return probe.last_near
    if not block:
        return ()
    text = probe.text
    if block[-1][1]:
        probe.last_block = block
        probe.last_near = (block[0][1],) if len(block) == 1 and block[0][0] == text else entries_near(probe, block)
        return probe.last_near
    block = _entries(tx, probe)
    return [leader_id for other, leader_id in block if other == text] or entries_near(probe, block)


def file_under(tx: Transaction, leader_id: bytes, probes: Iterable[Probe]) -> None:
    blocks = tx.blocks
    for probe in probes:
        key = probe.key
        if not (block := blocks[key]):
            blocks.put(key, ((probe.text, leader_id),))
            continue
        entries = block
        if not block[-1][1]:
            *_, key = _keys(tx, probe)
            block, entries = blocks[key] or (), _entries(tx, probe)
        if (not block or block[-1][1]) and leader_id not in map(_LEADER_ID, entries):
            block += ((probe.text, leader_id),)
            blocks.put(key, block if len(block) < _BLOCK_SIZE else (*block, _SEAL))


def remove_from(tx: Transaction, leader_id: bytes, keys: Iterable[int]) -> None:
    for key in keys:
        block = tx.blocks[key] or ()
        kept = tuple(entry for entry in block if entry[1] != leader_id)
        if kept != block:
            tx.blocks.put(key, kept)


def keys_under(tx: Transaction, probes: Sequence[Probe]) -> set[int]:
    fetch_blocks(tx, probes)
    return {key for probe in probes for key in _keys(tx, probe)}


def _probes(anchor: str, name: str, town: str, postcode: str) -> list[Probe]:
    text = "" if name[:1] == HIDDEN else name  # no text is near every text
    probes = [Probe(key_of(f"{anchor}|{postcode or town or '|' + name}"), text)]
    if postcode and town:
        probes.append(Probe(key_of(f"{anchor}|{town}"), text))
    if name:
        probes.append(Probe(key_of(f"{anchor}/{_letters(name)}"), town, _FEW))
    return probes


@lru_cache(maxsize=50_000)
def _letters(name: str) -> str:
    """The same for a name with swapped or doubled letters, or with its words in another order."""
    return "".join(sorted(set(name))).lstrip() if len(name) > 4 else name


def entries_near(probe: Probe, block: Block) -> list[bytes]:
    if len(block) <= probe.takes_all or not (text := probe.text):
        return list(map(_LEADER_ID, block))
    enough = _SHARE_IN_COMMON * len(text)
    return [
        leader_id
        for other, leader_id in block
        if other == text or (common := common_length(text, other)) >= enough or common >= _SHARE_IN_COMMON * len(other)
    ]


def _entries(tx: Transaction, probe: Probe) -> Block:
    entries: Block = ()
    for key in _keys(tx, probe):
        if block := tx.blocks[key]:
            entries += block if block[-1][1] else block[:-1]
    return entries


def _keys(tx: Transaction, probe: Probe) -> Iterator[int]:
    """The probe's key, and the narrower ones as long as the last is sealed."""
    key, text = probe.key, probe.text
    yield key
    for length in _NARROWER_TEXT:
        if not (block := tx.blocks[key]) or block[-1][1]:
            return
        key = _narrower(key, text, length)
        yield key


def _narrower(key: int, text: str, length: int) -> int:
    return key_of(f"{key}>{text[:length]}")
