"""Fit the scorer that ships, and one for each source that leaves that source out, with their calibration.

python -m scripts.matcher.fit_scorer DATA [--left-out FOLDER]

DATA holds `clusters/`, `registers/`, `addresses/train/` and `gazetteer/`, as docs/accuracy.md describes them.
"""

import argparse
import gzip
import json
from collections.abc import Sequence
from pathlib import Path

from sameplace.core.addresses.normaliser import Normaliser
from sameplace.core.events import Source
from sameplace.core.matching import scorer
from sameplace.core.matching.comparison import compare
from sameplace.core.matching.leaders import new_leader
from sameplace.core.settings import Settings
from sameplace.engine.reading.address_reader import AddressReader
from sameplace.evaluation.fitting import Comparisons, fit, save
from scripts.matcher import generated_pairs
from scripts.matcher.calibration import calibration_table

SEED = 16
# Each source's labelled set, and the registers whose neighbouring entries are near misses.
SOURCES = {
    "cz_ares": (),
    "cz_lockers": (),
    "de_chargers": (),
    "fr_dpe": ("fr_lyon",),
    "ru_spb": (),
    "uk_merthyr": (),
    "uk_ons": (),
    "us_chicago": (),
    "us_nyc": ("us_manhattan",),
    "web_multi": (),
}
_GENERATED = {
    "US": 40_000,
    "GB": 25_000,
    "DE": 25_000,
    "FR": 12_000,
    "IT": 12_000,
    "CZ": 12_000,
    "RU": 12_000,
}  # others: fewer
_WEIGHT_OF_GENERATED = 14_000  # beside the real comparisons, which count as one each
_MOST_OF_A_SOURCE = 10_000
_FIRMNESS = 0.3


def real_comparisons(data: Path, source: str, read: AddressReader) -> Comparisons:
    """Without the lines that name only a street: they are one cluster, whatever their labels say."""
    found = Comparisons()
    files = [(data / "clusters" / f"{source}.jsonl.gz", "place")]
    files += [(data / "registers" / f"{name}.register.jsonl.gz", "id") for name in SOURCES[source]]
    for path, truth in files:
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            rows = list(map(json.loads, lines))
        readings = read([Source(address=row["address"], country=row["country"]) for row in rows])
        labelled = ((reading.place, row[truth]) for reading, row in zip(readings, rows, strict=True) if reading.place)
        found.add_places((one for one in labelled if one[0].level != "street"), by_unit=source.startswith("uk_"))
    return found


def generated_comparisons(data: Path, country: str) -> Comparisons:
    found, normalise = Comparisons(), Normaliser(Settings()).place
    for first, second, is_same in generated_pairs.pairs(data, country, _GENERATED.get(country, 6_000), SEED):
        one, other = (normalise(address, country, True, False) for address in (first, second))
        if one and other and one.identity() != other.identity():
            found.add(compare(other, new_leader(one, "")), is_same)
    return found


def fitted(generated: Comparisons, sources: Sequence[Comparisons]) -> scorer.Weights:
    together = Comparisons()
    together.add_all(generated, _WEIGHT_OF_GENERATED / generated.total())
    for source in sources:
        together.add_all(source, min(1, _MOST_OF_A_SOURCE / max(source.total(), 1)))
    return fit(together, scorer.Weights(5, {}), _FIRMNESS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--left-out", type=Path, help="a folder for the scorers that each leave a source out")
    options, read = parser.parse_args(), AddressReader(Settings())
    generated = Comparisons()
    for path in sorted(options.data.glob("addresses/train/*.jsonl.gz")):
        generated.add_all(generated_comparisons(options.data, path.name[:2].upper()))
    real = {source: real_comparisons(options.data, source, read) for source in SOURCES}
    save(fitted(generated, list(real.values())), Path(scorer.__file__).with_name("data"))
    if options.left_out:
        blind = {source: fitted(generated, [real[name] for name in real if name != source]) for source in real}
        for source, weights in blind.items():
            save(weights, options.left_out / source)
        print(calibration_table((blind[source], real[source]) for source in real))


if __name__ == "__main__":
    main()
