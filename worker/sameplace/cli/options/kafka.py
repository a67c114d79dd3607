"""The options of the commands that talk to Kafka."""

import dataclasses
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from sameplace.cli.options.common import setting
from sameplace.core.errors import SameplaceError
from sameplace.secret import read_secret

if TYPE_CHECKING:
    from sameplace.kafka.connection import KafkaAccess, Sasl
    from sameplace.kafka.serialization import Serialization
    from sameplace.kafka.tokens import Tokens

LOCAL_BROKERS = "127.0.0.1:19092"
INPUT_TOPIC = "addresses"
OUTPUT_TOPIC = "address-assignments"
DEAD_LETTER_TOPIC = "addresses-rejected"
PARTITIONS = 12

_KAFKA, _SECURITY, _REGISTRY = "Kafka", "Kafka security", "Schema registry"

OutputTopic = Annotated[str, setting("output_topic", "The topic of answers.", _KAFKA)]
DeadLetterTopic = Annotated[str, setting("dead_letter_topic", "The topic of rejected events.", _KAFKA)]
Partitions = Annotated[int, setting("partitions", "For topics that have to be created.", _KAFKA, min=1)]
CompressionName = Annotated[
    Literal["none", "gzip", "snappy", "lz4", "zstd"],
    setting("compression", "Of what is sent.", _KAFKA),
]
AnswerFormat = Annotated[
    Literal["json", "avro"], setting("answer_format", "Of the output topic. `avro` registers its schema.", _REGISTRY)
]


@dataclasses.dataclass(frozen=True)
class KafkaOptions:
    brokers: Annotated[
        str | None, setting("brokers", "HOST:PORT, or several with commas.", _KAFKA, show_default=LOCAL_BROKERS)
    ] = None
    kafka_tls: Annotated[
        Literal["auto", "on", "off"],
        setting("kafka_tls", "`auto` turns TLS on with any other option of this panel.", _SECURITY),
    ] = "auto"
    kafka_ca_file: Annotated[
        Path | None, setting("kafka_ca_file", "PEM certificates to trust in place of the system's.", _SECURITY)
    ] = None
    kafka_cert_file: Annotated[
        Path | None, setting("kafka_cert_file", "A PEM client certificate, for mutual TLS.", _SECURITY)
    ] = None
    kafka_key_file: Annotated[
        Path | None,
        setting("kafka_key_file", "Its key. A password is read from SAMEPLACE_KAFKA_KEY_PASSWORD[_FILE].", _SECURITY),
    ] = None
    kafka_sasl: Annotated[
        Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "AWS_MSK_IAM"] | None,
        setting("kafka_sasl", "The SASL mechanism.", _SECURITY, case_sensitive=False),
    ] = None
    kafka_username: Annotated[
        str | None,
        setting("kafka_username", "For SASL. The password is read from SAMEPLACE_KAFKA_PASSWORD[_FILE].", _SECURITY),
    ] = None
    kafka_oauth_token_url: Annotated[
        str | None, setting("kafka_oauth_token_url", "For OAUTHBEARER: the token endpoint.", _SECURITY)
    ] = None
    kafka_oauth_client_id: Annotated[
        str | None,
        setting(
            "kafka_oauth_client_id", "Its secret is read from SAMEPLACE_KAFKA_OAUTH_CLIENT_SECRET[_FILE].", _SECURITY
        ),
    ] = None
    kafka_oauth_scope: Annotated[str | None, setting("kafka_oauth_scope", "The scope to ask for.", _SECURITY)] = None
    kafka_oauth_extension: Annotated[
        list[str] | None, setting("kafka_oauth_extension", "NAME=VALUE, sent with the token. Repeatable.", _SECURITY)
    ] = None
    kafka_oauth_ca_file: Annotated[
        Path | None, setting("kafka_oauth_ca_file", "PEM certificates to trust for the token endpoint.", _SECURITY)
    ] = None

    def access(self) -> "KafkaAccess":
        from sameplace.kafka.connection import KafkaAccess, Tls

        files = self.kafka_ca_file, self.kafka_cert_file, self.kafka_key_file
        if self.kafka_tls == "off" and any(files):
            raise SameplaceError("--kafka-tls off cannot go with a CA, certificate or key file")
        if self.kafka_key_file and not self.kafka_cert_file:
            raise SameplaceError("--kafka-key-file needs --kafka-cert-file")
        sasl = self._login()
        uses_tls = self.kafka_tls == "on" or (self.kafka_tls == "auto" and (any(files) or sasl is not None))
        tls = Tls(*files, read_secret("KAFKA_KEY_PASSWORD") or "") if uses_tls else None
        return KafkaAccess(self.brokers or LOCAL_BROKERS, tls, sasl)

    def _login(self) -> "Sasl | Tokens | None":
        from sameplace.kafka.connection import Sasl
        from sameplace.kafka.tokens import Tokens, msk_signatures

        if self.kafka_sasl == "OAUTHBEARER":
            return self._oauth_login()
        if self.kafka_oauth_token_url or self.kafka_oauth_client_id:
            raise SameplaceError("the --kafka-oauth options need --kafka-sasl OAUTHBEARER")
        if self.kafka_sasl == "AWS_MSK_IAM":
            return Tokens(msk_signatures(self.brokers or ""), {})
        password = read_secret("KAFKA_PASSWORD")
        if self.kafka_sasl and self.kafka_username and password:
            return Sasl(self.kafka_sasl, self.kafka_username, password)
        if self.kafka_sasl or self.kafka_username:
            raise SameplaceError("SASL needs --kafka-sasl, --kafka-username and SAMEPLACE_KAFKA_PASSWORD[_FILE]")
        return None

    def _oauth_login(self) -> "Tokens":
        from sameplace.kafka.connection import Tls
        from sameplace.kafka.tokens import Tokens, client_credentials

        url, client_id = self.kafka_oauth_token_url, self.kafka_oauth_client_id
        if not (url and client_id and (secret := read_secret("KAFKA_OAUTH_CLIENT_SECRET"))):
            raise SameplaceError(
                "OAUTHBEARER needs --kafka-oauth-token-url, --kafka-oauth-client-id "
                "and SAMEPLACE_KAFKA_OAUTH_CLIENT_SECRET[_FILE]"
            )
        pairs = [re.fullmatch(r"([A-Za-z]+)=([ -~]+)", option) for option in self.kafka_oauth_extension or []]
        if not all(pairs):
            raise SameplaceError("--kafka-oauth-extension takes NAME=VALUE, as in logicalCluster=lkc-123")
        tls = Tls(self.kafka_oauth_ca_file).context()
        source = client_credentials(url, client_id, secret, self.kafka_oauth_scope, tls)
        return Tokens(source, {pair[1]: pair[2] for pair in pairs if pair})


