"""The Kalman filter by the Riccati recursion for the whole covariance. `_update.py` has the notation."""

import numpy as np

from dsge.likelihood._update import CONVERGED, LARGEST, LOG_2PI, VARIANCE, Stacked, condition, load_tile, step_mean
from dsge.simd.covariances import add, pattern_of, sandwich
from dsge.simd.matrices import load, padded, store
from dsge.simd.matrix_type import Matrix
from dsge.simd.vector_type import WIDTH, SimdFloat, any_nonzero, fabs, in_place, larger, log, repeat, sqrt, where
from redform_core.compiled import kernel

_DIFFUSE = 1e-10
"""Below this, the diffuse part of a variance is rounding."""
_FLOOR = 1e-4
"""Of its largest value: allows for the rounding in a variance that converges to zero."""
_SCALE = 3
"""One more row of `variances`: the standard deviation against which a change is judged."""


@in_place
def _diffuse_update(covariance: Matrix, diffuse: Matrix, j: int, is_diffuse: SimdFloat, gain: Matrix) -> SimdFloat:
    """Condition S + k D, as k grows without bound, on observation j in the `is_diffuse` lanes.

    Add the gain and return log(2 pi D[j, j]) there (Koopman and Durbin 2000, section 4).
    """
    precision = where(is_diffuse, 1.0 / diffuse[j, j], 0.0)
    for i in range(j + 1, len(covariance)):
        factor = diffuse[i, j] * precision
        gain[i, j] += factor
        for k in range(j + 1, i + 1):
            other = diffuse[k, j] * precision
            covariance[i, k] += factor * (other * covariance[j, j] - covariance[k, j]) - covariance[i, j] * other
            diffuse[i, k] -= factor * diffuse[k, j]
    return where(is_diffuse, log(diffuse[j, j]) + LOG_2PI, 0.0)


@in_place
def _drop_diffuse_if_zero(diffuse: Matrix) -> SimdFloat:
    """Zero D in the lanes where only rounding errors are left of it. Return 1 in the others."""
    left = repeat(0.0)
    for i in range(len(diffuse)):
        left = where(diffuse[i, i] > _DIFFUSE, 1.0, left)
    for i in range(len(diffuse)):
        for j in range(i + 1):
            diffuse[i, j] *= left
    return left


@in_place
def _copy_unless_converged(
    new: Matrix, old: Matrix, variances: Matrix, observed: int, moving: SimdFloat, forced: SimdFloat
) -> SimdFloat:
    """Copy `new` over `old` in the lanes that are `forced`, or `moving` and not yet converged. Return 1 in those."""
    differs = forced
    for i in range(len(new)):
        variance = fabs(variances[VARIANCE, i] if i < observed else new[i, i])
        variances[_SCALE, i] = sqrt(variance + _FLOOR * variances[LARGEST, i])
        for j in range(i + 1):
            limit = CONVERGED * variances[_SCALE, i] * variances[_SCALE, j]
            differs = where(fabs(new[i, j] - old[i, j]) > limit, 1.0, differs)
    moving *= differs
    for i in range(len(new)):
        for j in range(i + 1):
            old[i, j] = where(moving, new[i, j], old[i, j])
    return moving


@kernel
def riccati(
    data: np.ndarray,
    skip: int,
    stacked: Stacked,
    initial: np.ndarray,
    start: np.ndarray,
    diffuse_start: np.ndarray,
    tracked: np.ndarray,
    out: np.ndarray,
) -> None:
    """Log likelihood from any first S, with gaps, singular variances and a diffuse part D.

    `initial` (draw, 1, state) is the mean of the states before the first period. `start` is overwritten with the last
    S. `tracked` (draw, 2 * period, variable) receives the updated and the predicted means of the rows of z that follow
    the observations.
    """
    rows, (periods, observed) = len(stacked.rows), data.shape
    for first in range(0, len(out), WIDTH):
        tile, line, noise, states = load_tile(stacked, first)
        pattern, covariance, diffuse = pattern_of(tile, states), load(start, first), load(diffuse_start, first)
        gain, variances, z = padded(rows, observed), padded(4, rows), padded(4, rows)
        path, before = padded(tracked.shape[1], tracked.shape[2]), load(initial, first)
        for i in range(states):
            z[2, i] = before[0, i]
        determinant, total, moving, unknown = repeat(0.0), repeat(0.0), repeat(1.0), _drop_diffuse_if_zero(diffuse)
        for t in range(periods):
            for j in range(observed):
                if t > 0 and np.isnan(data[t, j]) != np.isnan(data[t - 1, j]):
                    moving = repeat(1.0)
            if any_nonzero(moving):
                updated, determinant, was_unknown = padded(rows, rows), repeat(0.0), unknown
                add(covariance, updated)
                for i in range(rows):
                    variances[LARGEST, i] = larger(variances[LARGEST, i], covariance[i, i])
                for j in range(observed):
                    is_diffuse = repeat(0.0)
                    if any_nonzero(unknown) and not np.isnan(data[t, j]):
                        is_diffuse = where(diffuse[j, j] > _DIFFUSE, 1.0, 0.0)
                    determinant += condition(updated, data[t, j], gain, variances, j, 1.0 - is_diffuse)
                    if any_nonzero(is_diffuse):
                        determinant += _diffuse_update(updated, diffuse, j, is_diffuse, gain)
                if any_nonzero(unknown):
                    diffuse = sandwich(tile, pattern, diffuse, states)
                    unknown = _drop_diffuse_if_zero(diffuse)
                predicted = sandwich(tile, pattern, updated, states)
                add(noise, predicted)
                moving = _copy_unless_converged(predicted, covariance, variances, observed, moving, was_unknown)
            squares = step_mean(tile, pattern, gain, variances, line, data, t, z, states)
            total += (squares + determinant) * (1.0 if t >= skip else 0.0)
            for j in range(tracked.shape[2]):
                path[2 * t, j], path[2 * t + 1, j] = z[0, observed + j], z[1, observed + j]
        z[0, 0] = -0.5 * total
        store(z, out, first)
        store(path, tracked, first)
        store(covariance, start, first)
