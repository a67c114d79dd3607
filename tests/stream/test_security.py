"""Kafka and Redis that ask for TLS, client certificates and passwords."""

import json
from types import SimpleNamespace
from urllib.parse import quote

import pytest
import redis
import trustme
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, load_pem_private_key
from kafka.admin import ACL, ACLOperation, ACLPermissionType, ResourcePattern, ResourceType

import sameplace
from scripts.servers import HOST, KafkaServer, RedisCluster, RedisServer, Server, free_port
from tests.support import redis_faults
from tests.support.checker import Evidence, check
from tests.support.cluster_faults import PATIENT
from tests.support.pipeline import Pipeline
from tests.support.tokens import AWS_ENV, CLIENT_ID, CLIENT_SECRET, TokenEndpoint
from tests.support.waiting import wait_until
from tests.support.workload import event_at, workload

PASSWORD = "s3cret/with@signs"
WRONG_PASSWORD = "n0t-the-s3cret"
SCRAM = ("SCRAM-SHA-256", "SCRAM-SHA-512")
REDIS_RULES = ["on", f">{PASSWORD}", "~{sameplace}:*", "+@read", "+@write", "+@scripting", "+@connection", "+info"]
REDIS_RULES += ["+bgrewriteaof", "+bgsave", "+config|get"]


class SentinelServer(Server):
    ready_line = b"+monitor"

    def __init__(self, folder, primary, password):
        super().__init__(folder, None)
        settings = [
            *(f"bind {HOST}", f"port {self.port}", f"requirepass {password}"),
            *(f"sentinel monitor store {HOST} {primary.port} 1", f"sentinel auth-pass store {password}"),
            *("sentinel down-after-milliseconds store 3000", "sentinel failover-timeout store 5000"),
        ]
        (folder / "sentinel.conf").write_text("\n".join(settings))

    def command(self):
        return ["redis-server", "sentinel.conf", "--sentinel"]


@pytest.fixture(scope="module")
def pem(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("pem"), trustme.CA()
    files = SimpleNamespace(**{name: folder / f"{name}.pem" for name in ("ca", "server", "client", "client_key")})
    authority.cert_pem.write_to_path(files.ca)
    server, client = authority.issue_cert(HOST), authority.issue_cert("client.example")
    key = load_pem_private_key(server.private_key_pem.bytes(), None)
    # Kafka reads only PKCS #8 keys.
    files.server.write_bytes(
        key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()) + server.cert_chain_pems[0].bytes()
    )
    client.cert_chain_pems[0].write_to_path(files.client)
    client.private_key_pem.write_to_path(files.client_key)
    return files


@pytest.fixture(scope="module")
def kafka(tmp_path_factory, pem):
    ports = {"SASL_SSL": free_port(), "SSL": free_port()}
    login = "org.apache.kafka.common.security"
    settings = {
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
        "allow.everyone.if.no.acl.found": "true",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": pem.server,
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": pem.ca,
        "listener.name.ssl.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": ",".join(["PLAIN", *SCRAM, "OAUTHBEARER"]),
        "listener.name.sasl_ssl.plain.sasl.jaas.config": (
            f'{login}.plain.PlainLoginModule required user_worker="{PASSWORD}";'
        ),
        # Kafka's built-in validator checks a token's end and scope, and no signature.
        "listener.name.sasl_ssl.oauthbearer.sasl.jaas.config": (
            f"{login}.oauthbearer.OAuthBearerLoginModule required "
            'unsecuredLoginStringClaim_sub="broker" unsecuredValidatorRequiredScope="kafka";'
        ),
        "listener.name.sasl_ssl.oauthbearer.connections.max.reauth.ms": 3_600_000,  # or the token's end, if sooner
        **{
            f"listener.name.sasl_ssl.{name.lower()}.sasl.jaas.config": f"{login}.scram.ScramLoginModule required;"
            for name in SCRAM
        },
    }
    users = [f"--add-scram={name}=[name=worker,password={PASSWORD}]" for name in SCRAM]
    with KafkaServer(tmp_path_factory.mktemp("kafka"), None, ports, settings, users) as server:
        yield SimpleNamespace(plain=server.brokers, sasl=f"{HOST}:{ports['SASL_SSL']}", mutual=f"{HOST}:{ports['SSL']}")


