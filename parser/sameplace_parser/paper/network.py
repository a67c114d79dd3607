"""One of the paper's networks, from words to tags."""

from typing import NamedTuple

import msgspec
import numpy as np
import torch
from torch import Tensor, nn

from sameplace_parser.paper.adversary import Discriminator
from sameplace_parser.paper.choices import Variant
from sameplace_parser.paper.merger import PieceMerger
from sameplace_parser.paper.seq2seq import Encoded, Seq2Seq
from sameplace_parser.paper.tags import TAGS
from sameplace_parser.paper.vectors import Spellings, Vectors
from sameplace_parser.paper.words import Words, find_words
from sameplace_parser.tokens import Indexes, Tokens

_WORDS_A_RUN = 2048  # with padding; bounds the working memory


class Architecture(msgspec.Struct, frozen=True):
    variant: Variant
    vector_width: int
    word_size: int
    hidden_size: int


class Texts(NamedTuple):
    """Texts as a network reads them. Each distinct word is looked up once."""

    words: Words
    spellings: Spellings

    @classmethod
    def of(cls, tokens: Tokens, vectors: Vectors) -> "Texts":
        words = find_words(tokens, vectors.normalise)
        return cls(words, vectors.spell(words.distinct))


class PaperNetwork(nn.Module):
    # Fixed vectors are shifted and scaled by constants, which only sets the scale of the first layer's weights.
    centre: Tensor
    spread: Tensor

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        variant, width, size = architecture.variant, architecture.vector_width, architecture.word_size
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("spread", torch.ones(()))
        self.merger = PieceMerger(width, size) if variant.embedding == "bpemb" else None
        self.seq2seq = Seq2Seq(size if self.merger else width, architecture.hidden_size, variant.attention)
        self.discriminator = Discriminator(architecture.hidden_size) if variant.adversarial else None

    def encode(self, texts: Texts, chosen: Indexes) -> Encoded:
        """Encode the chosen texts, of which the longest comes first and none is empty."""
        numbers = texts.words.numbers[texts.words.texts.padded(chosen)]
        distinct = texts.spellings.words.longest_first(np.unique(numbers))
        order = distinct.argsort()
        places = order[distinct.searchsorted(numbers, sorter=order)]
        embedded = self._embed(texts.spellings, distinct)
        words = nn.functional.embedding(torch.from_numpy(places).to(embedded.device), embedded)
        return self.seq2seq.encode(words, torch.from_numpy(texts.words.texts.counts[chosen]))

    def _embed(self, spellings: Spellings, words: Indexes) -> Tensor:
        rows = spellings.rows[spellings.words.padded(words)]
        pieces = (torch.from_numpy(spellings.table[rows]).to(self.centre) - self.centre) / self.spread
        return self.merger(pieces, torch.from_numpy(spellings.words.counts[words])) if self.merger else pieces[0]

    @torch.no_grad()
    def predict(self, texts: Texts) -> Tensor:
        """Return log-probabilities as [word, tag], with each step fed the network's own last tag."""
        runs = texts.words.texts
        scores = torch.empty(len(texts.words.numbers), len(TAGS), dtype=self.centre.dtype)
        left = runs.longest_first(np.flatnonzero(runs.counts))
        while len(left):
            chosen, left = np.split(left, [max(1, _WORDS_A_RUN // runs.counts[left[0]])])
            places = runs.padded(chosen)
            real = np.arange(len(places))[:, None] < runs.counts[chosen]
            padded = self.seq2seq.decode(self.encode(texts, chosen)).log_softmax(2).cpu()
            scores[places[real]] = padded[torch.from_numpy(real)]
        return scores
