"""The static equations g(y, y, y; X) = 0, for a batch of points y and parameters X."""

from collections.abc import Mapping
from functools import cached_property, reduce

import numpy as np

from dsge.derivatives import Tape
from dsge.derivatives.equations import all_variables, residuals, sparse_entries, steady_state_builder
from dsge.derivatives.graph import terms
from dsge.derivatives.operations import Op
from dsge.solver.plan import Block, Pattern, one_block, triangular_blocks
from dsge.specification import Specification, Timing
from dsge.steady.direction import NewtonDirection

_DYNARE_TOLERANCE = 6.06e-6  # the cube root of the machine precision
_ROUNDING = 1e-9  # relative to an equation's terms, for equations in large units
_SOLVED = 1e-13  # relative to the terms, too
_SMALLEST_TERM = 1e-3  # so that an equation whose terms vanish can be nearly met


def negligible(residuals: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """For each draw, whether every residual is rounding, given the `sizes` of the terms."""
    return ((np.abs(residuals) <= _SOLVED * sizes) & np.isfinite(residuals)).all(axis=1)


def relative_residual(residuals: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """For each draw, the length of the residuals relative to their terms; infinite if one is undefined."""
    return np.fmin(np.linalg.norm(residuals / (sizes + _SMALLEST_TERM), axis=1), np.inf)


class StaticEquations:
    def __init__(self, specification: Specification, initial: Mapping[str, float]) -> None:
        self.equations = [specification.static_equations.get(i, e) for i, e in enumerate(specification.equations)]
        position = {name: i for i, name in enumerate(all_variables(specification))}
        self.n = len(position)
        builder = steady_state_builder(specification, initial, lambda name, _: position.get(name))
        graph, values = builder.graph, residuals(builder, self.equations)
        nodes = [value.node for value in values]
        sizes = [
            reduce(graph.add, [graph.node(Op.ABS, [builder.evaluate(term).node]) for term in terms(equation.residual)])
            for equation in self.equations
        ]
        self._residuals = Tape(graph, nodes + sizes)
        # A Newton step solves J dy + g = 0, which has the pattern of a static model with one shock.
        rows, columns, derivatives = sparse_entries(values)
        rows, columns = np.append(rows, np.arange(self.n)), np.append(columns, np.full(self.n, 2 * self.n))
        self.pattern = Pattern(self.n, np.empty(0, dtype=np.int64), 1, rows, columns)
        self._linearised = Tape(graph, derivatives + nodes)
        self._specification, self._initial = specification, initial
        self.columns_read = self._residuals.columns_read

    def residuals(self, y: np.ndarray, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each equation's residual, and the sum of the absolute values of its terms."""
        both = self._residuals(y, parameters)
        return both[:, : self.n], both[:, self.n :]

    def violated(self, y: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        """(draw, equation): whether a residual is more than Dynare would accept."""
        residuals, sizes = self.residuals(y, parameters)
        return ~(np.abs(residuals) < _DYNARE_TOLERANCE + _ROUNDING * sizes)

    def linearise(self, y: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        """The entries of `pattern`: the derivatives, then the residuals."""
        return self._linearised(y, parameters)

    def jacobian(self, entries: np.ndarray, block: Block | None = None) -> np.ndarray:
        """(draw, equation, variable), of one block or of all, from the result of `linearise`."""
        rows, own = block or one_block(self.pattern)[0]
        row_of, column_of = np.full(self.n, -1), np.full(2 * self.n + 1, -1)
        row_of[rows], column_of[own] = np.arange(len(rows)), np.arange(len(own))
        i, j = row_of[self.pattern.rows], column_of[self.pattern.columns]
        inside = (i >= 0) & (j >= 0)
        jacobian = np.zeros((len(entries), len(rows), len(own)))
        jacobian[:, i[inside], j[inside]] = entries[:, inside]
        return jacobian

    def sensitivities(self, y: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        """For each equation, the sum of |x dg/dx| over every variable x at every date."""
        return self._sensitivities(y, parameters)

    @cached_property
    def _sensitivities(self) -> Tape:
        position, timings = {name: i for i, name in enumerate(all_variables(self._specification))}, (-1, 0, 1, "steady")

        def column(name: str, timing: Timing) -> int | None:
            return position[name] + self.n * timings.index(timing) if name in position else None

        builder = steady_state_builder(self._specification, self._initial, column)
        graph, totals = builder.graph, []
        for value in residuals(builder, self.equations):
            effects = (graph.multiply(graph.input(k % self.n), slope) for k, slope in value.gradient.items())
            totals.append(reduce(graph.add, (graph.node(Op.ABS, [effect]) for effect in effects), graph.zero))
        return Tape(graph, totals)

    @cached_property
    def blocks(self) -> list[Block]:
        return triangular_blocks(self.pattern)

    @cached_property
    def direction(self) -> NewtonDirection:
        return NewtonDirection(self.pattern, self.blocks)
