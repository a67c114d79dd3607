"""The shipped model on the lines of subparts.txt, which are model-labelled and were never trained on."""

import re
from pathlib import Path

import numpy as np
import pytest

from sameplace_parser import LABELS, Subpart
from sameplace_parser.labels import SUBLABELS
from sameplace_parser.subparts import choose_subtags, find_possible_people, find_subparts
from sameplace_parser.tokens import tokenise

PART = re.compile(r"\[(\w+)(?:\.(\w+))? ([^]]+)\]")
WORDS = re.compile(r"\w+").findall
MARKED = Path(__file__).with_name("subparts.txt").read_text(encoding="utf-8").splitlines()


def is_read_right(parser, line):
    text, parts = PART.sub(r"\3", line), PART.findall(line)
    parse = parser.parse(text)
    labels = [(label, word) for start, end, label in parse.spans for word in WORDS(text[start:end])]
    sublabels = [(subpart.sublabel, word) for subpart in parse.subparts for word in WORDS(subpart.text)]
    return (labels, sublabels) == (
        [(label, word) for label, _, words in parts for word in WORDS(words)],
        [(sublabel, word) for _, sublabel, words in parts if sublabel for word in WORDS(words)],
    )


def test_nearly_every_line_is_read_wholly_right(parser):
    wrong = [line for line in MARKED if not is_read_right(parser, line)]
    assert len(wrong) <= 0.08 * len(MARKED), wrong


@pytest.mark.parametrize("line", [line for line in MARKED if re.search(r"\.(person|care_of|placeholder) ", line)])
def test_people_and_placeholders_are_always_read_right(parser, line):
    assert is_read_right(parser, line)


def test_an_email_address_is_a_contact(parser):
    [subpart] = parser.parse("5 Elm St, Boston, ann.lee@example.com").subparts
    assert subpart == Subpart("note", "contact", "ann.lee@example.com", 18, 37)


def scored(texts, *tokens):
    tags = np.array([LABELS.index(label) for label, _ in tokens])
    scores = np.log([[chances.get(sublabel, 1e-6) for sublabel in SUBLABELS] for _, chances in tokens], dtype="f")
    return tokenise(texts), tags, choose_subtags(tokenise(texts), tags, scores), scores


def found(texts, *tokens):
    subparts = find_subparts(*scored(texts, *tokens)[:3])
    return [[(subpart.sublabel, subpart.text, subpart.start) for subpart in own] for own in subparts]


def test_a_token_takes_only_a_sublabel_of_its_label():
    tokens = [("city", {"person": 0.9}), ("unit", {"": 0.6, "firm": 0.3, "floor": 0.1}), ("unit", {"door": 1})]
    assert found(["Ely", "", "3 B"], *tokens) == [[], [], [("floor", "3", 0), ("door", "B", 2)]]


def test_a_doubtful_name_stays_a_house_and_is_a_possible_person():
    doubtful = ("name", {"building": 0.4, "person": 0.6})
    assert found(["Rose Hill"], doubtful, doubtful) == [[("building", "Rose Hill", 0)]]
    assert find_possible_people(*scored(["Rose Hill"], doubtful, doubtful)) == [("name",)]


def test_a_word_that_may_be_a_persons_marks_its_label_in_its_own_text():
    person, house = ("name", {"person": 1}), ("name", {"building": 0.999, "person": 0.001})
    name, street = ("name", {"building": 0.9, "person": 0.1}), ("street", {"": 0.9, "care_of": 0.1})
    texts = ["a, b", "", "c d, e", "f"]
    marked = find_possible_people(*scored(texts, person, house, name, name, street, street))
    assert marked == [(), (), ("name", "street"), ("street",)]


def test_a_house_named_like_a_person_is_not_surely_a_house(parser):
    for name in ("Tom Field", "Holly Brooks", "Rose Hall"):
        parse = parser.parse(f"{name}, Fen Lane, Ely", "GB")
        assert "name" in parse.possible_people or {subpart.sublabel for subpart in parse.subparts} == {"person"}
    assert parser.parse("Mrs Ann Lee, Mill House, Fen Lane, Ely", "GB").possible_people == ()


def test_the_words_of_one_name_share_a_sublabel_unless_they_clearly_differ():
    house, person = ("name", {"building": 0.99, "person": 0.01}), ("name", {"person": 0.8, "building": 0.2})
    assert found(["Glen Rosa"], house, person) == [[("building", "Glen Rosa", 0)]]
    assert found(["Glen, Rosa"], house, person) == [[("building", "Glen", 0), ("person", "Rosa", 6)]]
    house, person = ("name", {"building": 1}), ("name", {"person": 1})
    assert found(["Smith Rosebank"], person, house) == [[("person", "Smith", 0), ("building", "Rosebank", 6)]]
