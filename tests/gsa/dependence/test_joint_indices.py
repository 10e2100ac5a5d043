from itertools import permutations

import numpy as np
import pytest
from scipy.signal import lfilter

from gsa import fit_anova
from gsa.indices.dependent import joint_indices


def analyse(x, function, **options):
    def predict(x):
        return function(x).reshape(len(x), -1)

    return joint_indices(x, predict(x), predict, np.zeros(predict(x).shape[1]), **options)


def values(result):
    return np.array([result["first_order"][0][0], result["total_order"][0][0], result["shapley"][0][0]])


def from_closed_indices(closed, d):
    """First-order, total and Shapley by their definitions, from closed(S) = Var E[Y | S] / Var Y."""
    orders = list(permutations(range(d)))
    steps = [[closed(o[: o.index(i) + 1]) - closed(o[: o.index(i)]) for i in range(d)] for o in orders]
    total = [1 - closed(set(range(d)) - {i}) for i in range(d)]
    return np.array([[closed([i]) for i in range(d)], total, np.mean(steps, axis=0)])


def gaussian_closed(covariance, slopes):
    def closed(inputs):
        inputs = np.array(list(inputs), dtype=int)
        cross = (covariance @ slopes)[inputs]
        return cross @ np.linalg.solve(covariance[np.ix_(inputs, inputs)], cross) / (slopes @ covariance @ slopes)

    return closed


def grid_closed(density, function, lower, upper, d, points=60):
    axis = lower + (upper - lower) * (np.arange(points) + 0.5) / points
    grid = np.stack(np.meshgrid(*[axis] * d, indexing="ij"), axis=-1)
    mass = density(grid) + 1e-200
    f = function(grid) - np.average(function(grid), weights=mass)

    def closed(inputs):
        others = tuple(set(range(d)) - set(inputs))
        return np.sum((mass * f).sum(others) ** 2 / mass.sum(others)) / np.sum(mass * f**2)

    return closed


COVARIANCE = np.array([[1, 0.7, 0.2, 0], [0.7, 1, -0.3, 0], [0.2, -0.3, 1, 0.4], [0, 0, 0.4, 1]])
SLOPES = np.array([1.0, 0.0, 2.0, -1.0])


def gaussian_sample(n, seed=0):
    return np.random.default_rng(seed).multivariate_normal(np.zeros(4), COVARIANCE, n)


def test_two_correlated_normals():
    x = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], 2000)
    np.testing.assert_allclose(values(analyse(x, lambda x: x.sum(axis=1))).T, [[0.75, 0.25, 0.5]] * 2, atol=0.025)


def test_triangle_left_by_failed_runs():
    x = np.random.default_rng(0).random((4000, 2))
    x = x[x.sum(axis=1) < 1]
    expected = [[0, 0.75], [0.25, 1], [0.125, 0.875]]
    np.testing.assert_allclose(values(analyse(x, lambda x: x @ [1, 2])), expected, atol=0.025)


def test_gaussian_closed_forms_hold_through_skewed_margins_and_for_groups():
    closed = gaussian_closed(COVARIANCE, SLOPES)
    result = analyse(np.exp(gaussian_sample(4000)), lambda x: 1e9 + np.log(x) @ SLOPES, groups=[[0, 3], [1], [2]])
    np.testing.assert_allclose(values(result), from_closed_indices(closed, 4), atol=0.025)
    assert result["total_order"][0][0, 1] == 0
    np.testing.assert_allclose(result["group_first_order"][0][0], [closed([0, 3]), closed([1]), closed([2])], atol=0.02)
    expected = [1 - closed([1, 2]), 0, 1 - closed([0, 1, 3])]
    np.testing.assert_allclose(result["group_total_order"][0][0], expected, atol=0.02)


def test_product_of_correlated_normals():
    """Y = x1 x2 with correlation r has Var Y = 1 + r^2, E[Y | x1] = r x1^2, and Var[Y | x2] = (1 - r^2) x2^2."""
    result = analyse(gaussian_sample(8000)[:, :2], lambda x: x.prod(axis=1))
    np.testing.assert_allclose(values(result).T, [[0.98 / 1.49, 0.51 / 1.49, 0.5]] * 2, atol=0.04)


