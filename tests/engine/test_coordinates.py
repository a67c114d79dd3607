"""Coordinates in matching."""

import json
import random
from collections import Counter

import pytest

from sameplace.core.storage.store import KEY_TYPES
from sameplace.core.updates import UNAVAILABLE, Update
from sameplace.engine.questions import queries
from sameplace.engine.questions.places import places
from sameplace.engine.reindex import reindex
from sameplace.engine.updates import decide_update, prepare_inputs
from sameplace.stores import open_store
from tests.files.running import sameplace
from tests.support.engines import assign, delete, dump, engine_on, event, fields, grouping, put, restored

HERE, FAR = (39.158213, -75.524381), (43.197901, -70.873702)
ALDER = "12|Alder St|Dover"


def at(text, point=HERE, north=0):
    """`north` is in metres."""
    return fields(text) | {"lat": point[0] + north / 111_195, "lon": point[1]}


def centres(engine):
    return [(row.lat, row.lon) for rows in places(engine) for row in rows]


def test_one_text_in_two_far_towns_is_two_places_and_each_copy_finds_its_own(engine):
    copies = [at(ALDER), at(ALDER, FAR), fields(ALDER), at(ALDER, FAR, 30), at(ALDER, HERE, 30), at(ALDER, FAR)]
    first = assign(engine, *copies)
    assert grouping(first) == [0, 1, 0, 1, 0, 1]
    assert queries.review_list(engine) == []
    reindex(engine)
    for store in (engine, restored(engine)):
        assert [one.cluster_id for one in assign(store, *copies)] == [one.cluster_id for one in first]


def test_distance_vetoes_a_likeness_and_says_so(memory):
    explained = queries.explain(memory, event(at(ALDER)), event(at("12|Alder Street|Dover|19901", FAR)))
    assert (explained.same_place, explained.reason) == (False, "594 km apart")
    assert [item.field for item in explained.evidence if item.veto] == ["distance"]


def test_with_no_town_a_few_kilometres_part_two_addresses(memory):
    lines = at("12|Alder St"), at("12|Alder St", north=300), at("12|Alder St", north=5000)
    assert grouping(assign(memory, *lines)) == [0, 0, 1]


def test_a_flat_does_not_follow_a_far_building(memory):
    assert grouping(assign(memory, at(ALDER), at(ALDER, FAR) | {"unit": "2"}, at(ALDER) | {"unit": "3"})) == [0, 1, 0]


@pytest.mark.parametrize("north", [0, 40, 400])
def test_distance_breaks_a_tie_and_confirms_a_town(memory, north):
    towns = assign(memory, at(ALDER), at("12|Alder St|Camden", north=1500))
    assert queries.lookup_one(memory, event(fields("12|Alder St"))).cluster_id is None
    (joined,) = assign(memory, at("12|Alder St", north=-north))
    assert joined.cluster_id == towns[0].cluster_id
    assert "guess" not in joined.reason and f"{north} m apart" in joined.reason


def test_a_point_finds_a_candidate_that_no_key_of_the_text_leads_to(memory):
    (first,) = assign(memory, at("12|Kensington Ave|Dover"))
    assert queries.lookup_one(memory, event(fields("12|Kensingdon Ave"))).candidates == []
    assert assign(memory, at("12|Kensingdon Ave", north=20))[0].cluster_id == first.cluster_id


def test_a_cross_street_after_the_street_is_lifted_only_on_the_spot(memory):
    assert grouping(assign(memory, at("12|Alder St E|Dover"), at("12|Alder St E Quince Ave|Dover", north=20))) == [0, 0]
    assert grouping(assign(memory, at("14|Alder St|Dover"), at("14|Alder St Mews|Dover", north=20))) == [0, 1]


@pytest.mark.parametrize(
    "other", ["14|Alder St|Dover", "12A|Alder St|Dover", "12|Quince St|Dover", "12|Alder Ct|Dover", "|Alder St|Dover"]
)
@pytest.mark.parametrize("north", [0, 3])
def test_nearness_never_joins_other_numbers_or_streets(memory, other, north):
    assert grouping(assign(memory, at(ALDER), at(other, north=north))) == [0, 1]


@pytest.mark.parametrize("point", [(0, 0), HERE[::-1], (139.1, -75.5), (39, -76), (39.288213, -75.524381)])
def test_junk_swapped_rounded_and_a_towns_centre_split_nothing(memory, point):
    lines = at(ALDER), at(ALDER, point), at("12|Alder Street|Dover|19901", point), at(ALDER, north=10)
    assert grouping(assign(memory, *lines)) == [0, 0, 0, 0]


def test_a_point_that_many_places_share_counts_as_absent(engine):
    assign(engine, *(at(f"{number}|Quince Rd|Salem", FAR) for number in (1, 3, 5, 7)))
    lines = at(ALDER), at(ALDER, FAR), at("12|Alder Street|Dover|19901", FAR), at("1|Quince Rd|Salem", HERE, 50)
    answers = assign(engine, *lines)
    assert not any(one.created for one in answers[1:]) and not any("apart" in one.reason for one in answers)
    assert FAR not in centres(engine)


def test_a_towns_centre_splits_no_named_house(memory):
    texts = "Rose Cottage, Edinburgh EH5 3AB", "Rose Cottage, Edinburgh EH5 3AB", "Rose Cottage, EH5 3AB"
    lines = [at("", north=north) | {"address": text} for text, north in zip(texts, (0, 5000, -5000), strict=True)]
    assert grouping(assign(memory, *lines, country="GB")) == [0, 0, 0]


