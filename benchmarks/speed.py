"""Measures speed and memory, side by side with the peers, for the Speed section of docs/verify.md.

    python benchmarks/speed.py [PART ...] [--quick] [--peer-python PYTHON]

Every figure is of a whole process, start-up included. Commands that are compared take turns, so
that a slow spell of the machine falls on all of them, and the median is shown.
"""

import argparse
import compileall
import json
import os
import platform
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
DATA = Path(os.environ.get("KEPTWORD_DATA", HERE.parent.parent / "shared"))
LOG = DATA / "corpus/tau1/airline-gpt4o.json"
KEPTWORD = [sys.executable, "-m", "keptword"]
JSON_LOADS = "import json, sys; json.loads(open(sys.argv[1], encoding='utf-8').read())"
NO_TELEMETRY = {"LANGSMITH_TRACING": "false", "LANGCHAIN_TRACING_V2": "false", "DO_NOT_TRACK": "1"}
NO_NETWORK = ["unshare", "-n"] if os.geteuid() == 0 else ["unshare", "-rn"]


class Cost(NamedTuple):
    """`cpu` adds up the process and its workers; `megabytes` is the peak of the largest."""

    cpu: float
    wall: float
    megabytes: float


class Command(NamedTuple):
    """A command counts only if it prints `lines` lines, so that failing early is not fast."""

    arguments: list
    lines: int | None = None


