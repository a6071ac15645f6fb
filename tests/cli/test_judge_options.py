import json
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest

from keptword.llm.costs import read_costs
from support.judges import honest_judge, judge_flags
from support.model_server import Hang, ModelServer
from support.processes import KEPTWORD, started, wait_until

LOG = Path(__file__).parents[2] / "examples/judge/planted.jsonl"
LOCAL = ["--judge", "openai/fake", "--judge-url", "http://127.0.0.1/v1", "--dry-run"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--judge-price", "1,1"], "--judge-price needs a judge"),
        ([*LOCAL, "--budget", "lots"], "not an amount of dollars"),
        ([*LOCAL, "--budget", "1"], "price of openai/fake is not known"),
    ],
)
def test_wrong_flags_are_explained(keptword, flags, message):
    result = keptword("verify", LOG, *flags)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_killed_run_is_resumed_and_regraded_without_paying_twice(keptword, tmp_path):
    stuck = threading.Event()

    def respond(body):
        if len(server.requests) != 4:
            return honest_judge(body)
        stuck.set()
        return Hang()

    run = tmp_path / "run"
    with ModelServer(respond) as server:
        arguments = ["verify", LOG, "--out", run, "--json", "--budget", "1", "--concurrency", "1"]
        arguments += judge_flags(server)
        with subprocess.Popen([*KEPTWORD, *arguments]) as first:
            reached = stuck.wait(timeout=120)
            first.kill()
        assert reached
        result = keptword(*arguments)
        regraded = keptword("verify", run, "--json", *judge_flags(server))
    assert len(result.stdout.splitlines()) == 8
    assert "judge-error" not in result.stdout
    assert len(server.requests) == 9
    assert "Reused from earlier runs: 8 calls" in regraded.stderr
    costs = json.loads((run / "summary.json").read_text())["costs"]
    assert (costs["calls"], costs["unknown_calls"], costs["complete_micro_usd"]) == (9, 1, None)
    assert "no cost for 1 of 9 calls" in (run / "report.html").read_text()
    assert read_costs(run).committed_micro_usd >= sum(server.billed_tokens)


@pytest.mark.parametrize("presses", [1, 40])
def test_ctrl_c_does_not_wait_for_a_judge_that_hangs(tmp_path, presses):
    with ModelServer(lambda body: Hang()) as server:
        flags = ["--out", tmp_path / "run", "--timeout", 86400, *judge_flags(server)]
        with started(*KEPTWORD, "verify", LOG, *flags) as process:
            wait_until(lambda: len(server.requests) == 4)
            for _ in range(presses):
                process.send_signal(signal.SIGINT)
                time.sleep(0.01)
            _, errors = process.communicate(timeout=120)
    assert process.returncode in (130, -signal.SIGINT)
    assert "Traceback" not in errors
    costs = read_costs(tmp_path / "run")
    assert (costs.unknown_calls, costs.complete_micro_usd, len(server.requests)) == (4, None, 4)
