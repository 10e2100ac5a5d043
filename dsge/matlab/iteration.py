"""Iterations that run for a batch of draws, each of which stops on its own: `while` loops and root finders."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from dsge.derivatives.operations import UNDETERMINED, mark
from dsge.derivatives.tape import BatchFunction, Routine
from dsge.matlab.values import Array
from redform_core.parallel import slices

MAX_UNKNOWNS = 200
MAX_PASSES = 10_000
_MAX_NESTED_PASSES = 500_000
"""Of an iteration, times those of the iterations inside it."""
_ROWS = 2**14
"""Evaluated at once."""
_DIFFERENCE = 1e-8  # the relative step of a forward difference
_SMALLEST_SCALE = 1e-2
_SETTLED = 1e-10  # what remains after a relative Newton step this small is rounding
_SOLVED = 1e-8
_EPSILON = float(np.finfo(float).eps)


@dataclass(frozen=True, eq=False)
class _Repeated(BatchFunction):
    routine: Routine
    _limit: ClassVar[int]

    @property
    def key(self) -> str:
        return f"{type(self).__name__} {self.routine.key}"

    @property
    def user_functions(self) -> list[Callable[..., Any]]:
        return self.routine.user_functions

    @cached_property
    def limit(self) -> int:
        return min(self._limit, _MAX_NESTED_PASSES // self._inner_passes)

    @cached_property
    def _inner_passes(self) -> int:
        inner = (call for call in self.routine.calls if isinstance(call, _Repeated))
        return max(1, sum(call.limit * call._inner_passes for call in inner))


class Iteration(_Repeated):
    """The routine maps (state, others) to (whether to go on, next state).

    The arguments are (whether to start, state, others). The result is the state from which the routine did not go on.
    """

    _limit = MAX_PASSES

    def batch(self, arguments: Array) -> Array:
        n, values = len(self.routine.outputs) - 1, arguments[:, 1:].copy()
        active = np.flatnonzero(arguments[:, 0] > 0)
        for _ in range(self.limit):
            if not len(active):
                break
            following = self.routine.tape(values[active])
            goes_on = (following[:, 0] > 0) & (following[:, 1:] != values[active, :n]).any(axis=1)
            active = active[goes_on]
            values[active, :n] = following[goes_on, 1:]
        return values[:, :n]


@dataclass(frozen=True, eq=False)
class SystemRoot(_Repeated):
    """Solves F(x, others) = 0 by Powell's dogleg method with a Jacobian of forward differences.

    The arguments are (start, others), and the results are x and whether it is a root. A draw that fails from its own
    start tries again from the calibration's root, with the equations and the unknowns scaled.
    """

    n: int
    calibrated: Array | None = field(default=None)
    only_roots: bool = False
    """Whether a draw without a root fails, in place of getting the last point tried."""
    _limit = 100

    @property
    def equations(self) -> tuple[Routine, int] | None:
        return (self.routine, self.n) if len(self.routine.outputs) == self.n else None

    def batch(self, arguments: Array) -> Array:
        results = np.empty((len(arguments), self.n + 1))
        for rows in slices(len(arguments), max(1, _ROWS // (self.n + 1))):
            start, others = arguments[rows, : self.n], arguments[rows, self.n :]
            x, found = self.dogleg(start, others, scaled=False)
            if len(rest := np.flatnonzero(~found & np.isfinite(start).all(axis=1))):
                again = start[rest] if self.calibrated is None else np.tile(self.calibrated, (len(rest), 1))
                second, found[rest] = self.dogleg(again, others[rest], scaled=True)
                x[rest] = np.where(found[rest, None], second, x[rest])
            x[~found & self.only_roots] = UNDETERMINED
            results[rows] = np.column_stack([x, found])
        return results

    def dogleg(self, start: Array, others: Array, scaled: bool) -> tuple[Array, Array]:
        """The last point of each draw, and whether it is a root."""
        x = start.copy()
        F, J = self._linearise(x, others)
        units = np.maximum(np.abs(x), _SMALLEST_SCALE) if scaled else np.ones_like(x)
        weights = 1 / (_norm(J * units[:, None]) + _EPSILON) if scaled else np.ones_like(F)
        radius = np.full(len(x), 0.5) if scaled else np.maximum(_norm(x), 1)
        active = np.flatnonzero(np.isfinite(J).all(axis=(1, 2)) & F.any(axis=1))
        for _ in range(self.limit):
            if not len(active):
                break
            w, u = weights[active], units[active]
            f, A = F[active] * w, J[active] * w[:, :, None] * u[:, None]
            step, is_newton = _dogleg_step(A, f, radius[active])
            trial = x[active] + step * u
            trial_F, trial_J = self._linearise(trial, others[active])
            before = _norm(f) ** 2
            gain = (before - _norm(trial_F * w) ** 2) / (before - _norm(f + _times(A, step)) ** 2)
            gain[~np.isfinite(trial_J).all(axis=(1, 2))] = -1
            better, length = gain > 1e-4, _norm(step)
            moved = active[better]
            x[moved], F[moved], J[moved] = trial[better], trial_F[better], trial_J[better]
            radius[active] = np.where(gain > 0.25, np.maximum(radius[active], 2 * length * (gain > 0.5)), length / 4)
            tolerance = np.where(is_newton, _SETTLED, 100 * _EPSILON)[:, None]
            active = active[(np.abs(step * u) > tolerance * (np.abs(trial) + 1e-6)).any(axis=1)]
        x[(mark(F) > 0).any(axis=1)] = UNDETERMINED  # MATLAB would go on in complex numbers
        sizes = np.nan_to_num(_times(np.abs(J), np.abs(x)), posinf=0)
        return x, (np.abs(F) <= _SOLVED + 1e-12 * sizes).all(axis=1)

    def _linearise(self, x: Array, others: Array) -> tuple[Array, Array]:
        (count, n), steps = x.shape, _DIFFERENCE * np.maximum(np.abs(x), _SMALLEST_SCALE)
        points = x[:, None] + np.eye(n + 1, n, -1) * steps[:, None]
        values = self.routine.tape(points.reshape(-1, n), others.repeat(n + 1, axis=0))
        values = values.reshape(count, n + 1, len(self.routine.outputs))
        return values[:, 0].copy(), np.ascontiguousarray(((values[:, 1:] - values[:, :1]) / steps[:, :, None]).mT)


def _norm(x: Array) -> Array:
    return np.sqrt((x * x).sum(axis=-1))


def _times(A: Array, x: Array) -> Array:
    return (A * x[:, None]).sum(axis=-1)


def _dogleg_step(J: Array, F: Array, radius: Array) -> tuple[Array, Array]:
    """The step within `radius` on the path through the Cauchy point to Newton's, and whether it is Newton's."""
    newton = _newton_step(J, F)
    if (inside := _norm(newton) <= radius).all():
        return newton, inside
    gradient = _times(np.ascontiguousarray(J.mT), F)
    slope = _norm(gradient)
    length = np.fmin(slope**3 / _norm(_times(J, gradient)) ** 2, radius)
    cauchy = -gradient * (length / slope)[:, None]
    onward = newton - cauchy
    a, b = _norm(onward) ** 2, (cauchy * onward).sum(axis=1)
    share = (np.sqrt(b * b + a * (radius**2 - length**2)) - b) / a * (length < radius)
    return np.where(inside[:, None], newton, cauchy + np.nan_to_num(share[:, None] * onward)), inside


def _newton_step(J: Array, F: Array) -> Array:
    """-J^-1 F, or the shortest step of least squares where J has no inverse."""
    if J.shape[1:] == (1, 1):
        return -F / J[:, 0]
    step = np.full((len(J), J.shape[2]), np.nan)
    finite = np.isfinite(J).all(axis=(1, 2))
    regular = finite & (np.linalg.slogdet(J)[0] != 0) if J.shape[1] == J.shape[2] else np.zeros(len(J), bool)
    if regular.any():
        step[regular] = -np.linalg.solve(J[regular], F[regular, :, None])[:, :, 0]
    if (rest := finite & ~regular).any():
        step[rest] = -_times(np.linalg.pinv(J[rest]), F[rest])
    return step


class BracketedRoot(_Repeated):
    """Solves f(x, others) = 0 for one x, by regula falsi in its Illinois form, with bisection as a safeguard.

    The arguments are (a, b, others), and the results are x and whether it is a root. Where b is NaN, the interval
    around a is widened until the sign of f changes, so that the root is the one nearest to a.
    """

    _limit = 150
    _WIDENINGS = np.sqrt(2) ** np.arange(1, 73).reshape(-1, 12) / 50

    @property
    def equations(self) -> tuple[Routine, int]:
        return self.routine, 2

    def batch(self, arguments: Array) -> Array:
        a, b, others = arguments[:, 0].copy(), arguments[:, 1].copy(), arguments[:, 2:]
        fa = self._f(a, others)
        for rows in slices(len(a), _ROWS // 24):
            self._widen(a[rows], b[rows], fa[rows], others[rows])
        fa, fb = self._f(a, others), self._f(b, others)
        b[fa == 0], fb[fa == 0] = a[fa == 0], 0
        bracketed, largest = np.sign(fa) * np.sign(fb) <= 0, np.fmax(np.abs(fa), np.abs(fb))
        active = np.flatnonzero(bracketed & (fb != 0))
        for count in range(self.limit):
            if not len(active):
                break
            p, q, fp, fq = a[active], b[active], fa[active], fb[active]
            x = q - fq * (q - p) / (fq - fp)
            x = np.where(((x - p) * (x - q) < 0) & (count % 4 < 3), x, (p + q) / 2)
            fx = self._f(x, others[active])
            crossed = np.sign(fx) != np.sign(fq)
            a[active], fa[active], b[active], fb[active] = np.where(crossed, q, p), np.where(crossed, fq, fp / 2), x, fx
            is_wide = np.abs(x - a[active]) > 4 * _EPSILON * np.maximum(np.abs(x), 1e-6)
            active = active[is_wide & (np.abs(fx) > _EPSILON**2 * largest[active])]
        found = bracketed & (np.abs(fb) <= np.maximum(_SOLVED, 1e-6 * np.nan_to_num(largest, posinf=0)))  # not a pole
        is_complex = (mark(fa) > 0) | (mark(fb) > 0)
        return np.column_stack([np.where(is_complex, UNDETERMINED, np.where(bracketed, b, np.nan)), found])

    def _f(self, x: Array, others: Array) -> Array:
        return self.routine.tape(x[:, None], others)[:, 0]

    def _widen(self, a: Array, b: Array, fa: Array, others: Array) -> None:
        """Set the two ends in place."""
        active, unit = np.flatnonzero(np.isnan(b) & np.isfinite(fa) & (fa != 0)), np.where(a == 0, 1, np.abs(a))
        for widths in self._WIDENINGS:
            if not len(active):
                break
            offsets = unit[active, None] * np.column_stack([-widths, widths]).ravel()
            points = a[active, None] + offsets
            values = self._f(points.ravel(), others[active].repeat(points.shape[1], axis=0)).reshape(points.shape)
            changes = np.sign(values) * np.sign(fa[active, None]) <= 0
            hit, first = changes.any(axis=1), changes.argmax(axis=1)
            inner = np.where(widths[first // 2] > self._WIDENINGS[0, 0], offsets[np.arange(len(active)), first], 0)
            b[active[hit]] = points[hit, first[hit]]
            a[active[hit]] += inner[hit] / np.sqrt(2)
            active = active[~hit]
