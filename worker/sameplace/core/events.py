"""Address events: their shape, their limits, and how bytes become one or are rejected."""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain
from operator import attrgetter
from typing import Annotated, Literal, TypeVar
from unicodedata import is_normalized, normalize

import msgspec
from msgspec import UNSET, Meta, Raw, Struct, UnsetType

from sameplace.core.addresses.country_names import country_code
from sameplace.core.addresses.place import Place
from sameplace.core.answers import Rejected
from sameplace.core.errors import SameplaceError
from sameplace.core.event_keys import value_of, with_other_keys
from sameplace.core.field_names import POINT_FIELDS
from sameplace.core.points import Point, point_of

MAX_EVENT_BYTES = 64 * 1024
MAX_TEXT_LENGTH = 1000
MAX_DEPTH = 64

T = TypeVar("T")
Text = Annotated[str, Meta(max_length=MAX_TEXT_LENGTH)]


class Event(Struct, gc=False, omit_defaults=True, forbid_unknown_fields=True):
    """One address to place, or one record to delete. Other clear names for its keys are read, and the rest ignored."""

    id: Text | int | None = None
    address: Text | None = None
    country: Text | None = None
    street: Text | None = None
    number: Text | int | None = None
    unit: Text | int | None = None
    city: Text | None = None
    province: Text | None = None
    postcode: Text | int | None = None
    lat: float | str | None = None
    lon: float | str | None = None
    op: Literal["upsert", "insert", "delete"] | None = None
    meta: Raw | UnsetType = UNSET
    part_of: Text | None = None


class DoubtfulEvent(Event, rename={name: f"sameplace_{name}" for name in ("guessed", "unread_key", "is_row")}):
    """An event that can be judged only once its text is parsed. The doubts travel with it through `publish`."""

    # The fields that came from keys whose meaning is a guess, each with that key's usual name.
    guessed: dict[Literal["country", "number", "unit", "city", "province", "postcode"], str] = {}
    unread_key: str = ""  # may hold the town or the postcode
    is_row: bool = False  # of a table, or a dict that is read like one

    def rejection(self, place: Place | None) -> Rejected | None:
        if not (self.unread_key and place) or place.town or place.postcode:
            return None
        reason = f"the address has no town or postcode, and `{self.unread_key[:80]}` may hold one"
        return Rejected(str(self.id), reason, "unread_town", meta=self.meta)


class Source(Struct, gc=False, frozen=True, array_like=True, omit_defaults=True):
    """A record's text as it was sent: all that is needed to read it again with a better parser."""

    address: str = ""
    country: str = ""
    default_country: str = ""
    street: str = ""
    number: str = ""
    unit: str = ""
    city: str = ""
    province: str = ""
    postcode: str = ""
    # Both or neither. They are 0, 0 where what was sent is no usable point.
    lat: float | None = None
    lon: float | None = None
    house: str = ""  # in a kept address: the hash of a house's name that was cut, with a bar after a building's

    @property
    def point(self) -> Point | None:
        return (self.lat, self.lon) if self.lat and self.lon else None

    def without_point(self) -> "Source":
        return self if self.lat is None else msgspec.structs.replace(self, lat=None, lon=None)


_TYPED_FIELDS = ("address", "street", "number", "unit", "city", "province")
_typed_texts = attrgetter(*_TYPED_FIELDS)


class _Envelope(Struct):
    """What the answer still gives of an event that has a wrong field."""

    id: Text | int | None = None
    meta: Raw | UnsetType = UNSET


OWN_KEYS = frozenset(DoubtfulEvent.__struct_encode_fields__)
_MAY_BE_ANYTHING = tuple(f"`$.{key}`" for key in ("part_of", *POINT_FIELDS))
_decode_event = msgspec.json.Decoder(Event).decode
_decode_doubtful = msgspec.json.Decoder(DoubtfulEvent).decode
_decode_object = msgspec.json.Decoder(dict[str, Raw]).decode
_decode_envelope = msgspec.json.Decoder(_Envelope).decode
_STRINGS_AND_SCALARS = re.compile(rb'"(?:[^"\\]|\\.)*+"?|[^\[\]{}"]++', re.DOTALL)


