"""Pairs for fitting the scorer, made from real addresses: the real sets hold too few near misses.

Each pair is an address and a copy with a change. A slip leaves it the same place; a move takes it to a real street or
town nearby in spelling. Then each side loses fields, as typed addresses do. The rates say how often a crowded store
meets each case, so they decide how bold the scorer is where the real sets are silent.
"""

import random
import string
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from sameplace.core.addresses.countries import rules_of
from sameplace.core.addresses.fields import Fields
from sameplace.core.matching.levels import Level
from sameplace.core.matching.number_levels import number_rarity
from sameplace.core.matching.spelling import is_first_name
from sameplace.core.matching.street_levels import street_rarity
from sameplace.core.settings import Settings
from scripts.matcher.build_rarity import rows

Address = dict[str, str]
Change = Callable[[Address], Address | None]

_FIELDS = ("number", "street", "city", "province", "postcode")
_LEFT_OUT_BY_NAME = {"number": 0.7, "street": 0.2}
_LEFT_OUT = {"postcode": 0.2, "city": 0.12, "province": 0.5}
# The chance that a given other town, or part of the town, has the same street too.
_RECURS = {Level.COMMON_STREET: 1.0, Level.USUAL_STREET: 0.25, Level.SILENT: 0.02}
_REACHES = {
    Level.LOW_NUMBER: 1.0,
    Level.MIDDLE_NUMBER: 0.3,
    Level.SILENT: 0.08,
}  # the chance that it has the number too
_SOME = 40  # of a list that is searched for a neighbour
_KEYBOARD = "qwertyuiop asdfghjkl zxcvbnm"


