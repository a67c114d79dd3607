import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from sameplace_parser.paper.adversary import Discriminator, reverse_gradient
from sameplace_parser.paper.choices import VARIANTS
from sameplace_parser.paper.dataset import Dataset
from sameplace_parser.paper.learner import Learner
from sameplace_parser.paper.merger import PieceMerger
from sameplace_parser.paper.network import Architecture
from sameplace_parser.paper.seq2seq import Seq2Seq
from sameplace_parser.paper.vectors import open_vectors


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_reversal_keeps_the_values_and_negates_the_gradient():
    values = torch.randn(5, requires_grad=True)
    reversed_values = reverse_gradient(values)
    (3 * reversed_values).sum().backward()
    assert torch.equal(reversed_values, values)
    assert values.grad.tolist() == [-3] * 5


def test_the_discriminator_descends_the_domain_loss_and_the_encoder_climbs_it():
    discriminator, contexts = Discriminator(4), torch.randn(6, 4, requires_grad=True)
    inputs = [contexts, discriminator.head.weight]
    plain = functional.cross_entropy(discriminator.head(contexts), torch.tensor([0, 0, 1, 1, 1, 1]))
    plain_context, plain_head = torch.autograd.grad(plain, inputs)
    context, head = torch.autograd.grad(discriminator(contexts[:2], contexts[2:]), inputs)
    torch.testing.assert_close(head, plain_head)
    torch.testing.assert_close(context, -plain_context)


def test_the_domain_loss_reaches_the_encoder_and_not_the_decoder(corpus, recipe, vector_folders):
    data = Dataset(corpus.training(), open_vectors("fasttext", vector_folders["fasttext"]))
    learner = Learner(Architecture(VARIANTS["fasttext-adann"], 16, 16, 8), recipe, data)
    batch = next(data.batches(1, 8, np.random.default_rng(0), paired=True))
    weights = [learner.network.seq2seq.encoder.weight_ih_l0, learner.network.seq2seq.decoder.weight_hh]
    paired, alone = (torch.autograd.grad(learner.loss(one), weights) for one in (batch, batch._replace(target=None)))
    assert not torch.allclose(paired[0], alone[0])
    torch.testing.assert_close(paired[1], alone[1])


@pytest.mark.parametrize("attention", [False, True])
def test_padding_changes_no_prediction(attention):
    network, lengths = Seq2Seq(6, 8, attention), torch.tensor([7, 4, 4, 1])
    words = torch.randn(9, 4, 6)  # whatever lies past a text's length is padding
    together = network.decode(network.encode(words, lengths))
    for text, length in enumerate(lengths):
        alone = network.decode(network.encode(words[:length, [text]], lengths[[text]]))
        torch.testing.assert_close(together[:length, text], alone[:, 0])


def test_each_step_is_fed_the_teachers_previous_tag():
    network = Seq2Seq(6, 8, attention=False)
    encoded = network.encode(torch.randn(4, 1, 6), torch.tensor([4]))
    free = network.decode(encoded)
    teacher = free.argmax(2)
    assert torch.equal(network.decode(encoded, teacher), free)
    teacher[1] = (teacher[1] + 1) % 8
    assert (network.decode(encoded, teacher) != free).any(2).flatten().tolist() == [False, False, True, True]


def test_the_merger_equals_a_whole_bilstm_read_at_the_last_piece():
    merger, bilstm = PieceMerger(5, 7), nn.LSTM(5, 7, bidirectional=True)
    backwards = {f"{name}_l0_reverse": weight for name, weight in merger.backwards.state_dict().items()}
    bilstm.load_state_dict({**merger.forwards.state_dict(), **backwards})
    pieces, lengths = torch.randn(4, 3, 5), torch.tensor([4, 2, 1])
    states, _ = pad_packed_sequence(bilstm(pack_padded_sequence(pieces, lengths))[0])
    torch.testing.assert_close(merger(pieces, lengths), merger.projection(states[lengths - 1, torch.arange(3)]))
