"""What the Kalman filters do with one period's data, for a tile of draws. `kalman.py` states the model.

The stacked vector z holds the observations, then any variables to be tracked, then the states. Its prediction
covariance is S. Observations are taken one at a time: the j-th has the variance f[j] given the earlier ones, and its
prediction error moves row i of z by gain[i, j]. That is the first columns of S = L D L'.
"""

from typing import NamedTuple

import numpy as np

from dsge.simd.covariances import Pattern, add, shock_noise, times_vector
from dsge.simd.matrices import gather, load
from dsge.simd.matrix_type import Matrix
from dsge.simd.vector_type import SimdFloat, in_place, inner, log, repeat, where

# Rows of the matrix that holds what is known of each observation's variance.
VARIANCE, PRECISION, LARGEST = 0, 1, 2
LOG_2PI = float(np.log(2 * np.pi))
CONVERGED = 1e-11
"""The gain is fixed once S changes by less than this share a period."""
MAX_CANCELLATION = 1e-8
"""A filter that never corrects a rounding error may cancel a variance only this far."""
_SINGULAR = 1e-12
"""An observation whose variance is below this share of the largest it has had is implied by the others."""


class Stacked(NamedTuple):
    """A batch as the filters take it. `policy` is [M R] of all draws, and the filters take its `rows` in `draws`."""

    policy: np.ndarray
    rows: np.ndarray
    draws: np.ndarray
    shocks: np.ndarray
    """This and the rest hold only the `draws`."""
    errors: np.ndarray
    trend: np.ndarray


@inner
def load_tile(stacked: Stacked, first: int) -> tuple[Matrix, Matrix, Matrix, int]:
    """For the tile that begins at `first`: M, the trend, the covariance of the noise in z, and the number of states."""
    policy, rows, draws, shocks, errors, trend = stacked
    states = policy.shape[2] - shocks.shape[1]
    noise = shock_noise(gather(policy, draws[first:], rows, (states, policy.shape[2])), load(shocks, first))
    add(load(errors, first), noise)
    return gather(policy, draws[first:], rows, (0, states)), load(trend, first), noise, states


@in_place
def condition(
    covariance: Matrix, value: float, gain: Matrix, variances: Matrix, j: int, usable: SimdFloat
) -> SimdFloat:
    """Condition `covariance` on observation j, unless its `value` is NaN, in the `usable` lanes.

    Return log(2 pi f[j]) there.
    """
    variance = covariance[j, j]
    usable = where(variance > _SINGULAR * variances[LARGEST, j], usable, 0.0) * (0.0 if np.isnan(value) else 1.0)
    precision = where(usable, 1.0 / variance, 0.0)
    variances[VARIANCE, j], variances[PRECISION, j] = variance, precision
    for i in range(j + 1, len(covariance)):
        gain[i, j] = factor = covariance[i, j] * precision
        for k in range(j + 1, i + 1):
            covariance[i, k] -= factor * covariance[k, j]
    return where(usable, log(variance) + LOG_2PI, 0.0)


@in_place
def step_mean(
    transition: Matrix,
    pattern: Pattern,
    gain: Matrix,
    variances: Matrix,
    trend: Matrix,
    data: np.ndarray,
    t: int,
    z: Matrix,
    states: int,
) -> SimdFloat:
    """Move the mean of z on to period t and through its data. Return the sum of squared standardised errors.

    z[0] is the updated mean, with the errors in place of the observations. z[1] is the predicted mean, z[2] the states
    alone, and z[3] each error over its variance.
    """
    rows, observed, squares = len(transition), data.shape[1], repeat(0.0)
    times_vector(transition, pattern, z, 2, 1)
    for i in range(observed):
        error = data[t, i] - trend[0, i] - trend[1, i] * t - z[1, i]
        for j in range(i):
            error -= gain[i, j] * z[0, j]
        z[0, i] = error = repeat(0.0) if np.isnan(data[t, i]) else error
        z[3, i] = weighted = error * variances[PRECISION, i]
        squares += error * weighted
    for upper in range(observed, rows, 2):
        lower = min(upper + 1, rows - 1)
        a, b = z[1, upper], z[1, lower]
        for j in range(observed):
            a, b = a + gain[upper, j] * z[0, j], b + gain[lower, j] * z[0, j]
        z[0, upper], z[0, lower] = a, b
    for i in range(states):
        z[2, i] = z[0, rows - states + i]
    return squares
