import json
import random
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

from sameplace.cli import app
from sameplace.core.errors import SameplaceError
from sameplace_parser import Parser
from sameplace_parser.manifest import SHIPPED_MODEL, read_model
from sameplace_parser.networks.fast import FastNetwork
from sameplace_parser.training.data_folder import DataFolder
from sameplace_parser.training.evaluation import Evaluation, calibrate, evaluate
from sameplace_parser.training.examples import Example
from sameplace_parser.training.generator import Generator
from sameplace_parser.training.labelled_files import read_labelled
from sameplace_parser.training.quick_network import add_quick_network
from sameplace_parser.training.saving import save


def train(*arguments):
    return CliRunner().invoke(app, ["train", *map(str, arguments)], catch_exceptions=False)


def write_odd_layout(path, count, seed):
    rng = random.Random(seed)
    with path.open("w") as file:
        for _ in range(count):
            parts = {
                "unit": str(rng.randint(1, 40)),
                "city": rng.choice(["Dayton", "Salem", "Boise", "Tulsa", "Reno", "Akron"]),
                "number": str(rng.randint(100, 999)),
                "postcode": str(rng.randint(10000, 99999)),
                "street": rng.choice(["Elm", "Oak", "Lincoln", "Cedar", "Walnut", "Adams"]),
            }
            print(json.dumps({"text": " * ".join(parts.values()), "components": parts}), file=file)
    return path


def test_fine_tuning_learns_a_layout_and_keeps_the_rest(tmp_path, parser):
    lines, model = write_odd_layout(tmp_path / "lines.jsonl", 200, 0), tmp_path / "model"
    result = train(lines, "-o", model, "--countries", "US,DE", "--lines", 12_000)
    assert "yours, held out" in result.stdout
    tuned = Parser(model)
    others = read_labelled(write_odd_layout(tmp_path / "others.jsonl", 100, 1))
    assert evaluate(parser, others).address_accuracy < 0.5
    assert evaluate(tuned, others).address_accuracy > 0.9
    usual = Generator(DataFolder(None), ["US", "DE"], seed=5).examples(2000)
    assert evaluate(tuned, usual).token_accuracy > evaluate(parser, usual).token_accuracy - 0.003


def test_training_from_scratch_learns_and_repeats(tmp_path, data_folder):
    (tmp_path / "rows.csv").write_text("street,number,city,country\nStorgata,5,Moss,NO\n")
    for name in ("first", "again"):
        options = ("--from-scratch", "--data", data_folder, "--countries", "no", "--lines", 10_000)
        train(tmp_path / "rows.csv", *options, "-o", tmp_path / name)
    parser = Parser(tmp_path / "first")
    assert parser.name == Parser(tmp_path / "again").name
    parse = parser.parse("Fjellveien 12, 5003 Bergen")
    assert parse.components == {"street": "Fjellveien", "number": "12", "postcode": "5003", "city": "Bergen"}


def test_training_further_starts_from_the_model(tmp_path, parser):
    train("--further", "--countries", "no", "--lines", 500, "-o", tmp_path)
    further, text = Parser(tmp_path), "Calle Mayor 15, 28013 Madrid"
    assert read_model(tmp_path)[0].training["from"] == parser.name != further.name
    assert further.parse(text).components == parser.parse(text).components


def test_the_shipped_weights_export_to_a_model_that_agrees_with_the_shipped_graph(tmp_path, parser):
    manifest, files = read_model(SHIPPED_MODEL)
    save(FastNetwork.load(manifest, files), tmp_path, {}, manifest.calibration)
    texts = ["12 Main St Apt 4", "qx 7 zzv 19", "Hauptstraße 5, Bonn"]
    assert Parser(tmp_path).parse_many(texts) == parser.parse_many(texts)


