"""House numbers in canonical form.

One number is `12`, `12a` or `73k1`. A form may also offer two: the dual `1200/46`, the range `21-23`, and `9~a`
whose part after `~` is as often left out (корпус 1, литера А, flat B in `24 B`).
A list is written as a range is. Anything else keeps its parts in order: `2.6.31`, `block34.lot8`.
"""

import re
from itertools import pairwise, product

from msgspec import Struct
from msgspec.structs import replace

from sameplace.core.addresses.countries import Rules
from sameplace.core.addresses.text import to_ascii
from sameplace.core.addresses.units import names_a_door, read_unit
from sameplace.core.addresses.vocabulary import Vocabulary, standard_vocabulary

_LONGEST_RANGE = 60
_MOST_TOKENS = 16
_TOKENS = re.compile(r"\d{1,12}|[a-z]+|[/-]")
_PLAIN_NUMBER = re.compile(r"[1-9][0-9]{0,11}").fullmatch
_ONE = r"(\d+)((?:quater|rosso|[a-z]{1,4})?)"
_ONE_NUMBER = re.compile(_ONE).fullmatch
_TWO_NUMBERS = re.compile(rf"{_ONE}([/ -]){_ONE}").fullmatch
_IS_HOUSE_LETTER = re.compile(r"[a-m]").fullmatch  # later ones end "No" and "Nr"
_SPACED_LETTER = re.compile(r"\d+ [a-z]").fullmatch
_STAIR = re.compile(r"([1-9]\d*) ([A-Z]) ?(\d*)").fullmatch
_HYPHENATED = re.compile(r"(\d{1,3}) ?[ -] ?(\d{2,4}) ?([a-z]?)").fullmatch
_LISTED = re.compile(r"(\d{1,6})([a-z]?)").findall
_ONLY_NUMBERS = re.compile(r"\d+[a-z]?(?:[,; -]+\d+[a-z]?)+").fullmatch
_HALF = re.compile(r"(?<=\d) 1/2\b|(?<=\d)\s*½")
_AND = re.compile(r"(?<=\d)\s*(?:&|\+|\b(?:and|to|und|et)\b)\s*(?=\d)")
_KILOMETRES = re.compile(r"\b((?:km|[kq]u?ilomet\w+|p\.? ?k)\W*\d+)[.,](\d{1,3})\b")
_THOUSANDS = re.compile(r"(\D*[1-9]\d?)\.(\d{3})").fullmatch
_LAST_CHOME = re.compile(r"(.*\d) (\d+)[ -]?chome").fullmatch
_BEFORE_SUFFIX = re.compile(r"(?<=\d)[ /-]+(?=[a-z]+\b)")
_AROUND_SIGN = re.compile(r" ?([/-])[ /-]*")
_LONE_LETTER = re.compile(r"(?<=\d)(?:[a-z]|k1)$")
_FIRST_UNIT = re.compile(r"(\w+)([/-])(\d.*)").fullmatch
_LAST_UNIT = re.compile(r"(\d+(?: ?[a-z])?)([/ -])(\d.*|i+|iv|hs?|huis|bg)").fullmatch
_TWO_AFTER_SLASH = re.compile(r"(\d+)/(\d+)").fullmatch
_BUILDING_PARTS = (
    (re.compile(r" (?:korpus|korp|kor|k) (?=\w)|^/(?=\d)"), "k"),
    (re.compile(r" (?:stroenie|str|s|c) (?=\d)"), "s"),
    (re.compile(r" (?:sooruzhenie|soor) (?=\d)"), "o"),
    (re.compile(r" (?:litera|liter|lit|stroenie) ?"), ""),
)
_OPTIONAL_PARTS = (
    (re.compile(r" (?:korpus|korp|kor|k) 1\b"), "~k1"),
    (re.compile(r" (?:stroenie|str|s|c) 1\b"), "~s1"),
    (re.compile(r" (?:litera|liter|lit|stroenie) ?a$"), "~a"),
)
# 20/24 stands on a corner and 50-52 on two plots; the first number is enough. 20/1 is more often a корпус.
_FURTHER_NUMBERS = re.compile(r"(\d+)(/(?:\d\d+|[5-9])|(?:-\d+)+)?(.*)").fullmatch
_WITH_FLAT = re.compile(r"(\d+(?: ?[a-z])?)(?:(?:-| k )(\d))?-(\d+)").fullmatch
_DIGITS = re.compile(r"\d+").findall
_LONGEST_PLOT_STEP = 10
_FLOORS = {"i": "1", "ii": "2", "iii": "3", "iv": "4"}
_LATIN_SUFFIXES = {"b": "bis", "t": "ter", "q": "quater"}
_SHORT_SUFFIXES = {"rosso": "r"}  # the red numbers of Italian shops


