"""From the sums to indices with 95% intervals, and to the number of draws that would narrow those enough.

Standard errors take the draws as independent. Sobol points are more even than that, so the intervals err on the wide
side.
"""

from dataclasses import dataclass

import numpy as np

from gsa.arrays import Floats, Mask
from gsa.indices.from_model.base_draws import BaseEstimates, BaseSums
from gsa.indices.from_model.pilot_fit import PilotFit
from gsa.indices.from_model.redraws import NEGLIGIBLE, RedrawSums

Z_95 = 1.96
_UNSEEN = 1.5  # how many rows with a large term a sample may lack by chance
_FAILED_TERM = 6  # the usual size of a failed redraw's term 2 (h - h') z, in standard deviations of h
_ROWS_TO_RULE_OUT, _MANY_ROWS = 16, 128
_CLEARLY_BETTER = 1.5  # the ratio of error variances at which Jansen's estimator replaces the controlled one
_MINOR = 0.01  # an input with a smaller total index is unlikely to cause much of the residual variance
_MOST_OUTPUTS = 0.8  # a round has enough base draws for this share of the outputs; the rest go on alone
_REDRAW_COST = 2  # relative to a base draw, which serves all inputs at once but takes longer to add up
_UNRESOLVED = 0.2  # of the tolerance. It is small, since a spike far narrower than a bin shows only a part of itself
_BASE_SHARES = 0.3, 0.8  # the least and the most of a total index's error variance that base draws may cause


@dataclass(frozen=True)
class Intervals:
    """Arrays are (inputs, columns). `first` and `total` have a leading axis of estimate, lower and upper bound."""

    estimates: BaseEstimates
    first: Floats
    total: Floats
    first_margin: Floats
    """Due to sampling alone. The upper bound in `first` also allows for what the bins do not resolve."""
    total_margin: Floats
    base_rows: float
    redrawn_rows: Floats  # (inputs, 1)
    base_error: Floats
    """The sampling variance of the total index that is due to the base draws."""
    term_variance: Floats
    """The variance of one redraw's term."""
    allowance: Floats
    """Divided by the number of redraws, it is what large terms not yet seen could add to the total index."""

    @classmethod
    def of(
        cls,
        fit: PilotFit,
        base: BaseSums,
        redraws: RedrawSums,
        outlying: RedrawSums,
        group_bounds: Floats,
    ) -> "Intervals":
        """`group_bounds` comes from `redraw_groups`, and limits what redraws could add to each total index."""
        estimates, rows = base.estimates(), redraws.rows[:, None]
        count, tried, size = np.maximum(rows, 1), rows > 0, np.sqrt(fit.variate.total_variances.T / estimates.variance)
        total, base_error, term_variance, allowance = _total(fit, base, estimates, redraws, outlying, size)
        spread = Z_95 * np.sqrt(base_error + term_variance / count)
        lower, upper = total - spread, total + spread + allowance / count
        least, most = _bounds(base, estimates, group_bounds, size, Z_95 * np.sqrt(base_error))
        bounded = ~tried | ((rows < _MANY_ROWS) & (lower < most) & (least < upper))
        lower = np.where(bounded, np.where(tried, np.maximum(lower, least), least), lower)
        upper = np.where(bounded, np.where(tried, np.minimum(upper, most), most), upper)
        first = estimates.first + Z_95 * np.sqrt(estimates.first_error) * np.array([0, -1, 1])[:, None, None]
        totals = np.array([total.clip(lower, upper), lower, upper])
        if base.usable == base.rows:  # the inputs are independent, so a total index is at least the first-order one
            totals = np.maximum(totals, first[[0, 1, 0]])

        changes = (redraws.terms[:, 2] + outlying.terms[:, 2]) / count / estimates.variance
        unreached = (changes < NEGLIGIBLE) & (rows >= _ROWS_TO_RULE_OUT)
        doubt = np.minimum(allowance / count, np.maximum(most, 0))
        none = np.array([0 * doubt, 0 * doubt, doubt])
        first_margin = _margin(np.where(unreached, none, first).clip(0, 1))
        first[2] += estimates.unresolved
        first, totals = (np.where(unreached, none, each).clip(0, 1) for each in (first, totals))
        base_error, term_variance = (np.where(unreached, 0, each) for each in (base_error, term_variance))
        # An interval that is cut off at 0 or 1 may be narrow though the error is not.
        error = np.where(tried, spread * ~unreached, _margin(totals) * (size**2 > _MINOR))
        margin = np.minimum(np.maximum((totals[2] - totals[1]) / 2, error), _margin(totals))
        return cls(
            estimates, first, totals, first_margin, margin, base.usable, rows, base_error, term_variance, allowance
        )

    @property
    def margins(self) -> Floats:
        """By column: the largest half-width that sampling gives any interval. It is infinite where sums overflow."""
        return np.nan_to_num(np.maximum(self.first_margin, self.total_margin).max(axis=0), nan=np.inf)

    def need_draws(self, tolerance: float) -> Mask:
        """By column: whether an interval is wider than the tolerance, and would be so with narrower bins too."""
        return (self.margins > tolerance) | (self._first_shortfalls(tolerance) > 1).any(axis=0)

    def need_bins(self, tolerance: float) -> Mask:
        """By column: whether a main effect changes too much within a bin."""
        return np.asarray((self.estimates.unresolved > _UNRESOLVED * tolerance).any(axis=0))

    def _first_shortfalls(self, tolerance: float) -> Floats:
        return self.first_margin / (tolerance - np.minimum(self.estimates.unresolved, _UNRESOLVED * tolerance))

    def margins_at(self, base_rows: int, redrawn_rows: int) -> Floats:
        """By column: the margin that these numbers of rows would give."""
        base = self.base_rows / base_rows
        total = Z_95 * np.sqrt(self.base_error * base + self.term_variance / redrawn_rows)
        margins = np.maximum(self.first_margin * np.sqrt(base), total + self.allowance / redrawn_rows / 2)
        return np.nan_to_num(margins.max(axis=0), nan=np.inf)

    def rows_needed(self, columns: Mask, tolerance: float) -> tuple[float, Floats]:
        """The base rows, and each input's redraws, that would bring these columns within the tolerance.

        An input that has enough redraws gets 0.
        """
        wide = self.total_margin[:, columns] > tolerance
        base, redraw = np.sqrt(self.base_error[:, columns] * self.base_rows), np.sqrt(self.term_variance[:, columns])
        # Two errors with the variances a / m and b / n cost least if the first has the share sqrt(a) / (sqrt(a) +
        # sqrt(cost b)) of their sum.
        share = np.clip(np.nan_to_num(base / (base + np.sqrt(_REDRAW_COST) * redraw)), *_BASE_SHARES)
        base, part = Z_95 * np.sqrt(self.base_error[:, columns]) * wide, tolerance * np.sqrt(share)
        shortfalls = np.fmax.reduce(np.fmax(self._first_shortfalls(tolerance)[:, columns], base / part))
        shortfall = np.quantile(shortfalls[shortfalls > 1], _MOST_OUTPUTS) if (shortfalls > 1).any() else 0
        room = tolerance**2 - np.minimum(base, part) ** 2
        # This n solves sqrt(base^2 + Z^2 variance / n) + allowance / 2n = tolerance, but for a term in 1 / n^2.
        needed = (Z_95**2 * self.term_variance[:, columns] + tolerance * self.allowance[:, columns]) / room
        needed = np.where(self.redrawn_rows > 0, needed, 1)
        return self.base_rows * shortfall**2, np.nanmax(needed * wide, axis=1)


