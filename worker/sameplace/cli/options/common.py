"""The options that several commands share.

A command takes a group of options as one parameter whose type is a dataclass; `expanded` turns its fields into
options. Every option is also a SAMEPLACE_* variable and a key of the `--config` file.
"""

import dataclasses
import inspect
import tomllib
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sameplace.core.errors import SameplaceError
from sameplace.core.settings import MethodName, Settings
from sameplace.stores import DEFAULT_NAMESPACE, DEFAULT_PURGE_SECONDS, open_store

if TYPE_CHECKING:
    from sameplace.engine.engine import Engine


def setting(name: str, help: str, panel: str | None = None, **more: Any) -> Any:
    """The option `--name`, which is also the variable SAMEPLACE_NAME. Its parameter must have the same name."""
    flag, variable = f"--{name.replace('_', '-')}", f"SAMEPLACE_{name.upper()}"
    return typer.Option(flag, envvar=variable, help=help, rich_help_panel=panel, show_envvar=False, **more)


@dataclasses.dataclass(frozen=True)
class ReadingOptions:
    model: Annotated[Path | None, setting("model", "A model folder to use in place of the shipped parser.")] = None
    country: Annotated[str | None, setting("country", "The country of addresses that name none.")] = None

    def settings(self) -> Settings:
        return Settings(model=self.model, country=self.country)


@dataclasses.dataclass(frozen=True)
class MatchingOptions(ReadingOptions):
    method: Annotated[MethodName, setting("method", "How addresses are matched.", "Matching")] = "evidence"
    scorer: Annotated[
        Path | None, setting("scorer", "A folder that `tune` wrote, to use in place of the shipped scorer.", "Matching")
    ] = None
    threshold: Annotated[
        float | None, setting("threshold", "The least score that joins a cluster. Higher merges less.", "Matching")
    ] = None
    match_threshold: Annotated[
        float, setting("match_threshold", "The least score that matches a register's entry.", "Matching")
    ] = Settings().match_threshold
    weight: Annotated[
        list[str] | None, setting("weight", "FIELD=N, for number, street, town or postcode. Repeatable.", "Matching")
    ] = None
    abbreviation: Annotated[
        list[str] | None, setting("abbreviation", "SHORT=FULL, your own, in streets. Repeatable.", "Matching")
    ] = None
    town_alias: Annotated[
        list[str] | None, setting("town_alias", "ALIAS=TOWN, another name of a town. Repeatable.", "Matching")
    ] = None
    epsilon: Annotated[
        float | None, setting("epsilon", "The greatest distance that joins: 1 minus the threshold.", "Matching")
    ] = None
    town_letters: Annotated[
        int, setting("town_letters", "For jaro-winkler: the letters of the town that make a block.", "Matching")
    ] = 2
    redact: Annotated[
        bool, setting("redact", "Cut people's names, phone numbers and notes out of each address before it is stored.")
    ] = False

    def settings(self) -> Settings:
        if self.threshold is not None and self.epsilon is not None:
            raise SameplaceError("give --threshold or --epsilon, not both")
        try:
            weights = {field: float(weight) for field, weight in _pairs(self.weight, "--weight").items()}
        except ValueError:
            raise SameplaceError("a --weight must be a number, as in street=2") from None
        return Settings(
            model=self.model,
            country=self.country,
            method=self.method,
            scorer=self.scorer,
            threshold=self.threshold if self.epsilon is None else round(1 - self.epsilon, 6),
            match_threshold=self.match_threshold,
            weights=weights,
            town_letters=self.town_letters,
            abbreviations=_pairs(self.abbreviation, "--abbreviation"),
            town_aliases=_pairs(self.town_alias, "--town-alias"),
            redact=self.redact,
        )


@dataclasses.dataclass(frozen=True)
class EngineOptions(MatchingOptions):
    state: Annotated[
        str | None, setting("state", "The store: a SQLite file, or a redis://, rediss:// or redis+cluster:// URL.")
    ] = None
    namespace: Annotated[str, setting("namespace", "Keeps several stores apart in one Redis.")] = DEFAULT_NAMESPACE
    purge_within: Annotated[
        int, setting("purge_within", "The most seconds that erased text stays in the store's files.", min=1)
    ] = DEFAULT_PURGE_SECONDS

    def open(self, *, create: bool = True, announces: bool = False) -> "Engine":
        """With no state, a store in memory; unless `create` is off, which asks for one that exists."""
        from sameplace.engine.engine import Engine

        if not self.state and not create:
            raise SameplaceError("name the store with --state: a SQLite file, or a redis:// URL")
        settings = self.settings()
        store = open_store(self.state or None, self.namespace, create=create, purge_within=self.purge_within)
        return Engine(store, settings, announces=announces)


def expanded(command: Callable[..., None]) -> Callable[..., None]:
    """The command with each dataclass parameter spread into options, and with `--config`."""
    keyword = inspect.Parameter.KEYWORD_ONLY
    groups: dict[str, Any] = {}
    parameters: list[inspect.Parameter] = []
    for parameter in inspect.signature(command, eval_str=True).parameters.values():
        if dataclasses.is_dataclass(parameter.annotation):
            groups[parameter.name] = parameter.annotation
            parameters += inspect.signature(groups[parameter.name], eval_str=True).parameters.values()
        else:
            parameters.append(parameter)
    config = setting("config", "A TOML file of settings.", is_eager=True, callback=_apply_config)
    parameters.append(inspect.Parameter("config", keyword, default=None, annotation=Annotated[Path | None, config]))

    @wraps(command)
    def run(**values: Any) -> None:
        del values["config"]
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in dataclasses.fields(group)})
        command(**values)

    run.__signature__ = inspect.Signature([p.replace(kind=keyword) for p in parameters])  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _apply_config(context: typer.Context, path: Path | None) -> None:
    """One file serves every command, so a key may belong to any of them. A table stands for KEY=VALUE options."""
    if path is None:
        return
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SameplaceError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise SameplaceError(f"{path} is not valid TOML in UTF-8: {error}") from None
    own = {option.name: option for option in context.command.params if option.envvar}
    context.default_map = {}
    for key, value in values.items():
        if option := own.get(name := key.replace("-", "_")):
            if isinstance(value, dict | list) and not option.multiple:
                raise SameplaceError(f"{path}: {key!r} takes one value, not a list or a table")
            texts = _as_texts(value)
            context.default_map[name] = texts if option.multiple else texts[0]
        elif name not in _every_setting(context.find_root().command):
            raise SameplaceError(f"{path} has the unknown setting {key!r}")


def _as_texts(value: object) -> list[str]:
    """As they would be typed after a flag, so that they are checked in the same way."""
    if isinstance(value, dict):
        inner = [f"{key}.{text}" for key, item in value.items() if isinstance(item, dict) for text in _as_texts(item)]
        return [f"{key}={item}" for key, item in value.items() if not isinstance(item, dict)] + inner
    return list(map(str, value)) if isinstance(value, list) else [str(value)]


@cache
def _every_setting(group: Any) -> set[str]:
    return {option.name for command in group.commands.values() for option in command.params if option.envvar}


def _pairs(options: list[str] | None, flag: str) -> dict[str, str]:
    pairs = [option.partition("=") for option in options or []]
    if not all(key.strip() and value.strip() for key, _, value in pairs):
        raise SameplaceError(f"{flag} takes two values joined by '='")
    return {key.strip(): value.strip() for key, _, value in pairs}
