import gzip
import json
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from urllib.parse import quote

import pytest
from structlog.testing import capture_logs

from sameplace.core.clusters.review import Pair, list_for_review
from sameplace.core.ids import stored_id
from sameplace.engine.questions import queries
from sameplace.web.api import backend
from sameplace.web.api.requests import MAX_BODY_BYTES, MAX_EVENTS
from tests.support.engines import dump

MAIN = "12 Main Street, Dover, DE 19901"
OAK = "7 Oak Avenue, Dover, DE 19901"


def test_parse_gives_components_and_spans(api):
    parsed = api.post("/v1/parse", {"id": 7, "address": MAIN})
    assert (parsed["id"], parsed["components"]["street"]) == ("7", "Main Street")
    assert {label: MAIN[start:end] for start, end, label in parsed["spans"]} == parsed["components"]


def test_assign_keeps_order_meta_and_the_places_of_rejects(api):
    events = [{"id": "a", "address": MAIN, "meta": {"n": [1]}}, {"id": "b", "address": 5}, {"address": MAIN.upper()}]
    first, rejected, second = api.post("/v1/assign", events)
    assert (first["created"], first["meta"]) == (True, {"n": [1]})
    assert (rejected["type"], rejected["id"]) == ("rejected", "b")
    assert (second["created"], second["cluster_id"]) == (False, first["cluster_id"])


def test_events_without_ids_never_overwrite_each_other(api):
    for address in (MAIN, OAK):
        api.post("/v1/assign", {"address": address})
    assert api.get("/v1/stats")["records"] == 2


def test_lookup_gives_evidence_and_changes_nothing(api, engine):
    (stored,) = api.assign(a=MAIN)
    before = dump(engine.store, ["records", "leaders", "blocks", "members"])
    known, new = api.post("/v1/lookup", [{"address": "12 Main St, Dover DE"}, {"address": OAK}])
    assert (known["cluster_id"], new["cluster_id"]) == (stored["cluster_id"], None)
    assert {"number", "street"} <= {item["field"] for item in known["candidates"][0]["evidence"]}
    assert dump(engine.store, before) == before


def test_the_review_list_is_read_in_pages(api, engine):
    first, *others = (stored_id(answer["cluster_id"]) for answer in api.assign(a=MAIN, b=OAK, c=OAK.replace("7", "9")))
    for other, score in zip(others, (0.5, 0.7), strict=True):
        engine.transact(partial(list_for_review, pair=Pair("near", score, first, other, "a")))
    [best] = api.get("/v1/review?limit=1")
    [rest] = api.get(f"/v1/review?after={best['cursor']}")
    assert [(pair["score"], pair["record_id"]) for pair in (best, rest)] == [(0.7, "a"), (0.5, "a")]


def test_explain_takes_lines_or_events(api):
    explanation = api.post("/v1/explain", {"first": MAIN, "second": {"address": MAIN.replace("12", "14")}})
    assert not explanation["same_place"]
    assert [item["field"] for item in explanation["evidence"] if item["veto"]] == ["number"]


@pytest.mark.parametrize("id", ["plain", "a/b", "a/evidence", "50% {x} ?#&+", "%2F", "žluť 東京"])
def test_a_record_is_read_explained_and_erased_by_any_id(api, id):
    (answer,) = api.assign(**{id: MAIN})
    path = f"/v1/records/{quote(id, safe='')}"
    assert api.get(path)["source"]["address"] == MAIN
    assert api.get(f"{path}/evidence")["candidates"][0]["cluster_id"] == answer["cluster_id"]
    assert api.send("DELETE", path).json["previous_cluster_id"] == answer["cluster_id"]
    assert api.send("GET", path).status == 404


def test_find_takes_an_address_or_any_id(api):
    answer, _ = api.assign(a="12 Main Street Apt 4, Dover, DE 19901", nowhere="n/a")
    for text in ("a", " a ", answer["cluster_id"], answer["unit_id"], "12 Main St, Dover, DE"):
        assert api.post("/v1/find", {"text": text})["cluster_id"] == answer["cluster_id"]
    assert api.post("/v1/find", {"text": OAK}) == {"cluster_id": None, "record": None, "id": None, "clusters": []}
    assert api.post("/v1/find", {"text": "nowhere"})["record"]["cluster_id"] is None