def curved(x):
    return x[..., 0] + 4 * (x[..., 1] - 0.5) ** 2 + x[..., 0] * x[..., 2]


@pytest.mark.parametrize(
    "inside",
    [lambda x: x.sum(axis=-1) < 1.2, lambda x: np.abs(np.hypot(x[..., 0] - 0.5, x[..., 1] - 0.5) - 0.4) < 0.1],
    ids=["simplex", "ring"],
)
def test_regions_against_integration_on_a_grid(inside):
    x = np.random.default_rng(0).random((10_000, 3))
    expected = from_closed_indices(grid_closed(inside, curved, 0, 1, 3), 3)
    np.testing.assert_allclose(values(analyse(x[inside(x)], curved)), expected, atol=0.035)


@pytest.mark.parametrize("seed", range(3))
def test_intervals_hold_the_bias_at_a_sharp_step(seed):
    """Two squares meet at a corner. x2 tells only which one x1 is in, and so three quarters of its variance."""
    rng = np.random.default_rng(seed)
    found = analyse((rng.random((4000, 2)) + rng.integers(2, size=(4000, 1))) / 2, lambda x: x[:, 0])
    for name, true in ("first_order", [1, 0.75]), ("total_order", [0.25, 0]), ("shapley", [0.625, 0.375]):
        _, lower, upper = found[name][:, 0]
        assert np.all((lower - 1e-6 <= true) & (true <= upper + 1e-6) & (upper - lower < 0.1))


def test_two_modes_against_integration_on_a_grid():
    rng, mode = np.random.default_rng(0), np.array([4.0, 3.0, 0.0])
    x = rng.normal(size=(4000, 3)) + np.where(rng.random((4000, 1)) < 0.7, mode, -mode)

    def density(x):
        return sum(weight * np.exp(-np.sum((x - at) ** 2, axis=-1) / 2) for weight, at in [(7, mode), (3, -mode)])

    def function(x):
        return x[..., 0] - x[..., 1] + x[..., 0] * x[..., 2] / 4

    expected = from_closed_indices(grid_closed(density, function, -9, 9, 3), 3)
    np.testing.assert_allclose(values(analyse(x, function)), expected, atol=0.03)


@pytest.mark.parametrize("levels", [2, 6])
def test_a_category_that_shifts_another_input(levels):
    """With x = (s mod 2) + e / 2, Y = x has Var Y = 1/2, of which s explains half, and nothing once x is known."""
    rng = np.random.default_rng(0)
    s = rng.integers(levels, size=4000)
    result = analyse(np.column_stack([s, s % 2 + rng.normal(size=4000) / 2]), lambda x: x[:, 1])
    np.testing.assert_allclose(values(result), [[0.5, 1], [0, 0.5], [0.25, 0.75]], atol=0.03)


def test_inputs_that_add_up_to_one_have_no_total_effect():
    rng = np.random.default_rng(0)
    for x in (rng.dirichlet(np.ones(3), 2000), np.eye(3)[rng.integers(3, size=2000)]):
        assert analyse(x, lambda x: x @ [1, 2, 4])["total_order"][0].max() < 0.01


def test_a_curve_in_an_input_with_wild_outliers():
    a, b = np.random.default_rng(0).standard_cauchy((2, 4000))
    result = analyse(np.column_stack([a, a + b]), lambda x: np.tanh(x[:, 0]))
    assert result["first_order"][0][0, 0] == pytest.approx(1, abs=0.005)


def test_a_copied_input_shares_its_effect_and_a_constant_has_none():
    a, b = np.random.default_rng(0).normal(size=(2, 2000))
    result = analyse(np.column_stack([a, np.ones(2000), a, b]), lambda x: x.sum(axis=1) - x[:, 2])
    np.testing.assert_allclose(values(result), [[0.5, 0, 0.5, 0.5], [0, 0, 0, 0.5], [0.25, 0, 0.25, 0.5]], atol=0.04)