def composed(sources: Sequence[Source]) -> Sequence[Source]:
    """With each letter and its accents as one character, as Unicode's NFC has them. Macs and some PDFs part the two."""
    if is_normalized("NFC", " ".join(chain.from_iterable(map(_typed_texts, sources)))):
        return sources
    return [
        msgspec.structs.replace(source, **{field: normalize("NFC", getattr(source, field)) for field in _TYPED_FIELDS})
        for source in sources
    ]


def source_of(event: Event, default_country: str = "") -> Source:
    source = Source(
        event.address or "",
        event.country or "",
        default_country and ("" if country_code(event.country or "") else default_country),
        event.street or "",
        "" if event.number is None else str(event.number),
        "" if event.unit is None else str(event.unit),
        event.city or "",
        event.province or "",
        "" if event.postcode is None else str(event.postcode),
    )
    if (event.lat is None and event.lon is None) or not (event.lat or event.lon or event.lat == 0):
        return source
    lat, lon = point_of(event.lat, event.lon) or (0.0, 0.0)
    return msgspec.structs.replace(source, lat=lat, lon=lon)


def check_record_ids(record_ids: Iterable[str]) -> None:
    """For ids that come with no event, such as a command's arguments."""
    for record_id in record_ids:
        if len(record_id) > MAX_TEXT_LENGTH:
            raise SameplaceError(f"not a record's id: it is longer than {MAX_TEXT_LENGTH:,} characters")
        if record_id.encode(errors="replace").decode() != record_id:
            raise SameplaceError("not a record's id: it is not UTF-8 text")


def check_source_name(name: str) -> None:
    if not re.fullmatch(r"[\w.-]{1,249}", name):  # any topic's name will do
        raise SameplaceError("a source's name is made of letters, digits, dots, hyphens and underscores")


def add_source(event: Event | Rejected, name: str) -> Event | Rejected:
    """Its id becomes NAME:ID."""
    if len(record_id := f"{name}:{event.id}") > MAX_TEXT_LENGTH:
        return Rejected(str(event.id), f"`id` and its source are over {MAX_TEXT_LENGTH:,} characters", "too_long")
    event.id = record_id
    if isinstance(event, Event) and event.part_of:
        event.part_of = f"{name}:{event.part_of}"
    return event


def unless_rejected(result: T | Rejected) -> T:
    """For a caller who asked about one address, a rejection is an error."""
    if isinstance(result, Rejected):
        raise SameplaceError(result.reason)
    return result


def text_of(source: Source) -> dict[str, str]:
    return {field: text for field, text in msgspec.structs.asdict(source.without_point()).items() if text}


def decode_event(raw: bytes, fallback_id: str, *, fallback_names_record: bool = False) -> Event | Rejected:
    """Read one JSON event. Its `id` is a string afterwards: `fallback_id` where it had none.

    `fallback_names_record` says that the fallback was chosen by the sender (a Kafka key), so a delete may rely on it.
    """
    if len(raw) > MAX_EVENT_BYTES:
        return Rejected(fallback_id, "the event is larger than the limit of 64 kB", "too_large")
    if len(raw) > 2 * MAX_DEPTH and is_too_deep(raw):
        return Rejected(fallback_id, f"the event is nested more than {MAX_DEPTH} levels deep", "too_deep")
    try:
        # The JSON decoder does not look inside `meta` or unknown keys, so the whole event is checked here.
        text = raw if raw.isascii() else raw.decode().removeprefix("\ufeff")
        event = _event_in(text)
    except UnicodeDecodeError as error:
        return Rejected(fallback_id, f"the event is not UTF-8 text (at byte {error.start})", "not_utf8")
    except msgspec.ValidationError as error:
        return _empty_or_plain(text, fallback_id) or _wrong_field(text, fallback_id, error)
    except msgspec.DecodeError as error:
        reason = f"the event is not valid JSON: {error}"
        return _empty_or_plain(text, fallback_id) or Rejected(fallback_id, reason, "not_json")
    return _completed(event, fallback_id, fallback_names_record)


def convert_event(fields: object, fallback_id: str) -> Event | Rejected:
    """Read an event from Python values, under the same rules as from JSON."""
    try:
        raw = msgspec.json.encode(fields)
    except UnicodeEncodeError:
        return Rejected(fallback_id, "the event holds text that is not valid Unicode", "not_utf8")
    except RecursionError:
        return Rejected(fallback_id, f"the event is nested more than {MAX_DEPTH} levels deep", "too_deep")
    except TypeError as error:
        return Rejected(fallback_id, f"the event is not JSON data: {error}", "wrong_type")
    return decode_event(raw, fallback_id)


