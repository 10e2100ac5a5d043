"""Quasi-Newton ascent on a batched log density.

SciPy's bounded optimisers stop at the first -inf, which a posterior with a determinacy region is full of, and they
difference one point at a time. Here each gradient is one batch, with steps scaled to each coordinate's own spread.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from samplers.density import Density

STEP = 0.01
"""The step of finite differences, in conditional standard deviations."""

_TOLERANCE = 1e-9
_RESCALINGS = 12
_STEP_LENGTHS = np.split(0.3 ** np.arange(16), [1, 4])


class Slope(NamedTuple):
    """A point, its log density and gradient, and each coordinate's spread 1/sqrt(|second derivative|) there."""

    point: np.ndarray
    value: float
    gradient: np.ndarray
    spread: np.ndarray


def climb(density: Density, start: Slope, stop: Callable[[Slope], bool]) -> Slope:
    """Ascend until nothing is gained or `stop` says so.

    The ascent holds a coordinate once it is within a step of a bound. Those are then moved right up to the bound.
    """
    top = _ascend(density, start, stop)
    edge = np.where(top.point - density.lower < density.upper - top.point, density.lower, density.upper)
    held = np.abs(edge - top.point) <= np.where(top.gradient == 0, 1, STEP) * top.spread
    if not held.any() or stop(top):
        return top
    point = top.point + (1 - 1e-6) * np.where(held, edge - top.point, 0)
    value = density(point[None])[0]
    return _ascend(density, _differences(density, point, value, top.spread), stop) if value > top.value else top


def _ascend(density: Density, start: Slope, stop: Callable[[Slope], bool]) -> Slope:
    """BFGS, started afresh when a step fails."""
    here, fresh = start, True
    precision = np.diag(here.spread**-2.0)
    for _ in range(100 + 10 * len(here.point)):
        if stop(here):
            break
        direction = _newton_direction(density, here, precision)
        promising = direction @ here.gradient > _TOLERANCE
        point, value = _line_search(density, here, direction) if promising else (here.point, here.value)
        if value - here.value < _TOLERANCE:
            if fresh or not promising:
                break
            precision, fresh = np.diag(here.spread**-2.0), True
            continue
        there = _differences(density, point, value, here.spread)
        precision = _updated(precision, there.point - here.point, here.gradient - there.gradient)
        here, fresh = there, False
    return here


def slope_at(density: Density, point: np.ndarray, value: float, spread: np.ndarray | None = None) -> Slope:
    """The slope at `point`, differenced again until the steps suit the spread that they reveal."""
    if spread is None:
        spread = np.minimum(0.1 * np.where(point == 0, 1, np.abs(point)), density.upper - density.lower)
    for _ in range(_RESCALINGS):
        slope = _differences(density, point, value, spread)
        if np.abs(np.log(slope.spread / spread)).max() < 1.5:
            break
        spread = slope.spread
    return slope


def _differences(density: Density, point: np.ndarray, value: float, spread: np.ndarray) -> Slope:
    """Central differences; beside a bound or a cliff one-sided, and zero if the density rises towards the edge."""
    step = STEP * spread
    rise, fall = np.split(density(point + np.vstack([np.diag(step), -np.diag(step)])) - value, 2)
    ahead, behind = np.isfinite(rise), np.isfinite(fall)
    rise, fall = np.where(ahead, rise, 0), np.where(behind, fall, 0)
    gradient = np.where(ahead & behind, (rise - fall) / 2, np.maximum(rise, 0) - np.maximum(fall, 0)) / step
    # Without curvature the slope sets the spread: the log density changes by one over it at an edge, else by 100.
    change = np.where(ahead & behind, np.sqrt(np.abs(rise + fall)), np.abs(rise + fall))
    change = np.maximum(change, np.minimum(np.abs(rise - fall) / 200, STEP))
    factor = np.where(ahead | behind, STEP / np.clip(change, STEP / 10, STEP * 100), 0.01)
    factor = np.where(ahead ^ behind, np.minimum(factor, 1), factor)
    size = np.abs(point)
    widest = np.minimum(density.upper - density.lower, 1e8 * (1 + size))
    return Slope(point, value, gradient, np.clip(spread * factor, 1e-11 * size + 1e-100, widest))


def _newton_direction(density: Density, here: Slope, precision: np.ndarray) -> np.ndarray:
    """Solve for the free coordinates, dropping those at a bound that the step would push through it."""
    reach = STEP * here.spread
    low, high = here.point - reach <= density.lower, here.point + reach >= density.upper
    free = here.gradient != 0
    while True:
        direction, scale = np.zeros(len(free)), np.diag(precision)[free] ** -0.5
        scaled = precision[np.ix_(free, free)] * np.outer(scale, scale) + 1e-12 * np.eye(len(scale))
        direction[free] = scale * np.linalg.solve(scaled, scale * here.gradient[free])
        blocked = (low & (direction < 0)) | (high & (direction > 0))
        if not blocked.any():
            return direction
        free &= ~blocked


def _line_search(density: Density, here: Slope, direction: np.ndarray) -> tuple[np.ndarray, float]:
    """The best of a few steps along `direction`. None goes more than nine tenths of the way to a bound."""
    lower, upper = here.point + 0.9 * (density.lower - here.point), here.point + 0.9 * (density.upper - here.point)
    # A long leap may land in another basin, whose peak is not the one asked for.
    longest = max(3, np.abs(here.gradient * here.spread).max())
    direction = direction / max(1, np.abs(direction / here.spread).max() / longest)
    for lengths in _STEP_LENGTHS:
        points = np.clip(here.point + lengths[:, None] * direction, lower, upper)
        values = density(points)
        if values.max() > here.value:
            return points[values.argmax()], values.max()
    return here.point, here.value


def _updated(precision: np.ndarray, step: np.ndarray, change: np.ndarray) -> np.ndarray:
    """The BFGS update with Powell's damping, which keeps `precision` positive definite where the density is convex."""
    expected = precision @ step
    bend, seen = step @ expected, step @ change
    if seen < 0.2 * bend:
        share = 0.8 * bend / (bend - seen)
        change = share * change + (1 - share) * expected
    updated = precision + np.outer(change, change) / (step @ change) - np.outer(expected, expected) / bend
    return updated if (np.diag(updated) > 0).all() else precision
