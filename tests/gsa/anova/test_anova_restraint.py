"""Where the sample says little, the fit must not invent: in noise, in few rows, and beyond the sample."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from gsa.anova import Anova, fit_anova


@pytest.mark.parametrize(("rows", "inputs", "order"), [(30, 100, 1), (30, 100, 6), (100, 30, 6)])
def test_noise_has_no_drivers(rows, inputs, order):
    rng = np.random.default_rng(0)
    fit = fit_anova(rng.random((rows, inputs)), rng.normal(size=(rows, 12)), order=order)
    largest = fit.total_order.max(axis=1)
    assert fit.r2.max() < 0.3
    assert abs(fit.r2.median()) < 0.1
    assert largest.median() < 0.05
    assert (largest > 0.3).sum() <= 1  # among many inputs, one may well follow the noise


@pytest.mark.parametrize("order", [1, 6])
def test_a_driver_is_found_among_more_inputs_than_rows(order):
    rng = np.random.default_rng(1)
    x, new = rng.random((40, 100)), rng.random((2000, 100))
    y, new_y = (each[:, 7] + 0.1 * rng.normal(size=len(each)) for each in (x, new))
    fit = fit_anova(x, y, order=order)
    assert_allclose(fit.first_order.at["y", "x8"], 1 / 1.12, atol=0.1)
    assert_allclose(fit.r2["y"], 1 - np.mean((fit.predict(new)["y"] - new_y) ** 2) / new_y.var(), atol=0.1)
    assert order > 1 or not fit.pair.any()


@pytest.mark.parametrize(
    ("law", "function", "seed"),
    [(stats.cauchy(), np.arctan, 4), (stats.cauchy(), np.arctan, 6), (stats.t(3), np.tanh, 6)],
)
def test_a_bounded_function_stays_tame_beyond_a_heavy_tailed_sample(law, function, seed):
    x = law.rvs((1000, 3), random_state=seed)
    fit = fit_anova(x, function(x[:, 0]) + function(x[:, 1]), distributions=law)
    assert_allclose(fit.total_order.loc["y"], [0.5, 0.5, 0], atol=0.04)  # rounding moves it by up to 0.02
    assert_allclose(Anova.from_tree(fit.to_tree()).predict(5 * x), fit.predict(5 * x))


@pytest.mark.filterwarnings("error")
def test_noise_beside_a_signal_under_dependent_inputs():
    rng = np.random.default_rng(2)
    x = rng.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 300)
    fit = fit_anova(x, np.column_stack([x[:, 0], 3 + rng.normal(size=(300, 8))]))
    assert_allclose(fit.shapley.iloc[0], [0.68, 0.32], atol=0.05)
    for table in (fit.first_order, fit.total_order, fit.shapley):
        assert_allclose(table.iloc[1:], 0, atol=0.06)


def test_rounding_singles_out_no_pair_of_an_additive_fit():
    rng = np.random.default_rng(0)
    x = rng.random((300, 8))
    fit = fit_anova(x, 5 * x[:, 4] + rng.normal(scale=0.1, size=300), scale="raw", distributions=stats.uniform())
    assert not fit.pair_interval[1].any()
    noise = fit_anova(x[:12, :2], rng.normal(size=(12, 20)), scale="raw", distributions=stats.uniform())
    flat = noise.total_order.max(axis=1) == 0
    assert flat.any() and not noise.pair_interval[1][flat.to_numpy()].any()
