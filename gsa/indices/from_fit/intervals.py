"""From the variances of a fitted function to shares of the output's variance, with confidence intervals.

Every index is S = Var(h) / Var(Y), where h is a projection of the true function. With f the fit, r its residuals and
e its errors on unseen rows, Var(h) is estimated by the fit's own plus 2 Cov(h, r), and Var(Y) by Var(f) + 2 Cov(f, r) +
Var(r): the residuals act as control variates. A row's influence on S is (2 h e - S (2 f e + e^2)) / Var(Y).

That is sampling error about the fit. The bounds also allow for the fit's bias. What it leaves unexplained may be noise,
or may belong to any input: all of it to a total index, and to a first-order index as much as the rows could hide in one
input's curve. What it has fitted of the noise, (e^2 - r^2) / 2, may be in any of its components.
"""

from collections.abc import Callable

import numpy as np

from gsa.arrays import Floats, Mask
from gsa.indices.from_fit import _influence
from gsa.metamodel.data.sampling_scheme import LIGHT, SamplingScheme, excess, has_heavy_tails, heaviness

_ROWS_TO_SEE = 80  # a main effect that so many rows or fewer may miss wholly, as they do a wave or a narrow peak
_ROUNDING = 1e-5  # fits are made in single precision


class ShareEstimator:
    """Estimates indices. Every argument has a leading axis of outputs; results have one of bounds before it."""

    def __init__(
        self,
        variance: Floats,
        fitted: Floats,
        residuals: Floats,
        errors: Floats,
        sampling: SamplingScheme,
        confidence: float,
    ) -> None:
        """`variance` is the fit's under the inputs' distribution, and `fitted` its values less its mean under that."""
        self._sampling, self._n, self._quantile = sampling, fitted.shape[1], sampling.quantile(confidence)
        self._fitted, errors = fitted, errors.astype(np.float32, copy=False)
        self._residuals = (residuals - residuals.sum(axis=1, keepdims=True) / self._n).astype(np.float32, copy=False)
        # Errors that lie in a few rows have a variance that is itself uncertain, and mostly underestimated.
        concentration = excess(errors, LIGHT)[:, None]
        self._errors = errors * (1 + 2 * np.sqrt(concentration, dtype=np.float32))
        outputs, fitted_error = fitted + self._residuals, np.vecdot(self._residuals, self._residuals)[:, None] / self._n
        self.residual_variance = fitted_error
        corrected = variance[:, None] + 2 * np.vecdot(fitted, self._residuals)[:, None] / self._n + fitted_error
        self.variance = np.maximum(corrected, variance[:, None] / 2)
        # Variance that the fit has between the rows, and that the rows do not show, is not variance explained.
        shown = np.minimum(self.variance, outputs.var(axis=1, keepdims=True))
        self.unexplained = np.vecdot(errors, errors)[:, None] / self._n / shown
        self._most_unexplained = self.unexplained * (1 + self._quantile * np.sqrt(concentration + 2 / self._n))
        self._overfit = np.maximum(self.unexplained - fitted_error / self.variance, 0) / 2
        tails = excess(outputs, LIGHT)[:, None]
        heavy = tails * heaviness(tails)  # about 1 / k, if k rows carry the variance
        self._unseen = np.minimum(_ROWS_TO_SEE * (1 / self._n + heavy), 1)
        heavy = np.where(has_heavy_tails(outputs)[:, None], tails, heavy)
        self._tail_error = np.sqrt(heavy) * np.minimum(100 * np.sqrt(self.unexplained), 1)
        # Few rows may lack the values near a pole. At its most extreme row, the output then outruns the fit by more
        # than the largest of as many normal errors: sqrt(2 log n) standard deviations, or sqrt(pi log n) mean sizes.
        # The chance of missing those values falls exponentially with the rows.
        extreme = np.arange(len(outputs)), np.abs(outputs).argmax(axis=1)
        by_chance = np.sqrt(np.pi * np.log(self._n)) * np.abs(errors).mean(axis=1)
        shortfall = (errors[extreme] * np.sign(outputs[extreme]) - by_chance)[:, None] / np.sqrt(shown)
        self._tail_error = np.maximum(self._tail_error, shortfall * np.exp(min(1 - self._n / _ROWS_TO_SEE, 0)))

    def estimate(self, variances: Floats, values: Floats, totals: Mask | None = None) -> Floats:
        """Estimate, lower and upper bound, for components with `variances` (outputs, k) and `values` at the rows.

        `totals` marks the components that are total effects.
        """
        variances, whole = np.ascontiguousarray(variances), self.variance[:, 0]
        shares, influence = _influence.influences(values, variances, whole, self._fitted, self._residuals, self._errors)
        if len(self._sampling.probes):
            totals = np.zeros(values.shape[1], bool) if totals is None else totals
            influence += self._sampling.additive_part(
                _influence.marginal_influences(values, shares, totals, self._fitted)
            )
        return self._bounded(shares, self._sampling.variance_of_mean(influence))

    def estimate_pooled(
        self, variances: Floats, products: Floats, values: Floats, pool: Callable[[Floats], Floats]
    ) -> Floats:
        """The same, faster, for splines with these `values` at the knots, for independent rows and known marginals.

        `products` are the sums over rows of the splines times the residuals. `pool` takes (outputs, rows) to their
        sums at the knots, shaped like `values`.
        """
        errors = self._errors
        common = errors * (2 * self._fitted + errors)
        common -= common.mean(axis=1, keepdims=True)
        shares = (variances + 2 * products / self._n) / self.variance
        own = np.einsum("lik,lik,lik->li", values, values, pool(errors**2))
        squares = 4 * (own - shares * np.einsum("lik,lik->li", values, pool(errors * common)))
        squares += shares**2 * np.vecdot(common, common)[:, None]
        return self._bounded(shares, np.maximum(squares, 0) / self._n**2)

    def widen_total(self, total: Floats, first: Floats) -> Floats:
        """Total indices, given the `first`-order ones. What is unexplained may be noise, or may belong to any input."""
        total = np.maximum(total, first[[0, 1, 0]])
        total[2] = np.minimum(total[2] + self._most_unexplained * (1 - self._unseen), 1)
        return total

    def _bounded(self, shares: Floats, influence_variance: Floats) -> Floats:
        variance = influence_variance / self.variance**2 + self._tail_error**2 * np.maximum(shares, 0)
        margin = self._quantile * np.sqrt(variance) + _ROUNDING * (shares > 0)
        lower = shares - margin - self._overfit * np.sqrt(np.clip(shares, 0, 1))
        upper = np.maximum(shares, 0) + margin + self._unseen * self._most_unexplained
        return np.array([shares, lower, upper]).clip(0, 1)
