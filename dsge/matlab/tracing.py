"""Numbers that depend on the parameters. Arithmetic on them is recorded in a graph, to be run for every draw.

This is partial evaluation: whatever does not depend on a parameter is computed at once and leaves no trace. Each traced
number also carries its value at the calibration.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import TypeAlias

import numpy as np

from dsge.derivatives.graph import Graph, Node
from dsge.derivatives.operations import COMPLEX, UNDETERMINED, Op, apply, is_marked, mark
from dsge.derivatives.tape import BatchFunction, Routine

MAX_OPERATIONS = 200_000
NOT_REAL = "the result is complex, as when a negative number has a log or a fractional power"


class Traced:
    """One node of a trace. The operators let NumPy sum and multiply arrays of them."""

    __slots__ = "depth", "is_logical", "node", "trace", "value"

    def __init__(self, trace: "Trace", node: int, value: float, depth: int, is_logical: bool) -> None:
        self.trace, self.node, self.value, self.is_logical = trace, node, value, is_logical
        self.depth = depth
        """0, or the nesting of the innermost root finder or loop on whose unknowns it depends."""

    def __add__(self, other: "Number") -> "Number":
        return operate(Op.ADD, self, other)

    def __mul__(self, other: "Number") -> "Number":
        return operate(Op.MUL, self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Number":
        return self * -1.0

    def __sub__(self, other: "Number") -> "Number":
        return self + other * -1.0

    def __rsub__(self, other: "Number") -> "Number":
        return -self + other

    def __truediv__(self, other: "Number") -> "Number":
        return operate(Op.DIV, self, other)

    def __rtruediv__(self, other: "Number") -> "Number":
        return operate(Op.DIV, other, self)

    def __bool__(self) -> bool:
        raise ValueError("this function cannot take a value that depends on the parameters")


Number: TypeAlias = float | bool | Traced


class Trace:
    def __init__(self, assume: Callable[[Traced], None], refuse_length: Callable[[], None]) -> None:
        self.graph, self._refuse_length = Graph({}), refuse_length
        self.assume = assume
        """Is told of each number that is taken to keep its calibrated value, as the size of an array must."""
        self._numbers: dict[int, Traced] = {}
        self._inputs, self.limit = 0, MAX_OPERATIONS

    def input(self, value: float, depth: int = 0, is_logical: bool = False) -> Traced:
        self._inputs += 1
        return self._number(self.graph.input(self._inputs), value, depth, is_logical)

    def is_input(self, number: Traced) -> bool:
        return self.graph.nodes[number.node].op == Op.INPUT

    def record(self, op: Op, operands: Sequence[Number], is_logical: bool) -> Number:
        graph, nodes = self.graph, [self._node(operand) for operand in operands]
        node = graph.add(*nodes) if op == Op.ADD else graph.multiply(*nodes) if op == Op.MUL else graph.node(op, nodes)
        return self._number(node, _compute(op, operands), _depth(operands), is_logical)

    def call(self, function: BatchFunction, arguments: Sequence[Number], values: Sequence[float]) -> list[Number]:
        """The results of `function`, which are `values` at the calibration."""
        if not any(isinstance(argument, Traced) for argument in arguments):
            return list(values)
        nodes, depth = tuple(map(self._node, arguments)), _depth(arguments)
        results = (self.graph.node(Op.CALL, nodes, (function, len(values), i)) for i in range(len(values)))
        return [self._number(node, value, depth, False) for node, value in zip(results, values, strict=True)]

    def inputs_behind(self, results: Iterable[Number], as_calibrated: bool = False) -> list[Traced]:
        """The inputs that `results` depend on; with `as_calibrated`, only through the branches taken there."""
        nodes, seen = self.graph.nodes, set()
        pending = [result.node for result in results if isinstance(result, Traced)]
        while pending:
            if (node := pending.pop()) not in seen:
                seen.add(node)
                op, operands, _ = nodes[node]
                idle = as_calibrated and op == Op.WHERE and not abs(self._numbers[operands[0]].value) > 0
                pending += operands[:1] if idle else operands
        return [self._numbers[node] for node in sorted(seen) if nodes[node].op == Op.INPUT]

    def routine(self, results: Sequence[Number], arguments: Sequence[Traced]) -> Routine:
        """`results` as a function of the inputs `arguments`. Any other input keeps its value at the calibration."""
        return self._extract(results, list(arguments), 0)

    def inner_routine(self, results: Sequence[Number], unknowns: list[Traced]) -> tuple[Routine, list[Traced]]:
        """`results` as a function of `unknowns` and then of the numbers returned, which do not depend on those."""
        arguments = list(unknowns)
        return self._extract(results, arguments, unknowns[0].depth), arguments[len(unknowns) :]

    def _extract(self, results: Sequence[Number], arguments: list[Traced], depth: int) -> Routine:
        """Numbers shallower than `depth` are not computed, but appended to `arguments`."""
        outputs, columns = list(map(self._node, results)), {number.node: i for i, number in enumerate(arguments)}
        pending, needed = list(outputs), set()
        while pending:
            if (node := pending.pop()) not in needed:
                needed.add(node)
                if node in self._numbers and self._numbers[node].depth >= depth:
                    pending += self.graph.nodes[node].arguments
        position, nodes = {node: i for i, node in enumerate(sorted(needed))}, []
        for node in position:
            op, operands, detail = self.graph.nodes[node]
            if op != Op.CONSTANT and self._numbers[node].depth < depth:
                columns[node] = len(arguments)
                arguments.append(self._numbers[node])
            if node in columns:
                nodes.append(Node(Op.INPUT, (), columns[node]))
            elif op == Op.INPUT:
                nodes.append(Node(Op.CONSTANT, (), self._numbers[node].value))
            else:
                nodes.append(Node(op, tuple(position[operand] for operand in operands), detail))
        return Routine(tuple(nodes), tuple(position[output] for output in outputs))

    def _node(self, number: Number) -> int:
        if isinstance(number, Traced):
            return number.node
        if math.isnan(number):  # one object of each kind, as no two are equal
            number = {1: COMPLEX, 2: UNDETERMINED}.get(mark(number), math.nan)
        return self.graph.constant(number)

    def _number(self, node: int, value: float, depth: int, is_logical: bool) -> Traced:
        if node not in self._numbers:
            if node > self.limit:
                self._refuse_length()
            self._numbers[node] = Traced(self, node, value, depth, is_logical)
        return self._numbers[node]


def value_of(number: Number) -> float:
    """At the calibration."""
    return number.value if isinstance(number, Traced) else float(number)


def is_logical(number: Number) -> bool:
    return number.is_logical if isinstance(number, Traced) else isinstance(number, bool | np.bool_)


def operate(op: Op, *operands: Number, logical: bool = False) -> Number:
    for operand in operands:
        if isinstance(operand, Traced):
            return operand.trace.record(op, operands, logical)
    if is_marked(result := _compute(op, operands)):
        raise ValueError(NOT_REAL)
    return bool(result) if logical else result


def compare(op: Op, a: Number, b: Number) -> Number:
    """As in MATLAB, a comparison with NaN is false, where that of a tape is NaN. A marked NaN stays one."""
    return _where(operate(op, a, b), True)


def negate(number: Number) -> Number:
    return operate(Op.LT, truth(number), 0.5, logical=True)


def truth(number: Number) -> Number:
    return number if is_logical(number) else negate(compare(Op.EQ, number, 0.0))


def both(a: Number, b: Number) -> Number:
    return _where(truth(a), truth(b)) if isinstance(b, Traced) else _where(truth(b), truth(a))


def either(a: Number, b: Number) -> Number:
    return select(truth(a), True, truth(b)) if isinstance(b, Traced) else select(truth(b), True, truth(a))


def any_of(numbers: Iterable[Number]) -> Number:
    return reduce(either, [False, *numbers])


def all_of(numbers: Iterable[Number]) -> Number:
    return reduce(both, [True, *numbers])


def select(condition: Number, a: Number, b: Number) -> Number:
    """a where the logical `condition` holds, and b elsewhere. The one that is not chosen may be undefined."""
    if not isinstance(condition, Traced):
        return a if condition else b
    if a is b or (not isinstance(a, Traced) and not isinstance(b, Traced) and repr(a) == repr(b)):
        return a
    logical = is_logical(a) and is_logical(b)
    return operate(Op.ADD, _where(condition, a), _where(negate(condition), b), logical=logical)


def _where(condition: Number, number: Number) -> Number:
    if not isinstance(condition, Traced):
        return number if abs(condition) > 0 else False
    if number is True and condition.is_logical:
        return condition
    return False if number is False else operate(Op.WHERE, condition, number, logical=is_logical(number))


def _compute(op: Op, operands: Sequence[Number]) -> float:
    a, b = value_of(operands[0]), value_of(operands[-1])
    return a + b if op == Op.ADD else a * b if op == Op.MUL else apply(np.uint32(op), a, b)


def _depth(numbers: Sequence[Number]) -> int:
    return max(number.depth for number in numbers if isinstance(number, Traced))
