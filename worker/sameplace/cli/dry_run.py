"""`worker --dry-run`."""

import dataclasses
import sys
from typing import TYPE_CHECKING

import msgspec

from sameplace.cli.options.common import EngineOptions
from sameplace.cli.printing import say
from sameplace.core.errors import SameplaceError
from sameplace.wording import counted

if TYPE_CHECKING:
    from sameplace.stream.worker_settings import WorkerSettings


def print_preview(options: EngineOptions, settings: "WorkerSettings", count: int) -> None:
    from sameplace.kafka.clients import run_command
    from sameplace.stream.dry_run import latest_messages, preview

    unreadable = []
    with dataclasses.replace(options, state=None).open() as engine:
        for one in settings.inputs:
            records = run_command(latest_messages(settings.access, one.topic, count))
            found = preview(engine, one, settings.serialization, records)
            sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines(found.lines))
            sys.stdout.buffer.flush()
            actions = "".join(f", {number:,} to {action}" for action, number in sorted(found.actions.items()))
            say(f"{one.topic}: {counted(len(records), 'message')}{actions}.")
            for path in found.unused_paths:
                say(f"{one.topic}: none of them has the path `{path}`.")
            if found.other_keys:
                say(
                    f"{one.topic}: in {counted(found.other_keys, 'message')} the key is not the id, "
                    "so a tombstone would erase another record or none. `--field id=` takes ids from the keys."
                )
            if found.actions["reject"] and not found.actions["store"]:
                unreadable.append(one.topic)
    if unreadable:
        raise SameplaceError(f"no address could be read from {', '.join(unreadable)}")
