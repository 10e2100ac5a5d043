"""y = f0 + sum_i f_i(x_i) for many outputs at once: smooth each input's partial residuals in turn, until none moves.

Rows are pooled at their nearest knot for the smoother, but each spline is taken off the residuals at the rows' own
places, so the pooling leaves no staircase behind. Arrays with a value a row are single precision, to halve the time.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gsa.arrays import Floats, Integers
from gsa.metamodel.additive import _kernels
from gsa.metamodel.additive.smoother import RATIOS, Smoother
from gsa.metamodel.data.sampling_scheme import SamplingScheme
from gsa.metamodel.data.table import transposed
from gsa.metamodel.functions.points import Points

_TOLERANCE = 15  # noise variances: no sweep is made that promises to take less off the sum of squares
_MAX_SWEEPS = 30
_RELAXATION = (
    1.2  # successive over-relaxation: later sweeps lengthen each step by this factor, and need a quarter fewer
)


@dataclass(frozen=True)
class Additive:
    """Outputs are the last axis."""

    level: Floats
    values: Floats  # (inputs, knots, outputs)
    variances: Floats  # of those, about the mean, over the noise variance
    freedom: Floats  # (inputs, outputs): the degrees of freedom of each f_i
    shrinkage: Floats  # (inputs, outputs): the sum over rows of f_i times the residuals
    residuals: Floats  # (rows, outputs)
    leverages: Floats

    @cached_property
    def errors(self) -> Floats:
        """Each row's residual had it been left out."""
        return self.residuals / np.maximum(1 - self.leverages, 0.05)


class _State(NamedTuple):
    """The arrays that the sweeps change in place. Outputs are the last axis."""

    values: Floats
    chosen: Integers  # (inputs, outputs): the number of each smoothing ratio
    freedom: Floats
    shrinkage: Floats
    residuals: Floats
    inefficiency: Floats
    floor: Floats  # a sum of squares that is only rounding
    gain: Floats  # what the last sweep took off the sum of squares


