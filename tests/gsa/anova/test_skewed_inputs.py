"""Noisy sums of inputs that are skewed or mostly zero. The true shares are the variances of the terms."""

import numpy as np
import pytest

import gsa
from gsa.draws.folds import RowGroups

INPUTS = {
    "lognormal": lambda z: np.exp(1.5 * z),
    "mostly zero": lambda z: np.maximum(z - 1.3, 0),
    "rarely not zero": lambda z: np.maximum(z - 2, 0),
}


def table(name, rows, inputs, seed, correlation=0.0):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(rows, inputs))
    z[:, 1] = correlation * z[:, 0] + np.sqrt(1 - correlation**2) * z[:, 1]
    x = INPUTS[name](z)
    u = (x - x.mean(axis=0)) / x.std(axis=0)
    return x, u[:, 0] - np.tanh(u[:, 1]) + 0.3 * rng.normal(size=rows)


@pytest.mark.parametrize(
    ("name", "rows", "inputs", "seed"),
    [("lognormal", 300, 3, 3), ("lognormal", 1500, 6, 3), ("mostly zero", 1500, 3, 2), ("rarely not zero", 1500, 6, 1)],
)
def test_a_heavy_tailed_sum_gets_no_interactions_from_logs(name, rows, inputs, seed):
    x, y = table(name, rows, inputs, seed)
    fit = gsa.fit_anova(x, y)
    assert fit.first_order.iloc[0, 0] == pytest.approx(1 / y.var(), abs=0.06)
    assert fit.r2.iloc[0] == pytest.approx(1 - 0.09 / y.var(), abs=0.05)


@pytest.mark.parametrize("method", ["sparse", "ssanova"])
@pytest.mark.parametrize(("inputs", "correlation"), [(2, 0.0), (2, 0.8), (3, 0.8)])
def test_inputs_that_are_mostly_zero_are_an_ordinary_sample(method, inputs, correlation):
    x, y = table("mostly zero", 1500, inputs, 1, correlation)
    fit = gsa.fit_anova(x, y, method=method)
    assert np.std(fit.predict(x).to_numpy()[:, 0] - y) == pytest.approx(0.3, abs=0.02)
    assert fit.r2.iloc[0] == pytest.approx(1 - 0.09 / y.var(), abs=0.03)
    assert fit.shapley.iloc[0, 0] > 0.6


def test_only_the_rows_of_zeros_are_separate_draws_among_repeats():
    x = table("mostly zero", 1000, 2, 0)[0].repeat(2, axis=0)
    rows = np.arange(len(x))
    assert np.array_equal(RowGroups.of(x).draw, np.where(x.any(axis=1), rows // 2 * 2, rows))