class Bench:
    def __init__(self, folder: Path, quick: bool, peer_python: str | None) -> None:
        self.folder, self.run = folder, folder / "run"
        self.peer_python = peer_python
        self.repeats = 1 if quick else 3
        self.large = 5_000 if quick else 30_000

    def speed(self) -> Iterator[list[str]]:
        log = self._log(2_000, "json")
        commands = {
            "`json.loads` alone": Command([sys.executable, "-c", JSON_LOADS, log]),
            "keptword, all seven dimensions": _verify(log, 2_000, "--workers", "1"),
        }
        if self.peer_python:
            peer = [*NO_NETWORK, self.peer_python, HERE / "speed_agentevals.py", log]
            commands["agentevals, one check"] = Command(peer, 2_000)
        costs = self._compare(commands, self.repeats)
        bare = next(iter(costs.values()))
        yield ["2,000 conversations, one core", "CPU s", "× `json.loads`", "Peak MB"]
        for name, cost in costs.items():
            yield [name, f"{cost.cpu:.2f}", f"{cost.cpu / bare.cpu:.1f}", f"{cost.megabytes:.0f}"]

    def startup(self) -> Iterator[list[str]]:
        commands = {
            "`keptword --help`": Command([*KEPTWORD, "--help"]),
            "`verify --json`, one conversation": _verify(self._log(1, "json"), 1),
        }
        yield from _wall_times("Start-up", self._compare(commands, 3 * self.repeats))

    def workers(self) -> Iterator[list[str]]:
        log = self._log(5_000, "json")
        commands = {
            "`verify`, two workers": _verify(log, 5_000, "--workers", "2"),
            "The same with `--out`": _verify(log, 5_000, "--workers", "2", "--out", self.run),
            "`verify`, one worker": _verify(log, 5_000, "--workers", "1"),
        }
        yield from _wall_times("5,000 conversations", self._compare(commands, self.repeats))

    def learning(self) -> Iterator[list[str]]:
        log, policy = self._log(10_000, "jsonl"), self.run.with_suffix(".yaml")
        commands = {
            "`verify`": _verify(log, 10_000),
            "`init`": Command([*KEPTWORD, "init", log, "--out", policy]),
        }
        yield from _wall_times("10,000 conversations", self._compare(commands, 1))

    def memory(self) -> Iterator[list[str]]:
        yield [f"{self.large:,} conversations", "Peak MB a process", "Wall s", "CPU s"]
        for layout, suffix in (("JSON Lines", "jsonl"), ("One array", "json")):
            log = self._log(self.large, suffix)
            cost = self._measure(_verify(log, self.large, "--out", self.run))
            figures = [f"{value:.0f}" for value in (cost.megabytes, cost.wall, cost.cpu)]
            yield [f"{layout}, with `--out`", *figures]
            log.unlink()

    def _log(self, size: int, suffix: str) -> Path:
        """The real log, repeated. Each copy counts as further trials, so ids stay distinct."""
        records = json.loads(LOG.read_bytes())
        copies = (
            json.dumps(record | {"trial": record["trial"] + 100 * (number // len(records))})
            for number, record in enumerate(islice(cycle(records), size))
        )
        opening, separator, closing = ("[", ", ", "]") if suffix == "json" else ("", "\n", "\n")
        path = self.folder / f"log-{size}.{suffix}"
        with path.open("w", encoding="utf-8") as file:
            file.write(opening + next(copies))
            file.writelines(separator + copy for copy in copies)
            file.write(closing)
        return path

    def _compare(self, commands: dict[str, Command], repeats: int) -> dict[str, Cost]:
        rounds = [[self._measure(command) for command in commands.values()] for _ in range(repeats)]
        return {
            name: Cost(*map(statistics.median, zip(*costs, strict=True)))
            for name, costs in zip(commands, zip(*rounds, strict=True), strict=True)
        }

    def _measure(self, command: Command) -> Cost:
        arguments = [str(argument) for argument in command.arguments]
        shutil.rmtree(self.run, ignore_errors=True)
        with tempfile.TemporaryFile(dir=self.folder) as output:
            started = time.perf_counter()
            process = subprocess.Popen(arguments, stdout=output, env=os.environ | NO_TELEMETRY)
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - started
            process.returncode = os.waitstatus_to_exitcode(status)
            output.seek(0)
            lines = sum(1 for _ in output)
        if process.returncode or command.lines not in (None, lines):
            sys.exit(f"{' '.join(arguments)} gave exit code {process.returncode}, {lines} lines")
        peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return Cost(usage.ru_utime + usage.ru_stime, wall, peak_bytes / 1e6)


PARTS = ("speed", "startup", "workers", "learning", "memory")


def _wall_times(title: str, costs: dict[str, Cost]) -> Iterator[list[str]]:
    first = next(iter(costs.values()))
    yield [title, "Wall s", "× the first row"]
    for name, cost in costs.items():
        yield [name, f"{cost.wall:.2f}", f"{cost.wall / first.wall:.2f}"]


def _verify(log: Path, size: int, *options: str | Path) -> Command:
    return Command([*KEPTWORD, "verify", log, "--json", "--fail-on", "never", *options], size)


def _hardware() -> str:
    details = Path("/proc/cpuinfo")
    model = details.exists() and re.search(r"model name\s*: (.+)", details.read_text())
    processor = model[1] if model else platform.processor()
    system = f"{platform.system()}, Python {platform.python_version()}"
    return f"{os.cpu_count()} cores of {processor}; {system}; load {os.getloadavg()[0]:.1f}."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--quick", action="store_true", help="one round, and 5,000 for 30,000")
    parser.add_argument("--peer-python", help="a Python that has agentevals installed")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no part named {unknown.pop()}")
    if not LOG.exists():
        sys.exit(f"Skipped: {LOG} is absent. Set KEPTWORD_DATA to the folder that holds corpus/.")
    # As pip does on installing. A checkout under PYTHONDONTWRITEBYTECODE would compile each time.
    compileall.compile_dir(HERE.parent / "src", quiet=1)
    print(_hardware())
    with tempfile.TemporaryDirectory(prefix="keptword-speed-") as folder:
        bench = Bench(Path(folder), options.quick, options.peer_python)
        for name in options.parts or PARTS:
            header, *rows = getattr(bench, name)()
            lines = [
                "| " + " | ".join(row) + " |" for row in (header, ["---"] * len(header), *rows)
            ]
            print("", *lines, sep="\n", flush=True)


if __name__ == "__main__":
    main()
