"""Covariance matrices of `SimdFloat`, kept in their lower triangles: A S A', and Lyapunov's equation."""

import numpy as np

from dsge.simd.matrices import BLOCK, load, padded, store, whole_blocks
from dsge.simd.matrix_type import Matrix, empty, zeros
from dsge.simd.vector_type import WIDTH, any_nonzero, fabs, in_place, inlined, inner, repeat, where
from redform_core.compiled import kernel

Pattern = np.ndarray
"""By pair of rows: the number of columns that are not zero, and then those columns. An odd last row is its own pair."""

_MAX_DOUBLINGS = 40
_NEGLIGIBLE = 1e-14  # of a variance


@inner
def pattern_of(matrix: Matrix, columns: int) -> Pattern:
    """Much of a DSGE model's T is zero. Skipping the zeros changes no bits, as the other terms keep their order."""
    pattern = np.empty(((len(matrix) + 1) // 2, columns + 1), np.uint32)
    for pair in range(len(pattern)):
        count, upper, lower = 0, 2 * pair, min(2 * pair + 1, len(matrix) - 1)
        for j in range(columns):
            pattern[pair, count + 1] = j
            count += any_nonzero(fabs(matrix[upper, j]) + fabs(matrix[lower, j]))
        pattern[pair, 0] = count
    return pattern


@in_place
def _multiply(left: Matrix, pattern: Pattern, right: Matrix, out: Matrix, triangle: bool) -> None:
    """out = left @ right, in whole blocks of columns; or only as much of it as covers the lower `triangle`.

    Eight sums stay in registers, where they share their loads and hide each other's latency.
    """
    for j in range(0, right.shape[1], BLOCK):
        for pair in range(j // 2 if triangle else 0, len(pattern)):
            upper, lower = 2 * pair, min(2 * pair + 1, len(left) - 1)
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = repeat(0.0)
            for position in range(pattern[pair, 0]):
                k = pattern[pair, position + 1]
                a, b = left[upper, k], left[lower, k]
                x0, x1, x2, x3 = right[k, j], right[k, j + 1], right[k, j + 2], right[k, j + 3]
                a0, a1, a2, a3 = a0 + a * x0, a1 + a * x1, a2 + a * x2, a3 + a * x3
                b0, b1, b2, b3 = b0 + b * x0, b1 + b * x1, b2 + b * x2, b3 + b * x3
            out[upper, j], out[upper, j + 1], out[upper, j + 2], out[upper, j + 3] = a0, a1, a2, a3
            out[lower, j], out[lower, j + 1], out[lower, j + 2], out[lower, j + 3] = b0, b1, b2, b3


@inner
def times(left: Matrix, pattern: Pattern, right: Matrix) -> Matrix:
    """left @ right, for a `padded` right."""
    out = empty(len(left), right.shape[1])
    _multiply(left, pattern, right, out, False)
    return out


@inlined
def times_vector(left: Matrix, pattern: Pattern, vectors: Matrix, source: int, target: int) -> None:
    """vectors[target] = left @ vectors[source]."""
    for pair in range(len(pattern)):
        upper, lower = 2 * pair, min(2 * pair + 1, len(left) - 1)
        a = b = repeat(0.0)
        for position in range(pattern[pair, 0]):
            k = pattern[pair, position + 1]
            a, b = a + left[upper, k] * vectors[source, k], b + left[lower, k] * vectors[source, k]
        vectors[target, upper], vectors[target, lower] = a, b


@inner
def sandwich(left: Matrix, pattern: Pattern, source: Matrix, size: int) -> Matrix:
    """The lower triangle of left @ S @ left', where S is the last `size` rows and columns of `source`."""
    rows, skip = len(left), len(source) - size
    middle, half, turned = zeros(size, BLOCK), empty(rows, BLOCK), empty(whole_blocks(size), whole_blocks(rows))
    for j in range(0, size, BLOCK):
        for column in range(j, min(j + BLOCK, size)):
            for k in range(column):
                middle[k, column - j] = source[skip + column, skip + k]
            for k in range(column, size):
                middle[k, column - j] = source[skip + k, skip + column]
        _multiply(left, pattern, middle, half, False)
        for i in range(turned.shape[1]):
            k = min(i, rows - 1)
            turned[j, i], turned[j + 1, i] = half[k, 0], half[k, 1]
            turned[j + 2, i], turned[j + 3, i] = half[k, 2], half[k, 3]
    out = empty(rows, turned.shape[1])
    _multiply(left, pattern, turned, out, True)
    return out


@in_place
def add(source: Matrix, out: Matrix) -> None:
    """Add the symmetric `source` to the top left corner of `out`."""
    for i in range(len(source)):
        for j in range(i + 1):
            out[i, j] += source[i, j]


@inner
def _lyapunov(transition: Matrix, noise: Matrix, size: int) -> Matrix:
    """Solve P = A P A' + W by doubling, for A the last `size` rows of `transition` and W that corner of `noise`.

    P is the sum of A^k W A'^k over k. From P = W, each step P <- P + A P A', A <- A^2 doubles the number of terms.
    """
    skip = len(transition) - size
    power, total, active = padded(size, size), padded(size, size), repeat(1.0)
    for i in range(size):
        for j in range(size):
            power[i, j], total[i, j] = transition[skip + i, j], noise[skip + i, skip + j]
    for _ in range(_MAX_DOUBLINGS):
        pattern = pattern_of(power, size)
        increment = sandwich(power, pattern, total, size)
        moving = repeat(0.0)
        for i in range(size):
            for j in range(i + 1):
                total[i, j] += where(active, increment[i, j], 0.0)
            moving = where(increment[i, i] > _NEGLIGIBLE * total[i, i], 1.0, moving)
        active *= moving
        if not any_nonzero(active):
            break
        power = times(power, pattern, power)
    return total


@inner
def shock_noise(impact: Matrix, shocks: Matrix) -> Matrix:
    """R Q R'."""
    return sandwich(impact, pattern_of(impact, len(shocks)), shocks, len(shocks))


@inner
def stationary(transition: Matrix, pattern: Pattern, noise: Matrix, states: int) -> Matrix:
    """The unconditional covariance of z = transition s(-1) + noise, whose last rows are the `states` s."""
    covariance = sandwich(transition, pattern, _lyapunov(transition, noise, states), states)
    add(noise, covariance)
    return covariance


@kernel
def unconditional(transition: np.ndarray, impact: np.ndarray, shocks: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` with each draw's whole covariance of z = M s(-1) + R e, whose last rows are s, and where var e = Q."""
    for first in range(0, len(transition), WIDTH):
        tile, states = load(transition, first), transition.shape[2]
        noise = shock_noise(load(impact, first), load(shocks, first))
        covariance = stationary(tile, pattern_of(tile, states), noise, states)
        for i in range(len(covariance)):
            for j in range(i):
                covariance[j, i] = covariance[i, j]
        store(covariance, out, first)
