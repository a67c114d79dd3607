import json
import tracemalloc

import pytest

from tests.files.running import sameplace
from tests.files.samples import json_lines

GOOD = b'{"id": 7, "address": "12 Maple Avenue, Springfield, MA", "meta": {"a": [1]}}\n'
BAD_LINES = {
    "not_json": b"{broken",
    "not_utf8": b"\xff\xfe\x00",
    "wrong_type": b'[{"address": "1 Elm St"}]',
    "too_long": json.dumps({"address": "x" * 1001}).encode(),
    "too_large": json.dumps({"address": "x", "meta": "x" * 70_000}).encode(),
    "too_deep": b"[" * 5000,
    "incomplete": b'{"id": 1}',
}


@pytest.mark.parametrize("command", ["cluster", "parse"])
@pytest.mark.parametrize("cause", BAD_LINES)
@pytest.mark.parametrize("name", ["a.jsonl", "no-ending"])
def test_a_bad_first_line_gets_its_answer_and_the_run_goes_on(save, name, command, cause):
    result = sameplace(command, save(name, BAD_LINES[cause] + b"\n" + GOOD))
    rejected, good = result.answers
    assert (rejected["type"], rejected["cause"]) == ("rejected", cause)
    assert (good["id"], good["components"]["number"], good["meta"]) == ("7", "12", {"a": [1]})
    assert f"Rejected line 1: {rejected['reason']}" in result.err


def test_an_over_long_line_is_never_held_whole(read, save):
    content = b'{"address": "' + b"x" * 30_000_000 + b'"}\n' + GOOD
    tracemalloc.start()
    try:
        events = read("a.jsonl", content)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert [event.get("cause") for event in events] == ["too_large", None]
    assert peak < 5_000_000


def test_the_summary_counts_rows_places_and_rejections(save):
    lines = GOOD + b'{"address": "n/a"}\n\n{nope\nnope\n{"id": 9, "op": "delete"}\n'
    assert sameplace("cluster", save("a.jsonl", lines)).err.splitlines() == [
        "5 rows: 1 placed, 1 unplaced, 1 removed, 2 rejected. 1 place.",
        "Rejected line 4 and 1 more: the event is not valid JSON: JSON is malformed: "
        "object keys must be strings (byte 1).",
    ]


def test_exit_codes(save, tmp_path):
    good, bad = save("good.jsonl", GOOD), save("bad.jsonl", GOOD + b"nope")
    assert [sameplace("cluster", path, "--strict").code for path in (good, bad)] == [0, 3]
    assert sameplace("cluster", bad, "--quiet").err == ""
    assert sameplace("cluster", save("empty.jsonl", "")).answers == []
    assert [sameplace(*arguments).code for arguments in (["cluster"], ["parse"], ["parse", good, "--text", "a"])] == [
        2
    ] * 3
    sameplace("cluster", tmp_path / "missing.csv").fails_with("missing.csv", "No such file")
    sameplace("cluster", tmp_path).fails_with("is a folder")


def test_spans_count_code_points_of_the_address():
    text = "🏠 Vinohradská 46, Praha"
    [answer] = sameplace("parse", "--text", text).answers
    assert {label: text[start:end] for start, end, label in answer["spans"]} == answer["components"]
    assert (answer["components"]["number"], answer["country"]) == ("46", "CZ") and 0 < answer["confidence"] <= 1
    sameplace("parse", "--text", "x" * 1001).fails_with("longer than 1,000 characters")


def test_parse_reads_fields_and_country_as_cluster_does(save):
    events = [
        {"address": "Vinohradská 46, Brno", "city": "Praha", "country": "Czechia"},
        {"street": "12 Maple Avenue", "postcode": 1103},
        {"address": "Lindenstraße 7, München, Germany"},
    ]
    path = save("a.jsonl", json_lines(events))
    parsed, clustered = (sameplace(command, path, "--country", "US").answers for command in ("parse", "cluster"))
    assert [(a["id"], a["components"], a["country"]) for a in parsed] == [
        (a["id"], a["components"], a["country"]) for a in clustered
    ]
    assert [answer["country"] for answer in parsed] == ["CZ", "US", "DE"]
    assert (parsed[0]["components"]["city"], parsed[1]["spans"]) == ("Praha", [])
