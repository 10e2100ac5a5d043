"""Damped Newton steps and continuation, for a batch of draws that each take their own number of steps."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dsge.steady.equations import StaticEquations, negligible, relative_residual

_CONVERGED = 1e-9  # what remains after a relative step this small is rounding
_SMALLEST_SCALE = 1e-3  # of a variable, so that one at zero can converge
_USUAL_SCALE = 0.1  # added to a variable when the lengths of steps are compared
_MAX_LOG_STEP = 3.0
_SLACK = 2.0  # how much longer the next step may be: insisting on progress at every step loses more draws
_SMALLEST_INCREMENT = 2.0**-12
_MAX_INCREMENTS = 100

Solver = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
"""From starting points and parameters to the last points, and whether they are solutions."""


class IterationLimits(NamedTuple):
    steps: int
    step_lengths: int
    """How many lengths of a step are tried, each half the one before."""


FEW_ITERATIONS = IterationLimits(steps=9, step_lengths=2)
"""For a start that should be close."""
MANY_ITERATIONS = IterationLimits(steps=50, step_lengths=8)


def newton(
    equations: StaticEquations, start: np.ndarray, parameters: np.ndarray, limits: IterationLimits
) -> tuple[np.ndarray, np.ndarray]:
    """The last point of each draw, and whether it is a solution. `start` is one point, or one for each draw."""
    y = np.array(np.broadcast_to(start, (len(parameters), equations.n)), order="C")
    solved = negligible(*equations.residuals(y, parameters))
    active = np.flatnonzero(~solved)
    for _ in range(limits.steps):
        if not len(active):
            break
        y[active], solved[active], moved = _step(equations, y[active], parameters[active], limits.step_lengths)
        active = active[moved & ~solved[active]]
    return y, solved


def continuation(
    solve: Solver, known: np.ndarray, origin: np.ndarray, parameters: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Follow the steady state `known` at the parameters `origin` along a straight line to each row of `parameters`.

    The increment along the line doubles after each success and shrinks after each failure. `solve`
    starts each time from a linear extrapolation of the last two solutions.
    """
    y, slope = np.tile(known, (len(parameters), 1)), np.zeros((len(parameters), len(known)))
    reached, increment = np.zeros(len(y)), np.full(len(y), 0.25)
    for _ in range(_MAX_INCREMENTS):
        active = np.flatnonzero((reached < 1) & (increment >= _SMALLEST_INCREMENT))
        if not len(active):
            break
        goal = np.minimum(reached[active] + increment[active], 1.0)
        length = (goal - reached[active])[:, None]
        given = parameters[active] + (1 - goal[:, None]) * np.nan_to_num(origin - parameters[active])
        found, solved = solve(_in_logs(y[active], length * slope[active]), given)
        ahead, behind = active[solved], active[~solved]
        slope[ahead] = (found[solved] - y[ahead]) / length[solved]
        y[ahead], reached[ahead] = found[solved], goal[solved]
        increment[ahead], increment[behind] = 2 * length[solved, 0], length[~solved, 0] / 4
    return y, reached == 1


def _step(
    equations: StaticEquations, y: np.ndarray, parameters: np.ndarray, tries: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Move `y` in place. Returns it, which draws are solved, and which moved and may go on.

    A step is halved until it cuts the residuals tenfold, or the next step, with the same Jacobian, would not be much
    longer. The second test does not depend on how the equations are written.
    """
    entries, n = equations.linearise(y, parameters), equations.n
    direction = equations.direction(entries)
    converged = (np.abs(direction) <= _CONVERGED * (np.abs(y) + _SMALLEST_SCALE)).all(axis=1)
    solved, moved = np.zeros(len(y), dtype=bool), np.zeros(len(y), dtype=bool)
    if converged.any():
        y[converged] += direction[converged]
        solved[converged] = ~equations.violated(y[converged], parameters[converged]).any(axis=1)
    scales = np.abs(y) + _USUAL_SCALE
    lengths = np.linalg.norm(direction / scales, axis=1)
    trying = np.flatnonzero(np.isfinite(lengths) & ~converged)
    for halving in range(tries):
        if not len(trying):
            break
        trial, residuals, sizes, error = _trial(
            equations, y[trying], direction[trying] / 2**halving, parameters[trying]
        )
        solved[trying] = exact = negligible(residuals, sizes)
        good = exact | (error < relative_residual(entries[trying, -n:], sizes) / 10)
        if len(rest := trying[~good]):
            following = equations.direction(np.concatenate([entries[rest, :-n], residuals[~good]], axis=1))
            good[~good] = np.linalg.norm(following / scales[rest], axis=1) < _SLACK * lengths[rest]
        y[trying[good]], moved[trying[good]] = trial[good], True
        trying = trying[~good]
    return y, solved, moved


def _trial(
    equations: StaticEquations, y: np.ndarray, step: np.ndarray, parameters: np.ndarray
) -> tuple[np.ndarray, ...]:
    """The better of the step in levels and in logs, with its residuals, their terms and their `relative_residual`.

    Many equations are nearly linear in logs, and a step in logs keeps a quantity positive.
    """
    points = np.concatenate([y + step, _in_logs(y, step)])
    residuals, sizes = equations.residuals(points, np.concatenate([parameters, parameters]))
    error = relative_residual(residuals, sizes)
    chosen = np.arange(len(y)) + len(y) * error.reshape(2, -1).argmin(axis=0)
    return points[chosen], residuals[chosen], sizes[chosen], error[chosen]


def _in_logs(y: np.ndarray, step: np.ndarray) -> np.ndarray:
    return np.where(np.abs(step) < _MAX_LOG_STEP * y, y * np.exp(step / y), y + step)
