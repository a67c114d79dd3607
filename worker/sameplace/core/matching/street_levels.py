"""Comparing streets."""

from functools import lru_cache
from itertools import pairwise

from sameplace.core.addresses.countries import Rules, rules_of
from sameplace.core.addresses.memo import Memo
from sameplace.core.addresses.place import CROSSING, PO_BOX, Place
from sameplace.core.addresses.streets import same_kind
from sameplace.core.addresses.vocabulary import Vocabulary, standard_vocabulary
from sameplace.core.matching.left_overs import without_moved
from sameplace.core.matching.levels import Level
from sameplace.core.matching.number_levels import number_rarity
from sameplace.core.matching.rarity import commonness, country_key, street_key, word_key
from sameplace.core.matching.spelling import Alignment, Spelling, align, edit_between, is_first_name, is_known
from sameplace.core.storage.rows import Leader

StreetLevels = tuple[Level, Level, Level, Level]  # of the name, its left-over words, the type and the direction

_SILENT = Level.SILENT
_SAME = Level.SAME_STREET, _SILENT, _SILENT, _SILENT
_OF_SPELLING = {
    Spelling.SAME: Level.SAME_STREET,
    Spelling.SPACED: Level.STREET_SPACED,
    Spelling.REORDERED: Level.STREET_REORDERED,
    Spelling.ABBREVIATED: Level.STREET_ABBREVIATED,
    Spelling.SLIP: Level.STREET_SLIP,
    Spelling.TYPO: Level.STREET_TYPO,
    Spelling.UNKNOWN_TYPO: Level.STREET_UNKNOWN_TYPO,
    Spelling.VARIANT: Level.STREET_VARIANT,
    Spelling.LOOSE_TYPO: Level.STREET_LOOSE_TYPO,
    Spelling.LOOKALIKE: Level.STREET_LOOKALIKE,
}
_MISTAKEN_FOR_STREET = [{"street", kind} for kind in ("avenue", "road", "boulevard")]
_COMMON_WORD = 5
_USUAL_STREET, _COMMON_STREET = 2, 7


def compare_streets(place: Place, leader: Leader) -> StreetLevels:
    if place.street in leader.streets and place.kind == leader.kind and place.direction == leader.direction:
        return _alone(Level.BOTH_BOXES) if place.street == PO_BOX else _SAME
    if (place.street == PO_BOX) != (PO_BOX in leader.streets):
        return _alone(Level.NOT_A_BOX)
    if not place.street or not leader.streets:
        return _alone(Level.STREET_MISSING if place.street or leader.streets else Level.NO_STREET)
    if (place.kind == CROSSING) != (leader.kind == CROSSING):
        return _alone(Level.NOT_A_CROSSING)
    if place.second_street in leader.streets and place.street not in leader.streets:
        return _SAME
    rules = rules_of(place.country)
    vocabulary = standard_vocabulary(rules.languages)
    kind, direction = _compare_kinds(place, leader, rules, vocabulary), _compare_directions(place, leader, rules)
    if place.street in leader.streets:
        return Level.SAME_STREET, _SILENT, kind, direction
    if (kind is not _SILENT or direction is not _SILENT) and (whole := _compare_whole(place, leader, vocabulary)):
        return whole, _SILENT, _if_conflict(kind), _if_conflict(direction)
    if len(leader.streets) == 1:
        name, words = _compare_names(place, leader, leader.streets[0], rules, vocabulary)
    else:
        name, words = _compare_spellings(place, leader, rules, vocabulary)
    if name is Level.STREET_MOVED:  # the type and the direction may have moved too
        kind, direction = _if_conflict(kind), _if_conflict(direction)
    return name, words, kind, direction


def _street_rarity(name: str, country: str) -> Level:
    found = commonness(street_key(name))
    if found >= _COMMON_STREET or name in standard_vocabulary(rules_of(country).languages).common_streets:
        return Level.COMMON_STREET
    return _SILENT if found < _USUAL_STREET and commonness(country_key(country)) else Level.USUAL_STREET


street_rarity = Memo(50_000, _street_rarity)


def _if_conflict(level: Level) -> Level:
    return level if level in (Level.OTHER_TYPE, Level.OTHER_DIRECTION, Level.OTHER_STREET) else _SILENT


