"""Records expire, and their places and ids stay."""

from itertools import product
from random import Random
from unicodedata import normalize

import pytest

from benchmarks.stream import typed
from benchmarks.stream_places import make_places
from sameplace.core.clusters.expiry import MOST_SPELLINGS
from sameplace.core.errors import NotFound, SameplaceError, StoreRefused
from sameplace.core.events import Event
from sameplace.core.settings import Settings
from sameplace.core.storage.setup import retention_of
from sameplace.engine.engine import Engine
from sameplace.engine.operators import decision_log, operations
from sameplace.engine.questions import browsing, queries
from sameplace.engine.questions.places import places
from sameplace.engine.reindex import reindex
from sameplace.engine.retention.expiry import BackgroundExpiry, expire, expiry_steps
from sameplace.engine.retention.policy import erase_place, set_retention
from sameplace.recovery import backup
from sameplace.stores import open_store
from tests.support.ageing import AGE, DAY, Clock, after, with_retention
from tests.support.engines import assign, dump, engine_on, event, fields, ids, put, restored
from tests.support.registers import switch_to

PEOPLE = {
    "order-1": "Mrs Zyxa Lee, 12 High Street (leave with Quentor), Bath, 07700 900123",
    "order-2": "12 High Street, Bath, Zyxa Lee",
    "order-3": "Flat 4, 12 High Street, Bath BA1 5AQ",
    "order-4": "Zyxa Lee, 5 Mill Lane, Ely",
    "order-5": "5 Hill Lane, Ely",
    "order-a": "Zyxa Lee, Fen Lane, Ely",
    "order-b": "Ann Quentor, Fen Lane, Ely",
    "order-6": "ring Quentor",
}
ALDER, BIRCH = fields("9|Alder St|Dover|19901"), fields("4|Birch Rd|Salem|97301")


@pytest.fixture
def ageing(engine):
    return with_retention(engine)


@pytest.fixture
def quick(memory):
    return with_retention(memory)


def fill(engine, prefix=""):
    return engine.assign([event(text, "GB", prefix + id) for id, text in PEOPLE.items()])


def everything(engine):
    return repr(dump(engine.store)).lower() + b"".join(backup.export(engine)).decode().lower()


def stored(engine):
    return queries.stats(engine).records


def test_no_text_or_id_stays_but_the_address_and_a_copy_gets_its_ids_again(ageing):
    first = fill(ageing)
    ageing.assign([Event(id="order-7#2", part_of="order-7", country="US", lat=39.15, lon=-75.52, **ALDER)])
    operations.erase(ageing, [put(ageing, "order-8", BIRCH).id])
    operations.split(ageing, first[0].cluster_id, [put(ageing, "order-9", "12 High St, Bath BA1", "GB").id])
    assert any(pair.record_id for pair in queries.review_list(ageing))
    assert after(ageing, 29) == 0
    assert after(ageing, 2) == 10

    assert not [word for word in ("order-", "zyxa", "quentor", "900123") if word in everything(ageing)]
    assert not [key for key in dump(ageing.store)["members"] if len(key) > 16], "a list of parts"
    assert [pair.record_id for pair in queries.review_list(ageing)] == [None]
    assert [(entry.records, entry.record_ids) for entry in decision_log.decisions(ageing)] == [(1, []), (1, [])]
    stats, shown = queries.stats(ageing), queries.show(ageing, first[2].unit_id)
    assert (stats.places, stats.units, stats.records, stats.unplaced) == (7, 1, 0, 0)
    assert (shown.cluster_id, shown.leader, shown.records, shown.members) == (
        first[0].cluster_id,
        first[0].leader,
        0,
        [],
    )
    assert browsing.members(ageing, shown.cluster_id).members == []
    assert shown.known["postcode"] == ["BA1 5AQ"]
    assert sorted(row.records for rows in places(ageing) for row in rows) == [0] * 7
    assert list(map(ids, fill(ageing, "again-"))) == list(map(ids, first))


def test_records_expire_on_a_redis_cluster(cluster_url):
    with with_retention(engine_on(open_store(cluster_url))) as engine:
        first = fill(engine)
        assert after(engine, 31) == len(first) and "zyxa" not in everything(engine)
        assert list(map(ids, fill(engine, "again-"))) == list(map(ids, first))


def test_a_landmark_that_is_all_which_tells_a_house_stays(quick):
    lines = [f"Station Road (near {landmark}), Pune 411001" for landmark in ("Shiv Temple", "City Hospital")]
    first = assign(quick, *lines, country="IN")
    assert first[0].cluster_id != first[1].cluster_id
    after(quick, 31)
    assert list(map(ids, assign(quick, *lines, country="IN"))) == list(map(ids, first))


