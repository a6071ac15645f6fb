"""Plays a week of invented traffic to `keptword serve`, which rolls a bad release back.

python examples/live.py

Open the link that it prints. Ctrl-C stops the server and deletes what it stored.
"""

import json
import random
import signal
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from traffic import CUSTOMERS, DAYS, chance_of_a_lie, conversation

KEPTWORD = [sys.executable, "-m", "keptword"]
PLAN = {
    "baseline": "v1",
    "candidate": "v2",
    "stages": [0.4, 1],
    "stale_after_hours": 72,
    "gate": {"margin": 0.01},
}
RELEASE_DAY, PER_DAY, PER_POST = 5, 500, 100


class Server:
    def __init__(self, link: str) -> None:
        self._address, _, token = link.partition("/?token=")
        self._headers = {"Authorization": f"Bearer {token}"}
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(self, path: str, body: list | None = None) -> bytes:
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self._address + path, data, self._headers)
        with self._opener.open(request) as response:
            return response.read()

    def release_for(self, customer: int) -> str:
        answer = json.loads(self.ask(f"/v1/rollouts/v2/arm?user=customer-{customer}"))
        return answer["release"] or PLAN["baseline"]

    def wait_for(self, metric: str) -> None:
        while f"\nkeptword_{metric}\n".encode() not in self.ask("/metrics"):
            time.sleep(0.05)


def start_rollout(folder: Path, at: datetime) -> None:
    plan = folder.with_name("plan.yaml")
    plan.write_text(json.dumps(PLAN))
    command = ["rollout", folder / "rollouts/v2", "--start", plan, "--at", at.isoformat()]
    subprocess.run([*KEPTWORD, *command], check=True, stdout=subprocess.DEVNULL)


def play(server: Server, folder: Path) -> None:
    """The week ends now. Each customer gets the release that the server names."""
    chance, start = random.Random(1), datetime.now(UTC) - timedelta(days=DAYS)

    def record(number: int) -> dict:
        customer, day = chance.randrange(CUSTOMERS), number / PER_DAY
        release = server.release_for(customer) if day >= RELEASE_DAY else "v1"
        lies = chance.random() < chance_of_a_lie(release, customer)
        return conversation(number, start + timedelta(days=day), customer, release, lies)

    for day in range(DAYS):
        if day == RELEASE_DAY:
            start_rollout(folder, start + timedelta(days=day))
            print("Release v2 goes to two customers in five.", flush=True)
        for first in range(day * PER_DAY, (day + 1) * PER_DAY, PER_POST):
            server.ask("/v1/conversations", [*map(record, range(first, first + PER_POST))])
            server.wait_for("waiting_conversations 0")
        print(f"Day {day + 1} of {DAYS} is graded.", flush=True)
    server.wait_for(f"stored_conversations {DAYS * PER_DAY}")
    server.wait_for('rollout_rolled_back{rollout="v2"} 1')


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(
        prefix="keptword-live-", ignore_cleanup_errors=True
    ) as temporary:
        folder = Path(temporary, "served")
        command = [*KEPTWORD, "serve", folder, "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                link = process.stdout.readline().strip() or sys.exit("The server did not start.")
                print(link, flush=True)
                play(Server(link), folder)
                print("The week is over. The page stays up until Ctrl-C.", flush=True)
                process.wait()
            finally:
                process.kill()


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        main()
