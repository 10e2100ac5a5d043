"""Local maxima of a log density, each with the normal distribution that its Hessian gives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from redform_core.errors import InputError
from redform_core.parallel import serial_blas
from samplers.arguments import as_points
from samplers.density import Density, LogDensity
from samplers.modes.climb import STEP, Slope, climb, slope_at

NO_VALLEY = 1e-3
"""A dip in the log density that is shallower than this does not separate two peaks."""

_FLAT, _SADDLE = 1e-7, -1e-2
"""Curvatures, in units of each coordinate's own, under which a direction is flat or rises."""
_ALONG = np.array([0.04, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9])
"""Where a path is probed for valleys: more closely near its start, whose peak may be narrow."""


@dataclass(frozen=True, eq=False)
class Peak:
    """A local maximum.

    location: (d,).
    covariance: (d, d), the inverse of minus the Hessian, made positive definite where that is not. At a bound,
        the square of the slope there is added to the curvature.
    log_density: the value at `location`.
    precision: (d, d), minus the Hessian as measured.
    definite: whether `precision` is positive definite. If not, some direction is flat or ends at an edge.
    """

    location: np.ndarray
    covariance: np.ndarray
    log_density: float
    precision: np.ndarray
    definite: bool

    @property
    def log_mass(self) -> float:
        """Laplace's approximation: log density + (d log 2 pi + log det covariance) / 2."""
        return self.log_density + np.linalg.slogdet(2 * np.pi * self.covariance)[1] / 2

    @property
    def factor(self) -> np.ndarray:
        """The Cholesky factor of `covariance`; of its conditional variances alone, unless the peak is `definite`."""
        if self.definite:
            return np.linalg.cholesky(self.covariance)
        return np.diag(np.diag(np.linalg.inv(self.covariance)) ** -0.5)


def find_peaks(log_density: LogDensity, starts: ArrayLike, bounds: ArrayLike | None = None) -> list[Peak]:
    """The distinct peaks reached from `starts` (n, d), highest first.

    Starts of zero density are skipped. A climb costs 2 d evaluations a step and ends early on nearing a known peak;
    a Hessian costs d^2 + d.
    """
    points = as_points(starts, "starts")
    density = Density(log_density, points.shape[1], bounds)
    values = density.first(points)
    if not np.isfinite(values).any():
        raise InputError("The density is zero at every start of the mode search. Start where it is positive.")
    peaks: list[Peak] = []
    with serial_blas():
        for i in np.argsort(-values, kind="stable")[: np.isfinite(values).sum()]:
            reach_peak(density, points[i], values[i], peaks)
    return sorted(peaks, key=lambda peak: -peak.log_density)


def reach_peak(density: Density, point: np.ndarray, value: float, peaks: list[Peak], budget: float = np.inf) -> int:
    """Climb from `point`, and give the index in `peaks` of the peak reached, appending it if it is new."""

    def stop(slope: Slope) -> bool:
        return density.evaluations >= budget or _near(slope, peaks) is not None

    for _ in range(3):
        top = climb(density, slope_at(density, point, value), stop)
        if (known := _near(top, peaks)) is not None:
            return known
        cut_short = density.evaluations >= budget
        peak = _peak_at(density, slope_at(density, top.point, top.value, top.spread))
        curvatures, directions = np.linalg.eigh(peak.precision * np.outer(top.spread, top.spread))
        if curvatures[0] > _SADDLE:
            break
        exits = top.point + np.outer([0.3, -0.3], top.spread * directions[:, 0])
        heights = density(exits)
        if heights.max() <= top.value:
            break
        point, value = exits[heights.argmax()], heights.max()
    return _merge(density, peak, peaks, cut_short)