def test_a_district_that_may_be_a_name_stays_only_where_it_tells_two_places_apart(quick):
    lines = [f"Rua Augusta 100, {district}, Sao Paulo" for district in ("Maria Silva", "Julia Alves")]
    first = assign(quick, *lines, "Rua Augusta 300, Maria Silva, Sao Paulo", country="BR")
    assert len({answer.cluster_id for answer in first}) == 3
    after(quick, 31)
    assert "300, maria" not in everything(quick) and "100, maria" in everything(quick)
    assert list(map(ids, assign(quick, *lines, country="BR"))) == list(map(ids, first[:2]))


def test_coordinates_still_part_two_places_with_one_address(quick):
    points = [{"address": "9 Main St, Springfield", "lat": lat, "lon": -75.5} for lat in (39.1, 44.2)]
    first = assign(quick, *points)
    assert first[0].cluster_id != first[1].cluster_id
    after(quick, 31)
    assert list(map(ids, assign(quick, *reversed(points)))) == list(map(ids, reversed(first)))


def test_a_repeat_and_a_correction_renew_a_record_and_a_merge_or_a_refused_insert_does_not(ageing):
    answers = [put(ageing, id, address) for id, address in zip("abcd", (ALDER, ALDER, BIRCH, BIRCH), strict=True)]
    after(ageing, 20)
    put(ageing, "a", ALDER)
    put(ageing, "b", ALDER | {"unit": "2"})
    ageing.assign([Event(id="c", op="insert", **ALDER)])
    operations.merge(ageing, answers[2].cluster_id, answers[0].cluster_id)
    assert after(ageing, 11) == 2
    assert sorted(one.id for one in queries.show(ageing, answers[0].cluster_id).members) == ["a", "b"]
    assert after(ageing, 20) == 2


def test_a_record_that_is_renewed_during_a_pass_stays(ageing):
    put(ageing, "a", ALDER)
    ageing.clock.now += 31 * DAY
    steps = expiry_steps(ageing)
    next(steps)
    put(ageing, "a", ALDER)
    assert (sum(steps), stored(ageing)) == (0, 1)


def test_a_batch_that_meets_a_conflict_gives_all_its_records_their_time(ageing, monkeypatch):
    after(ageing, 20)
    ageing.contention.expect_rivals()
    commit = ageing.store.commit

    def after_a_rival(change):
        monkeypatch.undo()
        put(ageing.on(ageing.store), "rival", ALDER)
        return commit(change)

    monkeypatch.setattr(ageing.store, "commit", after_a_rival)
    assign(ageing, ALDER, BIRCH)
    assert [after(ageing, 29), after(ageing, 2)] == [0, 3]


def test_it_is_off_by_default_and_older_records_count_from_when_it_is_set(engine):
    engine.clock = Clock()
    put(engine, "a", ALDER)
    before = dump(engine.store)
    assert after(engine, 1000) == 0
    set_retention(engine, 0)
    assert (dump(engine.store), retention_of(engine.store.head())) == (before, None)
    set_retention(engine, AGE)
    assert [after(engine, 29), after(engine, 2)] == [0, 1]


def test_a_shorter_age_must_be_meant_and_a_longer_one_saves_what_no_pass_has_reached(quick):
    put(quick, "a", ALDER)
    quick.clock.now += 40 * DAY
    with pytest.raises(SameplaceError, match="for 30 days, and those older than 3 days would go for good"):
        set_retention(quick, 3 * DAY)
    set_retention(quick, 90 * DAY)
    assert expire(quick) == 0
    set_retention(quick, 0)
    assert after(quick, 100) == 0
    with pytest.raises(SameplaceError, match="for ever"):
        set_retention(quick, AGE)
    set_retention(quick, AGE, may_shorten=True)
    assert expire(quick) == 1


def test_an_expired_record_is_erased_by_its_place(ageing):
    first, flat = put(ageing, "a", ALDER), put(ageing, "b", ALDER | {"unit": "2", "province": "DE"})
    after(ageing, 31)
    put(ageing, "c", fields("9|Alder St|Dover"))
    [answer] = operations.erase(ageing, ["a"])
    assert answer.previous_cluster_id is None and "erase-place" in answer.reason

    assert erase_place(ageing, flat.unit_id).reason == "erased 1 kept spelling; the place is gone"
    assert queries.show(ageing, first.cluster_id).known["province"] == []
    assert "it stays for its records" in erase_place(ageing, first.cluster_id).reason
    assert "19901" not in everything(ageing) and stored(ageing) == 1
    ageing.clock.now += 31 * DAY  # and no pass has come by
    erase_place(ageing, first.cluster_id)
    assert {table for table, rows in dump(ageing.store).items() if rows} == {"notes", "decisions", "histories"}
    assert not any(ageing.store.counts().values())
    with pytest.raises(NotFound):
        erase_place(ageing, first.cluster_id)


