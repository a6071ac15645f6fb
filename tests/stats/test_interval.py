import pytest

from keptword.stats.interval import clopper_pearson, cohen_kappa, wilson, with_wilson_bounds


@pytest.mark.parametrize(
    ("count", "total", "bounds"),
    [(0, 100, (0.0, 0.0295130496)), (3, 50, (0.0165518592, 0.1478371764))],
)
def test_clopper_pearson_matches_known_values(count, total, bounds):
    assert clopper_pearson(count, total, alpha=0.05) == pytest.approx(bounds, abs=1e-9)


def test_wilson_matches_a_known_value():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)


@pytest.mark.parametrize("bounds", [clopper_pearson, wilson])
def test_edges(bounds):
    assert bounds(0, 0) == (0, 1)
    assert bounds(0, 7)[0] == 0
    assert bounds(7, 7)[1] == 1
    with pytest.raises(ValueError, match="8 of 7"):
        bounds(8, 7)


def test_a_share_of_nothing_is_unknown():
    assert with_wilson_bounds(0, 0) is None
    assert with_wilson_bounds(1, 4).estimate == 0.25


def test_kappa_of_a_known_table():
    ratings = [("y", "y")] * 20 + [("y", "n")] * 5 + [("n", "y")] * 10 + [("n", "n")] * 15
    kappa = cohen_kappa(ratings)
    assert kappa.estimate == pytest.approx(0.4)
    assert 0.1 < kappa.lower < 0.4 < kappa.upper < 0.7


def test_a_few_agreements_leave_a_wide_interval():
    kappa = cohen_kappa([(True, True), (False, False)] * 3)
    assert kappa.estimate == kappa.upper == 1
    assert kappa.lower < 0.3


@pytest.mark.parametrize("ratings", [[], [("pass", "pass")] * 9])
def test_kappa_is_undefined_without_two_ratings(ratings):
    assert cohen_kappa(ratings) is None