def _alone(level: Level) -> StreetLevels:
    return level, _SILENT, _SILENT, _SILENT


def _compare_kinds(place: Place, leader: Leader, rules: Rules, vocabulary: Vocabulary) -> Level:
    if place.kind and leader.kind:
        if same_kind(place.kind, leader.kind, vocabulary):
            return _SILENT
        if {place.kind, leader.kind} in _MISTAKEN_FOR_STREET and _is_on_grid(place, leader, rules):
            return Level.USUAL_TYPE
        return Level.OTHER_STREET if rules.compare_characters else Level.OTHER_TYPE
    if not (kind := place.kind or leader.kind):
        return _SILENT
    if rules.types_required or kind in vocabulary.side_kinds:
        return Level.REQUIRED_TYPE_MISSING
    return Level.TELLING_TYPE_MISSING if kind in vocabulary.telling_kinds else Level.TYPE_MISSING


def _is_on_grid(place: Place, leader: Leader, rules: Rules) -> bool:
    """A direction and a high number fix a point of a town's grid, where an uncommon name is not used twice.

    NE is a quarter of the town, and no side of a grid.
    """
    is_uncommon = place.street[0].isalpha() and street_rarity(place.street, place.country) is not Level.COMMON_STREET
    has_direction = rules.optional_directions and place.direction == leader.direction and len(place.direction) == 1
    return is_uncommon and has_direction and number_rarity(place.stems) is _SILENT


def _compare_directions(place: Place, leader: Leader, rules: Rules) -> Level:
    if place.direction == leader.direction:
        return _SILENT
    ours, theirs = set(place.direction.split()), set(leader.direction.split())
    if not (ours <= theirs or theirs <= ours) or ours == theirs:  # E 300 S is not S 300 E
        return Level.OTHER_DIRECTION
    if "".join(ours ^ theirs).strip("nsew"):
        return Level.QUARTER_MISSING
    return Level.DIRECTION_MISSING if rules.optional_directions else Level.ADDED_DIRECTION


def _compare_spellings(place: Place, leader: Leader, rules: Rules, vocabulary: Vocabulary) -> tuple[Level, Level]:
    """Each spelling that the leader holds must still be recognisable, or it would drift from name to name."""
    found = [_compare_names(place, leader, street, rules, vocabulary) for street in leader.streets]
    lost = (one for one, street in zip(found, leader.streets, strict=True) if _is_lost(one[0], place.street, street))
    return next(lost, None) or min(found, key=lambda one: (one[0].effect == "veto", one[1].rank, one[0].rank))


def _compare_names(
    place: Place, leader: Leader, street: str, rules: Rules, vocabulary: Vocabulary
) -> tuple[Level, Level]:
    found = align(place.street, street, vocabulary, rules.exact_names)
    if found.spelling is Spelling.REORDERED and _order_counts(place, leader, vocabulary):
        return Level.OTHER_STREET, _SILENT
    if not (found.ours or found.theirs):
        return _OF_SPELLING[found.spelling], _SILENT
    if not found.paired:  # London Road in Brighton is not Brighton Road in London
        return Level.STREET_NUMBERED if _has_digits(found) else Level.OTHER_STREET, _SILENT
    left = without_moved(found, place, leader)
    if not (left.ours or left.theirs) and not (found.ours and found.theirs):
        return Level.STREET_MOVED if found.spelling <= Spelling.SLIP else _OF_SPELLING[found.spelling], _SILENT
    if _has_digits(left):
        return Level.STREET_NUMBERED, _SILENT
    if (found.ours and found.theirs) or rules.exact_names:
        return Level.OTHER_STREET, _SILENT
    words, longer = left.ours or left.theirs, (place.street if left.ours else street).split()
    if not vocabulary.contrasts.isdisjoint(words) or (len(words[-1]) == 1 and words[-1] == longer[-1]):
        return Level.STREET_QUALIFIED, _SILENT
    if vocabulary.articles and words[0] == longer[0] and is_first_name(words[0], vocabulary):
        typed = place.components.get("street", ""), leader.label
        shorter, whole = reversed(typed) if left.ours else typed
        if _has_article(shorter, longer[-1], vocabulary) and not _has_article(whole, longer[-1], vocabulary):
            return Level.OTHER_STREET, _SILENT  # rue du Moulin is not rue Jean Moulin
    return _OF_SPELLING[found.spelling], _left_over(words, longer, vocabulary)