def test_erasing_a_live_record_leaves_the_place_that_expired_ones_keep(quick):
    first = put(quick, "a", ALDER)
    after(quick, 31)
    put(quick, "b", ALDER | {"province": "DE"})
    operations.erase(quick, ["b"])
    assert queries.show(quick, first.cluster_id).known["province"] == []
    assert ids(put(quick, "c", ALDER)) == ids(first)


def test_reindex_under_new_rules_and_a_restore_keep_places_without_records(ageing):
    lines = ["5 Alder St Apt 2, Motor City", "7 HBW, Dover"]
    first = assign(ageing, *lines)
    after(ageing, 31)
    put(ageing, "young", BIRCH)
    newer = Engine(
        ageing.store, Settings(town_aliases={"Motor City": "Detroit"}, abbreviations={"HBW": "Harbour Walk"})
    )
    newer.clock = ageing.clock
    reindex(newer)
    copy = restored(newer)
    assert queries.stats(copy).kept_addresses == 2 and queries.stats(copy).retention_seconds == AGE
    assert [after(copy, 29), after(copy, 2)] == [0, 1]
    for engine in (newer, copy):
        again = assign(engine, *lines, "5 Alder St Apt 2, Detroit", "7 Harbour Walk, Dover")
        assert list(map(ids, again)) == 2 * list(map(ids, first))


def test_an_export_beside_a_pass_has_every_place(quick, monkeypatch):
    first = put(quick, "a", ALDER)
    scan = quick.store.scan

    def missing_both(table, *rest):
        """The record expires before the scan reaches it, and its kept address lands behind the scan."""
        if table != "records":
            return scan(table, *rest)
        monkeypatch.undo()
        after(quick, 31)
        return iter(())

    monkeypatch.setattr(quick.store, "scan", missing_both)
    assert ids(put(restored(quick), "b", ALDER)) == ids(first)


def test_a_restore_does_not_drop_the_retention_of_an_empty_store(quick):
    with engine_on(open_store(None)) as plain, pytest.raises(StoreRefused, match="another retention"):
        put(plain, "a", ALDER)
        backup.restore(quick, b"".join(backup.export(plain)).splitlines())


def test_decisions_hold_and_can_be_made_and_undone_after_expiry(ageing):
    lines = ALDER | {"unit": "1"}, BIRCH | {"unit": "2"}, ALDER, fields("9|ALDER ST|Dover|19901")
    kept, merged, _, odd = assign(ageing, *lines)
    split = operations.split(ageing, odd.cluster_id, [odd.id])
    after(ageing, 31)
    assert [answer.cluster_id for answer in assign(ageing, *lines[2:])] == [kept.cluster_id, split[0].cluster_id]
    after(ageing, 31)

    assert len(operations.merge(ageing, merged.cluster_id, kept.cluster_id)) == 1, "a kept address gets no answer"
    assert ids(put(ageing, "a", lines[1])) == (kept.cluster_id, merged.unit_id)
    after(ageing, 31)
    assert len(operations.unmerge(ageing, merged.cluster_id)) == 1
    assert ids(put(ageing, "b", lines[1])) == ids(merged)
    operations.undo(ageing, split[0].decision_id)
    assert put(ageing, "c", lines[3]).cluster_id == kept.cluster_id


def test_a_split_takes_later_copies_of_its_text_from_a_kept_address(quick):
    first = put(quick, "a", ALDER)
    after(quick, 31)
    new = operations.split(quick, first.cluster_id, [put(quick, "b", ALDER).id])[0].cluster_id
    assert put(quick, "c", ALDER).cluster_id == new
    after(quick, 31)
    assert put(quick, "d", ALDER).cluster_id == new


def test_what_is_left_of_a_split_off_text_draws_nobody_else(quick):
    plain, named = assign(quick, "12 High Street, Bath", "Mrs Ann Lee, 12 High Street, Bath", country="GB")
    operations.split(quick, named.cluster_id, [named.id])
    after(quick, 31)
    assert ids(put(quick, "a", "12 High Street, Bath", "GB")) == ids(plain)


