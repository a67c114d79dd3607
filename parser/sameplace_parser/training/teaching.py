"""Let one model's probabilities stand in for the true tags of another's training text."""

from collections.abc import Sequence

import numpy as np
import torch

from sameplace_parser.networks.protocol import Network
from sameplace_parser.tagger import Tagger
from sameplace_parser.tokens import tokenise
from sameplace_parser.training.examples import Example
from sameplace_parser.training.loop import Group, encode


def encode_taught(network: Network, teacher: Tagger, examples: Sequence[Example]) -> list[Group]:
    tokens = tokenise([example.text for example in examples])
    probabilities = np.exp(teacher.score(tokens, np.zeros(len(examples), np.intp)).labels)
    lengths = tokens.equal_lengths(len(examples))
    return [
        group._replace(tags=torch.from_numpy(probabilities[places]))
        for group, (_, places) in zip(encode(network, examples), lengths, strict=True)
    ]
