"""The filter on random systems, against statsmodels and against the joint normal distribution of all the data."""

import numpy as np
import pytest
from scipy.linalg import solve_discrete_are, solve_discrete_lyapunov
from scipy.stats import norm
from statsmodels.tsa.statespace.kalman_filter import KalmanFilter

from dsge.likelihood import kalman
from dsge.likelihood.kalman import StateSpaceBatch, log_likelihood, run_filter


def random_systems(rng, draws=6, states=4, observed=2, shocks=3, errors=0.3, root=0.9):
    """The last observed variable is also a state, if there is one, and some columns are zero in some draws."""
    variables = states + observed
    transition = rng.normal(size=(draws, variables, states)) * (rng.random((draws, variables, states)) < 0.7)
    transition[:, :states] += np.eye(states)
    if states:
        transition[:, :states] *= root / np.abs(np.linalg.eigvals(transition[:, :states])).max(axis=1)[:, None, None]
    Q, H = (f @ f.mT for f in (rng.normal(size=(draws, size, size + 2)) for size in (shocks, observed)))
    impact, trend = rng.normal(size=(draws, variables, shocks)), rng.normal(size=(draws, 2, observed)) * [[1], [0.05]]
    rows = np.arange(states, variables)
    rows[-1] = 0
    return StateSpaceBatch(np.dstack([transition, impact]), Q, errors * H, trend, rows, np.arange(states))


def reference(systems, draw, data, start):
    """statsmodels' filter, with every variable as a state. `start(A, W, Z, H)` is the first covariance."""
    transition, impact = np.hsplit(systems.policy[draw], [len(systems.states)])
    variables = len(transition)
    A, Z, H = np.zeros((variables, variables)), np.eye(variables)[systems.observed], systems.error_covariance[draw]
    A[:, systems.states] = transition
    W = impact @ systems.shock_covariance[draw] @ impact.T
    model = KalmanFilter(len(Z), variables, tolerance=0, design=Z, obs_cov=H, transition=A, state_cov=W)
    model["selection"] = np.eye(variables)
    model.bind(data - systems.trend[draw, 0] - np.outer(np.arange(len(data)), systems.trend[draw, 1]))
    model.initialize_known(np.zeros(variables), start(A, W, Z, H))
    return model.filter()


STARTS = {
    1: lambda A, W, Z, H: solve_discrete_lyapunov(A, W),
    2: lambda A, W, Z, H: 10 * np.eye(len(A)),
    4: lambda A, W, Z, H: solve_discrete_are(A.T, Z.T, W, H),
}


def with_gaps(data, rng):
    data[:8][rng.random(data[:8].shape) < 0.3] = np.nan
    data[-20], data[-3:, 0] = np.nan, np.nan
    return data


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("lik_init", STARTS)
@pytest.mark.parametrize(("states", "observed", "shocks"), [(4, 2, 3), (1, 1, 1), (0, 2, 2), (9, 5, 2), (2, 6, 7)])
def test_log_likelihood_is_statsmodels(states, observed, shocks, lik_init, gaps):
    rng = np.random.default_rng(states)
    systems, data = random_systems(rng, 6, states, observed, shocks), rng.normal(size=(90, observed))
    data = with_gaps(data, rng) if gaps else data
    expected = [reference(systems, draw, data, STARTS[lik_init]).llf_obs[2:].sum() for draw in range(6)]
    np.testing.assert_allclose(log_likelihood(systems, data, 2, lik_init), expected, rtol=1e-8)


@pytest.mark.parametrize("root", [0.99, 1 - 2e-6])
def test_persistent_states_without_measurement_error(root):
    rng = np.random.default_rng(0)
    systems, data = random_systems(rng, 12, errors=0, shocks=2, root=root), rng.normal(size=(200, 2))
    expected = [reference(systems, draw, data, STARTS[1]).llf for draw in range(12)]
    np.testing.assert_allclose(log_likelihood(systems, data), expected, rtol=1e-6)


def test_tracked_variables_are_statsmodels():
    rng = np.random.default_rng(1)
    systems, data = random_systems(rng), with_gaps(rng.normal(size=(40, 2)), rng)
    found, expected = run_filter(systems, data, tracked=np.array([5, 1])), reference(systems, 5, data, STARTS[1])
    np.testing.assert_allclose(found.updated[5], expected.filtered_state[[5, 1]].T, atol=1e-8)
    np.testing.assert_allclose(found.predicted[5], expected.predicted_state[[5, 1], :-1].T, atol=1e-8)


def test_the_diffuse_start_is_the_limit_of_a_wide_one():
    """A level and its slope are two unit roots. Correlated errors and gaps fall within the diffuse periods."""
    rng, wide = np.random.default_rng(2), 1e7
    systems, data = random_systems(rng, states=4), with_gaps(rng.normal(size=(40, 2)), rng)
    systems.policy[:, :4, :4] = [[1, 1, 0, 0], [0, 1, 0, 0], [0, 0, 0.5, 0.2], [0, 0, 0, -0.3]]
    data[0] = [0.3, np.nan]

    def start(A, W, Z, H):
        before = np.diag([wide, wide, 0, 0, 0, 0])
        before[2:4, 2:4] = solve_discrete_lyapunov(A[2:4, 2:4], W[2:4, 2:4])
        return A @ before @ A.T + W

    expected = [reference(systems, draw, data, start).llf + np.log(wide) for draw in range(6)]
    np.testing.assert_allclose(log_likelihood(systems, data, 0, 3), expected, atol=1e-3)