def _total(
    fit: PilotFit, base: BaseSums, estimates: BaseEstimates, redraws: RedrawSums, outlying: RedrawSums, size: Floats
) -> Floats:
    """The total index, with the `base_error`, `term_variance` and `allowance` of `Intervals`. `size` is the sd of h_i.

    Where an input's redraws often fail, the control variate may add more noise than it takes away. Jansen's estimator
    is then used as it stands.
    """
    count, variance = np.maximum(redraws.rows[:, None], 1), estimates.variance
    mean, squares, jansen, jansen_squares = redraws.terms.swapaxes(0, 1) / count / variance
    tail, tail_squares, *_ = outlying.terms.swapaxes(0, 1) / base.usable / variance
    total, failures = estimates.total_base + mean + tail, 1 - base.usable / base.rows
    base_error = base.total_error(total, variance) + tail_squares / base.usable / variance
    # A redraw that fails at first has a large term, and a small sample may hold none of those.
    unseen = np.minimum(failures, 2 * _UNSEEN / count) * _FAILED_TERM * size / Z_95
    term_variance = np.maximum(squares / variance - mean**2, 0) + count * unseen**2
    largest = np.minimum(estimates.residual_tail, fit.outlying**2 / variance) + 0 * total
    controlled = np.array([total, base_error, term_variance, _UNSEEN * largest])
    if not failures:
        return controlled
    its_variance = np.maximum(jansen_squares / variance - jansen**2, 0)
    alone = np.array([jansen, jansen**2 * base.variance_error(variance), its_variance, _UNSEEN * largest])
    is_better = _CLEARLY_BETTER * (alone[1] + alone[2] / count) < base_error + term_variance / count
    return np.where(is_better & (count >= _MANY_ROWS), alone, controlled)


def _bounds(
    base: BaseSums, estimates: BaseEstimates, group_bounds: Floats, size: Floats, margin: Floats
) -> tuple[Floats, Floats]:
    """Bounds on a total index without redraws, whose part lies between 0 and the residual variance.

    That is exact without failures. With them it is off by about the mean of h_i a over the failed rows.
    """
    failed = np.maximum(estimates.noise - estimates.residual, 1 - base.usable / base.rows)  # the mean of (1 - D) a^2
    slack = 3 * np.sqrt(failed * np.minimum(size**2, failed)) * (base.usable < base.rows) + margin
    room = np.minimum(estimates.residual + Z_95 * np.sqrt(estimates.residual_error), group_bounds / estimates.variance)
    return estimates.total_base - slack, estimates.total_base + room + slack


def _margin(indices: Floats) -> Floats:
    return np.maximum(indices[2] - indices[0], indices[0] - indices[1])