def test_a_quick_network_is_added_only_where_it_has_learned_to_agree(tmp_path):
    manifest, files = read_model(SHIPPED_MODEL)
    save(FastNetwork.load(manifest, files), tmp_path, {}, manifest.calibration)
    slow = Parser(tmp_path)
    examples = [Example(f"{n} {['Oak', 'Elm', 'Main'][n % 3]} St, Reno, NV 89501", [], "US") for n in range(1, 16_000)]
    add_quick_network(tmp_path, examples[:100], 0)
    assert Parser(tmp_path).name == slow.name
    add_quick_network(tmp_path, examples, 0)
    texts = [example.text for example in examples[::100]]
    quick, full = (parser.parse_many(texts, ["US"] * len(texts)) for parser in (Parser(tmp_path), slow))
    assert [parse.components for parse in quick] == [parse.components for parse in full]
    assert [parse.confidence for parse in quick] != [parse.confidence for parse in full]


def test_the_quick_network_agrees_with_the_fast_one_and_lets_no_person_through(tmp_path, parser):
    manifest, files = read_model(SHIPPED_MODEL)
    save(FastNetwork.load(manifest, files), tmp_path, {}, manifest.calibration)
    examples = Generator(DataFolder(None), ["US", "DE", "GB"], seed=6).examples(5000)
    given = [example.text for example in examples], [example.country for example in examples]
    pairs = list(zip(parser.parse_many(*given), Parser(tmp_path).parse_many(*given), strict=True))
    assert sum(quick.confidence != full.confidence for quick, full in pairs) > 500
    differing = [full for quick, full in pairs if (quick.spans, quick.subparts) != (full.spans, full.subparts)]
    assert len(differing) <= 8
    assert not any(part.sublabel in ("person", "care_of") for full in differing for part in full.subparts)


def test_wrong_use_names_its_cause_and_overwrites_nothing(tmp_path):
    bad = tmp_path / "bad.jsonl"
    bad.write_text('{"text": "1 Elm St", "components": {"stret": "Elm St"}}')
    new = ("-o", tmp_path / "new")
    for arguments, cause in [
        (new, "name a file"),
        ((bad, *new), "bad.jsonl, line 1: unknown label"),
        ((tmp_path / "missing.jsonl", *new), "missing.jsonl: cannot read"),
        ((bad, "-o", tmp_path), "is not empty"),
        ((bad, "-o", bad), "Not a directory"),
        (("--from-scratch", "--further", *new), "cannot go with --from-scratch"),
        (("--from-scratch", "--countries", "QQ", *new), "unknown country code 'QQ'"),
        (("--from-scratch", "--data", tmp_path, *new), "no addresses"),
    ]:
        with pytest.raises(SameplaceError, match=cause):
            train(*arguments)


def test_the_command_ends_on_its_own_last_line(tmp_path):
    lines, model = write_odd_layout(tmp_path / "lines.jsonl", 5, 0), tmp_path / "model"
    command = [sys.executable, "-m", "sameplace", "train", lines, "-o", model, "--countries", "NO", "--lines", "100"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stderr.splitlines()[-1] == f"Use it with --model {model}"


def test_without_torch_the_error_names_the_extra(tmp_path):
    code = "import sys; sys.modules['torch'] = None; from sameplace.cli import main; main()"
    command = [sys.executable, "-c", code, "train", "--from-scratch", "-o", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "sameplace: training needs torch: pip install 'sameplace[train]'\n")


def test_evaluation_counts_tokens_and_whole_addresses(parser):
    right = Example("12 Main St", [(0, 2, "number"), (3, 10, "street")], "US")
    wrong = Example("12 Main St", [(0, 2, "postcode"), (3, 10, "street")], "US")
    result = evaluate(parser, [right, wrong])
    assert (result.address_accuracy, result.token_accuracy) == (0.5, pytest.approx(5 / 6))


def test_calibration_finds_how_overconfident_a_model_is():
    rng = np.random.default_rng(0)
    log_odds = rng.normal(2, 2, 20_000)
    right = rng.random(len(log_odds)) < 1 / (1 + np.exp(-(0.5 * log_odds - 1)))
    found = calibrate(Evaluation(right.astype(float), 1 / (1 + np.exp(-log_odds)), right))
    assert (found.slope, found.intercept) == pytest.approx((0.5, -1), abs=0.06)
