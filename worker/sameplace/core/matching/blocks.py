"""The blocking keys of the default method, and the blocks under them.

Each key holds the house number (or marks a named house) with one more field, so no single typo or missing field
hides a leader:

    number + postcode    entries carry the street
    number + town        entries carry the street
    number + street      (its set of letters) entries carry the town

A block that fills up is sealed. Later leaders go under a narrower key that adds the start of the entry's text, and
then all of it, so work stays bounded and an exact match is still found.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import product

from rapidfuzz.distance.LCSseq import similarity as common_length
from xxhash import xxh3_64_intdigest

from sameplace.core.ledger import Ledger
from sameplace.core.normalising.numbers import stems_of
from sameplace.core.normalising.place import Place
from sameplace.core.rows import Block, Leader

Probe = tuple[int, str]  # a key, and the text that its entries are compared with

_BLOCK_SIZE = 16
_SEAL = ("", b"")
_NARROWER_TEXT = (2, 1000)
_HOUSE = "@"


def key_of(name: str) -> int:
    # Keys that collide only add candidates, and 52 bits keep the rows small.
    return xxh3_64_intdigest(name.encode()) >> 12


def probes_of(place: Place) -> list[Probe]:
    """The first is the one that most often finds the place by itself."""
    if place.probes is None:
        place.probes = []
        for stem in place.stems if place.number or not place.house else ():
            place.probes += _probes(stem, place.street, place.town, place.postcode)
        if place.house:
            place.probes += _probes(_HOUSE, place.house, place.town, place.postcode)
    return place.probes


def all_probes_of(leader: Leader) -> set[Probe]:
    """Every probe that the leader can have been filed under."""
    stems = {stem for form in leader.numbers for stem in stems_of(form)} or {""}
    anchors = [*product(stems, (*leader.streets, "")), *product([_HOUSE], leader.houses)]
    areas = product((*leader.towns, ""), (*leader.postcodes, ""))
    return {probe for anchor, area in product(anchors, areas) for probe in _probes(*anchor, *area)}


def fetch_blocks(ledger: Ledger, probes: Sequence[Probe]) -> None:
    blocks = ledger.blocks
    blocks.fetch([key for key, _ in probes])
    for length in _NARROWER_TEXT:
        sealed = [(key, text) for key, text in probes if (block := blocks[key]) and not block[-1][1]]
        probes = [(_narrower(key, text, length), text) for key, text in sealed]
        blocks.fetch([key for key, _ in probes])


def leaders_near(ledger: Ledger, probe: Probe) -> list[bytes]:
    """The leaders under a probe whose text could be the same, mistyped or shortened."""
    key, text = probe
    block = ledger.blocks[key]
    if not block:
        return []
    if len(block) == 1 and block[0][0] == text and block[0][1]:
        return [block[0][1]]
    if not block[-1][1]:
        block = _entries(ledger, probe)
        if exact := [leader_id for other, leader_id in block if other == text]:
            return exact
    return [
        leader_id
        for other, leader_id in block
        if other == text or common_length(text, other) >= 0.7 * min(len(text), len(other))
    ]


def file_under(ledger: Ledger, leader_id: bytes, probes: Iterable[Probe]) -> None:
    blocks = ledger.blocks
    for probe in probes:
        key, text = probe
        block = blocks[key]
        if not block:
            blocks.put(key, ((text, leader_id),))
        elif all(other != leader_id for _, other in _entries(ledger, probe)):
            *_, key = _keys(ledger, probe)
            block = blocks[key] or ()
            if _SEAL not in block[-1:]:
                block += ((text, leader_id),)
                blocks.put(key, block if len(block) < _BLOCK_SIZE else (*block, _SEAL))


def remove_from(ledger: Ledger, leader_id: bytes, keys: Iterable[int]) -> None:
    for key in keys:
        block = ledger.blocks[key] or ()
        kept = tuple(entry for entry in block if entry[1] != leader_id)
        if kept != block:
            ledger.blocks.put(key, kept)


def keys_under(ledger: Ledger, probes: Sequence[Probe]) -> set[int]:
    fetch_blocks(ledger, probes)
    return {key for probe in probes for key in _keys(ledger, probe)}


def _probes(anchor: str, name: str, town: str, postcode: str) -> list[Probe]:
    probes = [(key_of(f"{anchor}|{postcode or town or '|' + name}"), name)]
    if postcode and town:
        probes.append((key_of(f"{anchor}|{town}"), name))
    if name:
        probes.append((key_of(f"{anchor}/{_letters(name)}"), town))
    return probes


@lru_cache(maxsize=50_000)
def _letters(name: str) -> str:
    """The same for a name with swapped or doubled letters, or with its words in another order."""
    return "".join(sorted(set(name))).lstrip() if len(name) > 4 else name


def _entries(ledger: Ledger, probe: Probe) -> Block:
    return tuple([entry for key in _keys(ledger, probe) for entry in ledger.blocks[key] or () if entry[1]])


def _keys(ledger: Ledger, probe: Probe) -> Iterator[int]:
    """The probe's key, and the narrower ones as long as the last is sealed."""
    key, text = probe
    yield key
    for length in _NARROWER_TEXT:
        if _SEAL not in (ledger.blocks[key] or ())[-1:]:
            return
        key = _narrower(key, text, length)
        yield key


def _narrower(key: int, text: str, length: int) -> int:
    return key_of(f"{key}>{text[:length]}")
