"""Questions about an address, a pair, a cluster and the store."""

import os
from typing import Annotated

import typer

from sameplace.cli.options.common import EngineOptions, MatchingOptions
from sameplace.cli.printing import print_json, print_json_lines, say
from sameplace.cli.registers import RegisterOptions
from sameplace.core.errors import NotFound
from sameplace.core.events import Event, convert_event, decode_event, unless_rejected
from sameplace.engine.engine import Engine
from sameplace.engine.questions import queries, review_list
from sameplace.engine.questions.results import Explanation
from sameplace.stores import open_store
from sameplace.wording import counted

AddressArgument = Annotated[str, typer.Argument(help="An address as text, or an event as JSON.")]


def lookup(address: AddressArgument, options: EngineOptions, against: RegisterOptions) -> None:
    """Say which cluster an address would join and which entry of a register it is, and why. Changes nothing.

    Examples:

    sameplace lookup "Vinohradská 46, Praha" --state places.db
    sameplace lookup "Vinohradská 46, Praha" --register points.csv
    """
    if against.register:
        with against.open(options) as register:
            print_json(unless_rejected(register.match([_event(address)])[0]))
        return
    with options.open(create=False) as engine:
        print_json(queries.lookup_one(engine, _event(address)))


def explain(
    first: AddressArgument,
    second: AddressArgument,
    options: MatchingOptions,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")] = False,
) -> None:
    """Compare two addresses field by field.

    Example: sameplace explain "12 Main St, Dover" "12A Main Street, Dover"
    """
    with Engine(open_store(None), options.settings()) as engine:
        explanation = queries.explain(engine, _event(first), _event(second))
    if as_json:
        print_json(explanation)
    else:
        print(_as_table(explanation, options.method == "evidence" and explanation.score > 0))


def show(
    id: Annotated[str, typer.Argument(help="The id of a cluster, a unit or a record.")],
    options: EngineOptions,
    limit: Annotated[int, typer.Option(min=0, max=10**9, help="The most members to list.")] = 100,
) -> None:
    """Show a cluster: its leader, what it has learned, and its records. A merged id shows where it went."""
    with options.open(create=False) as engine:
        try:
            print_json(queries.show(engine, id, limit))
        except NotFound:
            try:
                record = queries.record(engine, id)
            except NotFound:
                raise NotFound("no cluster, unit or record has that id") from None
            print_json(queries.show(engine, record.cluster_id, limit) if record.cluster_id else record)


def stats(options: EngineOptions) -> None:
    """Count the places, records and units of a store."""
    with options.open(create=False) as engine:
        print_json(queries.stats(engine))


def review(
    options: EngineOptions,
    limit: Annotated[int, typer.Option(min=0, help="The most pairs to list.")] = 100,
    after: Annotated[str, typer.Option(metavar="CURSOR", help="Go on after the pair that has this cursor.")] = "",
    sweep: Annotated[
        bool, typer.Option("--sweep", help="First search the whole store for pairs that fit or nearly fit.")
    ] = False,
) -> None:
    """List pairs of clusters that may be one place, the likeliest first. Settle each with merge or keep-apart."""
    with options.open(create=False) as engine:
        if sweep:
            say(f"Found {counted(review_list.sweep(engine), 'new pair')}.")
        print_json_lines(queries.review_list(engine, limit, after))


def _event(text: str) -> Event:
    is_json = text.lstrip().startswith("{")
    return unless_rejected(decode_event(os.fsencode(text), "") if is_json else convert_event({"address": text}, ""))


def _as_table(explanation: Explanation, with_shares: bool) -> str:
    """A share is what the field takes off the score's log-odds. After a veto nothing is weighed."""
    rows: list[tuple[str, ...]] = [("field", "first", "second", "similarity", "evidence")]
    rows += [
        (item.field, ", ".join(item.theirs), item.ours, "veto" if item.veto else f"{item.similarity:.2f}", item.note)
        for item in explanation.evidence
    ]
    if with_shares:
        shares = ["share", *(f"{item.share:5.2f}" for item in explanation.evidence)]
        rows = [(*row, share) for row, share in zip(rows, shares, strict=True)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows] if explanation.evidence else []
    outcome = "same place" if explanation.same_place else "different places"
    if explanation.same_place and not explanation.same_unit:
        outcome += ", different units"
    return "\n".join(
        [*table, f"{outcome}: score {explanation.score}, threshold {explanation.threshold} ({explanation.reason})"]
    )
