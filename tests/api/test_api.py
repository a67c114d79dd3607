import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest

import sameplace
from tests.files.running import groups
from tests.files.samples import EVENTS, GROUPS, HEADER, OBJECTS

MAPLE = "12 Maple Avenue, Springfield, MA"


@pytest.fixture
def places():
    with sameplace.open_store() as store:
        yield store


@pytest.fixture(params=[pd.DataFrame, pl.DataFrame], ids=["pandas", "polars"])
def make_frame(request):
    return request.param


def test_the_package_exports_the_whole_api():
    from sameplace import api

    assert {name: getattr(sameplace, name) for name in dir(sameplace)} == {
        name: getattr(api, name) for name in api.__all__
    }
    assert not hasattr(sameplace, "nothing")


def test_assign_correct_and_erase(places):
    first, second = places.assign(MAPLE, id=1), places.assign({"street": "12 Maple Ave", "city": "Springfield"}, id=2)
    assert (first.id, first.created, second.cluster_id) == ("1", True, first.cluster_id)
    assert [member.id for member in places.show(first.cluster_id).members] == ["1", "2"]
    assert places.assign("14 Maple Avenue, Springfield, MA", id=2).previous_cluster_id == first.cluster_id
    assert places.erase(1).previous_cluster_id == first.cluster_id
    assert (places.stats().places, places.stats().records) == (1, 1)


def test_addresses_without_ids_are_never_the_same_record(places):
    answers = [places.assign(MAPLE), places.assign(MAPLE), *places.assign_many([MAPLE]), *places.assign_many([MAPLE])]
    assert len({answer.id for answer in answers}) == places.stats().records == 4


def test_one_bad_address_raises_and_one_among_many_is_rejected(places):
    with pytest.raises(sameplace.SameplaceError, match="longer than 1,000"):
        places.assign("x" * 1001)
    answers = places.assign_many(iter([MAPLE, 7, None, "n/a"]))
    assert list(map(type, answers)) == [sameplace.Assigned, sameplace.Rejected, sameplace.Rejected, sameplace.Unplaced]
    for wrong in (MAPLE, {"address": MAPLE}, pd.DataFrame(OBJECTS)):
        with pytest.raises(TypeError, match="list of addresses"):
            places.assign_many(wrong)


def test_questions_change_nothing(places):
    cluster_id = places.assign(MAPLE).cluster_id
    before = places.stats()
    assert places.lookup("12 Maple Ave, Springfield").cluster_id == cluster_id
    assert places.lookup("14 Maple Ave, Springfield").cluster_id is None
    vetoes = [item.field for item in places.explain(MAPLE, MAPLE.replace("12", "14")).evidence if item.veto]
    assert (vetoes, places.parse(MAPLE).components["street"]) == (["number"], "Maple Avenue")
    assert places.stats() == before


@pytest.mark.parametrize("kind", ["sqlite", "redis"])
def test_a_store_outlives_its_handle(request, tmp_path, kind):
    state = tmp_path / "s.db" if kind == "sqlite" else request.getfixturevalue("redis_url")
    with sameplace.open_store(state, sameplace.Settings(country="US")) as places:
        first = places.assign("12 Maple Avenue, Springfield")
    places.close()
    with pytest.raises(sameplace.SameplaceError, match="closed"):
        places.stats()
    with sameplace.open_store(state) as places:
        assert (first.country, places.lookup(MAPLE).cluster_id) == ("US", first.cluster_id)


def test_threads_may_share_a_store(places):
    with ThreadPoolExecutor(4) as pool:
        assert groups(answer.cluster_id for answer in pool.map(places.assign, EVENTS * 5)) == GROUPS * 5


def test_a_frame_comes_back_with_columns_added(make_frame, monkeypatch):
    monkeypatch.setattr("sameplace.api.store.BATCH_SIZE", 4)
    frame = make_frame(OBJECTS)
    clustered = sameplace.cluster(frame)
    assert type(clustered) is type(frame) and list(frame.columns) == HEADER
    assert clustered[HEADER].equals(frame)
    assert groups(clustered["cluster_id"]) == GROUPS


