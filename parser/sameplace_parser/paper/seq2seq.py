"""The tagger: an LSTM encoder, and an LSTM decoder that says one tag a word, with or without attention."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from sameplace_parser.paper.tags import TAGS

BEGINNING = len(TAGS)  # the decoder's first input


class Encoded(NamedTuple):
    outputs: Tensor  # [text, position, hidden]
    context: Tensor  # the last hidden state, as [text, hidden]
    cell: Tensor
    lengths: Tensor


class Attention(nn.Module):
    """Weighs the encoder's outputs O by softmax(p · tanh(W_h h + W_o O))."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.w_h = nn.Linear(size, size, bias=False)
        self.w_o = nn.Linear(size, size, bias=False)
        self.p = nn.Linear(size, 1, bias=False)

    def forward(self, hidden: Tensor, outputs: Tensor, keys: Tensor, padding: Tensor) -> Tensor:
        """`keys` is W_o O, which is the same at every step."""
        alignments = self.p(torch.tanh(keys + self.w_h(hidden)[:, None]))[:, :, 0]
        weights = alignments.masked_fill(padding, -torch.inf).softmax(1)
        return torch.bmm(weights[:, None], outputs)[:, 0]


class Seq2Seq(nn.Module):
    def __init__(self, width: int, hidden_size: int, attention: bool) -> None:
        super().__init__()
        self.encoder = nn.LSTM(width, hidden_size)
        self.attention = Attention(hidden_size) if attention else None
        self.decoder = nn.LSTMCell(BEGINNING + 1 + attention * hidden_size, hidden_size)
        self.head = nn.Linear(hidden_size, len(TAGS))

    def encode(self, words: Tensor, lengths: Tensor) -> Encoded:
        """Read padded vectors as [position, text, width]. The longest text comes first."""
        outputs, (hidden, cell) = self.encoder(pack_padded_sequence(words, lengths))
        padded = pad_packed_sequence(outputs, batch_first=True)[0] if self.attention else hidden.new_empty(0)
        return Encoded(padded, hidden[0], cell[0], lengths)

    def decode(self, encoded: Encoded, teacher: Tensor | None = None) -> Tensor:
        """Return logits as [position, text, tag]. Each step is fed the teacher's last tag, else its own."""
        outputs, hidden, cell, lengths = encoded
        padding = torch.arange(int(lengths[0])) >= lengths[:, None]
        unfinished = (~padding).sum(0).tolist()
        padding = padding.to(hidden.device)
        keys = self.attention.w_o(outputs) if self.attention else outputs
        last = torch.full((len(lengths),), BEGINNING, device=hidden.device)
        steps = []
        for position, count in enumerate(unfinished):
            if count < len(last):
                last, hidden, cell, outputs, keys, padding = (
                    part[:count] for part in (last, hidden, cell, outputs, keys, padding)
                )
            inputs = functional.one_hot(last, BEGINNING + 1).to(hidden.dtype)
            if self.attention:
                inputs = torch.cat([inputs, self.attention(hidden, outputs, keys, padding)], dim=1)
            hidden, cell = self.decoder(inputs, (hidden, cell))
            steps.append(self.head(hidden))
            last = steps[-1].argmax(1) if teacher is None else teacher[position, :count]
        return pad_sequence(steps, batch_first=True)
