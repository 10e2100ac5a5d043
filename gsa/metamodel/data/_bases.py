"""The loops that evaluate the basis functions of one input: orthonormal polynomials, and natural cubic splines."""

import numpy as np

from gsa.arrays import Floats, Integers
from redform_core.compiled import kernel

EXACT_DEGREE = 3  # higher degrees go on as straight lines beyond the sample


@kernel
def polynomials(s: Floats, a: Floats, b: Floats, reach: Floats, degrees: Integers, out: Floats) -> None:
    """Fill the rows of `out` with degrees 1 to degrees[i] of each input i in turn, at the coordinates `s`.

    The recurrence is b[k] p[k+1] = (s - a[k]) p[k] - b[k-1] p[k-1], with p[0] = 1. Beyond an end e of the sample's
    `reach`, degrees above `EXACT_DEGREE` follow the tangent p(e) + p'(e) (s - e), with p' from the same recurrence.
    """
    first, ones = 0, np.ones(s.shape[1])
    for i in range(len(s)):
        along, before, now = s[i], ones, ones
        for k in range(degrees[i]):
            row, centre, last, scale = out[first + k], a[i, k], b[i, k - 1] if k else 0.0, 1 / b[i, k]
            for n in range(len(row)):
                row[n] = ((along[n] - centre) * now[n] - last * before[n]) * scale
            before, now = now, row
        for n in range(len(along) if degrees[i] > EXACT_DEGREE else 0):
            edge = min(max(along[n], reach[i, 0]), reach[i, 1])
            value, earlier, slope, earlier_slope = 1.0, 0.0, 0.0, 0.0
            for k in range(degrees[i] if edge != along[n] else 0):
                gap, last = edge - a[i, k], b[i, k - 1]
                slope, earlier_slope = (gap * slope + value - last * earlier_slope) / b[i, k], slope
                value, earlier = (gap * value - last * earlier) / b[i, k], value
                if k >= EXACT_DEGREE:
                    out[first + k, n] = value + slope * (along[n] - edge)
        first += degrees[i]


@kernel
def add_splines(cells: Integers, weights: Floats, values: Floats, bends: Floats, out: Floats) -> None:
    """out[n] += the cubic splines with these `values` and second derivatives at the knots, one spline a column."""
    for n in range(len(cells)):
        k, real = cells[n], out.dtype.type
        a, b, c, d = real(weights[n, 0]), real(weights[n, 1]), real(weights[n, 2]), real(weights[n, 3])
        row, left, right, left_bend, right_bend = out[n], values[k], values[k + 1], bends[k], bends[k + 1]
        for lane in range(len(row)):
            row[lane] += a * left[lane] + b * right[lane] + c * left_bend[lane] + d * right_bend[lane]


@kernel
def spline_products(cells: Integers, weights: Floats, masses: Floats, knots: int) -> Floats:
    """By input: the mean, under the `masses`, of the products of the weights of the values and second derivatives."""
    out = np.zeros((len(cells), 2 * knots, 2 * knots))
    for i in range(len(cells)):
        for n in range(cells.shape[1]):
            for a in range(4):
                row, part = out[i, cells[i, n] + a % 2 + a // 2 * knots], masses[i, n] * weights[i, n, a]
                for b in range(4):
                    row[cells[i, n] + b % 2 + b // 2 * knots] += part * weights[i, n, b]
    return out
