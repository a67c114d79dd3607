"""The examples in the country files, through the real parser. `docs/countries.md` explains them."""

import re
from functools import cache

import pytest

from sameplace.core.addresses.countries import country_codes, examples_of, rules_of
from sameplace.core.addresses.provinces import read_province
from sameplace.core.answers import Assigned
from sameplace.core.events import Source
from sameplace.engine.engine import Engine
from sameplace.stores import open_store

COUNTRIES = sorted(country_codes())
PART = re.compile(r"\{(\w+):([^{}]*\|[^{}]*)\}")
# Beside these, the matcher forgives a locality or a wrong postcode, so the part is changed without them.
LEFT_OUT = {"town": {"postcode"}, "province": {"postcode"}, "postcode": {"district", "town", "province"}}
MAY_KEEP_THE_PLACE = {"unit", "floor", "side", "stair", "building", "suffix"}
SAME, OTHER_UNIT, DIFFERENT = "same", "other_unit", "different"


def filled(line, changed, value):
    def text(part):
        return value if part[1] == changed else "" if part[1] in LEFT_OUT.get(changed, ()) else part[2].split("|")[0]

    return re.sub(r"\s*,[\s,]*", ", ", " ".join(PART.sub(text, line).replace("()", "").split())).strip(" ,/-")


def changes_in(country):
    for line in examples_of(country).lines:
        for part, values in PART.findall(line):
            first, *others = (filled(line, part, value) for value in values.split("|"))
            yield from ((part, first, other) for other in others)


def pairs_in(country):
    return [(kind, *pair) for kind in (SAME, OTHER_UNIT, DIFFERENT) for pair in getattr(examples_of(country), kind)]


@pytest.fixture(scope="module")
def outcomes():
    """What becomes of two lines in a store of their own, in both orders."""
    with Engine(open_store(None)) as engine:

        @cache
        def readings(country):
            lines = {line for _, *pair in (*pairs_in(country), *changes_in(country)) for line in pair}
            sources = [Source(line, country) for line in sorted(lines)]
            return {one.address: (one, reading) for one, reading in zip(sources, engine.read(sources), strict=True)}

        def outcome(country, *lines):
            decider = engine.decider(engine.view())  # never committed
            one, other = (decider.upsert(str(id), *readings(country)[line]) for id, line in enumerate(lines))
            if not (isinstance(one, Assigned) and isinstance(other, Assigned)):
                return "unplaced"
            return (
                SAME
                if one.unit_id == other.unit_id
                else OTHER_UNIT
                if one.cluster_id == other.cluster_id
                else DIFFERENT
            )

        yield lambda country, first, second: {outcome(country, first, second), outcome(country, second, first)}


@pytest.mark.parametrize("country", COUNTRIES)
def test_a_countrys_pairs_hold_in_both_orders(country, outcomes):
    assert examples_of(country).same
    found = [(kind, outcomes(country, *pair), *pair) for kind, *pair in pairs_in(country)]
    assert not [row for row in found if row[1] != {row[0]}]


@pytest.mark.parametrize("country", COUNTRIES)
def test_changing_one_part_changes_the_place_or_the_unit(country, outcomes):
    rules, found = rules_of(country), [(part, outcomes(country, *pair), *pair) for part, *pair in changes_in(country)]
    needed = {"number": True, "street": True, "postcode": rules.postcode_digits, "province": rules.provinces_required}
    assert {part for part in needed if needed[part]} <= {part for part, *_ in found}
    assert not any("{" in PART.sub("", line) for line in examples_of(country).lines)
    either = {OTHER_UNIT, DIFFERENT}
    wrong = [row for row in found if not row[1] <= (either if row[0] in MAY_KEEP_THE_PLACE else {DIFFERENT})]
    assert not wrong


@pytest.mark.parametrize("country", [country for country in COUNTRIES if rules_of(country).provinces])
def test_a_provinces_other_names_lead_to_its_code(country):
    for code, *names in map(str.split, rules_of(country).provinces):
        assert {read_province(name.replace("_", " "), country).split("/")[-1] for name in names} == {code.lower()}