@pytest.fixture
def secured(kafka, pem, tmp_path):
    """A pipeline whose commands use SASL over TLS, and Redis with TLS and a user of few rights."""
    port = free_port()
    tls = ["--tls-port", port, "--tls-cert-file", pem.server, "--tls-key-file", pem.server, "--tls-auth-clients", "no"]
    arguments = [*map(str, tls), "--requirepass", "another", "--user", "worker", *REDIS_RULES]
    password_file = tmp_path / "password"
    password_file.write_text(PASSWORD + "\n")
    state = f"rediss://worker@{HOST}:{port}?ssl_ca_certs={pem.ca}"
    with RedisServer(tmp_path / "redis", arguments=arguments), Pipeline(kafka.plain, state, tmp_path) as pipeline:
        pipeline.env = {
            "SAMEPLACE_BROKERS": kafka.sasl,
            "SAMEPLACE_KAFKA_CA_FILE": str(pem.ca),
            "SAMEPLACE_KAFKA_SASL": "SCRAM-SHA-512",
            "SAMEPLACE_KAFKA_USERNAME": "worker",
            "SAMEPLACE_KAFKA_PASSWORD": PASSWORD,
            "SAMEPLACE_REDIS_PASSWORD_FILE": str(password_file),
        }
        yield pipeline


def test_a_worker_runs_on_a_cluster_with_tls_and_a_user_with_neither_info_nor_config(brokers, pem, tmp_path):
    tls = ["--tls-cert-file", pem.server, "--tls-key-file", pem.server, "--tls-auth-clients", "no"]
    tls += ["--tls-ca-cert-file", pem.ca, "--tls-cluster", "yes"]
    rules = ["on", f">{PASSWORD}", "~{sameplace:*", "+@read", "+@write", "+@scripting", "+@connection"]
    rules += ["+cluster|slots", "+time"]
    cluster = RedisCluster(tmp_path / "cluster", arguments=[*map(str, tls), "--user", "worker", *rules, *PATIENT])
    for node in cluster.nodes:
        node.arguments += ["--tls-port", str(port := free_port())]
    state, events = f"rediss+cluster://worker@{HOST}:{port}?ssl_ca_certs={pem.ca}", workload(200)
    with cluster, Pipeline(brokers, state, tmp_path) as pipeline:
        pipeline.env = {"SAMEPLACE_REDIS_PASSWORD": PASSWORD}
        worker = pipeline.start_worker()
        pipeline.send(events[:100])
        pipeline.drain(worker)
        redis_faults.wipe(cluster.nodes[1])
        pipeline.send(events[100:])
        pipeline.drain(worker)
        assert worker.logged("recovered") and check(Evidence.of(pipeline, events)).faults == []
        refusal = pipeline.run("stats", fails=True, SAMEPLACE_REDIS_PASSWORD=WRONG_PASSWORD)
        assert "refused access" in refusal and WRONG_PASSWORD not in refusal
        assert "certificate" in pipeline.run("stats", "--state", state.partition("?")[0], fails=True)


