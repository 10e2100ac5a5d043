"""Sums over base draws, in which all inputs are new. They give each column's variance and first-order indices.

Let z be a column, a its control variate with the parts g_i and h_i = M_i g_i, D = 1 where a row has values and else 0,
and p the pilot's mean of D. E is the mean given D = 1. For m_i = E[z | x_i] and any g_i,

    E m_i^2 = E[2 g_i z - g_i^2] + E (m_i - g_i)^2.

The second term is small, and `bins.py` measures it. Each other moment is the sum of one of the terms
below over the sum of D. Each term subtracts p times the same term for a, less its known mean:

    w = D z^2 - p (a^2 - mean a^2)                              estimates E z^2
    u = 2 g (D z - p a) - (D - p) g^2 + p Var g                 estimates E[2 g z - g^2]
    v = 2 h (D z - p a) - (D - p) (h^2 + M^2 Var g) / 2 + p Var h    the part of a total index that needs no redraw

If z = a and no row fails, all three are constant, so there is no Monte Carlo error.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gsa.arrays import Floats, Mask
from gsa.indices.from_model import _sums
from gsa.indices.from_model.bins import EARLIER, BinnedRows, BinSums
from gsa.indices.from_model.model_function import Marginals, row_tiles
from gsa.indices.from_model.pilot import Rows
from gsa.indices.from_model.pilot_fit import PilotFit
from gsa.indices.from_model.tails import LIMIT, no_extremes, with_extremes
from redform_core import parallel

_OUTPUTS_A_TASK = 16


@dataclass(frozen=True)
class BaseEstimates:
    """Estimates from the base draws, as shares of the column's variance. Arrays are (inputs, columns) or by column."""

    variance: Floats
    """Var z, which is not a share."""
    first: Floats
    first_error: Floats
    """The sampling variance of `first`."""
    unresolved: Floats
    """What `first` may lack, as it lies within the bins."""
    total_base: Floats
    """The total index, less the part that the redraws estimate."""
    noise: Floats
    """The variance of a row about the mean of its bin."""
    residual: Floats
    """The variance that the control variate does not explain."""
    residual_error: Floats
    residual_tail: Floats
    """E r^4 / E r^2 of the residuals r: the size of the squares that carry their variance."""
    beyond_limit: Floats
    """The share of the variance that clipping z at its limit has removed."""
    kurtosis: Floats


class _Inputs(NamedTuple):
    """What is computed once from the inputs of some rows, and used for every column."""

    basis: Floats
    binned: BinnedRows
    usable: Floats  # D