def test_a_point_that_another_street_has_too_splits_nothing_within_a_town(memory):
    centre = at("1|Quince Rd|Dover", north=5000), at("12|Alder St", north=5000)
    assert grouping(assign(memory, at(ALDER), *centre)) == [0, 1, 0]
    assert grouping(assign(memory, at("1|Elm Rd|Dover", FAR), at(ALDER, FAR), at("12|Alder Street", FAR))) == [0, 1, 1]


@pytest.mark.parametrize("stamped", [0, 1])
@pytest.mark.parametrize("first", [0, 1])
def test_a_towns_centre_that_is_new_to_the_store_splits_no_copy_that_lacks_the_town(memory, stamped, first):
    lines = [at(text, north=9000 * (n == stamped)) for n, text in enumerate([ALDER, "12|Alder St"])]
    assert grouping(assign(memory, lines[first], lines[1 - first])) == [0, 0]


def test_a_point_that_another_number_has_too_splits_no_lines_without_towns(memory):
    assert grouping(assign(memory, at("12|Alder St"), *(at(f"{n}|Alder St", north=9000) for n in (1, 12)))) == [0, 1, 0]


@pytest.mark.parametrize(("line", "north"), [("12|Alder|Dover", 0), ("12|Alder", 0), ("12|Alder|Dover", 40)])
def test_a_towns_centre_breaks_no_tie(memory, line, north):
    others = [] if (line, north) == ("12|Alder|Dover", 0) else [at("1|Quince Rd|Dover")]
    assign(memory, *others, at("12|Alder St|Dover|19901", north=north), at("12|Alder Ct|Dover|19901", north=3000))
    assert assign(memory, at(line))[0].reason.startswith(("two places fit", "no town is confirmed"))


def test_a_point_that_two_streets_have_is_no_centre(memory, tmp_path):
    lines = [
        at(ALDER, FAR),
        at("1|Quince Rd|Dover", FAR),
        at(ALDER, FAR, 3000),
        at("7|Elm St|Salem"),
        at("9|Elm St|Salem"),
    ]
    expected = {None: 1, round(FAR[0] + 3000 / 111_195, 6): 1, HERE[0]: 2}
    assign(memory, *lines)
    assert Counter(lat for lat, _ in centres(memory)) == expected
    (path := tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert Counter(row["lat"] for row in sameplace("cluster", path, "--country", "US", "--places").answers) == expected


def test_mending_a_lone_records_point_keeps_its_place(engine):
    first = put(engine, "a", at(ALDER, FAR))
    assert put(engine, "a", at(ALDER)).cluster_id == first.cluster_id
    assert centres(engine) == [HERE]
    assert put(engine, "b", at(ALDER, north=9)).cluster_id == first.cluster_id
    assert put(engine, "b", at(ALDER, FAR)).created


def test_erasure_takes_a_point_out_and_leaves_no_trace(engine):
    for number in range(6):
        put(engine, f"p{number}", at(ALDER, north=number * 10))
    delete(engine, [f"p{number}" for number in range(5)])
    assert centres(engine) == [(round(HERE[0] + 50 / 111_195, 6), HERE[1])]
    assert put(engine, "far", at(ALDER, FAR)).created
    delete(engine, ["p5", "far"])
    assert not any(dump(engine.store, KEY_TYPES.keys() - {"notes"}).values())


@pytest.mark.parametrize("seed", range(5))
def test_the_grouping_does_not_depend_on_the_batches_and_erasing_all_leaves_nothing(seed):
    rng = random.Random(seed)
    texts = [ALDER, "12|Alder St", "12|Adler St|Dover", "12|Alder St||19901", "14|Alder St|Dover", "12-14|Alder St"]
    lines = [at(rng.choice(texts), rng.choice([HERE, FAR]), rng.choice([0, 0, 20, 400, 5000])) for _ in range(40)]
    events = [event(line if rng.random() < 0.8 else line | {"lat": None, "lon": None}) for line in lines]
    whole, single = engine_on(open_store(None)), engine_on(open_store(None))
    assert grouping(whole.assign(events)) == grouping([single.assign([one])[0] for one in events])
    for one in rng.sample(events, 20):
        put(whole, one.id, rng.choice(lines))
    delete(whole, [one.id for one in rng.sample(events, len(events))])
    left = dump(whole.store, KEY_TYPES.keys() - {"notes", "blocks"})
    assert not any(left.values())
    assert not [
        block for block in whole.view().blocks.existing(list(dump(whole.store)["blocks"])).values() if block[0][1]
    ]


def test_a_rows_update_counts_a_moved_point_and_keeps_one_that_was_left_out(memory):
    def update(line, **flags):
        inputs = [Update("a", (event(line, id="a"),), is_quiet=True, **flags)]
        (task,) = prepare_inputs(inputs, memory.prepare, memory.view, "", False)
        return memory.transact(lambda tx: decide_update(memory.decider(tx), task, lambda _: False))

    assert len(update(at(ALDER))) == 1
    assert update(at(ALDER)) == []
    assert len(update(at(ALDER, FAR))) == 1
    assert update(fields(ALDER) | {"lat": UNAVAILABLE, "lon": UNAVAILABLE}, has_unavailable=True) == []
    record = queries.record(memory, "a")
    assert (record.lat, record.lon) == FAR
