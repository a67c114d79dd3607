import csv
import gzip
import json
import re
from functools import partial

import torch
from msgspec.structs import replace

from benchmarks import paper_tables, paper_training, parser_fine_tuning, parser_teacher, parser_trials
from sameplace_parser import Parser
from sameplace_parser.paper.choices import RECIPES, VARIANTS


def write_data(data, **splits):
    for split, countries in splits.items():
        (folder := data / "addresses" / split).mkdir(parents=True)
        for country in countries:
            rows = (
                {"number": str(n), "street": f"Oak{n} Road", "city": "Salem", "postcode": "10110", "country": country}
                for n in range(1, 201)
            )
            (folder / f"{country.lower()}.jsonl.gz").write_bytes(
                gzip.compress("\n".join(map(json.dumps, rows)).encode())
            )
    return data


def test_paper_tables(table, tmp_path, monkeypatch):
    write_data(tmp_path / "data", train=("US", "KR"), test=("US", "KR"), zero_shot=("BE",))
    tiny = replace(RECIPES["quick"], hidden_size=8, word_size=8, epochs=1, epoch_size=128)
    monkeypatch.setitem(RECIPES, "quick", tiny)
    monkeypatch.setattr(paper_tables, "FULL_SIZE", tiny)
    monkeypatch.setattr(paper_tables, "VARIANTS", {"bpemb": VARIANTS["bpemb"]})
    monkeypatch.setattr(paper_training, "COUNTRIES", ("US", "KR"))

    rows = table("paper_tables", tmp_path / "data", tmp_path / "work", "--addresses", 20)
    assert float(rows["bpemb"][0]) > 0
    with (tmp_path / "work" / "paper_results.csv").open() as file:
        figures = {(row["set"], row["country"]): row for row in csv.DictReader(file)}
    assert len(figures) == 6
    assert float(figures["held-out", "US"]["default"]) > 50


def test_parser_accuracy(run, tmp_path):
    row = {"number": "12", "street": "Maple Avenue", "city": "Salem", "country": "US"}
    line = {"text": "Storgata 5, Moss", "components": {"street": "Storgata", "number": "5", "city": "Moss"}}
    (path := tmp_path / "lines.jsonl").write_text(f"{json.dumps(row)}\n{json.dumps(line)}\n")
    printed = run("parser_accuracy", path)
    assert printed.startswith("2 lines, ") and "calibration error" in printed


def test_parser_fine_tuning(run, tmp_path, monkeypatch):
    data = write_data(tmp_path / "data", train=parser_fine_tuning.COUNTRIES, test=parser_fine_tuning.COUNTRIES)
    monkeypatch.setenv("SAMEPLACE_LINES", "5000")
    monkeypatch.setenv("SAMEPLACE_COUNTRIES", "US")
    before, after = map(float, re.findall(r"([\d.]+)% of", run("parser_fine_tuning", data, tmp_path / "model")))
    assert after > before


def test_parser_trials(run, tmp_path, monkeypatch):
    """The pretrained encoder is a download, so random vectors stand in for its own."""
    monkeypatch.setattr(parser_teacher, "encoded", lambda words: (words, torch.randn(len(words), 8)))
    monkeypatch.setattr(parser_trials, "Generator", partial(parser_trials.Generator, countries=["US"]))
    data = write_data(tmp_path / "data", train=("US",))
    _, *rows = run("parser_trials", data, tmp_path / "models", "--lines", 2000).splitlines()
    assert [row.split()[0] for row in rows] == ["plain", "fasttext", "distilled"]
    assert all(0 <= float(figure) <= 100 for row in rows for figure in row.split()[1:])
    assert len({Parser(folder).name for folder in (tmp_path / "models").iterdir()}) == 3