class Backfitter:
    """What the additive fits to one sample share."""

    def __init__(self, points: Points, sampling: SamplingScheme) -> None:
        self.points, self.sampling, axes = points, sampling, points.axes
        cell, fraction = points.cells
        self.nearest = cell + (fraction > 0.5)
        self._counts = [
            np.bincount(row, minlength=count) + 1e-9 for row, count in zip(self.nearest, axes.knot_counts, strict=True)
        ]
        self._smoothers = {
            i: Smoother(axes.knots[i, : len(counts)], counts, RATIOS / len(points))
            for i, counts in enumerate(self._counts)
            if axes.degree[i] and not axes.levels[i]
        }
        self._variances = np.zeros((*axes.knots.shape, len(RATIOS)))  # about the mean, by input, knot and ratio
        for i, counts in enumerate(self._counts):
            own = self._smoothers[i].variances.T if i in self._smoothers else np.minimum(1 / counts, 1)[:, None]
            self._variances[i, : len(counts)] = np.maximum(own - 1 / len(points), 0)
        self._freedom = [
            counts @ each[: len(counts)] for counts, each in zip(self._counts, self._variances, strict=True)
        ]
        means = points.s.mean(axis=1, keepdims=True)
        self._lines = (points.s - means) * (axes.levels == 0)[:, None]
        self._lines_at_knots = np.nan_to_num(axes.knots - means, posinf=0)
        self._inverse = np.linalg.pinv(self._lines @ self._lines.T, 1e-10, hermitian=True)

    def fit(self, y: Floats, smoothing: str, start: Floats | None = None) -> Additive:
        """`y` is outputs by rows; `smoothing` is "gml" or "gcv". `start` is a first guess of the `values`."""
        axes, (lanes, n) = self.points.axes, y.shape
        values, chosen = np.zeros((*axes.knots.shape, lanes)), np.zeros((len(axes), lanes), int)
        if start is not None:
            values[:], y = start, y - self.points.splines(start).sum(axis=1, dtype=float)
        level = y.mean(axis=1)
        residuals = transposed(y)
        residuals -= level
        floor = 1e-13 * np.einsum("nl,nl->l", residuals, residuals)
        self._take_lines(residuals, values)
        residuals = residuals.astype(np.float32)  # only now, so that a straight line is exact
        (freedom, shrinkage), inefficiency = np.zeros((2, len(axes), lanes)), np.ones(lanes)
        fit = _State(values, chosen, freedom, shrinkage, residuals, inefficiency, floor, np.zeros(lanes))
        self._converge(fit, smoothing, 0)
        variances = np.array([each.take(best, axis=1) for each, best in zip(self._variances, chosen, strict=True)])
        variances *= inefficiency
        leverages = np.tile((inefficiency / n).astype(np.float32), (n, 1))
        for nearest, variance in zip(self.nearest, variances.astype(np.float32), strict=True):
            _kernels.spread(nearest, variance, leverages)
        return Additive(level, values, variances, freedom * inefficiency, shrinkage, residuals, leverages)

    def pooled(self, values: Floats) -> Floats:
        """(outputs, inputs, knots): the sums of `values` (outputs, rows) over the rows nearest to each knot."""
        sums = np.zeros((*self.points.axes.knots.shape, len(values)), np.float32)
        values = transposed(values.astype(np.float32, copy=False))
        for nearest, each in zip(self.nearest, sums, strict=True):
            _kernels.pool(nearest, values, each)
        return sums.transpose(2, 0, 1)

    def _converge(self, fit: _State, smoothing: str, done: int) -> None:
        """Sweep until no output moves, after `done` sweeps. Once half of them have settled, the rest go on alone."""
        n, left = len(fit.residuals), _kernels.column_squares(fit.residuals) + fit.floor
        for sweep in range(done, _MAX_SWEEPS):
            squares = np.maximum(left - self._take_lines(fit.residuals, fit.values), fit.floor) if sweep else left
            self._sweep(fit, squares, smoothing, _RELAXATION if sweep else 1.0)
            left = _kernels.column_squares(fit.residuals) + fit.floor
            earlier, fit.gain[:] = fit.gain.copy(), np.abs(squares - left)
            settled = fit.gain**2 <= earlier * (min(_TOLERANCE / n, 0.02) * left + 1e3 * fit.floor)
            if sweep and 2 * len(moving := np.flatnonzero(~settled)) <= len(settled):
                if len(moving):
                    self._converge(rest := _State(*(each.take(moving, axis=-1) for each in fit)), smoothing, sweep + 1)
                    for whole, part in zip(fit, rest, strict=True):
                        whole[..., moving] = part
                return

    def _sweep(self, fit: _State, squares: Floats, smoothing: str, relaxation: float) -> None:
        if self.sampling.blocks is not None:
            fit.inefficiency[:] = self.sampling.inefficiency(fit.residuals.T[:, None] * self._lines[:8])
        spare = len(fit.residuals) / fit.inefficiency - fit.freedom.sum(axis=0)
        for i in np.flatnonzero(self.points.axes.degree).tolist():
            spare += fit.freedom[i]
            self._update(i, fit, squares, spare, smoothing, relaxation)
            spare -= fit.freedom[i]

    def _take_lines(self, residuals: Floats, values: Floats) -> Floats:
        """Fit all slopes at once, and return what that takes off each sum of squares.

        One input at a time, correlated inputs would take very many sweeps.
        """
        lines = self._lines.astype(residuals.dtype, copy=False)
        products = lines @ residuals
        slopes = (self._inverse @ products).astype(residuals.dtype)
        residuals -= lines.T @ slopes
        values += np.einsum("ik,il->ikl", self._lines_at_knots, slopes.astype(float))
        return np.sum(slopes * products, axis=0)

    def _update(self, i: int, fit: _State, squares: Floats, spare: Floats, smoothing: str, relaxation: float) -> None:
        """Smooth input i's partial residuals."""
        counts = self._counts[i]
        values = fit.values[i, : len(counts)]
        means, within = _kernels.partial_means(self.nearest[i], counts, fit.residuals, values, squares)
        smooth = means
        if smoother := self._smoothers.get(i):
            fit.chosen[i] = smoother.best(means, within, spare, smoothing)
            smooth = smoother.fitted(means, fit.chosen[i])
        change = _kernels.step(counts, means, smooth, relaxation, values, fit.shrinkage[i])
        self.points.add_splines(i, change, fit.residuals)
        fit.freedom[i] = self._freedom[i][fit.chosen[i]]
