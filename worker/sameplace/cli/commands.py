"""The table of commands. Each is imported and built when it is asked for, so that a run pays for its own alone."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup

from sameplace.cli.exit_codes import quiet_on_closed_pipe
from sameplace.cli.options.common import expanded

# The panels of --help, and their commands as MODULE.FUNCTION of this package.
_PANELS = {
    "Files": "cluster.cluster cluster.parse",
    "Registers": "registers.match registers.register",
    "Kafka": "workers.worker messages.publish messages.tail messages.republish workers.restore workers.switch",
    "HTTP": "serve.serve serve.schema",
    "Questions": "questions.lookup questions.explain questions.show questions.stats places.places questions.review",
    "Changes": "changes.merge changes.unmerge changes.split changes.move changes.keep_apart changes.erase "
    "changes.undo changes.decide changes.decisions changes.export changes.reindex",
    "Retention": "retention.retention retention.expire retention.erase_place",
    "Quality": "quality.evaluate quality.tune",
    "Parser": "train.train",
}
_COMMANDS = {
    function.replace("_", "-"): (panel, module, function)
    for panel, paths in _PANELS.items()
    for module, function in (path.split(".") for path in paths.split())
}


class _LazyCommands(Mapping[str, Any]):
    def __getitem__(self, name: str) -> Any:
        panel, module, function = _COMMANDS[name]
        command = getattr(import_module(f"sameplace.cli.{module}"), function)
        app = typer.Typer(add_completion=False)
        app.command(rich_help_panel=panel)(quiet_on_closed_pipe(expanded(command)))
        return typer.main.get_command(app)

    def __iter__(self) -> Iterator[str]:
        return iter(_COMMANDS)

    def __len__(self) -> int:
        return len(_COMMANDS)


class LazyGroup(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        settings["commands"] = _LazyCommands()
        super().__init__(**settings)
