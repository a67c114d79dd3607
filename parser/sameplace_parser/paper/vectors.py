"""The fixed vectors under the two embeddings, read from files in their published formats."""

import re
import struct
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Protocol

import fasttext
import numpy as np
import sentencepiece
from numpy.typing import NDArray

from sameplace_parser.paper.choices import Embedding
from sameplace_parser.paper.word2vec import read_word2vec
from sameplace_parser.paper.words import Runs
from sameplace_parser.tokens import Indexes

FASTTEXT_FILE = "fasttext.bin"
PIECES_FILE = "bpemb.model"
PIECE_VECTORS_STEM = "bpemb.w2v"
_FASTTEXT_MAGIC = 793712314
_FASTTEXT_HEADER = struct.Struct("<i4xi28xi24xi")  # magic, width, n-gram buckets, words
_CACHED_WORDS = 20_000
_DIGIT = re.compile(r"\d")


class Spellings(NamedTuple):
    """Each word as a run of rows in a table of vectors."""

    table: NDArray[np.float32]
    rows: Indexes
    words: Runs


class Vectors(Protocol):
    width: int
    files: dict[str, Path]  # by the names that they take in a model's folder

    def normalise(self, word: str) -> str: ...

    def spell(self, words: list[str]) -> Spellings: ...


class FastTextVectors:
    """One vector a word, made from its character n-grams."""

    def __init__(self, path: Path) -> None:
        path = _only_file(path, "*.bin") if path.is_dir() else path
        _check_fasttext_header(path)
        self._model = fasttext.load_model(str(path))
        self.width: int = self._model.get_dimension()
        self.files = {FASTTEXT_FILE: path}
        self._vector = lru_cache(_CACHED_WORDS)(self._unit_vector)

    def _unit_vector(self, word: str) -> NDArray[np.float32]:
        """Builds of the library differ in whether they scale it, and a saved model must not depend on that."""
        vector: NDArray[np.float32] = self._model.get_word_vector(word)
        return vector / np.float32(np.linalg.norm(vector) or 1)

    def normalise(self, word: str) -> str:
        return word

    def spell(self, words: list[str]) -> Spellings:
        table = np.array([self._vector(word) for word in words], np.float32)
        return Spellings(table, np.arange(len(words)), Runs.of(np.ones(len(words), np.intp)))


class BytePairVectors:
    """One vector for each byte-pair piece of a word."""

    def __init__(self, path: Path) -> None:
        folder = path if path.is_dir() else path.parent
        pieces = path if path.suffix == ".model" else _only_file(folder, "*.model")
        table = _only_file(folder, f"{pieces.stem}.*w2v.bin", f"{pieces.stem}.*w2v.txt")
        try:
            self._splitter = sentencepiece.SentencePieceProcessor(model_file=str(pieces))
        except (OSError, RuntimeError):
            raise ValueError(f"{pieces} is not a sentencepiece model") from None
        self._table = read_word2vec(table)
        if len(self._table) != len(self._splitter):
            raise ValueError(f"{table} has {len(self._table)} vectors, and {pieces} has {len(self._splitter)} pieces")
        self.width: int = self._table.shape[1]
        self.files = {PIECES_FILE: pieces, PIECE_VECTORS_STEM + table.suffix: table}

    def normalise(self, word: str) -> str:
        return zero_digits(word)

    def spell(self, words: list[str]) -> Spellings:
        pieces = [self._splitter.encode(word) or [self._splitter.unk_id()] for word in words]
        rows = np.fromiter(chain.from_iterable(pieces), np.intp)
        return Spellings(self._table, rows, Runs.of(np.fromiter(map(len, pieces), np.intp)))


def zero_digits(text: str) -> str:
    """BPEmb's vocabularies know no digit but 0."""
    return _DIGIT.sub("0", text)


def open_vectors(embedding: Embedding, path: Path) -> Vectors:
    """Raises ValueError, which names the file and what is wrong with it."""
    if not path.exists():
        raise ValueError(f"{path}: no such file or folder")
    return FastTextVectors(path) if embedding == "fasttext" else BytePairVectors(path)


def _check_fasttext_header(path: Path) -> None:
    """The library reads past the end of a broken download: into nonsense vectors, or until memory runs out."""
    with path.open("rb") as file:
        header = file.read(_FASTTEXT_HEADER.size).ljust(_FASTTEXT_HEADER.size)
    magic, width, buckets, words = _FASTTEXT_HEADER.unpack(header)
    if magic != _FASTTEXT_MAGIC:
        raise ValueError(f"{path} is not a fastText .bin file")
    if path.stat().st_size < 4 * width * (words + buckets):
        raise ValueError(f"{path} is cut short, or quantised")


def _only_file(folder: Path, *patterns: str) -> Path:
    found = next(filter(None, (list(folder.glob(pattern)) for pattern in patterns)), [])
    if len(found) != 1:
        raise ValueError(f"{folder} must hold one file named {' or '.join(patterns)}, and holds {len(found)}")
    return found[0]