def test_ten_on_unit_roots_and_unconditional_on_the_rest():
    """x is a random walk and y = 0.5 y(-1) + u, so that Var y = 4/3."""
    one, rows = np.eye(2)[None], np.arange(2)
    systems = StateSpaceBatch(np.dstack([one * [1, 0.5], one]), one, 0 * one, np.zeros((1, 2, 2)), rows, rows)
    expected = norm.logpdf([1, 2, 3 - 1, 4 - 0.5 * 2], scale=np.sqrt([10, 4 / 3, 1, 1])).sum()
    assert log_likelihood(systems, np.array([[1.0, 2], [3, 4]]), 0, 5) == pytest.approx(expected)


@pytest.mark.parametrize("scale", [1, 1e-7, 1e7])
def test_a_series_that_the_others_imply_adds_nothing_in_any_units(scale):
    """x = 0.5 x(-1) + e is seen three times: as x, as 3 x and as x(-1)."""
    x, one = np.random.default_rng(3).normal(size=21) * scale, np.ones((1, 1, 1))
    policy = np.array([[[0.5, 1], [1.5, 3], [1, 0]]])
    rows = np.arange(3)
    systems = StateSpaceBatch(policy, one * scale**2, np.zeros((1, 3, 3)), np.zeros((1, 2, 3)), rows, rows[:1])
    expected = norm.logpdf(x[1:], 0.5 * x[:-1], scale).sum() + norm.logpdf(x[0], 0, scale * np.sqrt(4 / 3))
    assert log_likelihood(systems, np.column_stack([x[1:], 3 * x[1:], x[:-1]])) == pytest.approx(expected)


@pytest.mark.parametrize(("lik_init", "gaps"), [(1, False), (1, True), (2, False), (3, True)])
def test_a_draws_bits_do_not_depend_on_its_batch(lik_init, gaps):
    rng = np.random.default_rng(4)
    systems, data = random_systems(rng, draws=11, states=6), rng.normal(size=(120, 2))
    data = with_gaps(data, rng) if gaps else data
    if lik_init == 3:
        systems.policy[::3, :6, :6] /= 0.9
    alone = [log_likelihood(systems.take(np.arange(11) == draw), data, 0, lik_init)[0] for draw in range(11)]
    assert log_likelihood(systems, data, 0, lik_init).tolist() == alone


def revealing_systems(rng, draws, zero, states=9, observed=6):
    """As many shocks as series, in very unlike units. An error in the states dies out at the rate `zero`, or grows."""
    M, R = np.zeros((draws, states + observed, states)), rng.normal(size=(draws, states + observed, observed))
    A = np.linalg.qr(rng.normal(size=(draws, states, states)))[0] * np.r_[np.ones(states - 1), 0] * 0.5
    A[:, 0], A[:, :, 0] = 0, 0
    A[:, 0, 0] = zero
    R[:, :states] *= 0.1
    R[:, 0], R[:, states:] = np.eye(observed)[0], np.eye(observed)
    M[:, states:, 1:] = 0.2 * rng.normal(size=(draws, observed, states - 1))
    M[:, states, 0] = -np.asarray(zero)
    M[:, :states] = A + R[:, :states] @ M[:, states:]
    units = np.r_[10.0 ** rng.uniform(-2, 2, states), np.ones(observed)][:, None]
    Q, trend = np.tile(np.eye(observed) + 0.3, (draws, 1, 1)), rng.normal(size=(draws, 2, observed)) * [[1], [0.01]]
    rows = np.arange(states + observed)
    policy = np.dstack([M / units[:states].T, R]) * units
    return StateSpaceBatch(policy, Q, 0 * Q, trend, rows[states:], rows[:states])


@pytest.mark.parametrize(("lik_init", "presample", "gaps"), [(1, 0, False), (1, 3, True), (2, 4, False)])
@pytest.mark.parametrize("periods", [127, 129, 150])
def test_the_augmented_filter_alone_is_statsmodels(monkeypatch, periods, lik_init, presample, gaps):
    rng = np.random.default_rng(periods)
    systems, data = revealing_systems(rng, 3, [0.3, 1, -0.99]), rng.normal(size=(periods, 6))
    data[:9, 1] = np.nan if gaps else 0
    monkeypatch.setattr(kalman, "_CALL_COST", -np.inf)
    for slower in "chandrasekhar", "riccati":
        monkeypatch.setattr(kalman, slower, None)
    expected = [reference(systems, draw, data, STARTS[lik_init]).llf_obs[presample:].sum() for draw in range(3)]
    np.testing.assert_allclose(log_likelihood(systems, data, presample, lik_init), expected, rtol=1e-9)


@pytest.mark.parametrize("lik_init", [1, 2])
def test_shocks_that_are_not_invertible_in_some_draws_of_a_batch(lik_init):
    rng, zeros = np.random.default_rng(5), [0.5, 1.01, 1.03, 1.05, 0.9, 1.08, 1.12, 1.5, 0.2, 2.5, 1]
    systems, data = revealing_systems(rng, 11, zeros), rng.normal(size=(200, 6))
    found = log_likelihood(systems, data, 0, lik_init)
    expected = [reference(systems, draw, data, STARTS[lik_init]).llf for draw in range(11)]
    np.testing.assert_allclose(found, expected, rtol=1e-8)
    assert found.tolist() == [log_likelihood(systems.take(np.arange(11) == k), data, 0, lik_init)[0] for k in range(11)]
