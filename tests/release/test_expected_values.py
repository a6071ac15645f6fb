"""Values worked out apart from this code, matched through the whole gate."""

import json
from pathlib import Path

import pytest

from keptword.release.outcomes import Outcome
from keptword.stats.interval import clopper_pearson
from support.gate import decision_on, outcomes

CASES = json.loads(Path(__file__).with_name("statistics.json").read_text())["cases"]


def cases_of(kind):
    chosen = [case for case in CASES if case["kind"] == kind]
    return pytest.mark.parametrize("case", chosen, ids=[case["name"] for case in chosen])


def arm_of(groups, arm):
    return [
        Outcome(
            case_id=f"{group_number}.{cluster}.{case_number}",
            cluster_id=f"{group_number}.{cluster}",
            trial=trial,
            passed=None if result is None else bool(result),
        )
        for group_number, group in enumerate(groups)
        for cluster in range(group["clusters"])
        for case_number, case in enumerate(group["cases"])
        for trial, result in enumerate(case[arm])
    ]


def assert_matches(found, expected):
    assert {name: getattr(found, name) for name in expected} == pytest.approx(expected, abs=1e-8)


@cases_of("gate")
def test_gate(case):
    arms = [arm_of(case["input"]["groups"], arm) for arm in ("baseline", "candidate")]
    fixed = decision_on(*arms)
    assert_matches(fixed, case["expected"]["fixed"])
    assert_matches(fixed.clustered_normal, case["expected"]["clustered_normal"])
    assert_matches(decision_on(*arms, sequential=True), case["expected"]["sequential"])


@cases_of("clopper_pearson")
def test_clopper_pearson(case):
    given, expected = case["input"], case["expected"]
    bounds = clopper_pearson(given["errors"], given["n"], given["alpha"])
    assert bounds == pytest.approx((expected["lower"], expected["upper"]), abs=1e-8)


@cases_of("pass_hat_k")
def test_pass_hat_k(case):
    groups = [
        {
            "clusters": row["cases"],
            "cases": [{"both": [1] * row["passes"] + [0] * (row["trials"] - row["passes"])}],
        }
        for row in case["input"]["histogram"]
    ]
    arm = arm_of(groups, "both")
    assert decision_on(arm, arm).baseline.pass_hat_k == pytest.approx(case["expected"], abs=1e-8)


@cases_of("true_pass_rate")
def test_true_pass_rate(case):
    given = case["input"]
    passes = outcomes([True] * given["judge_passes"], "p")
    others = outcomes([False] * (given["judged"] - given["judge_passes"]), "f")
    for stratum, x, n in ((passes, given["x1"], given["n1"]), (others, given["x0"], given["n0"])):
        for number in range(n):
            stratum[number].label = number < x
    decision = decision_on(passes + others, passes + others)
    assert_matches(decision.candidate.true_pass_rate, case["expected"])
