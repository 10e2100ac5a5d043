"""Indices measured on plain functions, against closed forms and against quadrature on a grid."""

import time

import numpy as np
import pytest
from scipy import stats

from gsa.indices.from_model import (
    Goal,
    Marginals,
    ModelFunction,
    Rows,
    bins,
    extend_pilot,
    measure,
    rounds,
    snapshots,
    tails,
)
from gsa.scales import Ranks

UNIT, NORMAL = stats.uniform(), stats.norm()


def measured(
    f, distributions, *, tolerance=0.02, seconds=600, batch=512, seed=0, logged=False, smoothing="gml", store=None
):
    """`f` takes the inputs' columns, and gives one output or a list of them."""

    def evaluate(x, outputs):
        return np.atleast_2d(f(*x.T)).T[:, outputs]

    rng, marginals = np.random.default_rng(seed), Marginals.of(distributions)
    x = marginals.ppf(rng.random((256, len(distributions))))
    first = Rows(x, evaluate(x, slice(None)))
    count = first.y.shape[1]
    function, deadline = ModelFunction(evaluate, batch, np.zeros(count)), time.monotonic() + seconds
    pilot = extend_pilot(function, marginals, first, int(max(0.4 / tolerance**2, 1000)), deadline, rng, quiet)
    goal = Goal(tolerance, deadline, np.full(count, logged), smoothing)
    return measure(function, marginals, pilot, np.arange(count), goal, rng, quiet, store)


def quiet(*_):
    pass


def on_grid(f, inputs, points=120, ranks=False):
    """First-order and total indices of uniform inputs given that f has a value, by the midpoint rule."""
    y = f(*np.meshgrid(*[(np.arange(points) + 0.5) / points] * inputs, indexing="ij"))
    known = np.isfinite(y)
    if ranks:
        y[known] = stats.rankdata(y[known])
    y = np.where(known, y - y[known].mean(), 0)

    def explained(axes):
        return np.sum(y.sum(axes) ** 2 / np.maximum(known.sum(axes), 1)) / np.sum(y**2)

    others = [tuple(set(range(inputs)) - {i}) for i in range(inputs)]
    return np.array([[explained(axes) for axes in others], [1 - explained(i) for i in range(inputs)]])


def ishigami(a, b, c):
    return np.sin(a) + 7 * np.sin(b) ** 2 + 0.1 * c**4 * np.sin(a)


ISHIGAMI_INPUTS = [stats.uniform(-np.pi, 2 * np.pi)] * 3
ISHIGAMI = np.array([[0.3139, 0.4424, 0], [0.5576, 0.4424, 0.2437]])


@pytest.mark.parametrize("tolerance", [0.05, 0.02, 0.005])
def test_the_tolerance_is_met_and_true(tolerance):
    found = measured(ishigami, ISHIGAMI_INPUTS, tolerance=tolerance)
    estimate, lower, upper = found.indices[:, :, 0].swapaxes(0, 1)
    assert found.scale.tolist() == ["level"]
    assert np.max(upper - lower) / 2 <= tolerance
    assert estimate == pytest.approx(ISHIGAMI, abs=1.5 * tolerance)


def failing(a, b, c):
    return np.where(a + b > 0.9, a * b + 0.3 * np.sin(3 * c) * (1 + a), np.nan)


def rarely_failing(a, b, c):
    return np.where(a + b > 0.2, 1 / (a + b) + c, np.nan)


def step(a, b, c):
    return (a + 0.5 * b > 0.8) + 0.3 * c


def zero_in_a_regime(a, b, c):
    return np.where(a > 0.6, b - c * a, 0)


@pytest.mark.parametrize("f", [failing, rarely_failing, step, zero_in_a_regime])
def test_intervals_cover_the_indices_given_success(f):
    runs = [measured(f, [UNIT] * 3, tolerance=0.03, seed=seed) for seed in range(10)]
    truths = {"level": on_grid(f, 3), "rank": on_grid(f, 3, ranks=True)}
    truth = np.array([truths[run.scale[0]] for run in runs])
    estimate, lower, upper = np.array([run.indices[:, :, 0] for run in runs]).transpose(2, 0, 1, 3)
    assert f is rarely_failing or {run.scale[0] for run in runs} == {"level"}
    assert np.mean((lower - 0.002 <= truth) & (truth <= upper + 0.002)) >= 0.9
    assert np.abs(np.mean(estimate - truth, axis=0)).max() < 0.01