class BaseSums:
    """Running sums over the base draws of a group of outputs. The rows themselves are not kept."""

    def __init__(self, fit: PilotFit, marginals: Marginals, pilot: Rows, first_rows: float) -> None:
        columns, d = fit.variate.slots.shape
        self.bins = BinSums(marginals, columns, pilot.x, pilot.usable, first_rows)
        self.rows = self.usable = 0  # the fresh rows, and those of them that have values
        self._moments = np.zeros((6, d, columns))
        self._totals = np.zeros((6, columns))  # of w, w^2, z, (D z - p a)^2, and the residual's square and 4th power
        self._powers = np.zeros((5, columns))  # of z to z^4, and of z^2 without its limit, with the pilot's rows
        self.add(fit, pilot, EARLIER)

    def keep(self, outputs: Mask) -> None:
        columns = np.flatnonzero(np.tile(outputs, 2))
        for name in "_moments", "_totals", "_powers":
            setattr(self, name, getattr(self, name).take(columns, axis=-1))
        self.bins.keep(columns)

    def estimates(self) -> BaseEstimates:
        n, (w, _, mean, noise, r2, r4) = self.usable, self._totals
        variance = np.maximum(w / n - (mean / n) ** 2, 1e-12)
        noise = noise / n / variance
        missed = self.bins.missed_effects(variance, noise)
        first = (self._moments[0] / n - (mean / n) ** 2) / variance + missed.seen
        z1, z2, z3, z4, unlimited = self._powers / self.bins.counts[:, 0].sum()
        return BaseEstimates(
            variance=variance,
            first=first,
            first_error=self._ratio_error(self._moments[:3], first, variance) + missed.error,
            unresolved=missed.unresolved,
            total_base=self._moments[3] / n / variance,
            noise=noise,
            residual=r2 / n / variance,
            residual_error=np.maximum(r4 / n - (r2 / n) ** 2, 0) / n / variance**2,
            residual_tail=r4 / np.maximum(r2, 1e-300) / variance,
            beyond_limit=np.maximum(1 - z2 / unlimited, 0),
            kurtosis=(z4 - 4 * z1 * z3 + 6 * z1**2 * z2 - 3 * z1**4) / (z2 - z1**2) ** 2,
        )

    def total_error(self, total: Floats, variance: Floats) -> Floats:
        """The sampling variance that the base draws give to these total indices."""
        return self._ratio_error(self._moments[3:], total, variance)

    def variance_error(self, variance: Floats) -> Floats:
        """By column: the sampling variance of its `variance`, over the square of that."""
        w, ww = self._totals[:2]
        return np.maximum(ww - w**2 / self.rows, 0) / (self.usable * variance) ** 2 + 1 / self.usable - 1 / self.rows

    def _ratio_error(self, moments: Floats, ratio: Floats, variance: Floats) -> Floats:
        """Var(sum t / sum w) = sum (t - ratio w)^2 / (sum w)^2 by the delta method, from the sums of t, t^2 and t w."""
        (t, tt, tw), (w, ww) = moments, self._totals[:2]
        squares = tt - 2 * ratio * tw + ratio**2 * ww - (t - ratio * w) ** 2 / self.rows
        return np.maximum(squares, 0) / (self.usable * variance) ** 2

    def _inputs(self, fit: PilotFit, x: Floats, usable: Mask) -> _Inputs:
        def of_rows(rows: slice) -> tuple[Floats, ...]:
            return (basis := fit.polynomials(x[rows])), *self.bins.locate(x[rows], usable[rows], basis)

        basis, bins, counts, sums = zip(*parallel.run(of_rows, row_tiles(x)), strict=True)
        binned = BinnedRows(np.hstack(bins), np.sum(counts, axis=0), np.sum(sums, axis=0))
        return _Inputs(np.concatenate(basis, axis=2), binned, usable.astype("f"))

    def add(self, fit: PilotFit, rows: Rows, place: int) -> tuple[Mask, Floats]:
        """Add the rows to a half. Returns which of them are outlying in some column, and their levels' extremes."""
        usable, count = rows.usable, len(fit.outputs)
        inputs = self._inputs(fit, rows.x, usable)
        self.bins.counts[place] += inputs.binned.counts
        if place != EARLIER:
            self.rows, self.usable = self.rows + len(usable), self.usable + int(usable.sum())

        def add_outputs(tile: slice) -> tuple[Mask, Floats]:
            y, outlying = np.ascontiguousarray(rows.y[:, tile]), np.zeros(len(usable), bool)
            transformed = fit.transform.take(np.arange(count)[tile])(y)
            for values, columns in (y, tile), (transformed, slice(count + tile.start, count + tile.stop)):
                z = np.subtract(values.T, fit.centres[columns, None], order="C") / fit.spreads[columns, None]
                z[:, ~usable] = 0
                errors = self._add_columns(inputs, z, fit, columns, place)
                outlying |= (errors > fit.outlying[columns, None].astype(np.float32) ** 2).any(axis=0)
            return outlying, with_extremes(no_extremes(y.shape[1]), (y - fit.centres[tile]) / fit.spreads[tile])

        outlying, extremes = zip(*parallel.run(add_outputs, parallel.slices(count, _OUTPUTS_A_TASK)), strict=True)
        return usable & np.any(outlying, axis=0), np.hstack(extremes)

    def _add_columns(self, inputs: _Inputs, z: Floats, fit: PilotFit, columns: slice, place: int) -> Floats:
        """`z` is (columns, rows), and 0 where a row has no values. Returns the squared residuals."""
        variate, p = fit.variate.take(columns), fit.success
        self._powers[4, columns] += np.vecdot(z, z)
        z = np.clip(z, -LIMIT, LIMIT).astype(np.float32)
        squares, (varying, total, additions) = z * z, variate.at(inputs.basis)
        self._powers[:2, columns] += z.sum(axis=1), squares.sum(axis=1)
        self._powers[2:4, columns] += np.vecdot(squares, z), np.vecdot(squares, squares)
        self.bins.add(inputs.binned, z, varying, variate.coefficients, (place, columns))
        a, usable = varying + variate.constants[:, None], inputs.usable
        difference, errors = z - p * a, (z - a) ** 2
        if place == EARLIER:
            return errors
        w = squares - p * (a * a - fit.variate.mean_squares[columns, None].astype(np.float32))
        self._totals[:, columns] += (
            w.sum(axis=1),
            np.vecdot(w, w),
            difference.sum(axis=1) + p * len(usable) * variate.constants,
            np.vecdot(difference, difference),
            errors @ usable,
            errors**2 @ usable,
        )
        self._moments[..., columns] += _sums.base_moments(
            inputs.basis, variate.coefficients, variate.shared_interaction, variate.slots, additions,
            fit.variate.total_variances[columns], usable - p, p, np.array([total, difference, w]),
        )  # fmt: skip
        return errors
