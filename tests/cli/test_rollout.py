import json

import pytest

from support.logs import write_log
from support.traffic import HOUR, START, refund, written

PLAN = (
    "baseline: v1\ncandidate: v2\nstages: [0.5, 0.8, 1]\nmin_customers: 20\ngate: {margin: 0.2}\n"
)


@pytest.fixture
def rollout(keptword, tmp_path):
    (tmp_path / "plan.yaml").write_text(PLAN)

    def run(hour, *arguments, **options):
        at = written(START + hour * HOUR)
        return keptword("rollout", "v2", *arguments, "--at", at, cwd=tmp_path, **options)

    return run


def hour_of(folder, hour, count=80, lies=False):
    lines = [
        refund(100 * hour + n, hour * HOUR + n, lies and n % 2, release=f"v{1 + n % 2}")
        for n in range(count)
    ]
    return write_log(folder / f"{hour}.jsonl", lines)


def test_exit_codes_and_the_verdict_that_a_deploy_tool_polls(rollout, tmp_path):
    def polled(hour, share):
        result = rollout(hour, "--share", share, "--json")
        return json.loads(result.stdout)["verdict"], result.returncode

    assert rollout(0, "--start", "plan.yaml").returncode == 0
    held = rollout(1, hour_of(tmp_path, 0, 10))
    assert (held.returncode, polled(1, 0.8)) == (3, ("inconclusive", 3))
    assert "5 of the 20 customers" in held.stdout
    widened = rollout(2, hour_of(tmp_path, 1))
    assert (widened.returncode, polled(2, 0.8)) == (0, ("ship", 0))
    assert "WIDER: v2 has 80% of the customers." in widened.stdout
    assert rollout(2, "--user", "u1").stdout == "candidate\n"
    piped = hour_of(tmp_path, 2, lies=True).read_text() + "{broken\n"
    assert (rollout(3, "-", input=piped).returncode, polled(3, 0.5)) == (1, ("block", 1))
    assert rollout(3, "--user", "u1").stdout == "baseline\n"


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ("baseline: v1\n", "candidate"),
        ("baseline: v1\ncandidate: v2\nstages: [5, 25, 100]\n", "shares that rise to 1"),
        (
            "baseline: v1\ncandidate: v2\ngate: {never_fail: [privcy_boundary]}\n",
            "privacy_boundary",
        ),
    ],
)
def test_a_wrong_plan_starts_nothing(rollout, tmp_path, plan, message):
    (tmp_path / "plan.yaml").write_text(plan)
    result = rollout(0, "--start", "plan.yaml")
    assert (result.returncode, (tmp_path / "v2").exists()) == (2, False)
    assert message in result.stderr


def test_without_a_rollout_the_arm_is_the_baseline_and_all_else_is_an_error(keptword, tmp_path):
    arm = keptword("rollout", tmp_path / "absent", "--user", "u1")
    assert (arm.returncode, arm.stdout) == (0, "baseline\n")
    result = keptword("rollout", tmp_path / "absent", "--roll-back", "why not")
    assert result.returncode == 2
    assert "--start PLAN" in result.stderr
