"""`evaluate` and `tune`, on labelled places, labelled pairs and operators' decisions."""

import dataclasses
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from sameplace.cli.match_quality import match_trials, tune_matches
from sameplace.cli.options.common import EngineOptions, MatchingOptions, setting
from sameplace.cli.options.inputs import InputOptions, InputPath
from sameplace.cli.printing import print_json, say
from sameplace.cli.registers import RegisterOptions
from sameplace.core.errors import SameplaceError
from sameplace.evaluation import config_file, fitting, matches, report, report_text, tuning
from sameplace.evaluation.decisions import decisions_in
from sameplace.evaluation.labelled import read_labelled
from sameplace.evaluation.plot import trade_off
from sameplace.evaluation.trials import Pair, PairTrials, Trials, trials_of
from sameplace.files.output.atomic import atomic_file
from sameplace.wording import counted


@dataclasses.dataclass(frozen=True)
class LabelOptions:
    label: Annotated[
        str | None, setting("label", "The column that holds each row's true place, or whether a pair is the same.")
    ] = None
    pair: Annotated[
        list[str] | None, setting("pair", "Give it twice: the two columns of addresses in a file of pairs.")
    ] = None
    units: Annotated[bool, typer.Option("--units", help="The labels name flats and suites, not buildings.")] = False
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")] = False

    def trials(self, file: str, reading: InputOptions, options: MatchingOptions) -> Trials:
        settings = options.settings()
        labelled = read_labelled(file, reading.settings(), self.label, self.pair or ())
        say("\n".join(labelled.notes))
        return trials_of(labelled, settings, by_unit=self.units)


def evaluate(
    file: InputPath,
    labels: LabelOptions,
    options: MatchingOptions,
    reading: InputOptions,
    against: RegisterOptions,
    worst: Annotated[int, typer.Option(min=0, help="How many errors of each kind to show.")] = 5,
) -> None:
    """Measure the matching against labelled places or pairs, and show the worst errors. No store is touched.

    Example: sameplace evaluate labelled.csv --label place
    """
    if against.register:
        trials = match_trials(file, labels.label, reading, against, options)
        matched = matches.evaluate(trials, options.match_threshold, worst)
        if labels.as_json:
            print_json(matched)
        else:
            print(matched.text())
        return
    found = report.evaluate(labels.trials(file, reading, options), worst)
    if labels.as_json:
        print_json(found)
    else:
        print(report_text.of_report(found))


def tune(
    labels: LabelOptions,
    options: EngineOptions,
    reading: InputOptions,
    against: RegisterOptions,
    file: Annotated[
        str | None, typer.Argument(help="Labelled places or pairs. Without it, the operators' decisions in --state.")
    ] = None,
    refit: Annotated[
        Path | None, setting("refit", "Also refit the scorer, and write it to this folder if it does better.")
    ] = None,
    max_wrong: Annotated[
        float, typer.Option(min=0, max=100, help="The limit on wrongly merged records or pairs, in percent.")
    ] = 0.2,
    output: Annotated[Path, typer.Option("--output", "-o", help="The config file to write.")] = Path("tuned.toml"),
    plot: Annotated[Path | None, typer.Option(help="The SVG file to draw. By default, beside the config file.")] = None,
) -> None:
    """Find the best threshold that keeps to a limit on wrong merges, and judge it on a held-out half.

    Example: sameplace tune labelled.csv --max-wrong 0.1 -o tuned.toml
    """
    if output.suffix.lower() != ".toml" or (plot and plot.suffix.lower() != ".svg"):
        raise SameplaceError("the config file's name must end in .toml, and the plot's in .svg")
    plot = plot or output.with_suffix(".svg")
    config_file.check_replaceable(output)
    if against.register:
        if refit or not file:
            raise SameplaceError("with --register, give a labelled file and no --refit: only the threshold is tuned")
        matched = match_trials(file, labels.label, reading, against, options)
        tune_matches(matched, options, max_wrong, output, as_json=labels.as_json)
        return
    if refit and options.method != "evidence":
        raise SameplaceError(f"--method {options.method} has no scorer to refit")
    if refit and refit.exists() and not refit.is_dir():
        raise SameplaceError(f"{refit} is a file, and --refit takes a folder")
    if not (file or options.state):
        raise SameplaceError("give a file of labelled places or pairs, or a store with --state")
    if file and options.state and not refit:
        say("The store is not read: beside a file, its decisions serve only --refit.")
    decisions = _decisions(options) if options.state and (refit or not file) else []
    trials = labels.trials(file, reading, options) if file else PairTrials(decisions, options.settings())
    found, weights = tuning.tune(trials, trials.settings, max_wrong), None
    if refit:
        found, weights = tuning.refit(trials, decisions if file else [], found)
    if labels.as_json:
        print_json(found)
    else:
        print(report_text.of_tuning(found), flush=True)
    with atomic_file(plot) as stream:
        stream.write(trade_off(found))
    if not found.chosen:
        raise SameplaceError(
            f"no threshold keeps wrong merges to {max_wrong:g}% (see {plot}): "
            "check the labels of the worst merges with `sameplace evaluate`, or raise --max-wrong"
        )
    tuned = replace(trials.settings, threshold=found.chosen.threshold)
    if refit and weights:
        fitting.save(weights, refit)
        tuned = replace(tuned, scorer=refit)
        say(f"Wrote the scorer to {refit}.")
    with atomic_file(output) as stream:
        stream.write(config_file.config_text(tuned, max_wrong).encode())
    if not found.holds:
        raise SameplaceError(f"wrote {output} and {plot}, but the held-out half is over the limit: label more rows")
    say(f"Wrote {output} and {plot}. Use it with --config {output}.")


def _decisions(options: EngineOptions) -> list[Pair]:
    with options.open(create=False) as engine:
        decisions = decisions_in(engine)
    merges = sum(pair.is_same for pair in decisions)
    say(f"Operators' decisions: {counted(merges, 'merge')}, {len(decisions) - merges:,} split or kept apart.")
    return decisions
