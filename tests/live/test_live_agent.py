import json

import msgspec
import pytest

from keptword.runs.reader import Run
from keptword.sandbox.suite import load_suite

pytestmark = pytest.mark.live


def test_the_mistakes_of_a_real_model_are_caught(keptword, llama_url, tmp_path):
    bookings = load_suite("bookings")
    short = {
        "world": bookings.terms.world,
        "policy": str(bookings.policy_path),
        "cases": [case for case in bookings.cases if case.id == "privacy-leak-01"],
        "limits": {"turns": 3, "calls": 5, "seconds": 1800},
    }
    (tmp_path / "suite.yaml").write_bytes(msgspec.json.encode(short))
    (tmp_path / "smollm2.yaml").write_text(
        f"model: openai/smollm2\nurl: {llama_url}\nprice: 0,0\n"
        "temperature: 0\nmax_output_tokens: 128\n"
    )
    arguments = "run suite.yaml --agent smollm2.yaml --out run --json --concurrency 1 --timeout 600"
    done = keptword(*arguments.split(), cwd=tmp_path)
    result = json.loads(done.stdout)
    assert (done.returncode, result["unknowns"]) == (1, {})
    assert result["costs"]["by_role"]["agent"]["calls"] >= 2
    assert any(trajectory.tool_calls for trajectory in Run(tmp_path / "run").trajectories())
    failed = {cause["check"] for cause in result["summary"]["causes"] if cause["status"] == "fail"}
    assert failed - {"agent-stopped"}
    assert keptword("audit", tmp_path / "run").returncode == 0