def test_merge_and_split(api):
    main, oak = (answer["cluster_id"] for answer in api.assign(a=MAIN, b=OAK))
    assert [answer["type"] for answer in api.post("/v1/merge", {"merged": oak, "kept": main})] == ["merged", "assigned"]
    cluster = api.get(f"/v1/clusters/{oak}?limit=1")
    assert (cluster["cluster_id"], cluster["records"], len(cluster["members"])) == (main, 2, 1)
    split, _ = api.post("/v1/split", {"cluster_id": main, "record_ids": ["b"]})
    assert api.get("/v1/records/b")["cluster_id"] == split["cluster_id"] != main


def test_a_body_may_have_a_byte_order_mark_or_be_compressed(api):
    body = b"\xef\xbb\xbf\n " + json.dumps([{"address": MAIN}]).encode()
    for sent, encoding in ((body, None), (gzip.compress(body), "gzip")):
        assert api.send("POST", "/v1/parse", sent, Content_Encoding=encoding).json[0]["components"]["number"] == "12"


BAD_REQUESTS = {
    "no body": ("POST", "/v1/assign", b"", 422, "not valid JSON"),
    "broken event": ("POST", "/v1/assign", b'{"address": ', 422, "not valid JSON"),
    "broken array": ("POST", "/v1/assign", b"[{},", 400, "not valid JSON"),
    "not UTF-8": ("POST", "/v1/find", b'{"text": "\xe1"}', 400, "UTF-8"),
    "no address": ("POST", "/v1/lookup", {"adress": MAIN}, 422, "none of `address`"),
    "long address": ("POST", "/v1/parse", {"address": "x" * 1001}, 422, "longer than 1,000"),
    "deep array": ("POST", "/v1/assign", b"[" * 100_000, 422, "nested"),
    "deep event": ("POST", "/v1/explain", b'{"first": {"meta": ' + b"[" * 100_000, 422, "nested"),
    "many events": ("POST", "/v1/assign", [{"address": MAIN}] * (MAX_EVENTS + 1), 413, "the limit is 1,000"),
    "large body": ("POST", "/v1/assign", b" " * (MAX_BODY_BYTES + 1), 413, "1 MB"),
    "missing field": ("POST", "/v1/merge", {"merged": "x"}, 422, "kept"),
    "not an id": ("GET", "/v1/clusters/12", None, 404, "not a cluster or unit id"),
    "unknown id": ("GET", f"/v1/clusters/p{'0' * 24}", None, 404, "no cluster"),
    "bad limit": ("GET", "/v1/review?limit=-1", None, 422, "limit"),
    "bad span": ("GET", "/v1/overview?span=week", None, 422, "span"),
    "wrong method": ("GET", "/v1/assign", None, 405, "POST"),
    "wrong path": ("GET", "/v1/nothing", None, 404, "not found"),
}


@pytest.mark.parametrize("case", BAD_REQUESTS)
def test_a_bad_request_is_told_its_cause(api, case):
    method, path, body, status, cause = BAD_REQUESTS[case]
    reply = api.send(method, path, body)
    assert reply.status == status
    assert cause in reply.json.get("error", reply.json.get("reason"))
    assert api.get("/v1/stats")["records"] == 0


def test_the_size_limit_holds_for_chunked_and_compressed_bodies(api):
    body = b" " * (MAX_BODY_BYTES + 1)
    assert api.send("POST", "/v1/assign", iter([body])).status == 413
    assert api.send("POST", "/v1/assign", gzip.compress(body), Content_Encoding="gzip").status == 413
    assert api.send("POST", "/v1/assign", b"not gzip", Content_Encoding="gzip").status == 400


def test_requests_beyond_the_queue_are_refused_at_once(api, monkeypatch):
    monkeypatch.setattr(backend, "MOST_WAITING", 2)
    released = threading.Event()
    api.executor.submit(released.wait, 60)
    with ThreadPoolExecutor(3) as senders:
        replies = as_completed(senders.submit(api.send, "GET", "/v1/stats") for _ in range(3))
        first = next(replies).result()
        released.set()
        assert (first.status, first.headers["Retry-After"]) == (429, "1")
        assert [reply.result().status for reply in replies] == [200, 200]


def test_a_bug_is_logged_without_its_message(api, monkeypatch):
    def fail(engine, events):
        raise ValueError(events[0].address)

    monkeypatch.setattr(queries, "lookup", fail)
    with capture_logs() as logs:
        reply = api.send("POST", "/v1/lookup", {"address": MAIN})
    assert (reply.status, logs[0]["error"]) == (500, "ValueError")
    assert "Main" not in reply.text + str(logs)
