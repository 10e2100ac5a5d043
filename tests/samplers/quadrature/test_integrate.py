import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats
from scipy.special import factorial2, logsumexp

import samplers
from redform_core.errors import InputError
from samplers.quadrature.sparse_grid import nested_rule

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
LINE = [-np.inf, np.inf]


def product(*distributions):
    def log_density(x):
        return sum(distribution.logpdf(column) for distribution, column in zip(distributions, x.T, strict=True))

    return log_density, [distribution.support() for distribution in distributions]


def normals(weights, means, covariances):
    distributions = [stats.multivariate_normal(*pair) for pair in zip(means, covariances, strict=True)]
    return lambda x: logsumexp(
        [np.log(w) + distribution.logpdf(x) for w, distribution in zip(weights, distributions, strict=True)], axis=0
    )


def test_the_polynomial_rule_has_the_normal_moments():
    rule = nested_rule("polynomial")
    weights = rule.surplus.cumsum(axis=0)
    assert weights[1:] @ rule.nodes**2 == pytest.approx(1, abs=1e-12)
    assert weights[2:] @ rule.nodes**8 == pytest.approx(factorial2(7), rel=1e-10)


@pytest.mark.parametrize("rule", ["auto", "linear"])
@pytest.mark.parametrize("seed", range(2))
def test_raised_cosine(rule, seed):
    rows = []

    def log_density(x):
        rows.append(len(x))
        assert (np.abs(x) < 1).all()
        return 2 * np.log(np.cos(np.pi * x / 2)).sum(axis=1) - 700

    result = samplers.integrate(log_density, [[-1, 1]] * 2, 705, rule=rule, rng=seed)
    assert sum(rows) == result.evaluations <= 705
    assert abs(result.log_evidence + 700) < min(result.error, 5e-7)
    assert result.covariance == pytest.approx((1 / 3 - 2 / np.pi**2) * np.eye(2), abs=5e-6)


def test_rival_peaks_are_weighed_and_named():
    log_density = normals([0.7, 0.3], [[-1.5, 0], [1.5, 0]], [[[0.2, 0.1], [0.1, 0.2]], 0.05])
    result = samplers.integrate(log_density, [[-7, 7]] * 2, 3500, names=["a", "b"])
    assert result.converged and abs(result.log_evidence) < 1e-9
    assert result.mean == pytest.approx([-0.6, 0], abs=1e-8)
    assert result.notes == ("A rival peak holds 30.0% of the mass, at a = 1.5 against -1.5.", str(result.resolution))
    assert np.mean(result.sample(2000)[:, 0] > 0) == pytest.approx(0.3, abs=0.03)


@pytest.mark.parametrize(("edge", "reach"), [(6, 5.5), (10, 9.5), (np.inf, 6)])
@pytest.mark.parametrize("seed", range(3))
def test_the_rest_of_the_budget_finds_a_narrow_peak(edge, reach, seed):
    centre = np.random.default_rng(seed).uniform(-reach, reach, 3)
    result = samplers.integrate(normals([0.5, 0.5], [np.zeros(3), centre], [1, 0.05**2]), [[-edge, edge]] * 3, rng=seed)
    assert abs(result.log_evidence) < 1e-6 and result.mean == pytest.approx(centre / 2, abs=1e-5)
    assert 19_000 < result.evaluations <= 20_000


def test_a_peak_that_a_grid_node_touches_is_integrated():
    means = np.random.default_rng(0).uniform(-1, 1, (2, 2)) * [[6], [1]]
    result = samplers.integrate(normals([0.5, 0.5], means, [0.05**2, 1]), [[-10, 10]] * 2, 10_000)
    assert result.converged and abs(result.log_evidence) < 1e-8


def test_peaks_as_wide_as_the_stated_resolution_are_noticed_and_far_narrower_ones_are_not():
    def run(*narrow):
        parts = [stats.norm([0, 100, 0], [1, 30, 0.01]), *narrow]
        return samplers.integrate(lambda x: logsumexp([p.logpdf(x).sum(axis=1) for p in parts], 0), [LINE] * 3, 3000)

    claim = run().resolution
    assert not claim.everywhere and claim.sd == pytest.approx(claim.relative_width * np.array([1, 30, 0.01]), rel=0.01)
    places = np.random.default_rng(0).uniform(*claim.bounds.T, (30, 3))
    # With a chance of 95% each, fewer than 26 of 30 would be noticed in under 2% of all sets of places.
    assert sum(len(run(stats.norm(place, claim.sd)).peaks) == 2 for place in places) >= 26
    assert sum(len(run(stats.norm(place, claim.sd / 4)).peaks) == 2 for place in places[:5]) <= 2


def test_no_resolution_is_claimed_without_evaluations_to_spare():
    result = samplers.integrate(*product(stats.norm(), stats.norm()), 300)
    assert result.resolution.relative_width == np.inf and "could not rule out" in result.notes[-1]


def test_a_shoulder_is_taken_out():
    result = samplers.integrate(normals([0.6, 0.4], [[0, 0], [0.8, 0.5]], [1, 0.3]), [[-9, 9]] * 2, 3500)
    assert abs(result.log_evidence) < 1e-8


@pytest.mark.parametrize(
    "distributions",
    [
        (stats.beta(0.5, 2), stats.beta(3.5, 1.5)),
        (stats.expon(), stats.t(5)),
        (stats.invgamma(6, scale=0.01), stats.lognorm(0.6, scale=1e4), stats.gamma(2)),
        (stats.norm(3e4, 0.01),),
    ],
)
def test_bounds_poles_tails_and_scales(distributions):
    result = samplers.integrate(*product(*distributions), 4000)
    assert abs(result.log_evidence) < result.error < 1e-4
    assert (result.mean - [distribution.mean() for distribution in distributions]) / [
        distribution.std() for distribution in distributions
    ] == pytest.approx(0, abs=1e-4)
    assert result.summary().sd.tolist() == pytest.approx(
        [distribution.std() for distribution in distributions], rel=1e-3
    )
    assert result.summary()["95%"].tolist() == pytest.approx(
        [distribution.ppf(0.95) for distribution in distributions], rel=0.02
    )


