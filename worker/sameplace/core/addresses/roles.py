"""What the parser's sublabels change in the components that a place is made from.

Beside the parser's labels, the result can hold `building` (the `name` is one), `locker`, `person` (it may be one),
`lot`, `landmark`, `cross_street`, `second_street` and `site` (a building, where the district is part of the street).
People are otherwise left out: they would show in other records' answers.
"""

from collections.abc import Mapping, Sequence
from typing import Protocol

from sameplace.core.addresses.countries import Rules
from sameplace.core.addresses.houses import is_firm, without_salutation

PEOPLE = ("person", "care_of")


class Subpart(Protocol):
    @property
    def label(self) -> str: ...
    @property
    def sublabel(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


def with_roles(
    components: Mapping[str, str], subparts: Sequence[Subpart], rules: Rules, number_leads: bool
) -> dict[str, str]:
    parts, has_street_or_district = dict(components), "street" in components or "district" in components
    for subpart in subparts:
        sublabel, text = subpart.sublabel, subpart.text
        if subpart.label == "street":
            _part_street(parts, sublabel, text)
        elif sublabel in ("locker", "landmark") or (sublabel == "lot" and subpart.label == "number"):
            parts[sublabel] = text
        elif sublabel == "staircase" and text.isdigit() and "unit" in parts:  # the 2 of 70/2/11
            parts["unit"] = f"stair {text} door {parts['unit'].replace(text, '', 1)}"
        elif sublabel == "no_number" and parts.get("number") == text:
            del parts["number"]
        elif sublabel == "placeholder" and len(text) > len("N/A") and not has_street_or_district:
            parts.pop("number", None)  # "Unknown 1" is not house 1 of its town, but N/A only marks one field as empty
    if names := [subpart for subpart in subparts if subpart.label == "name"]:
        parts.pop("name", None)
        whole = _whole_names(names)
        _place_names(parts, [name for name in whole if name[0] not in PEOPLE], rules, number_leads)
        # Holly Mount can be a house or a shop as well as a person, and two houses must not become their street.
        if "street" in parts and not ("name" in parts or "number" in parts):
            for kind, text in whole:
                if kind in PEOPLE and (name := without_salutation(text)):
                    parts |= {"name": name, "person": text}
    if not ("name" in parts or "number" in parts):
        estates = (part.text for part in subparts if (part.label, part.sublabel) == ("district", "estate"))
        if estate := next(estates, ""):
            parts |= {"name": estate, "building": estate, "district": parts.get("district", "").replace(estate, "")}
    return parts


def _part_street(parts: dict[str, str], sublabel: str, text: str) -> None:
    before, found, after = parts.get("street", "").rpartition(text)
    if sublabel == "cross_street" and text[-1].isdigit() and after[:1].isalpha():  # cut short inside W 42nd St
        text, after = text + after, ""
    rest = f"{before} {after}".strip(" ,-/&;@")
    if not (found and rest) or (text.isdigit() and after[:1].isascii() and after[:1].isalpha()):  # the 2 of 2nd Cross
        return
    parts["street"] = rest
    if sublabel == "alley":  # the houses are numbered along the alley, and the street says where that is
        parts["street"] = text
        _add(parts, "district", rest)
    elif sublabel != "crossing":
        parts["cross_street" if sublabel == "cross_street" else "second_street"] = text


def _whole_names(names: Sequence[Subpart]) -> list[tuple[str, str]]:
    """Each name's sublabel and text. The parser can change its mind at a name's last word: "Glen Rosa" is one name."""
    whole: list[tuple[str, str]] = []
    for index, name in enumerate(names):
        if index and name.start - names[index - 1].end == 1 and " " not in name.text:
            sublabel, text = whole[-1]
            if " " not in text:
                whole[-1] = name.sublabel if sublabel == "person" else sublabel, f"{text} {name.text}"
                continue
            if {sublabel, name.sublabel} == {"person", "firm"}:
                whole[-1] = sublabel, f"{text} {name.text}"
                continue
        whole += [(name.sublabel, text.strip()) for text in name.text.split(",") if text.strip()]
    return whole


def _place_names(parts: dict[str, str], names: list[tuple[str, str]], rules: Rules, number_leads: bool) -> None:
    """One name is the place's. Those around it become its district, and a site's building becomes its unit."""
    firms, buildings, estates = (
        [text for kind, text in names if kind == own] for own in ("firm", "building", "estate")
    )
    around = buildings + estates
    has_own_name: object
    if "number" in parts:
        # In "12 Lotissement Les Vignes, chemin du Moulin" the number counts within the estate.
        has_own_name = (buildings and not number_leads) or (rules.named_houses and number_leads and around)
    elif "street" not in parts and len(firms + buildings) > 1:  # the last is most likely a street with no type
        around = [text for _, text in names]
        has_own_name = True
    elif _is_on_site(names, rules):
        _add(parts, "unit", f"building {names[-2][1]} door")
        around, has_own_name = [text for text in around if text != names[-2][1]], names[-1][0] == "building"
    else:
        has_own_name = buildings or (estates and ("unit" in parts or not firms))
    if has_own_name:
        parts["name"] = parts["building"] = around.pop(0)
    elif firms:
        parts["name"] = firms[-1]
    for text in around:
        _add(parts, "site" if rules.block_numbers and "street" in parts else "district", text)


def _is_on_site(names: list[tuple[str, str]], rules: Rules) -> bool:
    """Whether the last name is a site's, and the one before it a building there. A house can be read as a firm."""
    if len(names) < 2 or is_firm(names[-2][1]):
        return False
    return names[-1][0] == "firm" or (rules.named_houses and (names[-2][0], names[-1][0]) == ("firm", "building"))


def _add(parts: dict[str, str], label: str, text: str) -> None:
    parts[label] = f"{text}, {parts[label]}" if label in parts else text
