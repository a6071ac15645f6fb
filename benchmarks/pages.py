"""Measures report.html and the review app on a large run, made by repeating some logs.

.venv/bin/python benchmarks/pages.py 100000 examples/logs
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import cycle
from pathlib import Path

from msgspec.structs import replace
from playwright.sync_api import Page, sync_playwright

from keptword.checks.grading import grade
from keptword.core.trajectory import Trajectory
from keptword.formats.reading import read_trajectories
from keptword.grading.finishing import finish_run
from keptword.policy.model import Policy
from keptword.policy.storage import store_policy
from keptword.runs.writer import RunWriter

LABELS = 20
BROWSER_START_MS = 8000


@contextmanager
def timed(name: str, repeats: int = 1) -> Iterator[None]:
    """CPU time is that of the browser, its driver and the server together. Linux only."""
    started, cpu_before = time.perf_counter(), descendants_cpu_seconds(os.getpid())
    yield
    wall, cpu = time.perf_counter() - started, descendants_cpu_seconds(os.getpid()) - cpu_before
    print(f"{name}: {wall / repeats:.2f} s, {cpu / repeats:.2f} CPU s")


def descendants_cpu_seconds(pid: int) -> float:
    total = 0.0
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            for child in listing.read_text().split():
                fields = Path(f"/proc/{child}/stat").read_text().rpartition(")")[2].split()
                ticks = sum(map(int, fields[11:15]))
                total += ticks / os.sysconf("SC_CLK_TCK") + descendants_cpu_seconds(int(child))
    return total


def peak_megabytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


def make_run(path: Path, logs: list[str], size: int) -> None:
    policy = Policy()
    originals = [item for item in read_trajectories(logs) if isinstance(item, Trajectory)]
    pairs = cycle([(item, grade(item, policy)) for item in originals])
    with RunWriter(path, kind="verify", settings={}, policy=store_policy(policy)) as writer:
        for number, (item, report) in zip(range(size), pairs, strict=False):
            writer.append(
                replace(item, id=f"c{number}"), replace(report, trajectory_id=f"c{number}")
            )
        started, before = time.process_time(), peak_megabytes()
        finish_run(writer, policy)
    print(f"summary, page and seal: {time.process_time() - started:.1f} CPU s")
    print(f"peak memory: {before} MiB before, {peak_megabytes()} MiB after")
    print(f"page: {(path / 'report.html').stat().st_size / 1e6:.1f} MB")


def measure_report(page: Page, run: Path) -> None:
    with timed("open the report"):
        page.goto((run / "report.html").as_uri())
        page.locator("#detail .said").first.wait_for()
    print(page.locator("#capped").text_content() or "The page holds every transcript.")
    with timed("filter"):
        page.locator(".tile.accept").first.click()
        page.locator("#detail header .accept").wait_for()
    with timed("search every transcript"):
        page.fill("#search", "no such words")
        page.locator("#count").get_by_text("0 conversations", exact=True).wait_for()


def measure_review(page: Page, run: Path) -> None:
    command = [sys.executable, "-m", "keptword", "review", str(run)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, text=True, **pipes) as server:
        try:
            with timed("start the review app and show a conversation"):
                page.goto(server.stdout.readline().strip())
                page.locator("#item .said").first.wait_for()
            with timed("save a label and show the next", LABELS):
                for _ in range(LABELS):
                    page.keyboard.type("a\n")
                    page.locator("#desk[aria-busy=false]").wait_for()
        finally:
            server.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conversations", type=int)
    parser.add_argument("logs", nargs="+")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        run = Path(scratch) / "run"
        make_run(run, arguments.logs, arguments.conversations)
        with sync_playwright() as playwright:
            path = os.environ.get("KEPTWORD_CHROMIUM") or shutil.which("chromium")
            page = playwright.chromium.launch(
                executable_path=path, args=["--disable-gpu"]
            ).new_page()
            page.set_default_timeout(120_000)
            page.set_content("<p>Loads the fonts.</p>")
            page.wait_for_timeout(BROWSER_START_MS)
            measure_report(page, run)
            measure_review(page, run)


if __name__ == "__main__":
    main()
