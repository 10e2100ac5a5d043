"""The prior of one estimated entry: a law, cut to bounds."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from dsge.errors import ModelError, Place
from dsge.priors import _density
from dsge.priors.laws import Law, SciPyLaw, Terms, Uniform

Kind = Literal["stderr", "measurement stderr", "corr", "measurement corr", "parameter"]
"""In the order of Dynare's vector of estimated entries."""


@dataclass(frozen=True)
class Prior:
    """`shape` and `law` are None where the entry has bounds or a start but no prior: it is then flat.

    `mean` and `std` are those of the whole law, before it is cut.
    """

    name: str
    kind: Kind = "parameter"
    shape: str | None = None
    law: Law | None = None
    mean: float = math.nan
    std: float = math.nan
    initial: float = math.nan
    written_bounds: tuple[float, float] = (-math.inf, math.inf)
    prior_trunc: float = 1e-10
    jscale: float | None = None
    """The line's own Metropolis scale."""
    place: Place | None = field(default=None, repr=False, compare=False)

    @cached_property
    def lower(self) -> float:
        """The quantile at `prior_trunc`, or the written bound if that is higher."""
        quantile = float(self.law.ppf(self.prior_trunc)) if self.law else -math.inf
        return max(quantile, self.written_bounds[0], -1.0 if "corr" in self.kind else -math.inf)

    @cached_property
    def upper(self) -> float:
        """The quantile at 1 - `prior_trunc`, or the written bound if that is lower."""
        quantile = float(self.law.ppf(1 - self.prior_trunc)) if self.law else math.inf
        return min(quantile, self.written_bounds[1], 1.0 if "corr" in self.kind else math.inf)

    @property
    def terms(self) -> Terms:
        """The built-in part of the log density; zero for a flat entry or a SciPy law."""
        return Terms() if self.law is None or isinstance(self.law, SciPyLaw) else self.law.terms()

    def logpdf(self, x: ArrayLike) -> Any:
        """The log density: -inf outside the bounds and, as in Dynare, not renormalised inside them."""
        x = np.asarray(x, dtype=float)
        column = x.reshape(-1, 1).copy()
        found = _density.log_density(np.array([self.terms]), np.array([[self.lower, self.upper]]), column)
        if isinstance(self.law, SciPyLaw):
            found = np.fmax(found + self.law.frozen.logpdf(column[:, 0]), -np.inf)
        return found.reshape(x.shape)[()]

    def cdf(self, x: ArrayLike) -> Any:
        """The distribution function of the law truncated to the bounds."""
        law, below, mass = self._truncation
        return np.clip((law.cdf(np.asarray(x, dtype=float)) - below) / mass, 0, 1)

    def ppf(self, u: ArrayLike) -> Any:
        """The inverse of `cdf`."""
        law, below, mass = self._truncation
        return np.clip(law.ppf(below + mass * np.asarray(u, dtype=float)), self.lower, self.upper)

    def require_range(self) -> None:
        """Refuse an entry from which nothing can be drawn."""
        if self.law is None and math.isinf(self.upper - self.lower):
            raise ModelError(
                f"'{self.name}' is estimated with neither a prior nor two bounds, so there is no range to draw it "
                "from. Give it a range, as in 'name, start, lower, upper;', or a prior.",
                self.place,
            )
        if not self.lower < self.upper:
            raise ModelError(
                f"The bounds and the prior of '{self.name}' leave no range: it would run from {self.lower:g} "
                f"to {self.upper:g}. Widen the bounds.",
                self.place,
            )

    def start_fault(self) -> str | None:
        """A sentence if the start value lies outside the bounds."""
        if self.initial < self.lower or self.initial > self.upper:
            support = f"({self.lower:.4g}, {self.upper:.4g})"
            return f"The start value {self.initial:g} of '{self.name}' lies outside its prior's support {support}."
        return None

    @cached_property
    def _truncation(self) -> tuple[Law, float, float]:
        """The law, its mass below the bounds, and its mass between them."""
        self.require_range()
        law = self.law or Uniform(self.lower, self.upper)
        below = float(law.cdf(self.lower))
        return law, below, float(law.cdf(self.upper)) - below
