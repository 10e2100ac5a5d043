"""Directional derivatives of a whole tape, by forward-mode differentiation of its graph."""

from collections.abc import Collection
from typing import Any

import numpy as np

from dsge.derivatives.graph import Graph, GraphBuilder, Value
from dsge.derivatives.operations import Op
from dsge.derivatives.partials import partials, placeholders
from dsge.derivatives.tape import BatchFunction, Routine, Tape

_SINGULAR = 1e11  # the condition number of scaled equations that leave a direction open


class NoExactDerivative(Exception):
    """Something that varies is computed by a function whose formula is unknown."""


class Tangent:
    """dy = f'(x) dx, where the tape computes y = f(x) from `width` inputs, of which only those in `varying` change.

    dy is NaN where a test for equality holds and dx would end that. A special case, such as the log utility that stands
    in where sigma == 1, does not say how the general formula moves.
    """

    def __init__(self, tape: Tape, width: int, varying: Collection[int]) -> None:
        graph = Graph(tape.graph.functions)
        value: dict[int, int] = {}
        change: dict[int, int] = {}
        ties: list[int] = []
        roots: dict[Any, _RootChange] = {}
        for number in tape.graph.ancestors(tape.outputs):
            op, arguments, detail = tape.graph.nodes[number]
            operands = [value[argument] for argument in arguments]
            value[number], change[number] = graph.node(op, operands, detail), graph.zero
            if op == Op.INPUT and detail in varying:
                change[number] = graph.input(width + detail)
            elif (changes := [change[argument] for argument in arguments]).count(graph.zero) < len(changes):
                if op == Op.CALL:
                    change[number] = _change_of_call(graph, detail, operands, changes, roots)
                else:
                    change[number] = _change(graph, op, operands, changes)
                if op in (Op.EQ, Op.NE) and changes[0] != changes[1]:
                    ties.append(graph.node(Op.WHERE, (graph.node(Op.EQ, operands), graph.node(Op.NE, changes))))
        self._tape, self._count = Tape(graph, [*(change[number] for number in tape.outputs), *ties]), len(tape.outputs)
        self.varying = [column for column, number in enumerate(tape.outputs) if change[number] != graph.zero]
        """The outputs that can change."""

    def __call__(self, x: np.ndarray, dx: np.ndarray) -> np.ndarray:
        """`x` is (draw, input), `dx` is (draw, direction, input), and dy is (draw, direction, output)."""
        draws, directions, width = dx.shape
        found = self._tape(x.repeat(directions, axis=0), dx.reshape(draws * directions, width))
        found[(found[:, self._count :] > 0).any(axis=1)] = np.nan
        return found[:, : self._count].reshape(draws, directions, self._count)


class _RootChange(BatchFunction):
    """The implicit function theorem for F(x, a) = 0. The arguments are (x, a, da), and the result is dx."""

    def __init__(self, routine: Routine, others: int) -> None:
        self._routine, self._width = routine, len(routine.outputs) + others
        self._tangent = Tangent(routine.tape, self._width, range(self._width))

    @property
    def key(self) -> str:
        return f"change of the root of {self._routine.key}"

    def batch(self, arguments: np.ndarray) -> np.ndarray:
        n = len(self._routine.outputs)
        directions = np.zeros((len(arguments), n + 1, self._width))
        directions[:, :n, :n], directions[:, n, n:] = np.eye(n), arguments[:, self._width :]
        dF = self._tangent(arguments[:, : self._width], directions)
        return implicit_change(dF[:, :n].mT, dF[:, n:])[:, 0]


def implicit_change(J: np.ndarray, dg: np.ndarray) -> np.ndarray:
    """dy (draw, direction, unknown) with J dy + dg = 0, or NaN where J is singular."""
    rows = np.abs(J).max(axis=2, keepdims=True)
    columns = np.abs(J / rows).max(axis=1, keepdims=True)
    scaled, dy = np.nan_to_num(J / rows / columns), np.full_like(dg, np.nan)
    regular = np.linalg.cond(scaled, 1) < _SINGULAR
    dy[regular] = -np.linalg.solve(scaled[regular], dg[regular].mT / rows[regular]).mT / columns[regular]
    return dy


def _change_of_call(
    graph: Graph, detail: Any, operands: list[int], changes: list[int], known: dict[Any, _RootChange]
) -> int:
    """Only a root has a known derivative. A root finder's further result, whether it succeeded, does not change."""
    function, results, position = detail
    if not isinstance(function, BatchFunction) or function.equations is None:
        raise NoExactDerivative
    routine, starts = function.equations
    if position >= (n := len(routine.outputs)):
        return graph.zero
    if function not in known:
        known[function] = _RootChange(routine, len(operands) - starts)
    root = [graph.node(Op.CALL, operands, (function, results, each)) for each in range(n)]
    return graph.node(Op.CALL, [*root, *operands[starts:], *changes[starts:]], (known[function], n, position))


def _change(graph: Graph, op: Op, operands: list[int], changes: list[int]) -> int:
    """The chain rule for one operation."""
    if op == Op.WHERE:  # the derivative of a branch that is not taken may be undefined
        return graph.zero if changes[1] == graph.zero else graph.node(op, (operands[0], changes[1]))
    total = graph.zero
    for position, change in enumerate(changes):
        if change != graph.zero and (slope := _partial(graph, op, operands, position)) != graph.zero:
            term = graph.multiply(slope, change)
            if (
                op >= Op.POW
            ):  # an undefined slope, as that of x^p by p at x = 0, spoils only the directions that need it
                term = graph.node(Op.WHERE, (graph.node(Op.NE, (change, graph.zero)), term))
            total = graph.add(total, term)
    return total


def _partial(graph: Graph, op: Op, operands: list[int], position: int) -> int:
    """The node of an operation's derivative by one of its operands."""
    if op == Op.ADD:
        return graph.one
    if op == Op.MUL:
        return operands[1 - position]
    a, b = placeholders(2)
    rule = (1 / b, -a / b**2) if op == Op.DIV else partials(op)
    bindings = {symbol.name: Value(node) for symbol, node in zip((a, b), operands, strict=False)}
    return GraphBuilder(graph, bindings).evaluate(rule[position]).node
