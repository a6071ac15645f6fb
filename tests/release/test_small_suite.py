import pytest

from keptword.core.errors import ConfigError
from keptword.release.outcomes import Outcome
from keptword.release.small_suite import NO_CLAIM
from keptword.views.release.markdown import decision_markdown
from support.gate import decision_on, outcomes, passing

RESULTS = {"p": True, "f": False, "?": None}


def decided(baseline, candidate, **settings):
    """Each arm has a case that passes, and the case `it`, with a letter for each trial."""
    arms = (
        passing(1, trial=0)
        + [
            Outcome(case_id="it", trial=n, passed=RESULTS[x], slices=("s",))
            for n, x in enumerate(a)
        ]
        for a in (baseline, candidate)
    )
    return decision_on(*arms, small_suite=True, **settings)


@pytest.mark.parametrize(
    ("baseline", "candidate", "standing", "verdict"),
    [
        ("p", "p", "passes", "ship"),
        ("f", "p", "mended", "ship"),
        ("f", "f", "failing", "ship"),
        ("ppp", "fff", "broken", "block"),
        ("p", "fff", "broken", "block"),
        ("p", "f", "broken", "block"),
        ("p" * 10, "fffffffppp", "broken", "block"),
        ("ppp", "ffp", "flaky", "ship"),
        ("ppf", "fff", "flaky", "ship"),
        ("ppp", "f??", "undecided", "inconclusive"),
        ("p", "?", "undecided", "inconclusive"),
        ("?", "f", "undecided", "inconclusive"),
        ("", "f", "undecided", "inconclusive"),
        ("p", "", "undecided", "inconclusive"),
        ("", "p", "passes", "ship"),
    ],
)
def test_a_case_blocks_only_if_it_is_surely_broken(baseline, candidate, standing, verdict):
    decision = decided(baseline, candidate)
    assert (decision.case_results[-1].standing, decision.verdict) == (standing, verdict)
    assert (": it." in " ".join(decision.reasons)) == (standing not in ("passes", "mended"))


def test_it_claims_nothing_statistical():
    decision = decided("p", "fpp")
    assert (decision.estimate, decision.lower, decision.p_ship) == (None, None, None)
    assert (decision.irregularities, decision.baseline.unknown) == ([], 0)
    summary = decision_markdown(decision)
    assert NO_CLAIM in summary and "interval" not in summary


def test_a_hard_limit_blocks_a_case_that_neither_arm_passes():
    assert decided("f", "f", slices={"s": {"floor": 1}}).verdict == "block"


def test_a_candidate_that_passes_nothing_does_not_ship():
    failing = outcomes([False, False])
    assert decision_on(failing, failing, small_suite=True).verdict == "inconclusive"


def test_it_refuses_statistical_settings():
    with pytest.raises(ConfigError, match="no statistics"):
        decided("p", "p", sequential=True)


@pytest.mark.parametrize(("cases", "is_pointed_to"), [(4, True), (200, False)])
def test_the_statistical_gate_points_to_it_only_when_the_suite_is_small(cases, is_pointed_to):
    results = [True, False] * (cases // 2)
    decision = decision_on(outcomes(results), outcomes(results[::-1]))
    assert decision.verdict == "inconclusive"
    assert ("--small-suite" in decision.reasons[-1]) == is_pointed_to
