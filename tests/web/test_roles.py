"""Named tokens, and what each role may do."""

import pytest

from sameplace.cli.serve import HttpOptions
from sameplace.core.errors import SameplaceError
from sameplace.web.api.handlers import ENDPOINTS
from sameplace.web.tokens import ADMIN, Caller, Token
from tests.support.web import NAMED_TOKENS, TOKEN, Client, server_on

MAIN = "12 Main Street, Dover, DE 19901"
NAMES = ("parse", "lookup", "match", "explain", "find", "neighbours", "places", "members", "pairs")
QUESTIONS = {f"/v1/{name}" for name in NAMES}


@pytest.fixture
def clients(engine):
    """By role; `admin` has the one unnamed token."""
    with server_on(engine, TOKEN, named=NAMED_TOKENS.values()) as server:
        yield {role: Client(server.port, token.secret) for role, token in NAMED_TOKENS.items()} | {"admin": server}


def test_each_role_is_refused_exactly_what_is_above_it(clients):
    def refused(role):
        send = clients[role].send
        return {(e.method, e.path) for e in ENDPOINTS if send(e.method, e.path.format(id="a"), {}).status == 403}

    changes = {(e.method, e.path) for e in ENDPOINTS if e.method != "GET" and e.path not in QUESTIONS}
    assert ("POST", "/v1/merge") in changes
    assert refused("read") == changes
    assert refused("assign") == changes - {("POST", "/v1/assign")}
    assert refused("mend") == refused("admin") == set()
    assert clients["read"].metrics()["sameplace_store_up"] == 1


def test_a_delete_among_events_needs_mend_and_a_refused_request_stores_nothing(clients):
    clients["assign"].assign(a=MAIN)
    events = [{"id": "b", "address": MAIN}, {"id": "a", "op": "delete"}]
    reply = clients["assign"].send("POST", "/v1/assign", events)
    assert (reply.status, reply.json["error"]) == (403, "this needs the role mend, and shop has the role assign")
    assert [clients["read"].send("GET", f"/v1/records/{id}").status for id in "ab"] == [200, 404]
    assert clients["mend"].post("/v1/assign", events)[1]["type"] == "removed"


def test_a_delete_among_events_is_logged_and_keeps_its_place_and_its_meta(clients):
    events = [
        {"id": "a", "address": MAIN},
        {"id": "a#2", "part_of": "a", "address": MAIN},
        {"id": "a", "op": "delete", "meta": {"ticket": 7}},
        {"id": "never stored", "op": "delete"},
        {"id": "bad", "address": 5},
        {"id": "a", "address": MAIN},
    ]
    answers = clients["mend"].post("/v1/assign", events)
    assert [one["id"] for one in answers] == [event["id"] for event in events]
    assert [one["type"] for one in answers] == ["assigned", "assigned", "removed", "removed", "rejected", "assigned"]
    assert answers[2]["meta"] == {"ticket": 7}
    assert [clients["read"].send("GET", f"/v1/records/{id}").status for id in ("a", "a%232")] == [200, 404]
    [entry] = clients["read"].get("/v1/decisions")
    assert (entry["decision"], entry["actor"], entry["records"]) == ("erase", "mona", 2)


def test_handlers_know_who_asks(clients, api):
    names = {role: client.get("/v1/me")["name"] for role, client in clients.items()}
    assert names == {"read": "rita", "assign": "shop", "mend": "mona", "admin": "admin"}
    assert api.get("/v1/me") == {"name": "local", "role": "mend"}


def test_tokens_are_read_from_a_file_as_people_write_it(monkeypatch, tmp_path):
    path = tmp_path / "tokens"
    path.write_bytes(f"\ufeff# stewards\r\n\r\n  zoë@example.org\tMend   {TOKEN}-1 \r\nshop assign {TOKEN}-2".encode())
    monkeypatch.setenv("SAMEPLACE_HTTP_TOKENS_FILE", str(path))
    named = Token(f"{TOKEN}-1", Caller("zoë@example.org", "mend")), Token(f"{TOKEN}-2", Caller("shop", "assign"))
    assert HttpOptions("0.0.0.0:80").listener().tokens == named
    monkeypatch.setenv("SAMEPLACE_HTTP_TOKEN", TOKEN)
    assert HttpOptions().listener().tokens == (Token(TOKEN, ADMIN), *named)


@pytest.mark.parametrize(
    ("listed", "cause"),
    [
        (TOKEN, "line 1 .* three words"),
        (f"ann {TOKEN} read", "read, assign or mend"),
        ("ann read short", "16 or more"),
        (f"<ann> read {TOKEN}", "a name has"),
        (f"admin read {TOKEN}", "reserved"),
        (f"ann read {TOKEN}\nbob mend {TOKEN}", "line 2 .* already in use"),
        (f"# ann read {TOKEN}", "lists no token"),
    ],
)
def test_a_wrong_list_is_refused_without_quoting_a_token(monkeypatch, listed, cause):
    monkeypatch.setenv("SAMEPLACE_HTTP_TOKENS", listed)
    with pytest.raises(SameplaceError, match=cause) as error:
        HttpOptions().listener()
    assert TOKEN not in str(error.value)
