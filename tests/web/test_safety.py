import os
import re
import socket
from contextlib import closing
from http.client import HTTPConnection

import pytest

from sameplace.cli.serve import HttpOptions
from sameplace.core.errors import SameplaceError
from sameplace.web.api.handlers import ENDPOINTS
from sameplace.web.listener import Listener
from sameplace.web.peers import is_another_account
from sameplace.web.tokens import Token
from scripts.servers import HOST
from tests.support.web import TOKEN, server_on

EVENT = {"id": "a", "address": "12 Main Street, Dover, DE 19901"}
GUARDED = [("GET", "/metrics"), *((endpoint.method, endpoint.path.format(id="a")) for endpoint in ENDPOINTS)]


@pytest.fixture
def locked(engine):
    with server_on(engine, TOKEN) as client:
        yield client


def test_the_default_is_loopback(monkeypatch):
    monkeypatch.delenv("SAMEPLACE_HTTP_TOKEN", raising=False)
    assert HttpOptions().listener() == Listener("127.0.0.1", 8080, may_move=True)
    assert HttpOptions("off").listener() is None


@pytest.mark.parametrize(
    ("address", "host"),
    [("9000", "127.0.0.1"), (":9000", "127.0.0.1"), ("LocalHost:9000", "localhost"), ("[::1]:9000", "::1")],
)
def test_loopback_needs_no_token(address, host):
    assert Listener.parse(address) == Listener(host, 9000)


@pytest.mark.parametrize("address", ["0.0.0.0:80", "[::]:80", "192.0.2.1:80", "localhost.example:80", "0:80"])
def test_any_other_address_needs_a_token(address):
    with pytest.raises(SameplaceError, match="needs a token"):
        Listener.parse(address)
    assert TOKEN not in repr(Listener.parse(address, (Token(TOKEN),)))


@pytest.mark.parametrize(
    "address", ["", "localhost", "localhost:http", "localhost:70000", "http://localhost:80", "::1"]
)
def test_a_malformed_address_is_named(address):
    with pytest.raises(SameplaceError, match="HOST:PORT"):
        Listener.parse(address)


@pytest.mark.parametrize("token", ["", "short", "sixteen or more with spaces", "žluťoučký-kůň-úpěl"])
def test_a_token_that_is_weak_or_cannot_be_sent_is_refused(token):
    with pytest.raises(SameplaceError, match="16 or more"):
        Token(token)


@pytest.mark.parametrize("given", [None, "Bearer", f"Bearer {TOKEN[:-1]}", f"Basic {TOKEN}", "Bearer \xe9"])
def test_all_data_needs_the_token(locked, given):
    assert {locked.send(method, path, Authorization=given).status for method, path in GUARDED} == {401}


def status_for_another_account(server, monkeypatch, method, path):
    with closing(HTTPConnection(HOST, server.port)) as client, monkeypatch.context() as patch:
        client.connect()
        if (account := os.geteuid()) == 0:
            os.fchown(client.sock.fileno(), 65534, -1)
        else:
            patch.setattr(os, "geteuid", lambda: account + 1)
        client.request(method, path, headers={"Authorization": f"Bearer {TOKEN}"})
        return client.getresponse().status


def test_another_account_of_the_machine_needs_the_token_for_all_but_probes_and_metrics(api, locked, monkeypatch):
    assert {status_for_another_account(api, monkeypatch, *asked) for asked in GUARDED[1:]} == {403}
    assert {status_for_another_account(api, monkeypatch, "GET", path) for path in ("/healthz", "/metrics")} == {200}
    assert status_for_another_account(locked, monkeypatch, "GET", "/v1/stats") == 200


@pytest.mark.parametrize("reset", [False, True])
def test_a_client_that_has_closed_does_not_pass_for_root(reset):
    with socket.create_server((HOST, 0)) as server:
        with socket.create_connection(server.getsockname()) as client:
            accepted, theirs = server.accept()
            assert not is_another_account(server.getsockname(), theirs)
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, bytes([reset, *[0] * 7]))
        with accepted:
            assert is_another_account(server.getsockname(), theirs)


def test_pages_and_probes_need_none(locked):
    for path in ("/", script_of(locked), "/openapi.json", "/healthz", "/readyz"):
        assert locked.send("GET", path, Authorization=None).status == 200


def test_with_the_token_any_name_of_the_server_will_do(locked):
    assert (
        locked.send("POST", "/v1/assign", EVENT, Host="places.example", Origin="https://places.example").status == 200
    )


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "cross-site"},
        {"Sec_Fetch_Site": "same-site"},
        {"Host": "other.example", "Sec_Fetch_Site": "same-origin"},
        {"Host": "127.0.0.1.other.example"},
    ],
    ids=str,
)
def test_other_sites_can_neither_read_nor_change(api, headers):
    replies = [api.send(method, path, EVENT, **headers) for method, path in [*GUARDED, ("OPTIONS", "/v1/assign")]]
    assert {reply.status for reply in replies} == {403}
    assert not any("Access-Control-Allow-Origin" in reply.headers for reply in replies)
    assert api.get("/v1/stats")["records"] == 0


@pytest.mark.parametrize("kind", [None, "text/plain", "application/x-www-form-urlencoded"])
def test_what_a_form_can_send_is_refused(api, kind):
    assert api.send("POST", "/v1/assign", EVENT, Content_Type=kind).status == 415


def test_every_reply_forbids_framing_sniffing_and_caching(api):
    for path in ("/", "/v1/stats", "/nothing"):
        headers = api.send("GET", path).headers
        assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
        assert (headers["X-Content-Type-Options"], headers["Cache-Control"]) == ("nosniff", "no-store")


@pytest.mark.parametrize("name", ["../../server.py", "%2e%2e/server.py", "", "no.js"])
def test_only_the_dashboards_files_are_served(api, name):
    assert api.send("GET", script_of(api).replace("main.js", name)).status == 404


def script_of(server):
    return "/" + re.search(r"static/\w+/main\.js", server.send("GET", "/").text)[0]
