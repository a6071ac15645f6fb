import pytest
from scipy.stats import binom

from keptword.stats.interval import clopper_pearson
from keptword.stats.noninferiority import Method, holm_rejections, normal_interval


@pytest.mark.parametrize(("losses", "clusters"), [(0, 1), (0, 30), (4, 90), (50, 60)])
def test_with_losses_alone_the_bound_is_clopper_pearson(losses, clusters):
    differences = [-1.0] * losses + [0.0] * (clusters - losses)
    expected = -clopper_pearson(losses, clusters)[1]
    assert Method().lower_bound(differences) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("method", [Method(), Method(sequential=True)])
def test_bounds_reach_the_ends_of_the_range(method):
    assert method.lower_bound([-1.0] * 5) == -1
    assert method.upper_bound([1.0] * 5) == 1
    assert 0.9 < method.lower_bound([1.0] * 500) < 1


@pytest.mark.parametrize("clusters", [30, 122, 300, 1000])
def test_the_exact_false_ship_rate_for_rare_breaks(clusters):
    shipped = [
        breaks
        for breaks in range(min(clusters, 60))
        if Method().p_ship([-1.0] * breaks + [0.0] * (clusters - breaks), 0.03) < 0.025
    ]
    assert binom.pmf(shipped, clusters, 0.03).sum() <= 0.025
    assert bool(shipped) == (clusters >= 122)


def test_holm_stops_at_the_first_miss():
    assert holm_rejections({"a": 0.008, "b": 0.012, "c": 0.5}, 0.025) == {"a", "b"}
    assert holm_rejections({"a": 0.009, "b": 0.010, "c": 0.011}, 0.025) == set()


def test_one_cluster_has_no_normal_interval():
    assert normal_interval([0.5], 0.025) is None