class Number(Struct, frozen=True, gc=False):
    form: str = ""
    stems: tuple[str, ...] = ("",)  # the digits of each number that it offers, for blocking keys
    unit: str = ""  # a flat that was written inside the number


def read_number(text: str, rules: Rules, hyphenated: bool = False) -> Number:
    """`hyphenated` says that the address is where 40-46 is one number."""
    if _PLAIN_NUMBER(text):
        return Number(text, (text,))
    plain = _AND.sub("-", _in_plain_digits(to_ascii(_HALF.sub(" half", text))))
    tokens = [token.lstrip("0") or "0" for token in _TOKENS.findall(plain)[:_MOST_TOKENS]]
    vocabulary = standard_vocabulary(rules.languages)
    if not rules.block_numbers and (plot := _plot(tokens, vocabulary)):
        return _number(plot.removeprefix("block") if rules.blocks_are_numbers else plot)
    if len(tokens) == 2 and tokens[0] in vocabulary.number_signs and _IS_HOUSE_LETTER(tokens[1]):  # Villa B
        return _number(tokens[1])
    if rules.unit_before_slash and tokens[:1] == ["u"]:  # U4 18 is 4/18
        tokens = [tokens[1], "/", tokens[2]] if len(tokens) == 3 else tokens[1:]
    while tokens and _is_sign(tokens, vocabulary):
        del tokens[0]
    if len(tokens) == 1:  # One Commerce Plaza
        tokens = [vocabulary.numerals.get(tokens[0], tokens[0])]
    if not any(token.isdigit() for token in tokens) or tokens == ["0"]:
        return Number()
    if rules.block_numbers:
        return _number(
            ".".join(token for token in tokens if token.isdigit() or (len(token) == 1 and token not in "/-f"))
        )
    if not (rules.building_parts or rules.sub_numbers) and (listed := _list(plain.strip())):
        return _number(listed)
    if rules.hyphenated_numbers and (parts := _HYPHENATED(plain.strip())):
        first, second, letter = parts.groups()
        if 2 in (len(first), len(second)) and (hyphenated or not _range_end(first, second)):
            return _number(f"{first.lstrip('0')}{second}{letter}")
    written = _AROUND_SIGN.sub(r"\1", " ".join(tokens)).strip("/-")
    written, unit = _without_unit(written, rules)
    if rules.building_parts:
        written, unit = _without_flat(written)
        return _number(_with_building_parts(written), unit)
    if rules.stair_letters and (stair := _STAIR(text.strip())):
        return _number(f"{stair[1]}~{stair[2].lower()}", f"stair {stair[2]} door {stair[3]}")
    if rules.flat_letters and _SPACED_LETTER(written) and " " in plain.strip():
        return with_flat_letter(*written.split())
    return _number(_form(_BEFORE_SUFFIX.sub("", written), rules), unit)


