"""Find the steady state of each draw, by the model's closed form or numerically."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import NamedTuple, Protocol

import numpy as np

from dsge.derivatives import Graph, GraphBuilder, Tape, Value
from dsge.derivatives.equations import all_variables
from dsge.specification import Specification
from dsge.steady.equations import StaticEquations, negligible, relative_residual
from dsge.steady.newton import FEW_ITERATIONS, MANY_ITERATIONS, continuation, newton
from dsge.steady.trust_region import solve_from_guess
from dsge.steady.unit_roots import pin_free_variables
from dsge.steady.verification import verify

_STILL_REDUNDANT = 1e-9  # the relative residual of equations that were set aside
_FAR = 1.0  # a move from the guess, in the inverse hyperbolic sine of a variable


class SteadyStates(NamedTuple):
    values: np.ndarray
    """(draw, variable), auxiliaries included. Where none was found, the last point tried."""
    parameters: np.ndarray
    """(draw, parameter), after `steady_state_model` has set its own."""
    found: np.ndarray


class Finder(Protocol):
    def __call__(self, parameters: np.ndarray) -> SteadyStates: ...

    def parameters_behind(self, columns: frozenset[int]) -> frozenset[int]: ...


def checks_closed_form(specification: Specification) -> bool:
    """Not after `steady(nocheck)`, nor with a diffuse filter, whose trends have no steady state."""
    return not any(
        {"nocheck", "diffuse_filter"} & command.options.keys()
        or 1 in (command.standing.values.get("nocheck"), command.standing.values.get("diffuse_filter"))
        for command in specification.commands
    )


class ClosedForm:
    """`steady_state_model`, checked against the equations unless the file asks not to.

    It may be conditional on the variables in `given`, whose values `evaluate` then takes.
    """

    def __init__(
        self,
        specification: Specification,
        equations: StaticEquations,
        initial: Mapping[str, float],
        given: Sequence[str] = (),
    ) -> None:
        graph = Graph(specification.functions)
        constants = {name: Value(graph.constant(value)) for name, value in initial.items()}
        builder = GraphBuilder(graph, constants | graph.inputs([*specification.parameters, *given]))
        builder.assign((*(specification.steady_state_model or ()), *specification.auxiliary_steady_state))
        self._nodes = [
            builder.bindings[name].node for name in (*all_variables(specification), *specification.parameters)
        ]
        self._graph, self._tape, self._equations = graph, Tape(graph, self._nodes), equations
        self._checked = checks_closed_form(specification)

    def __call__(self, parameters: np.ndarray) -> SteadyStates:
        values, parameters = self.evaluate(parameters)
        found = np.isfinite(values).all(axis=1)
        if self._checked:
            found &= ~self._equations.violated(values, parameters).any(axis=1)
        return SteadyStates(values, parameters, found)

    def evaluate(self, parameters: np.ndarray, *given: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The variables, and the parameters as the closed form leaves them."""
        both, n = self._tape(parameters, *given), self._equations.n
        return both[:, :n], both[:, n:]

    def parameters_behind(self, columns: frozenset[int]) -> frozenset[int]:
        """The given parameters that reach the steady state, or these columns of (variables, parameters)."""
        return Tape(self._graph, [self._nodes[i] for i in {*range(self._equations.n), *columns}]).columns_read


