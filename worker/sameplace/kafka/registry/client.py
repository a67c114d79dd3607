"""The few calls of Confluent's Schema Registry API that we need."""

import ssl
from typing import TypeVar
from urllib.parse import quote, unquote

import msgspec
from msgspec import Struct

from sameplace.core.errors import SameplaceError, StreamError
from sameplace.kafka.http_service import HttpService, NoReply, basic_login
from sameplace.kafka.serialization import DecoderUnavailable
from sameplace.secret import read_secret

T = TypeVar("T")

MOST_REFERENCES = 200

_MEDIA_TYPE = "application/vnd.schemaregistry.v1+json"
_NOT_FOUND = (40401, 40402, 40403)  # the subject, the version, the schema


class UnusableSchema(Exception):
    """The message completes "the schema 7 ..."."""


class Reference(Struct, frozen=True):
    name: str
    subject: str
    version: int


class Schema(Struct, rename={"text": "schema", "format": "schemaType"}):
    text: str
    format: str | None = None  # left out for Avro
    references: list[Reference] | None = None


class _Registered(Struct):
    id: int


class _Failure(Struct):
    error_code: int = 0


class RegistryClient:
    def __init__(self, url: str, username: str | None, tls: ssl.SSLContext) -> None:
        self._service = HttpService(url, "--schema-registry", tls)
        self._name = f"the schema registry at {self._service.name}"
        self._username = username or unquote(self._service.url.username or "")
        self._login()

    def schema(self, id: int) -> tuple[Schema, dict[str, Schema]]:
        """With all that it refers to, by name, each after those that it needs."""
        schema = self._schema(f"/schemas/ids/{id}", "is not in the registry")
        references: dict[str, Schema] = {}
        if schema.format != "JSON":  # JSON can be read without its schema
            self._add_references(schema, references, set())
        return schema, references

    def register(self, subject: str, avro_schema: str) -> int:
        """Looks first, so that a user who may only read can use a schema that somebody else has registered."""
        path, body = f"/subjects/{quote(subject, safe='')}", msgspec.json.encode({"schema": avro_schema})
        status, reply = self._ask(path, body)
        if status == 404:
            status, reply = self._ask(f"{path}/versions", body)
        if status in (409, 422):
            raise StreamError(
                f"{self._name} does not take the answers' schema under the subject {subject}: "
                "that holds another kind of schema, or is read-only"
            )
        return self._content(status, reply, _Registered).id

    def _add_references(self, schema: Schema, found: dict[str, Schema], seen: set[str]) -> None:
        for reference in schema.references or ():
            if reference.name in seen:
                continue
            seen.add(reference.name)
            if len(seen) > MOST_REFERENCES:
                raise UnusableSchema(f"refers to more than {MOST_REFERENCES} others")
            # With `deleted`, also a version that was retired after the message was written.
            path = f"/subjects/{quote(reference.subject, safe='')}/versions/{reference.version}"
            other = self._schema(path, f"refers to {reference.name[:200]}, which is not in the registry", deleted=True)
            self._add_references(other, found, seen)
            found[reference.name] = other

    def _schema(self, path: str, if_missing: str, *, deleted: bool = False) -> Schema:
        # `serialized` asks for Protobuf as a compiled descriptor. Not every registry heeds it.
        status, reply = self._ask(f"{path}?format=serialized{'&deleted=true' if deleted else ''}")
        # Any other 404 comes from a wrong URL or a proxy, and says nothing about the message.
        if status == 404 and (failure := _decoded(reply, _Failure)) and failure.error_code in _NOT_FOUND:
            raise UnusableSchema(if_missing)
        return self._content(status, reply, Schema)

    def _content(self, status: int, reply: bytes, shape: type[T]) -> T:
        if status == 200 and (content := _decoded(reply, shape)) is not None:
            return content
        if status in (401, 403):
            raise DecoderUnavailable(f"{self._name} refused the login, or it lacks a right (HTTP {status})")
        advice = "" if status >= 500 or status == 429 else ": check the URL and its path"
        raise DecoderUnavailable(f"{self._name} answered with HTTP {status} and no schema{advice}")

    def _ask(self, path: str, body: bytes | None = None) -> tuple[int, bytes]:
        headers = {"Accept": f"{_MEDIA_TYPE}, application/json", "Content-Type": _MEDIA_TYPE}
        try:
            return self._service.ask(self._service.url.path.rstrip("/") + path, headers | self._login(), body)
        except (NoReply, SameplaceError) as cause:
            raise DecoderUnavailable(f"cannot reach {self._name}: {cause}") from None

    def _login(self) -> dict[str, str]:
        """Read for each request, so that a paused worker goes on once its secret's file is mended."""
        password = read_secret("SCHEMA_REGISTRY_PASSWORD") or unquote(self._service.url.password or "")
        token = read_secret("SCHEMA_REGISTRY_TOKEN")
        if bool(self._username) != bool(password) or (password and token):
            raise SameplaceError(
                "log in to the schema registry with --schema-registry-username and "
                "SAMEPLACE_SCHEMA_REGISTRY_PASSWORD[_FILE], or with SAMEPLACE_SCHEMA_REGISTRY_TOKEN[_FILE] alone"
            )
        if password:
            return {"Authorization": basic_login(self._username, password)}
        return {"Authorization": f"Bearer {token}"} if token else {}


def _decoded(reply: bytes, shape: type[T]) -> T | None:
    try:
        return msgspec.json.decode(reply, type=shape)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return None
