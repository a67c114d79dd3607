import json

import pytest
from typer.testing import CliRunner

from sameplace.cli import app
from sameplace.core.errors import SameplaceError
from sameplace_parser import Parser
from sameplace_parser.manifest import read_model

EVENTS = [
    {"id": "a", "address": "12 Alton Road, Salem, OR 10110", "country": "US"},
    {"id": "b", "address": "12 ALTON ROAD SALEM OR 10110", "country": "US"},
    {"id": "c", "address": "14 Alton Road, Salem, OR 10110", "country": "US"},
]


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def write_lines(path, objects):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(one) + "\n" for one in objects))
    return path


def assert_grouped(answers, model):
    assert answers["a"]["cluster_id"] == answers["b"]["cluster_id"] != answers["c"]["cluster_id"]
    assert answers["c"]["model"] == Parser(model).name


def test_train_writes_a_model_that_parse_and_cluster_use(rows, tmp_path):
    def fields(country):
        return [{**row.components, "country": country} for row in rows if row.country == country]

    write_lines(tmp_path / "data/addresses/train/us.jsonl", fields("US"))
    write_lines(tmp_path / "data/addresses/zero_shot/be.jsonl", [{**one, "country": "BE"} for one in fields("DE")])
    own, model = write_lines(tmp_path / "own.jsonl", fields("DE")), tmp_path / "model"
    sizes = ["--recipe", "quick", "--hidden-size", 32, "--epochs", 2, "--lines", 2400, "--batch-size", 24]
    done = run("train", own, "--data", tmp_path / "data", "--network", "BPEmb-attention", *sizes, "-o", model)
    manifest, _ = read_model(model)
    assert "stand-ins" in done.stderr
    assert manifest.countries == ("DE", "US")
    expected = {"network": "bpemb-attention", "hidden_size": 32, "epoch_size": 1200, "seed": 5, "vectors": "stand-in"}
    assert manifest.training.items() >= expected.items()

    parsed = json.loads(run("parse", "--model", model, "--text", "Alter Elbyweg 7, 10115 Bonn").stdout)
    assert parsed["components"] == {"street": "Alter Elbyweg", "number": "7", "postcode": "10115", "city": "Bonn"}
    lines = run("cluster", write_lines(tmp_path / "events.jsonl", EVENTS), "--model", model).stdout.splitlines()
    assert_grouped({answer["id"]: answer for answer in map(json.loads, lines)}, model)
    with pytest.raises(SameplaceError, match="is not empty"):
        run("train", own, "--network", "bpemb", "-o", model)


def test_the_worker_runs_one(pipeline, trained):
    worker = pipeline.start_worker("--model", trained("fasttext"))
    pipeline.send(EVENTS)
    pipeline.drain(worker)
    assert_grouped(pipeline.current(), trained("fasttext"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--network", "bert"], "one of fasttext, fasttext-attention"),
        (["--network", "bpemb", "--recipe", "slow"], "paper or quick"),
        (["--network", "fasttext", "--vectors", "absent.bin"], "absent.bin: no such file"),
        (["--network", "bpemb", "--countries", "uk"], "no addresses of UK"),
        (["--hidden-size", 8], "--hidden-size is for the paper's models"),
    ],
)
def test_a_wrong_option_is_named(arguments, message, rows, tmp_path):
    own = write_lines(tmp_path / "own.jsonl", [row.components for row in rows])
    with pytest.raises(SameplaceError, match=message):
        run("train", own, *arguments, "-o", tmp_path / "model")
