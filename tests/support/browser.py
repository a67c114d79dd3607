import os
import shutil
from contextlib import closing, contextmanager

from playwright.sync_api import sync_playwright

_OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium():
    """The one on PATH, or the program that CHROMIUM names."""
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert program, "chromium is not on PATH"
    with sync_playwright() as tool, closing(tool.chromium.launch(executable_path=program, args=_OFFLINE)) as browser:
        yield browser
