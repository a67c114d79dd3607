"""A village or district that the parser read as a tenant or a note. As a district, it tells two places apart."""

from collections.abc import Mapping, Sequence

from sameplace.core.addresses.countries import rules_of
from sameplace.core.addresses.fields import Fields
from sameplace.core.addresses.houses import is_firm
from sameplace.core.addresses.roles import Subpart
from sameplace.core.addresses.strays import is_unit_word
from sameplace.core.matching.rarity import commonness, town_key
from sameplace.core.matching.spelling import is_first_name

_MOST_WORDS = 3


def village_label(
    components: Mapping[str, str], subparts: Sequence[Subpart], country: str, fields: Fields, name_trails: bool
) -> str:
    """`name`, `note` or nothing. Without a number a name is the place's own, and is compared as it is.

    A unit's word goes the same way, and then on from the district to the unit.
    """
    has_number = "number" in components and all(subpart.sublabel != "no_number" for subpart in subparts)
    if "district" in components or rules_of(country).block_numbers or not (has_number or "po_box" in components):
        return ""
    for label in ("name", "note"):
        text = components.get(label, "").lower()
        if not 0 < len(text.split()) <= _MOST_WORDS:
            continue
        sublabels = [subpart.sublabel for subpart in subparts if subpart.label == label]
        if label == "note":
            if (
                not sublabels
                and commonness(town_key(country, fields.town(text, country)[0]))
                and not is_unit_word(text)
            ):
                return label
        elif "po_box" in components:
            return label if text.endswith((" station", " stn")) else ""  # the box's post office
        elif is_unit_word(text) or _may_be_area(text, sublabels, country, fields, name_trails):
            return label
    return ""


def as_district(components: Mapping[str, str], label: str) -> dict[str, str]:
    return {"district" if own == label else own: text for own, text in components.items()}


def _may_be_area(text: str, sublabels: list[str], country: str, fields: Fields, name_trails: bool) -> bool:
    """By its place in the line, or its first word: Hay Riad. English lines often have a firm after the street."""
    if sublabels not in (["firm"], ["person"]) or is_firm(text):
        return False
    vocabulary = fields.vocabulary(country)
    first, _, rest = vocabulary.fold(text).partition(" ")
    if sublabels == ["person"]:  # nobody's first name is Upper, but Klein Peter has his surname first
        return name_trails and first in vocabulary.contrasts and not is_first_name(rest, vocabulary)
    if name_trails and not (rest and vocabulary.short_names):
        return True
    return first not in vocabulary.fillers and vocabulary.without_area_words(f"{first} x") == "x"
