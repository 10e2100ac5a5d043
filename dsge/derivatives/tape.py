"""An evaluation tape: the nodes of a graph as a flat list of operations, which one kernel runs for all draws."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from dsge.derivatives.graph import Graph, GraphBuilder, Subgraph
from dsge.derivatives.operations import COMPLEX, UNDETERMINED, Op, run
from dsge.errors import ModelError
from dsge.specification import Expression


class BatchFunction(ABC):
    """A function that a tape calls once for all draws, such as a root finder."""

    @abstractmethod
    def batch(self, arguments: np.ndarray) -> np.ndarray:
        """(draw, argument) in, (draw, result) out. A draw's results do not depend on the other draws."""

    @property
    @abstractmethod
    def key(self) -> str:
        """A text that is equal for equal functions, in every process and release."""

    @property
    def user_functions(self) -> list[Callable[..., Any]]:
        """The user's Python functions that it calls. The key has only their names."""
        return []

    @property
    def equations(self) -> "tuple[Routine, int] | None":
        """For a root finder: the routine of (its first results, its other arguments) that is zero at the root, and the
        number of arguments before those, which only say where to start."""
        return None


class _Call(NamedTuple):
    function: Any
    results: int
    position: int
    arguments: list[int]
    target: int
    site: tuple[Any, ...]
    """Equal for all results of one call."""


class Tape:
    """Computes the nodes `outputs` of a graph: (draw, input) in, (draw, output) out."""

    def __init__(self, graph: Graph, outputs: Sequence[int]) -> None:
        self.graph, self.outputs = graph, list(outputs)
        order = graph.ancestors(outputs)
        register, self._registers = _allocate(graph, order)
        columns: dict[int, list[int]] = {}
        for column, number in enumerate(outputs):
            columns.setdefault(number, []).append(column)
        constants: list[float] = []
        segments: list[list[tuple[int, ...]]] = [[]]
        self._calls: list[_Call] = []
        for number in order:
            op, arguments, detail = graph.nodes[number]
            if op == Op.CALL:
                function, results, position = detail
                given = [register[a] for a in arguments]
                self._calls.append(_Call(function, results, position, given, register[number], (function, arguments)))
                segments.append([])
            elif op == Op.CONSTANT:
                segments[-1].append((op, register[number], len(constants), 0))
                constants.append(detail)
            elif op == Op.INPUT:
                segments[-1].append((op, register[number], detail, 0))
            else:
                segments[-1].append((op, register[number], register[arguments[0]], register[arguments[-1]]))
            segments[-1].extend((Op.OUTPUT, column, register[number], 0) for column in columns.get(number, ()))
        self._segments = [np.array(steps, dtype=np.uint32).reshape(-1, 4) for steps in segments]
        self._constants = np.array(constants, dtype=float)
        self.columns_read = frozenset(graph.nodes[n].detail for n in order if graph.nodes[n].op == Op.INPUT)

    def __call__(self, *parts: np.ndarray) -> np.ndarray:
        """The inputs are the columns of `parts`, side by side."""
        inputs = np.ascontiguousarray(np.concatenate(parts, axis=1), float)
        registers, outputs = np.empty((self._registers, len(inputs))), np.empty((len(inputs), len(self.outputs)))
        run(self._segments[0], self._constants, inputs, registers, outputs)
        answers: dict[tuple[Any, ...], np.ndarray] = {}  # a function with several results is called once for all
        for call, steps in zip(self._calls, self._segments[1:], strict=True):
            if isinstance(call.function, BatchFunction):
                if call.site not in answers:
                    with np.errstate(all="ignore"):
                        answers[call.site] = call.function.batch(np.ascontiguousarray(registers[call.arguments].T))
                registers[call.target] = answers[call.site][:, call.position]
            else:
                for draw, arguments in enumerate(registers[call.arguments].T.tolist()):
                    key = (call.function, *arguments)
                    if key not in answers:
                        answers[key] = call_user_function(call.function, arguments, call.results)
                    registers[call.target, draw] = answers[key][call.position]
            run(steps, self._constants, inputs, registers, outputs)
        return outputs


class Routine(Subgraph):
    """A subgraph that also runs on its own: on numbers, like a Python function, or through `tape` on a batch."""

    def __call__(self, *arguments: float) -> Any:
        results = self.tape(np.array([arguments], float))[0].tolist()
        return results[0] if len(results) == 1 else tuple(results)

    @cached_property
    def tape(self) -> Tape:
        graph = Graph({})
        graph.nodes = list(self.nodes)
        return Tape(graph, self.outputs)

    @property
    def calls(self) -> list[BatchFunction]:
        return list(dict.fromkeys(detail[0] for op, _, detail in self.nodes if op == Op.CALL))

    @property
    def user_functions(self) -> list[Callable[..., Any]]:
        return [function for call in self.calls for function in call.user_functions]

    @cached_property
    def key(self) -> str:
        """A hash of the operations."""
        steps = [
            (op.name, arguments, (detail[0].key, *detail[1:]) if op == Op.CALL else detail)
            for op, arguments, detail in self.nodes
        ]
        return hashlib.sha256(repr((steps, self.outputs)).encode()).hexdigest()[:32]


def compile_expressions(
    expressions: Iterable[Expression], names: Iterable[str], functions: Mapping[str, Callable[..., Any]]
) -> Tape:
    """A tape from the values of `names` to those of `expressions`."""
    graph = Graph(functions)
    builder = GraphBuilder(graph, graph.inputs(names))
    return Tape(graph, [builder.evaluate(expression).node for expression in expressions])


def _allocate(graph: Graph, order: list[int]) -> tuple[dict[int, int], int]:
    """Give each node a register, and count the registers. Reusing those no longer needed keeps a batch in the cache."""
    last_use = {argument: number for number in order for argument in (number, *graph.nodes[number].arguments)}
    register: dict[int, int] = {}
    free: list[int] = []
    count = 0
    for number in order:
        register[number] = free.pop() if free else count
        count = max(count, register[number] + 1)
        free.extend(register[used] for used in {number, *graph.nodes[number].arguments} if last_use[used] == number)
    return register, count


def call_user_function(function: Callable[..., Any], arguments: list[Any], count: int) -> np.ndarray:
    """The results of a user's function. A numerical failure gives NaN, and so fails that draw alone."""
    name = getattr(function, "__name__", repr(function))
    failed = np.full(count, UNDETERMINED)
    if arguments and np.isnan(np.hstack(arguments)).any():
        return failed
    try:
        with np.errstate(all="ignore"):
            results = np.asarray(function(*arguments), dtype=complex).ravel()
    except (ArithmeticError, ValueError, RuntimeError, AssertionError):
        return failed
    except Exception as error:
        raise ModelError(f"The function '{name}' raised {type(error).__name__}: {error}") from error
    if len(results) < count:
        raise ModelError(f"The function '{name}' must return {count} numbers, and returned {len(results)}.")
    return np.where(results.imag == 0, results.real, COMPLEX)
