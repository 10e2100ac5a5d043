"""The sparse Newton direction, against LAPACK's dense solutions."""

import numpy as np
import pytest

from dsge.solver.plan import Pattern, triangular_blocks
from dsge.steady.direction import NewtonDirection


def directions(J, g):
    n, present = g.shape[1], (J != 0).any(axis=0)
    rows, columns = np.nonzero(present)
    pattern = Pattern(n, np.empty(0, int), 1, np.append(rows, np.arange(n)), np.append(columns, np.full(n, 2 * n)))
    direction, entries = NewtonDirection(pattern, triangular_blocks(pattern)), np.hstack([J[:, present], g])
    found = direction(entries)
    assert all(direction(entries[[k]]).tobytes() == found[k].tobytes() for k in range(len(J)))
    return found


def random_jacobians(rng, n):
    present = rng.random((n, n)) < rng.uniform(0.5, 3) / n
    present[rng.permutation(n), np.arange(n)] = True
    return rng.uniform(0.5, 2, (5, n, n)) * rng.choice([-1, 1], (5, n, n)) * present


@pytest.mark.parametrize("n", [1, 2, 3, 7, 31, 32, 33, 64, 65, 130])
def test_a_regular_system_in_any_units(n):
    rng = np.random.default_rng(n)
    J, g = random_jacobians(rng, n), rng.normal(size=(5, n))
    expected, rows, units = (
        -np.linalg.solve(J, g[..., None])[..., 0],
        10 ** rng.uniform(-9, 9, n),
        rng.uniform(1, 99, n),
    )
    found = directions(J * rows[:, None] * units, g * rows) * units
    np.testing.assert_allclose(found, expected, atol=1e-9 * np.abs(expected).max())


@pytest.mark.parametrize("n", [3, 8, 40])
def test_singular_draws_take_the_shortest_step_and_undefined_ones_none(n):
    rng = np.random.default_rng(n)
    J = random_jacobians(rng, n)
    J[1, 0], J[3, 2] = 0.0, J[3, 0] - 2 * J[3, 1]
    g = (J @ rng.normal(size=(5, n, 1)))[..., 0]
    expected = -(np.linalg.pinv(J, 1e-12) @ g[..., None])[..., 0]
    g[2, 0], expected[2] = np.inf, np.nan
    np.testing.assert_allclose(directions(J, g), expected, atol=1e-5)
