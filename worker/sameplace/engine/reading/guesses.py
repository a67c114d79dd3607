"""Parsing the events whose fields came from guessed keys or columns."""

from collections.abc import Sequence
from typing import TypeVar, cast

from sameplace.core.addresses.guesses import with_right_guesses, without
from sameplace.core.events import DoubtfulEvent, source_of
from sameplace.engine.reading.components import Splitter

T = TypeVar("T")


def without_wrong_guesses(events: Sequence[T], split: Splitter, default_country: str) -> Sequence[T]:
    """The text of each event with guesses is parsed once without them. What is stored is what is left."""
    if DoubtfulEvent not in map(type, events):
        return events
    doubtful = {i: event for i, event in enumerate(events) if isinstance(event, DoubtfulEvent) and event.guessed}
    sources = [source_of(without(event, list(event.guessed)), default_country) for event in doubtful.values()]
    checked = list(events)
    for (position, event), (parse, found, country, _) in zip(doubtful.items(), split(sources), strict=True):
        checked[position] = cast(T, with_right_guesses(event, parse, found, country))
    return checked
