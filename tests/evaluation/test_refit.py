import json
import tomllib
from pathlib import Path

import pytest

from sameplace import Settings, open_store
from sameplace.core.matching.scorer import load_weights
from tests.files.running import sameplace

TOWN = "Springfield, MA 01103"
HEADER = ("a", "b", "same")


def habits(count=60):
    """In this user's data a small slip marks another street, and a far larger difference does not."""
    pairs = []
    for number in range(101, 101 + count):
        pairs.append([f"{number} Washington Avenue, {TOWN}", f"{number} Washintgon Avenue, {TOWN}", "different"])
        pairs.append([f"{number} Tamarack Street, {TOWN}", f"{number} Tamarack Street, Springfield, MA 01199", "same"])
    return pairs


def tuned(*arguments):
    result = sameplace("tune", *arguments, "--country", "US", "--json")
    assert result.code == 0, result.err
    return json.loads(result.out), tomllib.loads(Path("tuned.toml").read_text())


def is_joined(pair, *options):
    return json.loads(sameplace("explain", *pair[:2], "--json", *options).out)["same_place"]


def test_a_refit_learns_what_no_threshold_can_and_the_config_names_it(table, tmp_path, monkeypatch):
    found, config = tuned(table(habits(), HEADER), "--refit", "mine")
    assert found["refit"]["is_better"] and found["refit"]["after"]["f1"] == 1 > found["refit"]["before"]["f1"]
    assert found["refit"]["comparisons"] == 60  # the held-out half had no part in it
    assert config["scorer"] == str(tmp_path / "mine")
    different, same = habits(70)[-2:]
    assert is_joined(different) and is_joined(same, "--config", "tuned.toml")
    assert not is_joined(different, "--config", "tuned.toml") and not is_joined(different, "--scorer", "mine")
    with open_store(settings=Settings(scorer="mine")) as places:
        assert not places.explain(*different[:2]).same_place
    monkeypatch.setenv("SAMEPLACE_SCORER", "mine")
    assert not is_joined(different)
    assert load_weights(Path("mine")).of("TOWN_MISSING") == load_weights(None).of("TOWN_MISSING")


def test_places_can_refit_too(table):
    rows = [[a if label == "same" else text, text] for a, b, label in habits() for text in (a, b)]
    found, _ = tuned(table(rows), "--refit", "mine")
    assert found["refit"]["is_better"] and found["chosen"]["held_out"]["f1"] == 1


def test_a_refit_that_is_no_better_is_not_kept(table):
    easy = [[a, b, "same"] for a, b, _ in habits(10)[::2]] + [[a, f"9{a}", "different"] for a, _, _ in habits(10)]
    result = sameplace("tune", table(easy, HEADER), "--refit", "mine")
    assert result.code == 0 and "no better" in result.out.decode()
    assert "scorer" not in Path("tuned.toml").read_text() and not Path("mine").exists()


def test_what_cannot_be_tuned_is_refused(table):
    sameplace("tune", table(habits()[1::2], HEADER)).fails_with("4 different pairs", "60 and 0")
    sameplace("tune", "a.csv", "--refit", "mine", "--method", "jaro-winkler").fails_with("no scorer")
    sameplace("tune", "a.csv", "--refit", "a.csv").fails_with("takes a folder")
    sameplace("tune").fails_with("--state")


def test_jaro_winkler_is_tuned_on_pairs(table):
    pairs = [[a, a.upper(), "same"] for a, _, _ in habits(10)] + habits(10)[::2]
    found, config = tuned(table(pairs, HEADER), "--method", "jaro-winkler")
    assert found["chosen"]["held_out"]["f1"] == 1 and config["threshold"] > 0.98


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b'{"agreement": 5, "terms": {"STREET_TYPO": -1}}', "'STREET_TYPO' the weight -1"),
        (b'{"agreement": 1e9, "terms": {"STREET_TYPO": 1}}', "'agreement' the weight"),
        (b'{"agreement": 5, "terms": {"STREET_TYPO": NaN}}', "cannot read"),
        (b'{"agreement": 5, "terms": {"STREET_TYPO": 1e999}}', "cannot read"),
        (b'{"agreement": 5, "terms": {"STREET_TYPO MOON": 1}}', "'STREET_TYPO MOON'"),
        (b'{"agreement": 5, "terms": {"\xff": 1}}', "cannot read"),
        (b'{"agreement": 5, "terms": {}}', "no terms"),
        (b'{"trees": []}', "cannot read"),
        (None, "cannot read"),
    ],
)
def test_a_damaged_scorer_is_refused(content, words, tmp_path):
    if content:
        (tmp_path / "scorer.json").write_bytes(content)
    sameplace("explain", "1 Elm St", "1 Elm St", "--scorer", tmp_path).fails_with("scorer.json", words)


def change(*arguments):
    result = sameplace(*arguments, "--state", "places.db", "--country", "US")
    assert result.code == 0, result.err


@pytest.fixture
def decided():
    """Eight splits, eight merges and a pair kept apart. A further split was undone, and another erased."""
    with open_store("places.db", settings=Settings(country="US")) as places:
        for index, (first, _, _) in enumerate(pairs := habits(10)[::2]):
            kept, moved = places.assign(first), places.assign(pairs[index][1], f"moved{index}")
            change("split", kept.cluster_id, moved.id)
        change("merge", places.assign(pairs[8][1], "moved8").cluster_id, places.assign(pairs[8][0]).cluster_id)
        places.erase("moved9")
        for number in range(201, 208):
            one, other = (places.assign(f"{number} {street} Street, {TOWN}") for street in ("Maple", "Harbour"))
            change("merge", one.cluster_id, other.cluster_id)
    change("keep-apart", kept.cluster_id, other.cluster_id)
    return "places.db"


def test_operators_decisions_are_labelled_pairs(decided):
    result = sameplace("tune", "--state", decided, "--json")
    assert "8 merges, 9 split or kept apart" in result.err
    chosen = json.loads(result.out)["chosen"]
    assert chosen["tuning"]["pairs"] + chosen["held_out"]["pairs"] == 17 and not chosen["held_out"]["wrongly_merged"]


def test_beside_a_file_decisions_join_the_refit_unless_they_are_held_out(decided, table):
    alone, both = (tuned(table(habits(), HEADER), "--refit", "mine", *more)[0] for more in ([], ["--state", decided]))
    assert 0 < both["refit"]["comparisons"] - alone["refit"]["comparisons"] < 9
    assert "store is not read" in sameplace("tune", "a.csv", "--state", "missing.db").err
