"""From a registry's Protobuf schemas, compiled or as text, to descriptors."""

import binascii
import re
import subprocess
import sys
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from pkgutil import iter_modules
from tempfile import TemporaryDirectory

from google.protobuf import text_format
from google.protobuf.descriptor_pb2 import DescriptorProto, FileDescriptorProto, FileDescriptorSet
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import DecodeError

from sameplace.kafka.registry.client import UnusableSchema
from sameplace.kafka.serialization import DecoderUnavailable

COMPILE_SECONDS = 30

_FILE = "sameplace-schema.proto"
# Confluent's Java serialiser spells out a map's entry type with this option, which protoc keeps for itself.
_MAP_ENTRY = re.compile(r"option\s+map_entry\s*=\s*true\s*;")
_MAP_MARK = "sameplace_map_entry"

_META_OPTIONS = "".join(
    f'extension {{ name: "{name}_meta" number: 1088 type_name: ".confluent.Meta" label: LABEL_OPTIONAL'
    f' type: TYPE_MESSAGE extendee: ".google.protobuf.{name.title().replace("_", "")}Options" }}'
    for name in ("file", "message", "field", "enum", "enum_value")
)
_CONFLUENT_FILES = f"""
file {{
  name: "confluent/meta.proto" package: "confluent" syntax: "proto3" dependency: "google/protobuf/descriptor.proto"
  message_type {{
    name: "Meta"
    field {{ name: "doc" number: 1 type: TYPE_STRING label: LABEL_OPTIONAL }}
    field {{ name: "params" number: 2 type: TYPE_MESSAGE label: LABEL_REPEATED type_name: "ParamsEntry" }}
    field {{ name: "tags" number: 3 type: TYPE_STRING label: LABEL_REPEATED }}
    nested_type {{
      name: "ParamsEntry" options {{ map_entry: true }}
      field {{ name: "key" number: 1 type: TYPE_STRING label: LABEL_OPTIONAL }}
      field {{ name: "value" number: 2 type: TYPE_STRING label: LABEL_OPTIONAL }}
    }}
  }}
  {_META_OPTIONS}
}}
file {{
  name: "confluent/type/decimal.proto" package: "confluent.type" syntax: "proto3"
  message_type {{
    name: "Decimal"
    field {{ name: "value" number: 1 type: TYPE_BYTES label: LABEL_OPTIONAL }}
    field {{ name: "precision" number: 2 type: TYPE_UINT32 label: LABEL_OPTIONAL }}
    field {{ name: "scale" number: 3 type: TYPE_INT32 label: LABEL_OPTIONAL }}
  }}
}}
"""


def load(text: str, references: Mapping[str, str]) -> tuple[FileDescriptorProto, DescriptorPool]:
    """Each schema has a pool of its own, as its versions share their names."""
    files = dict(_well_known())
    for name, one in (*references.items(), (_FILE, text)):
        files[name] = _descriptor(one, files.values())
        files[name].name = name
    pool = DescriptorPool()

    def add(name: str) -> None:
        if file := unadded.pop(name, None):
            for dependency in file.dependency:
                add(dependency)
            pool.AddSerializedFile(file.SerializeToString())

    unadded = dict(files)
    try:
        add(_FILE)
    except TypeError:
        raise UnusableSchema("is not valid Protobuf, or imports a file that is not among its references") from None
    return files[_FILE], pool


@cache
def _well_known() -> dict[str, FileDescriptorProto]:
    """The files that a schema may import with no reference."""
    files = list(text_format.Parse(_CONFLUENT_FILES, FileDescriptorSet()).file)
    for package in ("google.protobuf", "google.type"):
        for module in iter_modules(import_module(package).__path__, f"{package}."):
            if module.name.endswith("_pb2"):
                files.append(FileDescriptorProto.FromString(import_module(module.name).DESCRIPTOR.serialized_pb))
    return {file.name: file for file in files}


def _descriptor(text: str, importable: Iterable[FileDescriptorProto]) -> FileDescriptorProto:
    try:
        return FileDescriptorProto.FromString(binascii.a2b_base64(text, strict_mode=True))
    except (ValueError, DecodeError):
        file = _compiled(_MAP_ENTRY.sub(f'reserved "{_MAP_MARK}";', text), importable)
    for message in file.message_type:
        _mend_maps(message)
    return file


def _mend_maps(message: DescriptorProto) -> None:
    # A frame counts the nested types that the text spells out, so those that protoc made go last.
    message.nested_type.sort(key=lambda nested: nested.options.map_entry)
    if _MAP_MARK in message.reserved_name:
        message.options.map_entry = True
    for nested in message.nested_type:
        _mend_maps(nested)


def _compiled(text: str, importable: Iterable[FileDescriptorProto]) -> FileDescriptorProto:
    if not find_spec("grpc_tools"):
        raise DecoderUnavailable("this registry gives Protobuf schemas as text: `pip install 'sameplace[protobuf]'`")
    # Imports come as descriptors, so no name from the registry becomes a path. -P keeps the folder out of sys.path.
    protoc = [sys.executable, "-P", "-m", "grpc_tools.protoc", "-I.", "--descriptor_set_in=in", "-oout", _FILE]
    try:
        with TemporaryDirectory() as folder:
            Path(folder, _FILE).write_text(text, encoding="utf-8")
            Path(folder, "in").write_bytes(FileDescriptorSet(file=importable).SerializeToString())
            done = subprocess.run(protoc, cwd=folder, capture_output=True, timeout=COMPILE_SECONDS)
            if done.returncode and (fault := re.search(rf"{_FILE}:(\d+:\d+: .{{1,200}})".encode(), done.stderr)):
                raise UnusableSchema(f"is not valid Protobuf, at {fault[1].decode(errors='replace')}")
            if done.returncode and _FILE.encode() in done.stderr:
                raise UnusableSchema("is not valid Protobuf")
            done.check_returncode()
            return FileDescriptorSet.FromString(Path(folder, "out").read_bytes()).file[0]
    except (OSError, subprocess.SubprocessError) as error:
        cause = error.strerror if isinstance(error, OSError) else "protoc failed"
        raise DecoderUnavailable(f"cannot compile a Protobuf schema in the temporary folder: {cause}") from None
