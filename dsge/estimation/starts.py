"""Points from which searches and chains set out."""

from collections.abc import Callable

import numpy as np

from dsge.estimation.mode import Mode, rivals, search
from dsge.likelihood.posterior import Posterior
from redform.errors import InputError

_CANDIDATES = 256
_REACH = 20
"""How far remote starts go from a prior's median, in multiples of the distance to its 16% or 84% quantile."""
_SCOUTS = 4
"""Starts at each peak, up to a quarter of all."""
_BATCH, _BATCHES = 64, 200
_FOR_CHAINS, _FOR_SEARCHES = 1, 2
"""Streams of random numbers, beside the seed."""


def for_search(posterior: Posterior, start: np.ndarray, seed: int) -> np.ndarray:
    """`start`, the best of some prior draws, and a few remote points."""
    rng = np.random.default_rng([seed, _FOR_SEARCHES])
    return np.vstack([start, _likely(posterior, rng), _remote(posterior, rng)])


def spread_out(posterior: Posterior, count: int, seed: int) -> np.ndarray:
    """Prior draws, but for a few points at each peak that a search from far outside the prior finds."""
    start = from_prior(posterior, count, seed)
    remote = _remote(posterior, np.random.default_rng([seed, _FOR_SEARCHES]))
    peaks = search(posterior, np.vstack([start[posterior(start).argmax()], remote]))
    scouts = np.repeat([peak.location for peak in (peaks[0], *rivals(peaks))], _SCOUTS, axis=0)[: count // 4]
    start[len(start) - len(scouts) :] = scouts
    return start


def from_prior(posterior: Posterior, count: int, seed: int) -> np.ndarray:
    """Prior draws at which the posterior is not zero."""
    return _possible(posterior, lambda size, rng: posterior.priors.sample(size, rng).to_numpy(), count, seed, "prior")


def around(posterior: Posterior, mode: Mode | None, scale: float, count: int, seed: int) -> np.ndarray:
    """Normal draws with `scale` times the spread at the mode; prior draws if that is unknown."""
    if mode is None or (factor := mode.factor) is None:
        return from_prior(posterior, count, seed)
    centre, spread = mode.point.to_numpy(), scale * (count > 1) * factor.T
    return _possible(
        posterior, lambda size, rng: centre + rng.normal(size=(size, len(centre))) @ spread, count, seed, "mode"
    )


def _possible(
    posterior: Posterior, propose: Callable[[int, np.random.Generator], np.ndarray], count: int, seed: int, source: str
) -> np.ndarray:
    """`count` of the points that `propose(size, rng)` gives, repeated if too few have a posterior."""
    rng, found = np.random.default_rng([seed, _FOR_CHAINS]), list[np.ndarray]()
    lower, upper = posterior.priors.bounds.to_numpy().T
    for _ in range(_BATCHES):
        points = propose(max(count, _BATCH), rng)
        found.extend(points[np.isfinite(posterior(points)) & ((points > lower) & (points < upper)).all(axis=1)])
        if len(found) >= count:
            break
    if not found:
        raise InputError(
            f"The posterior is zero at all of {_BATCHES * len(points):,} draws from the {source}. "
            f"At the last: {posterior.why_zero(points[-1])}"
        )
    return np.resize(found, (count, len(lower)))


def _likely(posterior: Posterior, rng: np.random.Generator) -> np.ndarray:
    """The best of some prior draws. There are fewer of many parameters, as a climb costs about 5 d^2 evaluations."""
    priors = posterior.priors
    if not np.isfinite(priors.bounds.to_numpy()).all():
        return np.empty((0, len(priors)))
    draws = priors.sample(_CANDIDATES, rng).to_numpy()
    return draws[np.argsort(-posterior(draws))[: np.clip(5000 // len(priors) ** 2, 3, 16)]]


def _remote(posterior: Posterior, rng: np.random.Generator) -> np.ndarray:
    """A few points far into the priors' tails. Data that disagree with a prior put a mode where no prior draw goes."""
    priors, bounds = posterior.priors, posterior.priors.bounds.to_numpy()
    if not np.isfinite(bounds).all():
        return np.empty((0, len(priors)))
    quantiles = np.array([prior.ppf(np.array([0.16, 0.5, 0.84])) for prior in priors.values()])
    ends = quantiles[:, [1]] + _REACH * (quantiles[:, ::2] - quantiles[:, [1]])
    low, high = np.clip(ends, bounds[:, :1], bounds[:, 1:]).T
    draws = rng.uniform(low, high, (_CANDIDATES, len(priors)))
    return draws[np.isfinite(posterior(draws))][: np.clip(1200 // len(priors) ** 2, 2, 16)]
