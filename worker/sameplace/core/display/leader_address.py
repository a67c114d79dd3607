"""The address on a cluster's answers. It is laid out when the leader changes, and stored as an edit of its label."""

from collections.abc import Callable
from functools import partial
from operator import attrgetter, ge

from msgspec.structs import replace
from rapidfuzz.distance import Postfix, Prefix

from sameplace.core.addresses.place import Place
from sameplace.core.addresses.text import fold
from sameplace.core.display.layout import Address, shown_postcode, shown_province, shown_street
from sameplace.core.display.parts import Parts, street_parts
from sameplace.core.display.spelling import is_latin, local_town
from sameplace.core.matching.leaders import has_keys_of
from sameplace.core.matching.rarity import commonness, street_key, town_key
from sameplace.core.storage.rows import LabelEdit, Leader

_Choice = tuple[int, int, int, int]  # as `LabelEdit.shown`
_RarityKey = Callable[[str], str] | None
_PartKey = Callable[[Parts], str]
_FIRSTS: _Choice = (0, 0, 0, 0)
_MOST_VOTES = 4  # for one leader, so that a lasting minority costs nothing
_STREET, _TOWN, _POSTCODE = attrgetter("street_key"), attrgetter("town_key"), attrgetter("postcode_key")


def address_of(leader: Leader) -> str:
    label, edit = leader.label, leader.address
    return f"{label[: edit.start]}{edit.text}{label[edit.end :]}" if edit else label


def with_address(leader: Leader, place: Place, before: Leader | None = None) -> Leader:
    """For a leader that has just learned the place. It keeps its street and town as spelt, and takes what it lacked."""
    street = town = ""
    choice = None
    if before and (edit := before.address):
        old, choice = address_of(before), edit.shown
        town = old[edit.town_start : edit.town_end]
        if not _adds_to_street(place, before):
            street = old[edit.street_start : edit.street_end]
            if (town or not place.town) and _area(before) == _area(leader) and before.label == leader.label:
                return leader
        elif place.street in leader.streets[1:] or (choice and place.street):
            choice = leader.streets.index(place.street), *(choice or _FIRSTS)[1:]
    street = street or _street_of(place, leader.country)
    return _laid_out(leader, street, town or _town_of(place, leader.country, street), choice)


def agrees(leader: Leader, place: Place) -> bool:
    """Quickly, for most records: the place has no other value than the address shows, nor accents that it lacks."""
    if not (edit := leader.address):
        return True
    if _has_other_value(leader, place, edit.shown or _FIRSTS):
        return False
    if not (leader.label.isascii() and edit.text.isascii()):
        return True
    return place.components.get("street", "").isascii() and place.components.get("city", "").isascii()


def calls_for_vote(leader: Leader, place: Place) -> bool:
    """Whether `with_spelling_of` is likely to ask for one."""
    choice = (leader.address and leader.address.shown) or _FIRSTS
    return _has_other_value(leader, place, choice) and choice[3] < _MOST_VOTES and has_keys_of(leader, place)


def with_spelling_of(leader: Leader, place: Place, vote: Callable[[], Parts] | None) -> Leader | None:
    """The leader with those of a member's parts that are better than its own, or None where nothing changes.

    `vote` gives the members' best parts. Before any vote, a known name wins over one never seen. Only what the leader
    has learned can win, since it unlearns that when the records are erased.
    """
    if not ((edit := leader.address) and has_keys_of(leader, place)):
        return None
    street_at, town_at, postcode_at, votes = before = edit.shown or _FIRSTS
    country, old = leader.country, address_of(leader)
    street = old_street = old[edit.street_start : edit.street_end]
    town = old_town = old[edit.town_start : edit.town_end]

    best: Parts | None = None

    def wins(ours: str, shown: str, key: _RarityKey, chosen: _PartKey) -> bool:
        nonlocal votes, best
        if ours == shown:
            return False
        if vote and votes < _MOST_VOTES:
            votes, best = votes + 1, best or vote()
            return ours == chosen(best)
        return key is not None and not (votes or commonness(key(shown))) and commonness(key(ours)) > 0

    is_whole = (place.kind, place.direction) == (leader.kind, leader.direction) and (place.number or not leader.numbers)
    if is_whole and place.street and wins(place.street, leader.streets[street_at], street_key, _STREET):
        street, street_at = _street_of(place, country), leader.streets.index(place.street)
    elif street.isascii() and not place.components.get("street", "").isascii():
        street = _with_accents(street, _street_of(place, country))
    if place.town and wins(place.town, leader.towns[town_at], partial(town_key, country), _TOWN):
        town, town_at = _town_of(place, country, street), leader.towns.index(place.town)
    elif town.isascii() and not place.components.get("city", "").isascii():
        town = _with_accents(town, _town_of(place, country, street))
    if vote and place.postcode and wins(place.postcode, leader.postcodes[postcode_at], None, _POSTCODE):
        postcode_at = leader.postcodes.index(place.postcode)
    choice = street_at, town_at, postcode_at, votes
    return None if (street, town, choice) == (old_street, old_town, before) else _laid_out(leader, street, town, choice)


def _has_other_value(leader: Leader, place: Place, choice: _Choice) -> bool:
    streets, towns, postcodes = leader.streets, leader.towns, leader.postcodes
    return (
        (len(streets) > 1 and place.street != streets[choice[0]] and place.street != "")
        or (len(towns) > 1 and place.town != towns[choice[1]] and place.town != "")
        or (len(postcodes) > 1 and place.postcode != postcodes[choice[2]] and place.postcode != "")
    )


def _street_of(place: Place, country: str) -> str:
    name, number, street, _ = street_parts(place)
    return shown_street(name, number, street, country)


def _town_of(place: Place, country: str, street: str) -> str:
    return local_town(place.components.get("city", ""), place.town, country, is_latin(street))


def _with_accents(shown: str, typed: str) -> str:
    return typed if not typed.isascii() and is_latin(typed) and fold(typed) == fold(shown) else shown


def _laid_out(leader: Leader, street: str, town: str, choice: _Choice | None) -> Leader:
    country = leader.country
    postcode = shown_postcode(_postcode(leader, choice), country) if leader.postcodes else ""
    province = leader.province and shown_province(leader.province, country, is_latin(street))
    line = Address(street, "", town, province, postcode, country).one_line()
    return replace(leader, address=_edit(leader.label, line, street, town, choice))


def _postcode(leader: Leader, choice: _Choice | None) -> str:
    """The chosen one, unless another is longer."""
    codes = leader.postcodes
    return codes[0] if len(codes) == 1 else max(codes[choice[2] if choice else 0], *codes, key=len)


def _area(leader: Leader) -> tuple[object, ...]:
    return leader.postcodes, leader.province, leader.country


def _adds_to_street(place: Place, leader: Leader) -> bool:
    ours = (place.number != "", place.street != "", place.kind != "", place.direction != "")
    theirs = (leader.numbers != (), leader.streets != (), leader.kind != "", leader.direction != "")
    return ours != theirs and all(map(ge, ours, theirs))


def _edit(label: str, line: str, street: str, town: str, choice: _Choice | None) -> LabelEdit:
    street_start, town_start = line.find(street), line.rfind(town)
    if town_start < 0:  # the layout has a town of its own
        town_start, town = 0, ""
    start = Prefix.similarity(label, line)
    kept = Postfix.similarity(label[start:], line[start:])
    text = line[start : len(line) - kept]
    return LabelEdit(
        start,
        len(label) - kept,
        text,
        street_start,
        street_start + len(street),
        town_start,
        town_start + len(town),
        choice,
    )
