import random
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sameplace_parser import LABELS, SUBLABELS_OF, Parse
from sameplace_parser.fast_tagger import FastTagger
from sameplace_parser.manifest import SHIPPED_MODEL, read_model
from sameplace_parser.tokens import tokenise

PART = re.compile(r"\[(\w+) ([^]]+)\]")
MARKED = Path(__file__).with_name("addresses.txt").read_text(encoding="utf-8").splitlines()


def unmarked(line):
    country, _, marked = line.rpartition(": ")
    return PART.sub(r"\2", marked), country or None


TEXTS = [unmarked(line)[0] for line in MARKED]


@pytest.mark.parametrize("line", MARKED)
def test_the_shipped_model_reads(parser, line):
    assert parser.parse(*unmarked(line)).components == dict(PART.findall(line))


def test_a_chinese_municipality_is_one_city(parser):
    assert parser.parse("北京市海淀区中关村大街27号").components["city"] == "北京市"


def test_the_country_is_predicted_unless_it_is_given(parser):
    guessed, told, unheard_of = parser.parse_many(["Goethestraße 5, 80336 München"] * 3, [None, "at", "ZZ"])
    assert guessed.country == "DE"
    assert 0.9 < guessed.country_confidence <= 1
    assert (told.country, told.country_confidence) == ("AT", 1.0)
    assert (unheard_of.country, unheard_of.components) == ("ZZ", guessed.components)


def test_noise_is_read_with_less_confidence_than_an_address(parser):
    assert parser.parse("qx 7 zzv 19 kk 3 wq").confidence < 0.5 < parser.parse(TEXTS[0]).confidence


@pytest.mark.parametrize("text", ["", "   ", "🏠🏠", "\x00\x1b", ",.-", "\ud800"])
def test_a_text_without_words_has_no_components(parser, text):
    assert parser.parse(text) == Parse({}, [], 0.0, None, 0.0)


def test_offsets_count_code_points(parser):
    assert parser.parse("🏠 12 Main St").spans == [(2, 4, "number"), (5, 12, "street")]


def test_a_wrong_call_is_refused(parser):
    assert parser.parse_many([]) == []
    with pytest.raises(TypeError, match="sequence"):
        parser.parse_many("12 Main St")
    with pytest.raises(TypeError, match="index 1 is NoneType"):
        parser.parse_many(["a", None])
    with pytest.raises(ValueError, match="two-letter ISO code"):
        parser.parse("a", "Germany")
    with pytest.raises(ValueError, match="2 addresses came with 1 countries"):
        parser.parse_many(["a", "b"], ["US"])


pieces = st.sampled_from([*" ".join(TEXTS).split(), *'#№.,()"\n\u0301\u200b\ud800  '])
noise = st.one_of(st.text(max_size=1000), st.lists(pieces, max_size=40).map("".join))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(noise, max_size=4))
def test_any_text_gives_ordered_spans_of_itself(parser, texts):
    parses = parser.parse_many(texts)
    assert parses == [parser.parse(text) for text in texts]
    for text, parse in zip(texts, parses, strict=True):
        edges = [0, *(edge for start, end, _ in parse.spans for edge in (start, end)), len(text)]
        assert edges == sorted(edges)
        assert 0 <= parse.confidence <= 1
        parts = {label: [text[a:b] for a, b, said in parse.spans if said == label] for label in LABELS}
        assert parse.components == {label: " ".join(own) for label, own in parts.items() if own}
        assert len(parts["postcode"]) <= 1
        for subpart in parse.subparts:
            assert subpart.text == text[subpart.start : subpart.end]
            assert subpart.sublabel in SUBLABELS_OF[subpart.label]
            assert any(a < subpart.end and subpart.start < b for a, b, said in parse.spans if said == subpart.label)


def shuffled_words(count):
    rng = random.Random(0)
    words = " ".join(TEXTS).split()
    return [" ".join(rng.sample(words, rng.randint(0, 6))) for _ in range(count)]


@pytest.mark.parametrize("size", [1, 2, 7, 300])
def test_a_result_does_not_depend_on_the_batch(parser, size):
    texts, countries = shuffled_words(2100), [None, "US", None] * 700
    in_batches = [
        parse
        for at in range(0, len(texts), size)
        for parse in parser.parse_many(texts[at : at + size], countries[at : at + size])
    ]
    assert in_batches == parser.parse_many(texts, countries)


@pytest.mark.parametrize("country", [None, "US"])
def test_scores_are_the_same_to_the_last_bit_alone_and_in_a_batch(country):
    manifest, files = read_model(SHIPPED_MODEL)
    tagger, texts = FastTagger(manifest, files), shuffled_words(500) + [f"{n} Oak St, Reno" for n in range(300)]
    number = (None, *manifest.countries).index(country)
    together = tagger.score(tokenise(texts), np.full(len(texts), number))
    alone = [tagger.score(tokenise([text]), np.full(1, number)) for text in texts]
    for whole, parts in zip(together, zip(*alone, strict=True), strict=True):
        assert np.array_equal(whole, np.concatenate(parts))


def test_parsing_imports_nothing_of_training():
    code = "import sys, sameplace_parser as s; s.Parser().parse('1 Main St'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "onnxruntime" in modules
    assert not {"torch", "onnx", "faker", "sameplace", "sameplace_parser.training"} & set(modules)


def test_spans_can_be_kept_to_the_addresses_with_one_label(parser):
    texts = ["12 Main St, Boston", "", "12 Main St Apt 4, Boston", "Hauptstraße 5"]
    whole, some = parser.parse_many(texts), parser.parse_many(texts, spans_if="unit")
    assert [parse.components for parse in some] == [parse.components for parse in whole]
    assert whole[2].spans
    assert [parse.spans for parse in some] == [[], [], whole[2].spans, []]