class Country:
    def __init__(self, code: str, data: Path, rng: random.Random) -> None:
        self.code, self.rng, self.rules, self.fields = code, rng, rules_of(code), Fields(Settings())
        self.vocabulary = self.fields.vocabulary(code)
        found = rows(data / "addresses" / "train", f"{code.lower()}.jsonl.gz")
        self.addresses = [
            {field: row[field] for field in _FIELDS if field in row}
            for _, row in found
            if row.keys() >= {"number", "street", "city", "postcode"}
        ]
        listed = [row for _, row in rows(data / "gazetteer", f"{code.lower()}.tsv.gz") if row["city"]]
        self.postcodes_of, self.towns_of = (
            _grouped(listed + self.addresses, "city", "postcode"),
            _grouped(listed, "postcode", "city"),
        )
        self.postcodes = sorted(self.towns_of)
        self.near_towns = _neighbours({row["city"]: row["city"].lower().replace("-", " ") for row in listed})
        self.near_streets = _neighbours({one["street"]: self._name(one) for one in self.addresses})

    def slips(self) -> dict[Change, float]:
        return {
            dict: 70,
            self.typo("street", self.swapped): 3,
            self.typo("street", self.dropped): 2.5,
            self.typo("street", self.next_key): 1.5,
            self.typo("street", self.any_letter): 0.6,
            self.typo("city", self.swapped): 1.5,
            self.typo("city", self.dropped): 1.5,
            self.typo("city", self.next_key): 1,
            self.typo("street", lambda word: word[: self.rng.choice((1, 1, 2, 4))], first_words=True): 3,
            self.typo("street", lambda word: word[0] + word[1:].translate(dict.fromkeys(b"aeiou"))): 0.5,
            self.typo("street", lambda _: "", first_words=True): 2 if self.vocabulary.short_names else 6,
            self.without_type: 0.4 if self.rules.types_required else 5,
            self.without_first_name: 25,
            self.without_direction: 6,
            self.respaced: 4,
            self.with_district: 5,
            self.town_with_district: 2,
            self.town_shortened: 4,
            self.hamlet: 2,
            self.town_of_postcode: 1.5,
            self.mistyped_postcode: 0.8,
            self.postcode_of_town: 2.5,
            self.hamlet_with_postcode: 0.3,
            self.in_range: 2,
            self.in_list: 0.5,
            self.with_building_part: 30,
            self.with_one_number: 25,
            self.with_usual_type: 1,
            self.with_other_street: 8,
        }

    def moves(self) -> dict[Change, float]:
        return {
            self.in_same_town(self.near_street): 16,
            self.in_same_town(self.typo("street", self.any_letter)): 0.6,
            self.in_same_town(self.typo("street", self.dropped)): 0.3,
            self.in_same_town(self.without_direction): 10,
            self.in_same_town(self.without_type): 1.2 if self.rules.types_required else 0.15,
            self.next_door(self.near_street): 9,
            self.in_same_town(self.with_other_street): 2,
            self.next_door(self.with_building_part): 0.2,
            self.next_door(self.with_one_number): 0.1,
            self.next_door(self.with_usual_type): 0.1,
            self.in_same_town(self.in_range): 0.8,
            self.if_street_recurs(self.other_town): 0.3,
            self.if_street_recurs(self.near_town, least=0.4): 10,
            self.if_street_recurs(self.postcode_of_town): 0.08 if self.rules.unique_streets else 11,
            self.if_street_recurs(self.other_village(self.town_of_postcode), least=0.05): 10,
            self.if_street_recurs(self.town_nearby): 2,
            self.if_street_recurs(self.hamlet_with_postcode): 1,
            self.if_street_recurs(self.other_village(self.hamlet)): 1.5,
        }

    def typo(self, field: str, edit: Callable[[str], str], first_words: bool = False) -> Change:
        def change(address: Address) -> Address | None:
            words, name = address[field].lower().replace("-", " ").split(), self._name(address).split()
            vocabulary = self.vocabulary
            own = [
                i
                for i, w in enumerate(words)
                if len(w) > 3 and w.isalpha() and vocabulary.fold(w) not in vocabulary.kinds
            ]
            if first_words:
                own = own[:-1] if len(name) > 1 else []
            if not own:
                return None
            index = self.rng.choice(own)
            words[index] = edit(words[index])
            return address | {field: " ".join(words)}

        return change

    def swapped(self, word: str) -> str:
        i = self.rng.randrange(1, len(word) - 1)
        return (
            word[:i] + (word[i + 1] + word[i] if self.rng.random() < 0.6 else word[i] + word[i : i + 2]) + word[i + 2 :]
        )

    def dropped(self, word: str) -> str:
        i = self.rng.randrange(1, len(word))
        return word[:i] + word[i + 1 :]

    def next_key(self, word: str) -> str:
        i = self.rng.randrange(len(word))
        return word[:i] + (_KEYBOARD[_KEYBOARD.find(word[i]) - 1].strip() or "e") + word[i + 1 :]

    def any_letter(self, word: str) -> str:
        i = self.rng.randrange(len(word))
        return word[:i] + self.rng.choice(string.ascii_lowercase) + word[i + 1 :]

    def without_type(self, address: Address) -> Address | None:
        street = self.fields.street(address["street"].lower(), self.code)
        return address | {"street": f"{street.direction} {street.name}"} if street.kind else None

    def without_first_name(self, address: Address) -> Address | None:
        street, vocabulary = self.fields.street(address["street"].lower(), self.code), self.vocabulary
        first, _, rest = street.name.partition(" ")
        is_left_out = first in vocabulary.titles or (is_first_name(first, vocabulary) and not vocabulary.short_names)
        return address | {"street": f"{street.direction} {rest} {street.kind}"} if rest and is_left_out else None

    def without_direction(self, address: Address) -> Address | None:
        street = self.fields.street(address["street"].lower(), self.code)
        return address | {"street": f"{street.name} {street.kind}"} if street.direction else None

    def respaced(self, address: Address) -> Address | None:
        words = self._name(address).split()
        kind = self.fields.street(address["street"].lower(), self.code).kind
        name = "".join(words) if self.rng.random() < 0.6 else " ".join(reversed(words))
        return address | {"street": f"{name} {kind}"} if len(words) > 1 else None

    def in_range(self, address: Address) -> Address | None:
        number = address["number"]
        if not (number.isdecimal() and (first := int(number) - self.rng.choice((0, 0, 2))) > 0):
            return None
        return address | {"number": f"{first}-{first + 2}"}

    def in_list(self, address: Address) -> Address | None:
        number = address["number"]
        return address | {"number": f"{number};{int(number) + 2};{int(number) + 4}"} if number.isdecimal() else None

    def with_building_part(self, address: Address) -> Address | None:
        """One of those that are as often left out."""
        field, part = self.rng.choice(
            [*[("number", " литера А")] * 5, ("number", " корпус 1"), ("number", "/24"), ("street", " В.О.")]
        )
        return (
            address | {field: address[field] + part}
            if self.rules.building_parts and address["number"].isdecimal()
            else None
        )

    def with_one_number(self, address: Address) -> Address | None:
        numbers = address["number"].split("/")
        return address | {"number": self.rng.choice(numbers)} if self.rules.dual_numbers and len(numbers) == 2 else None

    def with_usual_type(self, address: Address) -> Address | None:
        street = self.fields.street(address["street"].lower(), self.code)
        return (
            address | {"street": f"{street.direction} {street.name} St"}
            if street.direction and self.rules.optional_directions
            else None
        )

    def with_district(self, address: Address) -> Address:
        return address | {"district": self._made_up_name()}

    def town_with_district(self, address: Address) -> Address:
        return address | {"city": f"{address['city']} {self._made_up_name()}"}

    def town_shortened(self, address: Address) -> Address | None:
        first, *others = address["city"].replace("-", " ").split()
        return address | {"city": first} if others and len(first) > 4 else None

    def hamlet(self, address: Address) -> Address:
        return address | {"city": self._made_up_name()}

    def hamlet_with_postcode(self, address: Address) -> Address:
        return self.hamlet(self.town_nearby(address) or address)

    def town_nearby(self, address: Address) -> Address | None:
        postcode = self.postcodes[max(0, bisect_left(self.postcodes, address["postcode"]) - self.rng.randint(1, 6))]
        return self.town_of_postcode(address | {"postcode": postcode})

    def town_of_postcode(self, address: Address) -> Address | None:
        return self._other(address, "city", self.towns_of.get(address["postcode"], []))

    def postcode_of_town(self, address: Address) -> Address | None:
        return self._other(address, "postcode", self.postcodes_of.get(address["city"], []))

    def mistyped_postcode(self, address: Address) -> Address:
        code, i = address["postcode"], self.rng.randrange(len(address["postcode"]))
        return address | {"postcode": code[:i] + self.rng.choice(string.digits) + code[i + 1 :]}

    def near_street(self, address: Address) -> Address | None:
        """The nearest real name. It keeps its own type, so that a type can be all that differs."""
        moved = self._other(address, "street", self.near_streets(address["street"]))
        if moved and not self.vocabulary.short_names:
            short, long = sorted(map(self._name, (address, moved)), key=len)
            if long.endswith(f" {short}") and self.rng.random() < 0.85:  # a town honours a person once
                return None
        return moved

    def other_town(self, address: Address) -> Address:
        return self.rng.choice(self.addresses) | {
            field: address[field] for field in ("name", "number", "street") if field in address
        }

    def near_town(self, address: Address) -> Address | None:
        moved = self._other(address, "city", self.near_towns(address["city"]))
        return moved and moved | {"postcode": self.rng.choice(self.postcodes_of[moved["city"]]), "province": ""}

    def other_village(self, change: Change) -> Change:
        return lambda address: change(address) if self.rules.postcode_covers in ("villages", "towns") else None

    def in_same_town(self, change: Change) -> Change:
        """Another street of the town mostly has another postcode, and may not reach a high number."""

        def move(address: Address) -> Address | None:
            moved = change(address) if self._reaches(address) else None
            if moved and self.rng.random() < 0.85:
                return self.postcode_of_town(moved) or (moved if self.rng.random() < 0.3 else None)
            return moved

        return move

    def next_door(self, change: Change) -> Change:
        """Streets that are named alike are often built together, and numbered alike."""
        return lambda address: change(address) if self.vocabulary.short_names or self._reaches(address) else None

    def if_street_recurs(self, change: Change, least: float = 0) -> Change:
        def move(address: Address) -> Address | None:
            chance = max(least, _RECURS[street_rarity(self._name(address), self.code)])
            return change(address) if self.rng.random() < chance and self._reaches(address) else None

        return move

    def some_address(self) -> Address:
        address = self.rng.choice(self.addresses)
        if self.rules.named_houses and self.rng.random() < 0.3:
            return address | {"name": f"{self._made_up_name()} {self.rng.choice(('House', 'Cottage', 'Farm'))}"}
        return address

    def with_other_street(self, address: Address) -> Address | None:
        """A house on a corner, that has a name or its number in the town's register."""
        is_known = "name" in address or (self.rules.dual_numbers and len(address["number"].partition("/")[0]) > 2)
        return address | {"street": self.rng.choice(self.addresses)["street"]} if is_known else None

    def typed(self, address: Address) -> Address:
        if "name" in address:
            address = {
                field: text for field, text in address.items() if self.rng.random() >= _LEFT_OUT_BY_NAME.get(field, 0)
            }
        return {field: text for field, text in address.items() if self.rng.random() >= _LEFT_OUT.get(field, 0)}

    def _reaches(self, address: Address) -> bool:
        return self.rng.random() < _REACHES[number_rarity(self.fields.number(address["number"], self.code).stems)]

    def _name(self, address: Address) -> str:
        return self.fields.street(address["street"].lower(), self.code).name

    def _other(self, address: Address, field: str, values: list[str]) -> Address | None:
        value = self.rng.choice(values) if values else address[field]
        return address | {field: value} if value != address[field] else None

    def _made_up_name(self) -> str:
        first, second = (self.rng.choice(self.addresses)["city"].split()[0] for _ in range(2))
        return first[:4] + second[-5:].lower()


