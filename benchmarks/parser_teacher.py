"""Distil into the fast tagger what a multilingual pretrained encoder knows of words. `parser_trials` runs it.

One core cannot put millions of lines through the encoder, so it reads words: the commonest of the training text, and
those of its own vocabulary, many of which training never meets.
"""

from collections import Counter

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sameplace_parser.features import GROUPS
from sameplace_parser.labels import LABELS, SUBLABELS, SUBLABELS_OF
from sameplace_parser.networks.fast import FastNetwork
from sameplace_parser.networks.protocol import Batch
from sameplace_parser.tokens import Tokens, tokenise
from sameplace_parser.training.examples import Example, true_tags

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
KINDS = (*LABELS, *SUBLABELS_OF["name"])
COMMON_WORDS = 30_000
WORDS_A_STEP = 128
WEIGHT = 0.3
TABLE_RATE = 0.08


def words_of(tokens: Tokens) -> list[str]:
    words = [tokens.joined[start:end].lower() for start, end in zip(tokens.starts, tokens.ends, strict=True)]
    return ["0" * len(word) if word.isdigit() else word for word in words]


@torch.no_grad()
def encoded(common: list[str]) -> tuple[list[str], Tensor]:
    """The words, then the encoder's own capitalised ones, and its vector of each."""
    from transformers import AutoModel, AutoTokenizer

    pieces, encoder = AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER)
    own = {piece[1:].lower() for piece in pieces.get_vocab() if piece[0] == "▁" and piece[1:].istitle()}
    words = common + sorted(word for word in own - set(common) if len(word) > 2 and word.isalpha())
    ids = pieces([word.title() for word in words])["input_ids"]
    lengths, vectors = torch.tensor([len(row) for row in ids]), torch.empty(len(words), encoder.config.hidden_size)
    for length in lengths.unique():
        for some in (lengths == length).nonzero()[:, 0].split(128):
            vectors[some] = encoder(torch.tensor([ids[index] for index in some])).last_hidden_state.mean(1)
    return words, (vectors - vectors.mean(0)) / vectors.std()


def teach_words(examples: list[Example]) -> tuple[list[str], Tensor]:
    """Fit a head on the encoder to how each common word is labelled, and return its probabilities for every word."""
    tokens = tokenise([example.text for example in examples])
    tags, subtags = true_tags(examples, tokens)
    for sublabel in SUBLABELS_OF["name"]:
        tags[(tags == LABELS.index("name")) & (subtags == SUBLABELS.index(sublabel))] = KINDS.index(sublabel)
    met = words_of(tokens)
    common = [word for word, _ in Counter(w for w in met if len(w) > 2 and w.isalpha()).most_common(COMMON_WORDS)]
    numbers = {word: number for number, word in enumerate(common)}
    rows, uses = np.array([numbers.get(word, -1) for word in met]), np.full((len(common), len(KINDS)), 1e-3)
    np.add.at(uses, (rows[known := (rows >= 0) & (tags >= 0)], tags[known]), 1)
    shares = functional.normalize(torch.from_numpy(uses).float(), p=1)

    words, vectors = encoded(common)
    head = nn.Sequential(nn.Linear(vectors.shape[1], 256), nn.ReLU(), nn.Dropout(0.3), nn.Linear(256, len(KINDS)))
    optimiser = torch.optim.AdamW(head.parameters())
    for _ in range(12):
        for some in torch.randperm(len(common)).split(256):
            optimiser.zero_grad()
            functional.cross_entropy(head(vectors[some]), shares[some]).backward()
            optimiser.step()
    return words, head.eval()(vectors).softmax(1).detach()


class Pupil(FastNetwork):
    """After each batch, its embeddings also learn to tell the teacher's probabilities for some words."""

    def __init__(self, countries: tuple[str, ...], words: list[str], probabilities: Tensor) -> None:
        super().__init__(countries)
        tokens = tokenise(words)
        self.word_rows, self.probabilities = self.encode(tokens)[tokens.firsts], probabilities
        self.word_head = nn.Linear(2 * self.table.shape[1], len(KINDS))
        self.word_optimiser = torch.optim.AdamW(self.word_head.parameters(), fused=True)

    def learn(self, batch: Batch, pace: float) -> float:
        some = torch.randint(len(self.word_rows), (WORDS_A_STEP,))
        rows = self.word_rows[some]
        sums = torch.stack([self.table[rows[:, group]].sum(1) for group in GROUPS], dim=1).requires_grad_()
        self.word_optimiser.zero_grad()
        scores = self.word_head(sums[:, :2].flatten(1))
        (WEIGHT * functional.cross_entropy(scores, self.probabilities[some], reduction="sum")).backward()
        self.word_optimiser.step()
        self._update_table(rows, sums.grad, pace * TABLE_RATE)
        return super().learn(batch, pace)
