import os
import signal
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

from support.forking import forking
from support.processes import KEPTWORD
from support.programs import program

ROOT = Path(__file__).parent.parent
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real logs and benchmark cases, which is not part of the project."""
    folder = Path(os.environ.get("KEPTWORD_DATA", ROOT.parent / "shared"))
    if not (folder / "corpus").is_dir():
        pytest.skip("the real logs are absent: set KEPTWORD_DATA to the folder that holds corpus/")
    return folder.resolve()


@pytest.fixture(scope="session")
def keptword_afresh():
    """Runs the real command in a new interpreter."""

    def run(*arguments, **options):
        command = [*KEPTWORD, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", **options)

    return run


@pytest.fixture(scope="session")
def keptword(keptword_afresh):
    """Runs the real command in a process of its own."""
    with forking(keptword_afresh) as run:
        yield run


@pytest.fixture(scope="session")
def browser():
    path = program("chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)
        yield chromium
        chromium.close()
