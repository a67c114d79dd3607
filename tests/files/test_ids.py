from contextlib import closing

from hypothesis import given, settings
from hypothesis import strategies as st

from sameplace.files.repeats import RepeatedIds
from tests.files.running import groups, sameplace
from tests.files.samples import GROUPS, HEADER, ROWS, delimited


def test_rows_without_an_id_are_named_by_content_and_line(read):
    ids = [
        [event["id"] for event in read(name, text, ids=True)]
        for name, text in [
            ("a.txt", "1 Elm St\n\n2 Elm St"),
            ("b.txt", "1 Elm St\n\n2 Elm St"),
            ("a.txt", "1 Elm St\n\n3 Elm St"),
        ]
    ]
    assert [record_id.split("-")[1] for record_id in ids[0]] == ["1", "3"]
    assert ids[0] == ids[1] and not set(ids[0]) & set(ids[2])


def test_a_repeated_id_overwrites_nothing_and_a_rerun_changes_nothing(save, tmp_path):
    path = save("a.csv", delimited([["id", *HEADER], *(["7", *row] for row in ROWS)]))
    first, again = (sameplace("cluster", path, "--state", tmp_path / "s.db") for _ in range(2))
    assert groups(row["cluster_id"] for row in first.rows) == GROUPS
    assert [(row["id"], row["record_id"]) for row in first.rows[:3]] == [("7", "7"), ("7", "7#2"), ("7", "7#3")]
    assert "5 rows repeated an earlier row's id" in first.err
    assert [row["cluster_id"] for row in again.rows] == [row["cluster_id"] for row in first.rows]
    assert "0 new places; the store holds 4" in again.err


def test_the_summary_tells_when_a_second_file_reuses_ids(save, tmp_path):
    for name, address in (("a.csv", "1 Elm St"), ("b.csv", "2 Oak St")):
        result = sameplace("cluster", save(name, f"id,address\n1,{address}\n"), "--quiet", "--state", tmp_path / "s.db")
    assert "1 row replaced the earlier text of a record with the same id" in result.err


def test_a_file_in_two_runs_is_grouped_as_in_one(save, tmp_path):
    halves = [save(f"{start}.csv", delimited([HEADER, *ROWS[start::2]])) for start in (0, 1)]
    even, odd = (sameplace("cluster", half, "--state", tmp_path / "s.db").rows for half in halves)
    assert groups(row["cluster_id"] for pair in zip(even, odd, strict=True) for row in pair) == GROUPS


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(["a", "b", "a#2", "a#3", "a#2#2"]), min_size=1, max_size=6), max_size=5))
def test_ids_come_out_distinct_however_they_recur(batches):
    with closing(RepeatedIds()) as repeats:
        distinct = [record_id for batch in batches for record_id in repeats.made_distinct(batch)]
    given_ids = [record_id for batch in batches for record_id in batch]
    assert len(set(distinct)) == len(given_ids)
    assert all(map(str.startswith, distinct, given_ids))
    assert repeats.count == sum(map(str.__ne__, distinct, given_ids))
