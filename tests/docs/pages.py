"""The fenced blocks of the README, CONTRIBUTING.md and every page under docs/."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
_BLOCK = re.compile(r"(?:<!-- (not run|file): ([^\n]+?) -->\s*)?^( *)```(\w*)\n(.*?)^\3```$", re.MULTILINE | re.DOTALL)


@dataclass
class Block:
    language: str
    text: str
    is_run: bool
    saved_as: str | None


def blocks_of(markdown):
    return [
        Block(language, textwrap.dedent(text), not mark, note if mark == "file" else None)
        for mark, note, _, language, text in _BLOCK.findall(markdown)
    ]


def session(text):
    """The commands of a console block, each with the output shown for it."""
    steps = re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE)
    assert steps, "a console block's commands start with '$ '"
    return steps


def recipe(page, name):
    """The text of a page's block that is saved under this name."""
    return next(one.text for one in blocks_of((ROOT / "docs" / page).read_text()) if one.saved_as == name)
