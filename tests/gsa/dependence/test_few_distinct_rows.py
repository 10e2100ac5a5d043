"""Tables with few rows, or with few scenarios that are each run many times."""

import numpy as np
import pytest
from scipy.stats import qmc

import gsa
from gsa.draws import independence
from gsa.draws.folds import RowGroups


def is_dependent(x):
    return independence.is_dependent(RowGroups.of(x))


@pytest.mark.parametrize(("rows", "inputs"), [(30, 3), (40, 6)])
def test_a_strong_correlation_is_seen_in_few_rows(rows, inputs):
    for seed in range(10):
        x = np.random.default_rng(seed).normal(size=(rows, inputs))
        x[:, 1] = 0.9 * x[:, 0] + np.sqrt(0.19) * x[:, 1]
        assert is_dependent(x)


@pytest.mark.parametrize("rows", [10, 20, 40])
def test_few_independent_rows_seldom_raise_an_alarm(rows):
    rng = np.random.default_rng(0)
    assert sum(is_dependent(rng.normal(size=(rows, 5))) for _ in range(500)) <= 3


@pytest.mark.parametrize("count", [12, 30])
def test_noise_by_scenario_has_no_drivers_in_any_order_of_the_rows(count):
    rng = np.random.default_rng(0)
    scenario = rng.permutation(np.repeat(np.arange(count), 10))
    x = np.column_stack([rng.random((count, 4))[scenario], rng.random(len(scenario))])
    assert len(set(zip(scenario, RowGroups.of(x).folds, strict=True))) == count
    fit = gsa.fit_anova(x, rng.normal(size=count)[scenario])
    assert fit.r2.item() < 0.2
    assert fit.shapley_interval[0].to_numpy().max() < 0.02
    assert not fit.dependent and fit.first_order_interval[0].to_numpy().max() < 0.02


def test_the_levels_of_a_grid_are_not_scenarios():
    x = np.random.default_rng(0).permutation(np.indices((25, 25)).reshape(2, -1).T)
    folds = RowGroups.of(x).folds
    assert all(len(set(folds[column == 0])) > 1 for column in x.T)


def test_noise_by_scenario_gets_no_first_order_index_of_one_under_dependent_inputs():
    rng = np.random.default_rng(0)
    scenario, free = rng.permutation(np.repeat(np.arange(12), 10)), rng.random(120)
    x = np.column_stack([rng.random((12, 3))[scenario], free, free + rng.normal(scale=0.1, size=120)])
    fit = gsa.fit_anova(x, rng.normal(size=12)[scenario])
    assert fit.dependent and fit.first_order.to_numpy().max() < 0.6


@pytest.mark.parametrize(("count", "free", "jitter"), [(30, 0, 1e-4), (30, 1, 1e-4), (150, 0, 1e-3), (40, 0, 1e-9)])
def test_near_repeats_that_share_their_noise_are_not_explained(count, free, jitter):
    rng = np.random.default_rng(0)
    draw = rng.permutation(np.repeat(np.arange(count), 6))
    x = rng.random((count, 4))[draw] + rng.normal(scale=jitter, size=(len(draw), 4))
    x = np.column_stack([x, rng.random((len(draw), free))])
    assert len(set(zip(draw, RowGroups.of(x).folds, strict=True))) == count
    fit = gsa.fit_anova(x, rng.normal(size=count)[draw])
    assert fit.r2.item() < 0.2 and not fit.dependent


@pytest.mark.parametrize(
    ("count", "size", "inputs", "free", "jitter"),
    [(30, 6, 4, 0, 0.01), (30, 6, 4, 0, 0.03), (30, 6, 4, 2, 0.015), (60, 4, 10, 0, 0.08), (100, 6, 2, 0, 0.007)],
)
def test_loose_clusters_that_share_their_noise_are_not_explained(count, size, inputs, free, jitter):
    """The true R2 on new clusters is 0, and so is every index."""
    rng = np.random.default_rng(1)
    draw = rng.permutation(np.repeat(np.arange(count), size))
    x = rng.random((count, inputs))[draw] + rng.normal(scale=jitter, size=(len(draw), inputs))
    fit = gsa.fit_anova(np.column_stack([x, rng.random((len(draw), free))]), rng.normal(size=count)[draw])
    assert fit.r2.item() < 0.15
    assert max(fit.shapley_interval[0].max(axis=None), fit.first_order_interval[0].max(axis=None)) < 0.02


def test_loose_clusters_keep_a_true_effect():
    rng = np.random.default_rng(0)
    draw = rng.permutation(np.repeat(np.arange(100), 5))
    x = rng.normal(size=(100, 4))[draw] + rng.normal(scale=0.1, size=(500, 4))
    fit = gsa.fit_anova(x, x[:, 0] + rng.normal(size=100)[draw])
    lower, upper = (each.to_numpy()[0] for each in fit.first_order_interval)
    assert 0.2 < lower[0] < 0.5 < upper[0] and lower[1:].max() < 0.01
    assert fit.r2.item() == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize("count", [20, 5000])
def test_large_and_small_clusters_are_found_in_a_long_table(count):
    rng = np.random.default_rng(0)
    draw = rng.permutation(np.arange(10_000) % count)
    folds = RowGroups.of(rng.random((count, 8))[draw] + rng.normal(scale=0.02, size=(len(draw), 8))).folds
    assert len(set(zip(draw, folds, strict=True))) <= 1.05 * count


