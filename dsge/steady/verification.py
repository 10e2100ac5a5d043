"""Tell a steady state from a point at which the residuals are merely small.

A search for a steady state that does not exist often ends at such a point. It runs towards a pole, as in `w = a^-1`
where a tends to zero, or to infinity, as where marginal utility vanishes from an Euler equation. Two tests reject it:
the next Newton step must be short, and each equation must hold beside its own terms, however small those are.
"""

import numpy as np

from dsge.steady.equations import StaticEquations, negligible

_EPSILON = float(np.finfo(float).eps)
_SHORT = 1e-3  # a step, relative to a variable's size plus this. Towards a limit, steps stay above a hundredth
_CANCELLED = 10 * _EPSILON  # a derivative beside its equation's terms, such as that of a random walk's level
_NEAR_ZERO = 1e-7
_UNCERTAIN = 4.0  # a value within so many steps of zero cannot be told from zero
_BACKWARD_ERROR = 1e-6


@np.errstate(all="ignore")
def verify(equations: StaticEquations, y: np.ndarray, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points, and which of them are steady states.

    Values that are the rounding of a zero become zero, so that a derivative which is infinite there shows as such.
    """
    step = _next_step(equations, y, parameters)
    small = np.abs(y) < _NEAR_ZERO
    rounded = np.where(small & (np.abs(y) <= _UNCERTAIN * np.abs(step)), 0.0, y)
    settled = ~np.asarray(_is_long(step, y).any(axis=1))
    if len(rest := np.flatnonzero(~settled)):  # the first step may only have put a unit root exactly on one
        settled[rest] = ~still_moving(equations, y[rest], parameters[rest]).any(axis=1)
    points, holds = rounded.copy(), negligible(*equations.residuals(rounded, parameters))
    for candidate in rounded, y, np.where(small, 0.0, y):
        if len(rest := np.flatnonzero(settled & ~holds)):
            holds[rest] = _holds(equations, candidate[rest], parameters[rest])
            points[rest[holds[rest]]] = candidate[rest[holds[rest]]]
    return points, settled & holds


@np.errstate(all="ignore")
def still_moving(equations: StaticEquations, y: np.ndarray, parameters: np.ndarray) -> np.ndarray:
    """(draw, variable): whether the Newton step after the next one is still long."""
    following = y + _next_step(equations, y, parameters)
    return _is_long(_next_step(equations, following, parameters), following)


def _is_long(step: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.abs(step) > _SHORT * (np.abs(y) + _SHORT)


def _next_step(equations: StaticEquations, y: np.ndarray, parameters: np.ndarray) -> np.ndarray:
    """Newton's step, with as much added to each residual as rounding may have hidden. Zero where it is undefined."""
    n, pattern = equations.n, equations.pattern
    entries, sizes = equations.linearise(y, parameters), equations.residuals(y, parameters)[1]
    slopes, rows, columns = entries[:, :-n], pattern.rows[:-n], pattern.columns[:-n]
    slopes[np.abs(slopes) * (np.abs(y) + 1)[:, columns] < _CANCELLED * sizes[:, rows]] = 0.0
    entries[:, -n:] += _EPSILON * sizes * 2 * np.sin(1.0 + np.arange(n))  # irregular, so that the errors do not cancel
    return np.nan_to_num(equations.direction(entries))


def _holds(equations: StaticEquations, y: np.ndarray, parameters: np.ndarray) -> np.ndarray:
    """Whether a small relative change in the terms or in the variables could account for every residual."""
    residuals, sizes = equations.residuals(y, parameters)
    scales = sizes + np.nan_to_num(equations.sensitivities(y, parameters), posinf=0.0)
    return ((np.abs(residuals) <= _BACKWARD_ERROR * scales) & ~equations.violated(y, parameters)).all(axis=1)