class Numerical:
    """Newton's method from the calibration's steady state, then continuation, then more iterations from two starts."""

    def __init__(self, specification: Specification, equations: StaticEquations, initial: Mapping[str, float]) -> None:
        self._specification, self._equations, self._initial = specification, equations, initial
        self._guess = np.array([initial[name] for name in all_variables(specification)])
        self._calibration = np.array(list(specification.parameters.values()), dtype=float)
        self.thorough = True
        """Whether a failed search with unit roots pinned is repeated without, which takes ten times as long."""

    def __call__(self, parameters: np.ndarray) -> SteadyStates:
        values = self._at_calibration[0][None].repeat(len(parameters), axis=0)
        found = negligible(*self._equations.residuals(values, parameters)) & self._at_calibration[1]
        if self._accepts_guess or not found.all():
            used = parameters[:, self._used]
            calibrated = (used == self._calibration[self._used]).all(axis=1)
            values[calibrated], found[calibrated] = (self._guess, True) if self._accepts_guess else self._at_calibration
            rest = ~found & ~calibrated & np.isfinite(used).all(axis=1)
            if rest.any():
                values[rest], found[rest] = self._solve(parameters[rest])
        return SteadyStates(values, parameters, found)

    def parameters_behind(self, columns: frozenset[int]) -> frozenset[int]:
        """The parameters among these columns of (variables, parameters)."""
        return frozenset(column - self._equations.n for column in columns if column >= self._equations.n)

    @np.errstate(all="ignore")
    def _solve(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values, found = self._attempts(self._pinned or self._equations, parameters)
        if self._pinned:  # a draw may have no unit root, and then the equations that were set aside do not hold
            violated = relative_residual(*self._equations.residuals(values, parameters)) > _STILL_REDUNDANT
            rest = np.where(found, violated, self.thorough)
            values[rest], found[rest] = self._attempts(self._equations, parameters[rest])
            if len(moved := np.flatnonzero(rest & found)):  # that search lets a free variable drift without bound
                points, solved = newton(self._pinned, values[moved], parameters[moved], FEW_ITERATIONS)
                solved &= relative_residual(*self._equations.residuals(points, parameters[moved])) <= _STILL_REDUNDANT
                values[moved[solved]] = points[solved]
        return values, found

    def _attempts(self, equations: StaticEquations, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        reference, has_reference = self._at_calibration
        nearby = partial(newton, equations, limits=FEW_ITERATIONS)
        starts = [reference if has_reference else self._guess]
        if self._specification.linear:
            return nearby(starts[0], parameters)
        starts += [] if np.allclose(starts[0], self._guess) else [self._guess]
        searches: list[Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]] = [partial(nearby, starts[0])]
        searches += [partial(continuation, nearby, reference, self._calibration)] if has_reference else []
        starts += [] if has_reference or np.allclose(reference, self._guess) else [reference]
        searches += [partial(newton, equations, start, limits=MANY_ITERATIONS) for start in starts]
        values, found = np.empty((len(parameters), equations.n)), np.zeros(len(parameters), dtype=bool)
        for search in searches:
            if len(rest := np.flatnonzero(~found)):
                values[rest], solved = search(parameters[rest])
                if len(rest := rest[solved]):
                    values[rest], found[rest] = verify(equations, values[rest], parameters[rest])
        return values, found

    @cached_property
    def _used(self) -> list[int]:
        return sorted(self.parameters_behind(self._equations.columns_read))

    @cached_property
    @np.errstate(all="ignore")
    def _at_calibration(self) -> tuple[np.ndarray, bool]:
        """The outcome of the search at the calibration, and whether it is a steady state."""
        equations, given = self._equations, self._calibration[None]
        if self._specification.linear or np.isnan(self._calibration[self._used]).any():
            point = newton(equations, self._guess, given, FEW_ITERATIONS)[0][0]
            return point, not equations.violated(point[None], given).any()
        point, found = solve_from_guess(equations, self._guess, given)
        if np.array_equal(point, self._guess):
            return point, not equations.violated(point[None], given).any()
        if found and not self._is_limit(point):
            return point, True
        return (self._guess, True) if not equations.violated(self._guess[None], given).any() else (point, False)

    def _is_limit(self, point: np.ndarray) -> bool:
        """Whether the search ran on until rounding hid the last residual, as with x = x(-1) + exp(-x).

        Such a point looks like one of the many steady states of a unit root. But there are others only beyond it, and
        none on the way back.
        """
        end, start = np.arcsinh(point), np.arcsinh(self._guess)
        move = np.where(np.abs(end) - np.abs(start) > _FAR, end - start, 0.0)
        if not move.any() or not (beyond := self._pinned_at(point, np.sinh(end + np.sign(move) * _FAR))):
            return False
        halfway = self._pinned_at(point, np.sinh(end - move / 2))
        return bool(halfway and negligible(*beyond)[0] and relative_residual(*halfway)[0] > _STILL_REDUNDANT)

    def _pinned_at(self, point: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        """The residuals and their terms once the variables that are free at `point` have `values`, if that solves."""
        given = self._calibration[None]
        if not (pinned := pin_free_variables(self._specification, self._equations, point, given[0], values)):
            return None
        equations = StaticEquations(pinned, self._initial)
        other, solved = newton(equations, point, given, MANY_ITERATIONS)
        return self._equations.residuals(verify(equations, other, given)[0], given) if solved[0] else None

    @cached_property
    def _accepts_guess(self) -> bool:
        """As in Dynare, a guess that meets the tolerance is the calibration's steady state, even if it is not exact."""
        if np.array_equal(self._guess, self._at_calibration[0]):
            return False
        return not self._equations.violated(self._guess[None], self._calibration[None]).any()

    @cached_property
    def _pinned(self) -> StaticEquations | None:
        reference, has_reference = self._at_calibration
        pinned = has_reference and pin_free_variables(
            self._specification, self._equations, reference, self._calibration
        )
        return StaticEquations(pinned, self._initial) if pinned else None
