"""Quantiles of weighted chains, and their Monte Carlo standard errors."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from redform.errors import InputError, require_known
from samplers.arguments import require_level
from samplers.diagnostics.batches import Size, automatic_size, given_size
from samplers.diagnostics.long_run import batch_sums, window_sums
from samplers.diagnostics.sample import Draws, Function, Pool, Sample, as_sample
from samplers.diagnostics.standard_errors import sum_over_modes

_FEWEST_DRAWS = 10


@dataclass(frozen=True)
class QuantileError:
    """Each parameter's quantile, and its standard error."""

    estimate: np.ndarray
    standard_error: np.ndarray


def mcse_quantile(
    x: Draws,
    q: float,
    method: str = "bm",
    size: Size = None,
    *,
    g: Function | None = None,
    weights: ArrayLike | None = None,
) -> QuantileError:
    """The `q` quantile t of each parameter, with its standard error; NaN from fewer than ten draws.

    For "bm" and "obm" the error is that of the share of draws up to t, over a kernel estimate of the density at t.
    "sub" takes it from the quantiles of overlapping windows, and so needs long chains of equal weight.
    """
    require_known([method], ["bm", "obm", "sub"], "method")
    require_level(q, "q")
    sample = as_sample(x, weights, g)
    estimates = quantiles(sample, [q])[0]
    errors = np.full(len(estimates), np.nan)
    if sample.count >= _FEWEST_DRAWS:
        for index, column in enumerate(sample.rows.T):
            one = sample.holding(column[:, None])
            if not one.variance[0]:
                errors[index] = 0
            elif method == "sub":
                errors[index] = _subsampling_error(one, q, size)
            else:
                errors[index] = _share_error(one, estimates[index], method, size) / density(one, estimates[index])[0]
    return QuantileError(sample.by_parameter(estimates), sample.by_parameter(errors))


def quantiles(sample: Sample, levels: ArrayLike) -> np.ndarray:
    """The least draws at which the weighted distribution functions reach `levels`, as (level, p)."""
    weights = None if _equal(sample.row_weights) else sample.row_weights
    return np.quantile(sample.rows, np.asarray(levels, dtype=float), axis=0, method="inverted_cdf", weights=weights)


def density(one: Sample, points: ArrayLike) -> np.ndarray:
    """A Gaussian kernel density of a one-column sample, with each mode's bandwidth 0.9 min(sd, IQR / 1.34) n^(-1/5)."""
    points = (np.atleast_1d(points) - one.mean[0]) / one.scale[0]
    total = np.zeros(len(points))
    for mode in one.modes:
        rows = np.repeat(mode.chains, one.lengths)
        values, weights = one.deviations[rows, 0], one.row_weights[rows]
        spreads = [np.std(values, ddof=int(len(values) > 1)), np.ptp(np.quantile(values, [0.25, 0.75])) / 1.34]
        spread = min((spread for spread in spreads if spread > 1e-14), default=np.sqrt(one.variance[0]))
        width = 0.9 * spread * len(values) ** -0.2
        total += np.array([weights @ np.exp(-0.5 * ((values - point) / width) ** 2) for point in points]) / width
    return total / (np.sqrt(2 * np.pi) * one.scale[0])


def _share_error(one: Sample, threshold: float, method: str, size: Size) -> float:
    below = one.holding((one.rows <= threshold).astype(float))
    within = [
        np.atleast_1d(_share_variance(shares.pool, method, _size(mode.pool, method, size)))
        for mode, shares in zip(one.modes, below.modes, strict=True)
    ]
    variance = sum_over_modes(below, within, [mode.offset**2 for mode in below.modes])
    return float(np.sqrt(variance[0] / one.count) * below.scale[0])


def _share_variance(pool: Pool, method: str, size: int) -> float:
    if pool.count == 1:
        return 0
    if size == pool.values.shape[1]:
        return float(pool.values.sum(axis=1).var(ddof=1) / pool.lengths.mean())
    if method == "bm":
        return float(batch_sums(pool, size).var(ddof=1) / size)
    return _window_variance(window_sums(pool, size) / size, size, pool.count)


def _subsampling_error(one: Sample, q: float, size: Size) -> float:
    from scipy.ndimage import rank_filter

    if len(one.modes) > 1 or not _equal(one.row_weights):
        raise InputError("method='sub' needs chains of one mode and of equal weight. Use 'bm' or 'obm'.")
    pool = one.modes[0].pool
    size = _size(pool, "sub", size)
    rank = int(np.ceil(size * q - 1e-9)) - 1
    windows = [
        rank_filter(chain[:length, 0], max(rank, 0), size)[size // 2 :][: length - size + 1]
        for chain, length in zip(pool.values, pool.lengths, strict=True)
        if length >= size
    ]
    return float(np.sqrt(_window_variance(np.concatenate(windows), size, one.count) / one.count) * one.scale[0])


def _window_variance(statistics: np.ndarray, size: int, count: int) -> float:
    return float(statistics.var() * size * count / (count - size))


def _size(pool: Pool, method: str, size: Size) -> int:
    return automatic_size(pool, method, np.ones(1)) if size is None else given_size(pool, size)


def _equal(weights: np.ndarray) -> bool:
    return bool(np.ptp(weights) <= 1e-12 * weights.max())