def test_workers_share_a_pass_and_take_over_what_is_late(quick):
    assign(quick, *(fields(f"{number}|Alder St|Dover") for number in range(1, 41)))
    quick.clock.now += 30.5 * DAY
    worker = BackgroundExpiry(lambda checksum: checksum % 2 == 0)
    worker.work(quick, 0)
    assert stored(quick) == 40 and worker.is_waiting
    worker.work(quick, 60)
    assert 0 < stored(quick) < 40
    quick.clock.now += 2 * DAY
    worker.work(quick, 60)
    assert stored(quick) == 0


def test_endless_spellings_of_one_place_are_not_all_kept(quick):
    towns = ["".join(letters) for letters in product("bcdfghk", repeat=3)]
    for start in range(0, 300, 100):
        answers = assign(quick, *(ALDER | {"city": f"Dover {town}"} for town in towns[start : start + 100]))
        assert len({answer.cluster_id for answer in answers}) == 1
        after(quick, 31)
    assert MOST_SPELLINGS <= queries.stats(quick).kept_addresses <= 3 * MOST_SPELLINGS


def test_a_spelling_that_two_places_fit_is_kept_however_many_the_place_has(quick):
    towns = ["".join(letters) for letters in product("bcdfghk", repeat=2)]
    assign(quick, ALDER, *(ALDER | {"city": f"Dover {town}"} for town in towns))
    after(quick, 31)
    first = put(quick, "a", vague := fields("9|Alder|Dover"))
    assert not first.created and put(quick, "b", fields("9|Alder Ave|Dover|19901")).created
    after(quick, 31)
    assert ids(put(quick, "c", vague)) == ids(first)


def test_the_store_levels_off_under_an_endless_stream(ageing):
    dice, sizes = Random(1), []
    some = make_places(20, dice)
    lines = [(typed(place, dice), place.street.town.country.code) for place in some for _ in range(10)]
    for _ in range(12):
        ageing.assign([event(line, country, f"{dice.random():.12f}") for line, country in 2 * lines])
        after(ageing, 11)
        tables = dump(ageing.store).values()
        sizes.append((sum(map(len, tables)), sum(len(row) for rows in tables for row in rows.values())))
    assert stored(ageing) == 800
    assert sizes[-1][0] == sizes[4][0] and sizes[-1][1] == pytest.approx(sizes[4][1], rel=0.01)


def test_erasing_a_place_takes_its_due_records_out_of_the_log_and_is_not_held_up_by_live_ones(quick, monkeypatch):
    first = put(quick, "live", ALDER)  # it founds the place, as a leader that is rebuilt does read a few live records
    put(quick, "a", ALDER), put(quick, "order-x", ALDER)
    operations.undo(quick, operations.split(quick, first.cluster_id, ["order-x"])[0].decision_id)
    quick.clock.now += 31 * DAY
    put(quick, "live", ALDER)
    commit, worker, tries = quick.store.commit, quick.on(quick.store), []

    def after_a_renewal(change):
        tries.append(change)
        assert len(tries) == 1
        quick.clock.now += 1
        with monkeypatch.context() as patch:
            patch.setattr(quick.store, "commit", commit)
            put(worker, "live", ALDER)
        return commit(change)

    monkeypatch.setattr(quick.store, "commit", after_a_renewal)
    erase_place(quick, first.cluster_id)
    assert "order-x" not in everything(quick) and stored(quick) == 1
    assert decision_log.decisions(quick)[0].records == 2


def test_moving_the_only_live_record_leaves_the_place_of_the_expired_ones(quick):
    first = put(quick, "a", ALDER)
    after(quick, 31)
    put(quick, "b", ALDER | {"unit": "2"})
    shown = queries.show(quick, first.cluster_id)
    assert (shown.records, shown.kept_addresses) == (1, 1)
    assert operations.move(quick, ["b"], put(quick, "c", BIRCH).cluster_id)[0].decision == "move"
    assert ids(put(quick, "d", ALDER)) == ids(first)


def test_a_name_with_decomposed_accents_expires_too(quick):
    put(quick, "a", normalize("NFD", "Zyxa Křížová, Příčná 12, Ústí nad Labem"), "CZ")
    assert after(quick, 31) == 1 and "zyxa" not in everything(quick)


def test_a_place_of_expired_records_still_shows_its_entry(quick):
    switch_to(quick, {"p1": ALDER})
    cluster = put(quick, "a", ALDER).cluster_id
    after(quick, 31)
    assert [entry.register_id for entry in browsing.register_entries(quick, cluster)] == ["p1"]
    assert [row.register_id for rows in places(quick) for row in rows] == ["p1"]
