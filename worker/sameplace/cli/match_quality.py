"""`evaluate` and `tune` with `--register`."""

import dataclasses
from pathlib import Path

from msgspec.structs import replace

from sameplace.cli.options.common import EngineOptions, MatchingOptions
from sameplace.cli.options.inputs import InputOptions
from sameplace.cli.printing import print_json, say
from sameplace.cli.registers import RegisterOptions
from sameplace.core.errors import SameplaceError
from sameplace.evaluation import config_file, matches
from sameplace.evaluation.labelled import read_labelled
from sameplace.files.output.atomic import atomic_file


def match_trials(
    file: str, label: str | None, reading: InputOptions, against: RegisterOptions, options: MatchingOptions
) -> list[matches.Trial]:
    labelled = read_labelled(file, reading.settings(), label)
    if labelled.are_same:
        raise SameplaceError("with --register, each row is one address, labelled with its entry's id")
    with against.open(EngineOptions(**dataclasses.asdict(options))) as register:
        say("\n".join(labelled.notes + register.notes))
        return matches.trials_of(labelled, register.match(labelled.events))


def tune_matches(
    trials: list[matches.Trial], options: MatchingOptions, max_wrong: float, output: Path, *, as_json: bool
) -> None:
    found = matches.tune(trials, max_wrong)
    if as_json:
        print_json(found)
    if not (found.chosen and found.held_out):
        matched = matches.figures(trials, matches.THRESHOLDS[0]).matches
        is_few = 0 < max_wrong * matched / 2 < 100  # then one wrong match in a half is over the limit
        advice = f"with only {matched:,} matched rows one wrong match is too many. Label more rows, " if is_few else ""
        raise SameplaceError(
            f"no threshold keeps wrong matches to {max_wrong:g}%: "
            f"{advice}see the wrong ones with `sameplace evaluate`, or raise --max-wrong"
        )
    if not as_json:
        print(f"Tuned on {found.chosen.text()}\nHeld out: {found.held_out.text()}", flush=True)
    tuned = replace(options.settings(), match_threshold=found.chosen.threshold)
    with atomic_file(output) as stream:
        stream.write(config_file.config_text(tuned, max_wrong).encode())
    if not found.holds:
        raise SameplaceError(f"wrote {output}, but the held-out half does not confirm it: label more rows")
    say(f"Wrote {output}. Use it with --config {output}.")
