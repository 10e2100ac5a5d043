"""Main effects under dependent inputs, as accumulated local effects.

Moving one input far, and the others not at all, leaves the region of the rows, where a fit may be anything. So each
step from one knot to the next is made only from the rows that lie there, and the steps are added up:

    f_i(v) = the integral up to v of E[df / dx_i | x_i], less its mean.

That is the input's own term if the function is additive, and E[f | x_i] - E f if the inputs are independent.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from gsa.arrays import Floats, Integers
from gsa.draws.row_keys import scrambled
from gsa.indices.dependent.mixture import RIDGE
from gsa.indices.dependent.simulation import Predict
from gsa.metamodel.data.axes import Axes
from gsa.metamodel.functions.features import Features, Kind
from gsa.metamodel.functions.points import Points

_ROWS, _ROWS_A_STEP = 2**9, (16, 128)  # a step is made from the first over the number of inputs, within these limits
_LEAST_DEGREE, _SPLINE_DEGREE = 3, 8  # of the polynomial whose error stands for that of a fitted curve


class LocalEffects(NamedTuple):
    """Outputs are the first axis."""

    curves: Floats  # (outputs, inputs, knots)
    bands: Floats  # their standard errors
    structural: Floats  # (outputs, inputs): Var f_i / Var Y
    correlated: Floats  # Cov(f_i, Y - f_i) / Var Y


def local_effects(
    axes: Axes, x: Floats, y: Floats, predict: Predict, features: Sequence[Features], noise: Floats, is_additive: bool
) -> LocalEffects:
    """From `x` (rows, inputs) and `y` (rows, outputs), with the `features` of each output's fit.

    `noise` is, by output, the variance of the fit's errors over the number of independent rows. A standard error holds
    that of a regression on the input, times its variance inflation factor, that of the mean steps, and that of
    joining the knots by straight lines.
    """
    order = scrambled(x)
    x, y, (n, d) = x[order], y[order] - y.mean(axis=0), x.shape
    points, knots, count = Points.at(axes, x.T), axes.values(axes.knots), int(np.clip(_ROWS // d, *_ROWS_A_STEP))
    curves, variances = np.zeros((2, *knots.shape, y.shape[1]))
    structural, covariances = np.zeros((2, d, y.shape[1]))
    used = np.unique(np.concatenate([each.inputs for each in features]))
    for i in used[axes.degree[used] > 0]:
        own = knots[i, : axes.knot_counts[i]]
        steps = _steps(x, i, own, predict, count)
        curves[i, 1 : len(own)] = steps.mean(axis=1).cumsum(axis=0)
        cell, t = (each[i] for each in points.straight_cells)
        hats = csr_array((np.r_[1 - t, t], (np.tile(np.arange(n), 2), np.r_[cell, cell + 1])), (n, knots.shape[1]))
        masses = hats.sum(axis=0) / n
        curves[i] -= masses @ curves[i]
        passed = np.tri(knots.shape[1], len(steps), -1)  # by knot: the steps that lead to it
        variances[i] = (passed - masses @ passed) ** 2 @ steps.var(axis=1) / min(count, n / len(steps))
        if axes.distinct[i] > len(own):
            errors = _without_a_knot(own, curves[i]) / 2  # so that a 95% band holds them
            variances[i] += errors**2 + (masses @ errors) ** 2  # at the knot, and in the curve's mean
        at_rows = hats @ curves[i]
        if is_additive and (beyond := (x[:, i] < own[0]) | (x[:, i] > own[-1])).any():
            at_rows[beyond] = _from_the_ends(x[beyond], i, own, curves[i], predict)
        structural[i], covariances[i] = at_rows.var(axis=0), np.vecdot(at_rows.T, y.T) / n
    variances += _leverages(points, np.array([_degrees(each, d) for each in features])) * noise
    shares = (each.T / y.var(axis=0)[:, None] for each in (structural, covariances - structural))
    return LocalEffects(np.moveaxis(curves, 2, 0).copy(), np.moveaxis(np.sqrt(variances), 2, 0).copy(), *shares)


def _steps(x: Floats, i: int, knots: Floats, predict: Predict, count: int) -> Floats:
    """(step, row, output): the change in the fit from each knot to the next, at `count` of the rows between them."""
    order = np.argsort(x[:, i], kind="stable")
    slack = 1e-9 * np.diff(knots)  # the knots of an input with few values are those, up to rounding
    first, last = np.searchsorted(x[order, i], [knots[:-1] - slack, knots[1:] + slack])
    places = first[:, None] + ((last - first)[:, None] * (np.arange(count) + 0.5) / count).astype(int)
    moved = np.array([x[order[places]]] * 2)
    moved[..., i] = np.array([knots[:-1], knots[1:]])[..., None]
    before, after = predict(moved.reshape(-1, x.shape[1])).reshape(2, *places.shape, -1)
    return after - before


def _without_a_knot(knots: Floats, curves: Floats) -> Floats:
    """How far `curves` (knots, outputs) are from the line through a knot's neighbours. Ends take the next one's."""
    gaps, rises, out = np.diff(knots)[:, None], np.diff(curves[: len(knots)], axis=0), np.zeros_like(curves)
    inner = (rises[1:] * gaps[:-1] - rises[:-1] * gaps[1:]) / (gaps[1:] + gaps[:-1])
    if len(inner):
        out[: len(knots)] = np.pad(np.abs(inner), [(1, 1), (0, 0)], "edge")
    return out


def _from_the_ends(x: Floats, i: int, knots: Floats, curve: Floats, predict: Predict) -> Floats:
    """The `curve` of an additive fit at rows beyond the knots, where a line would magnify its errors in a long tail."""
    ends, moved = np.where(x[:, i] < knots[0], 0, len(knots) - 1), x.copy()
    moved[:, i] = knots[ends]
    return curve[ends] + predict(x) - predict(moved)


def _degrees(features: Features, d: int) -> Integers:
    """For each input, the degree of a polynomial that is as flexible as its features."""
    degrees = np.maximum(np.bincount(features.inputs, minlength=d), _LEAST_DEGREE)
    kinds = [features.kinds == Kind.POLYNOMIAL, features.kinds == Kind.SPLINE]
    np.maximum.at(degrees, features.inputs, np.select(kinds, [features.parameters, _SPLINE_DEGREE]).astype(int))
    return degrees


def _leverages(points: Points, degrees: Integers) -> Floats:
    """(inputs, knots, outputs): the variance of a polynomial fitted beside lines in the others, per unit of noise."""
    axes, varying = points.axes, points.axes.degree > 0
    lines = axes.polynomials(points.s, varying.astype(int))
    inflation = np.diag(np.linalg.inv(lines @ lines.T / len(points) + RIDGE * np.eye(len(lines))))
    squares = np.split(axes.polynomials(np.nan_to_num(axes.knots, posinf=0), axes.degree) ** 2, axes.degree.cumsum())
    out = np.zeros((*axes.knots.shape, len(degrees)))
    for i, factor in zip(np.flatnonzero(varying), inflation, strict=True):
        out[i] = factor * squares[i].cumsum(axis=0)[np.minimum(degrees[:, i], axes.degree[i]) - 1].T
    return out
