"""Messages in the shapes that shops and other services give them."""

import pytest

from tests.support.memory_worker import ReadingWorker

LINE = "8 Mill Lane, Bath"


@pytest.mark.parametrize(
    ("path", "to"),
    [
        ("to.lines", {"lines": ["8 Mill Lane", None, "", "Bath"]}),
        ("to.lines + to.last", {"lines": ["8 Mill Lane"], "last": "Bath"}),
        ("to.lines | to.text", {"lines": [], "text": LINE}),
        ("to.lines | to.text", {"lines": ["", None, " \t"], "text": LINE}),
        ("to.lines.0 + to.last | to.text", {"lines": ["   "], "last": " ", "text": LINE}),
    ],
)
def test_a_list_of_lines_is_joined(path, to):
    worker = ReadingWorker({"address": path})
    worker.read("1", {"to": to})
    assert worker.stored() == {"1": {"address": LINE}}
    assert worker.read("2", {"to": {"lines": [{"text": LINE}]}})[0].cause == "wrong_type"


@pytest.mark.parametrize(("field", "record_id"), [("address", "17"), ("home.address", "17#home")])
def test_a_messages_own_id_op_and_meta_can_be_left_unread(field, record_id):
    worker = ReadingWorker({field: "to", "id": "", "op": "", "meta": ""})
    [answer] = worker.read({"order": 17}, {"id": "event-1", "op": "created", "meta": {"by": "Ann"}, "to": LINE})
    assert answer.id == record_id and not answer.meta
    worker.read({"order": 17}, None)
    assert worker.stored() == {}


@pytest.mark.parametrize("envelope", ["none", "debezium"])
@pytest.mark.parametrize("field", ["address", "home.address"])
@pytest.mark.parametrize(("value", "words"), [(b"12 Main St", "it is plain text"), (b"", "it is empty")])
def test_plain_text_and_an_empty_value_are_called_that(envelope, field, value, words):
    [rejected] = ReadingWorker({field: "to"}, envelope).read("1", value)
    assert rejected.cause == "not_json" and words in rejected.reason


def test_a_row_whose_columns_hold_only_padding_is_erased():
    worker = ReadingWorker({"address": "line1 + line2"}, "debezium")
    worker.read("1", {"line1": "8 Mill Lane", "line2": None, "city": "Bath"})
    worker.read("1", {"line1": "    ", "line2": "    ", "city": "  "})
    assert worker.stored() == {}


def test_an_order_may_be_larger_than_an_event_but_its_event_may_not():
    worker, items = ReadingWorker({"address": "to"}), ["x" * 1000] * 100
    messages = [{"items": items}, {"meta": items}, {"items": items * 11}]
    answers = [worker.read("1", {"to": LINE} | more)[0] for more in messages]
    assert [answer.cause for answer in answers] == ["event", "too_large", "too_large"]
