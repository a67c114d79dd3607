"""What users read of a search."""

from collections.abc import Sequence

from sameplace.core.answers import Matched, RunnerUp, Unmatched
from sameplace.core.display.layout import Address, street_line
from sameplace.core.register.matcher import Candidate, Outcome
from sameplace.core.register.rows import line_of
from sameplace.core.register.scoring import reason_of

_MOST_RUNNERS_UP = 3


def answer_of(record_id: str, outcome: Outcome, columns: Sequence[str]) -> Matched | Unmatched:
    others = [_runner_up(one) for one in outcome.candidates[1 : 1 + _MOST_RUNNERS_UP] if one.is_rival]
    best = outcome.candidates[0] if outcome.candidates else None
    if not (best and outcome.is_match):
        nearest, score = (_runner_up(best), best.score) if best else (None, 0.0)
        return Unmatched(id=record_id, score=score, reason=outcome.reason, nearest=nearest, runners_up=others)
    entry = best.entry
    lat, lon = entry.source.point or (None, None)
    return Matched(
        id=record_id,
        register_id=entry.id,
        score=best.score,
        reason=outcome.reason,
        address=_line(best),
        lat=lat,
        lon=lon,
        columns=dict(zip(columns, entry.columns, strict=False)),
        runners_up=others,
    )


def _runner_up(candidate: Candidate) -> RunnerUp:
    return RunnerUp(candidate.entry.id, _line(candidate), candidate.score, reason_of(candidate.evidence))


def _line(candidate: Candidate) -> str:
    """The entry as the register spells it. Separate columns are put in their country's order."""
    source, country = candidate.entry.source, candidate.country
    if not (source.street or source.number or source.city or source.postcode):
        return line_of(source)
    street = ", ".join(
        filter(None, (source.address, street_line("", source.number, source.street, country), source.unit))
    )
    return Address(street, "", source.city, source.province, source.postcode, country).laid_out(", ")