def test_noise_stays_in_the_denominator():
    x = gaussian_sample(4000)
    noise = np.random.default_rng(1).normal(size=4000) * np.std(x @ SLOPES)
    result = joint_indices(x, (x @ SLOPES + noise)[:, None], lambda x: (x @ SLOPES)[:, None], [0.5])
    np.testing.assert_allclose(
        values(result), from_closed_indices(gaussian_closed(COVARIANCE, SLOPES), 4) / 2, atol=0.03
    )
    assert result["shapley"][0].sum() == pytest.approx(0.5)


def test_upper_bounds_hold_an_interaction_that_the_fit_misses():
    """With Y = x1 + x3 x4, where x3 and x4 depend on nothing, x3 has a total of 1/2 and an effect of 1/4."""
    x = np.column_stack([gaussian_sample(1000)[:, :2], np.random.default_rng(1).normal(size=(1000, 2))])
    result = joint_indices(x, (x[:, 0] + x[:, 2] * x[:, 3])[:, None], lambda x: x[:, :1], [0.5], groups=[[2, 3]])
    assert result["total_order"][2][0, 2] >= 0.5 and result["shapley"][2][0, 2] >= 0.25
    assert min(result["group_first_order"][2].item(), result["group_total_order"][2].item()) >= 0.5


def test_indices_do_not_depend_on_the_other_outputs():
    x = gaussian_sample(400)
    others = np.column_stack([np.where(x[:, 0] > -1, x[:, 1], np.nan), np.exp(2 * x[:, 3])])
    alone, beside = fit_anova(x, curved(x)), fit_anova(x, np.column_stack([others, curved(x)]))
    for name in "first_order", "total_order", "shapley":
        np.testing.assert_allclose(beside.data[name][:, 2], alone.data[name][:, 0], atol=1e-6)


def test_a_table_sorted_by_an_input_keeps_its_indices():
    """With corr(a, b) = 0.9, c explains 1.5^2 / (0.8 + 1.5^2) of 2 a - 2 b + 1.5 c."""
    x = np.random.default_rng(0).multivariate_normal([0, 0, 0], [[1, 0.9, 0], [0.9, 1, 0], [0, 0, 1]], 2000)
    plain, ordered = (fit_anova(each, each @ [2, -2, 1.5]) for each in (x, x[x[:, 0].argsort()]))
    assert ordered.first_order.iloc[0, 2] == pytest.approx(0.738, abs=0.03)
    np.testing.assert_allclose(ordered.ranking, plain.ranking, atol=1e-4)


def test_intervals_cover_on_autocorrelated_draws():
    truth = from_closed_indices(gaussian_closed(COVARIANCE, SLOPES), 4)
    covered = []
    for seed in range(20):
        x = lfilter([0.6], [1, -0.8], gaussian_sample(600, seed), axis=0)
        result = analyse(x, lambda x: x @ SLOPES)
        lower, upper = np.array([result["first_order"], result["total_order"], result["shapley"]])[:, 1:, 0].swapaxes(
            0, 1
        )
        covered.append(((lower <= truth) & (truth <= upper))[truth > 0.01])
    assert 0.9 < np.mean(covered) < 0.995


def test_threads_do_not_change_the_bits(monkeypatch):
    results = []
    for threads in "12":
        monkeypatch.setenv("REDFORM_THREADS", threads)
        results.append(values(analyse(gaussian_sample(300), curved)))
    np.testing.assert_array_equal(*results)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("rows", "inputs"), [(8, 2), (12, 20), (70, 3), (40, 1)])
def test_tiny_samples_give_finite_shares(rows, inputs):
    x = np.random.default_rng(0).random((rows, inputs)).cumsum(axis=1)
    result = analyse(x, lambda x: np.column_stack([x[:, 0] ** 2, x[:, -1]]), groups=[range(inputs)])
    assert ((values(result) >= 0) & (values(result) <= 1)).all()
    np.testing.assert_allclose(result["group_first_order"][0], 1, atol=0.01)
