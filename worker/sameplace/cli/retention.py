"""Retention. Its age belongs to the store, so no other command reads the setting."""

from typing import Annotated

import typer

from sameplace.cli.changes import OperatorOptions
from sameplace.cli.options.common import EngineOptions, setting
from sameplace.cli.printing import print_json_lines, say
from sameplace.core.storage.setup import retention_of
from sameplace.engine.retention import policy
from sameplace.wording import counted, duration


def retention(
    options: EngineOptions,
    keep_records: Annotated[
        str | None, setting("keep_records", "For how long after its last event: 90d, 36h, or `forever`.")
    ] = None,
    shorten: Annotated[
        bool, typer.Option("--shorten", help="Allow an age that expires stored records sooner.")
    ] = False,
) -> None:
    """Show or set how long the store keeps a record's text and id. Places and their ids stay."""
    seconds = None if keep_records is None else policy.seconds_in(keep_records)
    with options.open(create=False) as engine:
        if seconds is not None:
            policy.set_retention(engine, seconds, may_shorten=shorten)
        now = retention_of(engine.store.head())
    typer.echo(
        f"Records expire {duration(now.seconds)} after their last event."
        if now and now.seconds
        else "Records are kept for ever."
    )


def expire(options: EngineOptions) -> None:
    """Let the records go that are past the store's retention. Workers do this by themselves."""
    with options.open(create=False) as engine:
        say(f"Expired {counted(policy.expire_now(engine), 'record')}.")


def erase_place(
    place: Annotated[str, typer.Argument(help="A cluster's id, or a unit's. `lookup` finds it from the address.")],
    options: EngineOptions,
    by: OperatorOptions,
) -> None:
    """Erase the address that has stayed of a place's expired records. Its other records stay."""
    with options.open(create=False) as engine:
        print_json_lines([policy.erase_place(engine, place, by.operator)])
