"""Find one steady state from a guess that may be poor, by a trust-region method with restarts."""

from collections.abc import Iterator

import numpy as np

from dsge.solver.plan import Block, one_block
from dsge.steady.equations import StaticEquations, negligible, relative_residual
from dsge.steady.newton import MANY_ITERATIONS, newton
from dsge.steady.verification import verify

_EVALUATIONS = 200
_RESTARTS = 12
_RESTART_BUDGET = 30_000  # restarts times the square of a block's size, so that a large hopeless model fails soon
_CLOSE = 1e-3  # a relative residual from which Newton's method needs no help
_MET = 1e-8  # one at which no other start is tried


def solve_from_guess(equations: StaticEquations, guess: np.ndarray, parameters: np.ndarray) -> tuple[np.ndarray, bool]:
    """A steady state and True, or else the point with the smallest residuals and False. `parameters` is one row."""
    best, least = guess, np.inf
    for start in _candidates(equations, guess, parameters):
        found, solved = newton(equations, start, parameters, MANY_ITERATIONS)
        if solved[0] and (verified := verify(equations, found, parameters))[1][0]:
            return verified[0][0], True
        for point in (start, found[0]):
            if (error := np.abs(equations.residuals(point[None], parameters)[0]).max()) < least:
                best, least = point, error
    if equations.violated(best[None], parameters).any():
        return best, False
    points, holds = verify(equations, best[None], parameters)
    return points[0], bool(holds[0])


def _candidates(equations: StaticEquations, guess: np.ndarray, parameters: np.ndarray) -> Iterator[np.ndarray]:
    """Starts for Newton's method.

    Dynare's default is a trust region on one block after another. Trying that early favours its steady state where
    there are several.
    """
    close = relative_residual(*equations.residuals(guess[None], parameters))[0] < _CLOSE
    if close:
        yield guess
    rng = np.random.default_rng(0)
    yield _by_blocks(equations, equations.blocks, guess, parameters, rng)
    if not close:
        yield guess
    if len(equations.blocks) > 1:  # an early block may have taken a root that a later one cannot use
        yield _by_blocks(equations, one_block(equations.pattern), guess, parameters, rng)


def _by_blocks(
    equations: StaticEquations, blocks: list[Block], guess: np.ndarray, parameters: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Solve each block in turn, from other starts if need be. Stops at a block that cannot be solved."""
    y = np.nan_to_num(guess)
    for rows, own in blocks:
        best, least = y, np.inf
        for attempt, start in enumerate(_starts(y, own, rng)):
            point = _trust_region(equations, (rows, own), start, parameters, scaled=attempt % 2 == 1)
            residuals, sizes = equations.residuals(point[None], parameters)
            if (error := relative_residual(residuals[:, rows], sizes[:, rows])[0]) < least:
                best, least = point, error
            if least < _MET:
                break
        y = best
        if least > _CLOSE:
            break
    return y


def _starts(y: np.ndarray, own: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """The guess, once for each scaling; then ever more distant ones. A zero or a wrong sign often breaks a power."""
    yield from (y, y)
    for attempt in range(min(_RESTARTS, 1 + _RESTART_BUDGET // len(own) ** 2)):
        start, centre = y.copy(), np.where(y[own] == 0, 0.5, np.abs(y[own]) if attempt % 4 > 1 else y[own])
        start[own] = centre * np.exp(attempt // 2 / 4 * rng.standard_normal(len(own)))
        yield start


def _trust_region(
    equations: StaticEquations, block: Block, start: np.ndarray, parameters: np.ndarray, scaled: bool
) -> np.ndarray:
    """Least squares in the block's own variables; if `scaled`, with each equation relative to its terms."""
    from scipy.optimize import least_squares

    rows, own = block
    y = start[None].copy()
    first, sizes = (part[:, rows] for part in equations.residuals(y, parameters))
    if not np.isfinite(first).all() or negligible(first, sizes)[0]:
        return start
    weights = 1 / (sizes[0] + _CLOSE) if scaled else np.ones(len(rows))

    def residuals(x: np.ndarray) -> np.ndarray:
        y[0, own] = x
        return equations.residuals(y, parameters)[0][0, rows] * weights

    def jacobian(x: np.ndarray) -> np.ndarray:
        y[0, own] = x
        slopes = equations.jacobian(equations.linearise(y, parameters), block)[0]
        return np.nan_to_num(slopes, posinf=1.0, neginf=-1.0) * weights[:, None]

    try:
        y[0, own] = least_squares(
            residuals, start[own], jacobian, x_scale="jac", ftol=1e-7, xtol=1e-13, gtol=None, max_nfev=_EVALUATIONS
        ).x
    except (np.linalg.LinAlgError, ValueError):  # an overflow inside the solver
        return start
    return y[0]
