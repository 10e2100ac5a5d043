"""Inputs that are mostly zero, and counts with a lone top value, against the variances of an output's own terms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gsa


def assert_is_additive(x, terms):
    fit = gsa.fit_anova(x, terms.sum(axis=1), independent=True)
    shares = terms.var(axis=0) / terms.var(axis=0).sum()
    assert_allclose([fit.first_order.iloc[0], fit.total_order.iloc[0]], [shares, shares], atol=0.03)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(("share", "rows", "seed"), [(0.1, 1500, 21), (0.1, 1500, 0), (0.2, 1500, 7), (0.1, 300, 26)])
def test_a_sum_of_mostly_zero_inputs_has_no_interactions(share, rows, seed):
    rng = np.random.default_rng(seed)
    x = rng.exponential(size=(rows, 3)) * (rng.random((rows, 3)) < share)
    assert_is_additive(x, np.c_[np.log1p(x[:, 0]), np.sqrt(x[:, 1]), np.tanh(x[:, 2])])


@pytest.mark.parametrize("seed", [3, 4, 5])
def test_a_rare_count_is_not_extrapolated_to_its_top_value(seed):
    rng = np.random.default_rng([5, seed])
    x = (1.0 + rng.poisson(2, (1000, 4))) * (rng.random((1000, 4)) < 0.05)
    assert_is_additive(x, np.c_[x[:, 0] / (1 + x[:, 0]), np.sqrt(x[:, 1]) / 2, np.sin(x[:, 2]) / 2, 0 * x[:, 3]])


def test_a_true_product_of_mostly_zero_inputs_is_kept():
    rng = np.random.default_rng(0)
    x = rng.random((3000, 2)) * (rng.random((3000, 2)) < 0.3)
    fit = gsa.fit_anova(x, x.prod(axis=1))
    (a, b), (mean_a, mean_b) = x.var(axis=0), x.mean(axis=0)
    first = np.array([a * mean_b**2, b * mean_a**2])
    assert_allclose(fit.first_order.iloc[0], first / (first.sum() + a * b), atol=0.01)


@pytest.mark.parametrize(
    ("censored", "term"), [(lambda a: a.clip(0), np.sign), (lambda a: (a > 0) * (a + 5), np.sin)], ids=["jump", "gap"]
)
def test_a_dependent_input_keeps_its_effect_beside_a_point_mass(censored, term):
    rng = np.random.default_rng(3)
    x = rng.normal(size=(1000, 3))
    x[:, 0], x[:, 1] = censored(x[:, 0]), 0.7 * x[:, 0] + 0.51**0.5 * x[:, 1]
    y = term(x[:, 0]) + x[:, 1] + x[:, 2] + 0.02 * rng.normal(size=1000)
    assert gsa.fit_anova(x, y).structural.iloc[0, 0] == pytest.approx(term(x[:, 0]).var() / y.var(), abs=0.01)


@pytest.mark.parametrize("seed", [0, 5])
def test_the_curve_of_a_long_tailed_count_reaches_its_top_value(seed):
    x = np.random.default_rng(seed).normal(size=(1000, 3))
    x[:, 0] = np.floor(np.exp(x[:, 0]))
    curve = gsa.fit_anova(x, np.log1p(x[:, 0]) + x[:, 1] + x[:, 2]).main_effects().isel(output=0, input=0)
    assert_allclose(curve["effect"], np.log1p(curve["x"]) - np.log1p(x[:, 0]).mean(), atol=0.1)


def test_a_band_allows_for_drawn_levels_but_not_for_planned_ones():
    a = np.tile(np.linspace(-1, 1, 500), 2)
    planned, drawn = np.repeat([-1.0, 1.0], 500), np.random.default_rng(0).choice([-1.0, 1.0], 1000)
    errors = [gsa.fit_anova(np.c_[a, b], a * b).main_effects()["sd"][0, 0].mean() for b in (planned, drawn)]
    assert_allclose(errors, [0, np.sqrt(1 / 3 / 1000)], atol=0.002)
