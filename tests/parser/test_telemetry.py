"""ONNX Runtime's telemetry is off on every path. No test here lets it start with telemetry on."""

import os
import subprocess
import sys

import pytest

# Ends the process at the first import of onnxruntime, before any of it has run.
STOP_AT_IMPORT = """
import os, sys

class Stop:
    def find_spec(self, name, path=None, target=None):
        if name == "onnxruntime":
            os.write(1, f"variable={os.environ.get('ORT_DISABLE_TELEMETRY')}".encode())
            os._exit(0)

sys.meta_path.insert(0, Stop())
"""
COMMAND = "from sameplace.cli import main; sys.argv[1:] = {}; main()"

IMPORTED_FIRST = """
import onnxruntime

disable, session = onnxruntime.disable_telemetry_events, onnxruntime.InferenceSession
onnxruntime.disable_telemetry_events = lambda: print("disabled") or disable()
onnxruntime.InferenceSession = lambda *given, **named: print("session") or session(*given, **named)

import sameplace_parser
sameplace_parser.Parser()
"""


def output_of(code, variable, folder):
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    if variable:
        environment["ORT_DISABLE_TELEMETRY"] = variable
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    ("code", "variable"),
    [
        ("import sameplace_parser; sameplace_parser.Parser()", None),
        ("import sameplace_parser; sameplace_parser.Parser()", "0"),
        ("import sameplace_parser.fast_tagger", None),
        (COMMAND.format(["parse", "--text", "1 Elm St"]), None),
        (COMMAND.format(["cluster", "events.jsonl"]), None),
        (COMMAND.format(["train", "--from-scratch", "-o", "model"]), None),
    ],
    ids=["parser", "turned on", "module", "parse", "cluster", "train"],
)
def test_the_variable_is_set_before_onnx_runtime_is_imported(code, variable, tmp_path):
    (tmp_path / "events.jsonl").write_text('{"id": "a", "address": "1 Elm St"}\n')
    assert output_of(STOP_AT_IMPORT + code, variable, tmp_path) == "variable=1"


def test_events_are_turned_off_for_a_caller_who_imported_it_first(tmp_path):
    assert output_of(IMPORTED_FIRST, "1", tmp_path).split() == ["disabled", "session"] * 2