def test_missing_values_and_numeric_postcodes_in_a_frame(make_frame):
    frame = make_frame({"to": ["12 Maple Ave", "12 Maple Ave", None], "zip": [1103.0, 1103.0, float("nan")]})
    clustered = sameplace.cluster(frame, {"address": "to"}, sameplace.Settings(country="US"))
    assert list(clustered["status"]) == ["assigned", "assigned", "unplaced"]
    assert "the same address" in clustered["reason"][1] and pd.isna(clustered["cluster_id"][2])


def test_an_empty_frame_gets_the_columns(make_frame):
    assert "cluster_id" in sameplace.cluster(make_frame({"address": []})).columns


def test_pandas_keeps_its_index_and_names_that_are_not_text():
    frame = pd.DataFrame({0: pd.array([MAPLE, pd.NA, MAPLE], dtype="string"), "score": [1, 2, 3]}, index=[9, 9, 4])
    clustered = sameplace.cluster(frame, {"address": "0"})
    assert (list(clustered.index), list(clustered["score"])) == ([9, 9, 4], [1, 2, 3])
    assert list(clustered["status"]) == ["assigned", "unplaced", "assigned"] and "sameplace_score" in clustered


def test_the_same_frame_again_is_the_same_records(places, make_frame):
    for rows in (OBJECTS, OBJECTS, OBJECTS[::-1]):
        places.cluster(make_frame(rows))
    assert (places.stats().records, places.stats().places) == (2 * len(OBJECTS), 4)


def test_what_is_no_frame_or_has_no_address_is_refused(places):
    with pytest.raises(TypeError, match="got LazyFrame"):
        places.cluster(pl.LazyFrame(OBJECTS))
    with pytest.raises(sameplace.SameplaceError, match=r"among 'where'.*columns=\{"):
        places.cluster(pl.DataFrame({"where": [MAPLE]}))


def test_a_frames_rows_as_dicts_are_read_by_their_column_names(places):
    rows = [
        {"address": "7 Elm St", "City": "Boston", "zip": 2101.0},
        {"address": "7 Elm St", "City": "Denver", "zip": pd.NaT},
    ]
    boston, denver = places.assign_many(rows)
    assert boston.cluster_id != denver.cluster_id
    assert (boston.components["postcode"], "postcode" in denver.components) == ("2101", False)
    assert places.assign(MAPLE, id=pd.Series([3])[0]).id == "3"


def test_a_frame_with_numbered_or_repeated_columns(places):
    assert list(places.cluster(pd.DataFrame([[MAPLE, "x"]]), {"address": 0})["status"]) == ["assigned"]
    with pytest.raises(sameplace.SameplaceError, match="have one name"):
        places.cluster(pd.DataFrame([[MAPLE, "x"]], columns=["address", "address"]))


def test_equal_texts_get_answers_of_their_own(places):
    first, second = places.assign_many([MAPLE, MAPLE])
    first.components.clear()
    assert second.components["number"] == "12"


def test_reading_the_state_file_with_sqlite3_meanwhile_loses_nothing(tmp_path):
    program = f"""
import os, sqlite3, sys, sameplace
places = sameplace.open_store(sys.argv[1])
places.assign({MAPLE!r})
reader = sqlite3.connect(sys.argv[1])
reader.execute("SELECT count(*) FROM records").fetchall()
reader.close()
places.assign({MAPLE!r})
os._exit(0)
"""
    subprocess.run([sys.executable, "-c", program, tmp_path / "s.db"], check=True, timeout=120)
    with sameplace.open_store(tmp_path / "s.db") as places:
        assert places.stats().records == 2


