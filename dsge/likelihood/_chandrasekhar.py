"""The Kalman filter by Chandrasekhar's recursions, which update only the change in the covariance.

`_update.py` has the notation.
"""

import numpy as np

from dsge.likelihood._update import (
    CONVERGED,
    LARGEST,
    MAX_CANCELLATION,
    PRECISION,
    VARIANCE,
    Stacked,
    condition,
    load_tile,
    step_mean,
)
from dsge.simd.covariances import pattern_of, stationary, times
from dsge.simd.matrices import BLOCK, padded, store
from dsge.simd.matrix_type import Matrix
from dsge.simd.vector_type import WIDTH, SimdFloat, any_nonzero, in_place, log, repeat, sqrt, where
from redform_core.compiled import kernel


@in_place
def _downdate(change: Matrix, gain: Matrix, variances: Matrix, observed: int) -> SimdFloat:
    """Turn the factors of S into those of S - X X' by hyperbolic reflections. Return the change in log det F.

    For each j, with b = X[j] and g = gain[i, j]:  f' = f - b.b,  g' = g + (g b.b - X[i].b) / f',  and
    X[i] -= b (g + (g' - g) / (1 + sqrt(f / f'))). What is left of X in the states' rows is the next period's L.
    X is taken four columns at a time, which stay in registers.
    """
    ratio = repeat(1.0)
    for j in range(observed):
        for k in range(0, observed, BLOCK):
            b0, b1, b2, b3 = change[j, k], change[j, k + 1], change[j, k + 2], change[j, k + 3]
            length, before = b0 * b0 + b1 * b1 + b2 * b2 + b3 * b3, variances[VARIANCE, j]
            after = before - length
            precision, shrinkage = 1.0 / after, after * variances[PRECISION, j]
            share = after / (after + sqrt(after * before))
            variances[VARIANCE, j], variances[PRECISION, j] = after, precision
            ratio *= where(length, shrinkage, 1.0)  # exactly one in a lane that has converged before its neighbours
            for i in range(j + 1, len(change)):
                x0, x1, x2, x3, g = change[i, k], change[i, k + 1], change[i, k + 2], change[i, k + 3], gain[i, j]
                step = (g * length - x0 * b0 - x1 * b1 - x2 * b2 - x3 * b3) * precision
                factor = g + share * step
                gain[i, j] = g + step
                change[i, k], change[i, k + 1] = x0 - factor * b0, x1 - factor * b1
                change[i, k + 2], change[i, k + 3] = x2 - factor * b2, x3 - factor * b3
    return log(ratio)


@in_place
def _drop_if_converged(change: Matrix, gain: Matrix, variances: Matrix, observed: int) -> bool:
    """Zero X in the lanes where X X' is negligible beside the variance that the data explain. Is any lane left?"""
    moving = repeat(0.0)
    for i in range(len(change)):
        length, scale = repeat(0.0), repeat(0.0)
        for k in range(observed):
            length += change[i, k] * change[i, k]
            scale += gain[i, k] * gain[i, k] * variances[VARIANCE, k]
        moving = where(length > CONVERGED * (variances[VARIANCE, i] if i < observed else scale), 1.0, moving)
    for i in range(len(change)):
        for k in range(observed):
            change[i, k] *= moving
    return any_nonzero(moving)


@kernel
def chandrasekhar(data: np.ndarray, skip: int, stacked: Stacked, out: np.ndarray) -> None:
    """Log likelihood from the unconditional start, for data without gaps; NaN where it cannot be trusted.

    The filtered covariance of the states then falls each period by L L', where L has a column for each observation,
    so that S falls by X X' with X = M L. Only L and the factors of S are carried (Morf, Sidhu and Kailath 1974).
    """
    rows, (periods, observed) = len(stacked.rows), data.shape
    for first in range(0, len(out), WIDTH):
        tile, line, noise, states = load_tile(stacked, first)
        pattern = pattern_of(tile, states)
        covariance = stationary(tile, pattern, noise, states)
        gain, variances, z = padded(rows, observed), padded(3, observed), padded(4, rows)
        fall, change = padded(states, observed), padded(rows, observed)
        for j in range(observed):
            size = noise[j, j]
            for k in range(states):
                size += tile[j, k] * tile[j, k] * covariance[rows - states + k, rows - states + k]
            variances[LARGEST, j] = size + covariance[j, j]
        determinant, total = repeat(0.0), repeat(0.0)
        for j in range(observed):
            determinant += condition(covariance, data[0, j], gain, variances, j, repeat(1.0))
            for i in range(rows - states, rows):
                change[i, j] = gain[i, j] * sqrt(variances[VARIANCE, j])
        moving = True
        for t in range(periods):
            squares = step_mean(tile, pattern, gain, variances, line, data, t, z, states)
            total += (squares + determinant) * (1.0 if t >= skip else 0.0)
            if moving:
                for i in range(states):
                    for j in range(observed):
                        fall[i, j] = change[rows - states + i, j]
                change = times(tile, pattern, fall)
                if t % 4 == 3:
                    moving = _drop_if_converged(change, gain, variances, observed)
                determinant += _downdate(change, gain, variances, observed)
        for j in range(observed):
            total = where(variances[VARIANCE, j] > MAX_CANCELLATION * variances[LARGEST, j], total, np.nan)
        z[0, 0] = -0.5 * total
        store(z, out, first)
