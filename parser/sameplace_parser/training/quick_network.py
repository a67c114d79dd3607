"""Teach a model's quick network to say what its fast network says."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from msgspec.structs import replace
from numpy.typing import NDArray
from torch.nn import functional

from sameplace_parser.decoding import decode, mark_emails
from sameplace_parser.fast_tagger import FastTagger
from sameplace_parser.labels import LABELS
from sameplace_parser.manifest import checksums, read_model, write_model
from sameplace_parser.networks.quick import QuickNetwork
from sameplace_parser.quick_tagger import NOT_PLAIN, PLAIN_SUBTAGS, QUICK_FILE, QuickTagger, best_tags
from sameplace_parser.subparts import choose_subtags, find_possible_people
from sameplace_parser.tokens import Indexes, Tokens, tokenise
from sameplace_parser.training.examples import Example
from sameplace_parser.training.loop import pace_at

_LINES_A_ROUND = 50_000
_PASSES = 8
_BATCH_SIZE = 256
_LEARNING_RATE = 6e-3
_COUNTRY_WRONG = 0.05
_LEAST_TEACHER_CHANCE = 0.8  # of a token that counts as plain
_MOST_DISAGREEMENT = 1 / 1000  # among the texts that the quick network answers for


class _Lesson(NamedTuple):
    tokens: Tokens
    vectors: NDArray[np.int16]
    countries: Indexes
    tags: Indexes  # NOT_PLAIN where the quick network cannot say the same
    is_sure: NDArray[np.bool_]


def add_quick_network(folder: Path, examples: Sequence[Example], seed: int) -> None:
    """A tenth of the examples is held out, to find how sure it must be. If it is never sure enough, none is added."""
    torch.manual_seed(seed)
    manifest, files = read_model(folder)
    if not (manifest.sublabels and examples):
        return
    files.pop(QUICK_FILE, None)
    teacher, random = FastTagger(manifest, files), np.random.default_rng(seed)
    numbers = {code: number for number, code in enumerate(manifest.countries, 1)}

    def lesson(some: Sequence[Example]) -> _Lesson:
        countries = np.array([numbers.get(example.country or "", 0) for example in some], np.intp)
        is_wrong = (countries == 0) | (random.random(len(some)) < _COUNTRY_WRONG)
        return _lesson(teacher, some, np.where(is_wrong, random.integers(len(numbers), size=len(some)) + 1, countries))

    held_out = lesson(examples[: (first := len(examples) // 10 + 1)])
    network = QuickNetwork(len(numbers), held_out.vectors.shape[1])
    starts = range(first, len(examples), _LINES_A_ROUND)
    _fit(network, [batch for start in starts for batch in _batches(lesson(examples[start : start + _LINES_A_ROUND]))])
    if (least_chance := _least_chance(QuickTagger(network.graph(1)), held_out)) < 1:
        files[QUICK_FILE] = network.graph(least_chance)
        write_model(folder, replace(manifest, files=checksums(files)), files)


def _lesson(teacher: FastTagger, examples: Sequence[Example], countries: Indexes) -> _Lesson:
    tokens = tokenise([example.text for example in examples])
    scores = teacher.score(tokens, countries)
    assert scores.sublabels is not None
    mark_emails(tokens, scores)
    tags = decode(tokens, scores.labels, scores.borders)
    subtags = choose_subtags(tokens, tags, scores.sublabels)
    people = find_possible_people(tokens, tags, subtags, scores.sublabels)
    may_be_person = np.array([[label in labels for label in LABELS] for labels in people])
    is_plain = (subtags == PLAIN_SUBTAGS[tags]) & ~may_be_person[np.arange(len(people)).repeat(tokens.counts), tags]
    is_sure = np.exp(scores.labels[np.arange(len(tags)), tags]) > _LEAST_TEACHER_CHANCE
    return _Lesson(tokens, teacher.embed(tokens), countries, np.where(is_plain, tags, NOT_PLAIN), is_sure)


def _batches(lesson: _Lesson) -> list[tuple[torch.Tensor, ...]]:
    classes = np.where(lesson.is_sure, lesson.tags, NOT_PLAIN)
    return [
        tuple(map(torch.from_numpy, (lesson.vectors[places], lesson.countries[texts], classes[places])))
        for texts, places in lesson.tokens.equal_lengths(_BATCH_SIZE)
    ]


def _fit(network: QuickNetwork, batches: Sequence[tuple[torch.Tensor, ...]]) -> None:
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    order = [index for _ in range(_PASSES) for index in torch.randperm(len(batches)).tolist()]
    for step, index in enumerate(order, 1):
        vectors, countries, classes = batches[index]
        loss = functional.nll_loss(network(vectors, countries).flatten(0, 1), classes.flatten(), reduction="sum")
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 200.0, foreach=True)
        optimiser.param_groups[0]["lr"] = pace_at(step / len(order)) * _LEARNING_RATE
        optimiser.step()


def _least_chance(tagger: QuickTagger, held_out: _Lesson) -> float:
    """The lowest at which disagreement stays rare. With too few texts to show that, it is 1."""
    tokens = held_out.tokens
    tags, chances = best_tags(tokens, tagger.classes(tokens, held_out.vectors, held_out.countries)[:, :NOT_PLAIN])
    owners, surest_first = np.arange(len(chances)).repeat(tokens.counts), np.argsort(-chances)
    disagrees = np.bincount(owners, tags != held_out.tags, len(chances)) > 0
    is_rare = disagrees[surest_first].cumsum() + 1 <= _MOST_DISAGREEMENT * np.arange(1, len(chances) + 1)
    return float(chances[surest_first][is_rare].min(initial=1))
