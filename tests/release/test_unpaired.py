import random

import pytest

from keptword.core.errors import ConfigError
from keptword.release.blocks import blocks_of, customers_of
from keptword.release.deciding import Arm
from keptword.release.decision import Origin
from keptword.release.gate import gate_from
from keptword.release.outcomes import Outcome
from keptword.release.unpaired import decide_unpaired, slice_by_fields

LEAK = (("privacy_boundary", "credential"),)


def arms_of(pattern, **fields):
    """`b` and `c` pass and `B` and `C` fail, in time order."""
    arms = {"b": [], "c": []}
    for time, letter in enumerate(pattern, start=1):
        outcome = Outcome(case_id=f"c{time}", passed=letter.islower(), time=time, **fields)
        arms[letter.lower()].append(outcome)
    return arms["b"], arms["c"]


def visit(time, customer, passed=True, **fields):
    return Outcome(case_id=f"c{time}", passed=passed, time=time, user_id=customer, **fields)


def decided(baseline, candidate, watched=None, **settings):
    gate = gate_from(settings)
    slice_by_fields(baseline, candidate, gate)
    source = Origin(path="log", kind="log", hash=None)
    arms = Arm(source, baseline), Arm(source, candidate)
    return decide_unpaired(*arms, gate, watched=watched or {})


def test_a_block_closes_as_soon_as_it_holds_both_arms():
    blocks = blocks_of(customers_of(*arms_of("bbbc" + "ccb" + "bc" + "bb")).cases)
    assert [(len(b.baseline), len(b.candidate)) for b in blocks] == [(3, 1), (1, 2), (1, 1)]


@pytest.mark.parametrize(
    ("pattern", "verdict"),
    [("bbbc" * 200, "ship"), ("bbbc" * 20, "inconclusive"), ("bbcbbC" * 30, "block")],
)
def test_the_verdicts(pattern, verdict):
    decision = decided(*arms_of(pattern))
    assert (decision.verdict, decision.gate.sequential) == (verdict, True)
    assert decision.clusters == decision.cases == len(pattern)
    assert decision.lower < decision.estimate < decision.upper


def test_a_growing_share_in_better_times_does_not_hide_a_loss():
    """Pooled, the candidate passes 85% and the baseline 65%; at any one time it is no better."""
    baseline, candidate = arms_of("bBbBbBbBbBC" * 100 + "bccccbccccbcC" * 120)
    assert decided(baseline, candidate).verdict == "block"


def test_a_customer_counts_once_by_their_first_conversation():
    baseline = [visit(2 * n + 1, f"b{n}") for n in range(50)]
    candidate = [visit(2 * n + 2, "loyal", passed=n > 0) for n in range(50)]
    decision = decided(baseline, candidate)
    assert (decision.candidate.passed, decision.candidate.failed) == (0, 1)
    assert (decision.clusters, decision.cases) == (51, 100)


def test_a_customers_later_arm_does_not_count_but_still_breaks_a_limit():
    baseline, candidate = arms_of("bc" * 200)
    baseline.append(visit(500, "both"))
    candidate.append(visit(501, "both", passed=False, failed=LEAK))
    decision = decided(baseline, candidate, {"privacy_boundary": "privacy_boundary"})
    assert (decision.traffic.customers_in_both, decision.candidate.failed) == (1, 0)
    assert (decision.verdict, decision.limits[0].cases) == ("block", ["c501"])


def test_failures_that_bring_customers_back_to_the_other_arm_still_count():
    baseline, candidate = arms_of("bcbcbcbC" * 100)
    for outcome in (outcome for outcome in candidate if not outcome.passed):
        outcome.user_id = f"u{outcome.time}"
        baseline.append(visit(outcome.time + 0.5, outcome.user_id))
    decision = decided(baseline, candidate)
    assert (decision.verdict, decision.candidate.failed, decision.clusters) == ("block", 100, 800)


def test_regulars_from_before_the_candidate_began_are_kept():
    history = [visit(n + 1, f"u{n}", passed=False) for n in range(100)]
    later = [visit(n + 101, f"u{n}") for n in (1, 0, *range(2, 100))]
    later[0].time = 100.5
    decision = decided(history + later[1::2], later[::2])
    assert (decision.traffic.customers_in_both, decision.clusters) == (0, 100)
    assert decision.baseline.failed == 0


def test_customers_from_before_the_candidate_began_are_left_out_and_counted():
    decision = decided(*arms_of("B" * 300 + "bc" * 100))
    assert (decision.clusters, decision.baseline.failed, decision.estimate) == (200, 0, 0)
    assert any("before both arms were running (300)" in note for note in decision.notes)


def test_mirrored_customers_are_pairs():
    baseline, candidate = ([visit(n + 1, f"u{n}") for n in range(9)] for _ in "bc")
    assert len(blocks_of(customers_of(baseline, candidate, mirrored=True).cases)) == 9
    decision = decided(baseline, candidate)
    assert (decision.verdict, decision.estimate, decision.clusters) == ("inconclusive", None, 0)


def test_arms_that_ran_one_after_the_other_are_compared_with_a_warning():
    baseline, candidate = arms_of("b" * 300 + "cC" * 150)
    decision = decided(baseline, candidate)
    assert (decision.verdict, decision.traffic.side_by_side) == ("block", False)
    assert "may have another cause" in decision.reasons[-1]
    random.Random(1).shuffle(candidate)
    assert decided(baseline, candidate).lower == decision.lower


def test_the_same_ids_in_both_logs_are_different_customers():
    arms = [[Outcome(case_id=str(n), passed=True) for n in range(400)] for _ in "bc"]
    assert decided(*arms).verdict == "ship"


def test_unknown_outcomes_neither_ship_nor_block():
    baseline, candidate = arms_of("bc" * 400)
    for outcome in candidate[::4]:
        outcome.passed = None
    decision = decided(baseline, candidate)
    assert (decision.verdict, decision.outlook.unknowns_decide) == ("inconclusive", True)
    assert "the difference is +0.0 points" in decision.reasons[0]


def test_a_metadata_field_is_a_slice_and_an_email_is_not():
    baseline, candidate = arms_of("bc" * 2000)
    for arm in (baseline, candidate):
        for number, outcome in enumerate(arm):
            plan = "pro" if number % 50 else "enterprise"
            outcome.fields = (("plan", plan), ("email", f"{outcome.case_id}@example.com"))
            outcome.passed = arm is baseline or plan == "pro"
    decision = decided(baseline, candidate, margin=0.05)
    assert [(item.name, item.regressed) for item in decision.slices] == [
        ("plan:enterprise", True),
        ("plan:pro", False),
    ]
    assert decision.verdict == "block"


@pytest.mark.parametrize(("arm", "status"), [(0, "unmeasured"), (1, "broken")])
def test_a_slice_that_one_arm_met_has_no_difference(arm, status):
    arms = arms_of("bc" * 200)
    arms[arm].append(visit(999, "u", passed=False, fields=(("plan", "gold"),)))
    decision = decided(*arms, slices={"plan:gold": {"floor": 0.9, "critical": True}})
    assert [limit.status for limit in decision.limits] == [status, "unmeasured"]
    assert decision.slices[0].estimate is None


@pytest.mark.parametrize("settings", [{"k": 2}, {"small_suite": True}])
def test_what_needs_repeated_cases_is_refused(settings):
    with pytest.raises(ConfigError, match="live traffic does not"):
        decided(*arms_of("bc"), **settings)
