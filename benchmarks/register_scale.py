"""Loads generated registers of several sizes, and matches as many addresses to each.

    python -m benchmarks.register_scale [--sizes 100000 5000000] [--addresses 20000]

A larger register has more towns, and shares its street names among them. A tenth of the addresses have a typo, a
tenth no postcode, and a tenth a number that their street lacks.
"""

import argparse
import json
import random
import tempfile
from itertools import product
from pathlib import Path

from benchmarks.timing import SAMEPLACE, print_header, print_row, timed

_SYLLABLES = [first + vowel for first in "bdfghklmnprstw" for vowel in ("al", "en", "ir", "or", "um")]
_NAMES = ["".join(parts).title() for parts in product(_SYLLABLES, repeat=2)]
_HOUSES, _STREETS = 40, 250  # of a street, and of a town


def entry(index: int, rng: random.Random | None = None) -> tuple[str, str | None]:
    """Its address and id. With `rng`, as a person might type it."""
    street, house = divmod(index, _HOUSES)
    town, street = divmod(street, _STREETS)
    name, number = f"{_NAMES[(town * 37 + street * 19) % len(_NAMES)]}wood", house + 1
    area = f"{_NAMES[town * 7 % len(_NAMES)]}ville, OH"
    postcode, roll = f" {43000 + town * 5 + street % 5}", rng.random() if rng else 1
    if roll < 0.1:
        name = name[:3] + name[4] + name[3] + name[5:]
    elif roll < 0.2:
        postcode = ""
    elif roll < 0.3:
        return f"{number + _HOUSES} {name} Rd, {area}{postcode}", None
    return f"{number} {name} {'Rd' if rng else 'Road'}, {area}{postcode}", f"e{index}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 5_000_000])
    parser.add_argument("--addresses", type=int, default=20_000)
    options = parser.parse_args()
    print_header("entries", "load, CPU s", "load, peak MB", "store, MB", "match, CPU µs", "ratio", "right")
    first = 0.0
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            register, queries, answers, state = (Path(scratch, name) for name in ("r.csv", "q.csv", "a.jsonl", "s.db"))
            rng, flags = random.Random(1), ("--state", state, "--country", "US")
            with register.open("w") as file:
                file.write("address,id\n")
                file.writelines('"{}",{}\n'.format(*entry(index)) for index in range(size))
            load = timed([*SAMEPLACE, "register", register, *flags])
            asked, seconds = [entry(rng.randrange(size), rng) for _ in range(options.addresses)], []
            for some in (asked[:1], asked):  # the first run is the cost of starting
                queries.write_text("address\n" + "".join(f'"{address}"\n' for address, _ in some))
                seconds.append(timed([*SAMEPLACE, "match", queries, "-o", answers, "--quiet", *flags]).cpu_seconds)
            found = (json.loads(line)["register_id"] for line in answers.read_bytes().splitlines())
            right = sum(id == truth for id, (_, truth) in zip(found, asked, strict=True)) / len(asked)
            cost = 1e6 * (seconds[1] - seconds[0]) / len(asked)
            first = first or cost
            loaded = f"{load.cpu_seconds:.0f}", f"{load.megabytes:.0f}", f"{state.stat().st_size / 1e6:,.0f}"
            print_row(f"{size:,}", *loaded, f"{cost:.0f}", f"{cost / first:.2f}", f"{right:.1%}")


if __name__ == "__main__":
    main()
