"""The result of `integrate`: one approximation of the density, which answers every question about it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from redform_core.errors import InputError, require_known
from samplers.arguments import Seed
from samplers.chains import Chains
from samplers.density import Density
from samplers.modes import Peak
from samplers.quadrature.exploration import Resolution
from samplers.quadrature.mixture import ImportanceSample, TransportMixture
from samplers.quadrature.sparse_grid import Nodes

if TYPE_CHECKING:
    import pandas as pd

_REPLICATES, _MIXTURE_POINTS = 8, 8192
_PROPOSALS_A_DRAW = 4
_BINS = 1024
_LEVELS = {"5%": 0.05, "50%": 0.5, "95%": 0.95}


@dataclass(frozen=True, eq=False, repr=False)
class Integral:
    """The evidence and the moments of a density, with its `peaks` (highest first) and `notes` on what was noticed."""

    density: Density
    mixture: TransportMixture
    gaussians: TransportMixture
    pilot: ImportanceSample
    nodes: Nodes
    peaks: tuple[Peak, ...]
    tolerance: float
    notes: tuple[str, ...] = ()
    resolution: Resolution | None = None

    def __repr__(self) -> str:
        head = f"Integral(log evidence {self.log_evidence:.10g} ± {self.error:.2g}, {self.evaluations} evaluations)"
        return "\n".join([head, *self.notes])

    @property
    def names(self) -> tuple[str, ...]:
        return self.density.names

    @property
    def evaluations(self) -> int:
        return self.density.evaluations

    @property
    def log_evidence(self) -> float:
        return float(self.nodes.log_evidence)

    @property
    def error(self) -> float:
        """A cautious estimate of the absolute error of `log_evidence`, if there are no other `peaks`."""
        return float(self.nodes.error)

    @property
    def converged(self) -> bool:
        """Whether `error` meets the tolerance. It does not say that every peak was found: see `resolution`."""
        return self.error <= self.tolerance

    @property
    def method(self) -> str:
        """The rule behind the result: "polynomial", "linear" or "sobol"."""
        return self.nodes.method

    @cached_property
    def mean(self) -> np.ndarray:
        origin = self.peaks[0].location
        return origin + self.nodes.weights @ (self.nodes.points - origin)

    @cached_property
    def covariance(self) -> np.ndarray:
        deviations = self.nodes.points - self.mean
        return (deviations.T * self.nodes.weights) @ deviations

    @cached_property
    def peak_shares(self) -> np.ndarray:
        """Each peak's share of the mass, each point being divided as the peaks' Gaussians divide it."""
        parts = self.gaussians.log_parts(self.nodes.points)
        return np.exp(parts - np.logaddexp.reduce(parts)) @ self.nodes.weights

    def expectation(self, h: Callable[[np.ndarray], ArrayLike]) -> Any:
        """E[h], for `h` that maps points (n, d) to (n,) or (n, ...). It costs no evaluation of the density.

        The grid was refined for smooth functions. Where a dense sample of points shows that it cannot resolve `h`, as
        with a probability, the sample's value is returned.
        """
        on_grid = np.tensordot(self.nodes.weights, _values(h, self.nodes.points), 1)
        points, weights, _ = self._dense_sample
        terms = (weights * (_values(h, points) - on_grid).T).T
        of_mixture, remainder = np.split(terms, [len(points) - len(self._remainder[0])])
        sums = np.array([part.sum(axis=0) for part in np.array_split(of_mixture, _REPLICATES)])
        noise = np.sqrt(_REPLICATES * sums.var(axis=0, ddof=1) + (remainder**2).sum(axis=0))
        gap = terms.sum(axis=0)
        return np.where(np.abs(gap) > 6 * noise, on_grid + gap, on_grid)[()]

    def marginal(self, parameter: int | str, points: int = 200) -> "pd.Series":
        """The marginal density of one parameter, by name or position, indexed by its values."""
        import pandas as pd
        from scipy.ndimage import gaussian_filter1d

        if isinstance(parameter, str):
            require_known([parameter], self.names, "parameter")
            parameter = self.names.index(parameter)
        dense, weights, known = self._dense_sample
        values = dense[:, parameter]
        low, high = np.quantile(values[known], [2e-4, 1 - 2e-4])
        curve = np.zeros(_BINS)
        # The mixture's points are dense and even, so they need far less smoothing than the remainder's.
        for rows, width in ((known, _BINS / 250), (~known, _BINS / 40)):
            masses, edges = np.histogram(values[rows], _BINS, (low, high), weights=weights[rows])
            curve += gaussian_filter1d(masses, width) / (edges[1] - edges[0])
        grid, name = np.linspace(low, high, points), self.names[parameter]
        heights = np.interp(grid, (edges[1:] + edges[:-1]) / 2, curve.clip(0))
        return pd.Series(heights, index=pd.Index(grid, name=name), name="density")

    def normal_approximation(self) -> Any:
        """SciPy's normal distribution at the highest peak, with the inverse Hessian as its covariance."""
        from scipy.stats import Covariance, multivariate_normal

        peak = self.peaks[0]
        return multivariate_normal(peak.location, Covariance.from_cholesky(np.linalg.cholesky(peak.covariance)))

    def sample(self, n: int, rng: Seed = 0) -> np.ndarray:
        """`n` approximate draws (n, d), resampled from 4 n points at which the density is evaluated anew."""
        rng, inflation = np.random.default_rng(rng), 1 + 0.2 / np.sqrt(len(self.names))
        points = self.mixture.draw(max(_PROPOSALS_A_DRAW * n, 256), rng, inflation)
        fresh = self.density.like(self.density.log_density, self.density.executor)
        weights = ImportanceSample(points, fresh(points), -self.mixture.log_density(points, inflation)).weights
        order = rng.permutation(len(points))
        return Chains(points[order, None], weights[order]).sample(n, rng)

    def summary(self) -> "pd.DataFrame":
        """By parameter: the mean, the standard deviation, the highest peak, and the 5%, 50% and 95% quantiles."""
        import pandas as pd

        points, weights, _ = self._dense_sample
        columns = {"mean": self.mean, "sd": np.sqrt(np.diag(self.covariance)), "mode": self.peaks[0].location}
        columns |= dict(zip(_LEVELS, np.transpose([_quantiles(values, weights) for values in points.T]), strict=True))
        return pd.DataFrame(columns, index=pd.Index(self.names, name="parameter"))

    @cached_property
    def _remainder(self) -> tuple[np.ndarray, np.ndarray]:
        """The pilot's points, with the share of the mass that the mixture misses at each."""
        fitted = self.pilot.masses(self.mixture.log_density(self.pilot.points))
        return self.pilot.points, (self.pilot.weights - fitted) * np.exp(self.pilot.log_total - self.mixture.log_mass)

    @cached_property
    def _dense_sample(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Many points of the mixture and then the remainder's, with weights that sum to one and a mask of the first."""
        rng = np.random.default_rng(0)
        of_mixture = np.vstack([self.mixture.draw(_MIXTURE_POINTS, rng) for _ in range(_REPLICATES)])
        of_mixture = of_mixture[self.density.contains(of_mixture).all(axis=1)]
        points, missed = self._remainder
        weights = np.append(np.full(len(of_mixture), 1 / (_REPLICATES * _MIXTURE_POINTS)), missed)
        return np.vstack([of_mixture, points]), weights / weights.sum(), np.arange(len(weights)) < len(of_mixture)


def _quantiles(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """At `_LEVELS`. NumPy's own refuses the remainder's negative weights."""
    order = np.argsort(values)
    return values[order[np.searchsorted(np.maximum.accumulate(weights[order].cumsum()), list(_LEVELS.values()))]]


def _values(h: Callable[[np.ndarray], ArrayLike], points: np.ndarray) -> np.ndarray:
    values = np.asarray(h(points.copy()), dtype=float)
    if values.shape[:1] != (len(points),):
        raise InputError(
            f"h returned the shape {values.shape} for {len(points)} points. It must map (n, d) to (n, ...)."
        )
    return values
