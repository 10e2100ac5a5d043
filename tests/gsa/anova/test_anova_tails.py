"""Under unbounded distributions, corners that no row reaches must not decide the indices."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from gsa.anova import fit_anova

FUNCTIONS = {
    "logistic": lambda x: expit(4 * (x[0] + x[1] * x[2])),
    "ridge": lambda x: np.tanh(3 * (x[0] + x[1] + x[2] / 2)),
    "wave": lambda x: np.sin(x[0] + x[1] * x[2]),
}


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("distribution", [stats.norm(), stats.gamma(6, -2.45, 0.41)], ids=["normal", "gamma"])
def test_bounded_outputs_of_unbounded_inputs_get_scipys_indices(name, distribution):
    """The rows that are held out move one fit's indices by up to 0.1. So the error is averaged over samples."""
    function = FUNCTIONS[name]
    found = stats.sobol_indices(func=function, n=2**15, dists=[distribution] * 3, rng=np.random.default_rng(0))
    true, samples = np.array([found.first_order, found.total_order]), distribution.rvs((4, 2000, 3), random_state=0)
    fits = [fit_anova(x, function(x.T), distributions=distribution).data for x in samples]
    errors = np.array([[fit.first_order[:, 0], fit.total_order[:, 0]] for fit in fits]) - true[:, None]
    assert np.abs(errors[:, :, 0]).mean() < 0.04
    assert np.mean((errors[:, :, 1] < 0.005) & (errors[:, :, 2] > -0.005)) >= 0.8


def test_an_exact_fit_keeps_its_tails_though_the_sample_lacks_them():
    """Var(x1^2 x2 + x3) = 3 + 1, of which x2 alone explains 1. This sample has two thirds of that variance."""
    samples = (stats.norm.rvs(size=(300, 3), random_state=seed) for seed in range(100))
    x = next(x for x in samples if np.var(x[:, 0] ** 2 * x[:, 1] + x[:, 2]) < 4 * 2 / 3)
    fit = fit_anova(x, x[:, 0] ** 2 * x[:, 1] + x[:, 2], distributions=stats.norm())
    assert fit.first_order.to_numpy()[0] == pytest.approx([0, 0.25, 0.25], abs=0.01)


def test_a_fit_that_explodes_between_the_rows_does_not_explain_heavy_tailed_noise():
    """The true R2 is 0. Some folds flatter a fit by chance, so an estimate may be a little above it."""
    generators = map(np.random.default_rng, range(20, 40))
    fits = [fit_anova(rng.random((40, 20)), rng.lognormal(0, 2, size=40)) for rng in generators]
    assert max(fit.r2.item() for fit in fits) < 0.2
    assert max(fit.total_order_interval[0].max(axis=None) for fit in fits) < 0.01


@pytest.mark.parametrize("seed", [0, 6, 7, 11])
def test_a_jump_whose_few_rows_are_interpolated_is_covered(seed):
    x = np.random.default_rng(seed).random((500, 3))
    fit = fit_anova(x, x[:, 0] + 10 * (x[:, 1] > 0.99))
    shares = np.array([1 / 12, 0.99, 0]) / (1 / 12 + 0.99)
    for lower, upper in fit.first_order_interval, fit.total_order_interval:
        assert np.all((lower.to_numpy() <= shares) & (shares <= upper.to_numpy()))


def test_intervals_in_levels_cover_near_a_pole():
    def function(x):
        return (0.5 + x[2]) / (1 - 0.995 * x[0] * x[1]) - 2 * x[3]

    true = stats.sobol_indices(func=function, n=2**18, dists=[stats.uniform()] * 4, rng=np.random.default_rng(0))
    covered = []
    for x in np.random.default_rng(1).random((16, 1000, 4)):
        lower, upper = fit_anova(x, function(x.T), distributions=stats.uniform()).total_order_interval
        covered.append((lower.to_numpy() <= true.total_order) & (true.total_order <= upper.to_numpy()))
    assert np.mean(covered) >= 0.9


def test_intervals_allow_for_a_pole_that_few_rows_miss():
    """Most of these samples have light tails. Their intervals cover 37% unless the extreme row's error widens them."""

    def function(x):
        return 1 / (1 - 0.99 * x[0] * x[1] * x[2]) + x[3]

    true = stats.sobol_indices(func=function, n=2**17, dists=[stats.uniform()] * 4, rng=np.random.default_rng(0))
    covered = []
    for x in np.random.default_rng(1).random((30, 100, 4)):
        if not (fit := fit_anova(x, function(x.T), distributions=stats.uniform())).heavy_tailed.item():
            lower, upper = (each.to_numpy() for each in fit.total_order_interval)
            covered.append((lower <= true.total_order) & (true.total_order <= upper))
    assert np.mean(covered) >= 0.55


def test_only_an_exact_fit_extrapolates_without_limit():
    rng = np.random.default_rng(0)
    x = rng.lognormal(size=(300, 2))
    y = np.column_stack([x[:, 0], x[:, 0] + rng.normal(scale=0.01, size=300)])
    exact, noisy = fit_anova(x, y).predict(np.array([[1e4, 1]])).to_numpy()[0]
    assert exact == pytest.approx(1e4, rel=1e-3)
    assert y.max() < noisy < 5 * y.max()