@pytest.mark.parametrize("seed", [0, 3, 6, 7])
def test_a_climb_that_the_budget_cuts_short_gives_no_peak(seed):
    distributions = stats.invgamma(6, scale=0.01), stats.lognorm(0.6, scale=1e4), stats.gamma(2)
    result = samplers.integrate(*product(*distributions), 4000, rng=seed)
    assert len(result.peaks) == 1 and result.error < 1e-5


def test_a_peak_in_a_corner():
    distribution = stats.multivariate_normal([-1, 1.5], [[0.3, 0.1], [0.1, 0.2]])
    exact = integrate.cubature(distribution.pdf, [0, 0], [1, 1], rtol=1e-12).estimate
    assert samplers.integrate(distribution.logpdf, [[0, 1]] * 2, 1000).log_evidence == pytest.approx(
        np.log(exact), abs=1e-7
    )


def test_a_curved_ridge_cut_by_the_box():
    def log_density(x):
        return -(x[..., 1] ** 2) / 2 - 8 * (x[..., 0] - x[..., 1] ** 2) ** 2

    exact = integrate.cubature(lambda x: np.exp(log_density(x)), [-1, -3], [4, 2], rtol=1e-10).estimate
    result = samplers.integrate(log_density, [[-1, 4], [-3, 2]], 3000)
    assert abs(result.log_evidence - np.log(exact)) < result.error < 1e-4


def test_expectations_of_smooth_and_rough_functions():
    result = samplers.integrate(*product(stats.gamma(3), stats.norm(), stats.logistic()), 4000)
    assert result.expectation(lambda x: np.cos(x[:, 1]) * x[:, 0]) == pytest.approx(3 * np.exp(-0.5), abs=1e-4)
    assert result.expectation(lambda x: x > 1) == pytest.approx([stats.gamma.sf(1, 3), 0.1587, 0.2689], abs=4e-3)
    assert result.normal_approximation().mean == pytest.approx([2, 0, 0], abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_a_region_of_no_density_has_an_honest_error(seed):
    def log_density(x):
        return np.where(x.sum(axis=1) > -1, stats.norm.logpdf(x).sum(axis=1), np.nan)

    result = samplers.integrate(log_density, [LINE] * 3, 4000, rng=seed)
    assert abs(result.log_evidence - stats.norm.logcdf(3**-0.5)) < result.error < 0.05
    assert not result.converged and "out of reach" in result.notes[0] and "NaN" in result.notes[-2]
    assert (result.sample(300).sum(axis=1) > -1).all()


def test_flat_directions_are_named():
    def log_density(x):
        return -50 * (x[:, 0] + 2 * x[:, 1] - 1.2) ** 2

    notes = " ".join(samplers.integrate(log_density, [[0, 1]] * 3, 3000, names=["a", "b", "c"]).notes)
    assert "flat at its peak along c." in notes and "along the direction (a +1, b -0.5)" in notes


@pytest.mark.parametrize("slope", [0, 1])
def test_an_improper_density_claims_nothing(slope):
    result = samplers.integrate(lambda x: -((x[:, 0] - slope * x[:, 1]) ** 2), [LINE] * 2, 2000)
    assert result.error == np.inf and "improper" in " ".join(result.notes)


def test_start_finds_a_small_support():
    def log_density(x):
        return np.where(np.abs(x - 700).max(axis=1) < 0.01, stats.norm.logpdf(x, 700, 1e-3).sum(axis=1), -np.inf)

    with pytest.raises(InputError, match="Give `start`"):
        samplers.integrate(log_density, [[0, 1000]] * 2, 1000)
    assert abs(samplers.integrate(log_density, [[0, 1000]] * 2, 1000, start=[700.002, 700]).log_evidence) < 1e-8


@pytest.mark.parametrize(("d", "budget"), [(1, 39), (2, 50), (2, 130), (6, 120), (12, 600)])
def test_a_small_budget_is_kept_and_admitted(d, budget):
    result = samplers.integrate(*product(*[stats.gamma(4)] * d), budget)
    assert result.evaluations <= budget and not result.converged
    assert abs(result.log_evidence) < result.error


def test_a_seed_gives_the_same_bits():
    first, second = (samplers.integrate(*product(stats.gamma(3), stats.t(4)), 600, rng=5) for _ in range(2))
    assert first.log_evidence == second.log_evidence


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bounds": [[0, 1]] * 21}, "at most 20 parameters"),
        ({"max_evaluations": 10}, "give from 50"),
        ({"start": np.ones((4, 3))}, "start has shape"),
        ({"rule": "lineal"}, "Did you mean 'linear'"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        samplers.integrate(lambda x: -x[:, 0], **{"bounds": [[0, 1]] * 2} | options)


def test_a_table_of_starts_gives_the_names_and_missing_bounds_are_refused():
    def bell(x):
        return -np.square(x).sum(axis=1)

    start = pd.DataFrame({"b": [1.0], "a": [2.0]})
    assert samplers.integrate(bell, [(-9, 9)] * 2, 500, start=start).names == ("b", "a")
    with pytest.raises(InputError, match="bounds is None"):
        samplers.integrate(bell, None)
    with pytest.raises(InputError, match="max_evaluations"):
        samplers.integrate(bell, [(-9, 9)], np.inf)