def _has_article(typed: str, word: str, vocabulary: Vocabulary) -> bool:
    return any(after == word and one in vocabulary.articles for one, after in pairwise(vocabulary.fold(typed).split()))


def _order_counts(place: Place, leader: Leader, vocabulary: Vocabulary) -> bool:
    """Oak Glen Dr is not Glen Oak Dr, nor Oak St & Elm Ave the corner of Oak Ave & Elm St."""
    is_named = vocabulary.short_names and place.street.replace(" ", "").isalpha()
    return place.kind == CROSSING or (is_named and place.kind == leader.kind != "")


def _left_over(words: tuple[str, ...], longer: list[str], vocabulary: Vocabulary) -> Level:
    names = [word for word in words if len(word) > 1 and word not in vocabulary.titles]
    if not names:
        return Level.WITHOUT_TITLE
    if len(words) == 2 and len(words[1]) == 1 and longer[:2] == list(words):  # Richard B. Russell
        return Level.WITHOUT_FIRST_NAME
    # Via Oberdan is Via Guglielmo Oberdan, but Park Road is not Victoria Park Road.
    if not vocabulary.short_names:
        is_one_name = longer[-1] not in words and longer[-1] in vocabulary.first_names  # Friedrich Wilhelm
        if not is_one_name and all(is_first_name(word, vocabulary) for word in names):
            return Level.WITHOUT_FIRST_NAME
        if longer[-1] not in words and not is_first_name(longer[-1], vocabulary):
            return Level.ONLY_SURNAME
    is_common = all(commonness(word_key(word)) >= _COMMON_WORD for word in names)
    return Level.WITHOUT_COMMON_WORDS if is_common else Level.WITHOUT_RARE_WORDS


def _compare_whole(place: Place, leader: Leader, vocabulary: Vocabulary) -> Level | None:
    """For a type or direction that one side has inside its name: Strandvje and Strand|vej, Westend and W|End."""
    ours = _whole(place.street, "" if leader.kind else place.kind, place.direction, leader.direction, vocabulary)
    theirs = _whole(leader.streets[0], "" if place.kind else leader.kind, leader.direction, place.direction, vocabulary)
    if ours.isdisjoint(theirs):
        edit = min(edit_between(one, other) for one in ours for other in theirs)
        has_type_inside = bool(place.kind) != bool(leader.kind) and edit <= Spelling.TYPO
        return _OF_SPELLING[edit] if has_type_inside else None
    return Level.STREET_SPACED if "".join(ours).isalpha() else None


def _whole(name: str, kind: str, direction: str, other_direction: str, vocabulary: Vocabulary) -> set[str]:
    before, kinds = _spelt_out(kind, "" if other_direction else direction, vocabulary)
    name = before + name
    return {(name + kind if vocabulary.kind_comes_last else kind + name).replace(" ", "") for kind in kinds}


@lru_cache(maxsize=2_000)
def _spelt_out(kind: str, direction: str, vocabulary: Vocabulary) -> tuple[str, list[str]]:
    """The direction's usual word, and the type's endings."""
    spelt = [word for word, short in vocabulary.directions.items() if short == direction and word != direction]
    endings = [ending for ending, canonical in vocabulary.endings.kinds.items() if canonical == kind]
    return max(spelt, key=lambda word: (commonness(word_key(word)), len(word)), default=""), endings or [kind]


def _is_lost(level: Level, ours: str, theirs: str) -> bool:
    """Two typos of one name can be further apart than either is from the name. Two known names are no typos."""
    words = set(ours.split()) ^ set(theirs.split())
    if level in (Level.STREET_LOOKALIKE, Level.OTHER_STREET) and all(len(w) == 1 or is_known(w) for w in words):
        return True
    are_near = len(set(ours) ^ set(theirs)) <= 2 and abs(len(ours) - len(theirs)) <= 3
    return level.effect == "veto" and not (level is Level.OTHER_STREET and are_near)


def _has_digits(found: Alignment) -> bool:
    return any(word[0].isdigit() for word in found.ours + found.theirs)