def _event_in(text: bytes | str) -> Event:
    try:
        return _decode_event(text)
    except msgspec.ValidationError as error:  # so only events with unknown keys take the slow path
        if "unknown field" not in error.args[0] and not error.args[0].endswith(_MAY_BE_ANYTHING):
            raise
    others = _decode_object(text)
    if "part_of" in others and not (
        isinstance(parent := value_of(others["part_of"]), str) and len(parent) < MAX_TEXT_LENGTH
    ):
        del others["part_of"]  # the sender's own key of that name
    own = {key: others.pop(key) for key in OWN_KEYS.intersection(others)}
    fields = with_other_keys(own, others)
    is_doubtful = "sameplace_guessed" in fields or "sameplace_unread_key" in fields
    if not is_doubtful:
        fields.pop("sameplace_is_row", None)
    return (_decode_doubtful if is_doubtful else _decode_event)(msgspec.json.encode(fields))


def _completed(event: Event, fallback_id: str, fallback_names_record: bool) -> Event | Rejected:
    has_id = (record_id := event.id) is not None and record_id != ""
    if not (has_id and type(record_id) is str):  # the decoder has checked such a one
        event.id = record_id = str(record_id) if has_id else fallback_id
        if len(record_id) > MAX_TEXT_LENGTH:
            return Rejected(fallback_id, f"`id` is longer than {MAX_TEXT_LENGTH:,} characters", "too_long")
    if event.part_of and not record_id.startswith(f"{event.part_of}#"):
        event.part_of = None  # the sender's own key of that name
    if event.meta is not UNSET:
        event.meta = _on_one_line(event.meta)
    if event.op == "delete":
        if not (has_id or fallback_names_record):
            return Rejected(fallback_id, "a delete needs an `id`", "incomplete", meta=event.meta)
    elif event.address is None and (event.street, event.number, event.city, event.postcode) == (None,) * 4:
        reason = "the event has none of `address`, `street`, `number`, `city` and `postcode`"
        return Rejected(record_id, reason, "incomplete", meta=event.meta)
    return event


def _on_one_line(meta: Raw) -> Raw:
    return Raw(bytes(meta).translate(None, b"\r\n"))


def is_too_deep(raw: bytes) -> bool:
    if raw.count(b"[") + raw.count(b"{") <= MAX_DEPTH:
        return False
    brackets = _STRINGS_AND_SCALARS.sub(b"", raw)
    return max(accumulate(1 if bracket in b"[{" else -1 for bracket in brackets), default=0) > MAX_DEPTH


def _empty_or_plain(text: bytes | str, fallback_id: str) -> Rejected | None:
    """The decoder's own words mislead here: to it `12 Main St` is a number, and nothing at all is truncated."""
    line = " ".join((text.decode() if isinstance(text, bytes) else text).split())
    if line.startswith(("{", "[")) or not line.isprintable():
        return None
    try:
        msgspec.json.decode(line, type=Raw)
    except msgspec.DecodeError:
        problem = 'plain text, not an object such as `{"address": "…"}`' if line else "empty"
        return Rejected(fallback_id, f"the event is not valid JSON: it is {problem}", "not_json")
    return None


def _wrong_field(text: bytes | str, fallback_id: str, error: msgspec.ValidationError) -> Rejected:
    problem, _, path = str(error).rpartition(" - at `$.")
    field = path.removesuffix("`")
    if not problem:
        rejected = Rejected(fallback_id, f"an event is a JSON object: {error}", "wrong_type")
    elif "of length" in problem:
        rejected = Rejected(fallback_id, f"`{field}` is longer than {MAX_TEXT_LENGTH:,} characters", "too_long")
    elif field == "op":
        rejected = Rejected(fallback_id, "`op` must be `upsert`, `insert` or `delete`", "wrong_type")
    else:
        rejected = Rejected(fallback_id, f"`{field}` has the wrong type: {problem}", "wrong_type")
    try:
        envelope = _decode_envelope(text)
    except msgspec.DecodeError:
        return rejected
    rejected.id = fallback_id if envelope.id in (None, "") else str(envelope.id)
    rejected.meta = UNSET if envelope.meta is UNSET else _on_one_line(envelope.meta)
    return rejected
