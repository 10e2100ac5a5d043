"""Loops of the additive fit. Outputs are the last axis, so that they fill the vector lanes.

The filter and the smoother are those of an integrated random walk (Young 1993; Ratto and Pagano 2010).
"""

import numpy as np

from gsa.arrays import Floats, Integers
from redform_core.compiled import kernel

_DIFFUSE = 1e7  # the prior variance of level and slope


@kernel
def pool(knot_of_row: Integers, values: Floats, sums: Floats) -> None:
    """sums[k] += the sum of `values` over the rows whose knot is k."""
    for n in range(len(values)):
        source, target = values[n], sums[knot_of_row[n]]
        for lane in range(len(source)):
            target[lane] += source[lane]


@kernel
def partial_means(
    knot_of_row: Integers, counts: Floats, residuals: Floats, values: Floats, squares: Floats
) -> tuple[Floats, Floats]:
    """The `values` plus the residuals' means at the knots, and what those means leave of the sums of `squares`."""
    sums, means, within = np.zeros(values.shape, np.float32), np.empty(values.shape), squares.copy()
    pool(knot_of_row, residuals, sums)
    for k in range(len(counts)):
        total, old, mean, inverse = sums[k], values[k], means[k], 1 / counts[k]
        for lane in range(len(within)):
            mean[lane] = old[lane] + total[lane] * inverse
            within[lane] -= total[lane] * inverse * total[lane]
    for lane in range(len(within)):
        within[lane] = max(within[lane], 1e-6 * squares[lane])
    return means, within


@kernel
def step(counts: Floats, means: Floats, smooth: Floats, length: float, values: Floats, shrinkage: Floats) -> Floats:
    """Move the `values` by `length` times the way to `smooth`, and return the change in the residuals at the knots.

    `shrinkage` gets the sum over rows of the new values times the residuals.
    """
    change = np.empty(values.shape)
    shrinkage[:] = 0
    for k in range(len(counts)):
        value, target, mean, row, count = values[k], smooth[k], means[k], change[k], counts[k]
        for lane in range(len(row)):
            row[lane] = length * (value[lane] - target[lane])
            value[lane] -= row[lane]
            shrinkage[lane] += count * value[lane] * (mean[lane] - value[lane])
    return change


@kernel
def spread(knot_of_row: Integers, values: Floats, sums: Floats) -> None:
    """The reverse of `pool`: add to each row the values at its knot."""
    for n in range(len(sums)):
        source, target = values[knot_of_row[n]], sums[n]
        for lane in range(len(source)):
            target[lane] += source[lane]


@kernel
def column_squares(values: Floats) -> Floats:
    """Summed in double precision."""
    sums = np.zeros(values.shape[1])
    for n in range(len(values)):
        row = values[n]
        for lane in range(len(sums)):
            sums[lane] += row[lane] * row[lane]
    return sums


@kernel
def recursions(gaps: Floats, noises: Floats, ratios: Floats, gains: Floats, variances: Floats) -> None:
    """For each of the `ratios`: all of the Kalman filter of (level, slope) and its smoother that needs no data.

    gains[t, g] holds the innovation's precision and the two gains. p is the state's variance, and n that of the
    smoother's weighted sum of later innovations.
    """
    for g in range(len(ratios)):
        q, p00, p01, p11 = ratios[g], _DIFFUSE, 0.0, _DIFFUSE
        for t in range(len(gaps)):
            h, inverse = gaps[t], 1 / (p00 + noises[t])
            gains[t, g, 0], gains[t, g, 1], gains[t, g, 2] = inverse, (p00 + h * p01) * inverse, p01 * inverse
            p00, p01, p11 = p00 * noises[t] * inverse, p01 * noises[t] * inverse, p11 - p01 * gains[t, g, 2]
            p00, p01, p11 = p00 + h * (2 * p01 + h * p11) + q * h**3 / 3, p01 + h * p11 + q * h * h / 2, p11 + q * h
        n00, n01, n11 = 0.0, 0.0, 0.0
        for t in range(len(gaps) - 1, -1, -1):
            h, gain0, gain1 = gaps[t], gains[t, g, 1], gains[t, g, 2]
            m0, m1 = n00 * gain0 + n01 * gain1, n01 * gain0 + n11 * gain1
            d = gains[t, g, 0] + gain0 * m0 + gain1 * m1
            variances[g, t] = noises[t] - noises[t] ** 2 * d
            n00, n01, n11 = n00 - 2 * m0 + d, h * n00 + n01 - h * m0 - m1, h * (h * n00 + 2 * n01) + n11


@kernel
def innovation_squares(gaps: Floats, gains: Floats, data: Floats) -> Floats:
    """(ratios, lanes): run the filter, and sum its squared, standardised innovations."""
    ratios, lanes = gains.shape[1], data.shape[1]
    squares = np.zeros((ratios, lanes))
    for g in range(ratios):
        total, level, slope = squares[g], np.zeros(lanes), np.zeros(lanes)
        for t in range(len(data)):
            row, h, inverse, gain0, gain1 = data[t], gaps[t], gains[t, g, 0], gains[t, g, 1], gains[t, g, 2]
            for lane in range(lanes):
                innovation = row[lane] - level[lane]
                total[lane] += innovation * innovation * inverse
                level[lane] += h * slope[lane] + gain0 * innovation
                slope[lane] += gain1 * innovation
    return squares


@kernel
def filter_and_smooth(gaps: Floats, noises: Floats, gains: Floats, data: Floats, chosen: Integers) -> Floats:
    """The filter, then the disturbance smoother, each lane with its `chosen` ratio.

    v holds the innovations over their variances until it holds the result; r is the smoother's weighted sum of
    later innovations.
    """
    size, lanes = data.shape
    v, level, slope = np.zeros((size, lanes)), np.zeros(lanes), np.zeros(lanes)
    r0, r1 = np.zeros(lanes), np.zeros(lanes)
    for t in range(size):
        h, step, given, row = gaps[t], gains[t], data[t], v[t]
        for lane in range(lanes):
            g, innovation = np.uintp(chosen[lane]), given[lane] - level[lane]
            level[lane] += h * slope[lane] + step[g, 1] * innovation
            slope[lane] += step[g, 2] * innovation
            row[lane] = innovation * step[g, 0]
    for t in range(size - 1, -1, -1):
        h, noise, step, given, row = gaps[t], noises[t], gains[t], data[t], v[t]
        for lane in range(lanes):
            g = np.uintp(chosen[lane])
            error = row[lane] - step[g, 1] * r0[lane] - step[g, 2] * r1[lane]
            row[lane] = given[lane] - noise * error
            r1[lane] += h * r0[lane]
            r0[lane] += error
    return v
