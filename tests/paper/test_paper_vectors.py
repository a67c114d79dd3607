import shutil

import numpy as np
import pytest

from sameplace_parser.paper.vectors import open_vectors
from sameplace_parser.paper.word2vec import read_word2vec

PUBLISHED = "multi.wiki.bpe.vs100000"


@pytest.fixture
def copies(vector_folders, tmp_path):
    return {name: shutil.copytree(folder, tmp_path / name) for name, folder in vector_folders.items()}


def test_word2vec_is_read_as_text_and_as_binary_with_or_without_line_ends(tmp_path):
    table = np.array([[0.5, -1], [np.frombuffer(b"\n \n ", "<f4")[0], 2]], "<f4")
    names = [b"<unk>", "▁é".encode()]
    text = [name + b" " + " ".join(map(str, row)).encode() + b" \n" for name, row in zip(names, table, strict=True)]
    binary = [name + b" " + row.tobytes() for name, row in zip(names, table, strict=True)]
    for name, body in {"a.txt": b"".join(text), "b.bin": b"".join(binary), "c.bin": b"\n".join(binary)}.items():
        (tmp_path / name).write_bytes(b"2 2\n" + body)
        assert np.array_equal(read_word2vec(tmp_path / name), table)


def test_byte_pair_files_are_found_under_their_published_names(copies):
    folder = copies["bpemb"]
    model = (folder / "bpemb.model").rename(folder / f"{PUBLISHED}.model")
    table = (folder / "bpemb.w2v.bin").rename(folder / f"{PUBLISHED}.d300.w2v.bin")
    for path in (folder, model, table):
        assert open_vectors("bpemb", path).files == {"bpemb.model": model, "bpemb.w2v.bin": table}


def test_byte_pairs_read_every_digit_as_zero_and_split_unknown_words(vector_folders):
    vectors = open_vectors("bpemb", vector_folders["bpemb"])
    assert vectors.normalise("12b") == "00b"
    known, longer, foreign = vectors.spell(["street", "streetstreet", "強"]).words.counts
    assert known == 1 < longer
    assert foreign > 0


def test_fasttext_gives_unknown_words_vectors_of_their_own(vector_folders):
    table = open_vectors("fasttext", vector_folders["fasttext"]).spell(["streets", "roads"]).table
    assert table.shape == (2, 16)
    assert np.isfinite(table).all()
    assert not np.allclose(table[0], table[1])


@pytest.mark.parametrize(
    ("embedding", "name", "damage", "message"),
    [
        ("fasttext", "fasttext.bin", lambda content: b"2 2\nnot fastText", "not a fastText .bin file"),
        ("fasttext", "fasttext.bin", lambda content: content[: len(content) // 2], "cut short"),
        ("fasttext", "fasttext.bin", lambda content: content[:200], "cut short"),
        ("bpemb", "bpemb.model", lambda content: b"nonsense", "not a sentencepiece model"),
        ("bpemb", "bpemb.w2v.bin", lambda content: content[:-20], "cut short"),
        ("bpemb", "bpemb.w2v.bin", lambda content: b"1 1\na 1234", "has 1 vectors"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(copies, embedding, name, damage, message):
    path = copies[embedding] / name
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ValueError, match=f"{name} .*{message}"):
        open_vectors(embedding, copies[embedding])


def test_missing_files_are_named(copies):
    with pytest.raises(ValueError, match="no such file"):
        open_vectors("fasttext", copies["fasttext"] / "cc.fr.300.bin")
    with pytest.raises(ValueError, match=r"must hold one file named \*\.model"):
        open_vectors("bpemb", copies["fasttext"])
