"""Comparing streets."""

from functools import lru_cache

from sameplace.core.addresses.countries import rules_of
from sameplace.core.addresses.place import PO_BOX, Place
from sameplace.core.addresses.streets import same_kind
from sameplace.core.addresses.vocabulary import Vocabulary, standard_vocabulary
from sameplace.core.matching.method import Finding
from sameplace.core.matching.spelling import UNLIKELY_TYPO, name_similarity, typo_similarity
from sameplace.core.storage.rows import Leader

SAME = Finding(1, "same street")
SAME_AS_LEARNED = Finding(0.99, "same street")
BOTH_BOXES = Finding(1, "both PO boxes")
NEITHER = Finding(1, "no street")
ONE_MISSING = Finding(0.9, "street missing")
NOT_A_BOX = Finding(0, "only one is a PO box")
DIFFERENT = Finding(0, "different streets")
DIFFERENT_KIND = Finding(0, "different street types")
DIFFERENT_DIRECTION = Finding(0, "different directions")


def compare_streets(place: Place, leader: Leader) -> Finding:
    if place.street in leader.streets and place.kind == leader.kind and place.direction == leader.direction:
        return BOTH_BOXES if place.street == PO_BOX else SAME if place.street == leader.streets[0] else SAME_AS_LEARNED
    if (place.street == PO_BOX) != (PO_BOX in leader.streets):
        return NOT_A_BOX
    if not place.street or not leader.streets:
        return ONE_MISSING if place.street or leader.streets else NEITHER
    rules = rules_of(place.country)
    vocabulary = standard_vocabulary(rules.languages)
    if place.direction and leader.direction and place.direction != leader.direction:
        return DIFFERENT_DIRECTION
    if place.kind and leader.kind and not same_kind(place.kind, leader.kind, vocabulary):
        return DIFFERENT if rules.exact_names else DIFFERENT_KIND
    if place.street in leader.streets:
        similarity, note = 1.0, "same street"
    elif rules.exact_names and not any(_glued(place.street) == _glued(street) for street in leader.streets):
        return DIFFERENT
    else:
        similarity, note = _compare_names(place, leader, vocabulary)
    if not similarity:
        return _finding(0, note)
    if bool(place.kind) != bool(leader.kind):
        similarity, note = similarity * _without_kind(place, leader, note, vocabulary), f"{note}, type missing"
    if bool(place.direction) != bool(leader.direction):
        # "E 7th" and "7th Avenue" each lack what the other has.
        crosswise = bool(place.kind) != bool(leader.kind) and bool(place.kind) != bool(place.direction)
        similarity, note = similarity * (0.8 if crosswise else 0.94), f"{note}, direction missing"
    return _finding(round(similarity, 2), note)


def _without_kind(place: Place, leader: Leader, note: str, vocabulary: Vocabulary) -> float:
    if rules_of(place.country).inward_codes and place.postcode not in leader.postcodes:
        return 0.7  # Queen's Gate and Queen's Gate Gardens are neighbours
    if vocabulary.endings.kinds and "without" in note:
        return 0.7  # Am Bahnhof is not Bahnhofstraße
    return 0.98 if not vocabulary.plain_kinds or (place.kind or leader.kind) in vocabulary.plain_kinds else 0.92


def _compare_names(place: Place, leader: Leader, vocabulary: Vocabulary) -> tuple[float, str]:
    same_postcode = place.postcode in leader.postcodes
    scored = [name_similarity(place.street, street, vocabulary, same_postcode) for street in leader.streets]
    similarity, how = max(scored)
    # Each spelling that the leader holds must still be recognisable, or it would drift from name to name.
    if not all(
        score or _are_near(place.street, street) for (score, _), street in zip(scored, leader.streets, strict=True)
    ):
        similarity, how = min(scored)
    if similarity <= UNLIKELY_TYPO and (whole := _whole_similarity(place, leader, vocabulary)):
        return whole, "street written differently"
    return similarity, f"street {how}"


def _whole_similarity(place: Place, leader: Leader, vocabulary: Vocabulary) -> float:
    """For a type or direction that one side has inside its name: Strandvje and Strand|vej, Westend and W|End."""
    if bool(place.kind) == bool(leader.kind) and bool(place.direction) == bool(leader.direction):
        return 0
    ours = _whole(place.street, place.kind if not leader.kind else "", place.direction, leader.direction, vocabulary)
    theirs = _whole(
        leader.streets[0], leader.kind if not place.kind else "", leader.direction, place.direction, vocabulary
    )
    if _digits(place.street) != _digits(leader.streets[0]):
        return 0
    return max(0.95 if one == other else typo_similarity(one, other) for one in ours for other in theirs)


def _whole(name: str, kind: str, direction: str, other_direction: str, vocabulary: Vocabulary) -> list[str]:
    spelt = [word for word, short in vocabulary.directions.items() if short == direction and word != direction]
    before = spelt[0] if spelt and not other_direction else ""
    kinds = [ending for ending, canonical in vocabulary.endings.kinds.items() if canonical == kind] or [kind]
    return [_glued(before + name + kind if vocabulary.kind_comes_last else kind + before + name) for kind in kinds]


def _are_near(a: str, b: str) -> bool:
    """Two typos of one name can be further apart than either is from the name."""
    return _digits(a) == _digits(b) and len(set(a) ^ set(b)) <= 2 and abs(len(a) - len(b)) <= 3


def _glued(name: str) -> str:
    return name.replace(" ", "")


def _digits(name: str) -> list[str]:
    return [character for character in name if character.isdigit()]


@lru_cache(maxsize=4096)
def _finding(similarity: float, note: str) -> Finding:
    return Finding(similarity, note)
