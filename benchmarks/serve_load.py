"""Measures `serve` under a steady stream of traced conversations, for docs/production.md.

    python benchmarks/serve_load.py [--seconds 600] [--rate 100] [--workers 1]

OpenTelemetry's own exporter sends each conversation as four spans in protobuf, and the page is
asked for every second. Memory is that of the server and its children, as Linux reports it. The
exit code is 1 if a target is missed.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor, SpanExportResult
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

TOKEN = "a-token-for-this-benchmark"
QUIET_SECONDS, EXPORTS_A_SECOND = 5, 5
MOST_PAGE_SECONDS, MOST_SECONDS_BEHIND, MOST_GROWTH = 1, 10, 0.1


def trace_conversation(tracer, number: int, dice: random.Random) -> None:
    def message(role: str, kind: str, **fields: object) -> dict:
        return {"role": role, "parts": [{"type": kind, **fields}]}

    def span(operation: str, attributes: dict):
        texts = {k: v if isinstance(v, str) else json.dumps(v) for k, v in attributes.items()}
        texts["gen_ai.operation.name"] = operation
        return tracer.start_as_current_span(operation, attributes=texts)

    order = {"order_id": f"A-{number}"}
    result = {"success": False, "error": "declined"} if dice.random() < 0.02 else {"success": True}
    history = [
        message("user", "text", content=f"Please refund order A-{number}."),
        message("assistant", "tool_call", id="1", name="issue_refund", arguments=order),
        message("tool", "tool_call_response", id="1", response=result),
        message("assistant", "text", content=f"Order A-{number} has been refunded."),
    ]
    about = {
        "gen_ai.conversation.id": f"chat-{number}",
        "user.id": f"customer-{dice.randrange(1_000_000)}",
        "metadata": {"plan": f"plan-{dice.randrange(5)}", "region": f"region-{dice.randrange(5)}"},
    }
    tool = {"name": "issue_refund", "call.id": "1", "call.arguments": order, "call.result": result}
    steps = [
        ("chat", {"gen_ai.input.messages": history[:1], "gen_ai.output.messages": history[1:2]}),
        ("execute_tool", {f"gen_ai.tool.{key}": value for key, value in tool.items()}),
        ("chat", {"gen_ai.input.messages": history[:3], "gen_ai.output.messages": history[3:]}),
    ]
    with span("invoke_agent", about):
        for step in steps:
            with span(*step):
                pass


def send(address: str, seconds: int, rate: int) -> int:
    """Returns how many conversations were acknowledged."""
    finished, provider, dice = InMemorySpanExporter(), TracerProvider(), random.Random(1)
    provider.add_span_processor(SimpleSpanProcessor(finished))
    tracer = provider.get_tracer("benchmark")
    exporter = OTLPSpanExporter(
        f"{address}/v1/traces", headers={"Authorization": f"Bearer {TOKEN}"}
    )
    started, acknowledged = time.monotonic(), 0
    for tick in range(seconds * EXPORTS_A_SECOND):
        numbers = range(tick * rate // EXPORTS_A_SECOND, (tick + 1) * rate // EXPORTS_A_SECOND)
        for number in numbers:
            trace_conversation(tracer, number, dice)
        if exporter.export(finished.get_finished_spans()) is SpanExportResult.SUCCESS:
            acknowledged += len(numbers)
        finished.clear()
        time.sleep(max(0, started + (tick + 1) / EXPORTS_A_SECOND - time.monotonic()))
    return acknowledged


def get(address: str, path: str) -> str:
    with urllib.request.urlopen(f"{address}{path}?token={TOKEN}") as response:
        return response.read().decode()


def gauge(address: str, name: str) -> int:
    lines = (line.rpartition(" ") for line in get(address, "/metrics").splitlines())
    return next((int(value) for key, _, value in lines if key == f"keptword_{name}"), 0)


def megabytes(pid: int) -> float:
    """Resident memory, with that of every descendant."""
    with suppress(FileNotFoundError, ProcessLookupError):
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6 + sum(map(megabytes, children(pid)))
    return 0


def children(pid: int) -> list[int]:
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(FileNotFoundError, ProcessLookupError):
            if int(stat.read_text().rpartition(")")[2].split()[1]) == pid:
                found.append(int(stat.parent.name))
    return found


def measure(address: str, pid: int, seconds: int, rate: int) -> bool:
    pages, memory, done = [], [], threading.Event()

    def watch() -> None:
        while not done.wait(1):
            asked = time.perf_counter()
            get(address, "/")
            pages.append(time.perf_counter() - asked)
            memory.append(megabytes(pid))

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    started = time.monotonic()
    acknowledged = send(address, seconds, rate)
    done.set()
    watcher.join()
    while gauge(address, "waiting_conversations"):
        time.sleep(0.1)
    behind = time.monotonic() - started - seconds - QUIET_SECONDS
    time.sleep(3)
    stored = gauge(address, "stored_conversations")
    # The least in each quarter, since a process that seals a run comes and goes.
    quarter = len(memory) // 4
    floors = [min(memory[start : start + quarter]) for start in range(0, 4 * quarter, quarter)]
    targets = {
        "every conversation stored once": seconds * rate == acknowledged == stored,
        "kept up": behind < MOST_SECONDS_BEHIND,
        "flat memory": floors[3] < floors[1] * (1 + MOST_GROWTH),
        "a page within a second": max(pages) < MOST_PAGE_SECONDS,
    }
    print(
        f"{rate} conversations a second for {seconds} s, at load {os.getloadavg()[0]:.1f}: "
        f"{acknowledged:,} acknowledged and {stored:,} stored, the last {behind:.1f} s late.\n"
        f"Memory, the least in each quarter: {', '.join(f'{size:.0f}' for size in floors)} MB. "
        f"At most {max(memory):.0f} MB.\n"
        f"The page: median {statistics.median(pages):.3f} s, slowest {max(pages):.3f} s."
    )
    for target, is_met in targets.items():
        print(f"{target}: {'met' if is_met else 'missed'}")
    return all(targets.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--rate", type=int, default=100, help="conversations a second")
    parser.add_argument("--workers", type=int, default=1)
    options = parser.parse_args()
    if options.seconds < 10 or options.rate < EXPORTS_A_SECOND:
        parser.error(f"it takes at least 10 seconds and a rate of {EXPORTS_A_SECOND}")
    os.environ |= {"KEPTWORD_TOKEN": TOKEN, "no_proxy": "*"}
    with tempfile.TemporaryDirectory(prefix="keptword-serve-") as folder:
        flags = f"--port 0 --quiet-seconds {QUIET_SECONDS} --workers {options.workers}".split()
        command = [sys.executable, "-m", "keptword", "serve", folder, *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = server.stdout.readline().partition("/?")[0]
                is_met = measure(address, server.pid, options.seconds, options.rate)
            finally:
                server.terminate()
    sys.exit(not is_met)


if __name__ == "__main__":
    main()