def pairs(data: Path, country: str, count: int, seed: int) -> Iterator[tuple[Address, Address, bool]]:
    """Two addresses, and whether they are one place. Of `count` tries, a change that does not apply gives none."""
    rng = random.Random(f"{seed} {country}")
    world = Country(country, data, rng)
    slips, moves = world.slips(), world.moves()
    changes = [*((change, True) for change in slips), *((change, False) for change in moves)]
    first_changes = rng.choices(changes, [*slips.values(), *moves.values()], k=count)
    for (change, is_same), slip in zip(
        first_changes, rng.choices(list(slips), list(slips.values()), k=count), strict=True
    ):
        address = world.some_address()
        if other := change(address):
            yield world.typed(address), world.typed(slip(other) or other), is_same


def _grouped(addresses: list[Address], key: str, value: str) -> dict[str, list[str]]:
    groups = defaultdict(set)
    for address in addresses:
        groups[address[key]].add(address[value])
    return {key: sorted(values) for key, values in groups.items()}


def _neighbours(names: dict[str, str]) -> Callable[[str], list[str]]:
    """Finds the texts whose name is a text's own but for a letter or a word."""
    by_key = defaultdict(list)
    for text, name in names.items():
        for key in _shortenings(name):
            by_key[key].append(text)

    @cache
    def near(text: str) -> list[str]:
        name = names.get(text, "")
        found = (
            (key, other)
            for key in _shortenings(name)
            for other in by_key[key][:_SOME]
            if names[other].replace(" ", "") != name.replace(" ", "")
        )
        return sorted({other for key, other in found if key in (name, names[other]) or len(key) == len(name) - 1})

    return near


def _shortenings(name: str) -> set[str]:
    words = name.split()
    without_word = (" ".join(words[:i] + words[i + 1 :]) for i in range(len(words)))
    return {name, *(name[:i] + name[i + 1 :] for i in range(len(name))), *without_word, *words[:1]} - {""}
