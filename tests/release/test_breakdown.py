import pytest

from keptword.release.outcomes import Outcome
from support.gate import decision_on, outcomes, passing


@pytest.mark.parametrize(("broken", "verdict"), [(10, "block"), (9, "ship")])
def test_among_ten_slices_a_broken_one_needs_ten_clusters(broken, verdict):
    def arm(healthy, last):
        groups = [outcomes([healthy] * 10, f"s{n}-", slices=(f"s{n}",)) for n in range(9)]
        return [item for group in groups for item in group] + outcomes(
            [last] * broken, slices=("last",)
        )

    decision = decision_on(arm(False, True), arm(True, False))
    assert decision.lower > 0
    assert decision.verdict == verdict
    assert [item.name for item in decision.slices if item.alarm] == ["last"] * (verdict == "block")
    assert ("Slice last regressed" in decision.reasons[0]) == (verdict == "block")


@pytest.mark.parametrize(("style", "regressed"), [(False, ["expression_quality"]), (None, [])])
def test_a_dimension_regresses_by_failures_and_not_by_unknowns(style, regressed):
    decision = decision_on(
        passing(130, dimensions=(True,) * 7),
        passing(130, dimensions=(*(True,) * 5, style, True)),
    )
    assert [item.dimension for item in decision.dimensions if item.regressed] == regressed
    assert decision.verdict == "ship"
    assert ("Clear replies [expression_quality] regressed" in decision.reasons[-1]) == bool(
        regressed
    )


def test_flips_are_known_changes_with_a_trial_that_shows_them():
    def arm(**cases):
        return [
            Outcome(
                case_id=case,
                trial=trial,
                passed=passed,
                position=trial,
                failed=(("task_resolution", "final-state"),) * (passed is False),
            )
            for case, results in cases.items()
            for trial, passed in enumerate(results)
        ]

    decision = decision_on(
        arm(gain=[False, False], loss=[True, True], swap=[True, False], crash=[True, True]),
        arm(gain=[True, True], loss=[True, False], swap=[False, True], crash=[None, True]),
    )
    assert [
        (flip.case_id, flip.change, flip.positions, flip.checks) for flip in decision.flips
    ] == [
        ("loss", -0.5, (1, 1), ["final-state"]),
        ("gain", 1, (0, 0), ["final-state"]),
    ]


def test_an_alarm_that_rests_on_unknowns_withholds_shipping_without_blocking():
    baseline = outcomes([False] * 90, "gain") + passing(10, slices=("es",))
    decision = decision_on(baseline, passing(90, "gain") + outcomes([None] * 10))
    assert decision.lower > 0
    assert decision.verdict == "inconclusive"
    assert decision.reasons[0].startswith("Slice es may have regressed")


def test_slices_that_differ_only_in_spelling_draw_a_warning():
    def warnings(other):
        cases = passing(3, slices=("vip",)) + passing(3, "d", slices=(other,))
        reasons = decision_on(cases, cases, slices={"vip": {"floor": 0.9}}).reasons
        return [reason for reason in reasons if reason.startswith("Warning")]

    assert "the slices VIP and vip are counted apart" in warnings("VIP")[0]
    assert len(warnings("ｖｉｐ.")) == 1
    assert warnings("new") == []