@dataclasses.dataclass(frozen=True)
class RegistryOptions:
    schema_registry: Annotated[
        str | None, setting("schema_registry", "Its URL, to read Avro, Protobuf and JSON Schema.", _REGISTRY)
    ] = None
    schema_registry_username: Annotated[
        str | None,
        setting(
            "schema_registry_username",
            "The password is read from SAMEPLACE_SCHEMA_REGISTRY_PASSWORD[_FILE].",
            _REGISTRY,
        ),
    ] = None
    schema_registry_ca_file: Annotated[
        Path | None,
        setting("schema_registry_ca_file", "PEM certificates to trust in place of the system's.", _REGISTRY),
    ] = None
    schema_registry_cert_file: Annotated[
        Path | None, setting("schema_registry_cert_file", "A PEM client certificate, for mutual TLS.", _REGISTRY)
    ] = None
    schema_registry_key_file: Annotated[
        Path | None,
        setting(
            "schema_registry_key_file",
            "Its key. A password is read from SAMEPLACE_SCHEMA_REGISTRY_KEY_PASSWORD[_FILE].",
            _REGISTRY,
        ),
    ] = None

    def serialization(self, answer_format: str = "json") -> "Serialization":
        from sameplace.kafka.serialization import PLAIN_JSON

        if not self.schema_registry:
            if answer_format == "avro" or any(dataclasses.astuple(self)):
                raise SameplaceError("--answer-format avro and the registry's other options need --schema-registry URL")
            return PLAIN_JSON

        from sameplace.kafka.connection import Tls
        from sameplace.kafka.registry.client import RegistryClient
        from sameplace.kafka.registry.serialization import RegistrySerialization

        files = self.schema_registry_ca_file, self.schema_registry_cert_file, self.schema_registry_key_file
        if self.schema_registry_key_file and not self.schema_registry_cert_file:
            raise SameplaceError("--schema-registry-key-file needs --schema-registry-cert-file")
        if any(files) and self.schema_registry.lower().startswith("http:"):
            raise SameplaceError("a CA or certificate file needs a --schema-registry that starts with https://")
        tls = Tls(*files, read_secret("SCHEMA_REGISTRY_KEY_PASSWORD") or "").context()
        client = RegistryClient(self.schema_registry, self.schema_registry_username, tls)
        return RegistrySerialization(client, answers_in_avro=answer_format == "avro")
