"""Repeats, corrections and erasure."""

import random
from pathlib import Path

from sameplace.core.storage.store import KEY_TYPES
from sameplace.engine.operators import operations
from sameplace.engine.questions import queries
from sameplace.stores import open_store
from tests.support.engines import assign, dump, engine_on, event, fields, put

PLACE_TABLES = KEY_TYPES.keys() - {"notes", "decisions", "histories"}


def test_the_same_id_with_the_same_text_changes_nothing(engine):
    first = put(engine, "a", "9 Alder St Apt 2, Dover")
    before = dump(engine.store, PLACE_TABLES), engine.store.counts()
    again = put(engine, "a", "9 Alder St Apt 2, Dover")
    assert (dump(engine.store, PLACE_TABLES), engine.store.counts()) == before
    assert (again.cluster_id, again.unit_id, again.created) == (first.cluster_id, first.unit_id, False)
    assert again.version > first.version


def test_a_correction_moves_that_record_alone(engine):
    a, b = put(engine, "a", "9 Alder St, Dover"), put(engine, "b", "9 Alder Street, Dover")
    moved = put(engine, "a", "11 Alder St, Dover")
    assert (moved.previous_cluster_id, moved.created) == (a.cluster_id, True)
    assert [member.id for member in queries.show(engine, b.cluster_id).members] == ["b"]


def test_mending_the_only_members_typo_keeps_its_ids_and_drops_the_old_text(engine):
    first = put(engine, "a", fields("9|Chetsnut St|Dover") | {"unit": "2"})
    mended = put(engine, "a", fields("9|Chestnut St|Dover") | {"unit": "Apt 2"})
    assert (mended.cluster_id, mended.unit_id, mended.created) == (first.cluster_id, first.unit_id, False)
    assert b"chetsnut" not in repr(dump(engine.store)).lower().encode()


def test_an_id_is_never_carried_to_another_place(engine):
    first = put(engine, "a", "9 Alder St, Dover")
    assert put(engine, "a", "4 Quince Rd, Salem").cluster_id != first.cluster_id
    unplaced = put(engine, "a", "n/a")
    assert unplaced.cluster_id is None and unplaced.previous_cluster_id
    assert (queries.stats(engine).places, queries.stats(engine).unplaced) == (0, 1)


def test_an_id_does_not_pass_to_another_town_through_a_line_that_names_none(memory):
    dayton = put(memory, "a", fields("12|Alder St|Dayton"))
    assert put(memory, "b", fields("12|Alder St")).cluster_id == dayton.cluster_id
    assert put(memory, "a", fields("12|Alder St|Reno")).created
    assert put(memory, "c", fields("12|Alder St|Salem")).created


def test_a_leader_relearns_its_town_from_a_late_member(memory):
    assign(memory, *[fields("12|Alder St")] * 20)
    first, second = assign(memory, *[fields("12|Alder St|Dayton")] * 2)
    operations.erase(memory, [first.id])
    assert queries.show(memory, second.cluster_id).known["town"] == ["Dayton"]


def test_a_dwelling_keeps_its_unit_id_when_the_record_that_called_it_a_flat_goes(memory):
    flat = put(memory, "a", fields("24|Grove Rd|Leeds") | {"unit": "Flat B"}, "GB")
    put(memory, "b", fields("24B|Grove Rd|Leeds"), "GB")
    operations.erase(memory, ["a"])
    assert put(memory, "c", fields("24B|Grove Rd|Leeds"), "GB").unit_id == flat.unit_id


def test_a_leader_forgets_what_it_learned_from_an_erased_record_alone(engine):
    founder = put(engine, "a", fields("9|Alder St|Dovre|19901"))
    put(engine, "b", fields("9|Alder Street|Dover|19901") | {"unit": "1"})
    put(engine, "c", fields("9|Alder St|Dover|19904"))
    removed = operations.erase(engine, ["a", "c", "nobody"])
    assert [answer.previous_cluster_id for answer in removed] == [founder.cluster_id, founder.cluster_id, None]
    shown = queries.show(engine, founder.cluster_id)
    assert (shown.leader, shown.records) == ("9 Alder Street, Dover, US", 1)
    assert (shown.known["town"], shown.known["postcode"]) == (["Dover"], ["19901"])
    assert put(engine, "d", fields("9|Alder St|Dover")).cluster_id == founder.cluster_id


def test_erasing_every_record_leaves_nothing(engine):
    lines = ["9 Alder St Apt 2, Dover 19901", "9 Adler St, Dover", "9 Alder St", "PO Box 4, Salem OR", "n/a"]
    operations.erase(engine, [answer.id for answer in assign(engine, *lines)])
    assert dump(engine.store, PLACE_TABLES) == {table: {} for table in PLACE_TABLES}
    assert not any(engine.store.counts().values())


def test_an_erased_street_is_nowhere_in_the_sqlite_files(tmp_path):
    """With enough rows around it that pages are split, rebalanced and reused."""
    engine, rng = engine_on(open_store(tmp_path / "state.db")), random.Random(1)
    secrets = []
    for _ in range(30):
        streets = ["Zyxwalder St" if rng.random() < 0.3 else "Quince Rd" for _ in range(300)]
        events = [event(fields(f"{rng.randrange(3000)}|{s}|Dover"), id=rng.randbytes(8).hex()) for s in streets]
        engine.assign(events)
        secrets += [e.id for e, street in zip(events, streets, strict=True) if street.startswith("Z")]

    def on_disk():
        return b"".join(path.read_bytes() for path in Path(tmp_path).iterdir()).lower()

    assert b"zyxwalder" in on_disk()
    operations.erase(engine, secrets)
    engine.close()
    assert on_disk().count(b"zyxwalder") == 0


def test_a_large_cluster_keeps_every_member_in_rows_of_bounded_size(engine):
    answers = assign(engine, *[fields("1|Main St|Dover")] * 3000)
    operations.erase(engine, [answer.id for answer in answers[:1500:3]])
    shown = queries.show(engine, answers[0].cluster_id, most_members=5000)
    assert {member.id for member in shown.members} == {a.id for a in answers} - {a.id for a in answers[:1500:3]}
    assert max(row.count(b"\xff") for row in dump(engine.store, ["members"])["members"].values()) < 800
    assert [(cluster.cluster_id, cluster.records) for cluster in queries.stats(engine).largest] == [
        (answers[0].cluster_id, 2500)
    ]


def test_round_trips_do_not_grow_with_the_batch(memory, monkeypatch):
    def flats(flat):
        return [fields(f"{number}|Maple Avenue|Dover|19901") | {"unit": flat} for number in range(1, 600)]

    assign(memory, *flats("1")[::2])
    reads, read = [], memory.store.read
    monkeypatch.setattr(memory.store, "read", lambda wanted: reads.append(wanted) or read(wanted))
    monkeypatch.setattr("sameplace.engine.housekeeping.Housekeeping.run", lambda _: None)
    answers = assign(memory, *flats("2"))
    assert len({answer.unit_id for answer in answers}) == 599 and len(reads) <= 5


def test_no_record_gets_an_id_like_that_of_a_kept_address(memory):
    answer = put(memory, "\ufdd0a", "17 Quince Rd, Salem, OR 97301")
    assert "reserved" in answer.reason and not any(dump(memory.store).values())
