"""What the Kalman filters do with one period's data, for a tile of draws. `kalman.py` states the model.

The stacked vector z holds the observations, then any variables to be tracked, then the states. Its prediction
covariance is S. Observations are taken one at a time: the j-th has the variance f[j] given the earlier ones, and its
prediction error moves row i of z by gain[i, j]. That is the first columns of S = L D L'.
"""

import numpy as np

from dsge.simd.covariances import Pattern, times_vector
from dsge.simd.matrix_type import Matrix
from dsge.simd.vector_type import SimdFloat, in_place, log, repeat, where

# Rows of the matrix that holds what is known of each observation's variance.
VARIANCE, PRECISION, LARGEST = 0, 1, 2
LOG_2PI = float(np.log(2 * np.pi))
CONVERGED = 1e-11
"""The gain is fixed once S changes by less than this share a period."""
MAX_CANCELLATION = 1e-8
"""A filter that never corrects a rounding error may cancel a variance only this far."""
_SINGULAR = 1e-12
"""An observation whose variance is below this share of the largest it has had is implied by the others."""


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

    z[0] is the updated mean, z[1] the predicted one, z[2] the states alone, and z[3] each error over its variance.
    """
    rows = len(transition)
    times_vector(transition, pattern, z, 2, 1)
    for i in range(rows):
        z[0, i] = z[1, i]
    squares = repeat(0.0)
    for j in range(data.shape[1]):
        if not np.isnan(data[t, j]):
            error = data[t, j] - trend[0, j] - trend[1, j] * t - z[0, j]
            z[3, j] = error * variances[PRECISION, j]
            squares += error * z[3, j]
            for i in range(j + 1, rows):
                z[0, i] += gain[i, j] * error
    for i in range(states):
        z[2, i] = z[0, rows - states + i]
    return squares
