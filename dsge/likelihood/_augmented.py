"""The augmented steady-state Kalman filter, for a model with as many shocks as observed series.

If the states s of one period were known, each later period's data would reveal its shocks, and so its states. The gain
would then be constant, and the log likelihood of the later periods quadratic in s. With d = s - E s, it is

    l + b'd - d'G d / 2,   where G = sum over t of (C A^t)' inv(F) C A^t.

Here A moves an error in the states on by one period, and C turns it into prediction errors, whose variances are F.
The integral over d ~ N(0, P) adds (b' inv(I + P G) P b - log det(I + P G)) / 2 to l, which is exact. So no covariance
is updated from period to period. `_update.py` has the rest of the notation.
"""

import numpy as np

from dsge.likelihood._update import (
    LARGEST,
    MAX_CANCELLATION,
    PRECISION,
    VARIANCE,
    Stacked,
    condition,
    load_tile,
    step_mean,
)
from dsge.simd.covariances import add, pattern_of, sandwich, stationary, times, times_vector
from dsge.simd.elimination import eliminate
from dsge.simd.matrices import load, padded, store
from dsge.simd.matrix_type import Matrix, zeros
from dsge.simd.vector_type import WIDTH, SimdFloat, any_nonzero, fabs, in_place, inner, larger, log, repeat, where
from redform_core.compiled import kernel

_MAX_RATIO = 1e4
"""Of the sums of squares that cancel, to what is left of them. They explode where shocks are not invertible."""
_CANCELLED = 1e-13
"""Of the terms of an entry of A or C. Many are zero but for rounding, and the products skip exact zeros."""
_EXPLODED = 1e13
"""A sum of squares at which a draw is given up at once."""


@kernel
def augmented(data: np.ndarray, skip: int, stacked: Stacked, start: np.ndarray, out: np.ndarray, head: int) -> None:
    """Log likelihood; NaN where it cannot be trusted. `start` is the first S, or is empty for the unconditional one.

    The first `head` periods are filtered as usual. They must be one or more, and hold the presample and every gap.
    """
    rows, (periods, observed) = len(stacked.rows), data.shape
    for first in range(0, len(out), WIDTH):
        tile, line, noise, states = load_tile(stacked, first)
        pattern, z = pattern_of(tile, states), zeros(4, rows)
        covariance = load(start, first) if start.shape[1] else stationary(tile, pattern, noise, states)
        gain, variances, total = zeros(rows, observed), zeros(3, observed), repeat(0.0)
        for j in range(observed):
            variances[LARGEST, j] = covariance[j, j]
        for t in range(head):
            if t:
                covariance = sandwich(tile, pattern, covariance, states)
                add(noise, covariance)
            determinant = _condition_on_all(covariance, data, t, gain, variances)
            squares = step_mean(tile, pattern, gain, variances, line, data, t, z, states)
            total += (squares + determinant) * (1.0 if t >= skip else 0.0)
        total += _condition_on_all(noise, data, head, gain, variances) * (periods - head)
        for j in range(observed):
            total = where(variances[VARIANCE, j] > MAX_CANCELLATION * variances[LARGEST, j], total, np.nan)
        if any_nonzero(total < np.inf):
            weighted, squares = zeros(periods - head, observed), repeat(0.0)
            for t in range(head, periods):
                squares += step_mean(tile, pattern, gain, variances, line, data, t, z, states)
                for j in range(observed):
                    weighted[t - head, j] = z[3, j]
            if any_nonzero(squares < _EXPLODED):
                turned = _closed_loop(tile, gain, states)
                curvature = _curvature(turned, variances, periods - head)
                change, expected = _integral(covariance, curvature, _slope(turned, weighted))
                accurate = larger(expected, squares) < _MAX_RATIO * (squares + change)
                total = where(accurate, total + squares + change, np.nan)
            total = where(squares < _EXPLODED, total, np.nan)
        z[0, 0] = -0.5 * total
        store(z, out, first)


@in_place
def _condition_on_all(covariance: Matrix, data: np.ndarray, t: int, gain: Matrix, variances: Matrix) -> SimdFloat:
    determinant = repeat(0.0)
    for j in range(data.shape[1]):
        determinant += condition(covariance, data[t, j], gain, variances, j, repeat(1.0))
    return determinant


@inner
def _closed_loop(transition: Matrix, gain: Matrix, states: int) -> Matrix:
    """[A' C'], by taking each column of M through one period's updates."""
    rows, observed = gain.shape
    turned = padded(states, rows)
    for k in range(states):
        for i in range(rows):
            entry, size = transition[i, k], fabs(transition[i, k])
            for j in range(min(i, observed)):
                term = gain[i, j] * turned[k, states + j]
                entry, size = entry - term, size + fabs(term)
            turned[k, (states + i) % rows] = where(fabs(entry) < _CANCELLED * size, 0.0, entry)
    return turned


@inner
def _slope(turned: Matrix, weighted: Matrix) -> Matrix:
    """The row b', from b <- A' b + C' w backwards in time. `weighted` holds w, the errors over their variances."""
    states, observed = len(turned), weighted.shape[1]
    pattern, slopes = pattern_of(turned, states + observed), zeros(2, states + observed)
    for t in range(len(weighted) - 1, -1, -1):
        for k in range(states + observed):
            slopes[1, k] = slopes[0, k] if k < states else weighted[t, k - states]
        times_vector(turned, pattern, slopes, 1, 0)
    return slopes


@inner
def _curvature(turned: Matrix, variances: Matrix, periods: int) -> Matrix:
    """G. Each binary digit of `periods` doubles the number of terms, and adds one more if it is set."""
    states = len(turned)
    one, total, power = zeros(states, states), padded(states, states), padded(states, states)
    for i in range(states):
        for k in range(states):
            power[i, k] = turned[i, k]
        for j in range(variances.shape[1]):
            factor = turned[i, states + j] * variances[PRECISION, j]
            for k in range(i + 1):
                one[i, k] += factor * turned[k, states + j]
    pattern, digit = pattern_of(turned, states), 1
    add(one, total)
    while 2 * digit <= periods:
        digit *= 2
    while digit > 1:
        digit //= 2
        own = pattern_of(power, states)
        add(sandwich(power, own, total, states), total)
        if digit > 1:
            power = times(power, own, power)
        if periods & digit:
            total = sandwich(turned, pattern, total, states)
            add(one, total)
            if digit > 1:
                power = times(turned, pattern, power)
    return total


@inner
def _integral(covariance: Matrix, curvature: Matrix, slope: Matrix) -> tuple[SimdFloat, SimdFloat]:
    """log det(I + P G) - b' inv(I + P G) P b, where P is the states' corner of `covariance`.

    Also the sum of P_ii G_ii: about what the error in the states is expected to add to the squares.
    """
    n = len(curvature)
    left, right, skip = zeros(n, n), padded(n, n + 1), len(covariance) - n
    for i in range(n):
        right[i, n] = slope[0, i]
        for j in range(i + 1):
            left[i, j] = left[j, i] = covariance[skip + i, skip + j]
            right[i, j] = right[j, i] = curvature[i, j]
    system, size, total = times(left, pattern_of(left, n), right), repeat(0.0), repeat(0.0)
    for i in range(n):
        size += fabs(left[i, i]) * right[i, i]
        system[i, i] += 1.0
    eliminate(system, n)
    for i in range(n):
        total -= log(fabs(system[i, i])) + slope[0, i] * system[i, n]
    return total, size
