"""The loops that add up base draws and redraws.

Those over base draws work in single precision on blocks of rows, and add the blocks up in double precision.
"""

import numpy as np

from gsa.arrays import Floats, Integers, Mask
from redform_core.compiled import kernel

DEGREE = 6  # `_polynomial` writes the terms out
_ROWS_IN_CACHE = 1024
_ZERO, _HALF, _ONE, _TWO = np.array([0, 0.5, 1, 2], np.float32)


@kernel
def _polynomial(basis: Floats, coefficients: Floats, i: int, j: int, rows: slice, values: Floats) -> float:
    """Return Var g_i = sum_k c_jik^2 for column j. Unless it is zero, fill `values` with g_i = sum_k c_jik P_k(x_i).

    `basis` (inputs, degree, rows) holds the orthonormal P_k, and `coefficients` (columns, inputs, degree) the c.
    """
    variance = _ZERO
    for k in range(basis.shape[1]):
        variance += coefficients[j, i, k] * coefficients[j, i, k]
    if variance:
        own, c = basis[i], coefficients[j, i]
        p1, p2, p3, p4, p5, p6 = own[0, rows], own[1, rows], own[2, rows], own[3, rows], own[4, rows], own[5, rows]
        c1, c2, c3, c4, c5, c6 = c[0], c[1], c[2], c[3], c[4], c[5]
        for n in range(len(p1)):
            values[n] = c1 * p1[n] + c2 * p2[n] + c3 * p3[n] + c4 * p4[n] + c5 * p5[n] + c6 * p6[n]
    return variance


@kernel
def effects(basis: Floats, coefficients: Floats, slots: Integers, count: int) -> tuple[Floats, Floats, Floats]:
    """By column and row: sum_i g_i, sum_{i<j} g_i g_j, and the g_i of the leading inputs, as in `control_variate.py`.

    Each leading input has one of the `count` slots. All other inputs share the last slot, which is left at zero.
    """
    columns, size = len(coefficients), basis.shape[2]
    totals, products = np.zeros((columns, size), np.float32), np.zeros((columns, size), np.float32)
    leading, g = np.zeros((columns, count, size), np.float32), np.empty(_ROWS_IN_CACHE, np.float32)
    for start in range(0, size, _ROWS_IN_CACHE):
        rows = slice(start, start + _ROWS_IN_CACHE)
        for i in range(len(basis)):
            for j in range(columns):
                values = leading[j, slots[j, i], rows] if slots[j, i] < count - 1 else g
                if _polynomial(basis, coefficients, i, j, rows, values):
                    total, pairs = totals[j, rows], products[j, rows]
                    for n in range(len(total)):
                        pairs[n] += total[n] * values[n]
                        total[n] += values[n]
    return totals, products, leading


@kernel
def locate(
    x: Floats, edges: Floats, usable: Mask, success: Floats, basis: Floats, bins: Integers, counts: Floats, sums: Floats
) -> None:
    """Fill the last three, which are the zeroed fields of `BinnedRows`, for `x` (inputs, rows).

    The number of bins is a power of two. A step of the bisection is taken for all rows at once, and has no branch.
    """
    for i in range(len(x)):
        values, own, found, half = x[i], edges[i], bins[i], counts.shape[1] // 2
        while half:
            for n in range(len(values)):
                found[n] += half * (own[np.uintp(found[n] + half - 1)] < values[n])
            half //= 2
        for n in range(len(values)):
            k = np.uintp(found[n])
            counts[i, k] += usable[n]
            weight = np.float32(success[i, k] - usable[n])
            for degree in range(DEGREE):
                sums[i, k, degree] += weight * basis[i, degree, n]


@kernel
def base_moments(
    basis: Floats,
    coefficients: Floats,
    interactions: Floats,
    slots: Integers,
    additions: Floats,
    total_variances: Floats,
    excess: Floats,
    success: float,
    by_row: Floats,
) -> Floats:
    """(6, inputs, columns): the sums over the rows of u, u^2, u w, v, v^2 and v w.

    The formulas of u, v and w open `base_draws.py`. `success` is p, and `excess` is D - p by row.
    `by_row` (3, columns, rows) holds the sum of the g_i, D z - p a, and w.
    """
    moments, values = np.zeros((6, len(basis), len(interactions))), np.empty(_ROWS_IN_CACHE, np.float32)
    for start in range(0, len(excess), _ROWS_IN_CACHE):
        rows = slice(start, start + _ROWS_IN_CACHE)
        over = excess[rows]
        for i in range(len(basis)):
            for j in range(len(interactions)):
                variance = _polynomial(basis, coefficients, i, j, rows, values)
                if not variance:
                    continue
                total, residual, w = by_row[0, j, rows], by_row[1, j, rows], by_row[2, j, rows]
                interaction, addition = interactions[j], additions[j, slots[j, i], rows]
                mean_u, mean_v = np.float32(success * variance), np.float32(success * total_variances[j, i])
                u1 = u2 = uw = v1 = v2 = vw = _ZERO
                for n in range(len(over)):
                    g = values[n]
                    factor = _ONE + interaction * (total[n] - g) + addition[n]
                    u = g * (_TWO * residual[n] - over[n] * g) + mean_u
                    v = factor * (_TWO * g * residual[n] - _HALF * over[n] * factor * (g * g + variance)) + mean_v
                    u1, u2, uw, v1, v2, vw = u1 + u, u2 + u * u, uw + u * w[n], v1 + v, v2 + v * v, vw + v * w[n]
                for k, each in enumerate((u1, u2, uw, v1, v2, vw)):
                    moments[k, i, j] += each
    return moments


@kernel
def add_redraws(
    before: Floats,
    after: Floats,
    known: Floats,
    change: Floats,
    limit: float,
    outlying: Floats,
    from_outlying: bool,
    first_try: Mask,
    sums: Floats,
) -> None:
    """Add to `sums` each row's e, e^2, Jansen's (1999) term (z - z')^2 / 2 and its square. `redraws.py` derives e.

    The first four arguments are (rows, columns): z, z', a and h - h'. Both z and z' are clipped at the `limit`.
    A residual is outlying if its size exceeds its column's value of `outlying`.
    """
    for n in range(len(before)):
        first = 1.0 if first_try[n] else 0.0
        for j in range(before.shape[1]):
            z, expected = min(max(before[n, j], -limit), limit), change[n, j]
            step, residual = z - min(max(after[n, j], -limit), limit), z - known[n, j]
            e = 0.5 * (step * step + expected * expected) - expected * (first * step + 2 * (1 - first) * z)
            old, new = abs(residual) > outlying[j], abs(residual - step + expected) > outlying[j]
            e *= first * old * (2.0 - new) if from_outlying else 1 - first * (old | new)
            sums[0, j] += e
            sums[1, j] += e * e
            sums[2, j] += 0.5 * step * step
            sums[3, j] += 0.25 * step**4