def test_a_worker_runs_on_sasl_over_tls_and_on_redis_with_tls_and_a_password(secured, kafka, pem):
    worker = secured.start_worker()
    for id, mechanism in {"plain": "plain", "scram": "SCRAM-SHA-256"}.items():
        secured.run("publish", "-", "--kafka-sasl", mechanism, stdin=json.dumps(event_at(id, 1)))
    secured.run(
        *(
            "publish",
            "-",
            "--brokers",
            kafka.mutual,
            "--kafka-cert-file",
            pem.client,
            "--kafka-key-file",
            pem.client_key,
        ),
        stdin=json.dumps(event_at("mutual", 1)),
        SAMEPLACE_KAFKA_SASL="",
        SAMEPLACE_KAFKA_USERNAME="",
    )
    secured.drain(worker)

    answers = [json.loads(line) for line in secured.run("tail", "--count", 3).splitlines()]
    assert {answer["id"] for answer in answers} == {"plain", "scram", "mutual"}
    assert len({answer["cluster_id"] for answer in answers}) == 1
    assert PASSWORD not in worker.stderr


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        ({"SAMEPLACE_KAFKA_PASSWORD": WRONG_PASSWORD}, "refused the user name or password"),
        ({"SAMEPLACE_KAFKA_CA_FILE": ""}, "is not trusted"),
        ({"SAMEPLACE_REDIS_PASSWORD_FILE": "", "SAMEPLACE_REDIS_PASSWORD": WRONG_PASSWORD}, "Redis refused access"),
    ],
)
def test_a_wrong_secret_stops_a_worker_with_one_line(secured, env, cause):
    worker = secured.start_worker(**env)
    assert cause in worker.last_line()
    assert len(worker.stderr.splitlines()) == 1
    assert WRONG_PASSWORD not in worker.stderr


@pytest.fixture
def token_endpoint(secured, pem):
    with TokenEndpoint(pem.server) as endpoint:
        secured.env |= {
            "SAMEPLACE_KAFKA_SASL": "oauthbearer",
            "SAMEPLACE_KAFKA_OAUTH_TOKEN_URL": f"{endpoint.url}/token",
            "SAMEPLACE_KAFKA_OAUTH_CA_FILE": str(pem.ca),
            "SAMEPLACE_KAFKA_OAUTH_CLIENT_ID": CLIENT_ID,
            "SAMEPLACE_KAFKA_OAUTH_CLIENT_SECRET": CLIENT_SECRET,
            "SAMEPLACE_KAFKA_OAUTH_SCOPE": "kafka",
            "SAMEPLACE_KAFKA_OAUTH_EXTENSION": "logicalCluster=lkc-1",
        }
        yield endpoint


def test_a_worker_outlives_its_tokens_and_an_outage_of_their_endpoint(secured, token_endpoint):
    token_endpoint.seconds = 3
    worker, events = secured.start_worker(), []
    worker.wait_for("running")
    while len(token_endpoint.issued) < 4:  # the broker has ended each connection at least once
        events.append(event_at(f"e{len(events)}", 1))
        secured.send(events[-1:])
        secured.drain(worker)
    assert not worker.logged("paused") and len(worker.logged("assigned")) == 1

    token_endpoint.is_down = True
    wait_until(lambda: any("token endpoint" in entry["reason"] for entry in worker.logged("paused")))
    token_endpoint.is_down, token_endpoint.seconds = False, 600
    secured.run("publish", "-", stdin=json.dumps(event_at("last", 1)))
    secured.drain(worker)
    answers = secured.run("tail", "--from-beginning", "--no-follow").splitlines()
    assert {json.loads(answer)["id"] for answer in answers} == {"last", *(event["id"] for event in events)}
    assert not any(secret in worker.stderr for secret in (CLIENT_SECRET, *token_endpoint.issued))


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        ({"SAMEPLACE_KAFKA_OAUTH_SCOPE": "other"}, "refused the token"),
        ({"SAMEPLACE_KAFKA_OAUTH_CA_FILE": ""}, "its certificate is not trusted"),
        ({"SAMEPLACE_KAFKA_OAUTH_CLIENT_SECRET": WRONG_PASSWORD}, "refused the client id, secret or scope"),
    ],
)
def test_a_refused_oauth_login_is_named(secured, token_endpoint, env, cause):
    assert cause in secured.run("tail", fails=True, **env)