def test_a_pole_gets_ranks_and_a_light_tail_keeps_its_levels():
    def pole(a, b, c):
        return (1 + c) / (a - 0.4 * b - 0.10001)

    found = measured(lambda a, b, c: [pole(a, b, c), np.exp(2 * c)], [UNIT] * 3)
    assert found.scale.tolist() == ["rank", "level"]
    assert found.indices[:, 0, 0] == pytest.approx(on_grid(pole, 3, ranks=True), abs=0.025)
    assert found.indices[:, 0, 1] == pytest.approx(np.array([[0, 0, 1], [0, 0, 1]]), abs=0.002)


def test_a_rare_pole_is_found_though_the_pilot_sample_shows_none():
    found = measured(lambda a, b, c: a + b + 2e-3 / (c - 0.5 * a), [UNIT] * 3, batch=2048)
    assert found.scale.tolist() == ["rank"]


@pytest.mark.parametrize("draws", [10**6, 4 * 10**6])
def test_redraws_of_outlying_rows_show_a_pole_by_the_chance_of_its_far_values(draws):
    # Each column has a Pareto tail, P(z > t) = chance (20 / t)^3. Only the draws beyond 4 are seen.
    chance, rng = np.array([1e-7, 2e-5]), np.random.default_rng(0)
    z = 20 * (chance / rng.random((draws, 2))) ** (1 / 3)
    extremes = tails.with_extremes(tails.no_extremes(2), z[z.max(axis=1) > 4])
    assert tails.has_pole_near_outliers(extremes, draws).tolist() == [False, True]


def test_a_skewed_product_stays_in_levels():
    # For exp(sum s_i x_i) with v_i = exp(s_i^2) - 1, the first-order index is v_i / (prod(1 + v) - 1).
    s = np.array([0.5, 0.35, 0.2, 0.1])
    v = np.expm1(s**2)
    found = measured(lambda *x: np.exp(s @ np.array(x)), [NORMAL] * 4)
    truth = np.array([v, v * np.prod(1 + v) / (1 + v)]) / (np.prod(1 + v) - 1)
    assert found.scale.tolist() == ["level"]
    assert found.indices[:, 0, 0] == pytest.approx(truth, abs=0.02)


def test_logs_make_a_product_additive_and_rise_with_a_negative_output():
    found = measured(lambda a, b: -np.exp(3 * a + b), [NORMAL] * 2, logged=True)
    assert found.scale.tolist() == ["log"]
    assert found.indices[:, 0, 0] == pytest.approx(np.array([[0.9, 0.1]] * 2), abs=0.005)
    assert found.curves[0, 0, 0] == pytest.approx(-3 * found.grid[0], abs=0.05, rel=0.03)


def test_an_input_that_is_not_used_gets_exactly_nothing_however_it_is_correlated():
    found = measured(lambda a, b: np.where(abs(a - b) < 0.2, a, np.nan), [UNIT] * 2)
    assert (
        not found.indices[:, :2, 0, 1].any()
        and found.indices[:, 2, 0, 1].max() < 0.001
        and not found.curves[:, 0, 1].any()
    )
    assert found.indices[0, 0, 0, 0] == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("offset", [0, 1e9])
def test_an_input_that_seldom_acts_is_not_taken_for_idle(offset):
    def f(a, b, c):
        return offset + a + 2 * (b > 0.925) * (c > 0.95)

    for seed in range(3):
        found = measured(f, [UNIT] * 3, seed=seed)
        truth = on_grid(f, 3, ranks=found.scale[0] == "rank")
        assert found.indices[:, 0, 0] == pytest.approx(truth, abs=0.025)


def test_outputs_with_other_gaps_have_their_own_distributions():
    found = measured(lambda a, b: [a + b, np.where(a < 0.5, a + b, np.nan)], [UNIT] * 2)
    assert found.indices[0, 0] == pytest.approx(np.array([[0.5, 0.5], [0.2, 0.8]]), abs=0.02)


@pytest.mark.parametrize("smoothing", ["gml", "gcv"])
def test_main_effects_lie_within_their_bands(smoothing):
    found = measured(lambda *x: [ishigami(*x), 1 - 2 * ishigami(*x)], ISHIGAMI_INPUTS, smoothing=smoothing)
    a, b, c = found.grid
    truth = np.array([(1 + 0.1 * np.pi**4 / 5) * np.sin(a), 7 * np.sin(b) ** 2 - 3.5, 0 * c])
    effects, errors = found.curves[:, 0]
    assert np.all(np.abs(effects - truth) < 4 * errors + 0.2) and errors.max() < 0.3
    assert found.curves[:, 1] == pytest.approx(np.array([-2 * effects, 2 * errors]), rel=1e-4)


