"""Train vectors on address text, in the formats of the published ones, for those who do not have them."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import fasttext
import sentencepiece

from sameplace_parser.paper.choices import Embedding
from sameplace_parser.paper.vectors import FASTTEXT_FILE, PIECE_VECTORS_STEM, PIECES_FILE, zero_digits
from sameplace_parser.paper.word2vec import write_word2vec
from sameplace_parser.paper.words import find_words
from sameplace_parser.tokens import tokenise

_PIECES = 8000
_MOST_BUCKETS = 100_000


def train_stand_in(embedding: Embedding, texts: Sequence[str], width: int, folder: Path) -> None:
    words = find_words(tokenise(texts))
    spelled = [words.distinct[number] for number in words.numbers.tolist()]
    lines = [" ".join(spelled[first : first + count]) for first, count in zip(*words.texts, strict=True)]
    folder.mkdir(parents=True, exist_ok=True)
    if embedding == "fasttext":
        _skip_gram(lines, width).save_model(str(folder / FASTTEXT_FILE))
    else:
        _train_byte_pairs([zero_digits(line) for line in lines], width, folder)


def _train_byte_pairs(lines: list[str], width: int, folder: Path) -> None:
    with (folder / PIECES_FILE).open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines),
            model_writer=file,
            model_type="bpe",
            vocab_size=_PIECES,
            hard_vocab_limit=False,
            num_threads=1,
            minloglevel=2,
        )
    splitter = sentencepiece.SentencePieceProcessor(model_file=str(folder / PIECES_FILE))
    model = _skip_gram([" ".join(splitter.encode(line, out_type=str)) for line in lines], width)
    pieces = [splitter.id_to_piece(row) for row in range(len(splitter))]
    write_word2vec(folder / f"{PIECE_VECTORS_STEM}.bin", {piece: model.get_word_vector(piece) for piece in pieces})


def _skip_gram(lines: list[str], width: int) -> Any:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "text")
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        return fasttext.train_unsupervised(
            str(path),
            dim=width,
            minn=2,
            maxn=4,
            ws=2,
            epoch=3,
            lr=0.1,
            minCount=min(5, len(lines)),
            bucket=min(_MOST_BUCKETS, 20 * len(lines)),
            thread=1,  # more would make each run's vectors different
            verbose=0,
        )
