"""Reports as text for a terminal."""

from sameplace.evaluation.measures import Measures
from sameplace.evaluation.report import Evaluation, Example
from sameplace.evaluation.tuning import Refit, Tuning
from sameplace.wording import counted

_FEWEST_EXPECTED_ERRORS = 3  # with none seen in n records, the rate may still be 3 in n


def of_report(report: Evaluation) -> str:
    found = report.measures
    noun, same = "pair" if found.pairs else "record", found.records - found.places
    lines = [
        f"{counted(found.pairs, 'pair')}, each judged alone: {same:,} same, {found.pairs - same:,} different."
        if found.pairs
        else f"{counted(found.records, 'record')} of {counted(found.places, 'place')} "
        f"went to {counted(found.clusters, 'cluster')}.",
    ]
    if report.unplaced:
        lines.append(f"{counted(report.unplaced, 'row')} named no place.")
    if report.unlabelled:
        lines.append(f"Clustered but not judged: {counted(report.unlabelled, 'row')} with no label.")
    rows = {
        "precision": f"precision       {found.precision:.3f}",
        "recall": f"recall          {found.recall:.3f}",
        "f1": f"F1              {found.f1:.3f}",
        "wrongly_merged_percent": (
            f"wrongly merged  {found.wrongly_merged_percent:.2f}% ({counted(found.wrongly_merged, noun)})"
        ),
        "split_off_percent": f"split off       {found.split_off_percent:.2f}% ({counted(found.split_off, noun)})",
    }
    width = max(map(len, rows.values())) + 3
    lines += ["", f"{'':{width}}95% interval"]
    lines += [f"{row:{width}}{_interval(found, measure)}" for measure, row in rows.items()]
    for title, errors in (("Worst merges", report.worst_merges), ("Worst splits", report.worst_splits)):
        lines += ["", title] if errors else []
        for error in errors:
            lines.append(f"  {counted(error.records, noun)}: {error.reason}")
            lines += map(_example, (error.first, error.second))
    return "\n".join(lines)


def of_tuning(tuning: Tuning) -> str:
    heading = f"{'F1':>7}{'wrong %':>9}{'split %':>9}"
    lines = [f"{'':9}{'tuning half':>25}{'held-out half':>29}", f"threshold{heading}    {heading}"]
    for point in tuning.points:
        mark = "  <- chosen" if point is tuning.chosen else ""
        lines.append(f"{point.threshold:<9g}{_cells(point.tuning)}    {_cells(point.held_out)}{mark}")
    lines += ["", _of_refit(tuning.refit)] if tuning.refit else []
    if tuning.chosen:
        held_out, limit = tuning.chosen.held_out, tuning.limit_percent
        judged = held_out.places - held_out.pairs if held_out.pairs else held_out.records
        noun = "different pairs" if held_out.pairs else "records"
        lines += [
            "",
            f"Threshold {tuning.chosen.threshold:g} wrongly merges {held_out.wrongly_merged_percent:.2f}% of the "
            f"{judged:,} held-out {noun}, {'within' if tuning.holds else 'OVER'} the limit of {limit:g}%.",
            f"The 95% interval is {_interval(held_out, 'wrongly_merged_percent')}.",
        ]
        if 0 < judged * limit / 100 < _FEWEST_EXPECTED_ERRORS:
            needed = round(2 * 100 * _FEWEST_EXPECTED_ERRORS / limit)
            lines.append(f"That is too few to be sure of so low a rate: it takes about {needed:,} labelled {noun}.")
    return "\n".join(lines)


def _of_refit(refit: Refit) -> str:
    def outcome(found: Measures | None) -> str:
        if not found:
            return "no threshold within the limit"
        return f"F1 {found.f1:.3f} ({_interval(found, 'f1')}), {found.wrongly_merged:,} wrongly merged"

    if not refit.comparisons:
        return "The scorer stays as it is: no labelled addresses differ in a way that it weighs."
    return (
        f"The scorer was refitted to {counted(refit.comparisons, 'comparison')}. On the held-out half:\n"
        f"  before  {outcome(refit.before)}\n"
        f"  after   {outcome(refit.after)}\n"
        + ("The refit is better, and the table is of it." if refit.is_better else "That is no better: it is not kept.")
    )


def _interval(found: Measures, measure: str) -> str:
    form = "{:.2f}% to {:.2f}%" if measure.endswith("percent") else "{:.3f} to {:.3f}"
    return form.format(*found.intervals[measure])


def _cells(found: Measures) -> str:
    return f"{found.f1:7.3f}{found.wrongly_merged_percent:9.2f}{found.split_off_percent:9.2f}"


def _example(example: Example) -> str:
    text = f"    row {example.row} [{example.label}] {example.text}"
    return "".join(character if character.isprintable() else " " for character in text)
