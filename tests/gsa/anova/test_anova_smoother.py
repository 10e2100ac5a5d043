"""The Kalman smoother against SciPy's smoothing spline, and the additive fit built on it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import make_smoothing_spline
from scipy.stats import uniform

from gsa.anova import fit_anova
from gsa.metamodel.additive.smoother import Smoother


@pytest.mark.parametrize("ratio", [1.0, 1e3, 1e6])
def test_values_and_variances_are_those_of_the_smoothing_spline(ratio):
    rng = np.random.default_rng(0)
    t, counts, y = np.r_[0, np.sort(rng.random(20)), 1], rng.integers(1, 9, 22) * 1.0, rng.normal(size=(22, 3))
    hat = np.column_stack([make_smoothing_spline(t, unit, counts, 1 / ratio)(t) for unit in np.eye(22)])
    tolerance = 1e-5 + 5e-10 * ratio  # the prior on the first slope is wide, not flat
    found = Smoother(5 + 3 * t, counts, np.array([ratio]))
    assert_allclose(found.fitted(y, np.zeros(3, int)), hat @ y, atol=tolerance)
    assert_allclose(found.variances[0], np.diag(hat) / counts, atol=tolerance)


def test_likelihood_is_that_of_the_integrated_random_walk():
    rng = np.random.default_rng(1)
    t, y = np.linspace(0, 1, 12), rng.normal(size=12)
    low, high = np.minimum.outer(t, t), np.maximum.outer(t, t)
    covariance = 50 * low**2 * (3 * high - low) / 6 + 1e7 * (1 + np.outer(t, t)) + np.eye(12)
    found = Smoother(t, np.ones(12), np.array([50.0]))
    assert_allclose(found.squares(y[:, None])[0, 0], y @ np.linalg.solve(covariance, y), rtol=1e-5)
    assert_allclose(found.log_determinant[0], np.linalg.slogdet(covariance)[1], rtol=1e-6)


def test_bands_allow_for_averaging_an_interaction_over_the_sample():
    """E[a b + c | a] is zero, but the sample's mean of b is not. Stated distributions leave no such error."""
    covered = []
    for seed in range(24):
        x = np.random.default_rng(seed).uniform(-1, 1, (1000, 3))
        effects = fit_anova(x, x[:, 0] * x[:, 1] + x[:, 2]).main_effects().isel(input=[0, 1])
        covered.append((abs(effects["effect"]) < 1.96 * effects["sd"]).mean())
    assert 0.88 < np.mean(covered) < 0.995
    stated = fit_anova(x, x[:, 0] * x[:, 1] + x[:, 2], distributions=uniform(-1, 2)).main_effects()
    assert stated["sd"].max() < 1e-4


@pytest.mark.parametrize("smoothing", ["gml", "gcv"])
def test_main_effects_lie_in_their_bands(smoothing):
    rng = np.random.default_rng(2)
    x = rng.random((800, 3))
    y = (np.sin(2 * np.pi * x[:, 0]) + x[:, 1] ** 2)[:, None] + 0.3 * rng.normal(size=(800, 40))
    fit = fit_anova(x, y, order=1, smoothing=smoothing, distributions=uniform())
    effects = fit.main_effects()
    grid = effects["x"].values
    errors = effects["effect"] - np.array([np.sin(2 * np.pi * grid[0]), grid[1] ** 2 - 1 / 3, 0 * grid[2]])
    assert 0.88 < (abs(errors) < 1.96 * effects["sd"]).mean() < 0.995
    assert_allclose(fit.unexplained.mean(), 0.09 / (0.5 + 4 / 45 + 0.09), atol=0.01)


def test_splines_follow_a_curve_between_knots():
    x, new = np.random.default_rng(3).random((2, 1000, 2))
    fit = fit_anova(x, np.sin(5 * x[:, 0]) + np.exp(x[:, 1]), order=1)
    assert_allclose(fit.predict(new)["y"], np.sin(5 * new[:, 0]) + np.exp(new[:, 1]), atol=2e-3)


def test_an_output_that_needs_many_sweeps_gets_them_among_outputs_that_need_few():
    rng = np.random.default_rng(4)
    x = rng.random((600, 12))
    y = np.column_stack([rng.normal(size=(600, 5)), np.sin(9 * x).sum(axis=1)])
    together, alone = fit_anova(x, y, order=1), fit_anova(x, y[:, -1], order=1)
    assert together.unexplained.iloc[-1] < 1e-5
    assert_allclose(together.predict(x).iloc[:, -1], alone.predict(x)["y"], atol=1e-3)
