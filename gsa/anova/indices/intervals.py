"""From the variances of a fitted function to shares of the output's variance, with standard errors.

Every index is S = Var(h) / Var(Y), where h is a projection of the true function. With f the fit, r its residuals and
e its left-out errors, Var(h) is estimated by the fit's own plus 2 Cov(h, r), and Var(Y) by Var(f) + 2 Cov(f, r) +
Var(r): the residuals act as control variates. A row's influence on S is (2 h e - S (2 f e + e^2)) / Var(Y).
"""

from collections.abc import Callable

import numpy as np

from gsa.anova.arrays import Floats, Mask
from gsa.anova.data.sampling import LIGHT, Sampling, excess, heaviness
from gsa.anova.indices import _influence

_ROUNDING = 1e-5  # fits are made in single precision


class Shares:
    """Estimates indices. Every argument has a leading axis of outputs; results have one of bounds before it."""

    def __init__(
        self, variance: Floats, fitted: Floats, residuals: Floats, errors: Floats, sampling: Sampling, confidence: float
    ) -> None:
        """`variance` is the fit's under the law, and `fitted` its values less its mean under the law."""
        self._sampling, self._n, self._quantile = sampling, fitted.shape[1], sampling.quantile(confidence)
        self._fitted, errors = fitted, errors.astype(np.float32, copy=False)
        self._residuals = (residuals - residuals.sum(axis=1, keepdims=True) / self._n).astype(np.float32, copy=False)
        # Errors that lie in a few rows have a variance that is itself uncertain, and mostly underestimated.
        self._errors = errors * (1 + 2 * np.sqrt(excess(errors, LIGHT), dtype=np.float32))[:, None]
        outputs = fitted + self._residuals
        corrected = variance + np.vecdot(fitted + outputs, self._residuals) / self._n
        self.variance = np.maximum(corrected, variance / 2)[:, None]
        self.unexplained = np.vecdot(errors, errors)[:, None] / self._n / self.variance
        tails = excess(outputs, LIGHT)[:, None]
        self._doubt = np.sqrt(tails) * heaviness(tails) * np.minimum(100 * np.sqrt(self.unexplained), 1)

    def estimate(self, variances: Floats, values: Floats, totals: Mask | None = None) -> Floats:
        """Estimate, lower and upper bound, for components with `variances` (outputs, k) and `values` at the rows.

        `totals` marks the components that are total effects.
        """
        variances, whole = np.ascontiguousarray(variances), self.variance[:, 0]
        shares, influence = _influence.influences(values, variances, whole, self._fitted, self._residuals, self._errors)
        if len(self._sampling.probes):
            totals = np.zeros(values.shape[1], bool) if totals is None else totals
            influence += self._sampling.additive_part(_influence.law_influences(values, shares, totals, self._fitted))
        return self._bounded(shares, self._sampling.variance_of_mean(influence))

    def estimate_pooled(
        self, variances: Floats, products: Floats, values: Floats, pool: Callable[[Floats], Floats]
    ) -> Floats:
        """The same, faster, for splines with these `values` at the knots, if rows are independent and laws known.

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

    def widen_total(self, total: Floats, first: Floats, hidden: Floats | float) -> Floats:
        """Total indices, given the `first`-order ones and the variance likely `hidden` in the residuals.

        What is unexplained may be noise or may be interaction, so the upper bound of an input that interacts holds it.
        """
        total = np.maximum(total, first[[0, 1, 0]])
        total[2] = np.minimum(total[2] + self.unexplained * np.minimum(3 * np.sqrt(total[0] - first[0]), 1), 1)
        total[0] = np.minimum(total[0] + hidden / self.variance, total[2])
        return total

    def additive_total(self, indices: Floats) -> Floats:
        """Total indices from those of a fit of order 1: all that it leaves unexplained may be interaction."""
        return np.array([*indices[:2], np.minimum(indices[2] + self.unexplained, 1)])

    def _bounded(self, shares: Floats, influence_variance: Floats) -> Floats:
        variance = influence_variance / self.variance**2 + self._doubt**2 * np.maximum(shares, 0)
        margin = self._quantile * np.sqrt(variance) + _ROUNDING * (shares > 0)
        unseen = self._quantile**2 * self.unexplained / self._n  # what noise hides from a fit
        return np.array([shares, shares - margin, np.maximum(shares, 0) + margin + unseen]).clip(0, 1)
