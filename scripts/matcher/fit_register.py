"""Fit the weights that score a register's entries, and give each source's figures with that source left out.

    python -m scripts.matcher.fit_register REGISTERS [--write]

REGISTERS holds NAME.register.jsonl.gz and NAME.queries.jsonl.gz, whose rows have a `truth`.
"""

import argparse
import gzip
import json
import random
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from msgspec.structs import replace

from sameplace.core import register
from sameplace.core.addresses.countries import rules_of
from sameplace.core.addresses.place import Place
from sameplace.core.events import Source
from sameplace.core.matching.levels import Level
from sameplace.core.matching.scorer import Weights
from sameplace.core.matching.street_levels import street_rarity
from sameplace.core.register.by_words import place_of
from sameplace.core.register.clues import Clue
from sameplace.core.register.comparison import Address
from sameplace.core.register.matcher import Outcome, Search
from sameplace.core.register.rows import Entry
from sameplace.core.register.scoring import FILE_NAME, VETOED, Scorer
from sameplace.core.settings import Settings
from sameplace.engine.reading.address_reader import AddressReader
from sameplace.evaluation.match_fitting import Choices, fit
from sameplace.stores.register_index import RegisterIndex

SEED = 1
FIRMNESS = 1.0
MOST_ADDRESSES = 3000  # a larger source counts as this many
GENERATED = 3000  # addresses that a register lacks
MOVED_WEIGHT, REMOVED_WEIGHT = 0.02, 0.03
IN_OTHER_TOWNS = {Level.COMMON_STREET: 1, Level.USUAL_STREET: 0.5, Level.SILENT: 0.1}  # how likely a street is there

# What is believed before any data. A doubt that is not named here starts at `USUAL`.
AGREEMENT, USUAL = 7.0, 2.0
STARTS = {
    0.5: """NO_TOWN TOWN_MISSING NO_POSTCODE POSTCODE_MISSING POSTCODE_OF_TOWN DISTRICT_MISSING TYPE_MISSING TOWN_TYPO
        TOWN_SHORTENED TOWN_PINNED STREET_SPACED STREET_REORDERED WITHOUT_TITLE OPTIONAL_LETTER OTHER_WORDS""",
    3.5: """STREET_LOOKALIKE STREET_KNOWN STREET_ALIKE STREET_SHORTENED STREET_LEFT_OUT TYPE_DIFFERS DIRECTION_LEFT_OUT
        DISTRICT_DIFFERS POSTCODE_DIFFERS TOWN_UNKNOWN TOWN_NEARBY SAME_FLOOR SIMILAR_NAME NAME_DIFFERS LETTER_MISSING
        LETTER_NOT_LISTED PART_MISSING PART_NOT_LISTED FEWER_NUMBERS NO_NUMBER""",
    6.0: "OTHER_NUMBERS OTHER_LETTERS NOT_NEAREST",
}
OTHER_TOWNS = (Clue.TOWN_UNKNOWN, Clue.TOWN_NEARBY)
RECURRENCE = {Level.LOW_NUMBER: 1.0, Level.USUAL_STREET: 1.0, Level.COMMON_STREET: 2.0}
PRIOR = Weights(
    AGREEMENT,
    {one.name: USUAL for one in (*Level, *Clue) if one.effect == "doubt"}
    | {name: weight for weight, names in STARTS.items() for name in names.split()}
    | {f"{town.name} {level.name}": weight for town in OTHER_TOWNS for level, weight in RECURRENCE.items()},
)


@dataclass
class LabelledSet:
    index: RegisterIndex
    entries: list[tuple[str, Address]]
    queries: list[tuple[str | None, Address | None]]
    weighted: list[tuple[Choices, float]] = field(default_factory=list)

    def search(self, addresses: list[Address], weights: Weights, least_score: float) -> list[Outcome]:
        fresh = [Address(one.place, one.text) for one in addresses]
        return Search(self.index.fetch, Scorer(weights), least_score).match(fresh, wants_misses=False)


def read_set(register_file: Path, read: AddressReader) -> LabelledSet:
    def rows_of(path: Path) -> list[tuple[dict[str, str], Place | None]]:
        rows = list(map(json.loads, gzip.decompress(path.read_bytes()).splitlines()))
        sources = [Source(row["address"], row["country"]) for row in rows]
        readings = read(sources)
        places = map(place_of, sources, readings) if ".queries." in path.name else (one.place for one in readings)
        return list(zip(rows, places, strict=True))

    entries = [(row, place) for row, place in rows_of(register_file) if place]
    queries = rows_of(register_file.with_name(register_file.name.replace(".register.", ".queries.")))
    index = RegisterIndex()
    index.add([(n, Entry(row["id"], Source(row["address"])), place) for n, (row, place) in enumerate(entries)])
    index.finish()
    return LabelledSet(
        index,
        [(row["id"], Address(place, row["address"])) for row, place in entries],
        [(row["truth"], place and Address(place, row["address"])) for row, place in queries],
    )


