"""Where tokens come from, and when they are renewed. test_security.py takes them to a real broker."""

import hashlib
import hmac
import ssl
from base64 import urlsafe_b64decode
from types import SimpleNamespace
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

import pytest

from sameplace.cli.options.kafka import KafkaOptions
from sameplace.core.errors import KafkaUnavailable, SameplaceError, StreamError
from sameplace.kafka import tokens
from tests.support.http_stub import HttpStub
from tests.support.tokens import AWS_ENV, CLIENT_ID, CLIENT_SECRET, TokenEndpoint

TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def tokens_of(server, secret=CLIENT_SECRET):
    return tokens.Tokens(tokens.client_credentials(server.url, CLIENT_ID, secret, None, TLS), {})


def test_a_token_is_renewed_before_its_end_and_serves_until_then_in_an_outage(monkeypatch):
    clock = SimpleNamespace(now=0, time=lambda: clock.now)
    monkeypatch.setattr(tokens, "time", clock)
    with TokenEndpoint() as endpoint:
        login = tokens_of(endpoint)

        def token_at(second):
            clock.now = second
            return endpoint.issued.index(login.current())

        assert [token_at(0), token_at(440), token_at(460)] == [0, 0, 1]
        endpoint.is_down = True
        assert token_at(1050) == 1
        with pytest.raises(KafkaUnavailable, match="HTTP 503"):
            token_at(1061)


def test_an_endpoint_that_takes_the_secret_as_it_is_works_too():
    with TokenEndpoint() as endpoint:
        endpoint.unquote = str
        assert [tokens_of(endpoint).current()] == endpoint.issued


def test_a_refusal_does_not_repeat_what_the_endpoint_says():
    with TokenEndpoint() as endpoint, pytest.raises(StreamError, match=r"secret or scope \(invalid_client\)$"):
        tokens_of(endpoint, "wrong").current()


def test_the_secret_follows_no_redirect_and_goes_to_no_proxy(monkeypatch):
    with TokenEndpoint() as other, HttpStub(lambda *_: (307, b"", ("Location", other.url))) as endpoint:
        monkeypatch.setenv("http_proxy", other.url)
        with pytest.raises(KafkaUnavailable, match="HTTP 307"):
            tokens_of(endpoint).current()
        assert not other.paths


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"kafka_sasl": None}, "need --kafka-sasl OAUTHBEARER"),
        ({"kafka_oauth_client_id": None}, "OAUTHBEARER needs"),
        ({"kafka_oauth_token_url": "127.0.0.1/token"}, "starts with https://"),
        ({"kafka_oauth_extension": ["pool"]}, "NAME=VALUE"),
    ],
)
def test_incomplete_oauth_settings_are_refused(monkeypatch, options, cause):
    monkeypatch.setenv("SAMEPLACE_KAFKA_OAUTH_CLIENT_SECRET", CLIENT_SECRET)
    whole = {"kafka_sasl": "OAUTHBEARER", "kafka_oauth_token_url": "http://127.0.0.1", "kafka_oauth_client_id": "a"}
    with pytest.raises(SameplaceError, match=cause):
        KafkaOptions(**whole | options).access()


@pytest.mark.full
@pytest.mark.parametrize(
    ("brokers", "region"),
    [
        ("b-1.orders.a1b2.c3.kafka.us-east-2.amazonaws.com:9098", "us-east-2"),
        ("boot-a1b2.c1.kafka-serverless.ap-south-1.amazonaws.com:9098", "ap-south-1"),
        ("kafka.example:9098", AWS_ENV["AWS_REGION"]),
    ],
)
def test_an_msk_token_is_a_valid_signature_for_the_brokers_region(monkeypatch, brokers, region):
    for name, value in AWS_ENV.items():
        monkeypatch.setenv(name, value)
    access = KafkaOptions(brokers=brokers, kafka_sasl="AWS_MSK_IAM").access()
    assert access.client_options()["security_protocol"] == "SASL_SSL"
    url = urlsplit(urlsafe_b64decode(access.sasl.current() + "==").decode())
    query = {name: value for name, value in parse_qsl(url.query) if name != "User-Agent"}
    assert (url.netloc, query["Action"]) == (f"kafka.{region}.amazonaws.com", "kafka-cluster:Connect")

    # Signature Version 4, as a broker checks it.
    signature, scope = query.pop("X-Amz-Signature"), [query["X-Amz-Date"][:8], region, "kafka-cluster", "aws4_request"]
    ordered = urlencode(sorted(query.items()), quote_via=quote)
    request = f"GET\n/\n{ordered}\nhost:{url.netloc}\n\nhost\n{hashlib.sha256().hexdigest()}"
    text = f"AWS4-HMAC-SHA256\n{query['X-Amz-Date']}\n{'/'.join(scope)}\n{hashlib.sha256(request.encode()).hexdigest()}"
    key = f"AWS4{AWS_ENV['AWS_SECRET_ACCESS_KEY']}".encode()
    for part in (*scope, text):
        key = hmac.digest(key, part.encode(), "sha256")
    assert key.hex() == signature
