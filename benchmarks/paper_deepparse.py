"""Check that, given the same weights and inputs, our base and attention networks agree with deepparse's.

    pip install --no-deps deepparse==0.11.0 && pip install huggingface_hub cloudpathlib
    python -m benchmarks.paper_deepparse

The weights are random and at the paper's sizes. docs/paper-models.md lists where deepparse departs from the paper.
"""

import importlib.util
import sys
from typing import Any
from unittest import mock

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from sameplace_parser.paper.choices import VARIANTS
from sameplace_parser.paper.network import Architecture, PaperNetwork, Texts
from sameplace_parser.paper.tags import TAGS
from sameplace_parser.paper.vectors import Spellings
from sameplace_parser.paper.words import Runs, Words

_WIDTH, _HIDDEN = 300, 1024
_TEXTS, _WORDS, _PIECES = 16, 60, 100
_TOLERANCE = 1e-4  # of log-probabilities, in single precision


def _import_networks() -> Any:
    """Import `deepparse.network` without the package's front page, which needs its downloaders and embeddings."""
    spec = importlib.util.find_spec("deepparse") or sys.exit(__doc__)
    package = sys.modules["deepparse"] = importlib.util.module_from_spec(spec)
    vars(package)["weights_init"] = importlib.import_module("deepparse.weights_tools").weights_init
    sys.modules["deepparse.network"] = importlib.util.module_from_spec(importlib.util.find_spec("deepparse.network"))
    return {
        "fasttext": importlib.import_module("deepparse.network.fasttext_seq2seq").FastTextSeq2SeqModel,
        "bpemb": importlib.import_module("deepparse.network.bpemb_seq2seq").BPEmbSeq2SeqModel,
    }


def _cell_weights(lstm: nn.LSTM, suffix: str = "_l0") -> dict[str, Tensor]:
    return {name: getattr(lstm, name + suffix) for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")}


def _copy_weights(theirs: Any, ours: PaperNetwork) -> None:
    ours.seq2seq.encoder.load_state_dict(theirs.encoder.lstm.state_dict())
    ours.seq2seq.head.load_state_dict(theirs.decoder.linear.state_dict())
    # Their decoder reads the last tag as one number, -1 at the beginning: a special case of our one-hot input.
    decoder = _cell_weights(theirs.decoder.lstm)
    tag, context = decoder["weight_ih"].tensor_split([1], dim=1)
    decoder["weight_ih"] = torch.cat([tag * torch.tensor([*range(len(TAGS)), -1]), context], dim=1)
    ours.seq2seq.decoder.load_state_dict(decoder)
    if attention := ours.seq2seq.attention:
        w_o = theirs.decoder.linear_attention_mechanism_encoder_outputs
        w_h = theirs.decoder.linear_attention_mechanism_previous_hidden
        nn.init.zeros_(w_o.bias)  # the paper's formula has no biases
        nn.init.zeros_(w_h.bias)
        p = nn.init.normal_(theirs.decoder.weights)  # all ones would hide a mistake
        attention.load_state_dict({"w_o.weight": w_o.weight, "w_h.weight": w_h.weight, "p.weight": p})
    if merger := ours.merger:
        bilstm = theirs.embedding_network.model
        merger.forwards.load_state_dict({f"{name}_l0": weight for name, weight in _cell_weights(bilstm).items()})
        merger.backwards.load_state_dict(_cell_weights(bilstm, "_l0_reverse"))
        merger.projection.load_state_dict(theirs.embedding_network.projection_layer.state_dict())


def _random_texts(most_pieces: int) -> Texts:
    random = np.random.default_rng(0)
    lengths, pieces = np.sort(random.integers(1, 13, _TEXTS))[::-1].copy(), random.integers(1, most_pieces + 1, _WORDS)
    numbers = random.integers(_WORDS, size=lengths.sum())
    words = Words([], numbers, Runs.of(np.ones_like(numbers)), Runs.of(lengths))
    table = random.standard_normal((_PIECES, _WIDTH), np.float32)
    return Texts(words, Spellings(table, random.integers(_PIECES, size=pieces.sum()), Runs.of(pieces)))


def _their_inputs(texts: Texts, byte_pairs: bool) -> tuple[Any, ...]:
    table, rows, runs = texts.spellings
    vectors = pad_sequence([torch.from_numpy(table[own]) for own in np.split(rows, runs.firsts[1:])], batch_first=True)
    by_text = np.split(texts.words.numbers, texts.words.texts.firsts[1:])
    padded, lengths = pad_sequence([vectors[own] for own in by_text], batch_first=True), list(map(len, by_text))
    piece_counts = [runs.counts[own].tolist() + [1] * (lengths[0] - len(own)) for own in by_text]
    return (padded, piece_counts, lengths) if byte_pairs else (padded[:, :, 0], lengths)


@torch.no_grad()
def _compare(name: str, networks: Any) -> bool:
    torch.manual_seed(0)
    variant = VARIANTS[name]
    theirs = networks[variant.embedding](output_size=len(TAGS), attention_mechanism=variant.attention)
    nn.init.zeros_(theirs.decoder.linear.bias)  # its random start would make one tag win everywhere
    ours = PaperNetwork(Architecture(variant, _WIDTH, _WIDTH, _HIDDEN))
    _copy_weights(theirs, ours)
    texts = _random_texts(5 if ours.merger else 1)
    inputs, lengths = _their_inputs(texts, bool(ours.merger)), torch.from_numpy(texts.words.texts.counts)
    real = torch.arange(int(lengths[0])) < lengths[:, None]
    teacher = torch.randint(len(TAGS), real.shape)

    def by_word(scores: Tensor) -> Tensor:
        return scores[: real.shape[1]].transpose(0, 1)[real]  # they take one more step, for an end tag

    with mock.patch("random.random", return_value=0.0):  # they toss a coin before each use of the teacher
        taught = by_word(theirs(*inputs, target=teacher))
    ours_taught = by_word(ours.seq2seq.decode(ours.encode(texts, np.arange(_TEXTS)), teacher.T).log_softmax(2))
    free, ours_free = by_word(theirs(*inputs)), ours.predict(texts)
    gaps = [float((a - b).abs().max()) for a, b in ((free, ours_free), (taught, ours_taught))]
    same = int((free.argmax(1) == ours_free.argmax(1)).sum())
    print(f"{name:20} {same} of {len(free)} tags equal; largest gap {gaps[0]:.1e}, with a teacher {gaps[1]:.1e}")
    return same == len(free) and max(gaps) < _TOLERANCE


def main() -> None:
    networks = _import_networks()
    agreed = [_compare(name, networks) for name, variant in VARIANTS.items() if not variant.adversarial]
    sys.exit(0 if all(agreed) else "the networks disagree")


if __name__ == "__main__":
    main()