def add_choices(labelled: LabelledSet, rng: random.Random) -> None:
    """Real sets hold few addresses that a register lacks, so entries are also taken out, or moved to other towns."""
    real, elsewhere, removed = Choices(), Choices(), Choices()
    queries = [(truth, address) for truth, address in labelled.queries if address]
    for (truth, _), outcome in zip(queries, labelled.search([one for _, one in queries], PRIOR, 2), strict=True):
        real.add(outcome, truth)
    by_country = defaultdict(list)
    for _, address in labelled.entries:
        by_country[address.place.country].append(address.place)
    sample = rng.sample(labelled.entries, min(GENERATED, len(labelled.entries)))
    for places in by_country.values():
        places.sort(key=lambda place: place.postcode)
    moved = [
        in_other_town(one, other_place(one.place, by_country[one.place.country], rng), rng)
        for _, one in sample
        if rng.random() < IN_OTHER_TOWNS[street_rarity(one.place.street, rules_of(one.place.country).languages)]
    ]
    for outcome in labelled.search([one for one in moved if one], PRIOR, 2):
        if not any(Level.SAME_TOWN in one.evidence for one in outcome.candidates if one.is_rival):
            elsewhere.add(outcome, None)
    for (own_id, _), outcome in zip(sample, labelled.search([one for _, one in sample], PRIOR, 2), strict=True):
        others = [replace(one, is_rival=one.log_odds != VETOED) for one in outcome.candidates if one.entry.id != own_id]
        removed.add(replace(outcome, candidates=others), None)
    share = min(1, MOST_ADDRESSES / len(queries))
    labelled.weighted = [(real, share), (elsewhere, MOVED_WEIGHT), (removed, REMOVED_WEIGHT)]


def other_place(place: Place, by_postcode: list[Place], rng: random.Random) -> Place:
    """Half of them are nearby."""
    if rng.random() < 0.5:
        return rng.choice(by_postcode)
    position = bisect_left(by_postcode, place.postcode, key=lambda one: one.postcode)
    return rng.choice(by_postcode[max(0, position - 10) : position + 10])


def in_other_town(address: Address, other: Place, rng: random.Random) -> Address | None:
    place, text = address.place, address.text
    if not (place.town and other.town) or place.town == other.town or place.postcode == other.postcode:
        return None
    area = {"city": other.components.get("city", ""), "province": "", "district": "", "postcode": ""}
    if has_postcode := rng.random() < 0.5:
        area["postcode"] = other.components.get("postcode", "")
    for label, new in area.items():
        text = text.replace(place.components[label], new) if label in place.components else text
    postcode, components = other.postcode * has_postcode, {**place.components, **area}
    moved = replace(place, town=other.town, postcode=postcode, province="", district="", components=components)
    return Address(moved, text)


def figures(labelled: LabelledSet, weights: Weights) -> str:
    queries = [(truth, address) for truth, address in labelled.queries if address]
    outcomes = labelled.search([one for _, one in queries], weights, Settings().match_threshold)
    made = [one.register_id == truth for (truth, _), one in zip(queries, outcomes, strict=True) if one.is_match]
    right, wanted = sum(made), sum(truth is not None for truth, _ in labelled.queries)
    return f"F1 {2 * right / (len(made) + wanted):.3f}, precision {right / len(made):.3f}, recall {right / wanted:.3f}"


def fitted_on(sets: list[LabelledSet]) -> Weights:
    return fit([one for labelled in sets for one in labelled.weighted], PRIOR, FIRMNESS)


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("registers", type=Path)
    cli.add_argument("--write", action="store_true", help="replace the shipped weights")
    options, read = cli.parse_args(), AddressReader(Settings())
    files = sorted(options.registers.glob("*.register.jsonl.gz"))
    sets = {path.name.partition(".")[0]: read_set(path, read) for path in files}
    for labelled in sets.values():
        add_choices(labelled, random.Random(SEED))
    weights = fitted_on(list(sets.values()))
    for name, labelled in sets.items():
        left_out = fitted_on([other for other in sets.values() if other is not labelled])
        print(f"{name:14} left out: {figures(labelled, left_out)}; fitted on all: {figures(labelled, weights)}")
    if options.write:
        path = Path(register.__file__).with_name("data") / FILE_NAME
        path.write_bytes(msgspec.json.format(msgspec.json.encode(weights)) + b"\n")


if __name__ == "__main__":
    main()
