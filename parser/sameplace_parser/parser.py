"""The parser: texts in, labelled components out."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate, compress, count, islice, repeat
from operator import mul, ne, sub
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from sameplace_parser.decoding import decode, keep_house_letters, mark_emails
from sameplace_parser.loaders import LOADERS
from sameplace_parser.manifest import FILE_NAME, SHIPPED_MODEL, ModelError, read_model
from sameplace_parser.spans import LABEL_NAMES, find_spans
from sameplace_parser.subparts import Subpart, choose_subtags, find_possible_people, find_subparts
from sameplace_parser.tokens import Indexes, Tokens, tokenise

# These bound the working memory of a large call.
_TEXTS_A_PASS = 4096
_CHARACTERS_A_PASS = 192 * 1024


class Parse(msgspec.Struct, gc=False):
    components: dict[str, str]  # label: text as typed; several spans of a label are joined by a space
    spans: list[tuple[int, int, str]]  # start and end in code points, and label
    confidence: float  # the chance that every span is right
    country: str | None  # the given one, else the predicted one
    country_confidence: float  # 1.0 when given
    subparts: tuple[Subpart, ...] = ()  # the stretches of the spans that have a sublabel, in order
    possible_people: tuple[str, ...] = ()  # the labels with a word that was not read as a person's, but may be


class Parser:
    """Reads addresses with the shipped model, or with a folder that `sameplace train` wrote."""

    def __init__(self, model: Path | None = None) -> None:
        folder = SHIPPED_MODEL if model is None else Path(model)
        manifest, files = read_model(folder)
        if manifest.kind not in LOADERS:
            raise ModelError(f"{folder / FILE_NAME}: unknown kind of model {manifest.kind!r}")
        try:
            self._tagger = LOADERS[manifest.kind](manifest, files)
        except ValueError as error:
            raise ModelError(f"{folder}: damaged: {error}") from error
        self.name = manifest.name
        self._calibration = manifest.calibration
        self._country_codes = (None, *manifest.countries)
        self._country_numbers = {code: number for number, code in enumerate(self._country_codes)}

    def parse(self, text: str, country: str | None = None) -> Parse:
        return self.parse_many([text], [country])[0]

    def parse_many(
        self, texts: Sequence[str], countries: Sequence[str | None] | None = None, *, spans_if: str | None = None
    ) -> list[Parse]:
        """Parse many addresses, far faster than one by one. Countries are ISO 3166 alpha-2 codes.

        With `spans_if`, only the addresses that have that label get their `spans`, which saves time.
        """
        if isinstance(texts, str):
            raise TypeError("parse_many takes a sequence of addresses; parse takes one")
        if countries is None:
            countries = [None] * len(texts)
        elif len(countries) != len(texts):
            raise ValueError(f"{len(texts)} addresses came with {len(countries)} countries")
        if not all(map(isinstance, texts, repeat(str))):
            index = next(index for index, text in enumerate(texts) if not isinstance(text, str))
            raise TypeError(f"the address at index {index} is {type(texts[index]).__name__}, not str")
        codes = {country: _country_code(country) for country in set(countries)}
        countries = [codes[country] for country in countries]
        parses: list[Parse] = []
        while (start := len(parses)) < len(texts):
            sizes = list(accumulate(map(len, texts[start : start + _TEXTS_A_PASS])))
            end = start + min(len(sizes), bisect_left(sizes, _CHARACTERS_A_PASS) + 1)
            parses += self._parse(texts[start:end], countries[start:end], spans_if)
        return parses

    def _parse(self, texts: Sequence[str], given: Sequence[str | None], spans_if: str | None) -> list[Parse]:
        tokens = tokenise(texts)
        numbers = np.array([*map(self._country_numbers.get, given, repeat(0))], np.intp)
        scores = self._tagger.score(tokens, numbers)
        mark_emails(tokens, scores)
        tags = decode(tokens, scores.labels, scores.borders)
        keep_house_letters(tokens, tags)
        components, spans = _components_and_spans(tokens, tags, spans_if)
        confidences = self._confidences(tokens, scores.labels[np.arange(len(tags)), tags])
        guesses = scores.countries.tolist()
        countries = [code or self._country_codes[guess] for code, guess in zip(given, guesses, strict=True)]
        chances = _rounded(scores.country_probabilities).tolist()
        certainties = [1.0 if code else chance for code, chance in zip(given, chances, strict=True)]
        columns = components, spans, confidences, countries, certainties
        if scores.sublabels is None:
            return list(map(Parse, *columns))
        subtags = choose_subtags(tokens, tags, scores.sublabels)
        people = find_possible_people(tokens, tags, subtags, scores.sublabels)
        return list(map(Parse, *columns, find_subparts(tokens, tags, subtags), people))

    def _confidences(self, tokens: Tokens, log_probabilities: NDArray[np.float32]) -> list[float]:
        texts = tokens.counts.nonzero()[0]
        joint = np.add.reduceat(log_probabilities.astype(np.float64), tokens.firsts[texts])
        joint = np.minimum(np.maximum(joint, -50), -1e-7)  # `clip` takes longer to start than these to run
        log_odds = joint - np.log(-np.expm1(joint))
        confidences = np.zeros(len(tokens.counts))
        confidences[texts] = 1 / (1 + np.exp(-self._calibration.slope * log_odds - self._calibration.intercept))
        rounded: list[float] = _rounded(confidences).tolist()
        return rounded


def _country_code(country: str | None) -> str | None:
    if country and not (isinstance(country, str) and len(country) == 2 and country.isalpha()):
        raise ValueError(f"a country must be a two-letter ISO code or None, not {country!r}")
    return country.upper() if country else None


def _rounded(probabilities: NDArray[np.floating]) -> NDArray[np.float64]:
    return probabilities.astype(np.float64).round(4)


def _components_and_spans(
    tokens: Tokens, tags: Indexes, spans_if: str | None
) -> tuple[list[dict[str, str]], list[list[tuple[int, int, str]]]]:
    firsts, starts, ends = find_spans(tokens, tags)
    labels = LABEL_NAMES[tags[firsts]].tolist()
    values = tokens.stretches(starts, ends)
    bounds = [*firsts.searchsorted(tokens.firsts).tolist(), len(firsts)]
    counts = list(map(sub, bounds[1:], bounds))

    components = list(map(dict, map(islice, repeat(zip(labels, values, strict=True)), counts)))
    for text in compress(count(), map(ne, map(len, components), counts)):
        own = slice(bounds[text], bounds[text + 1])
        components[text] = join_parts(zip(labels[own], values[own], strict=True))

    is_wanted = [spans_if is None or spans_if in found for found in components]
    if not any(is_wanted):
        return components, [[] for _ in counts]
    kept, shifts = np.array(is_wanted).repeat(counts), tokens.text_starts.repeat(counts)
    columns = starts - shifts, ends - shifts, LABEL_NAMES[tags[firsts]]
    spans = zip(*(column[kept].tolist() for column in columns), strict=True)
    return components, [list(islice(spans, size)) if size else [] for size in map(mul, counts, is_wanted)]


def join_parts(parts: Iterable[tuple[str, str]]) -> dict[str, str]:
    components: dict[str, str] = {}
    for label, value in parts:
        components[label] = f"{components[label]} {value}" if label in components else value
    return components
