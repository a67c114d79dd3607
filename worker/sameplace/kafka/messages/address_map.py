"""A topic's whole mapping: where a message has its id, and its one address or its several named ones."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain

from sameplace.core.errors import SameplaceError
from sameplace.core.events import OWN_KEYS
from sameplace.core.field_names import LINE_FIELDS, meanings_of
from sameplace.core.updates import TEXT_FIELDS
from sameplace.kafka.messages.field_map import FieldMap, mapped, parse_paths, value_at
from sameplace.kafka.messages.keys import id_of_value
from sameplace.kafka.messages.limits import MOST_ADDRESSES, checked_id
from sameplace.kafka.messages.paths import NULL, UNAVAILABLE_VALUE, Document, Items, is_blank
from sameplace.kafka.serialization import BadMessage

_OF_THE_MESSAGE = ("id", "op", "meta")
_PLACING = ("address", "street", "number", "city", "postcode")  # with none of them there is no address


@dataclass
class Found:
    """What a message holds under the mapping's names."""

    addresses: list[tuple[str, str, object]] = field(default_factory=list)  # name, any list index, an event's keys
    names: list[str] = field(default_factory=list)  # those of which the message tells the whole


class AddressMap:
    """`paths` has keys such as `id`, `city` and `billing.city`. In a table's row, `op` and `meta` are just columns."""

    def __init__(self, paths: Mapping[str, str], *, is_row: bool = False) -> None:
        named: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for key, path in paths.items():
            name, _, field_name = key.rpartition(".")
            named[name][field_name] = path
        shared = named.pop("", {})
        own_keys = {"id", *TEXT_FIELDS} if is_row else OWN_KEYS
        self.single = FieldMap(shared, own_keys)
        if self.single.list_path:
            name = self.single.list_path.rpartition(".")[2]
            raise SameplaceError(f"a list's addresses need a name, as in {name}.address={name}.*.line")
        if named and (self.single.line_field or "part_of" in shared):
            raise SameplaceError("beside named addresses each needs a name, as in shipping.address=ship_to.line")
        self._id_paths = self.single.choices.get("id", [["id"]])
        self._of_message = {
            key: self.single.choices.get(key, [[key]]) for key in _OF_THE_MESSAGE if key in {*own_keys, *shared}
        }
        defaults = {key: path for key, path in shared.items() if key not in _OF_THE_MESSAGE}
        self.named = {name: self._named_map(name, named, defaults) for name in named}
        self._placing = {
            name: [path for key in own if key in _PLACING for path in self.named[name].paths_of(key)]
            for name, own in named.items()
        }

    def paths(self) -> Iterator[str]:
        for one in (self.single, *self.named.values()):
            yield from (path for key in one.choices for path in one.paths_of(key))

    def header_of(self, document: Document) -> dict[str, object]:
        """The `id`, `op` and `meta` of a message with named addresses, as an event with an empty one."""
        values = {key: value_at(document, choices) for key, choices in self._of_message.items()}
        return {key: value for key, value in values.items() if value is not None} | {"address": ""}

    def event_for_key(self, raw: bytes) -> bytes:
        """An event with the message's id."""
        return mapped(raw, self.header_of) if self.named else self.single.apply(raw)

    def id_in(self, document: Document) -> str:
        found = value_at(document, self._id_paths)
        return "" if found is None else checked_id(id_of_value(found), "`id`")

    def fits(self, document: Document) -> bool:
        """Whether a message in which no address was found has null or nothing where one would be."""
        if paths := self.address_paths():
            return any(document.find(path) is not None for path in paths)
        keys = list(document.root)
        columns = [keys[n] for n, meaning in meanings_of(keys).items() if meaning.is_line or meaning.field == "city"]
        return bool(columns) and all(is_blank(document.root[key]) for key in columns)

    def misfit(self) -> BadMessage:
        if paths := self.address_paths():
            return BadMessage(f"the message has no address at {quoted(paths)}", "incomplete")
        return BadMessage("the names of the row's columns do not show one address: map it with --field", "incomplete")

    def address_paths(self) -> list[str]:
        if self.named:
            lists = (one.list_path for one in self.named.values() if one.list_path)
            return [*(path for paths in self._placing.values() for path in paths if "*" not in path), *lists]
        keys = LINE_FIELDS if self.single.line_field else _PLACING
        return [path for key in keys for path in self.single.paths_of(key)]

    def named_in(self, document: Document) -> Found:
        if not self.fits(document):
            raise self.misfit()
        found = Found()
        for name, fields in self.named.items():
            if (indexes := self._indexes(fields, document)) is None:
                continue
            found.names.append(name)
            if len(found.addresses) + len(indexes) > MOST_ADDRESSES:
                raise BadMessage(f"the message has more than {MOST_ADDRESSES:,} addresses", "too_large")
            for index in indexes:
                paths = [path.replace("*", index) for path in self._placing[name]]
                if not all(is_blank(document.find(path)) for path in paths):
                    found.addresses.append((name, index, fields.fields_in(document, index)))
                elif self._does_not_fit(name, paths, document):
                    raise BadMessage(f"the address `{name}` has none of its paths: {quoted(paths)}", "incomplete")
                elif beside := fields.with_line_beside(document, index):
                    found.addresses.append((name, index, beside))
        return found

    def _indexes(self, fields: FieldMap, document: Document) -> list[str] | None:
        """None where the list is as it was."""
        if not fields.list_path:
            return [""]
        if (value := document.find(fields.list_path)) == UNAVAILABLE_VALUE:
            return None
        if value is None or value == NULL:
            return []
        if not isinstance(items := document.level_in(value), Items):
            raise BadMessage(f"`{fields.list_path}` is not a list", "wrong_type")
        return list(items)

    def _does_not_fit(self, name: str, paths: list[str], document: Document) -> bool:
        """Something is where the address should be, in another shape. Taking it for no address would erase a record."""
        if any(document.find(path) is not None for path in paths):
            return False
        levels, rest = document.walk(paths[0])
        if rest.partition(".")[0] in levels[-1]:
            return not is_blank(levels[-1][rest.partition(".")[0]])
        holder = paths[0].removesuffix(rest)
        others = [path for other, theirs in self._placing.items() if other != name for path in theirs]
        is_shared = not holder or any(path.startswith(holder) for path in chain(others, *self._id_paths[:1]))
        return not is_shared and not all(map(is_blank, levels[-1].values()))

    @staticmethod
    def _named_map(name: str, named: Mapping[str, Mapping[str, str]], defaults: Mapping[str, str]) -> FieldMap:
        own = named[name]
        if not re.fullmatch(r"[^\W\d][\w-]{0,99}", name):
            raise SameplaceError(f"{name!r} cannot name an address: use letters, then digits, hyphens or underscores")
        others = [(key, text) for other in named if other != name for key, text in named[other].items()]
        foreign = {
            path.partition(".")[0]
            for key, text in others
            for joined in parse_paths(key, text)
            for path in joined
            if key not in LINE_FIELDS or "." in path  # another line in a flat row tells whose the columns are
        }
        fields = FieldMap({**defaults, **own}, (), foreign | {"meta"})
        if not fields.line_field:
            raise SameplaceError(f"the address {name!r} needs a path for {name}.address or {name}.street")
        if {"op", "part_of"} & own.keys() or ("id" in own and not fields.list_path):
            raise SameplaceError(f"`op` and `id` are the whole message's, not {name}'s: only a list's items have ids")
        if fields.list_path and not all("*" in path for path in fields.paths_of(fields.line_field)):
            raise SameplaceError(f"{name}.{fields.line_field} must step through the list {fields.list_path} too")
        return fields


def quoted(paths: list[str]) -> str:
    return ", ".join(f"`{path}`" for path in dict.fromkeys(paths))
