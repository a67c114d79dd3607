"""Every example in the docs is checked. A page's blocks run in order, in a new folder that holds examples/.

console         each `$ command` runs in bash and must succeed; output shown under it must match, with ... for any text
pycon, python   run as a doctest, or as a script, with the names of the page's earlier blocks
sh, bash        not run, as they install or need servers; each `sameplace` command and option in them must exist
json, jsonl, toml   must parse

`<!-- file: NAME -->` above a block saves it for later blocks. `<!-- not run: REASON -->` keeps it from running.
"""

import doctest
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import typer

from sameplace.cli import app
from tests.docs.pages import PAGES, ROOT, blocks_of, session

LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
CALL = re.compile(r"(?:^|[|;&(] *|=\S* +|bin/)sameplace +((?:\\\n|\"[^\"\n]*\"|'[^'\n]*'|[^\n|;&#)])*)", re.MULTILINE)


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / ".venv").symlink_to(sys.prefix)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


def check_page(markdown):
    names = {"__name__": "__main__"}
    for block in blocks_of(markdown):
        check_syntax(block)
        if block.saved_as:
            Path(block.saved_as).write_text(block.text, encoding="utf-8")
        elif block.is_run and block.language == "console":
            for command, shown in session(block.text):
                run_command(command, shown)
        elif block.is_run and block.language == "python":
            exec(block.text, names)
        elif block.is_run and block.language == "pycon":
            names = run_doctest(block.text, names)


def check_syntax(block):
    match block.language:
        case "sh" | "bash" | "shell":
            check_calls(block.text)
        case "console":
            check_calls("\n".join(command for command, _ in session(block.text)))
        case "python":
            compile(block.text, "example", "exec")
        case "toml":
            tomllib.loads(block.text)
        case "json" | "jsonl":
            rest = block.text
            while rest := rest.strip():
                rest = rest[json.JSONDecoder().raw_decode(rest)[1] :]


def check_calls(script):
    commands = typer.main.get_command(app).commands
    for name, *words in (shlex.split(call.replace("\\\n", " ")) for call in CALL.findall(script)):
        if name not in ("--help", "--version"):
            assert name in commands, f"there is no command {name}"
            known = {
                "--help",
                *(flag for option in commands[name].params for flag in option.opts + option.secondary_opts),
            }
            unknown = {word.partition("=")[0] for word in words if re.match("--?[a-z]", word)} - known
            assert not unknown, f"{name} has no option {unknown}"


def run_command(command, shown):
    done = subprocess.run(
        ["bash", "-c", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", timeout=300
    )
    is_shown_to_fail = shown.splitlines()[-1].startswith("sameplace: ") if shown.strip() else False
    assert bool(done.returncode) == is_shown_to_fail, f"$ {command}\n{done.stdout}"
    assert not shown.strip() or doctest.OutputChecker().check_output(shown, done.stdout, LOOSELY), (
        f"$ {command}\n{done.stdout}"
    )


def run_doctest(text, names):
    test, report = doctest.DocTestParser().get_doctest(text, names, "example", None, 0), []
    results = doctest.DocTestRunner(optionflags=LOOSELY, verbose=False).run(test, out=report.append, clear_globs=False)
    assert results.attempted and not results.failed, "".join(report)
    return test.globs


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_examples_of_a_page_work(page):
    check_page(page.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("language", "wrong"),
    [
        ("console", "$ echo one\ntwo"),
        ("console", "$ false"),
        ("pycon", ">>> 1 + 1\n3"),
        ("python", "assert False"),
        ("sh", "cat a | sameplace cluster - \\\n  --no-such-option"),
        ("sh", "A=1 sameplace no-such-command"),
        ("json", '{"a": 1}\n{"a": }'),
    ],
)
def test_a_wrong_example_is_caught(language, wrong):
    with pytest.raises((AssertionError, ValueError)):
        check_page(f"Text.\n\n```{language}\n{wrong}\n```\n")
