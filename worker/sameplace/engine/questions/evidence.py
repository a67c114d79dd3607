"""Evidence as users read it: in their own spelling, which a leader does not keep but its teachers do."""

from collections.abc import Iterable, Mapping

from sameplace.core.addresses.houses import HIDDEN
from sameplace.core.addresses.place import Place
from sameplace.core.matching.method import Verdict
from sameplace.core.reading import Read, Reading
from sameplace.core.storage.rows import Leader
from sameplace.core.storage.transaction import Transaction
from sameplace.engine.questions.results import Evidence

Known = dict[str, list[str]]

_FIELDS = ("number", "name", "street", "town", "district", "province", "postcode", "country")


def known_by(tx: Transaction, read: Read, leaders: Iterable[Leader]) -> dict[Leader, Known]:
    """Each leader's spellings of each field."""
    distinct = set(leaders)
    records = tx.records.existing([record_id for leader in distinct for record_id in leader.teachers])
    readings = zip(records, read([record.source for record in records.values()]), strict=True)
    shown = {record_id: reading.place.shown() for record_id, reading in readings if reading.place}
    return {leader: _spellings([shown[id] for id in leader.teachers if id in shown]) for leader in distinct}


def evidence_of(place: Place, theirs: Known, verdict: Verdict) -> list[Evidence]:
    ours = place.shown()
    return [
        Evidence(
            field,
            ours.get(field, ""),
            theirs.get(field, []),
            round(found.similarity, 3),
            not found.similarity,
            found.note,
            round(found.share, 2) or 0.0,
        )
        for field, found in verdict.findings.items()
    ]


def typed_unit(key: str, reading: Reading) -> str:
    """A unit can also be a site's named building, or be written inside the number: 5/12."""
    typed, compared = reading.components.get, reading.place.components if reading.place else {}
    is_named = key.startswith(HIDDEN) or (key.startswith("building") and compared.get("unit") != typed("unit"))
    return ", ".join(filter(None, (typed("name") if is_named else "", typed("unit")))) or typed("number", "")


def _spellings(addresses: list[Mapping[str, str]]) -> Known:
    return {
        field: list({text.casefold(): text for one in reversed(addresses) if (text := one[field])}.values())[::-1]
        for field in _FIELDS
    }