def beside_unit(number: Number, text: str, unit: str, rules: Rules) -> tuple[Number, str]:
    """For a number that seems to hold a flat, where a unit is given too. Returns the number and the whole unit."""
    flat, number = number.unit, replace(number, unit="")
    if read_unit(unit) == flat:  # 12/5 m. 5
        return number, unit
    if not names_a_door(unit):  # 12/5 Kat 2
        return number, f"{unit} door {flat}"
    if rules.stair_after_slash:
        return number, f"stair {flat} door {unit}"
    if rules.building_parts:  # 10-2, кв. 5
        return replace(read_number(text.replace("-", " k ", 1), rules), unit=""), unit
    return read_number(text, replace(rules, unit_after_slash=False)), unit  # 12/14 m. 5


def offered_numbers(form: str) -> tuple[str, ...]:
    """The single numbers that a form can stand for."""
    if form.isalnum():
        return (form,)
    fixed, *optional = form.split("~")
    endings = ["".join(parts) for parts in product(*(("", part) for part in optional))]
    return tuple(number + ending for number in fixed.replace("/", "-").split("-") for ending in endings)


def with_flat_letter(number: str, letter: str) -> Number:
    """The post office writes flat B at 24 as 24B, so either may be meant."""
    return _number(f"{number}~{letter}", letter)


def stems_of(form: str) -> tuple[str, ...]:
    """Without a lone letter, which may be a flat's or left out. A longer suffix stays: one site can have hundreds."""
    if form.isdigit():
        return (form,)
    numbers = (one.rstrip("a") or one for one in offered_numbers(form.partition("~")[0]))
    return tuple(dict.fromkeys(_LONE_LETTER.sub("", one) for one in numbers))


def _number(form: str, unit: str = "") -> Number:
    return Number(form, stems_of(form), unit)


def _in_plain_digits(plain: str) -> str:
    """Km 12,5 is km 12+500, 1.250 is 1250, and 8-1 2-chome is 2-8-1."""
    if found := _KILOMETRES.search(plain):
        metres = found[2].ljust(3, "0")
        return plain.replace(found[0], f"{found[1]} {metres}" if int(metres) else found[1])
    if found := _THOUSANDS(plain):
        return found[1] + found[2]
    return f"{found[2]}-{found[1]}" if (found := _LAST_CHOME(plain)) else plain


def _list(plain: str) -> str:
    """Neighbouring numbers that one building has, as in 7-9-11 or 88,86; or "" for another number."""
    if not _ONLY_NUMBERS(plain):
        return ""
    numbers = sorted({(int(digits), letter) for digits, letter in _LISTED(plain)[:_LONGEST_RANGE]})
    steps = [after - before for (before, _), (after, _) in pairwise(numbers)]
    is_even = all(step % 2 == 0 and step <= _LONGEST_RANGE for step in steps)
    is_list = ";" in plain or (is_even and (len(steps) > 1 or "," in plain))
    return "-".join(f"{digits}{letter}" for digits, letter in numbers) if is_list else ""


def _is_sign(tokens: list[str], vocabulary: Vocabulary) -> bool:
    """Whether the first token only says that a number follows. H-12 and N6W23001 have letters of their own."""
    if len(tokens[0]) == 1 and tokens[0].isalpha() and (tokens[1:2] == ["-"] or tokens[2:3] in (["e"], ["w"])):
        return False
    return tokens[0] in vocabulary.number_signs or tokens[0] in "/-"


def _plot(tokens: list[str], vocabulary: Vocabulary) -> str:
    """A number whose parts have words of their own, in one order however it was written; or "" for another number."""
    if vocabulary.plots.keys().isdisjoint(tokens):
        return ""
    words = [word for word in " ".join(tokens).replace("s / n", "").split() if word not in "/-"]
    parts: list[list[str]] = [[""]]
    for word, following in zip(words, [*words[1:], ""], strict=True):
        awaits_value = len(parts) > 1 and len(parts[-1]) == 1
        if word in vocabulary.plots and following and not (awaits_value and len(word) == 1):
            parts.append([vocabulary.plots[word]])
        elif word not in vocabulary.number_signs or len(word) == 1:
            parts[-1].append(word)
    return ".".join(sorted(part[0] + ".".join(part[1:]) for part in parts if part[1:])) if len(parts) > 1 else ""


