"""Workers on several topics, and on messages with several addresses. The settings are those of docs/messages.md."""

import json
import signal
from collections import Counter

from tests.docs.pages import recipe
from tests.support import redis_faults
from tests.support.web import client_of

BATH, ELY = {"line1": "8 Mill Lane", "town": "Bath"}, {"line1": "1 High Street", "town": "Ely"}


def configure(pipeline, name):
    """The recipe's topics get names of this test's own."""
    text = recipe("messages.md", name)
    for topic in ("orders", "shop.public.customers"):
        text = text.replace(f'"{topic}', f'"{pipeline.group}-{topic}')
    (pipeline.folder / name).write_text(text)
    pipeline.env |= {"SAMEPLACE_CONFIG": str(pipeline.folder / name), "SAMEPLACE_INPUT_TOPIC": ""}
    return f"{pipeline.group}-orders", f"{pipeline.group}-shop.public.customers"


def send(pipeline, topic, messages):
    pipeline.input = topic
    pipeline.send_raw([(json.dumps(key).encode(), value and json.dumps(value).encode()) for key, value in messages])


def test_a_kill_amid_messages_with_several_addresses_loses_and_doubles_nothing(pipeline, private_redis):
    orders, _ = configure(pipeline, "orders.toml")
    messages, expected = [], {}
    for turn in range(3):
        for no in range(20):
            stops = [{"line1": f"{turn + n + 1} High Street", "town": "Ely"} for n in range((no + turn * 2) % 4)]
            is_deleted = (no + turn) % 7 == 0
            messages.append((no, None if is_deleted else {"number": no, "ship_to": BATH, "stops": stops}))
            parts = {"shipping": BATH} | {f"stop.{n}": stop for n, stop in enumerate(stops)}
            expected[no] = {} if is_deleted else {f"{no}#{name}": one["line1"] for name, one in parts.items()}
    send(pipeline, orders, messages)

    for redis_loses_the_commit in (True, False):
        saved = redis_faults.snapshot(private_redis)
        crashing = pipeline.start_worker("--max-batch", 25, module="tests.support.crashing_worker", GAP="half_sent")
        assert crashing.exit_code() == -signal.SIGKILL
        if redis_loses_the_commit:
            redis_faults.roll_back(private_redis, saved)
    pipeline.drain(pipeline.start_worker("--max-batch", 25))

    lines = {id: line for parts in expected.values() for id, line in parts.items()}
    exported = [line for line in map(json.loads, pipeline.run("export").splitlines()) if line["type"] == "record"]
    assert {line["id"]: line["source"]["address"] for line in exported} == lines
    told = {id: answer["cluster_id"] for id, answer in pipeline.current().items() if answer["cluster_id"]}
    assert told == {line["id"]: line["cluster_id"] for line in exported}
    distinct = {answer["version"]: answer for answer in pipeline.answers() if answer["type"] == "assigned"}
    wanted = sum(1 + len(value["stops"]) for _, value in messages if value)
    assert len(distinct) == wanted


def test_two_topics_keep_their_ids_apart_through_a_loss_of_the_store(pipeline, private_redis):
    orders, customers = configure(pipeline, "topics.toml")
    row = {"id": 1, "line1": "1 High Street", "line2": None, "city": "Ely"}
    send(pipeline, orders, [(1, {"number": 1, "ship_to": BATH}), (2, {"number": 2, "to": ELY})])
    send(pipeline, customers, [({"id": 1}, {"op": "c", "after": row}), ({"id": 2}, {"op": "x", "after": row})])

    shown = [json.loads(line) for line in pipeline.run("worker", "--dry-run").splitlines()]
    assert Counter(line["action"] for line in shown) == {"store": 2, "reject": 2}
    assert {one["id"] for line in shown for one in line.get("records", ())} == {"web:1#shipping", "crm:1"}
    wrong = f"--field={customers}:address=lien1"
    assert pipeline.run("worker", "--dry-run", wrong, fails=True).endswith(f"read from {customers}")
    with pipeline.admin() as admin:
        assert pipeline.output not in admin.list_topics()

    worker = pipeline.start_worker("--http", "127.0.0.1:0")
    for pipeline.input in (orders, customers):
        pipeline.drain(worker)
    assert any(f"{customers}:3" in name for name in client_of(worker).metrics())
    before = pipeline.current()
    assert before.keys() == {"web:1#shipping", "crm:1"}

    letters = pipeline.run("tail", "--dead-letters", "--from-beginning", "--no-follow")
    assert "give each of their topics" in pipeline.run(
        "republish", "-", "--input-topic", orders, stdin=letters, fails=True
    )
    redis_faults.wipe(private_redis)
    pipeline.run("republish", "-", stdin=letters)
    send(pipeline, orders, [(1, None)])
    for pipeline.input in (orders, customers):
        pipeline.drain(worker)
    worker.stop()
    assert [len(pipeline.records(topic)) for topic in (orders, customers)] == [4, 3]
    assert pipeline.stored().keys() == {"crm:1"} and pipeline.current()["crm:1"] == before["crm:1"]

    other = ["--input-source", f"{orders}=shop", "--input-source", f"{customers}=crm"]
    assert f"holds the ids of {orders} as web:ID, not shop:ID" in pipeline.start_worker(*other).last_line()
    pipeline.run("switch", "--input-topic", orders, "--to-source", "shop")
    pipeline.start_worker(*other).wait_for("running")
