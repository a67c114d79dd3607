import shutil
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sameplace_parser import ModelError, Parser

KINDS = ["fasttext", "bpemb-attention"]


@pytest.fixture(scope="module", params=KINDS)
def paper_parser(request, trained):
    return Parser(trained(request.param))


def test_tags_come_back_as_our_labels_on_the_text_as_typed(paper_parser):
    parse = paper_parser.parse("12 North Alton Road, Salem, CA 10110", "US")
    assert parse.components == {
        "number": "12",
        "street": "North Alton Road",
        "city": "Salem",
        "province": "CA",
        "postcode": "10110",
    }
    assert parse.confidence > 0.5
    assert (parse.country, paper_parser.parse("Altonweg 3").country) == ("US", None)


def test_texts_without_words_have_no_components(paper_parser):
    assert [parse.components for parse in paper_parser.parse_many(["", " - ", "\ud800"])] == [{}, {}, {}]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.text(max_size=30) | st.text("12 ,-/elmstß강", max_size=60), min_size=2, max_size=8))
def test_no_address_depends_on_its_batch_mates(paper_parser, texts):
    assert paper_parser.parse_many(texts) == [paper_parser.parse(text) for text in texts]


def test_a_batch_of_several_runs_gives_what_each_address_gives_alone(paper_parser, corpus):
    texts = [example.text for example in corpus.training(noisy=True)] + ["elm " * 250]
    assert paper_parser.parse_many(texts)[::-40] == [paper_parser.parse(text) for text in texts[::-40]]


@pytest.mark.parametrize("name", ["bpemb.model", "bpemb.w2v.bin", "network.npz", "settings.json"])
def test_every_file_of_the_folder_is_checked(name, trained, tmp_path):
    folder = shutil.copytree(trained("bpemb-attention"), tmp_path / "model")
    (folder / name).write_bytes((folder / name).read_bytes() + b" ")
    with pytest.raises(ModelError, match=f"{name}.*checksum"):
        Parser(folder)
    (folder / name).unlink()
    with pytest.raises(ModelError, match=name):
        Parser(folder)


def test_only_these_models_need_the_extra(trained):
    code = """
import sys
sys.modules.update(torch=None, fasttext=None, sentencepiece=None)
from sameplace_parser import Parser
print(Parser().parse("12 Main St").components["street"])
Parser(sys.argv[1])
"""
    done = subprocess.run([sys.executable, "-c", code, trained("fasttext")], capture_output=True, text=True)
    assert done.stdout == "Main St\n"
    assert "pip install 'sameplace[train]'" in done.stderr.splitlines()[-1]