@pytest.mark.parametrize("inputs", [1, 2, 3, 5])
@pytest.mark.parametrize("rows", [20, 300, 5000])
def test_dense_skewed_or_collinear_rows_are_not_near_repeats(rows, inputs):
    for seed in range(5):
        u = np.random.default_rng(seed).random((rows, inputs))
        for x in u, 1e12**u, u[:, :1] + 1e-6 * u, u.cumsum(axis=0), (u > 0.5) + 1e-3 * u[:, :1] * (inputs < 3):
            assert np.array_equal(RowGroups.of(x).draw, np.arange(rows))


@pytest.mark.parametrize(("rows", "inputs"), [(128, 12), (256, 20), (1024, 12), (1024, 20), (4096, 36)])
def test_the_close_pairs_of_quasi_random_samples_are_not_near_repeats(rows, inputs):
    for engine in qmc.Sobol, qmc.Halton:
        for scramble in True, False:
            assert len(set(RowGroups.of(engine(inputs, scramble=scramble, rng=0).random(rows)).scenario)) == rows


@pytest.mark.parametrize("order", [1, 6])
@pytest.mark.parametrize(("rho", "rows"), [(0.6, 60), (0.9, 20), (0.12, 1000)])
def test_intervals_hold_a_correlation_that_the_test_overlooks(rho, rows, order):
    covariance, slopes = np.array([[1, rho, 0], [rho, 1, 0], [0, 0, 1]]), np.array([2, -2, 1.5])
    variance = slopes @ covariance @ slopes
    truth = (covariance @ slopes) ** 2 / variance, slopes**2 / np.diag(np.linalg.inv(covariance)) / variance
    covered = []
    for x in np.random.default_rng(0).multivariate_normal(np.zeros(3), covariance, (12, rows)):
        fit = gsa.fit_anova(x, x @ slopes, order=order)
        for (lower, upper), true in zip((fit.first_order_interval, fit.total_order_interval), truth, strict=True):
            covered.append((lower.to_numpy() <= true) & (true <= upper.to_numpy()))
    assert np.mean(covered) >= 0.9


@pytest.mark.parametrize(("levels", "count"), [([7] * 6, 50), ([11] * 4, 40), ([30] * 3, 100), ([2, 3, 9, 9, 9], 40)])
def test_repeats_of_rounded_rows_that_share_their_noise_are_not_explained(levels, count):
    rng = np.random.default_rng(0)
    draw = rng.permutation(np.repeat(np.arange(count), 8))
    x = rng.integers(levels, size=(count, len(levels)))[draw]
    assert len(set(zip(draw, RowGroups.of(x).folds, strict=True))) == count
    fit = gsa.fit_anova(x, rng.normal(size=count)[draw])
    assert fit.r2.item() < 0.2
    assert fit.shapley_interval[0].to_numpy().max() < 0.02 and fit.first_order_interval[0].to_numpy().max() < 0.1


@pytest.mark.parametrize("rows", [100, 3000])
def test_rows_of_levels_that_coincide_by_chance_or_by_design_are_not_repeats(rows):
    rng = np.random.default_rng(0)
    levels, halves = rng.integers(5, size=(rows, 3)), rng.integers(2, size=(rows, 6))
    correlated = np.digitize(rng.normal(size=(rows, 1)) + 0.5 * rng.normal(size=(rows, 4)), [-1.5, -0.5, 0.5, 1.5])
    fraction, indicators = np.column_stack([halves, halves.sum(axis=1) % 2]), np.eye(30)[rng.integers(30, size=rows)]
    for x in levels, levels[:, [0, 0, 1, 2]], correlated, fraction, indicators:
        assert np.array_equal(RowGroups.of(x).draw, np.arange(rows))


POINT_MASSES = {
    "censored": lambda z: np.maximum(z, 0),
    "mostly zero": lambda z: np.maximum(z, 0.8),
    "counts": lambda z: np.floor(np.exp(1.5 * z)),
}


@pytest.mark.parametrize("name", POINT_MASSES)
@pytest.mark.parametrize(("rows", "inputs"), [(300, 3), (1000, 2), (5000, 8)])
def test_a_point_mass_is_not_a_repeated_draw(name, rows, inputs):
    z = np.random.default_rng(0).normal(size=(rows, inputs))
    assert not independence.is_dependent(RowGroups.of(POINT_MASSES[name](z)))
    z[:, 1] = 0.8 * z[:, 0] + 0.6 * z[:, 1]
    assert independence.is_dependent(RowGroups.of(POINT_MASSES[name](z)))


def test_inputs_that_are_switched_off_together_are_dependent():
    rng = np.random.default_rng(0)
    x = rng.random((1000, 3))
    x[rng.random(1000) < 0.2, :2] = 0
    assert independence.is_dependent(RowGroups.of(x))


@pytest.mark.parametrize("inputs", [2, 4])
def test_so_are_those_that_are_seldom_switched_off(inputs):
    rng = np.random.default_rng(0)
    x = rng.random((2000, inputs))
    x[rng.random(2000) < 0.07, :2] = 0
    assert independence.is_dependent(RowGroups.of(x))


@pytest.mark.parametrize("first", [np.sign, np.round, POINT_MASSES["censored"]])
@pytest.mark.parametrize("free_inputs", [0, 2])
@pytest.mark.parametrize("seed", range(3))
def test_repeats_count_once_in_an_input_with_few_levels_too(first, free_inputs, seed):
    def table(z):
        runs = np.repeat(np.column_stack([first(z[:, 0]), z[:, 1:]]), 20, axis=0)
        return RowGroups.of(np.column_stack([runs, rng.random((len(runs), free_inputs))]))

    rng = np.random.default_rng(seed)
    z = rng.normal(size=(150, 4))
    assert not independence.is_dependent(table(z))
    z[:, 1] = 0.8 * z[:, 0] + 0.6 * z[:, 1]
    assert independence.is_dependent(table(z))