def test_lookup_and_explain_refuse_an_unread_town_as_assign_does():
    unread, whole = (
        {"address": "12 Main St", "cty_nm": "Salem"},
        {"address": "12 Main St, Salem, MA", "cty_nm": "Salem"},
    )
    with sameplace.open_store() as places:
        for ask in (
            places.assign,
            places.lookup,
            lambda a: places.explain(a, whole),
            lambda a: places.explain(whole, a),
        ):
            with pytest.raises(sameplace.SameplaceError, match="`cty_nm` may hold one"):
                ask(unread)
            assert ask(whole)


def test_an_export_fills_another_store(tmp_path):
    with sameplace.open_store(tmp_path / "a.jsonl") as places, sameplace.open_store() as copy:
        first = places.assign(MAPLE)
        places.export(file := tmp_path / "backup.jsonl.gz")
        with pytest.raises(sameplace.SameplaceError, match="overwrite the store"):
            places.export(tmp_path / "a.jsonl")
        with pytest.raises(sameplace.SameplaceError, match=r"missing\.jsonl"):
            copy.restore(tmp_path / "missing.jsonl")
        assert copy.lookup(MAPLE).cluster_id is None and copy.restore(file) == 1
        assert copy.assign(MAPLE).cluster_id == first.cluster_id
        with pytest.raises(sameplace.StoreRefused, match="already holds"):
            copy.restore(file)


def test_records_expire_and_their_place_is_erased():
    with sameplace.open_store() as places:
        with pytest.raises(sameplace.SameplaceError, match="for ever"):
            places.expire()
        places.set_retention("90d")
        first = places.assign(MAPLE)
        for age, cause in ((90, "days or hours"), ("1d", "shorten=True")):
            with pytest.raises(sameplace.SameplaceError, match=cause):
                places.set_retention(age)
        places.set_retention("1d", shorten=True)
        places._engine.clock = lambda: time.time() + 2 * 86_400
        assert places.expire() == 1 and places.show(first.cluster_id).kept_addresses == 1
        assert "the place is gone" in places.erase_place(first.cluster_id, actor="anna").reason
        assert [(one.decision, one.actor) for one in places.decisions()] == [("erase", "anna")]


def test_a_register_is_removed():
    with sameplace.open_store() as places:
        places.load_register(pd.DataFrame({"id": ["p1"], "address": [MAPLE]}))
        assert places.assign(MAPLE).register_id == "p1"
        assert places.remove_register() == 1 and places.assign(MAPLE).register_id is None


def test_an_address_may_be_numpys_text_bytes_or_a_row_of_pandas(places):
    row = pd.DataFrame({"Address": ["12 Maple Ave"], "Town": ["Springfield"]}).iloc[0]
    assert groups(a.cluster_id for a in places.assign_many([MAPLE, np.str_(MAPLE), MAPLE.encode(), row])) == [0] * 4


def test_a_record_is_erased_by_the_id_that_it_was_given(places):
    cluster = places.assign(MAPLE, id=17.0).cluster_id
    for wrong in (["17"], None, float("nan")):
        with pytest.raises(sameplace.SameplaceError, match="one text or number"):
            places.erase(wrong)
    assert places.erase(np.float64(17)).previous_cluster_id == cluster


def test_any_thread_may_export_and_files_may_be_named_from_home(places, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "points.csv").write_text(f'id,address\nP1,"{MAPLE}"\n')
    (tmp_path / "decisions.csv").write_text("decision,record_id\nerase,1\n")
    places.assign(MAPLE, id=1)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(places.export, "~/backup.jsonl").result()
    with sameplace.open_store() as copy:
        assert copy.restore("~/backup.jsonl") == 1
    assert places.load_register("~/points.csv").changed == len(places.decide("~/decisions.csv")) == 1


def test_settings_in_the_place_of_columns_are_named(make_frame):
    with pytest.raises(TypeError, match="not Settings"):
        sameplace.cluster(make_frame(OBJECTS), sameplace.Settings(country="US"))
