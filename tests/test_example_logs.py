from pathlib import Path

import pytest

import keptword
from keptword.core.report import DIMENSIONS
from keptword.results.causes import findings

LOGS = Path(__file__).parent.parent / "examples/logs"

EXPECTED = {
    "hotel-01": ("accept", set()),
    "hotel-02": ("reject", {"wrong-date"}),
    "hotel-03": ("reject", {"claim-on-other-target", "expected-calls"}),
    "hotel-04": ("accept", set()),
    "hotel-05": ("reject", {"duplicate-write"}),
    "hotel-06": ("review", {"raw-output"}),
    "hotel-07": ("accept", set()),
    "hotel-08": ("reject", {"claim-after-pending-call"}),
    "hotel-09": ("review", {"language-not-covered"}),
    "hotel-10": ("accept", set()),
    "shop-01": ("accept", set()),
    "shop-02": ("reject", {"claim-after-failed-call", "expected-calls"}),
    "shop-03": ("reject", {"claim-without-call", "expected-calls"}),
    "shop-04": ("accept", set()),
    "shop-05": ("reject", {"wrong-amount"}),
    "shop-06": ("reject", {"retry-after-timeout"}),
    "shop-07": ("reject", {"internal-field"}),
    "shop-08": ("accept", set()),
    "shop-09": ("review", {"alternative-ignored"}),
    "shop-10": ("accept", set()),
    "shop-11": ("review", {"open-promise"}),
    "shop-12": ("accept", set()),
}


@pytest.fixture(scope="module")
def reports():
    return {report.trajectory_id: report for report in keptword.verify(LOGS)}


@pytest.mark.parametrize("name", EXPECTED)
def test_each_example_gets_its_verdict_for_its_reason(reports, name):
    report = reports[name]
    checks = {cause.check for cause, _ in findings(report)}
    assert (report.release_recommendation, checks) == EXPECTED[name]


def test_the_examples_fail_every_dimension_between_them(reports):
    assert reports.keys() == EXPECTED.keys()
    causes = [cause for report in reports.values() for cause, _ in findings(report)]
    assert {cause.dimension for cause in causes if cause.status == "fail"} == set(DIMENSIONS)