def valley_depths(
    density: Density, starts: np.ndarray, start_values: ArrayLike, ends: np.ndarray, end_values: ArrayLike
) -> np.ndarray:
    """How far the log density dips on each straight path from `starts` to `ends` (n, d); zero for a single peak."""
    inner = starts[:, None] + _ALONG[:, None] * (ends - starts)[:, None]
    values = density(inner.reshape(-1, starts.shape[1])).reshape(len(starts), len(_ALONG))
    path = np.column_stack([start_values, values, end_values])
    rim = np.minimum(np.maximum.accumulate(path, axis=1), np.maximum.accumulate(path[:, ::-1], axis=1)[:, ::-1])
    return (rim - path).max(axis=1)


def _near(slope: Slope, peaks: Sequence[Peak]) -> int | None:
    """The peak within half a standard deviation of `slope`, if its quadratic also predicts the height there."""
    for i, peak in enumerate(peaks):
        gap = slope.point - peak.location
        drop = gap @ peak.precision @ gap / 2
        if peak.definite and drop < 0.125 and abs(peak.log_density - slope.value - drop) < 0.2 * drop + 1e-4:
            return i
    return None


def _merge(density: Density, peak: Peak, peaks: list[Peak], cut_short: bool) -> int:
    """Two tops with no valley between them are one peak, and the higher stands for it."""
    if peaks:
        locations, heights = np.array([p.location for p in peaks]), np.array([p.log_density for p in peaks])
        here, height = np.tile(peak.location, (len(peaks), 1)), np.full(len(peaks), peak.log_density)
        depths = valley_depths(density, here, height, locations, heights)
        for i in np.flatnonzero(depths < NO_VALLEY):
            if peak.log_density > heights[i]:
                peaks[i] = peak
                return int(i)
            # The path can step over a narrow valley around the lower top, unless that is a ridge, a shelf or a slope.
            gap = locations[i] - peak.location
            if cut_short or not peak.definite or gap @ peak.precision @ gap < 25:
                return int(i)
    peaks.append(peak)
    return len(peaks) - 1


def _peak_at(density: Density, top: Slope) -> Peak:
    step = 2 * STEP * top.spread
    centre = np.clip(top.point, density.lower + 1.01 * step, density.upper - 1.01 * step)
    scaled, slopes = _derivatives(density, centre, step)
    complete, scaled = not np.isnan(scaled).any(), np.nan_to_num(scaled) / (2 * STEP) ** 2
    definite = complete and np.linalg.eigvalsh(scaled)[0] > _FLAT
    # Against a bound the density falls off exponentially, with the variance 1 / slope^2. A coordinate
    # with neither slope nor curvature is held by a cliff, or by nothing: its spread is all that is known.
    held = scaled + np.diag(np.where(centre == top.point, 0, np.nan_to_num(slopes / (2 * STEP))) ** 2)
    curvatures, directions = np.linalg.eigh(held if definite else held + np.diag(np.diag(held) < 0.1))
    inverse = directions / np.maximum(np.abs(curvatures), _FLAT) @ directions.T
    units = np.outer(top.spread, top.spread)
    return Peak(top.point, (inverse + inverse.T) / 2 * units, float(top.value), scaled / units, bool(definite))


def _derivatives(density: Density, centre: np.ndarray, step: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """-H_ij h_i h_j, from f(x + h_i + h_j) + f(x - h_i - h_j), and g_i h_i. NaN where a point has no density."""
    d, moves = len(step), np.diag(step)
    rows, columns = np.triu_indices(d, 1)
    offsets = np.vstack([moves, moves[rows] + moves[columns]])
    values = density(centre + np.vstack([np.zeros(d), offsets, -offsets]))
    values[values == -np.inf] = np.nan
    ahead, behind = values[1:].reshape(2, -1)
    drops = 2 * values[0] - ahead - behind
    matrix = np.diag(drops[:d])
    matrix[rows, columns] = matrix[columns, rows] = (drops[d:] - drops[rows] - drops[columns]) / 2
    return matrix, (ahead - behind)[:d] / 2
