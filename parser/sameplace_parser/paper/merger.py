"""Merge the vectors of a word's byte-pair pieces into one."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence


class PieceMerger(nn.Module):
    """A BiLSTM's two states at a word's last piece, through a linear layer.

    At that step the backward direction has read the last piece alone, so it is run on nothing else.
    """

    def __init__(self, width: int, size: int) -> None:
        super().__init__()
        self.forwards = nn.LSTM(width, size)
        self.backwards = nn.LSTMCell(width, size)
        self.projection = nn.Linear(2 * size, size)

    def forward(self, pieces: Tensor, lengths: Tensor) -> Tensor:
        """Read padded vectors as [position, word, width]. The longest word comes first."""
        _, (forwards, _) = self.forwards(pack_padded_sequence(pieces, lengths))
        backwards, _ = self.backwards(pieces[lengths - 1, torch.arange(len(lengths))])
        merged: Tensor = self.projection(torch.cat([forwards[0], backwards], dim=1))
        return merged