def test_an_msk_signature_reaches_the_broker_as_a_token(secured):
    """Only MSK's own brokers accept one. test_tokens.py checks the signature."""
    assert "refused the token" in secured.run("tail", "--kafka-sasl", "AWS_MSK_IAM", fails=True, **AWS_ENV)


def test_a_worker_needs_only_the_documented_rights_and_names_one_that_it_lacks(secured):
    def allow(name, *operations):
        topic = ResourcePattern(ResourceType.TOPIC, name)
        with secured.admin() as admin:
            admin.create_acls([ACL("User:worker", "*", one, ACLPermissionType.ALLOW, topic) for one in operations])

    for topic in (secured.input, secured.output, secured.dead_letters):
        secured.create_topic(topic)
    allow(secured.input, ACLOperation.READ)
    allow(secured.output, ACLOperation.READ)
    allow(secured.dead_letters, ACLOperation.WRITE)
    secured.send([event_at("a", 1)])
    for topic in (secured.output, secured.dead_letters):
        assert f"{topic} is not compacted: give this user DescribeConfigs" in secured.start_worker().last_line()
        allow(topic, ACLOperation.DESCRIBE_CONFIGS)
    assert f"to write to the topic {secured.output}" in secured.start_worker().last_line()

    allow(secured.output, ACLOperation.WRITE)
    secured.drain(secured.start_worker())
    assert secured.current().keys() == {"a"}


def test_the_documented_redis_rights_are_enough_to_purge(tmp_path):
    with RedisServer(tmp_path, arguments=["--save", "3600 1", "--user", "worker", *REDIS_RULES]) as server:
        url = f"redis://worker:{quote(PASSWORD, safe='')}@{HOST}:{server.port}"
        with sameplace.open_store(url) as places:
            places.erase(places.assign("9 Alder St, Dover").id)
            assert places.stats().erased_text
        with sameplace.open_store(url) as places:
            assert places.stats().erased_text is None and (tmp_path / "dump.rdb").exists()


def test_a_missing_client_certificate_is_named(secured, kafka):
    error = secured.run(
        "tail", "--brokers", kafka.mutual, fails=True, SAMEPLACE_KAFKA_SASL="", SAMEPLACE_KAFKA_USERNAME=""
    )
    assert "client certificate" in error


def test_a_worker_survives_a_sentinel_failover_that_loses_writes(brokers, tmp_path):
    events, passwords = workload(900), ["--requirepass", PASSWORD, "--masterauth", PASSWORD]
    with (
        RedisServer(tmp_path / "a", arguments=[*passwords, "--repl-diskless-sync-delay", "0"]) as primary,
        RedisServer(tmp_path / "b", arguments=[*passwords, "--replicaof", HOST, str(primary.port)]),
        SentinelServer(tmp_path / "sentinel", primary, PASSWORD) as sentinel,
        Pipeline(brokers, f"redis+sentinel://{HOST}:{free_port()},{HOST}:{sentinel.port}/store", tmp_path) as pipeline,
        redis.Redis(HOST, primary.port, password=PASSWORD) as old,
        redis.Redis(HOST, sentinel.port, password=PASSWORD) as watcher,
    ):
        pipeline.env = {"SAMEPLACE_REDIS_PASSWORD": PASSWORD, "SAMEPLACE_REDIS_SENTINEL_PASSWORD": PASSWORD}
        worker = pipeline.start_worker()
        pipeline.send(events[:300])
        pipeline.drain(worker)
        wait_until(lambda: any(one.get("master-link-status") == "ok" for one in watcher.sentinel_slaves("store")))

        # The replica is cut off, so that the next events never reach it.
        old.execute_command("ACL", "SETUSER", "default", "-psync", "-sync")
        old.execute_command("CLIENT", "KILL", "TYPE", "replica")
        pipeline.send(events[300:600])
        pipeline.drain(worker)
        primary.kill()

        assert worker.wait_for("recovered")["answers"] > 250
        pipeline.send(events[600:])
        pipeline.drain(worker)
        assert check(Evidence.of(pipeline, events)).faults == []