CUTS = np.linspace(0.11, 0.87, 7)
SHARP = {
    "jump": lambda a, cut: 1.0 * (a > cut),
    "bump": lambda a, cut: 0.6 * np.exp(-(((a - cut) / 0.02) ** 2)),
    "spike": lambda a, cut: 0.7 * (abs(a - cut) < 0.002),
}


def with_sharp_effects(shape, **settings):
    """The measurement, and the first input's true share at each cut."""
    variances = np.array([SHARP[shape](np.linspace(0, 1, 200_001), cut).var() for cut in CUTS])
    found = measured(lambda a, b: [SHARP[shape](a, cut) + 0.5 * b for cut in CUTS], [UNIT] * 2, **settings)
    return found, variances / (variances + 0.25 / 12)


@pytest.mark.parametrize("shape", SHARP)
@pytest.mark.parametrize("batch", [64, 512], ids=["from 32 bins", "from 128 bins"])
def test_a_sharp_main_effect_is_resolved(shape, batch):
    found, true = with_sharp_effects(shape, batch=batch)
    estimate, lower, upper = found.in_levels[0, :, :, 0]
    assert set(found.scale) == {"level"}
    assert np.abs(estimate - true).max() < 0.008
    assert ((lower <= true) & (true <= upper) & (upper - estimate <= 0.02)).all()


@pytest.mark.parametrize("cause", ["no time", "no memory", "no time for the narrower bins"])
def test_the_interval_allows_for_a_jump_that_is_not_resolved(cause, monkeypatch):
    if cause == "no memory":
        monkeypatch.setattr(bins, "_MOST_BINS", 32)
    if cause == "no time for the narrower bins":
        monkeypatch.setattr(rounds._OutputGroup, "_is_late", lambda group: group.has_divided)
    monkeypatch.setattr(bins, "_FIRST_CELLS", 0)
    found, true = with_sharp_effects("jump", seconds=0 if cause == "no time" else 600)
    estimate, lower, upper = found.in_levels[0, :, :, 0]
    assert (true - estimate).max() > 0.02
    assert ((lower <= true) & (true <= upper) & (upper - lower < 0.2)).all()


def test_a_run_resumes_with_the_same_bits_after_its_bins_were_divided(monkeypatch):
    class Kept(list):
        def get(self, _):
            return self[-1] if self else None

        def put(self, _, tree):
            self.append(tree.copy(deep=True))

    monkeypatch.setattr(snapshots, "SECONDS", 0)
    whole, _ = with_sharp_effects("jump", store=(kept := Kept()))
    divided = [tree for tree in kept if tree["bins0.counts"].shape[2] > 128]
    resumed, _ = with_sharp_effects("jump", store=Kept(divided[:1]))
    assert divided and np.array_equal(whole.indices, resumed.indices) and np.array_equal(whole.curves, resumed.curves)


def test_without_time_there_is_one_round_with_honest_intervals():
    found = measured(ishigami, ISHIGAMI_INPUTS, tolerance=0.004, seconds=0, batch=64)
    _, lower, upper = found.indices[:, :, 0].swapaxes(0, 1)
    assert np.max(upper - lower) > 0.02 and found.evaluations < 2000
    assert np.all((lower - 0.02 <= ISHIGAMI) & (upper + 0.02 >= ISHIGAMI))


def test_idle_inputs_of_a_costly_function_are_screened_out_together():
    def f(*x):
        return x[0] + x[1] + 0.35 * np.sin(2 * x[0] * x[2]) + 0.003 * np.sum(x[3:], axis=0) + 0.5 * x[2]

    found = measured(f, [stats.uniform(-1, 2)] * 120, batch=16)
    truth = on_grid(lambda *u: f(*(2 * np.array(u) - 1), 0 * u[0]), 3)
    assert found.indices[:, 0, 0, :3] == pytest.approx(truth, abs=0.025)
    assert found.indices[1, 2, 0, 3:].max() < 0.04
    assert found.evaluations < 120 * 64


def test_ranks_are_scipys_with_ties_and_gaps():
    rng = np.random.default_rng(0)
    y = np.column_stack([rng.standard_cauchy(4000), rng.integers(0, 4, 4000), np.maximum(rng.normal(size=4000), 0)])
    y[::7, 0] = np.nan
    expected = (stats.rankdata(y, axis=0, nan_policy="omit") - 0.5) / np.isfinite(y).sum(axis=0)
    assert Ranks.of(y)(y) == pytest.approx(expected, abs=0.012, nan_ok=True)
