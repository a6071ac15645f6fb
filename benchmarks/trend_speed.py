"""Measures `trend` over a million stored conversations, for docs/production.md.

    python benchmarks/trend_speed.py [--conversations N]

The example logs are graded once. Their conversations are then stored over and over, each with an
id, time, customer, release and 20 slices of its own, in one sealed run for each of 30 days. That
takes 7 GB of temporary disk space. The exit code is 1 if a target is missed.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from keptword.checks.grading import grade
from keptword.formats.reading import read_trajectories
from keptword.policy.model import Policy
from keptword.policy.storage import store_policy
from keptword.runs.writer import RunWriter

LOGS = Path(__file__).parent.parent / "examples/logs"
START, DAY, DAYS = 1_740_960_000, 86_400, 30
FIELDS = ("plan", "region", "channel", "language")
FLAWED = {"v1": 0.1, "v2": 0.1, "v3": 0.25}
MOST_SECONDS, MOST_MEGABYTES = 30, 300


def store(folder: Path, conversations: int) -> None:
    pairs = [(item, grade(item, Policy())) for item in read_trajectories([LOGS])]
    good = [pair for pair in pairs if pair[1].release_recommendation == "accept"]
    flawed = [pair for pair in pairs if pair not in good]
    dice, policy = random.Random(1), store_policy(Policy())
    for day in range(DAYS):
        with RunWriter(folder / f"day-{day:02}", kind="verify", settings={}, policy=policy) as run:
            for number in range(day * conversations // DAYS, (day + 1) * conversations // DAYS):
                release = f"v{1 + min(day // 10, dice.randrange(3))}"
                log, report = dice.choice(flawed if dice.random() < FLAWED[release] else good)
                moment = datetime.fromtimestamp(START + DAYS * DAY * number / conversations, UTC)
                metadata = {
                    "timestamp": moment.isoformat(),
                    "user_id": f"customer-{dice.randrange(conversations // 5)}",
                    "trace_id": f"{number:032x}",
                    "release": release,
                    "model": "one-model",
                    **{field: f"{field}-{dice.randrange(5)}" for field in FIELDS},
                }
                run.append(
                    replace(log, id=f"c{number}", metadata=metadata),
                    replace(report, trajectory_id=f"c{number}", metadata=metadata),
                )
            run.seal()


def measure(folder: Path, conversations: int) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak megabytes of the whole process."""
    command = [sys.executable, "-m", "keptword", "trend", str(folder / "runs"), "--json"]
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        process = subprocess.Popen([*command, "--html", folder / "trend.html"], stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        trend = json.load(output)
    named = {alert["where"].get("release") for alert in trend["alerts"]}
    if trend["conversations"] != conversations or named != {"v3"}:
        sys.exit(f"It counted {trend['conversations']:,}, and its alerts name {named}, not v3.")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return wall, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--conversations", type=int, default=1_000_000)
    conversations = parser.parse_args().conversations
    with tempfile.TemporaryDirectory(prefix="keptword-trend-") as folder:
        store(Path(folder, "runs"), conversations)
        stored = sum(path.stat().st_size for path in Path(folder).rglob("*.jsonl"))
        wall, cpu, megabytes = sorted(measure(Path(folder), conversations) for _ in range(3))[1]
    met = wall < MOST_SECONDS and megabytes < MOST_MEGABYTES
    print(
        f"{conversations:,} conversations in {stored / 1e9:.1f} GB, the median of three: "
        f"{wall:.1f} s ({cpu:.1f} s of CPU) and {megabytes:.0f} MB, "
        f"at load {os.getloadavg()[0]:.1f}. Under {MOST_SECONDS} s and {MOST_MEGABYTES} MB: "
        f"{'met' if met else 'missed'}."
    )
    sys.exit(not met)


if __name__ == "__main__":
    main()