def _without_flat(written: str) -> tuple[str, str]:
    """100-45 is flat 45, and 10-2-45 is flat 45 of корпус 2, but 8-10-12 is one building on three plots."""
    if not (found := _WITH_FLAT(written)):
        return written, ""
    steps = [int(after) - int(before) for before, after in pairwise(_DIGITS(written))]
    if "k" not in written and all(0 < step <= _LONGEST_PLOT_STEP and step % 2 == 0 for step in steps):
        return written, ""
    house, building, flat = found.groups()
    return f"{house} k {building}" if building else house, flat


def _with_building_parts(written: str) -> str:
    if not (found := _FURTHER_NUMBERS(written)):
        return _form(written, Rules())
    first, further, parts = found.groups("")
    optional = "~" + re.sub("[/-]", ".", further) if further else ""
    for pattern, mark in _OPTIONAL_PARTS:
        parts, count = pattern.subn("", parts, count=1)
        optional += mark * count
    for pattern, mark in _BUILDING_PARTS:
        parts = pattern.sub(mark, parts)
    parts = re.sub(r"[ /-]+", ".", re.sub(r"(?<=[a-z]) |[ /-]+(?=[a-z])", "", parts))
    return first + parts + optional


def _without_unit(written: str, rules: Rules) -> tuple[str, str]:
    if (rules.unit_before_slash or rules.unit_before_hyphen) and (
        first := _FIRST_UNIT(re.sub(r"(?<=\d) (?=[a-z]\b)|(?<=\b[a-z]) (?=\d)", "", written))
    ):
        unit, sign, number = first.groups()
        if rules.unit_before_slash if sign == "/" else rules.unit_before_hyphen:
            return number, unit
    if (rules.unit_after_slash or rules.unit_after_hyphen) and (last := _LAST_UNIT(written)):
        number, sign, unit = last.groups()
        is_range = not rules.sub_numbers and _is_dutch_range(number, unit)
        if rules.unit_after_slash if sign == "/" else rules.unit_after_hyphen and not is_range:
            if sign == "/" and not rules.stair_after_slash and (two := _TWO_AFTER_SLASH(unit)):  # 12/14/5
                return f"{number}/{two[1]}", two[2]
            return number, f"floor {_FLOORS[unit]}" if sign == "/" and unit in _FLOORS else _FLOORS.get(unit, unit)
    return written, ""


def _is_dutch_range(first: str, second: str) -> bool:
    return first.isdigit() and second.isdigit() and int(second) > 4 and 0 < int(second) - int(first) <= 20


def _form(written: str, rules: Rules) -> str:
    if one := _ONE_NUMBER(written):
        digits, suffix = one.groups()
        return digits + (_LATIN_SUFFIXES if rules.latin_suffixes else _SHORT_SUFFIXES).get(suffix, suffix)
    if two := _TWO_NUMBERS(written):
        first, first_suffix, sign, second, second_suffix = two.groups()
        if rules.dual_numbers and (sign != "-" or not _range_end(first, second)):
            return f"{first}{first_suffix}/{second}{second_suffix}"
        end = "" if rules.sub_numbers else _range_end(first, second)
        # 24/26 is a range, but 24/2 and 1/2 are houses behind 24 and 1.
        if end and (sign != "/" or rules.number_first or (int(first) > 2 and int(end) - int(first) <= 4)):
            return f"{first}{first_suffix}-{end}{second_suffix}"
    return re.sub(r"[ /-]+", ".", re.sub(r"(?<=[a-z])[ -](?=\d)", "", written))


def _range_end(first: str, second: str) -> str:
    """The last number of a plausible range, in full: 1333-45 ends at 1345."""
    end = first[: -len(second)] + second if len(first) > len(second) > 1 else second
    return end if 0 <= int(end) - int(first) <= _LONGEST_RANGE else ""
